:- module(prolog_mr_acceptance,
          [ new_criteria/5,             % +Task, +Head, +Outputs, +Pos-Neg, -Criteria
            first_best/2,               % +Criteria, -Best
            clause_value/7,             % +Measure, +P, +N, +Length, +Clause, +Literal, -Value
            search_key/5,               % +Order, +Length, +Value, +Count, -Key
            most_negatives/5,           % +Criteria, +Top, +P, +Length, -Max
            pruned/3,                   % +Criteria, +Clause, +Literal
            improved/7,                 % +Criteria, +Clause, +Literal, +Pos, +Label, +Value, -Best
            revise_open/4               % +Criteria, +Best0-Best, +Open0, -Open
          ]).
:- use_module(library(heaps), [heap_size/2, heap_to_list/2, list_to_heap/2]).
:- use_module(refinement, [atoms_clause/3, clause_atoms/3]).
:- use_module(scoring, [measure_for_head/3, promising_cover/4, seed_value/2, value/5]).
:- use_module(task, [task_hooks/2, task_measure/2, task_module/2, task_neg/2, task_pos/2,
                     task_setting/3]).
:- use_module('../problem/vocabulary', [publish_hypothesis/3]).
:- autoload(library(lists), [append/3]).

:- set_prolog_flag(optimise, true).

/** <module> Which clauses a search keeps, prefers and accepts

The criteria of a search, with what it needs for every clause in front, are

    criteria(Measure, Order, Longest, Least, Slope, Noise, rest(...))

and its best clause so far is

    best(Top, Promising, Limit, Tie, Result)

A clause is dropped unless it covers Least positives, and also Promising +
Slope*Length, which it takes to beat the value Top. Limit is the number of
clauses that the search may build, and falls to 0 when it is over. A clause
whose positive count and length are Tie is dropped too. Result is `none` or
rule(Clause, Covered).
*/

%!  new_criteria(+Task, +Head, +Outputs, +Cover:pair, -Criteria) is det.
%
%   Cover is that of the bare Head, and Outputs masks its output variables.

new_criteria(Task, Head, Outputs, Pos-Neg,
             criteria(Measure, Order, Longest, Least, Slope, Noise, Rest)) :-
    P is popcount(Pos),
    N is popcount(Neg),
    task_measure(Task, General),
    (   General == user
    ->  task_module(Task, Module),
        Measure = user(Module, Head)
    ;   measure_for_head(General, P-N, Measure)
    ),
    task_setting(Task, search, Order),
    task_setting(Task, clauselength, Longest),
    task_setting(Task, minpos, MinPos),
    task_setting(Task, minposfrac, Fraction),
    least_share(Fraction, P, Share),
    Least is max(ceiling(min(MinPos, P + 1)), Share),
    (   General == compression
    ->  Slope = 1
    ;   Slope = 0
    ),
    task_setting(Task, noise, Allowed),
    task_neg(Task, AllNeg),
    Noise is floor(min(Allowed, popcount(AllNeg))),
    task_setting(Task, openlist, Width),
    Rest = rest(Task, Head, Outputs, P, Width).

%   The smallest count whose quotient by Whole is at least Fraction.

least_share(Fraction, Whole, Share) :-
    Guess is max(0, floor(min(Fraction, 2) * Whole) - 1),
    between(Guess, inf, Share),
    ( Share > Whole ; Share / max(1, Whole) >= Fraction ),
    !.

%!  first_best(+Criteria, -Best) is det.
%
%   At first the best is the seed itself, as a clause of length two.

first_best(Criteria, Best) :-
    Criteria = criteria(_, _, _, _, _, _, rest(Task, _, _, _, _)),
    task_measure(Task, General),
    seed_value(General, Value),
    best(Criteria, label(1, 0, 2), Value, none, Best).

best(Criteria, label(P, N, Length), Value, Result, best(Value, Promising, Limit, Tie, Result)) :-
    Criteria = criteria(Measure, Order, _, _, _, _, rest(Task, _, _, Most, _)),
    task_setting(Task, nodes, Nodes),
    (   ( task_setting(Task, explore, true) ; Measure = user(_, _) )
    ->  Promising = 0,
        Limit = Nodes
    ;   promising_cover(Measure, Value, Most, Promising),
        (   Result \== none,
            task_pos(Task, All),
            P =:= popcount(All)
        ->  Limit = 0
        ;   Limit = Nodes
        )
    ),
    (   Order-Measure-N == bf-coverage-0
    ->  Shorter is Length - 1,
        Tie = P-Shorter
    ;   Tie = none
    ).

%!  clause_value(+Measure, +P, +N, +Length, +Clause, +Literal, -Value) is det.
%
%   A clause for which the user's cost/3 fails is worth nothing.

clause_value(Measure, P, N, Length, Clause, Literal, Value) :-
    (   Measure = user(Module, Head)
    ->  findall(Cost,
                ( hypothesis(Head, Clause, Literal, [P, N, Length], Whole),
                  once(Module:cost(Whole, [P, N, Length], Cost))
                ),
                Costs),
        (   Costs = [Cost]
        ->  Value is -Cost
        ;   Value = -1.0Inf
        )
    ;   value(Measure, P, N, Length, Value)
    ).

hypothesis(Head, Clause, Literal, Label, Whole) :-
    clause_atoms(Clause, Literal, Atoms),
    publish_hypothesis(Head, Atoms, Label),
    atoms_clause(Head, Atoms, Whole).

%!  search_key(+Order, +Length, +Value, +Count, -Key) is det.
%
%   The open clause with the least Key is refined next. Keys hold floats alone,
%   since the standard order tells 1 from 1.0, and 0.0 from -0.0.

search_key(bf, Length, Value, Count, key(Length, Cost, Count)) :-
    Cost is 0.0 - Value.
search_key(df, Length, Value, Count, key(Depth, Cost, Count)) :-
    Depth is -Length,
    Cost is 0.0 - Value.
search_key(heuristic, Length, Value, Count, key(Cost, Length, Count)) :-
    Cost is 0.0 - Value.

%!  most_negatives(+Criteria, +Top, +P, +Length, -Max) is semidet.
%
%   With more than Max negatives, a clause with P positives cannot become the best.

most_negatives(criteria(Measure, _, _, _, _, Noise, _), Top, P, Length, Max) :-
    (   Measure == coverage
    ->  Max is min(Noise, P - Top - 1)
    ;   Measure == compression
    ->  Max is min(Noise, P - Top - Length)
    ;   Max = Noise
    ),
    Max >= 0.

%!  pruned(+Criteria, +Clause, +Literal) is semidet.
%
%   The problem's prune/1 rejects Clause with Literal added.

pruned(criteria(_, _, _, _, _, _, rest(Task, Head, _, _, _)), Clause, Literal) :-
    task_hooks(Task, Hooks),
    memberchk(prune, Hooks),
    task_module(Task, Module),
    \+ \+ ( hypothesis(Head, Clause, Literal, _, Whole),
            Module:prune(Whole)
          ).

%!  improved(+Criteria, +Clause, +Literal, +Pos, +Label, +Value, -Best) is semidet.
%
%   Clause with Literal added is acceptable, given that it is within the noise
%   and has the best Value so far.

improved(Criteria, Clause, Literal, Pos, Label, Value, Best) :-
    Criteria = criteria(_, _, _, Least, _, _, rest(Task, Head, Outputs, _, _)),
    Label = label(P, N, _),
    P >= max(1, Least),
    task_setting(Task, minacc, MinAcc),
    P / (P + N) >= MinAcc,
    task_setting(Task, minscore, MinScore),
    Value >= MinScore,
    Clause = clause(_, _, Unknown, _, _, _),
    Literal = l(_, _, _, Out, _, _),
    Outputs /\ Unknown /\ \Out =:= 0,
    \+ violates_constraint(Task, Head, Clause, Literal),
    clause_atoms(Clause, Literal, Atoms),
    atoms_clause(Head, Atoms, Whole),
    best(Criteria, Label, Value, rule(Whole, Pos), Best).

violates_constraint(Task, Head, Clause, Literal) :-
    task_hooks(Task, Hooks),
    memberchk(constraints, Hooks),
    task_module(Task, Module),
    hypothesis(Head, Clause, Literal, _, _),
    Module:aleph_false.

%!  revise_open(+Criteria, +Bests:pair, +Open0, -Open) is det.
%
%   After an expansion, cut the open list down to the beam, and then drop what a
%   new best clause has made hopeless.

revise_open(Criteria, best(Top0, _, _, _, _)-best(Top, Promising, _, _, _), Open0, Open) :-
    Criteria = criteria(Measure, _, _, _, Slope, _, rest(_, _, _, _, Width)),
    heap_size(Open0, Size),
    (   Size > Width
    ->  heap_to_list(Open0, All),
        Count is floor(Width),
        length(Beam, Count),
        append(Beam, _, All),
        list_to_heap(Beam, Open1)
    ;   Open1 = Open0
    ),
    (   Top \== Top0,
        Promising > 0,
        \+ memberchk(Measure, [accuracy, entropy, gini, pbayes(_)])
    ->  heap_to_list(Open1, Entries),
        promising(Entries, Promising, Slope, Hopeful),
        list_to_heap(Hopeful, Open)
    ;   Open = Open1
    ).

promising([], _, _, []).
promising([Entry|Entries], Promising, Slope, Hopeful) :-
    Entry = _-[_-node(_, Pos, _, Length, _)|_],
    (   popcount(Pos) >= Promising + Slope*Length
    ->  Hopeful = [Entry|Rest]
    ;   Hopeful = Rest
    ),
    promising(Entries, Promising, Slope, Rest).
