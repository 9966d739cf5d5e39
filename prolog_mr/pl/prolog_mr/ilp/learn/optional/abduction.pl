:- module(prolog_mr_abduction,
          [ abductive_search/4          % +Task, +Seed, +Pos, -Outcome
          ]).
:- use_module(library(apply), [exclude/3, foldl/4]).
:- use_module(library(lists), [append/3]).
:- use_module('../acceptance', [better_label/2]).
:- use_module('../bottom', [seed_example/3]).
:- use_module('../saturation', [bounded_solution/2]).
:- use_module('../search', [search_seed/4]).
:- use_module('../task', [ override_settings/3, set_task_fields/3, task_depth/2, task_module/2,
                           task_setting/3 ]).
:- use_module('../../problem/theory', [with_assumptions/2]).
:- use_module('../../problem/vocabulary', [declaration/2]).

/** <module> Rules for the predicates that the background lacks, for `abduce`

An _explanation_ of a seed is a set of ground atoms of abducible predicates from
which the program proves it. While they are assumed, each atom is the seed of a
search that scores a clause by the examples that the whole program then proves. The
clauses for one explanation compete, under the label of the last, with the seed's
own rule and with those of the other explanations.
*/

%!  abductive_search(+Task, +Seed, +Pos, -Outcome) is semidet.
%
%   As search_seed/4, but an explanation that wins gives rule(Clauses, Covered,
%   Label), with a list of clauses.

abductive_search(Task, Seed, Pos, Outcome) :-
    search_seed(Task, Seed, Pos, Direct),
    seed_example(Task, Seed, Example),
    findall(Atoms, explanation(Task, Example, Atoms), Explanations),
    override_settings([proof_strategy-sld], Task, Whole0),
    set_task_fields([search(general)], Whole0, Whole),
    foldl(compete(Whole, Pos), Explanations, Direct, Outcome).

compete(Task, Pos, Atoms, Best0-Built0, Best-Built) :-
    with_assumptions(Atoms, generalise(Atoms, Task, Pos, [], Result, Built0, Built)),
    (   Result = rule(_, _, Label),
        (   Best0 = rule(_, _, Top)
        ->  better_label(Label, Top)
        ;   true
        )
    ->  Best = Result
    ;   Best = Best0
    ).

%   An atom that gives no rule stays a fact, and one that a rule proves needs no search.

generalise([Atom|Atoms], Task, Pos, Clauses0, Result, Built0, Built) :-
    search_seed(Task, assumed(Atom), Pos, Found-Count),
    Built1 is Built0 + Count,
    (   Found = rule(Clause, _, _)
    ->  true
    ;   Clause = Atom
    ),
    append(Clauses0, [Clause], Clauses),
    exclude(proves(Task, Clause), Atoms, Left),
    (   Left \== []
    ->  generalise(Left, Task, Pos, Clauses, Result, Built1, Built)
    ;   Found = rule(_, Covered, Label)
    ->  Result-Built = rule(Clauses, Covered, Label)-Built1
    ;   Result-Built = none-Built1
    ).

proves(Task, Clause, Atom) :-
    task_module(Task, Module),
    task_depth(Task, Depth),
    \+ \+ (   Clause = (Atom :- Body)
          ->  bounded_solution(Module:Body, Depth)
          ;   Clause = Atom
          ).

%   Explanations come in the order of Prolog's proofs, where assuming a goal is its
%   last alternative. As in Aleph, a built-in goal has one solution and a cut prunes
%   nothing.

explanation(Task, Example, Atoms) :-
    task_module(Task, Module),
    task_depth(Task, Depth),
    task_setting(Task, max_abducibles, Most),
    phrase(assumptions(Example, Module, Depth), Assumed),
    ground(Assumed),
    sort(Assumed, Atoms),
    length(Atoms, Count),
    Count > 0,
    Count =< Most.

assumptions(Goal, Module, Depth) -->
    (   { subsumes_term((_, _), Goal) }
    ->  { Goal = (First, Second) },
        assumptions(First, Module, Depth),
        assumptions(Second, Module, Depth)
    ;   { predicate_property(Module:Goal, built_in) }
    ->  { once(Module:Goal) }
    ;   { \+ predicate_property(Module:Goal, implementation_module(Module)) }
    ->  { call(Module:Goal) }
    ;   { Depth > 0,
          Deeper is Depth - 1,
          clause(Module:Goal, Body)
        },
        assumptions(Body, Module, Deeper)
    ;   { functor(Goal, Name, Arity),
          declaration(Module, abducible(Name/Arity))
        },
        [Goal]
    ).
