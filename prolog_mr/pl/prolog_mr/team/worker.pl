:- module(prolog_mr_worker,
          [ work/2,                     % +Queue, :OtherQueues
            interrupt/1,                % +Job
            current_job/1,              % -Job
            job_order/2,                % +Job, -Order
            order/2,                    % ?Job, ?Reference
            busy/2                      % ?Job, ?Thread
          ]).
:- use_module('../program/environment', [install_environment/1]).
:- use_module(slices, [run_chunk/2, settle_work/1, start_work/3]).
:- use_module(wishes, [wish_for_work/3, withdraw_wishes/2]).
:- autoload(scratch, [keeping_updates/3, publish_updates/1, restore_program/1]).

:- meta_predicate work(+, 1).

/** <module> A worker: the thread that takes chunks from its team's queue

A worker knows nothing of MPI. Its messages are job(Job, Chunk), `stop`,
and job(Job, join), which only wakes it so that it asks for work.
*/

%!  order(?Job, ?Reference) is nondet.
%
%   Job is open in this process. Reference records what to do (see slices.pl).

%!  busy(?Job, ?Thread) is nondet.
%
%   Thread is running a part of Job.

:- dynamic order/2, busy/2.

%!  job_order(+Job:integer, -Order) is semidet.
%
%   Reading a record while another thread erases it would crash, hence the mutex.

job_order(Job, Order) :-
    with_mutex(prolog_mr_order, ( order(Job, Reference), instance(Reference, Order) )).

%!  work(+Queue, :OtherQueues) is det.
%
%   The life of a worker, until it gets `stop`. OtherQueues
%   enumerates the queues of the team's other sockets.

work(Queue, Others) :-
    repeat,
    thread_get_message(Queue, Message),
    handle(Message, Queue, Others),
    !.

% Succeeds on `stop`. Failing gives back the memory of the jobs on the way.
handle(stop, _, _).
handle(job(Job, Chunk), Queue, Others) :-
    job_order(Job, Order),
    thread_self(Me),
    Serve = serve(Job, Order, Chunk, Queue-Others, Next),
    (   get_dict(isolation, Order, none)
    ->  Goal = Serve
    ;   Goal = call_cleanup(snapshot(Serve), publish_if_closed(Job))
    ),
    call_cleanup(Goal, withdraw_wishes(Job, Me)),
    !,
    handle(Next, Queue, Others).

% Closing a job publishes what its workers have changed, but one that it interrupts comes later.
publish_if_closed(Job) :-
    (   order(Job, _)
    ->  true
    ;   publish_updates(Job)
    ).

serve(Job, Order, Chunk, Queues, Next) :-
    guarded(Job, Order, Chunk, prepare(Job, Order, Work)),
    serve_chunks(Chunk, Job, Order, Work, Queues, Next).

prepare(Job, Order, Work) :-
    _{environment:Environment, isolation:Isolation} :< Order,
    install_environment(Environment),
    (   Isolation == none
    ->  true
    ;   restore_program(Isolation)
    ),
    start_work(Job, Order, Work).

serve_chunks(Chunk, Job, Order, Work, Queues, Next) :-
    Run = run_queued(Chunk, Job, Order, Work, Queues),
    get_dict(isolation, Order, Isolation),
    (   Isolation == none
    ->  call(Run)
    ;   catch(keeping_updates(Job, Isolation, Run), Error, report_error(Job, Order, Chunk, Error))
    ),
    guarded(Job, Order, Chunk, settle_work(Work)),
    wait(Job, Queues, 0.001, Message),
    (   Message = job(Job, Later)
    ->  serve_chunks(Later, Job, Order, Work, Queues, Next)
    ;   Next = Message
    ).

run_queued(Chunk, Job, Order, Work, Queues) :-
    (   Chunk == join
    ->  true
    ;   guarded(Job, Order, Chunk, run_chunk(Chunk, Work))
    ),
    (   queued(Queues, job(Job, Next))
    ->  run_queued(Next, Job, Order, Work, Queues)
    ;   true
    ).

queued(Queue-Others, Message) :-
    (   From = Queue
    ;   call(Others, From)
    ),
    thread_get_message(From, Message, [timeout(0)]),
    !.

% Fails once the job is over. Asking again after each pause makes up for a
% share that someone else snatched.
wait(Job, Queue-Others, Pause, Message) :-
    order(Job, _),
    !,
    thread_self(Me),
    wish_for_work(Job, Queue, Me),
    (   (   thread_get_message(Queue, Message, [timeout(Pause)])
        ;   queued(Queue-Others, Message)
        )
    ->  withdraw_wishes(Job, Me)
    ;   Longer is min(0.1, Pause * 2),
        wait(Job, Queue-Others, Longer, Message)
    ).

%   guarded(+Job, +Order, +Chunk, :Goal) is semidet.
%
%   Runs Goal where interrupt/1 can stop it. After an error the owner has
%   been told, and this fails.

guarded(Job, Order, Chunk, Goal) :-
    thread_self(Me),
    setup_call_cleanup(
        assertz(busy(Job, Me), Busy),
        catch(interruptible(Job, Goal), Error, true),
        erase(Busy)),
    (   var(Error)
    ->  true
    ;   report_error(Job, Order, Chunk, Error)
    ).

% SWI-Prolog 10 ends a thread by an exception, which is no error of the job's.
report_error(Job, Order, Chunk, Error) :-
    \+ memberchk(Error, [prolog_mr(reported), unwind(_)]),
    order(Job, _),
    (   Chunk = chunk(From, _, _, _)
    ->  true
    ;   From = 0
    ),
    get_dict(owner, Order, Owner),
    call(Owner, failed(From, From, Error, none, []), 0),
    fail.

interruptible(Job, Goal) :-
    b_setval(prolog_mr_job, Job),
    order(Job, _),
    (   call(Goal)
    ->  b_setval(prolog_mr_job, none)
    ;   throw(error(determinism_error(Goal, det, fail, guard), _))
    ).

%!  current_job(-Job:integer) is semidet.
%
%   This thread is a worker, and is running a part of Job.

current_job(Job) :-
    nb_current(prolog_mr_job, Job),
    integer(Job).

%!  interrupt(+Job:integer) is det.
%
%   For thread_signal/2: stops this worker if it is still running Job.

interrupt(Job) :-
    (   current_job(Job)
    ->  throw(prolog_mr(cancelled))
    ;   true
    ).
