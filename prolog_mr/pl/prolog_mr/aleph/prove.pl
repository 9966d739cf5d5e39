:- module(prolog_mr_aleph_prove,
          [ prove_all/7,                % +Aleph, +Bounds, +Type, +Clause, +Cover0, -Cover, -Count
            prove_some/9,               % +Aleph, +Flags, +Bounds, +Type, +Clause, +Cover0, +Max,
                                        % -Cover, -Count
            lone_call/3,                % +Aleph, :Original, +Goal
            searching/2                 % +Aleph, :Goal
          ]).
:- use_module(library(lists), [append/3, reverse/2, member/2]).
:- use_module('../ilp/coverage/engine',
              [lone_goal/3, new_engine/4, pure_cover/7, refresh_engine/1]).
:- use_module('../ilp/coverage/plain', [clause_literals/3, proving/3]).
:- use_module('../ilp/coverage/program', [control_construct/1]).
:- use_module(dialect, [aleph_data/2, aleph_goal/3]).
:- use_module(intervals,
              [ bitset_intervals/2, cover_bitset/3, pack_cover/2, packed/2, select_intervals/6,
                unpack_cover/2
              ]).
:- set_prolog_flag(optimise, true).

:- meta_predicate
    lone_call(+, 0, +),
    searching(+, 0).

/** <module> Aleph's coverage calls, answered by the engine

Bounds is Aleph's term Depth/Time/Strategy. The engine serves the default
strategy with no time limit. In any other case, and whenever the engine declines
a clause, Aleph's own prove1/4 is called on the same examples in the same order
as without us.
*/

:- dynamic
    engine_of/3.                        % Module, Depth, Engine

%!  prove_all(+Aleph, +Bounds, +Type, +Clause, +Cover0, -Cover, -Count) is semidet.
%
%   Cover holds the Count examples of Type in Cover0 that Clause covers. It is
%   packed if Cover0 is.

prove_all(Aleph, Bounds, Type, Clause, Cover0, Cover, Count) :-
    prove(Aleph, Bounds, Type, Clause, Cover0, inf, Cover, Count).

%!  prove_some(+Aleph, +Flags, +Bounds, +Type, +Clause, +Cover0, +Max,
%!             -Cover, -Count) is semidet.
%
%   As prove_all/7, with Flags being Lazy/Caching. If Lazy is `true`, stop at the
%   first Max examples covered. Otherwise fail if there are more. With Caching,
%   those found are also left in Aleph's example cache, even on failure.

prove_some(Aleph, Lazy/Caching, Bounds, Type, Clause, Cover0, Max, Cover, Count) :-
    (   Cover0 == []
    ->  Cover = [],
        Count = 0
    ;   Lazy == false,
        Caching \== true
    ->  most(Max, Most),
        prove(Aleph, Bounds, Type, Clause, Cover0, Most, Cover, Count)
    ;   limit(Lazy, Max, Limit),
        cover_bitset(Cover0, Candidates, _),
        outcome(Aleph, Bounds, Type, Clause, Candidates, inf, Outcome),
        walk(Outcome, Aleph, Bounds, Type, Clause, Cover0, Limit, Found, Total),
        (   Caching == true
        ->  cache_examples(Aleph, Found)
        ;   true
        ),
        \+ ( Lazy == false, Total == Limit ),
        Cover = Found,
        Count = Total
    ).

most(Max, Most) :-
    (   Max >= 1.0e10
    ->  Most = inf
    ;   Most is floor(Max),
        Most >= 0
    ).

limit(Lazy, Max, Limit) :-
    (   Lazy == false
    ->  most(Max, Most),
        one_more(Most, Limit)
    ;   Lazy == true,
        integer(Max)
    ->  Limit = Max
    ;   Limit = inf
    ).

one_more(Most, Limit) :-
    (   Most == inf
    ->  Limit = inf
    ;   Limit is Most + 1
    ).

prove(_, _, _, _, [], _, Cover, Count) :-
    !,
    Cover = [],
    Count = 0.
prove(Aleph, Bounds, Type, Clause, Cover0, Most, Cover, Count) :-
    cover_bitset(Cover0, Candidates, Form),
    (   Form == other
    ->  outcome(Aleph, Bounds, Type, Clause, Candidates, inf, Outcome)
    ;   outcome(Aleph, Bounds, Type, Clause, Candidates, Most, Outcome),
        Outcome \== too_many
    ),
    (   Outcome = covered(Set),
        Form \== other
    ->  Count is popcount(Set),
        (   Form == packed
        ->  packed(Set, Cover)
        ;   bitset_intervals(Set, Cover)
        )
    ;   one_more(Most, Limit),
        walk(Outcome, Aleph, Bounds, Type, Clause, Cover0, Limit, Found, Total),
        Total \== Limit,
        (   Form == packed
        ->  pack_cover(Found, Cover)
        ;   Cover = Found
        ),
        Count = Total
    ).

outcome(Aleph, Depth/Time/Strategy, Type, Clause, Candidates, Most, Outcome) :-
    (   Strategy == restricted_sld,
        Time >= 1.0e10,                 % What Aleph takes for infinity.
        integer(Depth),
        Depth >= 0,
        Clause = (_ :- _)
    ->  aleph_data(Aleph, Module),
        engine(Module, Depth, Engine),
        (   nb_current(prolog_mr_searching, true)
        ->  true
        ;   refresh_engine(Engine)
        ),
        clause_literals(Clause, Head, Literals),
        pure_cover(Engine, Type, Head, Literals, Candidates, Most, Outcome)
    ;   Outcome = plain
    ).

engine(Module, Depth, Engine) :-
    (   engine_of(Module, Depth, Known)
    ->  Engine = Known
    ;   new_engine(Module, Module:example, [depth(Depth), parallel([])], Engine),
        assertz(engine_of(Module, Depth, Engine))
    ).

%!  refresh_engines(+Aleph) is det.
%
%   Take note of any file of the problem that was loaded again.

refresh_engines(Aleph) :-
    aleph_data(Aleph, Module),
    forall(engine_of(Module, _, Engine), refresh_engine(Engine)).

%!  searching(+Aleph, :Goal) is nondet.
%
%   Goal is one search or saturation. Files are checked for changes only
%   before it.

searching(Aleph, Goal) :-
    refresh_engines(Aleph),
    b_setval(prolog_mr_searching, true),
    call(Goal),
    b_setval(prolog_mr_searching, false).

%!  lone_call(+Aleph, :Original, +Goal) is nondet.
%
%   As Original, which proves Goal under the depth setting. Saturation calls the
%   same costly rules as the search, so the two share their solutions.

lone_call(Aleph, Original, Goal) :-
    (   nb_current(prolog_mr_searching, true),
        callable(Goal),
        \+ control_construct(Goal),
        Goal \= (_ :- _),
        term_attvars(Goal, []),
        aleph_data(Aleph, Module),
        Module:'$aleph_global'(depth, set(depth, Depth)),
        integer(Depth),
        Depth > 2,
        engine(Module, Depth, Engine),
        lone_goal(Engine, Goal, Remembered)
    ->  call(Remembered)
    ;   call(Original)
    ).

walk(Outcome, Aleph, Bounds, Type, Clause, Cover0, Limit, Cover, Count) :-
    unpack_cover(Cover0, Intervals),
    (   Outcome = covered(Set)
    ->  Test = inside(Set)
    ;   aleph_data(Aleph, Module),
        Bounds = Depth/Time/Strategy,
        aleph_goal(Aleph, prove1(Strategy, Depth/Time, Example, Clause), Proof),
        Test = proves(Module, Type, Clause, Example, Proof)
    ),
    select_intervals(Intervals, Test, Limit, Cover, 0, Count).

inside(Set, N) :-
    getbit(Set, N) =:= 1.

proves(Module, Type, Clause, Example, Proof, N) :-
    \+ \+ ( Module:example(N, Type, Example),
            proving(Clause, Example, Proof)
          ).

% Aleph's example cache is one list, with the example found last at its head.
cache_examples(_, []) :-
    !.
cache_examples(Aleph, Intervals) :-
    aleph_data(Aleph, Module),
    findall(N, ( member(Low-High, Intervals), between(Low, High, N) ), Found),
    reverse(Found, Latest),
    (   retract(Module:'$aleph_local'(example_cache, Earlier))
    ->  append(Latest, Earlier, Cached)
    ;   Cached = Latest
    ),
    asserta(Module:'$aleph_local'(example_cache, Cached)).
