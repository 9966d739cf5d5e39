:- module(prolog_mr_job,
          [ run_job/5,                  % +Comm, :Task, :Data, +Options, -Values
            prepare_job/5,              % +Teams, :Task, :Data, +Options, -Plan
            run_plan/4,                 % +Comm, +Plan, +Options, -Values
            on_ranks/3,                 % +Ranks, :Goal, -Answers
            post/2                      % +Rank, :Goal
          ]).
:- reexport('../program/isolation', [isolated/3]).
:- reexport('../team/kernel', [closure_call/4]).
:- reexport('../base/process', [this_rank/1]).
:- reexport(reservation, [with_communicator/3, comm_teams/2]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(error), [must_be/2]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(library(option), [option/2, option/3]).
:- use_module(attempt, [attempt/5]).
:- use_module('../team/chunks').
:- use_module(data, [data_chunks/4]).
:- use_module('../program/environment', [capture_environment/2, travelling_environment/3]).
:- use_module(ledger).
:- use_module('../base/origin', [throw_from/2]).
:- use_module('../base/progress', [with_progress/3]).
:- use_module('../program/reach').
:- use_module('../cluster/recovery', [epoch/1, surviving/1]).
:- use_module(reservation).
:- autoload(library(lists), [reverse/2]).
:- autoload(library(solution_sequences), [call_nth/2]).
:- autoload(suspects, [after_loss/6, cautious_attempt/7, no_caution/1]).
:- autoload('../program/changes', [changed_since/2, user_versions/1]).
:- autoload('../cluster/shipping', [adopt/3, may_have_drifted/1, ship/4]).

:- meta_predicate
    run_job(+, :, :, +, -),
    prepare_job(+, :, :, +, -),
    on_ranks(+, 1, -),
    post(+, 0).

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
    A slice begins. Position orders slices as in the input.
  - task_close(+Term, +S, -Value)
    Value goes to the caller. The step ran for at least one item.
  - task_flush(+Term)
    This worker has no chunk left, for now. Its buffers must be emptied.

All four run on a worker, which has the caller's flags, global variables and
thread-local facts, or in the calling thread for a job inside a job.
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
%     - busy_time(-Seconds): how long the workers were busy, in all
%     - trace(-Events): slice(Rank, Worker, Start, End, Items) and
%       steal(Thief, Victim, Time) terms

run_job(Comm, Task, Data, Options, Values) :-
    comm_teams(Comm, Teams),
    prepare_job(Teams, Task, Data, Options, Plan),
    run_plan(Comm, Plan, Options, Values).

%!  prepare_job(+Teams:list(pair), :Task, :Data, +Options:list, -Plan) is det.
%!  run_plan(+Comm, +Plan, +Options:list, -Values:list) is det.
%
%   The two halves of run_job/5. The first takes what the job needs from the
%   calling thread, and sends the program. Any thread may run the second.

prepare_job(Teams, Task, Data, Options, plan(Spec, Chunks, Reach, Others, Epoch)) :-
    (   option(checkpoint(_), Options)
    ->  Workers = 64                    % so that a file is cut alike in every run
    ;   foldl(add_workers, Teams, 0, Workers)
    ),
    data_chunks(Data, Workers, Chunks, DataNeeds),
    option(needs(TaskNeeds), Options, []),
    append(DataNeeds, TaskNeeds, Needs),
    reachable(Needs, Reach),
    capture_environment(Reach, Captured),
    findall(Rank, ( member(Rank-_, Teams), \+ this_rank(Rank) ), Others),
    (   Others == []
    ->  Environment = Captured
    ;   travelling_environment(Reach, Captured, Environment),
        send_program(Reach, Others, Epoch)
    ),
    job_spec(Task, Environment, Options, Spec).

add_workers(_-Workers, Total0, Total) :-
    Total is Total0 + Workers.

send_program(Reach, Others, Epoch) :-
    surviving(( epoch(Epoch), ship(Reach, Others, job, []) )).

job_spec(Task, Environment, Options, spec(Task, Environment, Settings, Limit, Posts)) :-
    (   option(chunk_size(Grain), Options)
    ->  must_be(positive_integer, Grain)
    ;   Grain = auto
    ),
    (   option(item_time_limit(Limit), Options)
    ->  must_be(between(0.0, inf), Limit),
        Settings = settings(Grain, true, false, true)
    ;   Limit = none,
        Settings = settings(Grain, false, false, true)
    ),
    option(posts(Posts), Options, false).

run_plan(Comm, Plan, Options, Values) :-
    Plan = plan(_, Chunks, Reach, Others, _),
    chunks_width(Chunks, Total),
    option(merge(Merge), Options, none),
    (   option(journal(Record, Saved), Options)
    ->  true
    ;   Record = prolog_mr_job:forget,
        Saved = []
    ),
    (   option(trace(Events), Options)
    ->  Trace0 = []
    ;   Trace0 = none
    ),
    empty_ledger(Empty),
    commit(Saved, Merge, Empty, Ledger0),
    comm_name(Comm, Name),
    comm_next_job(Comm, Number, Caution),
    Job = job(Comm, Number, Plan, Options, run(Name, _, _, Merge, Record, Bar, Total)),
    Books0 = books(Ledger0, 0-0, Trace0, [], []),
    with_progress(Name, Bar,
                  watching_writes(Reach, Others, attempts(Job, Caution, none, Books0, Books))),
    Books = books(Ledger, _-Busy, Trace, _, _),
    ignore(memberchk(busy_time(Busy), Options)),
    (   Trace == none
    ->  true
    ;   reverse(Trace, Events)
    ),
    ledger_entries(Ledger, Entries),
    entries_values(Entries, Values).

:- public forget/1.

forget(_).

entries_values([], []).
entries_values([_-Own|Entries], Values) :-
    append(Own, Rest, Values),
    entries_values(Entries, Rest).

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

%   attempts(+Job, +Caution, +Failure, +Books0, -Books)
%
%   After a Failure, only the items before it still matter: one of them may
%   raise an earlier error. Later ones are stopped, as they might never end.

attempts(Job, Caution, Failure, Books0, Books) :-
    Job = job(_, _, _, _, run(_, _, _, _, _, _, Total)),
    (   Failure = failed(Horizon, _, _, _, _)
    ->  true
    ;   Horizon = Total
    ),
    arg(1, Books0, Ledger),
    (   Horizon > 0,
        missing(Ledger, [0-Horizon], Missing),
        Missing \== []
    ->  next_attempt(Job, Caution, Missing, Selected, Alone, Books0, Books1, Outcome),
        after_attempt(Outcome, Job, Selected, Alone, Books1, Caution-Failure, Caution1-Failure1),
        attempts(Job, Caution1, Failure1, Books1, Books)
    ;   Failure == none
    ->  Books = Books0
    ;   raise(Failure, Job)
    ).

next_attempt(Job, Caution, Missing, Selected, Alone, Books0, Books, Outcome) :-
    Job = job(Comm, _, Plan, Options, run(Name, _, _, Merge, Record, Bar, Total)),
    Plan = plan(spec(Task, Environment, Settings0, Limit, Posts), Chunks, Reach, Others, Shipped),
    (   Caution == none
    ->  chunks_within(Chunks, Missing, Selected),
        Settings = Settings0,
        Alone = false
    ;   cautious_attempt(Caution, Chunks, Missing, Settings0, Selected, Settings, Alone)
    ),
    (   comm_in_place(Comm)
    ->  Teams = in_place
    ;   comm_teams(Comm, Teams)
    ),
    (   ( Others == [] ; epoch(Shipped) )
    ->  true
    ;   send_program(Reach, Others, _)
    ),
    Spec = spec(Task, Environment, Settings, Limit, Posts),
    Run = run(Name, Teams, Spec, Merge, Record, Bar, Total),
    (   option(resumable(true), Options)
    ->  catch(comm_current(Comm), prolog_mr(lost(Cause)), comm_recover(Comm, Cause))
    ;   comm_current(Comm)
    ),
    attempt(Run, Selected, Books0, Books, Outcome).

after_attempt(finished, _, Selected, _, books(Ledger, _, _, _, _), State0, State) =>
    findall(Range, ( member(Chunk, Selected), chunk_range(Chunk, Range) ), Ranges0),
    msort(Ranges0, Ranges),
    (   missing(Ledger, Ranges, [Range|_])
    ->  throw(error(ended_early(Range), _))
    ;   State = State0
    ).
after_attempt(failed(Position, Error, Item, Rank, Backtrace), _, _, _, _, Caution-_, State) =>
    State = Caution-failed(Position, Error, Item, Rank, Backtrace).
after_attempt(lost(Cause), Job, Selected, Alone, Books, Caution0-Failure, State) =>
    Job = job(Comm, Number, _, Options, run(_, _, _, _, _, _, Total)),
    Books = books(Ledger, _, _, Lent, Started),
    (   Alone == true,
        Started = [Position-_|_]
    ->  position_item(Selected, Position, Item),
        throw_from(error(item_kills_process(Item, Cause), _),
                   origin(none, none, none, none, []))
    ;   true
    ),
    (   Caution0 == none
    ->  no_caution(Caution1)
    ;   Caution1 = Caution0
    ),
    missing(Ledger, [0-Total], Missing),
    after_loss(Caution1, Cause, Missing, Lent, Started, Caution),
    (   option(resumable(true), Options)
    ->  comm_recover(Comm, Cause),
        State = Caution-Failure
    ;   comm_set_caution(Comm, Number, Caution),
        throw(prolog_mr(lost(Cause)))
    ).

% The items of a pinned reader were held by the lost process.
position_item(Chunks, Position, Item) :-
    Next is Position + 1,
    chunks_within(Chunks, [Position-Next], [Chunk]),
    (   Chunk = chunk(_, _, Where, reader(Reader, Base))
    ->  Offset is Position - Base,
        (   Where \= rank(_),
            call_nth(( call(Reader, Block), member(Found, Block) ), Nth),
            Nth > Offset
        ->  Item = Found
        ;   Item = unknown
        )
    ;   slice_items(Chunk, Next, [Item|_])
    ).

raise(failed(Position, Error0, Item, Rank, Backtrace), Job) :-
    Job = job(Comm, _, plan(_, Chunks, _, _, _), Options, _),
    (   Error0 == prolog_mr(step_failed),
        Item = item(Term)
    ->  option(map(Map), Options, step),
        Error = error(map_failed(Map, Term), _)
    ;   subsumes_term(error(_, context(prolog_mr_kernel:_, _)), Error0)
    ->  Error0 = error(Formal, context(_, Message)),
        Error = error(Formal, context(_, Message))
    ;   Error = Error0
    ),
    (   Chunks = [chunk(_, _, _, reader(_, _))|_]
    ->  Number = none
    ;   Number is Position + 1
    ),
    comm_name(Comm, Name),
    throw_from(Error, origin(Item, Number, Rank, Name, Backtrace)).

%!  on_ranks(+Ranks:list(nonneg), :Goal, -Answers:list) is det.
%!  post(+Rank:nonneg, :Goal) is det.
%
%   See link.pl, which one process need not load.

on_ranks([Rank], Goal, Answers), this_rank(Rank) =>
    once(call(Goal, Answer)),
    Answers = [Answer].
on_ranks(Ranks, Goal, Answers) =>
    prolog_mr_link:on_ranks(Ranks, Goal, Answers).

post(Rank, Goal), this_rank(Rank) =>
    once(Goal).
post(Rank, Goal) =>
    prolog_mr_link:post(Rank, Goal).
