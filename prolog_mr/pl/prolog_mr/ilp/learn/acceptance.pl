:- module(prolog_mr_acceptance,
          [ new_criteria/4,             % +Task, +Outputs, +Pos-Neg, -Criteria
            first_best/2,               % +Criteria, -Best
            criteria_data/3,            % ?Field, +Criteria, -Value
            best_data/3,                % ?Field, +Best, -Value
            clause_value/6,             % +Measure, +P, +N, +Length, +Clause, -Value
            better_label/2,             % +Label, +Other
            search_key/5,               % +Order, +Length, +Value, +Count, -Key
            most_negatives/5,           % +Criteria, +Top, +P, +Length, -Max
            pruned/2,                   % +Criteria, +Clause
            acceptable/2,               % +Criteria, +Label
            violates_constraint/2,      % +Criteria, +Clause
            new_best/3,                 % +Criteria, +Rule, -Best
            headless_criteria/2,        % +Criteria, -Headless
            best_under/3,               % +Criteria, +Best0, -Best
            hopeful/4,                  % +Criteria, +Best0-Best, +Entries0, -Entries
            open_nodes/3,               % +Kept, +Open0, -Open
            revise_open/4               % +Criteria, +Best0-Best, +Open0, -Open
          ]).
:- use_module(library(heaps), [add_to_heap/4, heap_size/2, heap_to_list/2, list_to_heap/2]).
:- use_module(library(record), [(record)/1, op(_, _, record)]).
:- use_module('../coverage/plain', [clause_literals/3]).
:- use_module(scoring, [measure_for_head/3, promising_cover/4, value/5]).
:- use_module(task, [task_hooks/2, task_measure/2, task_module/2, task_neg/2, task_pos/2,
                     task_rival/2, task_setting/3]).
:- use_module('../problem/vocabulary', [publish_hypothesis/3]).
:- autoload(library(lists), [append/3]).
:- autoload('optional/limits', [outside_limits/3]).

:- set_prolog_flag(optimise, true).

/** <module> Which clauses a search keeps, prefers and accepts

A _label_ is label(P, N, Length, Value): the numbers of positive and negative
examples that a clause covers, its length and its worth.

The _criteria_ of a search stay the same throughout:

  - measure, order: what clauses are worth, and which are refined first.
  - longest, least, noise: the most literals, fewest positives and most
    negatives that a clause may have.
  - slope: how many more positives each literal must earn.
  - outputs: masks the head's variables that a body must supply.
  - most: the number of positives that the bare head covers.

Its _best_ so far has:

  - value: what a clause must beat.
  - promising: a clause is dropped unless it covers this many positives, plus
    the slope times its length.
  - limit: how many clauses the search may build. It falls to 0 when it is over.
  - tie: `none`, or P-Length for a clause that is dropped too.
  - result: `none` or rule(Clause, Covered, Label).

The inner loops of expansion.pl read both by position.
*/

:- record criteria(measure, order, longest, least, slope, noise, outputs, most, task).
:- record best(value, promising, limit, tie, result).

%!  new_criteria(+Task, +Outputs, +Cover:pair, -Criteria) is det.
%
%   Cover is that of the bare head, and Outputs masks its output variables.

new_criteria(Task, Outputs, Pos-Neg,
             criteria(Measure, Order, Longest, Least, Slope, Noise, Outputs, P, Task)) :-
    P is popcount(Pos),
    N is popcount(Neg),
    task_measure(Task, General),
    (   General == user
    ->  task_module(Task, Module),
        Measure = user(Module)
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
    Noise is floor(min(Allowed, popcount(AllNeg))).

%   The smallest count whose quotient by Whole is at least Fraction.

least_share(Fraction, Whole, Share) :-
    Guess is max(0, floor(min(Fraction, 2) * Whole) - 1),
    between(Guess, inf, Share),
    ( Share > Whole ; Share / max(1, Whole) >= Fraction ),
    !.

%!  first_best(+Criteria, -Best) is det.
%!  new_best(+Criteria, +Rule, -Best) is det.
%
%   At first a clause must beat the task's rival, and later the best Rule so far.

first_best(Criteria, Best) :-
    criteria_task(Criteria, Task),
    task_rival(Task, Label),
    best(Criteria, Label, none, Best).

new_best(Criteria, Rule, Best) :-
    Rule = rule(_, _, Label),
    best(Criteria, Label, Rule, Best).

best(Criteria, label(P, N, Length, Value), Result, best(Value, Promising, Limit, Tie, Result)) :-
    criteria_measure(Criteria, Measure),
    criteria_task(Criteria, Task),
    task_setting(Task, nodes, Nodes),
    (   ( task_setting(Task, explore, true) ; Measure = user(_) ; Value =:= -inf )
    ->  Promising = 0,
        Limit = Nodes
    ;   criteria_most(Criteria, Most),
        promising_cover(Measure, Value, Most, Promising),
        (   Result \== none,
            task_pos(Task, All),
            P =:= popcount(All)
        ->  Limit = 0
        ;   Limit = Nodes
        )
    ),
    (   criteria_order(Criteria, bf),
        Measure-N == coverage-0
    ->  Shorter is Length - 1,
        Tie = P-Shorter
    ;   Tie = none
    ).

%!  headless_criteria(+Criteria, -Headless) is det.
%!  best_under(+Criteria, +Best0, -Best) is det.
%
%   `minposfrac` and `wracc` depend on the cover of a head. Headless holds before any
%   is known, and Best is Best0 with what is promising for the head of Criteria.

headless_criteria(Criteria, Headless) :-
    criteria_task(Criteria, Task),
    task_setting(Task, minpos, Least),
    (   criteria_measure(Criteria, wracc(_, _))
    ->  set_criteria_fields([least(Least), measure(wracc)], Criteria, Headless)
    ;   set_least_of_criteria(Least, Criteria, Headless)
    ).

best_under(Criteria, Best0, Best) :-
    criteria_measure(Criteria, Measure),
    (   functor(Measure, wracc, _),
        \+ best_promising(Best0, 0)
    ->  criteria_task(Criteria, Task),
        task_pos(Task, All),
        Most is popcount(All),
        best_value(Best0, Value),
        promising_cover(Measure, Value, Most, Promising),
        set_promising_of_best(Promising, Best0, Best)
    ;   Best = Best0
    ).

%!  clause_value(+Measure, +P, +N, +Length, +Clause, -Value) is det.
%
%   Only the user's cost/3 looks at Clause. Where that fails, the cost is infinite.

clause_value(Measure, P, N, Length, Clause, Value) :-
    (   Measure = user(Module)
    ->  findall(Cost,
                ( publish_clause(Clause, [P, N, Length]),
                  once(Module:cost(Clause, [P, N, Length], Cost))
                ),
                Costs),
        (   Costs = [Cost]
        ->  Value is -Cost
        ;   Value = -1.0Inf
        )
    ;   value(Measure, P, N, Length, Value)
    ).

publish_clause(Clause, Label) :-
    clause_literals(Clause, Head, Atoms),
    publish_hypothesis(Head, Atoms, Label).

%!  better_label(+Label, +Other) is semidet.
%
%   Of the results of two searches, that with Label is worth more, or as much and shorter.

better_label(label(_, _, Length, Value), label(_, _, OtherLength, OtherValue)) :-
    (   Value =:= OtherValue
    ->  Length < OtherLength
    ;   Value > OtherValue
    ).

%!  search_key(+Order, +Length, +Value, +Count, -Key) is det.
%
%   The open clause with the least Key is refined next. Keys hold floats alone,
%   since the standard order tells 1 from 1.0, and 0.0 from -0.0. A value
%   may be infinite, which arithmetic refuses.

search_key(Order, Length, Value, Count, Key) :-
    Cost is 0.0 - max(-1.0e308, min(1.0e308, Value)),
    (   Order == bf
    ->  Key = key(Length, Cost, Count)
    ;   Order == df
    ->  Depth is -Length,
        Key = key(Depth, Cost, Count)
    ;   Key = key(Cost, Length, Count)
    ).

%!  most_negatives(+Criteria, +Top, +P, +Length, -Max) is semidet.
%
%   With more than Max negatives, a clause with P positives cannot become the best.

most_negatives(criteria(Measure, _, _, _, _, Noise, _, _, _), Top, P, Length, Max) :-
    (   Top == -1.0Inf
    ->  Max = Noise
    ;   Measure == coverage
    ->  Max is min(Noise, P - Top - 1)
    ;   Measure == compression
    ->  Max is min(Noise, P - Top - Length)
    ;   Max = Noise
    ),
    Max >= 0.

%!  pruned(+Criteria, +Clause) is semidet.
%
%   Clause and its refinements are ruled out, by prune/1 or by a limit on their form.

pruned(Criteria, Clause) :-
    criteria_task(Criteria, Task),
    task_hooks(Task, Hooks),
    (   memberchk(prune, Hooks),
        task_module(Task, Module),
        \+ \+ ( publish_clause(Clause, _),
                Module:prune(Clause)
              )
    ->  true
    ;   memberchk(limits, Hooks),
        clause_literals(Clause, Head, Atoms),
        outside_limits(Task, Head, Atoms)
    ).

%!  acceptable(+Criteria, +Label) is semidet.
%
%   A clause with Label meets `noise`, `minpos`, `minposfrac`, `minacc` and `minscore`,
%   and its cost is finite.

acceptable(Criteria, label(P, N, _, Value)) :-
    Criteria = criteria(_, _, _, Least, _, Noise, _, _, Task),
    N =< Noise,
    P >= max(1, Least),
    task_setting(Task, minacc, MinAcc),
    P / (P + N) >= MinAcc,
    task_setting(Task, minscore, MinScore),
    Value >= MinScore,
    Value > -inf.

%!  violates_constraint(+Criteria, +Clause) is semidet.

violates_constraint(Criteria, Clause) :-
    criteria_task(Criteria, Task),
    task_hooks(Task, Hooks),
    memberchk(constraints, Hooks),
    task_module(Task, Module),
    \+ \+ ( publish_clause(Clause, _),
            Module:aleph_false
          ).

%!  open_nodes(+Kept:list(pair), +Open0, -Open) is det.
%
%   Each Key-Node of Kept joins the open list, followed by its later siblings.

open_nodes(Kept, Open0, Open) :-
    (   Kept = [Key-_|Later]
    ->  add_to_heap(Open0, Key, Kept, Open1),
        open_nodes(Later, Open1, Open)
    ;   Open = Open0
    ).

%!  revise_open(+Criteria, +Bests:pair, +Open0, -Open) is det.
%
%   After an expansion, cut the open list down to the beam, and then drop what a
%   new best clause has made hopeless.

revise_open(Criteria, Bests, Open0, Open) :-
    criteria_task(Criteria, Task),
    task_setting(Task, openlist, Width),
    heap_size(Open0, Size),
    (   Size > Width
    ->  heap_to_list(Open0, All),
        Count is floor(Width),
        length(Beam, Count),
        append(Beam, _, All),
        list_to_heap(Beam, Open1)
    ;   Open1 = Open0
    ),
    (   tightened(Criteria, Bests)
    ->  heap_to_list(Open1, Entries),
        hopeful(Criteria, Bests, Entries, Hopeful),
        list_to_heap(Hopeful, Open)
    ;   Open = Open1
    ).

%!  hopeful(+Criteria, +Bests:pair, +Entries0:list, -Entries:list) is det.
%
%   Entries of the open list, without those that a new best has made hopeless.

hopeful(Criteria, Best0-Best, Entries0, Entries) :-
    (   tightened(Criteria, Best0-Best)
    ->  best_promising(Best, Promising),
        criteria_slope(Criteria, Slope),
        promising(Entries0, Promising, Slope, Entries)
    ;   Entries = Entries0
    ).

tightened(Criteria, best(Top0, _, _, _, _)-best(Top, Promising, _, _, _)) :-
    Top \== Top0,
    Promising > 0,
    criteria_measure(Criteria, Measure),
    \+ memberchk(Measure, [accuracy, entropy, gini, pbayes(_)]).

promising([], _, _, []).
promising([Entry|Entries], Promising, Slope, Hopeful) :-
    Entry = _-[_-node(_, Pos, _, Length, _)|_],
    (   popcount(Pos) >= Promising + Slope*Length
    ->  Hopeful = [Entry|Rest]
    ;   Hopeful = Rest
    ),
    promising(Entries, Promising, Slope, Rest).
