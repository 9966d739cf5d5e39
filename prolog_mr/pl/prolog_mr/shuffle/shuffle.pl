:- module(prolog_mr_shuffle,
          [ with_shuffle/4,             % +Communicator, +Options, -Shuffle, :Goal
            shuffle_open/3,             % +Communicator, +Options, -Shuffle
            shuffle_close/1,            % +Shuffle
            shuffle_parts/2             % +Shuffle, -Parts
          ]).
:- reexport(buffer, [shuffle_buffer/3, emit_goal/5, shuffle_add/3, shuffle_flush/1]).
:- reexport(settings, [shuffle_reducers/2]).
:- use_module('../job/job', [comm_teams/2, on_ranks/3]).
:- use_module(buffer, [drop_buffers/1]).
:- use_module(reducer, [open_reducers/1, close_reducers/1, shuffle_site/2]).
:- use_module(settings, [new_shuffle/3, shuffle_id/2, shuffle_hosts/2, shuffle_reducer_rank/3]).

:- meta_predicate with_shuffle(+, +, -, 0).

/** <module> The overlapped shuffle, as stages that keyed jobs and pipelines put together

Within with_communicator/3:

  1. with_shuffle/4 sets up the reducers.
  2. Any number of jobs, run with `posts(true)`, emit pairs with emit_goal/5 or shuffle_add/3 and
     call shuffle_flush/1 from task_flush/1. Full buffers leave while the mappers go on, and the
     reducers merge them as they arrive.
  3. shuffle_parts/2 is the data for later jobs: the groups, where they are.

If worker processes are lost, their reducers are too. with_communicator/3 then starts again from
step 1 with a new shuffle, so no pair is lost or counted twice.
*/

%!  with_shuffle(+Communicator, +Options, -Shuffle, :Goal) is semidet.
%
%   Call Goal once with a new shuffle, and free its memory and files afterwards. Options:
%
%     - combiner(Combiner): from reduce_combiner/4. Default `none`
%     - partitioner(Module:Goal): `call(Goal, Key, Reducers, Index)` gives Key's reducer, counting
%       from 0 and taken modulo Reducers. Default: a hash of Key
%     - reducers(Reducers): their number, or a list with the rank of each. Default: one per worker
%     - threshold(Pairs): the most that a worker buffers per reducer before it sends
%     - memory_limit(Bytes): per process. Runs beyond it go to disk

with_shuffle(Communicator, Options, Shuffle, Goal) :-
    describe(Communicator, Options, Shuffle),
    call_cleanup(( open_everywhere(Shuffle), once(Goal) ), shuffle_close(Shuffle)).

%!  shuffle_open(+Communicator, +Options, -Shuffle) is det.
%!  shuffle_close(+Shuffle) is det.
%
%   The two halves of with_shuffle/4. Closing twice, or after a loss of processes, is harmless.

shuffle_open(Communicator, Options, Shuffle) :-
    describe(Communicator, Options, Shuffle),
    catch(open_everywhere(Shuffle), Error, ( shuffle_close(Shuffle), throw(Error) )).

describe(Communicator, Options, Shuffle) :-
    comm_teams(Communicator, Teams),
    new_shuffle(Teams, Options, Shuffle).

open_everywhere(Shuffle) :-
    shuffle_hosts(Shuffle, Ranks),
    on_ranks(Ranks, open_here(Shuffle), _).

shuffle_close(Shuffle) :-
    close_here(Shuffle, _),
    shuffle_hosts(Shuffle, Ranks),
    catch(on_ranks(Ranks, close_here(Shuffle), _), prolog_mr(lost(_)), true).

:- public open_here/2, close_here/2.

open_here(Shuffle, true) :-
    open_reducers(Shuffle).

close_here(Shuffle, true) :-
    close_reducers(Shuffle),
    shuffle_id(Shuffle, Id),
    drop_buffers(Id).

%!  shuffle_parts(+Shuffle, -Parts:list) is det.
%
%   Parts has a `part(rank(Rank), Reader)` for each reducer in turn. Its items are `Key-Values` in
%   order of key. Values are in order of position or, with a combiner, partial results in any order.

shuffle_parts(Shuffle, Parts) :-
    shuffle_site(Shuffle, Site),
    findall(part(rank(Rank), prolog_mr_reducer:reducer_groups(Site, Index)),
            shuffle_reducer_rank(Shuffle, Index, Rank),
            Parts).
