:- module(prolog_mr_adoption,
          [ adopted/5                   % +Task, +Gain, +Covered0, -Gains, -Covered
          ]).
:- use_module(library(lists), [member/2]).
:- use_module('../acceptance', [clause_value/6, criteria_data/3, new_criteria/4]).
:- use_module('../bottom', [seed_example/3]).
:- use_module('../task', [task_neg/2, task_pos/2, task_setting/3]).
:- use_module('../../coverage/plain', [clause_literals/3]).
:- use_module(covers, [task_cover/6]).

/** <module> What joins the theory once the searches have made their choice
*/

%!  adopted(+Task, +Gain, +Covered0, -Gains:list, -Covered) is det.
%
%   The searches chose Gain, as in covering.pl, and credit it with the positives
%   Covered0. The choice of abduction.pl holds several clauses.
%
%   Under `lazy_on_cost` nothing has been proved so far. A clause that now turns out
%   to miss `minpos` or `minscore` is skipped, but its positives count as covered.

adopted(_, rule(Clauses), Covered0, Gains, Covered), is_list(Clauses) =>
    findall(rule(Clause), member(Clause, Clauses), Gains),
    Covered = Covered0.
adopted(Task, Gain, _, Gains, Covered), task_setting(Task, lazy_on_cost, true) =>
    (   Gain = seed(Seed)
    ->  seed_example(Task, Seed, Clause),
        Kept = fact(Clause)
    ;   Gain = rule(Clause),
        Kept = Gain
    ),
    task_pos(Task, Pos),
    task_cover(Task, pos, Clause, Pos, inf, Covered),
    (   admitted(Task, Clause, Covered)
    ->  Gains = [Kept]
    ;   Gains = [skipped(Clause)]
    ).
adopted(_, Gain, Covered0, Gains, Covered) =>
    Gains = [Gain],
    Covered = Covered0.

admitted(Task, Clause, Covered) :-
    task_pos(Task, Pos),
    task_neg(Task, Neg),
    task_cover(Task, neg, Clause, Neg, inf, Wrong),
    P is popcount(Covered),
    N is popcount(Wrong),
    task_setting(Task, minpos, MinPos),
    P >= MinPos,
    clause_literals(Clause, Head, Atoms),
    length([Head|Atoms], Length),
    new_criteria(Task, 0, Pos-Neg, Criteria),
    criteria_data(measure, Criteria, Measure),
    clause_value(Measure, P, N, Length, Clause, Value),
    task_setting(Task, minscore, MinScore),
    Value >= MinScore.
