:- module(prolog_mr_exchange,
          [ shuffled/5,                 % +Run, +To, +Options, +Branches, -Branch
            sorted/4,                   % +Run, +To, +Branches, -Branch
            in_order/3,                 % +Run, +Branch0, -Branch
            order_wraps/3               % +Branches, -Kind, -Wraps
          ]).
:- use_module(library(apply), [foldl/4, include/3, maplist/3]).
:- use_module(library(lists), [append/2, append/3, member/2, sum_list/2]).
:- use_module(library(pairs), [pairs_values/2]).
:- use_module('../../shuffle/shuffle',
              [shuffle_close/1, shuffle_open/3, shuffle_parts/2]).
:- use_module(resident, [blocks_bytes/2, blocks_parts/4]).
:- use_module(run).
:- use_module(window, [data_width/2]).

:- set_prolog_flag(optimise, true).

/** <module> Moving the items of branches between workers
*/

%!  order_wraps(+Branches, -Kind, -Wraps:list) is det.
%
%   Wraps says for each branch how chain.pl must wrap its values so that their
%   order survives. Kind is `plain` if their positions tell it, else `tagged`.

order_wraps(Branches, Kind, Wraps), \+ ( member(B, Branches), \+ branch_order(B, position) ) =>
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
%   go to the shuffle, ahead of the run's own. With slices(Goal), the groups of each
%   slice are first combined, as in stage.pl.

shuffled(Run, To, Options, Branches, branch(To, parts(Parts), Order, [], [Close])) :-
    open_shuffle(Run, Options, Shuffle, Close),
    foldl(feed(Run, To, Options, Shuffle), Branches, 0, _),
    shuffle_parts(Shuffle, Parts),
    (   Parts = [_]
    ->  Order = position
    ;   Order = key
    ).

open_shuffle(Run, Options, Shuffle, Close) :-
    run_communicator(Run, Communicator),
    run_options(Run, RunOptions),
    include(shuffle_option, RunOptions, Inherited),
    append(Options, Inherited, All),
    Close = prolog_mr_exchange:shuffle_close(Shuffle),
    acquire(Run, shuffle_open(Communicator, All, Shuffle), Close).

shuffle_option(reducers(_)).
shuffle_option(threshold(_)).
shuffle_option(memory_limit(_)).

%   A user's reducer needs lists, and sorting a slice is the quickest way to them.
feed(Run, To, Options, Shuffle, Branch, Base, Next) :-
    (   memberchk(combiner(partial(Reduce)), Options)
    ->  Sink = batches(Shuffle, Base, reduced(Reduce))
    ;   memberchk(slices(Combine), Options)
    ->  Sink = batches(Shuffle, Base, combined(Combine))
    ;   Sink = shuffle(Shuffle, Base)
    ),
    run_stage(Run, To, Sink, Branch, _),
    branch_data(Branch, Data),
    data_width(Data, Width),
    Next is Base + Width.

%!  sorted(+Run, +To, +Branches, -Branch) is det.
%
%   Branch has the pairs of Branches as keysort/2 would order them. They wait on
%   the workers while a sample of their keys is cut into ranges. Then each
%   slice is sorted and sent in pieces, under the numbers of its ranges, so the
%   shuffle handles runs and not single items.

sorted(Run, To, Branches, branch(To, parts(Parts), position, [], [Close])) :-
    new_store(Run, spill, Store),
    maplist(held_keys(Run, Store, To), Branches, BlockLists),
    append(BlockLists, Blocks),
    run_workers(Run, Reducers),
    splitters(Blocks, Reducers, Splitters),
    length([_|Splitters], Ranges),
    open_shuffle(Run, [partitioner(prolog_mr_exchange:range_owner(Ranges))], Shuffle, Close),
    blocks_parts(Store, Blocks, plain, Held),
    run_stage(Run, To, batches(Shuffle, 0, ranges(Splitters)),
              branch(held, parts(Held), position, [], []), _),
    release(Run, [prolog_mr_run:close_store(Store)]),
    shuffle_parts(Shuffle, RangeParts),
    maplist(merging_part, RangeParts, Parts).

held_keys(Run, Store, To, Branch, Blocks) :-
    hold(Run, Store, Branch, To, keys, Blocks).

%   A range is merged in one piece, so it gets about a megabyte.
splitters(Blocks, Reducers, Splitters) :-
    maplist(arg(5), Blocks, SampleLists),
    append(SampleLists, Samples0),
    keysort(Samples0, Samples),
    pairs_values(Samples, Weights),
    sum_list(Weights, Total),
    blocks_bytes(Blocks, Bytes),
    Share is max(1, Total / (Reducers * (1 + Bytes // (Reducers << 20)))),
    cuts(Samples, 0, Share, Share, Splitters).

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

merging_part(part(Where, Reader), part(Where, prolog_mr_exchange:merged(Reader))).

:- public range_owner/4, merged/2.

range_owner(Ranges, Range, Reducers, Index) :-
    Index is Range * Reducers // Ranges.

merged(Reader, Pairs) :-
    call(Reader, Groups),
    member(_-Runs, Groups),
    append(Runs, Unmerged),
    keysort(Unmerged, Pairs).

%!  in_order(+Run, +Branch0, -Branch) is det.
%
%   Branch has the same items and the same pending steps, in order of position.

in_order(_, Branch0, Branch), branch_order(Branch0, position) =>
    Branch = Branch0.
in_order(Run, branch(From, Data, Order, Ops0, Closes0), Branch) =>
    (   Order = joined(Earlier, Before)
    ->  Pairs = branch(From, Data, Earlier, Before, [])
    ;   Pairs = branch(From, Data, position, [], [])
    ),
    sorted(Run, sort, [Pairs], branch(_, Sorted, _, _, Closes1)),
    (   Order == key
    ->  Ops = Ops0
    ;   Ops = [[]-second|Ops0]
    ),
    append(Closes0, Closes1, Closes),
    Branch = branch(sort, Sorted, position, Ops, Closes).
