:- module(prolog_mr_coverage_answers,
          [ bounded/2,                  % +Goal, +Limit
            remembered/3,               % +Key, +Goal, +Limit
            on_trial/4,                 % +Key, +Predicate, +Goal, +Limit
            verdict/3                   % +Memo, +Predicate, -Verdict
          ]).
:- use_module('../../base/swi', [throw_past_depth_limit/1]).
:- use_module(memo, [engine_memo/2, memo_add/4, memo_count/4]).
:- use_module(shield, [shielded/1]).
:- set_prolog_flag(optimise, true).

/** <module> Remembering the solutions of costly background rules

Solutions are remembered one by one, as a proof asks for them. A goal is thus
never run further than it would be without us, which matters if a later solution
takes long or raises an error. When a proof wants more solutions than are known,
the goal is run again, and the known ones are skipped.

The memo maps a goal to a number, and answer(Series, Index) to Depth-Answer.
Answer is solution(Bindings) or `end`, and Depth is the deepest level reached up
to there. The same goal is called under several depth limits. Until it meets its
limit, its answers hold under any limit of at least Depth, and Series is just the
number. From then on Series is Number-Limit.
*/

%!  bounded(+Goal, +Limit) is nondet.
%
%   Goal has a solution in which no goal is deeper than Limit.

bounded(Goal, Limit) :-
    catch(call_with_depth_limit(Goal, Limit, Reached), Error, throw_past_depth_limit(Error)),
    Reached \== depth_limit_exceeded.

%!  remembered(+Key, +Goal, +Limit) is nondet.
%
%   As bounded/2 for a pure, module-qualified Goal, using the engine Key's memo.

remembered(Key, Goal, Limit) :-
    engine_memo(Key, Memo),
    (   trie_lookup(Memo, Goal, Known)
    ->  Number = Known
    ;   flag(prolog_mr_goals, New, New + 1),
        memo_add(Memo, Goal, New, Number)
    ),
    term_variables(Goal, Variables),
    solution(1, call(Memo, Number, Goal, Limit), Variables).

solution(Index, Call, Variables) :-
    Call = call(Memo, Number, _, Limit),
    (   (   trie_lookup(Memo, answer(Number, Index), Depth-Answer),
            Depth =< Limit
        ;   trie_lookup(Memo, answer(Number-Limit, Index), _-Answer)
        )
    ->  Answer = solution(Bindings),
        (   Variables = Bindings
        ;   Next is Index + 1,
            solution(Next, Call, Variables)
        )
    ;   new_solution(Index, Call, Variables)
    ).

new_solution(First, Call, Variables) :-
    Call = call(_, _, Goal, Limit),
    Progress = progress(_, _),
    nb_setarg(1, Progress, 0),
    nb_setarg(2, Progress, 0),
    Outer is Limit + 1,
    shielded(call_with_depth_limit(answer(Goal, Variables, Answer), Outer, Reached)),
    Progress = progress(Before, Deepest),
    Index is Before + 1,
    Depth is max(Deepest, Reached - 1),
    nb_setarg(1, Progress, Index),
    nb_setarg(2, Progress, Depth),
    Index >= First,
    record(Call, Index, Depth, Answer),
    Answer \== end.

% Only a success tells the depth reached, so the end is made one too.
answer(Goal, Variables, Answer) :-
    (   call(Goal),
        Answer = solution(Variables)
    ;   Answer = end
    ).

record(call(Memo, Number, _, Limit), Index, Depth, Answer) :-
    (   Index > 1000
    ->  true
    ;   Depth =< Limit
    ->  memo_add(Memo, answer(Number, Index), Depth-Answer, _)
    ;   memo_add(Memo, answer(Number-Limit, Index), Depth-Answer, _)
    ).

%!  on_trial(+Key, +Predicate, +Goal, +Limit) is nondet.
%
%   As remembered/3, for a short but recursive Predicate, which may be as cheap as
%   member/2 or as costly as a graph search. Its first calls are counted in
%   inferences, up to their first solution, to find out.

on_trial(Key, Predicate, Goal, Limit) :-
    engine_memo(Key, Memo),
    (   verdict(Memo, Predicate, Verdict)
    ->  true
    ;   statistics(inferences, Before),
        ignore(\+ remembered(Key, Goal, Limit)),
        statistics(inferences, After),
        Cost is After - Before,
        judge(Memo, Predicate, Cost),
        Verdict = heavy
    ),
    (   Verdict == heavy
    ->  remembered(Key, Goal, Limit)
    ;   shielded(bounded(Goal, Limit))
    ).

judge(Memo, Predicate, Cost) :-
    memo_count(Memo, inferences(Predicate), Cost, Total),
    memo_count(Memo, calls(Predicate), 1, Calls),
    (   Total > 10 000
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
