:- module(prolog_mr_checkpointed,
          [ with_saved_pairs/8    % +Comm, +Map, +Data, +Needs, +Options, -Replay, -Saved, :Goal
          ]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(library(option), [option/2]).
:- use_module('../job/job', [closure_call/4, comm_teams/2, prepare_job/5, run_plan/4]).
:- use_module('../job/resume', [resuming/7]).
:- use_module('../base/wire', [pack/2, unpack/2]).
:- use_module('../program/isolation', [unchanging/3]).

:- meta_predicate with_saved_pairs(+, +, +, +, +, -, -, 0).

/** <module> The map of a keyed job that has a checkpoint

Reducers do not outlive their processes, so such a job first maps to the caller, which journals
each slice's pairs in packed form, and only then shuffles them.
*/

%!  with_saved_pairs(+Comm, +Map, +Data, +Needs, +Options, -Replay, -Saved, :Goal) is semidet.
%
%   Map the items of Data that the checkpoint in Options lacks, and call Goal, for which Replay over
%   the data Saved emits the same pairs. The checkpoint is removed once Goal has succeeded.

with_saved_pairs(Comm, Map, Data, Needs, Given, prolog_mr_checkpointed:saved_pair, Saved, Goal) :-
    option(checkpoint(Directory), Given),
    Options = [needs(Needs), resumable(true)|Given],
    unchanging(Map, 2, Isolated),
    comm_teams(Comm, Teams),
    prepare_job(Teams, save(Isolated), Data, Options, Plan),
    resuming(Directory, Plan, by_key(Map), Data, Options, Journal-_,
             (   append(Journal, Options, Journalled),
                 run_plan(Comm, Plan, Journalled, Saved),
                 Goal
             )).

:- public saved_pair/2, task_step/6, task_open/3, task_close/3, task_flush/1.

saved_pair(Bytes, Pair) :-
    unpack(Bytes, Pairs),
    member(Pair, Pairs).

task_step(save(Map), Bindings, Item, Pairs-Tail0, Pairs-Tail,
          findall(Key-Value, Goal, Tail0, Tail)) :-
    closure_call(Map, [Item, Key-Value], Bindings, Goal).

task_open(_, _, Pairs-Pairs).

task_close(_, Pairs-[], Bytes) :-
    pack(Pairs, Bytes).

task_flush(_).
