:- module(prolog_mr_run,
          [ make_run/2, run_id/2, run_communicator/2, run_options/2,
            branch_data/2, branch_order/2, branch_closes/2,
            new_run_id/1,               % -Id
            run_workers/2,              % +Run, -Workers
            run_stage/5,                % +Run, +To, +Sink, +Branch, -Payloads
            add_ops/3,                  % +Ops, +Branch0, -Branch
            opened_goal/3,              % +Run, +Goal, -Opened
            closed_by/3,                % +Close, +Branch0, -Branch
            new_store/3,                % +Run, +Overflow, -Store
            hold/6,                     % +Run, +Store, +Branch, +To, +Sampled, -Blocks
            held_branch/6,              % +Run, +Store, +To, +Branch0, -Branch, -Blocks
            cache_limit/2,              % +Run, -Bytes
            acquire/3,                  % +Run, :Open, :Close
            disown/2,                   % +Run, :Close
            release/2,                  % +Run, +Closes
            release_all/1,              % +Id
            job_count/2,                % +Run, -Count
            skip_jobs/2,                % +Run, +Count
            take_stages/2,              % +Id, -Stages
            item_error/2                % +Error, -Origin
          ]).
:- use_module(library(apply), [foldl/4, maplist/3]).
:- use_module(library(lists), [append/2, append/3, member/2, sum_list/2]).
:- use_module(library(option), [option/3, select_option/4]).
:- use_module(library(pairs), [pairs_keys/2, pairs_keys_values/3, pairs_values/2]).
:- use_module(library(record), [(record)/1, op(_, _, record)]).
:- use_module('../../job/job', [comm_teams/2, isolated/3, run_job/5]).
:- use_module('../../job/reservation', [comm_next_job/3]).
:- use_module('../../base/origin', [error_origin/2]).
:- use_module('../plan/graph', [op_goal/3, op_with_goal/3]).
:- use_module(stage, [add_counts/3]).
:- use_module(tally, [note_counts/1]).
:- use_module(trace, [job_stage/7]).
:- autoload(library(aggregate), [aggregate_all/3]).
:- autoload('../../python/seals', [opened_closure/2]).
:- autoload(resident, [blocks_parts/4, close_store/1, open_store/4]).

:- meta_predicate
    acquire(+, 0, 0),
    disown(+, 0).

/** <module> One run of a plan: its jobs, and what it holds on the workers

A Run has an `id`, the `communicator` that it has reserved, and `options`. Beside the caller's,
those have sealed(true) if items may hold Python's values.

The value of a node is a list of branches, whose items follow one another. A
branch is work not yet done:

    branch(From, Data, Order, Ops, Closes)

Its items are those of the chain Ops over the job data Data, which the
operation From produced. Closes are the goals that free Data. Order says in
what order the sequential program has them:

  - `position`: as Data gives them.
  - `key`: Data holds the Key-Values groups of a shuffle, by Key.
  - `tagged`: Data holds Tag-Item pairs, by Tag and then by position.
  - joined(Order, Before): likewise, but the pairs are yet to be made from Data,
    which is in Order, by the chain Before.

So a shuffle need not put keys in order across reducers. The key follows each
item as its tag, and only a consumer that cares about order looks at it.
*/

:- record run(id, communicator, options).
:- record branch(from, data, order, ops, closes).

:- dynamic
    owed/2,                             % Id, Close
    skipped/2,                          % Id, Count
    logged/2.                           % Id, stage(...)

%!  new_run_id(-Id:integer) is det.

new_run_id(Id) :-
    flag(prolog_mr_run, Id, Id + 1).

%!  run_workers(+Run, -Workers:positive_integer) is det.

run_workers(run(_, Communicator, _), Workers) :-
    comm_teams(Communicator, Teams),
    pairs_values(Teams, Counts),
    sum_list(Counts, Workers).

%!  add_ops(+Ops, +Branch0, -Branch) is det.

add_ops(More, branch(From, Data, Order, Ops0, Closes), branch(From, Data, Order, Ops, Closes)) :-
    append(Ops0, More, Ops).

%!  closed_by(+Close, +Branch0, -Branch) is det.

closed_by(Close, branch(From, Data, Order, Ops, Closes),
          branch(From, Data, Order, Ops, [Close|Closes])).

%!  run_stage(+Run, +To, +Sink, +Branch, -Payloads:list) is det.
%
%   Run Branch into Sink as one job, for the operation To. Payloads are those
%   of stage.pl appended in order of position or, for `count`, the number of
%   items.

run_stage(Run, To, Sink, branch(From, Data, joined(Order, Before), After, _), Payloads) =>
    append(Before, [[]-retag|After], Ops),
    run_stage(Run, To, Sink, branch(From, Data, Order, Ops, []), Payloads).
run_stage(Run, To, Sink, branch(From, Data, Order, Ops, _), Payloads) =>
    Run = run(Id, Communicator, Options0),
    maplist(link(Run), Ops, Chain),
    stage_order(Run, Ops, Order, StageOrder),
    select_option(needs(Needs0), Options0, Options1, []),
    foldl(op_need, [[]-To|Ops], Needs, Needs0),
    sink_option(Sink, Option),
    Options = [Option, trace(Events), needs(Needs)|Options1],
    get_time(Start),
    run_job(Communicator, prolog_mr_stage:stage(StageOrder, Chain, Sink), Data, Options, Values),
    get_time(End),
    pairs_keys_values(Values, Counts, Lists),
    rows_counted(Chain, Counts, Rows),
    job_stage(From, Ops, To, Rows, Start-End, Events, Stage),
    assertz(logged(Id, Stage)),
    (   Sink == count
    ->  Payloads = Rows
    ;   append(Lists, Payloads)
    ).

rows_counted(Chain, Counts, Rows) :-
    findall(Place, member(_-tally(Place, _), Chain), Places),
    foldl(add_counts, Counts, [0], [Rows|Sums]),
    (   pairs_keys_values(Tallies, Places, Sums)
    ->  note_counts(Tallies)
    ;   true                            % There was no slice.
    ).

sink_option(shuffle(_, _), Option) => Option = posts(true).
sink_option(batches(_, _, _), Option) => Option = posts(true).
sink_option(top(By, N), Option) => Option = merge(prolog_mr_stage:merge_greatest(By, N)).
sink_option(_, Option) => Option = posts(false).

%   The link of a chain has the step for its errors, and a goal that no item
%   can change for the next one.
link(Run, Path-Op0, at(Path, Written)-Op) :-
    written(Op0, Written),
    (   op_goal(Op0, Goal, Extra),
        Goal \= prolog_mr_python:_
    ->  isolated(Goal, Extra, Isolated),
        opened_goal(Run, Isolated, Opened),
        op_with_goal(Op0, Opened, Op)
    ;   Op = Op0
    ).

% The number of earlier jobs tells this one's items from theirs.
stage_order(Run, Ops, Order, python(Salt, Order)) :-
    member(_-Op, Ops),
    op_goal(Op, prolog_mr_python:_, _),
    !,
    job_count(Run, Salt).
stage_order(_, _, Order, Order).

%!  opened_goal(+Run, +Goal, -Opened) is det.
%
%   Opened shows Goal what Python's values stand for, if Run has any.

opened_goal(run(_, _, Options), Goal, Opened) :-
    (   memberchk(sealed(true), Options)
    ->  opened_closure(Goal, Opened)
    ;   Opened = Goal
    ).

written(finish(_, Op), Written) => Written = Op.
written(keyed_by(_, Op, _), Written) => Written = Op.
written(pair(Op, _), Written) => Written = Op.
written(probe(Join, _, _), Written) => Written = Join.
written(Op, Written) => Written = Op.

op_need(_-Op, Needs, Tail) :-
    (   op_goal(Op, Goal, Extra)
    ->  Needs = [closure(Goal, Extra)|Tail]
    ;   Needs = Tail
    ).

%!  job_count(+Run, -Count:nonneg) is det.
%!  skip_jobs(+Run, +Count:nonneg) is det.
%
%   The jobs that a checkpoint saves still count, so each later one keeps its number. That seeds its
%   generators, and finds what it has learnt from lost processes.

job_count(run(Id, _, _), Count) :-
    aggregate_all(sum(Jobs), ( logged(Id, _), Jobs = 1 ; skipped(Id, Jobs) ), Count).

skip_jobs(run(Id, Communicator, _), Count) :-
    assertz(skipped(Id, Count)),
    forall(between(1, Count, _), comm_next_job(Communicator, _, _)).

%!  take_stages(+Id, -Stages:list) is det.
%
%   Stages are those of job_stage/7 for the jobs so far, which are then forgotten.

take_stages(Id, Stages) :-
    retractall(skipped(Id, _)),
    findall(Stage, retract(logged(Id, Stage)), Stages).

%!  item_error(+Error, -Origin) is semidet.
%
%   Error came from an item or record of the latest job, and not
%   from a signal, a time limit or the engine.

item_error(Error, Origin) :-
    Error \= prolog_mr(_),
    Error \== time_limit_exceeded,
    error_origin(Error, Origin).

%!  cache_limit(+Run, -Bytes:nonneg) is det.

cache_limit(run(_, _, Options), Bytes) :-
    option(cache_limit(Bytes), Options, 268_435_456).

%!  new_store(+Run, +Overflow, -Store) is det.
%
%   Store is open until prolog_mr_run:close_store(Store) is released.

new_store(Run, Overflow, Store) :-
    Run = run(_, Communicator, _),
    comm_teams(Communicator, Teams),
    pairs_keys(Teams, Ranks),
    cache_limit(Run, Memory),
    acquire(Run, open_store(Ranks, Memory, Overflow, Store), close_store(Store)).

%!  hold(+Run, +Store, +Branch, +To, +Sampled, -Blocks:list) is det.
%
%   Compute the items of Branch and leave them in Store.

hold(Run, Store, Branch, To, Sampled, Blocks) :-
    run_stage(Run, To, hold(Store, Sampled), Branch, Blocks).

%!  held_branch(+Run, +Store, +To, +Branch0, -Branch, -Blocks:list) is det.
%
%   As hold/6, and Branch reads the same items back, in the same order.

held_branch(Run, Store, To, Branch0, branch(To, parts(Parts), Order, [], []), Blocks) :-
    (   branch_order(Branch0, position)
    ->  Order = position,
        Branch = Branch0
    ;   Order = tagged,
        add_ops([[]-wrap(tagged)], Branch0, Branch)
    ),
    hold(Run, Store, Branch, To, none, Blocks),
    blocks_parts(Store, Blocks, plain, Parts).

%!  acquire(+Run, :Open, :Close) is det.
%!  disown(+Run, :Close) is det.
%!  release(+Run, +Closes:list) is det.
%!  release_all(+Id) is det.
%
%   After Open the run owes a call of Close, which is made once: on release/2,
%   or when the run ends in any way. disown/2 hands the debt to someone else.

acquire(run(Id, _, _), Open, Close) :-
    once(Open),
    asserta(owed(Id, Close)).

disown(run(Id, _, _), Close) :-
    retractall(owed(Id, Close)).

release(run(Id, _, _), Closes) :-
    forall(( member(Close, Closes), retract(owed(Id, Close)) ), Close).

release_all(Id) :-
    forall(retract(owed(Id, Close)), Close).
