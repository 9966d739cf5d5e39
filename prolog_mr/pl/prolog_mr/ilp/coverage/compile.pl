:- module(prolog_mr_coverage_compile,
          [ compiled_part/5,            % +Engine, +Memo, +Place, +Part, -Id
            lone_goal/3,                % +Engine, +Literal, -Goal
            shallow/3                   % +Literals, +Engine, +Memo
          ]).
:- use_module(library(error), [domain_error/2]).
:- use_module(answers, [verdict/3]).
:- use_module(bitset, []).
:- use_module(examples, [example_goal/5]).
:- use_module(fields, [engine_depth/2, engine_key/2, engine_module/2]).
:- use_module(memo, [engine_memo/2, memo_add/4, new_part/4]).
:- use_module(program, [literal_kind/4, safe_kind/1, control_construct/1]).
:- use_module(shield, []).
:- set_prolog_flag(optimise, true).

/** <module> Compiling a part into a loop over examples

Aleph runs a whole body under call_with_depth_limit/3. There, the literals of a
conjunction stand at depth two, and a literal on its own at depth one. The
compiled loop runs under no limit. Instead, each literal that could reach the
bound gets a limit of its own, which leaves it exactly the levels it had.

A literal with costly rules behind it has its solutions remembered (answers.pl).
*/

%!  compiled_part(+Engine, +Memo, +Place, +Part, -Id) is det.
%
%   Id is the number of the compiled Part, as from split_clause/6. Place is
%   `alone` if the clause has one literal, or else `joined`. The part's info is
%   info(Effect, View, Weight, Source): View is `whole` if it uses all head
%   arguments, Weight is `heavy` or `light`, and Source is what another process
%   needs to compile the same part.

compiled_part(Engine, Memo, Place0, Part, Id) :-
    Part = part(_, Head, Literals),
    (   Place0 == alone,
        \+ shallow(Literals, Engine, Memo)
    ->  Place = alone
    ;   Place = joined
    ),
    (   trie_lookup(Memo, part(Place, Head, Literals), Known)
    ->  Id = Known
    ;   compile(Engine, Memo, Place, Part, New),
        memo_add(Memo, part(Place, Head, Literals), New, Id)
    ).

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

compile(Engine, Memo, Place, Part, Id) :-
    Part = part(Positions, Head, Literals),
    functor(Head, Name, Arity),
    (   Positions =:= (2 << Arity) - 2
    ->  View = whole
    ;   View = view(Name, Arity, Positions)
    ),
    body(Literals, Engine, Memo, Place, Body, safe-light, Effect-Weight),
    example_goal(Engine, N, Type, Head, Example),
    Loop = ( prolog_mr_bitset:bitset_member(Set, N), Example, ( Body -> true ) ),
    new_part(Memo, info(Effect, View, Weight, Place-Part), loop(Type, Set, N, Loop), Id).

body([], _, _, _, true, Traits, Traits).
body([Literal|Literals], Engine, Memo, Place, (Goal, Goals), Effect0-Weight0, Traits) :-
    literal_kind(Engine, Memo, Literal, Kind),
    (   safe_kind(Kind)
    ->  Effect = Effect0
    ;   Effect = risky
    ),
    weight(Kind, Memo, Literal, Own),
    (   Own == light
    ->  Weight = Weight0
    ;   Weight = heavy
    ),
    literal_goal(Own, Kind, Engine, Place, Literal, Goal),
    body(Literals, Engine, Memo, Place, Goals, Effect-Weight, Traits).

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
    ;   within_bound(Kind, Engine)
    ->  Goal = Module:Literal
    ;   safe_kind(Kind)                 % It cannot reach findall/3.
    ->  Goal = prolog_mr_coverage_answers:bounded(Call, Limit)
    ;   Goal = prolog_mr_coverage_shield:shielded(prolog_mr_coverage_answers:bounded(Call, Limit))
    ).

bound(alone, Depth, Literal, Literal, Depth).
bound(joined, Depth, Literal, Bounded, Limit) :-
    (   control_construct(Literal)
    ->  Bounded = (true, Literal),
        Limit = Depth
    ;   Bounded = Literal,
        Limit is Depth - 1
    ).

weight(impure, _, Literal, _) :-
    domain_error(pure_literal, Literal).
weight(facts, _, _, light).
weight(rule(_, Height, Size), Memo, Literal, Weight) :-
    functor(Literal, Name, Arity),
    (   Size >= 20
    ->  Weight = heavy
    ;   (   integer(Height)
        ;   Size == 0
        )
    ->  Weight = light
    ;   verdict(Memo, Name/Arity, Verdict)
    ->  Weight = Verdict
    ;   Weight = unknown(Name/Arity)
    ).
