:- module(prolog_mr_coverage_slices,
          [ prove_set/6,                % +Part, +Type, +Set, +Max, -Tried, -Covered
            prove_slice/6               % +Engine, +Source, +Type, +Max, +Set, -Result
          ]).
:- use_module(bitset, [list_bitset/2]).
:- use_module(changes, [notice_changes/1]).
:- use_module(compile, [compiled_part/5]).
:- use_module(fields, [engine_key/2]).
:- use_module(memo, [engine_memo/2, live_part/2, part_member/4]).
:- set_prolog_flag(optimise, true).

/** <module> Proving a part on a set of examples, in one thread
*/

%!  prove_slice(+Engine, +Source, +Type, +Max, +Set, -Result) is det.
%
%   The map of a job: as prove_set/6, in any process. Source is the part as
%   compiled_part/5 took it, and Result is Tried-Covered.

prove_slice(Engine, Place-Source, Type, Max, Set, Tried-Covered) :-
    engine_key(Engine, Key),
    notice_changes(Key),
    engine_memo(Key, Memo),
    compiled_part(Engine, Memo, Place, Source, Part),
    prove_set(Part, Type, Set, Max, Tried, Covered).

%!  prove_set(+Part, +Type, +Set, +Max, -Tried, -Covered) is det.
%
%   Try Part on Set in ascending order, until more than Max are covered.
%
%   @error existence_error(part, Part) if the memo was dropped meanwhile.

prove_set(Part, Type, Set, Max, Tried, Covered) :-
    (   (   Max == inf
        ;   popcount(Set) =< Max + 1
        )
    ->  findall(N, part_member(Part, Type, Set, N), Ns),
        list_bitset(Ns, Covered),
        Tried = Set
    ;   findall(N, one_too_many(Part, Type, Set, Max, N), Ns),
        list_bitset(Ns, Covered),
        (   popcount(Covered) > Max
        ->  Tried is Set /\ ((2 << msb(Covered)) - 1)
        ;   Tried = Set
        )
    ),
    live_part(Part, _).

one_too_many(Part, Type, Set, Max, N) :-
    Counter = room(_),
    nb_setarg(1, Counter, Max),
    part_member(Part, Type, Set, N),
    arg(1, Counter, Room),
    (   Room == 0
    ->  !
    ;   Less is Room - 1,
        nb_setarg(1, Counter, Less)
    ).
