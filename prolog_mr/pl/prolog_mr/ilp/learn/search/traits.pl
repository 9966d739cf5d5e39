:- module(prolog_mr_traits,
          [ judge_language/3,           % +Engine, +Plain, -Language
            language_purity/4           % +Engine, +Plain, +HookGoals, -Fields
          ]).
:- use_module(library(apply), [maplist/2, maplist/3]).
:- use_module(library(lists), [member/2]).
:- autoload(library(solution_sequences), [distinct/1]).
:- use_module('../../coverage/compile', [lone_goal/3, shallow/3]).
:- use_module('../../coverage/examples', [ground_examples/2]).
:- use_module('../../coverage/fields', [engine_depth/2, engine_key/2, engine_module/2]).
:- use_module('../../coverage/join', [repeats_a_fact/2]).
:- use_module('../../coverage/memo', [engine_memo/2, memoised/4]).
:- use_module('../../coverage/program', [determinate/5, literal_kind/4, pure_goal/2, safe_kind/1]).

:- public distinct_fact/2.

/** <module> What a search may assume about each body mode

A mode gains these traits. It is `costly` if the engine remembers its solutions,
`deep` if it might reach the depth bound, and `functional` if its inputs and
constants leave at most one fact. It also has a class(Class):

  - `facts`: it has only ground facts.
  - `rules`: it is pure.
  - `recursive`: it is a target, and depends only on the candidate and the theory.
  - `tabled`: it is such a target, but may answer from an earlier candidate's table.
  - `opaque`: it is impure, or an example holds a variable.
*/

%!  judge_language(+Engine, +Plain, -Language) is det.
%
%   Language is Plain, as from problem_language/2, with the traits added and each
%   body mode's call made ready to run.

judge_language(Engine, Plain, Language) :-
    engine_key(Engine, Key),
    engine_memo(Key, Memo),
    maplist(judge_modes(context(Engine, Memo, Plain)), Plain, Language).

judge_modes(Context, head(Head, Modes0), head(Head, Modes)) :-
    (   Context = context(Engine, _, Plain),
        only_recursion(Engine, Plain)
    ->  Impure = target
    ;   Impure = opaque
    ),
    maplist(judge_mode(Context, Impure), Modes0, Modes).

judge_mode(context(Engine, Memo, _), Impure,
           mode(Recall, Call, Atom, Places, traits(Template-Recall, Declared)),
           mode(Recall, Goal, Atom, Places, traits(Template-Recall, Traits))) :-
    engine_module(Engine, Module),
    engine_depth(Engine, Depth),
    literal_kind(Engine, Memo, Call, Kind),
    (   ground_examples(Engine, Memo)
    ->  class(Kind, Impure, Module:Call, Class)
    ;   Class = opaque
    ),
    (   shallow([Call], Engine, Memo)
    ->  Known = [class(Class)|Declared],
        Bounded = Module:Call
    ;   Known = [class(Class), deep|Declared],
        (   safe_kind(Kind)
        ->  Bounded = prolog_mr_coverage_answers:bounded(Module:Call, Depth)
        ;   Bounded = prolog_mr_saturation:bounded_solution(Module:Call, Depth)
        )
    ),
    (   Kind == facts
    ->  (   Recall-Places = (*)-places([], _, _),
            repeats_a_fact(Memo, Module:Call)
        ->  engine_key(Engine, Key),
            Goal = prolog_mr_traits:distinct_fact(Key, Module:Call)
        ;   Goal = Bounded
        ),
        (   Places = places(_, [_|_], _),
            functional(Engine, Memo, Template)
        ->  Traits = [functional|Known]
        ;   Traits = Known
        )
    ;   lone_goal(Engine, Call, Remembered)
    ->  Goal = prolog_mr_saturation:traced(Call, Remembered),
        Traits = [costly|Known]
    ;   Traits = Known,
        (   safe_kind(Kind)
        ->  Goal = Bounded
        ;   Goal = prolog_mr_saturation:traced(Call, Bounded)
        )
    ).

% Every bottom clause would go through all the copies of each fact.
distinct_fact(Key, Fact) :-
    engine_memo(Key, Memo),
    memoised(Memo, facts(Fact), Facts, findall(Fact, distinct(Fact), Facts)),
    member(Fact, Facts).

class(facts, _, _, Class) => Class = facts.
class(rule(_, _, _), _, _, Class) => Class = rules.
class(impure, opaque, _, Class) => Class = opaque.
class(impure, target, Call, Class), predicate_property(Call, tabled) => Class = tabled.
class(impure, target, _, Class) => Class = recursive.

functional(Engine, Memo, Template) :-
    Template =.. [Name|Arguments],
    given_positions(Arguments, 2, Given),
    functor(Template, Name, Arity),
    determinate(Engine, Memo, Name, Arity, Given).

given_positions([], _, 0).
given_positions([Argument|Arguments], Bit, Given) :-
    Next is Bit << 1,
    given_positions(Arguments, Next, Later),
    (   nonvar(Argument),
        ( Argument = +_ ; Argument = #(_) ; atomic(Argument) )
    ->  Given is Later \/ Bit
    ;   Given = Later
    ).

%!  language_purity(+Engine, +Plain, +HookGoals:list, -Fields:list) is det.
%
%   Fields are a task's `pure`, `repeatable` and `pure_hooks`, where its searches
%   also call HookGoals.

language_purity(Engine, Plain, HookGoals, Fields) :-
    Fields = [pure(Pure), repeatable(Repeatable), pure_hooks(Hooks)],
    engine_module(Engine, Module),
    (   \+ maplist(pure_goal(Engine), HookGoals)
    ->  [Hooks, Repeatable, Pure] = [false, false, false]
    ;   forall(body_call(Plain, Call), pure_goal(Engine, Call))
    ->  [Hooks, Repeatable, Pure] = [true, true, true]
    ;   only_recursion(Engine, Plain),
        \+ ( body_call(Plain, Call), predicate_property(Module:Call, tabled) )
    ->  [Hooks, Repeatable, Pure] = [true, true, false]
    ;   [Hooks, Repeatable, Pure] = [true, false, false]
    ).

% Each impure mode is a target, about which the background says nothing impure.
only_recursion(Engine, Plain) :-
    engine_module(Engine, Module),
    forall(( body_call(Plain, Call), \+ pure_goal(Engine, Call) ),
           ( Module:'$target'(Call, Own),
             forall(member((_ :- Body), Own), pure_goal(Engine, Body))
           )).

body_call(Plain, Call) :-
    member(head(_, Modes), Plain),
    member(mode(_, Call, _, _, _), Modes).
