:- module(prolog_mr_team,
          [ create_team/3,              % +Team, +Workers, +Host
            delete_team/1,              % +Team
            team_sockets/2,             % +Team, -Sockets
            open_job/3,                 % +Team, +Job, +Order
            give/2,                     % +Job, +Chunks
            take_half/3,                % +Job, +Thief, -Chunks
            keep_spare/1,               % +Job
            nudge/1,                    % +Job
            hold_job/1,                 % +What
            close_job/1,                % +Job
            job_busy/1,                 % +Job
            stop_workers/1,             % +Job
            run_in_place/0,
            in_place/0
          ]).
:- use_module(library(lists), [member/2]).
:- use_module(placement, [place_worker/4]).
:- use_module(wishes, [wish_for_report/1, wish_for_work/3, withdraw_wishes/2]).
:- use_module(slices, [running/4]).
:- use_module('../base/signals', [signal/2]).
:- use_module(worker).
:- autoload(scratch, [publish_updates/1]).
:- use_module('../base/process', [next_id/1]).

/** <module> A team: the workers of one communicator in one process

A team has one work queue for each socket that it runs on.
*/

:- dynamic
    team/3,                             % Team, Workers, Host
    isolated_job/1,                     % Job
    team_job/2,                         % Team, Job
    team_queue/3,                       % Team, Socket, Queue
    team_worker/4.                      % Team, Index, Thread, Queue

:- create_prolog_flag(prolog_mr_in_place, false, [keep(true)]).

% While other threads live, halt/1 drops a last line that is not finished.
:- at_halt(flush_output(user_output)).

%!  run_in_place is det.
%!  in_place is semidet.
%
%   Jobs that this thread starts, or any thread that it creates, run in
%   that thread: they could otherwise wait for the worker that waits for them.

run_in_place :-
    set_prolog_flag(prolog_mr_in_place, true).

in_place :-
    current_prolog_flag(prolog_mr_in_place, true).

%!  create_team(+Team:atom, +Workers:positive_integer, +Host:pair) is det.

create_team(Team, Workers, Host) :-
    assertz(team(Team, Workers, Host)),
    Last is Workers - 1,
    catch(forall(between(0, Last, Index), start_worker(Team, Index)),
          Error,
          ( delete_team(Team), throw(Error) )).

start_worker(Team, Index) :-
    team(Team, Workers, Host),
    next_id(Id),
    atom_concat(prolog_mr_worker_, Id, Alias),
    setup_call_cleanup(
        message_queue_create(Ready),
        (   thread_create(worker(Team, Index, Workers, Host, Ready), _,
                          [alias(Alias), detached(true), debug(false), at_exit(worker_gone)]),
            thread_get_message(Ready, Outcome)
        ),
        message_queue_destroy(Ready)),
    (   Outcome = error(Error)
    ->  throw(Error)
    ;   true
    ).

worker(Team, Index, Workers, Host, Ready) :-
    catch(enlist(Team, Index, Workers, Host, Queue), Error, true),
    (   var(Error)
    ->  thread_send_message(Ready, ready),
        work(Queue, other_queue(Team, Queue))
    ;   thread_send_message(Ready, error(Error))
    ).

enlist(Team, Index, Workers, Host, Queue) :-
    run_in_place,
    set_output(user_output),
    set_prolog_stack(global, min_free(131072)),         % the default collects far too often
    set_prolog_flag(debug_on_error, false),
    place_worker(Index, Workers, Host, Socket),
    (   team_queue(Team, Socket, Queue)
    ->  true
    ;   message_queue_create(Queue),
        assertz(team_queue(Team, Socket, Queue))
    ),
    thread_self(Me),
    assertz(team_worker(Team, Index, Me, Queue)).

other_queue(Team, Own, Queue) :-
    team_queue(Team, _, Queue),
    Queue \== Own.

% A worker that is still listed was ended by a goal of the user's.
worker_gone :-
    thread_self(Me),
    retractall(busy(_, Me)),
    (   \+ current_prolog_flag(exit_status, _),
        retract(team_worker(Team, Index, Me, _))
    ->  forall(team_job(Team, Job), fail_job(Job, 0, error(worker_ended(Team), _), none)),
        start_worker(Team, Index)
    ;   true
    ).

%!  delete_team(+Team:atom) is det.
%
%   Its queues go with their last worker.

delete_team(Team) :-
    forall(team_job(Team, Job), ( close_job(Job), stop_workers(Job) )),
    retractall(team(Team, _, _)),
    forall(retract(team_worker(Team, _, _, Queue)), thread_send_message(Queue, stop)),
    retractall(team_queue(Team, _, _)).

%!  team_sockets(+Team:atom, -Sockets:list(nonneg)) is det.
%
%   Sockets has the socket of each worker.

team_sockets(Team, Sockets) :-
    findall(Socket, ( team_worker(Team, _, _, Queue), team_queue(Team, Socket, Queue) ), Sockets).

%!  open_job(+Team:atom, +Job:integer, +Order:dict) is det.

open_job(Team, Job, Order) :-
    recorda(prolog_mr_order, Order, Reference),
    assertz(order(Job, Reference)),
    assertz(team_job(Team, Job)),
    (   get_dict(isolation, Order, none)
    ->  true
    ;   assertz(isolated_job(Job))
    ),
    (   get_dict(item_limit, Order, Limit),
        number(Limit)
    ->  thread_create(watch_items(Job, Limit), _, [detached(true)])
    ;   true
    ).

watch_items(Job, Limit) :-
    Pause is min(0.05, Limit / 4),
    repeat,
    sleep(Pause),
    get_time(Now),
    (   \+ order(Job, _)
    ->  !
    ;   running(Job, Since, Position, Item),
        Now - Since > Limit
    ->  !,
        fail_job(Job, Position, time_limit_exceeded, item(Item))
    ).

fail_job(Job, Position, Error, Item) :-
    (   job_order(Job, Order)
    ->  get_dict(owner, Order, Owner),
        call(Owner, failed(Position, Position, Error, Item, []), 0)
    ;   true
    ).

%!  hold_job(+What) is erroneous.
%
%   For a goal on another rank that needs What, which only the caller has. The owner is told first,
%   since the user's code might catch the error.

hold_job(What) :-
    Error = error(cannot_travel(What), _),
    forall(current_job(Job), fail_job(Job, 0, Error, none)),
    throw(Error).

%!  give(+Job:integer, +Chunks:list) is det.
%
%   Queues Chunks. One quick worker could take them all before the others
%   wake, so a call to join follows for each of those.

give(Job, Chunks) :-
    once(team_job(Team, Job)),
    team_queues(Team, Queues),
    in_turn(Chunks, Queues, Queues, Job),
    Queues = [_|Others],
    forall(member(Queue, Others), thread_send_message(Queue, job(Job, join))).

% One for each worker. The only worker may be between its end and its replacement.
team_queues(Team, Queues) :-
    (   findall(Queue, team_worker(Team, _, _, Queue), Queues),
        Queues \== []
    ->  true
    ;   findall(Queue, team_queue(Team, _, Queue), Queues)
    ).

in_turn([], _, _, _) =>
    true.
in_turn(Chunks, [], [Queue|Queues], Job) =>
    in_turn(Chunks, [Queue|Queues], [Queue|Queues], Job).
in_turn([Chunk|Chunks], [Queue|Queues], All, Job) =>
    thread_send_message(Queue, job(Job, Chunk)),
    in_turn(Chunks, Queues, All, Job).

%!  take_half(+Job:integer, +Thief:nonneg, -Chunks:list) is det.
%
%   Chunks are taken from the queues for rank Thief, unless a worker here
%   is free to run them. If none is queued, the workers are asked to
%   queue some for the thief's next request.

take_half(Job, Thief, Chunks) :-
    once(team_job(Team, Job)),
    findall(Thread, busy(Job, Thread), Threads),
    length(Threads, Busy),
    (   team(Team, Busy, _)
    ->  findall(Chunk, stolen(Team, Job, Thief, Chunk), Chunks),
        (   Chunks == []
        ->  keep_spare(Job)
        ;   true
        )
    ;   Chunks = []
    ).

%!  keep_spare(+Job:integer) is det.
%
%   Asks the workers to queue a chunk for thieves, if none is there.

keep_spare(Job) :-
    (   team_job(Team, Job),
        team_queue(Team, _, Queue),
        message_queue_property(Queue, size(Size)),
        team(Team, Workers, _),
        Size < Workers                  % so many may be calls to join
    ->  wish_for_work(Job, Queue, ring)
    ;   true
    ).

stolen(Team, Job, Thief, Chunk) :-
    team_queue(Team, _, Queue),
    message_queue_property(Queue, size(Size)),
    Half is (Size + 1) // 2,
    between(1, Half, _),
    Chunk = chunk(_, _, Where, _),
    once(( ( Where = any ; Thief > 0, Where = away ),
           thread_get_message(Queue, job(Job, Chunk), [timeout(0)])
         )).

%!  nudge(+Job:integer) is det.
%
%   Has a worker look up and report, in case its items have turned slow.

nudge(Job) :-
    wish_for_report(Job).

%!  close_job(+Job:integer) is det.
%
%   Workers drop what is still queued for Job, and what they have asserted becomes public.

close_job(Job) :-
    retractall(team_job(_, Job)),
    with_mutex(prolog_mr_order, forall(retract(order(Job, Reference)), erase(Reference))),
    withdraw_wishes(Job, _),
    (   isolated_job(Job)
    ->  publish_updates(Job),
        retractall(isolated_job(Job))
    ;   true
    ).

%!  job_busy(+Job:integer) is semidet.
%!  stop_workers(+Job:integer) is det.
%
%   Interrupts the workers that still run the closed Job. One that has not
%   stopped after a third of a second is abandoned and replaced.

job_busy(Job) :-
    \+ \+ busy(Job, _).

stop_workers(Job) :-
    get_time(Now),
    Deadline is Now + 0.3,
    stop_workers(Job, Deadline, 0.0002).

stop_workers(Job, Deadline, Pause) :-
    (   \+ busy(Job, _)
    ->  true
    ;   get_time(Now),
        Now > Deadline
    ->  forall(busy(Job, Thread), abandon(Thread))
    ;   forall(busy(Job, Thread), signal(Thread, interrupt(Job))),
        sleep(Pause),
        Longer is min(0.05, Pause * 2),
        stop_workers(Job, Deadline, Longer)
    ).

abandon(Thread) :-
    (   retract(team_worker(Team, Index, Thread, _))
    ->  signal(Thread, thread_exit(abandoned)),
        start_worker(Team, Index)
    ;   true
    ).
