:- module(prolog_mr_search,
          [ search_seed/4               % +Task, +Seed, +Pos, -Outcome
          ]).
:- use_module(library(lists), [member/2, subset/2]).
:- use_module(acceptance,
              [best_data/3, first_best/2, hopeful/4, new_criteria/4, open_nodes/3, revise_open/4]).
:- use_module(bottom, [seed_bottom/3]).
:- use_module('../coverage/engine', [clause_cover/7]).
:- use_module(refinement, [body_literal_data/3, bottom_lattice/3, lattice_classes/2]).
:- use_module('search/expansion',
              [expand/8, make_search/2, root_node/6, search_criteria/2, set_method_of_search/3]).
:- use_module('search/levels', [search_levels/7]).
:- use_module(task,
              [ in_time/1, search_deadline/2, task_engine/2, task_hooks/2, task_module/2,
                task_neg/2, task_search/2, task_setting/3, task_types/2, task_pure_hooks/2 ]).
:- autoload(library(heaps), [empty_heap/1, get_from_heap/4]).
:- autoload('optional/general_search', [general_search/5]).

:- set_prolog_flag(optimise, true).

/** <module> The search for the best clause above one seed

This is branch and bound from the bare head towards the bottom clause. It counts
the clauses that it builds, and has a best so far (acceptance.pl). Each step
judges the children of the first open node (expansion.pl). The open list is a
heap of lists of Key-Node, each a node followed by its later siblings, unless the
search can go a level at a time (levels.pl).

This search is built for speed, and skips whatever cannot change its result. A
task with a setting that it does not follow goes to general_search.pl.
*/

%!  search_seed(+Task, +Seed, +Pos, -Outcome) is semidet.
%
%   Search above the positive example Seed, when Pos are the positives left.
%   Outcome is Result-Count, where Count clauses were built and Result is `none`
%   or rule(Clause, Covered, Label).

search_seed(Task, Seed, Pos, Outcome) :-
    findall(Found, once(searched(Task, Seed, Pos, Found)), [Outcome]).

searched(Task, Seed, Pos, Outcome) :-
    task_search(Task, general),
    !,
    general_search(Task, Seed, Pos, Outcome, _).
searched(Task, Seed, Pos, Result-Count) :-
    (   task_setting(Task, minpos, Least),
        popcount(Pos) >= Least,
        seed_bottom(Task, Seed, Bottom)
    ->  bottom_lattice(Bottom, Lattice, Root),
        search(Task, Lattice, Root, Pos, Count, Best),
        best_data(result, Best, Result)
    ;   Result-Count = none-0
    ).

search(Task, Lattice, Root, Left, Count, Best) :-
    search_deadline(Task, Deadline),
    Root = root(Head, _, _, Outputs),
    task_types(Task, PosType-NegType),
    task_neg(Task, AllNeg),
    head_cover(Task, PosType, Head, Left, Pos),
    head_cover(Task, NegType, Head, AllNeg, Neg),
    new_criteria(Task, Outputs, Pos-Neg, Criteria),
    first_best(Criteria, Best0),
    lattice_classes(Lattice, Classes),
    method(Classes, Method),
    task_engine(Task, Engine),
    task_hooks(Task, Hooks),
    general_head(Head, General),
    Prover = prover(Engine, General, PosType, NegType),
    make_search([ criteria(Criteria), hooks(Hooks), method(Method), prover(Prover),
                  lattice(Lattice), head(Head) ], Search0),
    root_node(Search0, Root, Pos-Neg, Best0, Best1, Nodes),
    (   Nodes == []
    ->  Count = 1,
        Best = Best1
    ;   expand(keep, Nodes, Search0, 1, Count1, Best1, Best2, Kept),
        (   Method \== whole,
            depth_matters(Kept, Prover)
        ->  set_method_of_search(whole, Search0, Search)
        ;   Search = Search0
        ),
        (   by_levels(Task, Classes)
        ->  first_level(Kept, All),
            hopeful(Criteria, Best1-Best2, All, Level),
            search_levels(Level, Search, Deadline, Count1, Count, Best2, Best)
        ;   empty_heap(Empty),
            explore(Kept, Empty, Search, Deadline, Count1, Count, Best1-Best2, Best)
        )
    ).

method(Classes, Method), memberchk(opaque, Classes) => Method = whole.
method(Classes, Method), memberchk(tabled, Classes) => Method = tabled.
method([facts], Method) => Method = facts.
method(_, Method) => Method = parts.

by_levels(Task, Classes) :-
    task_setting(Task, search, bf),
    task_setting(Task, openlist, Width),
    Width =:= inf,
    task_pure_hooks(Task, true),
    subset(Classes, [facts, rules, recursive]).

first_level([], []).
first_level([Node|Nodes], [Cost-[Node|Nodes]|Level]) :-
    Node = key(_, Cost, _)-_,
    first_level(Nodes, Level).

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

general_head(Head, General) :-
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

depth_matters(Kept, prover(Engine, Head, PosType, NegType)) :-
    member(_-node(Literal, Pos, Neg, _, _), Kept),
    body_literal_data(source, Literal, literal(Atom, _, _, traits(_, Traits))),
    memberchk(deep, Traits),
    memberchk(class(rules), Traits),
    member(Type-Set, [PosType-Pos, NegType-Neg]),
    \+ clause_cover(Engine, Type, Head, [true, Atom], Set, inf, Set).

%   Kept are the children of the last step, which made the best go from Before to Best0.

explore(Kept, Open0, Search, Deadline, Count0, Count, Before-Best0, Best) :-
    open_nodes(Kept, Open0, Open1),
    search_criteria(Search, Criteria),
    revise_open(Criteria, Before-Best0, Open1, Open2),
    (   best_data(limit, Best0, Limit),
        Count0 < Limit,
        in_time(Deadline),
        get_from_heap(Open2, _, Nodes, Open)
    ->  expand(keep, Nodes, Search, Count0, Count1, Best0, Best1, Children),
        explore(Children, Open, Search, Deadline, Count1, Count, Best0-Best1, Best)
    ;   Count = Count0,
        Best = Best0
    ).
