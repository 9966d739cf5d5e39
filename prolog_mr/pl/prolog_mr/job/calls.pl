:- module(prolog_mr_calls,
          [ start_call/5,               % +Name, +Map, +Reduce, +Data, +PreScript
            call_result/4,              % +Name, +Wait, +PostScript, -Result
            cancel_call/1,              % +Name
            drop_call/1,                % +Name
            script_on/2                 % +Name, +Goal
          ]).
:- use_module(library(error), [existence_error/2]).
:- use_module(library(pairs), [pairs_keys/2]).
:- use_module('../program/environment', [capture_environment/2, install_environment/1]).
:- use_module(map, [discard_map/1, prepare_map/5, run_map/2]).
:- use_module('../base/origin', [error_origin/2, throw_from/2]).
:- use_module('../base/progress', [progress_only_while/1]).
:- use_module('../program/reach', [reachable/2]).
:- use_module(reservation, [cancel/1, cancellable/2, option_teams/2]).
:- autoload('../cluster/scripts', [run_script/2]).

/** <module> Calls that return at once

A thread of its own takes the call's turn on the communicator, collects and
reduces. It leaves the outcome in a queue, where it is taken from once. Inside
a transaction, which no other thread can see, the caller does that itself.
*/

:- dynamic
    pending/2,                          % Name, Queue
    awaited/1,                          % Queue
    cancelled/1.                        % Queue

%!  script_on(+Name:atom, +Goal) is det.

script_on(Name, Goal) :-
    option_teams([communicator(Name)], Teams),
    (   strip_module(Goal, _, Plain),
        Plain == true
    ->  true
    ;   pairs_keys(Teams, Ranks),
        run_script(Ranks, Goal)
    ).

%!  start_call(+Name:atom, +Map, +Reduce, +Data, +PreScript) is det.

start_call(Name, Map, Reduce, Data, PreScript) :-
    option_teams([communicator(Name)], _),
    message_queue_create(Queue),
    setup_call_catcher_cleanup(
        with_mutex(prolog_mr_calls, reserve(Name, Queue)),
        (   script_on(Name, PreScript),
            prepare_map(Map, Reduce, Data, [communicator(Name)], Prepared),
            reachable([closure(Map, 2), closure(Reduce, 2)], Reach),
            capture_environment(Reach, Environment),
            (   current_transaction(_)
            ->  coordinate(Name, Queue, true, Prepared)
            ;   thread_create(in_background(Name, Queue, Environment, Prepared), _,
                              [detached(true)])
            )
        ->  true
        ),
        Catcher,
        (   Catcher == exit
        ->  true
        ;   retractall(pending(Name, Queue))
        )).

reserve(Name, Queue) :-
    (   pending(Name, Earlier)
    ->  (   cancelled(Earlier)
        ->  retractall(pending(Name, _)),
            retractall(cancelled(Earlier))
        ;   throw(error(permission_error(call, communicator, Name),
                        context(_, 'the result of its last call has not been retrieved')))
        )
    ;   true
    ),
    assertz(pending(Name, Queue)).

in_background(Name, Queue, Environment, Prepared) :-
    progress_only_while(awaited(Queue)),
    coordinate(Name, Queue, install_environment(Environment), Prepared).

coordinate(Name, Queue, Setup, Prepared) :-
    catch(cancellable(Name, compute(Name, Queue, Setup, Prepared)),
          Error,
          leave_error(Queue, Error)),
    discard_map(Prepared).

compute(Name, Queue, Setup, Prepared) :-
    (   pending(Name, Queue),
        \+ cancelled(Queue)
    ->  call(Setup),
        run_map(Prepared, Result),
        thread_send_message(Queue, result(Result))
    ;   true
    ).

leave_error(Queue, Error) :-
    (   error_origin(Error, Origin)
    ->  true
    ;   Origin = none
    ),
    thread_send_message(Queue, error(Error, Origin)).

%!  call_result(+Name:atom, +Wait:boolean, +PostScript, -Result) is semidet.
%
%   Fails if the result is not there and Wait is false. An interrupt of the
%   wait stops the job.

call_result(Name, Wait, PostScript, Result) :-
    option_teams([communicator(Name)], _),
    (   pending(Name, Queue)
    ->  true
    ;   existence_error(map_reduce_call, Name)
    ),
    (   cancelled(Queue)
    ->  Outcome = error(error(job_cancelled(Name), _), none)
    ;   Wait == true
    ->  catch(await(Queue, Outcome), Stop, ( drop_call(Name), throw(Stop) ))
    ;   thread_get_message(Queue, Outcome, [timeout(0)])
    ),
    retractall(pending(Name, Queue)),
    retractall(cancelled(Queue)),
    (   Outcome = result(Result0)
    ->  script_on(Name, PostScript),
        Result = Result0
    ;   Outcome = error(Error, none)
    ->  throw(Error)
    ;   Outcome = error(Error, Origin),
        throw_from(Error, Origin)
    ).

await(Queue, Outcome) :-
    setup_call_cleanup(assertz(awaited(Queue), Reference),
                       thread_get_message(Queue, Outcome),
                       erase(Reference)).

%!  cancel_call(+Name:atom) is det.
%!  drop_call(+Name:atom) is det.
%
%   Both stop whatever runs on Name. After the first, retrieving the result
%   raises job_cancelled/1; after the second, there is no call.

cancel_call(Name) :-
    forall(( pending(Name, Queue), \+ cancelled(Queue) ),
           (   assertz(cancelled(Queue)),
               leave_error(Queue, error(job_cancelled(Name), _))
           )),
    cancel(Name).

drop_call(Name) :-
    cancel_call(Name),
    forall(retract(pending(Name, Queue)), retractall(cancelled(Queue))).
