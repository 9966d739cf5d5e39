:- module(prolog_mr_general_search,
          [ general_search/5            % +Task, +Seed, +Pos, -Outcome, -Good
          ]).
:- use_module(library(apply), [exclude/3, foldl/5]).
:- use_module(library(heaps), [empty_heap/1, get_from_heap/4, heap_to_list/2, list_to_heap/2]).
:- use_module(library(lists), [append/2, reverse/2]).
:- use_module('../acceptance',
              [ acceptable/2, best_data/3, best_under/3, clause_value/6, criteria_data/3,
                first_best/2, headless_criteria/2, new_best/3, open_nodes/3, pruned/2,
                revise_open/4, search_key/5, violates_constraint/2 ]).
:- use_module('../task', [in_time/1, search_deadline/2, task_setting/3]).
:- use_module(barring, [barred/3]).
:- use_module(covers, [below_ceiling/4, child_cover/5, may_generalise/1]).
:- use_module(children, [child_data/3]).
:- use_module(trimming, [holds_redundant/2]).
:- autoload(features, [meet_earlier/2]).
:- autoload(lattice, [lattice_start/6]).
:- autoload(refine, [refine_start/6]).
:- autoload(widening, [widening_search/5]).

/** <module> The search that follows every setting

This is the branch and bound of search.pl without its shortcuts. It makes and
judges each child in turn, so where children come from (lattice.pl, refine.pl)
and how their covers are found (covers.pl) can vary.

The open list is a heap of lists of Key-Node: a node, and its later siblings. A
node is node(Form, Pos, Neg, Length, Clause), where Form belongs to the operator.
The search has reached progress(Count, Best, Good, Last): the number of clauses built,
the best so far, the acceptable ones, latest first, and the criteria of the last
clause that was scored. As in Aleph, those decide whether the next is promising.
*/

%!  general_search(+Task, +Seed, +Pos, -Outcome, -Good:list) is semidet.
%
%   As search_seed/4. Good has rule(Clause, Covered, Label) for each acceptable
%   clause that the search met.

general_search(Task, Seed, Pos, Result-Count, Good) :-
    (   task_setting(Task, search, ils)
    ->  widening_search(Task, Seed, Pos, Result-Count, Good)
    ;   start(Task, Seed, Pos, Operator, Criteria, Roots)
    ->  search_deadline(Task, Deadline),
        first_best(Criteria, First),
        empty_heap(Empty),
        headless_criteria(Criteria, Headless),
        visit(Roots, Criteria, Empty, Open, progress(0, First, [], Headless), Progress),
        explore(Open, search(Operator, Criteria, Deadline), Progress,
                progress(Count, Best, Latest, _)),
        best_data(result, Best, Result),
        reverse(Latest, Good)
    ;   Result-Count = none-0,
        Good = []
    ).

%   call(Operator, Node, Siblings, Room, Children) gives the children of Node, or at
%   least the first Room of them.

start(Task, Seed, Pos, Operator, Criteria, Roots) :-
    task_setting(Task, minpos, Least),
    popcount(Pos) >= Least,
    (   task_setting(Task, refine, false)
    ->  lattice_start(Task, Seed, Pos, Operator, Criteria, Roots)
    ;   refine_start(Task, Seed, Pos, Operator, Criteria, Roots)
    ).

explore(Open0, Search, Progress0, Progress) :-
    Search = search(Operator, Criteria, Deadline),
    (   may_build(Progress0),
        in_time(Deadline),
        get_from_heap(Open0, _, [_-Node|Siblings], Open1)
    ->  Progress0 = progress(Count, Best0, _, _),
        best_data(limit, Best0, Limit),
        Room is ceiling(min(Limit, 1.0e15)) - Count,
        call(Operator, Node, Siblings, Room, Children),
        visit(Children, Criteria, Open1, Open2, Progress0, Progress1),
        Progress1 = progress(_, Best1, _, Last),
        (   may_generalise(Criteria)
        ->  revise_open(Criteria, Best0-Best0, Open2, Open)
        ;   best_under(Last, Best1, Bar),
            revise_open(Criteria, Best0-Bar, Open2, Open3),
            within_ceiling(Criteria, Best0-Best1, Open3, Open)
        ),
        explore(Open, Search, Progress1, Progress)
    ;   Progress = Progress0
    ).

within_ceiling(Criteria, Best0-Best, Open0, Open) :-
    (   criteria_data(measure, Criteria, posonly(_)),
        Best \== Best0
    ->  heap_to_list(Open0, Entries),
        exclude(entry_below_ceiling(Criteria, Best), Entries, Left),
        list_to_heap(Left, Open)
    ;   Open = Open0
    ).

entry_below_ceiling(Criteria, Best, _-[_-node(_, Pos, _, Length, _)|_]) :-
    P is popcount(Pos),
    below_ceiling(Criteria, Best, P, Length).

may_build(progress(Count, Best, _, _)) :-
    best_data(limit, Best, Limit),
    Count < max(1, Limit).

visit(Children, Criteria, Open0, Open, Progress0, Progress) :-
    foldl(build(Criteria), Children, Entries, Progress0, Progress),
    append(Entries, Kept),
    open_nodes(Kept, Open0, Open).

build(Criteria, Child, Entries, Progress0, Progress) :-
    (   may_build(Progress0),
        criteria_data(task, Criteria, Task),
        \+ ( child_data(clause, Child, Clause), holds_redundant(Task, Clause) )
    ->  Progress0 = progress(Count0, Best, Good, Last),
        Count is Count0 + 1,
        Counted = progress(Count, Best, Good, Last),
        (   judge(Criteria, Child, Entries, Counted, Progress)
        ->  true
        ;   Entries = [],
            Progress = Counted
        )
    ;   Entries = [],
        Progress = Progress0
    ).

%   Fails if Child is dropped. An operator may hand over `dropped` for one that only counts.

judge(Usual, Child, Entries, progress(Count, Best0, Good0, Last),
      progress(Count, Best, Good, Criteria)) :-
    child_data(criteria, Child, Own),
    (   Own == usual
    ->  Criteria = Usual
    ;   Criteria = Own
    ),
    child_data(clause, Child, Clause),
    child_data(length, Child, Length),
    \+ pruned(Criteria, Clause),
    best_under(Last, Best0, Bar),
    \+ barred(Last, Bar, Child),
    child_cover(Last, Bar, Child, Pos-Neg, P-N),
    criteria_data(measure, Criteria, Measure),
    clause_value(Measure, P, N, Length, Clause, Value),
    Label = label(P, N, Length, Value),
    (   child_data(refinable, Child, true)
    ->  criteria_data(order, Criteria, Order),
        search_key(Order, Length, Value, Count, Key),
        child_data(form, Child, Form),
        (   child_data(original, Child, same)
        ->  Original = Clause
        ;   child_data(original, Child, Original)
        ),
        Entries = [Key-node(Form, Pos, Neg, Length, Original)]
    ;   Entries = []
    ),
    (   child_data(complete, Child, true),
        acceptable(Criteria, Label),
        \+ violates_constraint(Criteria, Clause)
    ->  (   subsumes_term((_ :- true), Clause)
        ->  arg(1, Clause, Kept)
        ;   Kept = Clause
        ),
        criteria_data(task, Criteria, Task),
        (   task_setting(Task, earlier_features, Earlier)
        ->  copy_term(rule(Kept, Pos, Label), Rule),
            meet_earlier(rule(Kept, Pos, Label), Earlier)
        ;   Rule = rule(Kept, Pos, Label)
        ),
        Good = [Rule|Good0],
        best_data(value, Best0, Top),
        (   Value > Top
        ->  new_best(Criteria, Rule, Best)
        ;   Best = Best0
        )
    ;   Good = Good0,
        Best = Best0
    ).
