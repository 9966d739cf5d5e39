:- module(prolog_mr_link,
          [ on_several_ranks/3,         % +Ranks, :Goal, -Answers
            on_ranks_while/4,           % +Ranks, :Goal, :Meanwhile, -Answers
            post_to_other/2,            % +Rank, :Goal
            begin_job/6,                % +Team, +Teams, +Order, +Shares, +Inbox, -Job
            end_job/1,                  % +Job
            node/2                      % +Call, -Result
          ]).
:- use_module(library(apply), [exclude/3, foldl/5, maplist/2, maplist/3]).
:- use_module(library(assoc), [get_assoc/3, list_to_assoc/2]).
:- use_module(library(lists), [member/2]).
:- use_module('../team/chunks', [chunk_range/2, chunks_width/2, pack_chunk/2, pack_own_chunk/2]).
:- use_module('../program/environment', [install_environment/1]).
:- use_module('../base/origin', [throw_from/2]).
:- use_module('../base/process').
:- use_module('../base/python', [python_call/3, python_tell/1]).
:- use_module('../team/team').
:- use_module('../base/on_demand', []).
:- use_module('../base/wire').
:- use_module('../team/worker', [current_job/1]).

:- meta_predicate
    on_several_ranks(+, 1, -),
    on_ranks_while(+, 1, 0, -),
    with_inbox(-, -, 0),
    post_to_other(+, 0).

/** <module> The Prolog end of the controller

The controller is Python (prolog_mr.cluster). This module asks it to carry
calls and jobs to other ranks, and does for it what needs terms. Whatever
comes back for a call or a job arrives in a queue, its _inbox_, as
from(Rank, Message), `finished` or lost(Cause).
*/

:- dynamic
    hosts/1,                            % Hosts
    inbox/2,                            % Id, Queue
    open_here/1,                        % Job
    receiver/2.                         % Job, Queue

%!  node(+Call, -Result) is det.
%
%   Calls a function of prolog_mr.cluster.node.

node(restart(), Result) =>
    once(hosts(Hosts)),
    catch(node(restart(Hosts), Result), error(python_unavailable(died(_)), _),
          Result = "the Python process beside swipl died").
node(Call, Result) =>
    python_call('prolog_mr.cluster.node':Call, Result, [py_string_as(string)]).

%   controller(+Call) is det.
%
%   Calls a method of the controller without waiting for it. It may call back
%   into this thread, and a signal must not strike there.

controller(Call) :-
    sig_atomic(python_tell('prolog_mr.cluster.node':controller:Call)).

% The death of a companion reaches every inbox, so it need not be raised here too.
controller_done(Call) :-
    catch(sig_atomic(node(controller:Call, _)), error(python_unavailable(_), _), true).

:- multifile prolog_mr_companion:companion_died/1.

prolog_mr_companion:companion_died(_) :-
    forall(open_here(Job), finish_job(Job, @(true))),
    forall(inbox(Id, _), lost(Id, "the Python process beside swipl died")).

%!  on_several_ranks(+Ranks:list(nonneg), :Goal, -Answers:list) is det.
%
%   See on_ranks/3.

on_several_ranks(Ranks, Goal, Answers) :-
    this_rank(Me),
    (   memberchk(Me, Ranks)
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
    with_inbox(Id, Inbox,
               setup_call_cleanup(controller(call(Id, Others, Bytes)),
                                  ( once(Meanwhile), replies(Others, Inbox, Replies) ),
                                  controller(forget(Id)))),
    list_to_assoc(Replies, ByRank),
    maplist(answer(ByRank), Others, Answers).

%   with_inbox(-Id, -Inbox, :Goal) is semidet.
%
%   While Goal runs once, what comes back for Id arrives in the queue Inbox.

with_inbox(Id, Inbox, Goal) :-
    next_id(Id),
    message_queue_create(Inbox),
    setup_call_cleanup(assertz(inbox(Id, Inbox)), once(Goal), retractall(inbox(Id, _))).

replies([], _, []).
replies([_|Ranks], Inbox, [Rank-Reply|Replies]) :-
    thread_get_message(Inbox, Message),
    (   Message = from(Rank, Bytes)
    ->  unpack(Bytes, Reply),
        replies(Ranks, Inbox, Replies)
    ;   throw(prolog_mr(Message))
    ).

answer(Replies, Rank, Answer) :-
    get_assoc(Rank, Replies, Reply),
    (   Reply = error(Error)
    ->  throw_from(Error, origin(none, none, Rank, none, []))
    ;   Reply = answer(Answer)
    ).

%!  begin_job(+Team:atom, +Teams:list(pair), +Order, +Shares:list(pair), +Inbox, -Job) is det.
%!  end_job(+Job:integer) is det.
%
%   Order is as in slices.pl, without its owner.
%   Controllers rely on jobs beginning in the order of their numbers.

begin_job(Team, Teams, Order, Shares, Inbox, Job) :-
    pack(Team-Order, Bytes),
    list_to_assoc(Shares, ByRank),
    foldl(rank_parcel(ByRank), Teams, Parcels, 0, Workers),
    get_dict(posts, Order, Posts),
    with_mutex(prolog_mr_link,
               (   next_id(Job),
                   assertz(inbox(Job, Inbox)),
                   controller(begin(Job, Bytes, Parcels, Workers, @(Posts)))
               )).

rank_parcel(Shares, Rank-Size, [Rank, Width, Bytes], Workers0, Workers) :-
    Workers is Workers0 + Size,
    (   get_assoc(Rank, Shares, Chunks)
    ->  true
    ;   Chunks = []
    ),
    (   Rank =:= 0
    ->  parcel(pack_own_chunk, Chunks, Width, Bytes)
    ;   parcel(pack_chunk, Chunks, Width, Bytes)
    ).

parcel(Pack, Chunks, Width, Bytes) :-
    chunks_width(Chunks, Width),
    maplist(Pack, Chunks, Packed),
    pack(Packed, Bytes).

% A job that has finished has been ended by the controller, and has no inbox.
end_job(Job) :-
    (   retract(inbox(Job, _))
    ->  controller_done(end(Job))
    ;   true
    ).

%!  post_to_other(+Rank:nonneg, :Goal) is det.
%
%   See post/2.

post_to_other(Rank, Goal) :-
    current_job(Job),
    pack(Goal, Bytes),
    controller_done(post(Job, Rank, Bytes)).

% The owner of a job that spans processes.
tell_controller(Job, Event0, Credit) :-
    (   Event0 = starting(_, _)
    ->  this_rank(Me),
        (   Me =:= 0
        ->  true
        ;   on_several_ranks([0], note(Job, Me, Event0), _)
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
    ->  to_queue(Queue, Message)
    ;   true
    ).

to_queue(Queue, Message) :-
    catch(thread_send_message(Queue, Message), error(existence_error(_, _), _), true).

                 /*******************************
                 *    CALLED BY THE CONTROLLER  *
                 *******************************/

:- public
    deliver/3, finished/1, lost/2, serve_call/3, start_job/4, give_parcel/2, take_parcel/3,
    receive_post/3, finish_job/2, join/5, note_hosts/1, unset/1, beat/1,
    flush/0.

join(Rank, Count, Index, Masks, @(Restartable)) :-
    set_process(Rank, Count, Index-Masks, Restartable),
    (   Rank > 0
    ->  run_in_place
    ;   true
    ).

% A companion may die, and the next one must know where to start the processes again.
note_hosts(Hosts) :-
    retractall(hosts(_)),
    assertz(hosts(Hosts)).

unset(Variables) :-
    maplist(unsetenv, Variables).

% A Prolog thread goes on beating while Python code keeps the interpreter to itself.
beat(Signal) :-
    thread_create(( repeat, format(user_error, '~w', [Signal]), sleep(1), fail ), _,
                  [detached(true)]).

flush :-
    forall(stream_property(Stream, output), catch(flush_output(Stream), error(_, _), true)).

deliver(Id, Rank, Payloads) :-
    forall(member(Bytes, Payloads), to_inbox(Id, from(Rank, Bytes))).

finished(Job) :-
    forall(retract(inbox(Job, Queue)), to_queue(Queue, finished)).

lost(Id, Text) :-
    atom_string(Cause, Text),
    to_inbox(Id, lost(Cause)).

serve_call(Id, Caller, Bytes) :-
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

% The caller accounts for every slice, so a job with many workers has longer ones.
start_job(Job, Bytes, Shortest, Parcel) :-
    unpack(Bytes, Team-Sent),
    _{posts:Posts, environment:Environment, slice_seconds:Usual} :< Sent,
    Seconds is max(Usual, Shortest),
    put_dict(_{owner:(prolog_mr_link:tell_controller(Job)), slice_seconds:Seconds}, Sent, Order),
    open_job(Team, Job, Order),
    assertz(open_here(Job)),
    (   Posts == true
    ->  message_queue_create(Queue),
        thread_create(receive(Job, Environment, Queue), _, [detached(true)]),
        assertz(receiver(Job, Queue))
    ;   true
    ),
    give_parcel(Job, Parcel).

give_parcel(Job, Bytes) :-
    unpack(Bytes, Chunks),
    give(Job, Chunks).

take_parcel(Job, Thief, Parcel) :-
    take_half(Job, Thief, Chunks),
    (   Chunks == []
    ->  Parcel = @(none)
    ;   catch(parcel(pack_chunk, Chunks, Width, Bytes), error(cannot_travel(_), _), fail)
    ->  maplist(chunk_range, Chunks, Ranges),
        pack(stolen(Thief, Ranges), Note),
        Parcel = [Width, Bytes, Note]
    ;   give(Job, Chunks),
        Parcel = @(none)
    ).

receive_post(Job, Sender, Bytes) :-
    string_length(Bytes, Size),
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

% Stopping workers can take a while, and the controller must not wait.
finish_job(Job, @(Cancelled)) :-
    retractall(open_here(Job)),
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
