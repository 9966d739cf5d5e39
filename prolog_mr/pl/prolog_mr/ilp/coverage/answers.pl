:- module(prolog_mr_coverage_answers,
          [ remembered/2,               % +Key, +Goal
            on_trial/3,                 % +Key, +Predicate, +Goal
            verdict/3                   % +Memo, +Predicate, -Verdict
          ]).
:- use_module(memo, [engine_memo/2, memo_add/4, memo_count/4]).
:- set_prolog_flag(optimise, true).

/** <module> Remembering the solutions of costly background rules

Solutions are remembered one by one, as a proof asks for them. A goal is thus
never run further than it would be without us, which matters if a later solution
takes long or raises an error. When a proof wants more solutions than are known,
the goal is run again, and the known ones are skipped.

The memo maps a goal to a number, and answer(Number, Index) to either
solution(Bindings) or `end`.
*/

%!  remembered(+Key, +Goal) is nondet.
%
%   As the pure, module-qualified Goal, using the memo of the engine Key.

remembered(Key, Goal) :-
    engine_memo(Key, Memo),
    (   trie_lookup(Memo, Goal, Known)
    ->  Number = Known
    ;   flag(prolog_mr_goals, New, New + 1),
        memo_add(Memo, Goal, New, Number)
    ),
    term_variables(Goal, Variables),
    solution(Memo, Number, 1, Goal, Variables).

solution(Memo, Number, Index, Goal, Variables) :-
    (   trie_lookup(Memo, answer(Number, Index), Answer)
    ->  Answer = solution(Bindings),
        (   Variables = Bindings
        ;   Next is Index + 1,
            solution(Memo, Number, Next, Goal, Variables)
        )
    ;   new_solution(Memo, Number, Index, Goal, Variables)
    ).

new_solution(Memo, Number, First, Goal, Variables) :-
    Counter = next(_),
    nb_setarg(1, Counter, 1),
    (   call(Goal),
        arg(1, Counter, Index),
        Next is Index + 1,
        nb_setarg(1, Counter, Next),
        Index >= First,
        record(Memo, Number, Index, solution(Variables))
    ;   arg(1, Counter, Index),
        record(Memo, Number, Index, end),
        fail
    ).

record(Memo, Number, Index, Answer) :-
    (   Index =< 1000
    ->  memo_add(Memo, answer(Number, Index), Answer, _)
    ;   true
    ).

%!  on_trial(+Key, +Predicate, +Goal) is nondet.
%
%   As remembered/2, for a short but recursive Predicate, which may be as cheap as
%   member/2 or as costly as a graph search. Its first calls are counted in
%   inferences, up to their first solution, to find out.

on_trial(Key, Predicate, Goal) :-
    engine_memo(Key, Memo),
    (   verdict(Memo, Predicate, Verdict)
    ->  (   Verdict == heavy
        ->  remembered(Key, Goal)
        ;   call(Goal)
        )
    ;   statistics(inferences, Before),
        ignore(\+ Goal),
        statistics(inferences, After),
        Cost is After - Before,
        judge(Memo, Predicate, Cost),
        call(Goal)
    ).

judge(Memo, Predicate, Cost) :-
    memo_count(Memo, inferences(Predicate), Cost, Total),
    memo_count(Memo, calls(Predicate), 1, Calls),
    (   Total > 4000
    ->  memo_add(Memo, verdict(Predicate), heavy, _)
    ;   Calls >= 64
    ->  memo_add(Memo, verdict(Predicate), light, _)
    ;   true
    ).

%!  verdict(+Memo, +Predicate, -Verdict) is semidet.
%
%   The trial of Predicate is over, and Verdict is `heavy` or `light`.

verdict(Memo, Predicate, Verdict) :-
    trie_lookup(Memo, verdict(Predicate), Verdict).
