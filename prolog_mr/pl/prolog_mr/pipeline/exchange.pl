:- module(prolog_mr_exchange,
          [ shuffled/5,                 % +Run, +To, +Options, +Branches, -Branch
            sorted/4,                   % +Run, +To, +Branches, -Branch
            in_order/3,                 % +Run, +Branch0, -Branch
            order_wraps/3               % +Branches, -Kind, -Wraps
          ]).
:- use_module(library(apply), [foldl/4, maplist/3]).
:- use_module(library(lists), [append/2, append/3, member/2, sum_list/2]).
:- use_module(library(pairs), [pairs_values/2]).
:- use_module('../shuffle/shuffle',
              [shuffle_close/1, shuffle_open/3, shuffle_parts/2]).
:- use_module(resident, [blocks_parts/4]).
:- use_module(run).
:- use_module(window, [data_width/2]).

:- set_prolog_flag(optimise, true).

/** <module> Moving the items of branches between workers
*/

%!  order_wraps(+Branches, -Kind, -Wraps:list) is det.
%
%   Wraps says for each branch how chain.pl must wrap its values so that their
%   order survives. Kind is `plain` if their positions tell it, else `tagged`.

order_wraps(Branches, Kind, Wraps), \+ ( member(B, Branches), \+ arg(3, B, position) ) =>
    Kind = plain,
    findall(plain, member(_, Branches), Wraps).
order_wraps([_], Kind, Wraps) =>
    Kind = tagged,
    Wraps = [tagged].
order_wraps(Branches, Kind, Wraps) =>
    Kind = tagged,
    length(Branches, Count),
    findall(tagged(N), between(1, Count, N), Wraps).

%!  shuffled(+Run, +To, +Options, +Branches, -Branch) is det.
%
%   Branch has the Key-Values groups of the pairs that Branches give. Options
%   go to the shuffle, ahead of the run's own.

shuffled(Run, To, Options, Branches, branch(To, parts(Parts), Order, [], [Close])) :-
    Run = run(_, Communicator, RunOptions),
    findall(Option, ( member(Option, RunOptions), shuffle_option(Option) ), Inherited),
    append(Options, Inherited, All),
    Close = prolog_mr_exchange:shuffle_close(Shuffle),
    acquire(Run, shuffle_open(Communicator, All, Shuffle), Close),
    foldl(feed(Run, To, Shuffle), Branches, 0, _),
    shuffle_parts(Shuffle, Parts),
    (   ( Parts = [_] ; memberchk(partitioner(_), Options) )
    ->  Order = position
    ;   Order = key
    ).

shuffle_option(reducers(_)).
shuffle_option(threshold(_)).
shuffle_option(memory_limit(_)).

feed(Run, To, Shuffle, Branch, Base, Next) :-
    run_stage(Run, To, shuffle(Shuffle, Base), Branch, _),
    arg(2, Branch, Data),
    data_width(Data, Width),
    Next is Base + Width.

%!  sorted(+Run, +To, +Branches, -Branch) is det.
%
%   As shuffled/5, with each reducer taking a range of keys, so that the groups
%   are in order of position. The pairs wait on the workers while a sample of
%   their keys decides the ranges.

sorted(Run, To, Branches, Branch) :-
    new_store(Run, spill, Store),
    maplist(held_keys(Run, Store, To), Branches, BlockLists),
    append(BlockLists, Blocks),
    run_workers(Run, Reducers),
    splitters(Blocks, Reducers, Splitters),
    blocks_parts(Store, Blocks, plain, Parts),
    shuffled(Run, To,
             [partitioner(prolog_mr_exchange:range_of(Splitters)), reducers(Reducers)],
             [branch(held, parts(Parts), position, [], [])],
             Branch),
    release(Run, [prolog_mr_run:close_store(Store)]).

held_keys(Run, Store, To, Branch, Blocks) :-
    hold(Run, Store, Branch, To, keys, Blocks).

splitters(Blocks, Reducers, Splitters) :-
    maplist(arg(5), Blocks, SampleLists),
    append(SampleLists, Samples0),
    keysort(Samples0, Samples),
    pairs_values(Samples, Weights),
    sum_list(Weights, Total),
    Share is max(1, Total / Reducers),
    cuts(Samples, 0, Share, Share, Keys),
    compound_name_arguments(Splitters, splitters, Keys).

cuts([], _, _, _, []).
cuts([Key-Weight|Samples], Before, Due, Share, Keys) :-
    Seen is Before + Weight,
    (   Seen > Due
    ->  Keys = [Key|More],
        Next is Due + Share
    ;   Keys = More,
        Next = Due
    ),
    cuts(Samples, Seen, Next, Share, More).

:- public range_of/4.

%   Index is the number of splitters that do not come after Key.
range_of(Splitters, Key, Reducers, Index) :-
    compound_name_arity(Splitters, _, Count),
    High is min(Count, Reducers - 1),
    bisect(0, High, Splitters, Key, Index).

bisect(Low, High, Splitters, Key, Index) :-
    (   Low =:= High
    ->  Index = Low
    ;   Middle is (Low + High + 1) >> 1,
        arg(Middle, Splitters, Splitter),
        (   Splitter @=< Key
        ->  bisect(Middle, High, Splitters, Key, Index)
        ;   Below is Middle - 1,
            bisect(Low, Below, Splitters, Key, Index)
        )
    ).

%!  in_order(+Run, +Branch0, -Branch) is det.
%
%   Branch has the same items and the same pending steps, in order of position.

in_order(_, Branch0, Branch), arg(3, Branch0, position) =>
    Branch = Branch0.
in_order(Run, branch(From, Data, Order, Ops, Closes0), Branch) =>
    (   Order = joined(Earlier, Before)
    ->  Pairs = branch(From, Data, Earlier, Before, [])
    ;   Pairs = branch(From, Data, position, [], [])
    ),
    sorted(Run, sort, [Pairs], branch(_, Sorted, _, _, Closes1)),
    (   Order == key
    ->  Unpack = only
    ;   Unpack = members
    ),
    append(Closes0, Closes1, Closes),
    Branch = branch(sort, Sorted, position, [[]-Unpack|Ops], Closes).
