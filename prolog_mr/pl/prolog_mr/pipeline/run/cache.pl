:- module(prolog_mr_cache,
          [ is_cached/1,                % +Key
            cached/3,                   % +Run, +Key, -Branches
            fill_cache/5,               % +Run, +Key, +Reason, +Branches0, -Branches
            lend/5,                     % +Run, +Key, +Readers, +Branches0, -Branches
            empty_caches/0
          ]).
:- use_module(library(apply), [maplist/3, maplist/4]).
:- use_module(library(lists), [append/2]).
:- use_module('../../job/job', [comm_teams/2]).
:- use_module(run).
:- autoload(library(aggregate), [aggregate_all/3]).
:- autoload(resident, [blocks_bytes/2, close_store/1, store_is_whole/1]).

/** <module> Cached results, which stay on the workers

A result cached because it is `shared` goes after its last reader. The others stay
for later runs on the same teams, until the least recently used have to make
room. One that the user did not ask for is given up rather than written to disk.
*/

:- dynamic
    entry/5,                            % Key, Scope, Store, Bytes, Branches; oldest first
    pinned/2,                           % Store, RunId
    loan/3,                             % Store, Number, open or returned
    refused/1.                          % Key

%!  is_cached(+Key) is semidet.
%
%   An earlier run left a result under Key.

is_cached(Key) :-
    entry(Key, teams(_), _, _, _),
    !.

%!  cached(+Run, +Key, -Branches) is semidet.
%
%   The result under Key is there to be read until Run ends.

cached(Run, Key, Branches) :-
    with_mutex(prolog_mr_cache, claim(Run, Key, Store, Found)),
    (   store_is_whole(Store)
    ->  Branches = Found
    ;   discard(Store),
        fail
    ).

claim(Run, Key, Store, Branches) :-
    scope(_, Run, Scope),
    retract(entry(Key, Scope, Store, Bytes, Branches)),
    !,
    assertz(entry(Key, Scope, Store, Bytes, Branches)),
    pin(Run, Store).

scope(Reason, Run, Scope) :-
    (   Reason = shared,
        run_id(Run, Id),
        Scope = run(Id)
    ;   run_communicator(Run, Communicator),
        comm_teams(Communicator, Teams),
        Scope = teams(Teams)
    ).

pin(Run, Store) :-
    run_id(Run, Id),
    acquire(Run, assertz(pinned(Store, Id)), retractall(pinned(Store, Id))).

%!  fill_cache(+Run, +Key, +Reason, +Branches0, -Branches) is semidet.
%
%   Compute Branches0 and keep the result, which Branches reads. Fails if it
%   was not asked for and proves too large, or holds a handle.

fill_cache(Run, Key, asked, Branches0, Branches) =>
    new_store(Run, spill, Store),
    fill(Run, Key, asked, Store, Branches0, Branches).
fill_cache(Run, Key, Reason, Branches0, Branches) =>
    \+ refused(Key),
    new_store(Run, refuse, Store),
    catch(fill(Run, Key, Reason, Store, Branches0, Branches),
          Error,
          refuse(Error, Run, Key, Store)).

refuse(Error, Run, Key, Store) :-
    (   ( Error == prolog_mr(store_full) ; Error = error(cannot_travel(_), _) )
    ->  release(Run, [prolog_mr_run:close_store(Store)]),
        assertz(refused(Key)),
        fail
    ;   throw(Error)
    ).

fill(Run, Key, Reason, Store, Branches0, Branches) :-
    maplist(held_branch(Run, Store, cache(Key, Reason)), Branches0, Branches, BlockLists),
    append(BlockLists, Blocks),
    blocks_bytes(Blocks, Bytes),
    once(scope(Reason, Run, Scope)),
    pin(Run, Store),
    acquire(Run, assertz(entry(Key, Scope, Store, Bytes, Branches)), settle(Scope, Store)),
    disown(Run, prolog_mr_run:close_store(Store)),
    cache_limit(Run, Limit),
    make_room(Limit).

settle(run(_), Store), entry(_, _, Store, _, _) => discard(Store).
settle(_, _) => true.

%!  lend(+Run, +Key, +Readers:positive_integer, +Branches0, -Branches) is det.
%
%   Branches0 read the result under Key for one of its Readers. If that result
%   belongs to Run alone, closing the Branches of the last reader frees it, so a
%   long iteration holds only its latest rounds.

lend(Run, Key, Readers, Branches0, Branches), run_id(Run, Id), entry(Key, run(Id), Store, _, _) =>
    aggregate_all(count, loan(Store, _, _), Number),
    Close = prolog_mr_cache:return(Store, Number, Readers),
    acquire(Run, assertz(loan(Store, Number, open)), Close),
    maplist(closed_by(Close), Branches0, Branches).
lend(_, _, _, Branches0, Branches) =>
    Branches = Branches0.

return(Store, Number, Readers) :-
    (   retract(loan(Store, Number, open)),
        assertz(loan(Store, Number, returned)),
        \+ loan(Store, _, open),
        Last is Readers - 1,
        loan(Store, Last, _)
    ->  discard(Store)
    ;   true
    ).

make_room(Limit) :-
    (   with_mutex(prolog_mr_cache, evict(Limit, Store))
    ->  close_store(Store),
        make_room(Limit)
    ;   true
    ).

evict(Limit, Store) :-
    aggregate_all(r(count, sum(Bytes)), entry(_, teams(_), _, Bytes, _), r(Count, Total)),
    ( Total > Limit ; Count > 100 ),
    entry(_, teams(_), Store, _, _),
    \+ pinned(Store, _),
    !,
    retractall(entry(_, _, Store, _, _)).

discard(Store) :-
    retractall(loan(Store, _, _)),
    retractall(entry(_, _, Store, _, _)),
    close_store(Store).

%!  empty_caches is det.
%
%   Free every cached result that no run is reading.

empty_caches :-
    retractall(refused(_)),
    make_room(-1).
