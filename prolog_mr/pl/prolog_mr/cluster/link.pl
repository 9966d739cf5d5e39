:- module(prolog_mr_link,
          [ on_ranks/3,                 % +Ranks, :Goal, -Answers
            on_ranks_while/4,           % +Ranks, :Goal, :Meanwhile, -Answers
            post/2,                     % +Rank, :Goal
            begin_job/6,                % +Team, +Teams, +Spec, +Shares, +Inbox, -Job
            end_job/1,                  % +Job
            node/2                      % +Call, -Result
          ]).
:- use_module(library(apply), [exclude/3, maplist/3]).
:- use_module('../team/chunks', [chunk_range/2, chunks_width/2, pack_chunk/2]).
:- use_module('../program/environment', [install_environment/1]).
:- use_module('../base/origin', [throw_from/2]).
:- use_module('../base/process').
:- use_module('../team/team').
:- use_module('../base/on_demand', []).
:- use_module('../base/wire').
:- use_module('../team/worker', [current_job/1]).
:- use_module(library(janus), [py_call/2, py_call/3]).

:- meta_predicate
    on_ranks(+, 1, -),
    on_ranks_while(+, 1, 0, -),
    post(+, 0).

/** <module> The Prolog end of the controller

The controller is Python (prolog_mr.cluster). This module asks it to carry
calls and jobs to other ranks, and does for it what needs terms. Whatever
comes back for a call or a job arrives in a queue, its _inbox_, as
from(Rank, Message), `finished` or lost(Cause).
*/

:- dynamic
    inbox/2,                            % Id, Queue
    receiver/2.                         % Job, Queue

%!  node(+Call, -Result) is det.
%
%   Calls a function of prolog_mr.cluster.node.

node(Call, Result) :-
    py_call('prolog_mr.cluster.node':Call, Result, [py_string_as(string)]).

% The controller calls back into this thread, and a signal must not strike there.
controller(Call) :-
    sig_atomic(py_call('prolog_mr.cluster.node':controller:Call, _)).

%!  on_ranks(+Ranks:list(nonneg), :Goal, -Answers:list) is det.
%
%   Runs call(Goal, Answer) once in each of these processes, at the same
%   time. Goal must be code that they have. The first rank's error is raised.
%
%   @throws prolog_mr(lost(Cause)) if the worker processes were lost.

on_ranks(Ranks, Goal, Answers) :-
    this_rank(Me),
    (   Ranks == [Me]
    ->  must_succeed(Goal, Answer),
        Answers = [Answer]
    ;   memberchk(Me, Ranks)
    ->  exclude(==(Me), Ranks, Others),
        on_ranks_while(Others, Goal, must_succeed(Goal, Own), Theirs),
        with_own(Ranks, Me, Own, Theirs, Answers)
    ;   on_ranks_while(Ranks, Goal, true, Answers)
    ).

with_own([Me|_], Me, Own, Theirs, [Own|Theirs]) :- !.
with_own([_|Ranks], Me, Own, [Answer|Theirs], [Answer|Answers]) :-
    with_own(Ranks, Me, Own, Theirs, Answers).

must_succeed(Goal, Answer) :-
    (   call(Goal, Answer)
    ->  true
    ;   throw(error(determinism_error(Goal, det, fail, guard), _))
    ).

%!  on_ranks_while(+Others:list(nonneg), :Goal, :Meanwhile, -Answers:list) is semidet.
%
%   As on_ranks/3 for other ranks, while this thread runs Meanwhile.

on_ranks_while([], _, Meanwhile, []) :-
    !,
    once(Meanwhile).
on_ranks_while(Others, Goal, Meanwhile, Answers) :-
    pack(Goal, Bytes),
    next_id(Id),
    setup_call_cleanup(
        ( message_queue_create(Inbox), assertz(inbox(Id, Inbox)) ),
        (   controller(call(Id, Others, Bytes)),
            once(Meanwhile),
            replies(Others, Inbox, Replies)
        ),
        ( retractall(inbox(Id, _)), controller(forget(Id)) )),
    keysort(Replies, ByRank),
    maplist(answer(ByRank), Others, Answers).

replies([], _, []).
replies([_|Ranks], Inbox, [Rank-Reply|Replies]) :-
    thread_get_message(Inbox, Message),
    (   Message = from(Rank, Bytes)
    ->  unpack(Bytes, Reply),
        replies(Ranks, Inbox, Replies)
    ;   throw(prolog_mr(Message))
    ).

answer(Replies, Rank, Answer) :-
    memberchk(Rank-Reply, Replies),
    (   Reply = error(Error)
    ->  throw_from(Error, origin(none, none, Rank, none, []))
    ;   Reply = answer(Answer)
    ).

%!  begin_job(+Team:atom, +Teams:list(pair), +Spec, +Shares:list(pair), +Inbox, -Job) is det.
%!  end_job(+Job:integer) is det.
%
%   Spec is spec(Task, Environment, Settings, ItemTimeLimit, Posts).
%   Controllers rely on jobs beginning in the order of their numbers.

begin_job(Team, Teams, Spec, Shares, Inbox, Job) :-
    pack(Team-Spec, Order),
    maplist(rank_parcel(Shares), Teams, Parcels),
    arg(5, Spec, Posts),
    with_mutex(prolog_mr_link,
               (   next_id(Job),
                   assertz(inbox(Job, Inbox)),
                   controller(begin(Job, Order, Parcels, @(Posts)))
               )).

rank_parcel(Shares, Rank-_, [Rank, Width, Bytes]) :-
    (   memberchk(Rank-Chunks, Shares)
    ->  true
    ;   Chunks = []
    ),
    parcel(Chunks, Width, Bytes).

parcel(Chunks, Width, Bytes) :-
    chunks_width(Chunks, Width),
    maplist(pack_chunk, Chunks, Packed),
    pack(Packed, Bytes).

end_job(Job) :-
    retractall(inbox(Job, _)),
    controller(end(Job)).

%!  post(+Rank:nonneg, :Goal) is det.
%
%   From a task of a job with posts(true): has Goal run in the process of
%   Rank before the job ends. Waits only if that rank lags far behind.

post(Rank, Goal) :-
    (   this_rank(Rank)
    ->  once(Goal)
    ;   current_job(Job),
        pack(Goal, Bytes),
        controller(post(Job, Rank, Bytes))
    ).

% The owner of a job that spans processes.
tell_controller(Job, Event0, Credit) :-
    (   Event0 = starting(_, _)
    ->  this_rank(Me),
        (   Me =:= 0
        ->  true
        ;   on_ranks([0], note(Job, Me, Event0), _)
        )
    ;   (   Event0 = done(_)
        ->  Event = Event0
        ;   portable(Event0, Event)
        ),
        pack(Event, Bytes),
        controller(report(Job, Bytes, Credit))
    ).

note(Job, Rank, Event, true) :-
    pack(Event, Bytes),
    to_inbox(Job, from(Rank, Bytes)).

to_inbox(Id, Message) :-
    (   inbox(Id, Queue)
    ->  catch(thread_send_message(Queue, Message), error(existence_error(_, _), _), true)
    ;   true
    ).

                 /*******************************
                 *    CALLED BY THE CONTROLLER  *
                 *******************************/

% Bytes are fetched by key. Passed as an argument they would become atoms, and pile up.

:- public
    deliver/4, finished/2, lost/3, serve_call/4, start_job/4, give_parcel/3, take_parcel/3,
    receive_post/5, look_up/2, finish_job/3, join/6, beat/2, flush/1.

join(Rank, Count, Index, Masks, @(Restartable), true) :-
    set_process(Rank, Count, Index-Masks, Restartable),
    (   Rank > 0
    ->  run_in_place
    ;   true
    ).

% A Prolog thread goes on beating while Python code keeps the interpreter to itself.
beat(Signal, true) :-
    thread_create(( repeat, format(user_error, '~w', [Signal]), sleep(1), fail ), _,
                  [detached(true)]).

flush(true) :-
    forall(stream_property(Stream, output), catch(flush_output(Stream), error(_, _), true)).

deliver(Id, Rank, Key, true) :-
    node(take(Key), Bytes),
    to_inbox(Id, from(Rank, Bytes)).

finished(Job, true) :-
    to_inbox(Job, finished).

lost(Id, Cause, true) :-
    to_inbox(Id, lost(Cause)).

serve_call(Id, Caller, Key, true) :-
    node(take(Key), Bytes),
    thread_create(reply(Id, Caller, Bytes), _, [detached(true)]).

reply(Id, Caller, Bytes) :-
    run_in_place,
    catch(( unpack(Bytes, Goal), must_succeed(Goal, Answer), pack(answer(Answer), Reply) ),
          Error,
          reply_error(Id, Caller, Error)),
    (   var(Error)
    ->  send_reply(Id, Caller, Reply)
    ;   true
    ).

reply_error(Id, Caller, Error) :-
    portable(Error, Portable),
    pack(error(Portable), Reply),
    send_reply(Id, Caller, Reply).

send_reply(Id, Caller, Reply) :-
    flush_output(user_output),
    controller(reply(Id, Caller, Reply)).

start_job(Job, OrderKey, ParcelKey, true) :-
    node(take(OrderKey), Bytes),
    unpack(Bytes, Team-spec(Task, Environment, Settings, Limit, Posts)),
    Owner = prolog_mr_link:tell_controller(Job),
    open_job(Team, Job, order(Task, Environment, Settings, Owner), Limit),
    (   Posts == true
    ->  message_queue_create(Queue),
        thread_create(receive(Job, Environment, Queue), _, [detached(true)]),
        assertz(receiver(Job, Queue))
    ;   true
    ),
    give_parcel(Job, ParcelKey, true).

give_parcel(Job, Key, true) :-
    node(take(Key), Bytes),
    unpack(Bytes, Chunks),
    give(Job, Chunks).

take_parcel(Job, Thief, Parcel) :-
    take_half(Job, Thief, Chunks),
    (   Chunks == []
    ->  Parcel = @(none)
    ;   catch(parcel(Chunks, Width, Bytes), error(cannot_travel(_), _), fail)
    ->  maplist(chunk_range, Chunks, Ranges),
        pack(stolen(Thief, Ranges), Note),
        Parcel = [Width, Bytes, Note]
    ;   give(Job, Chunks),
        Parcel = @(none)
    ).

receive_post(Job, Sender, Size, Key, true) :-
    node(take(Key), Bytes),
    forall(receiver(Job, Queue), thread_send_message(Queue, post(Sender, Size, Bytes))).

% Posts have a thread of their own, so they are merged while all workers still map.
receive(Job, Environment, Queue) :-
    run_in_place,
    catch(( install_environment(Environment), receive_all(Job, Queue) ),
          Error,
          tell_controller(Job, failed(0, 0, Error, none, []), 0)).

receive_all(Job, Queue) :-
    repeat,
    thread_get_message(Queue, Message),
    (   Message = post(Sender, Size, Bytes)
    ->  unpack(Bytes, Goal),
        must_succeed(posted(Goal), _),
        controller(post_done(Job, Sender, Size)),
        fail
    ;   !
    ).

posted(Goal, true) :-
    call(Goal).

look_up(Job, true) :-
    keep_spare(Job),
    nudge(Job).

% Stopping workers can take a while, and the controller must not wait.
finish_job(Job, @(Cancelled), true) :-
    close_job(Job),
    forall(retract(receiver(Job, Queue)), drop_posts(Queue)),
    (   Cancelled == true,
        job_busy(Job),
        \+ current_prolog_flag(exit_status, _)
    ->  thread_create(stop_workers(Job), _, [detached(true)])
    ;   true
    ).

drop_posts(Queue) :-
    (   thread_get_message(Queue, _, [timeout(0)])
    ->  drop_posts(Queue)
    ;   thread_send_message(Queue, stop)
    ).
