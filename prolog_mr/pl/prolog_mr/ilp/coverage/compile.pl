:- module(prolog_mr_compile,
          [ compiled_part/5,            % +Engine, +Memo, +Place, +Part, -Id
            body_goal/3,                % +Engine, +Literals, -Goal
            shallow/3                   % +Literals, +Engine, +Memo
          ]).
:- use_module(library(lists), [member/2]).
:- use_module(bitset, []).
:- use_module(examples, [example_goal/5]).
:- use_module(memo, [engine_memo/2, memo_add/4, new_part/4]).
:- use_module(program, [literal_kind/4, safe_kind/1, control_construct/1]).
:- use_module(shield, []).
:- set_prolog_flag(optimise, true).

/** <module> Compiling a part into a loop over examples

Aleph runs a whole body under call_with_depth_limit/3. There, the literals of a
conjunction stand at depth two, and a literal on its own at depth one. The
compiled loop runs under no limit. Instead, each literal that could reach the
bound gets a limit of its own, which leaves it exactly the levels it had.

A literal with many rules behind it has its solutions remembered, call by call.
*/

:- public bounded/2, remembered/3.

%!  compiled_part(+Engine, +Memo, +Place, +Part, -Id) is det.
%
%   Id is the number of the compiled Part, as from split_clause/6. Place is
%   `alone` if the clause has one literal, or else `joined`. The part's info is
%   info(Effect, View, Source): View is `whole` if it uses all head arguments,
%   and Source is what another process needs to compile the same part.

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
within_bound(rule(_, Height, _), engine(_, _, _, Depth, _)) :-
    Height < Depth.

compile(Engine, Memo, Place, Part, Id) :-
    Part = part(Positions, Head, Literals),
    functor(Head, Name, Arity),
    (   (   Positions == whole
        ;   Positions =:= (2 << Arity) - 2
        )
    ->  View = whole
    ;   View = view(Name, Arity, Positions)
    ),
    body(Literals, Engine, Memo, Place, Body, safe, Effect),
    example_goal(Engine, N, Type, Head, Example),
    Loop = ( prolog_mr_bitset:bitset_member(Set, N), Example, ( Body -> true ) ),
    new_part(Memo, info(Effect, View, Place-Part), loop(Type, Set, N, Loop), Id).

%!  body_goal(+Engine, +Literals, -Goal) is det.
%
%   Goal has the solutions, in order, that the pure Literals have in a body of
%   two or more literals under the depth bound.

body_goal(Engine, Literals, Goal) :-
    arg(1, Engine, Key),
    engine_memo(Key, Memo),
    body(Literals, Engine, Memo, joined, Goal, safe, _).

body([], _, _, _, true, Effect, Effect).
body([Literal|Literals], Engine, Memo, Place, (Goal, Goals), Effect0, Effect) :-
    literal_kind(Engine, Memo, Literal, Kind),
    (   safe_kind(Kind)
    ->  Effect1 = Effect0
    ;   Effect1 = risky
    ),
    bounded_goal(Kind, Engine, Place, Literal, Bounded),
    shielded_goal(Kind, Bounded, Shielded),
    remembered_goal(Kind, Engine, Literal, Shielded, Goal),
    body(Literals, Engine, Memo, Place, Goals, Effect1, Effect).

bounded_goal(Kind, Engine, Place, Literal, Goal) :-
    Engine = engine(_, Module, _, Depth, _),
    (   within_bound(Kind, Engine)
    ->  Goal = Module:Literal
    ;   Place == alone
    ->  Goal = prolog_mr_compile:bounded(Module:Literal, Depth)
    ;   control_construct(Literal)
    ->  Goal = prolog_mr_compile:bounded(Module:(true, Literal), Depth)
    ;   Left is Depth - 1,
        Goal = prolog_mr_compile:bounded(Module:Literal, Left)
    ).

% Only a risky rule of no fixed height can reach findall/3.
shielded_goal(Kind, Bounded, Goal) :-
    (   Kind = rule(risky, Height, _),
        \+ integer(Height)
    ->  Goal = prolog_mr_shield:shielded(Bounded)
    ;   Goal = Bounded
    ).

remembered_goal(Kind, engine(Key, _, _, _, _), Literal, Bounded, Goal) :-
    (   Kind = rule(_, _, Size),
        Size >= 20
    ->  functor(Literal, Name, Arity),
        Goal = prolog_mr_compile:remembered(Key, Name/Arity, Bounded)
    ;   Goal = Bounded
    ).

bounded(Goal, Depth) :-
    call_with_depth_limit(Goal, Depth, Reached),
    Reached \== depth_limit_exceeded.

%!  remembered(+Key, +Predicate, +Goal) is nondet.
%
%   As Goal, which is pure. To remember its solutions we need them all, though
%   the proof may want only the first. If that ends in an error or takes too
%   long, Predicate is called directly from then on.

remembered(Key, Predicate, Goal) :-
    engine_memo(Key, Memo),
    term_variables(Goal, Variables),
    (   (   trie_lookup(Memo, Goal, Solutions)
        ->  true
        ;   \+ trie_lookup(Memo, unending(Predicate), _),
            all_solutions(Memo, Predicate, Goal, Variables, Solutions)
        )
    ->  member(Variables, Solutions)
    ;   call(Goal)
    ).

all_solutions(Memo, Predicate, Goal, Variables, Solutions) :-
    (   catch(call_with_inference_limit(findall(Variables, Goal, Solutions), 500 000, Result),
              error(_, _), fail),
        Result \== inference_limit_exceeded
    ->  memo_add(Memo, Goal, Solutions, _)
    ;   memo_add(Memo, unending(Predicate), true, _),
        fail
    ).
