:- module(prolog_mr_coverage_slices,
          [ prove_set/7,                % +Engine, +Code, +Type, +Set, +Max, -Tried, -Covered
            prove_slice/6               % +Engine, +Source, +Type, +Max, +Set, -Result
          ]).
:- use_module(bitset, [bitset_member/2, list_bitset/2]).
:- use_module(changes, [notice_changes/1]).
:- use_module(compile, [code_goals/2, code_head/2, part_code/4]).
:- use_module(examples, [example_goal/5]).
:- use_module(fields, [engine_key/2]).
:- use_module(join, [joined_body/6]).
:- use_module(memo, [engine_memo/2]).
:- use_module(plain, [conjunction/2]).
:- set_prolog_flag(optimise, true).

/** <module> Proving a part on a set of examples, in one thread

Plain backtracking is the quickest way to prove most parts. A long one gets only
so many steps for each example, and then starts again as a join (join.pl).
*/

%!  prove_slice(+Engine, +Source, +Type, +Max, +Set, -Result) is det.
%
%   The map of a job: as prove_set/7, in any process. Source is the part as
%   part_code/4 takes it, and Result is Tried-Covered.

prove_slice(Engine, Source, Type, Max, Set, Tried-Covered) :-
    engine_key(Engine, Key),
    notice_changes(Key),
    engine_memo(Key, Memo),
    part_code(Engine, Memo, Source, Code),
    prove_set(Engine, Code, Type, Set, Max, Tried, Covered).

%!  prove_set(+Engine, +Code, +Type, +Set, +Max, -Tried, -Covered) is det.
%
%   Try Code on Set in ascending order, until more than Max are covered.

prove_set(Engine, Code, Type, Set, Max, Tried, Covered) :-
    code_head(Code, Head),
    code_goals(Code, Goals),
    example_goal(Engine, N, Type, Head, Example),
    (   Goals = [_, _, _, _|_]
    ->  Steps is 50 + 15*popcount(Set),
        metered(Goals, steps(Steps), Body, _),
        catch(covered(Set, Max, N, Example, Body, Ns),
              prolog_mr(too_many_steps),
              joined(Engine, Goals, Head, Set, Max, N, Example, Ns))
    ;   conjunction(Goals, Body),
        covered(Set, Max, N, Example, Body, Ns)
    ),
    list_bitset(Ns, Covered),
    (   Max \== inf,
        popcount(Covered) > Max
    ->  Tried is Set /\ ((2 << msb(Covered)) - 1)
    ;   Tried = Set
    ).

% Every second goal from the end takes a step, so no long stretch runs unnoticed. An inference
% limit would do, but one that a signal interrupts can stay with the thread.
metered([Before, Last], _, (Before, Last), even) :-
    !.
metered([Goal|Goals], Meter, (Goal, Rest), Parity) :-
    metered(Goals, Meter, Body, Later),
    (   Later == even
    ->  Rest = (step(Meter), Body),
        Parity = odd
    ;   Rest = Body,
        Parity = even
    ).

step(Meter) :-
    Meter = steps(Left),
    (   Left > 0
    ->  Less is Left - 1,
        nb_setarg(1, Meter, Less)
    ;   throw(prolog_mr(too_many_steps))
    ).

joined(Engine, Goals, Head, Set, Max, N, Example, Ns) :-
    engine_key(Engine, Key),
    engine_memo(Key, Memo),
    joined_body(Goals, Head, N, Memo, Seen, Join),
    setup_call_cleanup(trie_new(Seen), covered(Set, Max, N, Example, Join, Ns), trie_destroy(Seen)).

covered(Set, Max, N, Example, Body, Ns) :-
    Loop = ( bitset_member(Set, N), Example, ( Body -> true ) ),
    (   (   Max == inf
        ;   popcount(Set) =< Max + 1
        )
    ->  findall(N, Loop, Ns)
    ;   findall(N, one_too_many(Loop, Max), Ns)
    ).

one_too_many(Loop, Max) :-
    Counter = room(_),
    nb_setarg(1, Counter, Max),
    call(Loop),
    arg(1, Counter, Room),
    (   Room == 0
    ->  !
    ;   Less is Room - 1,
        nb_setarg(1, Counter, Less)
    ).
