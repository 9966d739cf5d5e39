:- module(prolog_mr_batch,
          [ send_entries/2              % +Shuffle, +Entries
          ]).
:- use_module(library(error), [must_be/2]).
:- use_module('../job/job', [post/2]).
:- use_module(keys, [portable_keys/2]).
:- use_module(reducer, [shuffle_site/2]).
:- use_module(runs, [entries_blocks/2]).
:- use_module(settings,
              [ shuffle_crosses/1, shuffle_partitioner/2, shuffle_reducers/2,
                shuffle_reducer_rank/3
              ]).

:- set_prolog_flag(optimise, true).

/** <module> From a worker's table to one sorted batch for each reducer
*/

%!  send_entries(+Shuffle, +Entries:list(pair)) is det.
%
%   Post each of Entries, whose keys are distinct, to the reducer of its key.

send_entries(Shuffle, Entries) :-
    (   shuffle_crosses(Shuffle)
    ->  portable_keys(Entries, Portable)
    ;   Portable = Entries
    ),
    shuffle_reducers(Shuffle, Count),
    findall([], between(1, Count, _), Empty),
    compound_name_arguments(Batches, batches, Empty),
    shuffle_partitioner(Shuffle, Partitioner),
    deal(Entries, Portable, Partitioner, Count, Batches),
    forall(( arg(Nth, Batches, Batch), Batch \== [] ), send_batch(Shuffle, Nth, Batch)).

deal([], [], _, _, _).
deal([Key-_|Originals], [Entry|Entries], Partitioner, Count, Batches) :-
    (   Partitioner = goal(Goal)
    ->  goal_index(Goal, Key, Count, Index)
    ;   Entry = Portable-_,
        term_hash(Portable, Index)
    ),
    Nth is Index mod Count + 1,
    arg(Nth, Batches, Batch),
    setarg(Nth, Batches, [Entry|Batch]),
    deal(Originals, Entries, Partitioner, Count, Batches).

goal_index(Goal, Key, Count, Index) :-
    (   findall(Found, once(call(Goal, Key, Count, Found)), [Index])
    ->  must_be(integer, Index)
    ;   throw(error(partitioner_failed(Goal, Key), _))
    ).

send_batch(Shuffle, Nth, Batch) :-
    keysort(Batch, Sorted),
    entries_blocks(Sorted, Blocks),
    Index is Nth - 1,
    shuffle_reducer_rank(Shuffle, Index, Rank),
    shuffle_site(Shuffle, Site),
    post(Rank, prolog_mr_reducer:receive(Site, Index, Blocks)).

:- multifile prolog:error_message//1.

prolog:error_message(partitioner_failed(Goal, Key)) -->
    [ 'partitioner ~p failed on key ~p'-[Goal, Key] ].
