:- module(prolog_mr_worker,
          [ work/2,                     % +Queue, :OtherQueues
            interrupt/1,                % +Job
            current_job/1,              % -Job
            job_order/2,                % +Job, -Order
            order/2,                    % ?Job, ?Reference
            busy/2                      % ?Job, ?Thread
          ]).
:- use_module('../program/environment', [install_environment/1]).
:- use_module(kernel, [wanted/3]).
:- use_module(slices, [end_shift/1, run_chunk/2, start_shift/3]).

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
    call_cleanup(serve(Job, Order, Chunk, Queue-Others, Next),
                 retractall(wanted(Job, _, Me))),
    !,
    handle(Next, Queue, Others).

serve(Job, Order, Chunk, Queues, Next) :-
    Order = order(_, Environment, _, _),
    guarded(Job, Order, Chunk,
            ( install_environment(Environment), start_shift(Job, Order, Shift) )),
    serve_chunks(Chunk, Job, Order, Shift, Queues, Next).

serve_chunks(Chunk, Job, Order, Shift, Queues, Next) :-
    (   Chunk == join
    ->  true
    ;   guarded(Job, Order, Chunk, run_chunk(Chunk, Shift))
    ),
    (   queued(Queues, job(Job, Chunk1))
    ->  Message = job(Job, Chunk1)
    ;   guarded(Job, Order, Chunk, end_shift(Shift)),
        wait(Job, Queues, 0.001, Message)
    ),
    (   Message = job(Job, Chunk2)
    ->  serve_chunks(Chunk2, Job, Order, Shift, Queues, Next)
    ;   Next = Message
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
    (   wanted(Job, _, Me)
    ->  true
    ;   assertz(wanted(Job, Queue, Me))
    ),
    (   (   thread_get_message(Queue, Message, [timeout(Pause)])
        ;   queued(Queue-Others, Message)
        )
    ->  retractall(wanted(Job, _, Me))
    ;   Longer is min(0.1, Pause * 2),
        wait(Job, Queue-Others, Longer, Message)
    ).

%   guarded(+Job, +Order, +Chunk, :Goal) is semidet.
%
%   Runs Goal where interrupt/1 can stop it. After an error the owner has
%   been told, and this fails.

guarded(Job, order(_, _, _, Owner), Chunk, Goal) :-
    thread_self(Me),
    setup_call_cleanup(
        assertz(busy(Job, Me), Busy),
        catch(interruptible(Job, Goal), Error, true),
        erase(Busy)),
    (   var(Error)
    ->  true
    ;   Error \== prolog_mr(reported),
        order(Job, _),
        (   Chunk = chunk(From, _, _, _)
        ->  true
        ;   From = 0
        ),
        call(Owner, failed(From, From, Error, none, []), 0),
        fail
    ).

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
