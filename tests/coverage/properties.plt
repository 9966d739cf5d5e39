:- use_module(library(plunit)).
:- use_module(library(prolog_mr/ilp/coverage/bitset)).
:- use_module(library(prolog_mr/ilp/coverage/engine)).
:- use_module(library(prolog_mr/ilp/coverage/shield)).
:- use_module(generated).

engine_outcome(Cover, Engine, Head, Literals, Ns, Max, Outcome) :-
    list_bitset(Ns, Candidates),
    catch(( call(Cover, Engine, pos, Head, Literals, Candidates, Max, Set)
          ->  bitset_list(Set, Covered),
              Outcome = covered(Covered)
          ;   Outcome = too_many
          ),
          error(Formal, proving(_, Example, _)),
          Outcome = raised(Formal, Example)).

agrees(Cover, Engine, Module-Depth, Head, Literals, Ns) :-
    random_member(Max, [inf, inf, 0, 2, 10]),
    naive_outcome(Module, Depth, Head, Literals, Ns, Max, Expected),
    engine_outcome(Cover, Engine, Head, Literals, Ns, Max, Outcome),
    assertion(same(Module-Depth, Cover, Head-Literals, Max, Outcome, Expected)).

same(_, refined_cover, _, Max, too_many, raised(_, _)) :-
    integer(Max).
same(_, _, _, _, Outcome, Expected) :-
    Outcome =@= Expected.

random_candidates(Module, Ns) :-
    random_member(Share, [0.1, 0.5, 1.0]),
    findall(N, ( Module:example(N, pos, _), maybe(Share) ), Ns).

% The engine falls back on plain proofs after any error, which would hide its own.
takes_shortcuts(Engine, Module-Depth, Head, Literals) :-
    findall(N, Module:example(N, pos, _), Ns),
    (   Depth > 2,
        \+ memberchk(!, Literals),
        naive_outcome(Module, Depth, Head, Literals, Ns, inf, covered(_))
    ->  list_bitset(Ns, All),
        pure_cover(Engine, pos, Head, Literals, All, inf, Outcome),
        assertion(shortcut(Head-Literals, Outcome))
    ;   true
    ).

shortcut(_, covered(_)).

solutions(Goal, Template, Solutions) :-
    catch(findall(Template, limit(50, shielded(Goal)), Solutions), error(Formal, _),
          Solutions = Formal).

check_clause(Engine, Module-Depth) :-
    random_clause(Head, Literals),
    forall(between(1, 2, _),
           ( random_candidates(Module, Ns),
             agrees(clause_cover, Engine, Module-Depth, Head, Literals, Ns)
           )),
    random_candidates(Module, Ns),
    forall(( append(Parent, [_], Literals),
             naive_outcome(Module, Depth, Head, Parent, Ns, inf, covered(Covered))
           ),
           agrees(refined_cover, Engine, Module-Depth, Head, Literals, Covered)).

problem(Seed, Engine, Module-Depth) :-
    set_random(seed(Seed)),
    gensym(generated_, Module),
    random_problem(Module),
    random_between(1, 6, Depth),
    new_engine(Module, Module:example, [depth(Depth)], Engine).

check_clauses(Count, Engine, Problem) :-
    forall(between(1, Count, _), check_clause(Engine, Problem)).

:- begin_tests(engine_against_naive_prover).

test(generated_clauses, forall(between(1, 40, Seed))) :-
    problem(Seed, Engine, Problem),
    check_clauses(100, Engine, Problem),
    forall(( between(1, 30, _), random_clause(Head, Literals) ),
           takes_shortcuts(Engine, Problem, Head, Literals)),
    free_engine(Engine).

% Each fact many times over makes plain backtracking pass its budget.
test(long_clauses_as_joins, forall(between(401, 410, Seed))) :-
    problem(Seed, _, Module-_),
    forall(( member(Fact, [e(_, _), g(_, _)]), Module:Fact, between(1, 2, _) ),
           assertz(Module:Fact)),
    new_engine(Module, Module:example, [], Engine),
    forall(between(1, 20, _),
           ( random_chain(Head, Literals),
             findall(N, limit(12, Module:example(N, pos, Head)), Ns),
             agrees(refined_cover, Engine, Module-10, Head, Literals, Ns)
           )).

test(remembered_solutions_keep_their_order, forall(between(301, 320, Seed))) :-
    problem(Seed, Engine, Module-Depth),
    check_clauses(30, Engine, Module-Depth),
    forall(member(Literal, [wide(_, _), wide(1, _), wide(_, 2), wide(A, A), wide(1, _)]),
           ( lone_goal(Engine, Literal, Goal),
             solutions(Goal, Literal, Solutions),
             solutions(( call_with_depth_limit(Module:Literal, Depth, Reached),
                         Reached \== depth_limit_exceeded
                       ),
                       Literal, Expected),
             assertion(Solutions =@= Expected)
           )).

test(background_changes, forall(between(101, 106, Seed))) :-
    problem(Seed, Engine, Module-Depth),
    forall(between(1, 8, Round),
           ( set_random(seed(Seed)),
             check_clauses(25, Engine, Module-Depth),
             assertz(Module:next(Round, 1)),
             ignore(retract(Module:g(_, _)))
           )).

test(threads_share_a_memo_that_keeps_being_dropped,
     [ forall(member(Seed-Bytes, [203-20 000, 204-200 000, 206-100 000 000])),
       setup(current_prolog_flag(prolog_mr_memo_bytes, Budget)),
       cleanup(set_prolog_flag(prolog_mr_memo_bytes, Budget))
     ]) :-
    problem(Seed, Engine, Problem),
    set_prolog_flag(prolog_mr_memo_bytes, Bytes),
    concurrent_forall(member(Own, [1, 1, 2, 2]),
                      ( set_random(seed(Own)),
                        check_clauses(150, Engine, Problem)
                      ),
                      [threads(4)]).

:- end_tests(engine_against_naive_prover).

:- begin_tests(bitsets).

test(agree_with_lists, forall(( member(Top, [1, 53, 54, 55, 64, 200, 4095, 4096, 9000]),
                                member(Share, [0.0005, 0.01, 0.5, 1.0]) ))) :-
    set_random(seed(Top)),
    findall(N, ( between(0, Top, N), maybe(Share) ), Ns),
    foldl([N, Set0, Set1]>>(Set1 is Set0 \/ 1 << N), Ns, 0, Expected),
    random_permutation(Ns, Shuffled),
    list_bitset(Shuffled, Set),
    assertion(Set == Expected),
    assertion(bitset_list(Set, Ns)),
    forall(member(Count, [0, 1, 7, 100, 9999]),
           ( bitset_prefix(Set, Count, Prefix),
             findall(N, limit(Count, member(N, Ns)), First),
             assertion(bitset_list(Prefix, First))
           )).

:- end_tests(bitsets).
