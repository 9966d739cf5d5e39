:- module(prolog_mr_reservation,
          [ with_communicator/3,        % +Options, -Comm, :Goal
            option_teams/2,             % +Options, -Teams
            comm_teams/2,               % +Comm, -Teams
            comm_name/2,                % +Comm, -Name
            comm_in_place/1,            % +Comm
            comm_current/1,             % +Comm
            comm_recover/2,             % !Comm, +Cause
            comm_next_job/3,            % !Comm, -Number, -Suspects
            comm_set_suspects/3,        % !Comm, +Number, +Suspects
            explain_once/1,             % +Why
            cancellable/2,              % +Name, :Goal
            cancel/1                    % +Name
          ]).
:- use_module(library(error), [existence_error/2, must_be/2]).
:- use_module(library(option), [option/2, option/3]).
:- use_module('../cluster/communicator', [communicator/3, existing/3]).
:- use_module('../base/process', [next_id/1, this_rank/1]).
:- use_module('../cluster/recovery', [epoch/1, recover/2]).
:- use_module('../base/signals', [signal/2]).
:- use_module('../team/team', [in_place/0]).
:- autoload(library(time), [call_with_time_limit/2]).

:- meta_predicate
    with_communicator(+, -, 0),
    cancellable(+, 0).

/** <module> A caller's reservation of a communicator

Comm is the mutable term comm(Name, Teams, Epoch, Jobs, Lessons). Jobs counts
the jobs run under it. Lessons holds, by that number, what each has learnt
from lost processes (see suspects.pl); it outlasts a new start.

Teams shrinks if a job is _held_: to the caller's own team if it needs something that cannot travel,
and to `in_place`, the calling thread, if its items must run in order.
*/

:- dynamic
    holder/3,                           % Name, Thread, Token
    explained/1.                        % Why

%!  with_communicator(+Options:list, -Comm, :Goal) is semidet.
%
%   Runs Goal once, when it is this thread's turn on the communicator that
%   communicator(Name) names. time_limit(Seconds) bounds the whole. If worker
%   processes are lost, Goal starts again with new ones, which have the
%   program but none of Goal's state. It starts again, too, if a job
%   is held. Inside a job or a transaction, Goal runs in place.

with_communicator(Options, Comm, Goal) :-
    option(communicator(Name), Options, default),
    (   runs_in_place(Name)
    ->  Comm = comm(Name, in_place, 0, 0, []),
        Turn = once(Goal)
    ;   existing(Name, Teams, Mutex),
        Comm = comm(Name, Teams, 0, 0, []),
        Turn = with_mutex(Mutex, cancellable(Name, until_allowed(Comm, Mutex, Goal)))
    ),
    (   option(time_limit(Seconds), Options)
    ->  must_be(between(0.0, inf), Seconds),
        call_with_time_limit(Seconds, Turn)
    ;   call(Turn)
    ).

% No other thread can see what a transaction has changed.
runs_in_place(Name) :-
    (   in_place
    ->  true
    ;   current_transaction(_)
    ->  must_be(atom, Name),
        (   Name == default
        ->  true
        ;   existing(Name, _, _)
        ),
        explain_once(in_order(transaction))
    ).

until_allowed(Comm, Mutex, Goal) :-
    catch(take_turn(Comm, Mutex, Goal), Error, true),
    arg(2, Comm, Teams),
    (   var(Error)
    ->  true
    ;   held(Error, Teams, Why, Fewer)
    ->  explain_once(Why),
        nb_setarg(2, Comm, Fewer),
        nb_setarg(5, Comm, []),
        until_allowed(Comm, Mutex, Goal)
    ;   throw(Error)
    ).

held(prolog_mr(in_order(Why)), Teams, in_order(Why), in_place) :-
    Teams \== in_place.
held(error(cannot_travel(What), _), [0-Workers, _|_], in_process(What), [0-Workers]).

%!  explain_once(+Why) is det.
%
%   Tells the user why a job is held, unless that has been said.

explain_once(Why) :-
    (   explained(Why)
    ->  true
    ;   assertz(explained(Why)),
        print_message(warning, prolog_mr(held(Why)))
    ).

take_turn(Comm, Mutex, Goal) :-
    Comm = comm(Name, Teams, _, _, _),
    (   \+ communicator(Name, _, Mutex)
    ->  existence_error(communicator, Name)
    ;   ( Teams = [0-_] ; Teams == in_place )
    ->  once(Goal)
    ;   epoch(Epoch),
        nb_setarg(3, Comm, Epoch),
        until_survived(Comm, Goal, 20)
    ).

until_survived(Comm, Goal, Tries) :-
    nb_setarg(4, Comm, 0),
    catch(( once(Goal), comm_current(Comm) ), Error, true),
    (   var(Error)
    ->  true
    ;   loss(Error, Comm, Cause)
    ->  (   Tries > 1
        ->  comm_recover(Comm, Cause),
            Left is Tries - 1,
            until_survived(Comm, Goal, Left)
        ;   throw(error(processes_lost(Cause), _))
        )
    ;   throw(Error)
    ).

% Someone else's recovery takes Goal's state away, and that shows as a missing thing.
loss(prolog_mr(lost(Cause)), _, Cause).
loss(error(existence_error(_, _), _), Comm, Cause) :-
    catch(( comm_current(Comm), fail ), prolog_mr(lost(Cause)), true).

%!  comm_current(+Comm) is det.
%
%   @throws prolog_mr(lost(Cause)) if its processes have been replaced.

comm_current(comm(_, Teams, Epoch, _, _)) :-
    (   ( Teams = in_place ; Teams = [0-_] ; epoch(Epoch) )
    ->  true
    ;   throw(prolog_mr(lost('they were started again')))
    ).

%!  comm_recover(!Comm, +Cause:atom) is det.

comm_recover(Comm, Cause) :-
    arg(3, Comm, Lost),
    recover(Lost, Cause),
    epoch(Epoch),
    nb_setarg(3, Comm, Epoch).

%!  option_teams(+Options:list, -Teams:list(pair)) is det.
%!  comm_teams(+Comm, -Teams:list(pair)) is det.
%!  comm_name(+Comm, -Name:atom) is det.
%!  comm_in_place(+Comm) is semidet.
%
%   Teams is `Rank-Workers` pairs. In place, it is one worker on this rank.

option_teams(Options, Teams) :-
    option(communicator(Name), Options, default),
    (   runs_in_place(Name)
    ->  comm_teams(comm(_, in_place, _, _, _), Teams)
    ;   existing(Name, Teams, _)
    ).

comm_teams(comm(_, Teams0, _, _, _), Teams) :-
    (   Teams0 == in_place
    ->  this_rank(Me),
        Teams = [Me-1]
    ;   Teams = Teams0
    ).

comm_name(comm(Name, _, _, _, _), Name).

comm_in_place(comm(_, in_place, _, _, _)).

%!  comm_next_job(!Comm, -Number:positive_integer, -Suspects) is det.
%!  comm_set_suspects(!Comm, +Number:positive_integer, +Suspects) is det.
%
%   Suspects is `none` for a job that has lost nothing.

comm_next_job(Comm, Number, Suspects) :-
    Comm = comm(_, _, _, Last, Lessons),
    Number is Last + 1,
    nb_setarg(4, Comm, Number),
    (   memberchk(Number-Known, Lessons)
    ->  Suspects = Known
    ;   Suspects = none
    ).

comm_set_suspects(Comm, Number, Suspects) :-
    arg(5, Comm, Lessons),
    nb_setarg(5, Comm, [Number-Suspects|Lessons]).

%!  cancellable(+Name:atom, :Goal) is semidet.
%!  cancel(+Name:atom) is det.
%
%   cancel/1 makes each Goal that runs under Name raise job_cancelled(Name).

cancellable(Name, Goal) :-
    thread_self(Me),
    setup_call_cleanup(
        ( next_id(Token), assertz(holder(Name, Me, Token), Reference) ),
        once(Goal),
        erase(Reference)).

cancel(Name) :-
    thread_self(Me),
    forall(( holder(Name, Thread, Token), Thread \== Me ),
           signal(Thread, cancelled(Name, Token))).

cancelled(Name, Token) :-
    (   holder(Name, _, Token)
    ->  throw(error(job_cancelled(Name), _))
    ;   true
    ).
