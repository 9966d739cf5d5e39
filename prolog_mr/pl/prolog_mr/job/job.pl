:- module(prolog_mr_job,
          [ run_job/5,                  % +Comm, :Task, :Data, +Options, -Values
            run_plan/4                  % +Comm, +Plan, +Options, -Values
          ]).
:- reexport('../base/process', [this_rank/1]).
:- reexport('../cluster/ranks', [on_ranks/3, post/2]).
:- reexport('../program/isolation', [isolated/3]).
:- reexport('../team/kernel', [closure_call/4]).
:- reexport(plan, [prepare_job/5]).
:- reexport(reservation, [with_communicator/3, comm_teams/2]).
:- use_module(library(option), [option/2, option/3]).
:- use_module('../base/progress', [with_progress/3]).
:- use_module('../program/reach', [reach_has/2]).
:- use_module('../team/chunks', [chunks_width/2]).
:- use_module(account, [new_account/3]).
:- use_module(ledger, [commit/4, empty_ledger/1, ledger_values/3]).
:- use_module(reservation, [comm_name/2, comm_next_job/3]).
:- use_module(retry, [attempts/5]).
:- autoload(library(lists), [member/2, reverse/2]).
:- autoload('../cluster/shipping', [adopt/3, may_have_drifted/1]).
:- autoload('../program/changes', [changed_since/2, user_versions/1]).

:- meta_predicate run_job(+, :, :, +, -).

/** <module> Running a job

A job folds a _task_ over _slices_: runs of consecutive items, cut wherever
the schedule has it. Task is `Module:Term`, and Module defines, `public`:

  - task_step(+Term, -Bindings, -Item, -S0, -S, -Body)
    Body takes the state from S0 to S for one Item. It is compiled into the
    worker's loop, once for each variant, so it must not hold the job's
    constants: it has variables for those, and Bindings lists
    `Variable=Value`. closure_call/4 makes such a goal from a closure, and
    isolated/3 should come first for the user's. If Body fails, the job
    raises map_failed/2.
  - task_open(+Term, +Position, -S0)
    A slice begins. Position orders slices as in the input. Neighbours that one worker
    runs in turn have the same.
  - task_close(+Term, +S, -Value)
    Value goes to the caller. The step ran for at least one item.
  - task_flush(+Term)
    This worker has no chunk left, for now. Its buffers must be emptied.

All four run on a worker, which has the caller's flags, global variables and
thread-local facts, or in the calling thread for a job inside a job.

A job is planned (plan.pl), and then attempted (attempt.pl) until nothing is missing (retry.pl).
Those get what stays the same in every attempt as a dict with these keys:

| Key               | Value |
|-------------------|-------|
| `comm`, `name`    | the reservation of the communicator, and its name |
| `number`          | which job of that reservation this is |
| `plan`, `options` | as given to run_plan/4 |
| `total`           | the number of positions |
| `merge`, `record`, `until`, `output` | from the options, or their defaults |
| `bar`             | the progress bar |
*/

%!  run_job(+Comm, :Task, :Data, +Options:list, -Values:list) is det.
%
%   Values are those of the slices, in input order. If items raise errors,
%   the earliest one's is raised here, and error_origin/2 knows it. Besides
%   the public chunk_size/1 and item_time_limit/1, Options are:
%
%     - needs(+List): the user's code that Task calls, as in reach.pl
%     - map(+Indicator): what map_failed/2 calls the step
%     - posts(+Boolean): Task uses post/2
%     - merge(:Goal): call(Goal, A, B, AB) joins the values of neighbouring
%       slices, or fails. It must be module-qualified
%     - resumable(+Boolean): Values are all that Task produces. After a loss
%       only the missing items then run again, not the whole turn
%     - journal(:Record, +Entries): with resumable(true), start from the
%       ledger's Entries, and call(Record, New) as more are done
%     - until(:Enough): end early once call(Enough, ValuesSoFar) succeeds
%     - stop_on(+Error, -End): if this is the earliest error, give the values
%       before its position End. Otherwise End stays unbound
%     - trusted(+Boolean): Task looks after the effects of what it calls
%     - silent(+Boolean): drop what the items print
%     - slice_seconds(+Seconds): for a task whose slices cost much to close
%     - busy_time(-Seconds): how long the workers were busy, in all
%     - trace(-Events): slice(Rank, Worker, Start, End, Items) and
%       steal(Thief, Victim, Time) terms

run_job(Comm, Task, Data, Options, Values) :-
    comm_teams(Comm, Teams),
    prepare_job(Teams, Task, Data, Options, Plan),
    run_plan(Comm, Plan, Options, Values).

%!  run_plan(+Comm, +Plan:dict, +Options:list, -Values:list) is det.
%
%   The second half of run_job/5, after prepare_job/5.

run_plan(Comm, Plan, Options, Values) :-
    _{chunks:Chunks, reach:Reach, others:Others, output:Stream} :< Plan,
    chunks_width(Chunks, Total),
    option(merge(Merge), Options, none),
    option(until(Until), Options, none),
    (   option(journal(Record, Saved), Options)
    ->  true
    ;   Record = prolog_mr_job:forget,
        Saved = []
    ),
    (   option(silent(true), Options)
    ->  Output = none
    ;   Output = Stream
    ),
    (   option(trace(Events), Options)
    ->  Trace0 = []
    ;   Trace0 = none
    ),
    empty_ledger(Empty),
    commit(Saved, Merge, Empty, Ledger0),
    new_account(Ledger0, Trace0, Account0),
    comm_name(Comm, Name),
    comm_next_job(Comm, Number, Suspects),
    Job = job{ comm:Comm, name:Name, number:Number, plan:Plan, options:Options, total:Total,
               merge:Merge, record:Record, until:Until, output:Output, bar:Bar },
    with_progress(Name, Bar,
                  watching_writes(Reach, Others, attempts(Job, Suspects, Account0, Account, End))),
    _{ledger:Ledger, busy:Busy, trace:Trace} :< Account,
    ignore(memberchk(busy_time(Busy), Options)),
    (   Trace == none
    ->  true
    ;   reverse(Trace, Events)
    ),
    ledger_values(Ledger, End, Values).

:- public forget/1.

forget(_).

% What a map asserts here is this process's own, and no edit of the caller's.
watching_writes(Reach, Others, Goal) :-
    (   Others \== [],
        reach_has(Reach, writes(_))
    ->  user_versions(Before),
        call_cleanup(Goal, note_writes(Reach, Others, Before))
    ;   call(Goal)
    ).

note_writes(Reach, Others, Before) :-
    may_have_drifted(Others),
    changed_since(Before, Changes),
    findall(change(Predicate, Old, New),
            (   member(change(Predicate, Old, New), Changes),
                once(( reach_has(Reach, writes(Predicate)) ; reach_has(Reach, writes(any)) ))
            ),
            Written),
    (   Written == []
    ->  true
    ;   adopt(Others, Written, map)
    ).
