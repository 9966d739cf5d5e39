:- module(prolog_mr_coverage_answers,
          [ bounded/2,                  % +Goal, +Limit
            remembered/3,               % +Key, +Goal, +Limit
            on_trial/4,                 % +Key, +Predicate, +Goal, +Limit
            verdict/3                   % +Memo, +Predicate, -Verdict
          ]).
:- use_module(library(lists), [member/2]).
:- use_module('../../base/swi', [throw_past_depth_limit/1]).
:- use_module(filters, [filtered_goal/4, plain_rules/1, rule_goals/2]).
:- use_module(memo, [engine_memo/2, memo_add/4, memo_count/4, memoised/4]).
:- use_module(program, [control_construct/1]).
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

Rules are often built from others that are remembered too. Once one of those has
proved _costly_, a rule that calls it is run here, goal by goal, to use its answers.
A costly rule itself may run as a quicker copy (filters.pl).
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
    solution(1, call(Key, Memo, Number, Goal, Limit), Variables).

solution(Index, Call, Variables) :-
    Call = call(_, Memo, Number, _, Limit),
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
    Call = call(Key, Memo, _, Goal, Limit),
    statistics(inferences, Start),
    duplicate_term(progress(0, 0), Progress),
    Outer is Limit + 1,
    (   Limit > 2,
        calls_costly(Memo, Goal)
    ->  answer(unfolded(Key, Memo, Goal, Limit), Variables, Answer),
        Reached is Outer + 1            % Nothing is known about other limits.
    ;   quickest(Key, Memo, Goal, Quick),
        shielded(call_with_depth_limit(answer(Quick, Variables, Answer), Outer, Reached))
    ),
    Progress = progress(Before, Deepest),
    (   Before =:= 0
    ->  note_cost(Memo, Goal, Start)
    ;   true
    ),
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

record(call(_, Memo, Number, _, Limit), Index, Depth, Answer) :-
    (   Index > 1000
    ->  true
    ;   Depth =< Limit
    ->  memo_add(Memo, answer(Number, Index), Depth-Answer, _)
    ;   memo_add(Memo, answer(Number-Limit, Index), Depth-Answer, _)
    ).

quickest(Key, Memo, Goal, Quick) :-
    Goal = _:Plain,
    (   costly(Memo, Plain),
        filtered_goal(Key, Memo, Goal, Copy)
    ->  Quick = Copy
    ;   Quick = Goal
    ).

note_cost(Memo, _:Goal, Start) :-
    statistics(inferences, Now),
    (   Now - Start > 2000,
        \+ control_construct(Goal)      % It stands at another level inside a rule.
    ->  functor(Goal, Name, Arity),
        memo_add(Memo, costly(Name, Arity), true, _)
    ;   true
    ).

costly(Memo, Goal) :-
    functor(Goal, Name, Arity),
    trie_lookup(Memo, costly(Name, Arity), _).

calls_costly(Memo, Module:Goal) :-
    functor(Goal, Name, Arity),
    functor(Head, Name, Arity),
    memoised(Memo, conjuncts(Name, Arity), Conjuncts, conjuncts(Module:Head, Conjuncts)),
    member(Conjunct, Conjuncts),
    costly(Memo, Conjunct),
    !.

% Conjuncts are those of all the rules, or none if clause/2 cannot stand for a call.
conjuncts(Module:Head, Conjuncts) :-
    (   plain_rules(Module:Head)
    ->  findall(Goal, ( rule_goals(Module:Head, Goals), member(Goal, Goals) ), Conjuncts)
    ;   Conjuncts = []
    ).

% The goals of a rule stand one level deeper than its head, as do those of a conjunction.
unfolded(Key, Memo, Module:Goal, Limit) :-
    rule_goals(Module:Goal, Goals),
    unfolded(Goals, true, Key, Memo, Module, Limit).

unfolded([], Cheap, _, _, Module, Limit) :-
    shielded(bounded(Module:Cheap, Limit)).
unfolded([Goal|Goals], Cheap, Key, Memo, Module, Limit) :-
    (   costly(Memo, Goal)
    ->  shielded(bounded(Module:Cheap, Limit)),
        Inner is Limit - 1,
        (   acyclic_term(Goal)
        ->  remembered(Key, Module:Goal, Inner)
        ;   shielded(bounded(Module:Goal, Inner))
        ),
        unfolded(Goals, true, Key, Memo, Module, Limit)
    ;   unfolded(Goals, (Cheap, Goal), Key, Memo, Module, Limit)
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
