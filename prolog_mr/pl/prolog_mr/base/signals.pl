:- module(prolog_mr_signals,
          [ signal/2,                   % +Thread, :Goal
            outside_autoload/1          % :Goal
          ]).
:- use_module(swi, [in_autoloader/0]).

:- meta_predicate
    signal(+, 0),
    outside_autoload(0).

/** <module> Interrupting a thread without harm

An exception in the middle of an autoload leaves the predicate undefined for
good. So an interrupt waits until its thread is out of the autoloader.
*/

%!  signal(+Thread, :Goal) is det.
%
%   Has Thread run Goal, unless it has ended.

signal(Thread, Goal) :-
    catch(thread_signal(Thread, outside_autoload(Goal)), error(existence_error(_, _), _), true).

%!  outside_autoload(:Goal) is det.
%
%   For a signal handler: runs Goal now, or as a signal a little later.

outside_autoload(Goal) :-
    (   in_autoloader
    ->  thread_self(Me),
        thread_create(( sleep(0.01), signal(Me, Goal) ), _, [detached(true)])
    ;   call(Goal)
    ).
