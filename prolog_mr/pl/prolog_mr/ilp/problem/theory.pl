:- module(prolog_mr_theory,
          [ prepare_target/2,           % +Module, +Name/Arity
            with_theory/3,              % +Module, +Clauses, :Goal
            with_candidate/3,           % +Module, +Clause, :Goal
            add_to_theory/2,            % +Module, +Clause
            suppose_clause/2,           % +Module, +Clause
            target_background/2,        % +Module, -Clauses
            with_assumptions/2,         % +Atoms, :Goal
            with_other_examples/2       % +Others, :Goal
          ]).
:- use_module('../coverage/plain', [clause_literals/3]).
:- use_module(vocabulary, [publish_hypothesis/3]).
:- autoload(library(lists), [member/2]).

:- meta_predicate
    with_theory(+, +, 0),
    with_candidate(+, +, 0),
    with_assumptions(+, 0),
    with_other_examples(+, 0).

/** <module> The predicate being learned

Clause bodies and the background may call the target predicate. It then stands
for, in this order: what the background itself says about it, the candidate
clause, the other positive examples (while a seed is saturated, and only if the
target may call itself), the atoms assumed (if it is abducible), and the theory so far.

The candidate and the examples are read from global variables, which also tells
the coverage engine that no proof through the target may be remembered. A theory
is asserted, so a problem holds one at a time.
*/

:- thread_local added/1.                % ClauseReference

%!  prepare_target(+Module, +Indicator) is det.

prepare_target(Module, Name/Arity) :-
    functor(Head, Name, Arity),
    (   (   Module:'$target'(Head, _)
        ;   predicate_property(system:Head, built_in)
        )
    ->  true
    ;   dynamic(Module:Name/Arity),
        findall((Head :- Body), clause(Module:Head, Body), Own),
        assertz(Module:'$target'(Head, Own)),
        forall(target_clause(Module, Head, Clause), assertz(Module:Clause))
    ).

%   Every goal here is a direct call, as each level counts against the depth bound.

target_clause(_, Head,
              ( Head :-
                    nb_current(prolog_mr_hypothesis, hypothesis(Candidate, Literals, _)),
                    copy_term(Candidate-Literals, Head-Body),
                    call(Body),
                    !
              )).
target_clause(Module, Head,
              ( Head :-
                    nb_current(prolog_mr_others, others(Type, Set)),
                    example(N, Type, Head),
                    1 =:= getbit(Set, N),
                    !
              )) :-
    functor(Head, Name, Arity),
    once(Module:'$declaration'(determination(Name/Arity, Name/Arity))).
target_clause(Module, Head,
              ( Head :-
                    nb_current(prolog_mr_assumed, assumed(Atoms)),
                    arg(_, Atoms, Head),
                    !
              )) :-
    functor(Head, Name, Arity),
    once(Module:'$declaration'(abducible(Name/Arity))).

%!  target_background(+Module, -Clauses:list) is det.
%
%   Clauses are the background's own clauses for the targets.

target_background(Module, Clauses) :-
    findall(Clause, ( Module:'$target'(_, Own), member(Clause, Own) ), Clauses).

%!  with_theory(+Module, +Clauses:list, :Goal) is semidet.
%
%   Run Goal once with Clauses as the theory. Other threads wait their turn.

with_theory(Module, Clauses, Goal) :-
    with_mutex(Module,
               call_cleanup(( forall(member(Clause, Clauses), add_to_theory(Module, Clause)),
                              once(Goal)
                            ),
                            forall(retract(added(Reference)), erase(Reference)))).

%!  with_candidate(+Module, +Clause, :Goal) is semidet.
%
%   Run Goal once with Clause as the candidate, and an empty theory.

with_candidate(Module, Clause, Goal) :-
    clause_literals(Clause, Head, Literals),
    with_theory(Module, [],
                ( publish_hypothesis(Head, Literals, _),
                  Goal,
                  b_setval(prolog_mr_hypothesis, [])
                )).

%!  add_to_theory(+Module, +Clause) is det.
%
%   Inside with_theory/3, append Clause. A clause for a predicate that is no
%   target is left out, as no mode could call it.

add_to_theory(Module, Clause) :-
    (   of_a_target(Module, Clause)
    ->  assertz(Module:Clause, Reference),
        assertz(added(Reference))
    ;   true
    ).

of_a_target(Module, Clause) :-
    (   Clause = (Head :- _)
    ->  true
    ;   Head = Clause
    ),
    \+ \+ Module:'$target'(Head, _).

%!  suppose_clause(+Module, +Clause) is det.
%
%   As add_to_theory/2 inside snapshot/1, whose end removes Clause.

suppose_clause(Module, Clause) :-
    (   of_a_target(Module, Clause)
    ->  assertz(Module:Clause)
    ;   true
    ).

%!  with_assumptions(+Atoms:list, :Goal) is semidet.
%
%   Run Goal once, while the ground Atoms of abducible predicates count as facts.

with_assumptions(Atoms, Goal) :-
    compound_name_arguments(Term, atoms, Atoms),
    b_setval(prolog_mr_assumed, assumed(Term)),
    once(Goal),
    b_setval(prolog_mr_assumed, []).

%!  with_other_examples(+Others, :Goal) is semidet.
%
%   Run Goal once, while the examples others(Type, Set) count as facts.

with_other_examples(Others, Goal) :-
    b_setval(prolog_mr_others, Others),
    once(Goal),
    b_setval(prolog_mr_others, []).
