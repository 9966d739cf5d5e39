:- module(prolog_mr_reducer,
          [ open_reducers/1,            % +Shuffle
            close_reducers/1,           % +Shuffle
            shuffle_site/2,             % +Shuffle, -Site
            receive/3,                  % +Site, +Index, +Run
            reducer_groups/3            % +Site, +Index, -Groups
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(debug), [debug/3]).
:- use_module(library(lists), [member/2]).
:- use_module(combiner, [merge_groups/3, finish_groups/3]).
:- use_module(keys, [original_keys/2]).
:- use_module(runs, [entries_blocks/2, merged_groups/3]).
:- use_module(settings,
              [ shuffle_id/2, shuffle_combiner/2, shuffle_crosses/1, shuffle_buffer_bytes/2,
                shuffle_store_bytes/2
              ]).
:- use_module(store, [store_open/2, store_close/1, store_put/3, store_get/3, store_drop/2]).

/** <module> The reducers that live in this process

A reducer is a set of sorted runs in the shuffle's store, not a thread. Each batch that arrives is a
run of level 0. Whoever brings the run that fills a level merges that level into one run of the
next, applying the combiner, while the other mappers go on. So a reducer has only some dozens
of runs, and one that is slow delays the thread that delivers to it, and through that the mappers.
*/

:- dynamic
    live/1,                             % Id
    run/4.                              % Id, Index, Level, Run

%!  shuffle_site(+Shuffle, -Site) is det.
%
%   Site is the little that a reducer needs of Shuffle. It goes with every batch and every part.

shuffle_site(Shuffle, site(Id, Combiner, FanIn, Keys)) :-
    shuffle_id(Shuffle, Id),
    shuffle_combiner(Shuffle, Combiner),
    fan_in(Shuffle, FanIn),
    (   shuffle_crosses(Shuffle)
    ->  Keys = portable
    ;   Keys = original
    ).

% A combiner shrinks what it merges, so merging early pays. Without one, a merge only saves the
% memory that the last merge needs for each run.
fan_in(Shuffle, Runs), shuffle_combiner(Shuffle, none) =>
    shuffle_buffer_bytes(Shuffle, Bytes),
    Runs is max(16, min(64, Bytes >> 19)).
fan_in(_, Runs) =>
    Runs = 8.

%!  open_reducers(+Shuffle) is det.
%!  close_reducers(+Shuffle) is det.

open_reducers(Shuffle) :-
    shuffle_id(Shuffle, Id),
    shuffle_store_bytes(Shuffle, Bytes),
    store_open(Id, Bytes),
    assertz(live(Id)).

close_reducers(Shuffle) :-
    shuffle_id(Shuffle, Id),
    with_mutex(prolog_mr_reducer, ( retractall(live(Id)), retractall(run(Id, _, _, _)) )),
    store_close(Id).

%!  receive(+Site, +Index:nonneg, +Run:list(pair)) is det.
%
%   Add a batch to reducer Index. One that a cancelled job sent may find the shuffle closed.

receive(Site, Index, Blocks) :-
    Site = site(Id, _, _, _),
    (   live(Id)
    ->  maplist(store_block(Id), Blocks, Run),
        add_run(Site, Index, 0, Run)
    ;   true
    ).

store_block(Id, Key-Bytes, Key-Ref) :-
    store_put(Id, Bytes, Ref).

add_run(Site, Index, Level, Run) :-
    Site = site(Id, Combiner, Full, _),
    with_mutex(prolog_mr_reducer, add_or_claim(Id, Index, Level, Run, Full, Claimed)),
    (   Claimed == []
    ->  true
    ;   debug(prolog_mr(shuffle), 'Reducer ~d merges level ~d', [Index, Level]),
        findall(Stored, merged_block(Id, Combiner, Claimed, Stored), Merged),
        Above is Level + 1,
        add_run(Site, Index, Above, Merged)
    ).

add_or_claim(Id, Index, Level, Run, Full, Claimed) :-
    findall(x, run(Id, Index, Level, _), Present),
    length([x|Present], Count),
    (   Count >= Full
    ->  findall(Other, retract(run(Id, Index, Level, Other)), Others),
        Claimed = [Run|Others]
    ;   forall(live(Id), assertz(run(Id, Index, Level, Run))),
        Claimed = []
    ).

merged_block(Id, Combiner, Runs, Stored) :-
    merged_groups(Runs, take_block(Id), Groups),
    merge_groups(Groups, Combiner, Entries),
    entries_blocks(Entries, Blocks),
    member(Block, Blocks),
    store_block(Id, Block, Stored).

take_block(Id, Ref, Bytes) :-
    store_get(Id, Ref, Bytes),
    store_drop(Id, Ref).

%!  reducer_groups(+Site, +Index:nonneg, -Groups:list(pair)) is nondet.
%
%   Groups are successive lists of reducer Index's `Key-Values`, in order of key.

reducer_groups(site(Id, Combiner, _, Keys), Index, Groups) :-
    (   live(Id)
    ->  findall(Run, run(Id, Index, _, Run), Runs)
    ;   throw(error(existence_error(shuffle, Id), _))
    ),
    merged_groups(Runs, store_get(Id), Merged),
    finish_groups(Combiner, Merged, Finished),
    (   Keys == portable
    ->  original_keys(Finished, Groups)
    ;   Groups = Finished
    ).
