:- module(prolog_mr_companion,
          [ start_companion/0,
            companion_call/3,           % +Call, -Result, +Options
            companion_tell/1            % +Call
          ]).
:- use_module(library(process), [process_create/3, process_kill/2, process_wait/2]).
:- use_module(library(unix), [environ/1, pipe/2]).
:- use_module(interpreter, [package_directory/1, package_python/1]).
:- use_module(pipe, [prepare_pipe/1, read_message/2, write_message/2]).
:- use_module(process, [next_id/1]).
:- use_module(wire, [pack/2]).

/** <module> The Python beside a plain `swipl`

The companion is a child process that runs prolog_mr/companion.py. It embeds
Prolog too, so both ends exchange terms, and Janus converts them there just as
it does in a Python host. The other end is entry/companion.pl. The pipes:

  - _requests_, to it: call(Id, Call, Options) and tell(Call)
  - _events_, from it: the line `ready` or a complaint, and then
    outcome(Id, Outcome), tell(Goal) and ask(Goal). One thread here reads them
  - _answers_, to it: for ask/1. The asker may hold up the requests
  - _lifeline_, to it, on which nothing is written. When that closes, it ends

State is in the recorded database, which all threads see even when one of them
is inside a transaction:

  - '$prolog_mr_companion': companion(Pid, Requests, Lifeline, Gone). The queue
    Gone gets a message when the process has ended
  - '$prolog_mr_awaited': awaited(Id, Pid, Queue), for each call under way
  - '$prolog_mr_followed': the directory and environment that it last heard of
*/

%!  companion_died(+Why) is nondet.
%
%   Hook, of which every clause is run before another companion can start.

:- multifile companion_died/1.

:- at_halt(end_companion).

%!  companion_call(+Call, -Result, +Options) is semidet.
%!  companion_tell(+Call) is det.
%
%   See python_call/3 and python_tell/1. Each starts a companion if need be.

companion_call(Call, Result, Options) :-
    next_id(Id),
    pack(call(Id, Call, Options), Bytes),
    setup_call_cleanup(
        with_mutex(prolog_mr_companion, request(Id, Bytes, Queue, Reference)),
        thread_get_message(Queue, Outcome),
        erase(Reference)),
    outcome_result(Outcome, Result).

request(Id, Bytes, Queue, Reference) :-
    companion(companion(Pid, Requests, _, _)),
    send_surroundings(Requests),
    message_queue_create(Queue),
    recordz('$prolog_mr_awaited', awaited(Id, Pid, Queue), Reference),
    write_message(Requests, Bytes).

outcome_result(result(Result), Result).
outcome_result(raised(Error), _) :-
    throw(Error).

companion_tell(Call) :-
    pack(tell(Call), Bytes),
    with_mutex(prolog_mr_companion,
               (   companion(companion(_, Requests, _, _)),
                   write_message(Requests, Bytes)
               )).

send_surroundings(Requests) :-
    working_directory(Directory, Directory),
    environ(Variables),
    (   recorded('$prolog_mr_followed', Directory-Variables)
    ->  true
    ;   forget('$prolog_mr_followed'),
        recordz('$prolog_mr_followed', Directory-Variables),
        variable_pairs(Variables, Pairs),
        pack(tell('prolog_mr.companion':follow(Directory, Pairs)), Bytes),
        write_message(Requests, Bytes)
    ).

variable_pairs([], []).
variable_pairs([Name=Value|Variables], [[Name, Value]|Pairs]) :-
    variable_pairs(Variables, Pairs).

forget(Key) :-
    forall(recorded(Key, _, Reference), erase(Reference)).

                 /*******************************
                 *      STARTING AND ENDING     *
                 *******************************/

%!  start_companion is det.
%
%   Does not wait for it: requests lie in the pipe until it is ready.

start_companion :-
    with_mutex(prolog_mr_companion, companion(_)).

companion(Companion) :-
    (   recorded('$prolog_mr_companion', Running)
    ->  Companion = Running
    ;   sig_atomic(start(Companion))
    ).

start(companion(Pid, Requests, Lifeline, Gone)) :-
    package_python(Python),
    fill_standard_descriptors,
    pipe(TheirRequests, Requests),
    pipe(Events, TheirEvents),
    pipe(TheirAnswers, Answers),
    pipe(TheirLifeline, Lifeline),
    Ours = [Requests, Events, Answers, Lifeline],
    Theirs = [TheirRequests, TheirEvents, TheirAnswers, TheirLifeline],
    prepare_pipes(Ours),
    catch(call_cleanup(spawn(Python, Theirs, Pid), close_pipes(Theirs)),
          error(_, _),
          ( close_pipes(Ours), throw(error(python_unavailable(missing(Python)), _)) )),
    message_queue_create(Gone),
    recordz('$prolog_mr_companion', companion(Pid, Requests, Lifeline, Gone)),
    thread_create(attend(Python, Pid, Ours, Gone), _,
                  [detached(true), debug(false), inherit_from(main)]).

% If `swipl` was started with one of these closed, a pipe would get its number.
fill_standard_descriptors :-
    open('/dev/null', update, Stream),
    (   stream_property(Stream, file_no(Descriptor)),
        Descriptor =< 2
    ->  fill_standard_descriptors
    ;   close(Stream)
    ).

spawn(Python, Pipes, Pid) :-
    package_directory(Package),
    atom_concat(Package, '/companion.py', Script),
    current_prolog_flag(version, Version),
    inherited_descriptors(Pipes, Descriptors),
    process_create(Python, ['-P', Script, Version|Descriptors], [stdin(null), process(Pid)]).

prepare_pipes([]).
prepare_pipes([Pipe|Pipes]) :-
    prepare_pipe(Pipe),
    prepare_pipes(Pipes).

inherited_descriptors([], []).
inherited_descriptors([Pipe|Pipes], [Descriptor|Descriptors]) :-
    set_stream(Pipe, close_on_exec(false)),
    stream_property(Pipe, file_no(Descriptor)),
    inherited_descriptors(Pipes, Descriptors).

close_pipes([]).
close_pipes([Pipe|Pipes]) :-
    catch(close(Pipe, [force(true)]), error(existence_error(_, _), _), true),
    close_pipes(Pipes).

% It has a store to close and perhaps an MPI to finalise, which must precede our own end.
end_companion :-
    (   recorded('$prolog_mr_companion', companion(Pid, _, Lifeline, Gone))
    ->  close_pipes([Lifeline]),
        (   thread_get_message(Gone, _, [timeout(6)])
        ->  true
        ;   process_kill(Pid, kill)
        )
    ;   true
    ).

                 /*******************************
                 *            EVENTS            *
                 *******************************/

attend(Python, Pid, Pipes, Gone) :-
    Pipes = [_, Events, Answers, _],
    await(Events, Pid),
    read_string(Events, "\n", "", _, Greeting),
    (   Greeting == "ready"
    ->  catch(events(Events, Answers, Pid), error(Formal, Context), true),
        (   nonvar(Formal)
        ->  print_message(error, error(Formal, Context))
        ;   true
        )
    ;   true
    ),
    reap(Pid, Status),
    (   Greeting == "ready"
    ->  Why = died(Status)
    ;   Greeting == ""
    ->  Why = refused(Python, Status)
    ;   Why = refused(Python, Greeting)
    ),
    with_mutex(prolog_mr_companion, bury(Pid, Pipes, Why)),
    thread_send_message(Gone, true).

events(Events, Answers, Pid) :-
    repeat,
    await(Events, Pid),
    (   read_message(Events, Event)
    ->  $(event(Event, Answers)),
        fail
    ;   !
    ).

% Were it stopped by itself, every job would wait for ever. So a silent one is continued.
await(Events, Pid) :-
    repeat,
    (   wait_for_input([Events], [_], 1)
    ->  !
    ;   process_kill(Pid, cont),
        fail
    ).

event(outcome(Id, Outcome), _) =>
    forall(recorded('$prolog_mr_awaited', awaited(Id, _, Queue)),
           thread_send_message(Queue, Outcome)).
event(tell(Goal), _) =>
    once(Goal).
event(ask(Goal), Answers) =>
    once(call(Goal, Answer)),
    pack(Answer, Bytes),
    write_message(Answers, Bytes).

% A process that has begun to exit keeps its own status.
reap(Pid, Status) :-
    catch(( process_kill(Pid, kill), process_wait(Pid, Status) ), error(_, _), Status = unknown).

bury(Pid, Pipes, Why) :-
    forget('$prolog_mr_companion'),
    forget('$prolog_mr_followed'),
    close_pipes(Pipes),
    forall(companion_died(Why), true),
    forall(recorded('$prolog_mr_awaited', awaited(_, Pid, Queue)),
           thread_send_message(Queue, raised(error(python_unavailable(Why), _)))).

:- multifile prolog:error_message//1.

prolog:error_message(python_unavailable(missing(Python))) -->
    [ 'There is no Python at ' ], program(Python), remedy.
prolog:error_message(python_unavailable(refused(Python, Reason))) -->
    [ 'The Python at ' ], program(Python), [ ' cannot serve prolog_mr: ' ], reason(Reason), remedy.
prolog:error_message(python_unavailable(died(Status))) -->
    [ 'The Python process beside swipl has died: ' ], reason(Status),
    [ '. The next call starts another; if this recurs, run "prolog-mr doctor".' ].

program(path(Name)) --> !, [ '~w on the PATH'-[Name] ].
program(File) --> [ '~w'-[File] ].

reason(exit(Status)) --> !, [ 'it ended with status ~d'-[Status] ].
reason(killed(Signal)) --> !, [ 'it was killed by signal ~d'-[Signal] ].
reason(Text) --> [ '~w'-[Text] ].

remedy -->
    [ '. Run "prolog-mr doctor --link" where the package is installed, \c
       or set PROLOG_MR_PYTHON to that Python.' ].
