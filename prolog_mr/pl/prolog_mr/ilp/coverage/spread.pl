:- module(prolog_mr_coverage_spread,
          [ prove_examples/7,           % +Engine, +Source-Code, +Type, +Set, +Max, -Tried, -Covered
            local_workers/3,            % +Engine, -JobOptions, -Workers
            worth_a_job/3               % +Engine, +Seconds, -Workers
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(lists), [member/2]).
:- use_module(library(option), [option/3]).
:- autoload('../../../prolog_mr', [communicator_property/2, map_reduce_maplist/4]).
:- autoload('../../team/team', [in_place/0]).
:- use_module(bitset, [bitset_prefix/3]).
:- use_module(compile, [code_weight/2]).
:- use_module(examples, [example_goal/5]).
:- use_module(fields, [engine_module/2, engine_workers/2]).
:- use_module(slices, [prove_set/7, prove_slice/6]).
:- set_prolog_flag(optimise, true).

/** <module> Spreading proofs over the workers, when that pays

Most sets of proofs take less time than it takes to wake a thread. So a small
sample is proved first, and timed. The rest becomes a job over slices of the set
only if it would take much longer than a job costs. The examples stay where they
are: only bitsets travel.

The clock decides who proves an example, and how far past Max the proofs go. It
never decides what is covered.
*/

%!  prove_examples(+Engine, +Part, +Type, +Set, +Max, -Tried, -Covered) is det.
%
%   Try Part, which is Source-Code, on Set, at least as far as prove_set/7 would.

prove_examples(Engine, Part, Type, Set, Max, Tried, Covered) :-
    Part = _-Code,
    (   engine_workers(Engine, parallel(_)),
        Size is popcount(Set),
        Size >= 4,
        (   Size >= 512
        ;   code_weight(Code, heavy)
        )
    ->  Sample is max(1, min(64, Size // 32)),
        bitset_prefix(Set, Sample, First),
        get_time(Start),
        prove_set(Engine, Code, Type, First, Max, Tried0, Covered0),
        get_time(End),
        Each is (End - Start) / popcount(Tried0),
        prove_rest(Engine, Part, Type, Set, Max, Each, Tried0-Covered0, Tried-Covered)
    ;   prove_set(Engine, Code, Type, Set, Max, Tried, Covered)
    ).

prove_rest(Engine, Part, Type, Set, Max, Each, Tried0-Covered0, Result) :-
    Left is Set /\ \Tried0,
    Found is popcount(Covered0),
    (   (   Left == 0
        ;   Found > Max
        )
    ->  Result = Tried0-Covered0
    ;   wave(Max, Found, Tried0, Left, Room, Wave),
        Seconds is Each * popcount(Wave),
        (   worth_a_job(Engine, Seconds, Workers)
        ->  prove_wave(Engine, Workers, Part, Type, Wave, Room, Results)
        ;   prove_alone(Engine, Part, Type, Left, Room, Results)
        ),
        foldl(merge, Results, Tried0-Covered0, Result1),
        prove_rest(Engine, Part, Type, Set, Max, Each, Result1, Result)
    ).

% A wave is as many examples as should pass Max, at the rate seen so far.
wave(inf, _, _, Left, inf, Left) :-
    !.
wave(Max, Found, Tried, Left, Room, Wave) :-
    Room is Max - Found,
    Count is 64 + (Room + 1) * popcount(Tried) * 9 // (8*Found + 1),
    bitset_prefix(Left, Count, Wave).

merge(Tried1-Covered1, Tried0-Covered0, Tried-Covered) :-
    Tried is Tried0 \/ Tried1,
    Covered is Covered0 \/ Covered1.

prove_alone(Engine, _-Code, Type, Set, Max, [Tried-Covered]) :-
    prove_set(Engine, Code, Type, Set, Max, Tried, Covered).

%!  local_workers(+Engine, -JobOptions, -Workers) is semidet.
%
%   Engine has several Workers, and all are in this process, so they share its memo.

local_workers(Engine, Options, Workers) :-
    engine_workers(Engine, parallel(Options)),
    option(communicator(Name), Options, default),
    communicator_property(Name, teams([0-Workers])),
    Workers > 1.

%!  worth_a_job(+Engine, +Seconds, -Workers) is semidet.
%
%   Proofs that take Seconds in one thread are worth a job on so many Workers,
%   and this thread is not one of them.
%   The first job may have to load library(prolog_mr), or send the examples to
%   other processes. It waits until such proofs have taken as long as that will.

worth_a_job(Engine, Seconds, Workers) :-
    Seconds > 0.0005,
    engine_workers(Engine, parallel(Options)),
    flag(prolog_mr_spreadable, Before, Before + Seconds),
    Total is Before + Seconds,
    (   module_property(prolog_mr, file(_))
    ->  true
    ;   Total > 0.2
    ),
    \+ in_place,
    option(communicator(Name), Options, default),
    communicator_property(Name, workers(Workers)),
    Workers > 1,
    (   local_workers(Engine, _, _)
    ->  true
    ;   Seconds > 0.002,
        example_goal(Engine, _, _, _, Examples),
        predicate_property(Examples, number_of_clauses(Count)),
        Total > 0.1 + Count * 1.0e-5
    ).

prove_wave(Engine, Workers, Source-Code, Type, Wave, Max, Results) :-
    engine_module(Engine, Module),
    engine_workers(Engine, parallel(Options)),
    Source = source(_, _, Literals),
    example_goal(Engine, _, _, _, Examples),
    findall(Module:Literal, member(Literal, Literals), Goals),
    (   code_weight(Code, heavy)
    ->  Count is 16*Workers
    ;   Count is 4*Workers
    ),
    Size is (popcount(Wave) + Count - 1) // Count,
    slices(Wave, Size, Slices),
    map_reduce_maplist(prove_slice(Engine, Source, Type, Max), Slices, Results,
                       [needs([Examples|Goals]), chunk_size(1)|Options]).

slices(Set, Size, Slices) :-
    (   Set == 0
    ->  Slices = []
    ;   bitset_prefix(Set, Size, Slice),
        Rest is Set xor Slice,
        Slices = [Slice|Others],
        slices(Rest, Size, Others)
    ).
