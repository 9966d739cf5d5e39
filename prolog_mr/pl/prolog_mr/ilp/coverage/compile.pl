:- module(prolog_mr_coverage_compile,
          [ part_code/4,                % +Engine, +Memo, +Source, -Code
            code_effect/2,              % +Code, -Effect
            code_weight/2,              % +Code, -Weight
            code_head/2,                % +Code, -Head
            code_goals/2,               % +Code, -Goals
            lone_goal/3,                % +Engine, +Literal, -Goal
            shallow/3                   % +Literals, +Engine, +Memo
          ]).
:- use_module(library(error), [domain_error/2]).
:- use_module(library(record), [(record)/1, op(_, _, record)]).
:- use_module(answers, [verdict/3]).
:- use_module(fields, [engine_depth/2, engine_key/2, engine_module/2]).
:- use_module(memo, [engine_memo/2]).
:- use_module(program, [literal_kind/4, safe_kind/1, control_construct/1]).
:- use_module(shield, []).
:- set_prolog_flag(optimise, true).

/** <module> Turning the literals of a part into goals

Aleph runs a whole body under call_with_depth_limit/3. There, the literals of a
conjunction stand at depth two, and a literal on its own at depth one. Our
goals run under no limit. Instead, each literal that could reach the
bound gets a limit of its own, which leaves it exactly the levels it had.

A literal with costly rules behind it has its solutions remembered (answers.pl).
*/

:- record code(effect, weight, head, goals).

%!  part_code(+Engine, +Memo, +Source, -Code) is det.
%
%   Source is source(Place, Head, Literals), where Head has a variable of its own
%   for each argument, and Place is `alone` if the clause has one literal, `joined`
%   if it has more, or `shallow` if that cannot matter. Code has a goal for each
%   literal. Its effect is `safe` or `risky`. Its weight is `heavy` if a goal's
%   solutions are remembered, or else `light`.
%
%   @error domain_error(pure_literal, Literal)

part_code(Engine, Memo, source(Place, Head, Literals), code(Effect, Weight, Head, Goals)) :-
    engine_module(Engine, Module),
    goals(Literals, Engine, Memo, Module, Place, Goals, safe, Effect, light, Weight).

goals([], _, _, _, _, [], Effect, Effect, Weight, Weight).
goals([Literal|Literals], Engine, Memo, Module, Place, [Goal|Goals],
      Effect0, Effect, Weight0, Weight) :-
    literal_kind(Engine, Memo, Literal, Kind),
    (   Kind = rule(risky, _, _)
    ->  Effect1 = risky
    ;   Effect1 = Effect0
    ),
    weight(Kind, Memo, Literal, Own),
    (   Own == light,
        within_bound(Kind, Engine)
    ->  Goal = Module:Literal,
        Weight1 = Weight0
    ;   literal_goal(Own, Kind, Engine, Place, Literal, Goal),
        (   Own == light
        ->  Weight1 = Weight0
        ;   Weight1 = heavy
        )
    ),
    goals(Literals, Engine, Memo, Module, Place, Goals, Effect1, Effect, Weight1, Weight).

%!  shallow(+Literals, +Engine, +Memo) is semidet.
%
%   None of Literals can reach the depth bound, even in a conjunction.

shallow([], _, _).
shallow([Literal|Literals], Engine, Memo) :-
    literal_kind(Engine, Memo, Literal, Kind),
    within_bound(Kind, Engine),
    shallow(Literals, Engine, Memo).

within_bound(facts, _).
within_bound(rule(_, Height, _), Engine) :-
    engine_depth(Engine, Depth),
    Height < Depth.

%!  lone_goal(+Engine, +Literal, -Goal) is semidet.
%
%   Goal has the solutions, in order, of Literal called on its own under the depth
%   bound, as in saturation. Fails unless Literal is worth remembering.

lone_goal(Engine, Literal, Goal) :-
    engine_key(Engine, Key),
    engine_memo(Key, Memo),
    literal_kind(Engine, Memo, Literal, Kind),
    Kind = rule(_, _, _),
    weight(Kind, Memo, Literal, heavy),
    literal_goal(heavy, Kind, Engine, alone, Literal, Goal).

literal_goal(Weight, Kind, Engine, Place, Literal, Goal) :-
    engine_key(Engine, Key),
    engine_module(Engine, Module),
    engine_depth(Engine, Depth),
    bound(Place, Depth, Literal, Bounded, Limit),
    Call = Module:Bounded,
    (   Weight == heavy
    ->  Goal = prolog_mr_coverage_answers:remembered(Key, Call, Limit)
    ;   Weight = unknown(Predicate)
    ->  Goal = prolog_mr_coverage_answers:on_trial(Key, Predicate, Call, Limit)
    ;   safe_kind(Kind)                 % It cannot reach findall/3.
    ->  Goal = prolog_mr_coverage_answers:bounded(Call, Limit)
    ;   Goal = prolog_mr_coverage_shield:shielded(prolog_mr_coverage_answers:bounded(Call, Limit))
    ).

bound(Place, Depth, Literal, Bounded, Limit) :-
    (   Place == alone
    ->  Bounded = Literal,
        Limit = Depth
    ;   control_construct(Literal)
    ->  Bounded = (true, Literal),
        Limit = Depth
    ;   Bounded = Literal,
        Limit is Depth - 1
    ).

weight(impure, _, Literal, _) :-
    domain_error(pure_literal, Literal).
weight(facts, _, _, light).
weight(rule(_, Height, Size), Memo, Literal, Weight) :-
    (   Size >= 20
    ->  Weight = heavy
    ;   (   integer(Height)
        ;   Size == 0
        )
    ->  Weight = light
    ;   functor(Literal, Name, Arity),
        (   verdict(Memo, Name/Arity, Verdict)
        ->  Weight = Verdict
        ;   Weight = unknown(Name/Arity)
        )
    ).
