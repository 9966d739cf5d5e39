:- module(prolog_mr_watchdog,
          [ watching/3,                 % +Seconds, -Watch, :Goal
            watched/0,
            feed/2,                     % !Watch, +Seconds
            interruptible/3             % !Watch, :Goal, -Outcome
          ]).
:- use_module(library(ordsets), [ord_add_element/3]).
:- use_module('../base/swi', [in_autoloader/0]).
:- set_prolog_flag(optimise, true).

:- meta_predicate
    watching(+, -, 0),
    interruptible(+, 0, -).

/** <module> Taking back a pure goal that runs for too long

A watch is the mutable term

    watch(Seconds, Deadline, Inside, Overran)

Deadline is in the thread's own time, which a busy machine does not stretch. Inside is true while an
interruptible goal runs. A clock thread rings the watching thread now and then. One ring serves any
number of goals: if it comes early, the next is asked for.

An inference limit would not do, as it does not see time spent in C, and can strike in the
autoloader (see signals.pl). Nor would library(time), which loses an exception when two alarms are
due together.
*/

%!  watching(+Seconds:number, -Watch, :Goal) is semidet.
%!  watched is semidet.
%
%   Runs Goal once, with a Watch that has been fed for Seconds. Meanwhile watched/0 is true.

watching(Seconds, Watch, Goal) :-
    Watch = watch(0, inf, false, false),        % A ring for an earlier watch may come at any time.
    b_setval(prolog_mr_watch, Watch),
    feed(Watch, Seconds),
    once(Goal),
    b_setval(prolog_mr_watch, none).

watched :-
    nb_current(prolog_mr_watch, watch(_, _, _, _)).

%!  feed(!Watch, +Seconds) is det.
%
%   Interruptible goals may run for Seconds from now, which may be `inf`.

feed(Watch, inf) :-
    !,
    nb_setarg(2, Watch, inf).
feed(Watch, Seconds) :-
    statistics(cputime, Used),
    Deadline is Used + Seconds,
    nb_setarg(1, Watch, Seconds),
    nb_setarg(2, Watch, Deadline),
    ring_within(Seconds).

%!  interruptible(!Watch, :Goal, -Outcome) is nondet.
%
%   For each solution of Goal, Outcome is `more`, or `last` if it left no choice point. If the
%   deadline of Watch passes, the final Outcome is `overran`, with Goal's bindings undone.

interruptible(Watch, Goal, Outcome) :-
    (   until_overrun(Watch, Goal, Outcome)
    ;   arg(4, Watch, true),
        nb_setarg(4, Watch, false),
        Outcome = overran
    ).

until_overrun(Watch, Goal, Outcome) :-
    catch(inside(Watch, Goal, Outcome), prolog_mr(overran), fail),
    (   arg(4, Watch, true)
    ->  !,
        fail
    ;   true
    ).

inside(Watch, Goal, Outcome) :-
    setarg(3, Watch, true),
    call_cleanup(Goal, Finished = true),
    setarg(3, Watch, false),
    (   Finished == true
    ->  Outcome = last
    ;   Outcome = more
    ).

ring :-
    nb_setval(prolog_mr_ring, none),
    (   nb_current(prolog_mr_watch, Watch),
        Watch = watch(Seconds, Deadline, Inside, _),
        Deadline \== inf
    ->  statistics(cputime, Used),
        (   Used < Deadline
        ->  ring_within(max(Deadline - Used, 0.0002))
        ;   Inside == true,
            \+ in_autoloader
        ->  nb_setarg(4, Watch, true),
            throw(prolog_mr(overran))
        ;   ring_within(max(Seconds, 0.001))
        )
    ;   true
    ).

ring_within(Seconds) :-
    get_time(Now),
    Time is Now + Seconds,
    (   nb_current(prolog_mr_ring, Asked),
        number(Asked),
        Asked =< Time
    ->  true
    ;   thread_self(Me),
        sig_atomic(( nb_setval(prolog_mr_ring, Time),
                     with_mutex(prolog_mr_clock, start_clock),
                     thread_send_message(prolog_mr_clock, Time-Me)
                   ))
    ).

start_clock :-
    (   is_thread(prolog_mr_clock)
    ->  true
    ;   thread_create(( set_output(user_output), clock([]) ), _,
                      [alias(prolog_mr_clock), detached(true), debug(false)])
    ).

clock([]) =>
    thread_get_message(Request),
    clock([Request]).
clock([Time-Thread|Later]) =>
    (   thread_get_message(prolog_mr_clock, Request, [deadline(Time)])
    ->  ord_add_element([Time-Thread|Later], Request, Requests)
    ;   catch(thread_signal(Thread, ring), error(existence_error(_, _), _), true),
        Requests = Later
    ),
    clock(Requests).

% The user's catch/3 may swallow the exception. The signal raises it again at the next call.
:- multifile prolog:prolog_exception_hook/5.
:- dynamic prolog:prolog_exception_hook/5.

prolog:prolog_exception_hook(prolog_mr(overran), _, _, _, _) :-
    thread_self(Me),
    thread_signal(Me, prolog_mr_watchdog:ring),
    fail.
