:- module(prolog_mr_companion_end, []).
:- use_module('../base/pipe', [prepare_pipe/1, read_message/2, write_message/2]).
:- use_module('../base/python', [python_call/2, python_call/3, python_tell/1]).
:- use_module('../base/wire', [pack/2, portable/2]).
:- autoload(library(process), [process_kill/2]).

/** <module> The companion's end of the pipes that base/companion.pl describes

Threads take turns to read the requests. One that has read a call passes the
turn on and makes the call itself, so no call waits for another, and none
waits for a thread to wake.
*/

:- public serve/2.

%   serve(+Descriptors, -True)
%
%   Returns when `swipl` has gone or is going. Python then has a few seconds
%   to end, which Prolog can count even if Python is stuck.

serve([Requests, Events, Answers, Lifeline], true) :-
    open_pipe(Requests, read, prolog_mr_requests),
    open_pipe(Events, append, prolog_mr_events),
    open_pipe(Answers, read, prolog_mr_answers),
    open_pipe(Lifeline, read, prolog_mr_lifeline),
    add_server,
    get_byte(prolog_mr_lifeline, _),
    current_prolog_flag(pid, Me),
    thread_create(( sleep(5), process_kill(Me, kill) ), _, [detached(true)]).

open_pipe(Descriptor, Mode, Alias) :-
    format(atom(Path), '/dev/fd/~d', [Descriptor]),
    open(Path, Mode, Stream, [type(binary), alias(Alias)]),
    prepare_pipe(Stream).

add_server :-
    flag(prolog_mr_idle_servers, Idle, Idle + 1),
    thread_create(server, _, [detached(true), debug(false)]).

% Python would otherwise make and free a state for this thread in every call.
server :-
    python_call('prolog_mr.companion':keep_thread_state(), _),
    repeat,
    (   with_mutex(prolog_mr_requests, next_call(Id, Call, Options))
    ->  flag(prolog_mr_idle_servers, Idle, Idle - 1),
        (   Idle =:= 1
        ->  add_server
        ;   true
        ),
        outcome(Id, Call, Options, Bytes),
        flag(prolog_mr_idle_servers, Others, Others + 1),
        send(Bytes),
        fail
    ;   !
    ).

next_call(Id, Call, Options) :-
    repeat,
    (   read_message(prolog_mr_requests, Request)
    ->  (   Request = tell(Told)
        ->  catch(python_tell(Told), Error, give_up(Error)),
            fail
        ;   !,
            Request = call(Id, Call, Options)
        )
    ;   !,
        fail
    ).

% Nobody waits for a told call, so only our end can let `swipl` know.
give_up(Error) :-
    print_message(error, Error),
    python_call(os:'_exit'(1), _).

outcome(Id, Call, Options, Bytes) :-
    catch(( python_call(Call, Result, Options), pack(outcome(Id, result(Result)), Bytes) ),
          Error,
          ( portable(Error, Portable), pack(outcome(Id, raised(Portable)), Bytes) )).

send(Bytes) :-
    with_mutex(prolog_mr_events, write_message(prolog_mr_events, Bytes)).

:- multifile prolog_mr_python_calls:relay/2.

prolog_mr_python_calls:relay(nothing, Goal) :-
    pack(tell(Goal), Bytes),
    send(Bytes).
prolog_mr_python_calls:relay(answer(Answer), Goal) :-
    pack(ask(Goal), Bytes),
    with_mutex(prolog_mr_answers,
               (   send(Bytes),
                   read_message(prolog_mr_answers, Answer)
               ->  true
               ;   Answer = @(none)                     % `swipl` has gone
               )).
