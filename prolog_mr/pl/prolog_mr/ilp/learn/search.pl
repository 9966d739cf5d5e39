:- module(prolog_mr_search,
          [ search_seed/5               % +Task, +Seed, +Pos, :Wanted, -Outcome
          ]).
:- use_module(library(heaps), [add_to_heap/4, empty_heap/1, get_from_heap/4]).
:- use_module(acceptance,
              [ clause_value/7, first_best/2, improved/7, most_negatives/5, new_criteria/5,
                pruned/3, revise_open/4, search_key/5 ]).
:- use_module('../coverage/engine', [clause_cover/7, refined_cover/7]).
:- use_module(refinement,
              [ add_literal/4, atoms_clause/3, bottom_lattice/3, clause_atoms/3, dependents/3,
                relevant_atoms/3 ]).
:- use_module(saturation, [saturate/5]).
:- use_module(task,
              [ task_engine/2, task_hooks/2, task_language/2, task_method/2,
                task_module/2, task_neg/2, task_pos/2, task_pure/2, task_setting/3,
                task_types/2 ]).
:- use_module('../problem/theory', [with_other_examples/2]).
:- use_module('../problem/vocabulary', [publish/2, publish_hypothesis/3]).
:- autoload(warming, [warm_up/2]).
:- autoload(lazy, [lazy_dependents/4, lazy_siblings/4]).
:- autoload(library(apply), [foldl/4]).
:- autoload(library(lists), [member/2]).

:- set_prolog_flag(optimise, true).

:- meta_predicate
    search_seed(+, +, +, 0, -).

/** <module> The search for the best clause above one seed

This is branch and bound from the bare head towards the bottom clause. The
children of a clause add one literal: first each _dependent_ of its last
literal, and then the last literal of each later _sibling_ that was kept. Such a
child covers at most what both siblings cover.

A clause that may still be refined is kept, as

    node(Literal, Pos, Neg, Length, Parent)

where Pos and Neg are its cover and Parent is the clause before Literal. The open
list is a heap of lists of Key-Node: a node, followed by its later siblings.

The search counts the clauses that it builds, and has a best so far (see
acceptance.pl). What stays the same is in

    search(Criteria, Prover, Hooks, Lattice, Task)
    prover(Method, Engine, Head, PosType, NegType)
*/

%!  search_seed(+Task, +Seed, +Pos, :Wanted, -Outcome) is semidet.
%
%   Search above the positive example Seed, when Pos are the positives left.
%   Outcome is Result-Count, where Count clauses were built and Result is `none`
%   or rule(Clause, Covered). Fails as soon as Wanted does.

search_seed(Task, Seed, Pos, Wanted, Outcome) :-
    findall(Found, once(searched(Task, Seed, Pos, Wanted, Found)), [Outcome]).

searched(Task, Seed, Pos, Wanted, Result-Count) :-
    (   task_setting(Task, minpos, Least),
        popcount(Pos) >= Least,
        seed_bottom(Task, Seed, Bottom)
    ->  bottom_lattice(Bottom, Lattice, Root),
        publish_bottom(Task, Bottom),
        search(Task, Lattice, Root, Pos, Wanted, Count, Best),
        Best = best(_, _, _, _, Result)
    ;   Result-Count = none-0
    ).

seed_bottom(Task, Seed, Bottom) :-
    task_module(Task, Module),
    task_types(Task, Type-_),
    once(Module:example(Seed, Type, Example)),
    publish(seed, Example),
    task_language(Task, Language),
    task_setting(Task, i, Layers),
    task_pos(Task, All),
    Others is All xor (1 << Seed),
    with_other_examples(others(Type, Others),
                        saturate(Language, Layers, warm_up(Task), Example, Bottom)).

publish_bottom(Task, bottom(literal(Head, _, _, _), Body, _, _)) :-
    (   task_pure(Task, true)
    ->  true
    ;   foldl(add_atom, Body, Atoms, []),
        atoms_clause(Head, Atoms, Clause),
        publish(bottom, Clause)
    ).

add_atom(literal(Atom, _, _, _), [Atom|Atoms], Atoms).

search(Task, Lattice, root(Head, Literal, Clause, Outputs), Left, Wanted, Count, Best) :-
    task_engine(Task, Engine),
    task_types(Task, PosType-NegType),
    task_neg(Task, AllNeg),
    head_cover(Task, PosType, Head, Left, Pos),
    head_cover(Task, NegType, Head, AllNeg, Neg),
    new_criteria(Task, Head, Outputs, Pos-Neg, Criteria),
    first_best(Criteria, Best0),
    task_method(Task, Method),
    proved_head(Method, Head, Proved),
    Prover = prover(Method, Engine, Proved, PosType, NegType),
    task_hooks(Task, Hooks),
    Search = search(Criteria, Prover, Hooks, Lattice, Task),
    child(Literal, known, Pos, Neg, frame(Search, Clause, 0), 1, Best0, Best1, Root, []),
    empty_heap(Empty),
    open_nodes(Root, Empty, Open0),
    (   step(Open0, Open, Search, 1, Count1, Best1, Best2, Kept)
    ->  (   Method == parts,
            depth_matters(Kept, Prover)
        ->  Careful = prover(whole, Engine, Head, PosType, NegType),
            Later = search(Criteria, Careful, Hooks, Lattice, Task)
        ;   Later = Search
        ),
        explore(Open, Later, Wanted, Count1, Count, Best2, Best)
    ;   Count = 1,
        Best = Best1
    ).

head_cover(Task, Type, Head, Candidates, Covered) :-
    task_module(Task, Module),
    functor(Head, Name, Arity),
    (   is_most_general_term(Head),
        forall(Module:'$example_of'(Type, Predicate), Predicate == Name/Arity)
    ->  Covered = Candidates
    ;   task_engine(Task, Engine),
        clause_cover(Engine, Type, Head, [], Candidates, inf, Covered)
    ).

%   Every candidate matches the head already. Leaving out its constants and its
%   repeated variables lets more seeds share what the engine remembers.

proved_head(whole, Head, Head).
proved_head(parts, Head, General) :-
    Head =.. [Name|Arguments],
    general_arguments(Arguments, [], Generals),
    General =.. [Name|Generals].

general_arguments([], _, []).
general_arguments([Argument|Arguments], Seen, [General|Generals]) :-
    term_variables(Seen-Argument, Variables),
    (   Variables == Seen
    ->  true
    ;   General = Argument
    ),
    general_arguments(Arguments, Variables, Generals).

%   A literal on its own has one more level of the depth bound than in a
%   conjunction. Where that changes its cover, clauses must be proved whole.

depth_matters(Kept, prover(_, Engine, Head, PosType, NegType)) :-
    member(_-node(Literal, Pos, Neg, _, _), Kept),
    Literal = l(_, Atom, _, _, _, literal(_, _, _, traits(_, Traits))),
    memberchk(deep, Traits),
    member(Type-Set, [PosType-Pos, NegType-Neg]),
    \+ clause_cover(Engine, Type, Head, [true, Atom], Set, inf, Set).

explore(Open0, Search, Wanted, Count0, Count, Best0, Best) :-
    (   step(Open0, Open, Search, Count0, Count1, Best0, Best1, _)
    ->  call(Wanted),
        explore(Open, Search, Wanted, Count1, Count, Best1, Best)
    ;   Count = Count0,
        Best = Best0
    ).

%   Refine the first open node, and give the children that are Kept. Fails if the
%   search is over.

step(Open0, Open, Search, Count0, Count, Best0, Best, Kept) :-
    Best0 = best(_, _, Limit, _, _),
    Count0 < Limit,
    get_from_heap(Open0, _, [_-Node|Siblings], Open1),
    expand(Node, Siblings, Search, Count0, Count, Best0, Best, Kept),
    open_nodes(Kept, Open1, Open2),
    Search = search(Criteria, _, _, _, _),
    revise_open(Criteria, Best0-Best, Open2, Open).

open_nodes(Kept, Open0, Open) :-
    (   Kept = [Key-_|Later]
    ->  add_to_heap(Open0, Key, Kept, Open1),
        open_nodes(Later, Open1, Open)
    ;   Open = Open0
    ).

                 /*******************************
                 *           CHILDREN           *
                 *******************************/

expand(node(Last, Pos, Neg, Length, Parent), Siblings0, Search, Count0, Count, Best0, Best, Kept) :-
    Search = search(_, prover(Method, _, Head, _, _), Hooks, Lattice, Task),
    add_literal(Method, Last, Parent, Clause),
    dependents(Lattice, Last, Dependents0),
    Last = l(_, _, _, Out, _, _),
    (   Hooks \== [],
        memberchk(lazy, Hooks)
    ->  clause_atoms(Parent, Last, Atoms),
        Lazy = lazy(Task, Head-Atoms, Pos-Neg),
        lazy_dependents(Lazy, Clause, Dependents0, Dependents),
        lazy_siblings(Lazy, Out, Siblings0, Siblings),
        Taken = 0
    ;   Dependents = Dependents0,
        Siblings = Siblings0,
        Taken = Out
    ),
    Frame = frame(Search, Clause, Length),
    Clause = clause(_, Numbers, Unknown, _, _, Reach),
    dependent_children(Dependents, Unknown, Numbers, Pos, Neg, Frame,
                       Count0, Count1, Best0, Best1, Kept, Kept1),
    sibling_children(Siblings, Taken, Reach, Pos, Neg, Frame, Count1, Count, Best1, Best, Kept1).

dependent_children([], _, _, _, _, _, Count, Count, Best, Best, Kept, Kept).
dependent_children([Literal|Literals], Unknown, Numbers, Pos, Neg, Frame,
                   Count0, Count, Best0, Best, Kept0, Kept) :-
    Literal = l(Number, _, In, _, _, _),
    (   In /\ Unknown =:= 0,
        Best0 = best(_, _, Limit, _, _),
        Count0 < Limit,
        ( Number < 0 ; \+ memberchk(Number, Numbers) )
    ->  Count1 is Count0 + 1,
        child(Literal, unknown, Pos, Neg, Frame, Count1, Best0, Best1, Kept0, Kept1)
    ;   Count1 = Count0,
        Best1 = Best0,
        Kept1 = Kept0
    ),
    dependent_children(Literals, Unknown, Numbers, Pos, Neg, Frame,
                       Count1, Count, Best1, Best, Kept1, Kept).

sibling_children([], _, _, _, _, _, Count, Count, Best, Best, []).
sibling_children([_-Sibling|Siblings], LastOut, Reach, Pos0, Neg0, Frame,
                 Count0, Count, Best0, Best, Kept0) :-
    Sibling = node(Literal, SiblingPos, SiblingNeg, _, _),
    Literal = l(_, _, In, Out, _, _),
    (   Best0 = best(_, _, Limit, _, _),
        Count0 < Limit,
        In /\ LastOut =:= 0             % or else it was a dependent
    ->  Count1 is Count0 + 1,
        Pos is Pos0 /\ SiblingPos,
        Neg is Neg0 /\ SiblingNeg,
        (   (In \/ Out) /\ Reach =:= 0
        ->  child(Literal, known, Pos, Neg, Frame, Count1, Best0, Best1, Kept0, Kept1)
        ;   child(Literal, unknown, Pos, Neg, Frame, Count1, Best0, Best1, Kept0, Kept1)
        )
    ;   Count1 = Count0,
        Best1 = Best0,
        Kept1 = Kept0
    ),
    sibling_children(Siblings, LastOut, Reach, Pos0, Neg0, Frame,
                     Count1, Count, Best1, Best, Kept1).

%   child(+Literal, +Cover, +Pos0, +Neg0, +Frame, +Count, +Best0, -Best, -Kept, ?Tail)
%
%   Judge the clause of Frame with Literal added. It covers at most Pos0 and
%   Neg0, and exactly those if Cover is `known`.

child(Literal, Cover, Pos0, Neg0, frame(Search, Clause, Length0), Count, Best0, Best, Kept, Tail) :-
    Search = search(Criteria, Prover, Hooks, _, _),
    Criteria = criteria(Measure, Order, Longest, Least, Slope, Noise, _),
    Best0 = best(Top, Promising, _, Tie, _),
    Literal = l(_, _, _, _, Weight, _),
    Length is Length0 + Weight,
    Floor is max(Least, Promising + Slope*Length),
    Most is popcount(Pos0),
    (   Length < Longest
    ->  (   (   Most >= Floor
            ->  true
            ;   Most == 0
            ),
            (   Hooks == []
            ->  true
            ;   \+ pruned(Criteria, Clause, Literal)
            ),
            (   Cover == known
            ->  Pos = Pos0,
                Neg = Neg0,
                P = Most
            ;   body(Prover, Clause, Literal, Body),
                positives(Prover, Body, Pos0, Pos),
                P is popcount(Pos),
                P >= min(Floor, Most),
                negatives(Prover, Body, Neg0, inf, Neg)
            ),
            \+ ( Tie = P-Length, Neg0 \== 0 )
        ->  N is popcount(Neg),
            clause_value(Measure, P, N, Length, Clause, Literal, Value),
            search_key(Order, Length, Value, Count, Key),
            Kept = [Key-node(Literal, Pos, Neg, Length, Clause)|Tail],
            (   N =< Noise,
                Value > Top,
                improved(Criteria, Clause, Literal, Pos, label(P, N, Length), Value, Better)
            ->  Best = Better
            ;   Best = Best0
            )
        ;   Kept = Tail,
            Best = Best0
        )
    ;   Kept = Tail,
        (   Most >= Floor,
            (   Hooks == []
            ->  true
            ;   \+ pruned(Criteria, Clause, Literal)
            ),
            (   Cover == known
            ->  N is popcount(Neg0),
                N =< Noise,
                Pos = Pos0,
                P = Most
            ;   body(Prover, Clause, Literal, Body),
                final_cover(Prover, Body, Criteria, Top-Length, Floor, Most, Pos0, Neg0, Pos, P, N)
            ),
            clause_value(Measure, P, N, Length, Clause, Literal, Value),
            Value > Top,
            improved(Criteria, Clause, Literal, Pos, label(P, N, Length), Value, Better)
        ->  Best = Better
        ;   Best = Best0
        )
    ).

%   A clause that cannot be refined matters only if it is acceptable, and a few
%   negatives are usually the quickest way to see that it is not.

final_cover(Prover, Body, Criteria, Top-Length, Floor, Most, Pos0, Neg0, Pos, P, N) :-
    (   Prover = prover(parts, _, _, _, _),
        popcount(Neg0) < 32*Most
    ->  most_negatives(Criteria, Top, Most, Length, Max),
        negatives(Prover, Body, Neg0, Max, Neg),
        positives(Prover, Body, Pos0, Pos),
        P is popcount(Pos),
        P >= Floor
    ;   positives(Prover, Body, Pos0, Pos),
        P is popcount(Pos),
        P >= Floor,
        most_negatives(Criteria, Top, P, Length, Max),
        negatives(Prover, Body, Neg0, Max, Neg)
    ),
    N is popcount(Neg).

                 /*******************************
                 *            COVERS            *
                 *******************************/

body(prover(Method, _, Head, _, _), Clause, Literal, Atoms) :-
    (   Method == parts
    ->  relevant_atoms(Clause, Literal, Atoms)
    ;   clause_atoms(Clause, Literal, Atoms),
        publish_hypothesis(Head, Atoms, _)
    ).

positives(prover(Method, Engine, Head, Type, _), Atoms, Candidates, Covered) :-
    (   Method == parts
    ->  refined_cover(Engine, Type, Head, Atoms, Candidates, inf, Covered)
    ;   clause_cover(Engine, Type, Head, Atoms, Candidates, inf, Covered)
    ).

negatives(prover(Method, Engine, Head, _, Type), Atoms, Candidates, Max, Covered) :-
    (   Candidates == 0
    ->  Covered = 0
    ;   Method == parts
    ->  refined_cover(Engine, Type, Head, Atoms, Candidates, Max, Covered)
    ;   clause_cover(Engine, Type, Head, Atoms, Candidates, Max, Covered)
    ).
