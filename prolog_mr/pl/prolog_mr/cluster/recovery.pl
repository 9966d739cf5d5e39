:- module(prolog_mr_recovery,
          [ epoch/1,                    % -Epoch
            recover/2,                  % +Epoch, +Cause
            surviving/1,                % :Goal
            with_cluster/1              % :Goal
          ]).
:- use_module('../base/process').
:- autoload(library(debug), [debug/3]).
:- autoload(library(thread), [concurrent_forall/3]).
:- autoload(setup_log, [replay_setup/1]).
:- autoload(link, [node/2]).
:- use_module(ranks, [on_ranks/3]).
:- autoload(shipping, [shipped_as_logged/1]).

:- meta_predicate
    surviving(0),
    with_cluster(0).

/** <module> Starting the worker processes again

One death takes all worker processes with it. Everything that was waiting
for them gets prolog_mr(lost(Cause)), and the first to ask has them replaced.
*/

%!  epoch(-Epoch:nonneg) is det.
%
%   Epoch counts the recoveries so far. Waits while one is under way.

epoch(Epoch) :-
    with_mutex(prolog_mr_recovery, get_flag('$prolog_mr_epoch', Epoch)).

%!  with_cluster(:Goal) is semidet.
%
%   Runs Goal, which changes the teams or the set-up log, surviving/1 losses
%   and with no recovery by another thread in between.

with_cluster(Goal) :-
    with_mutex(prolog_mr_recovery, surviving(Goal)).

%!  surviving(:Goal) is semidet.
%
%   Runs Goal once, and again if the worker processes were lost meanwhile.
%
%   @error processes_lost(Cause) the third time.

surviving(Goal) :-
    surviving(Goal, 3).

surviving(Goal, Tries) :-
    epoch(Epoch),
    catch(Goal, prolog_mr(lost(Cause)), true),
    !,
    (   var(Cause)
    ->  true
    ;   Tries > 1
    ->  recover(Epoch, Cause),
        Left is Tries - 1,
        surviving(Goal, Left)
    ;   throw(error(processes_lost(Cause), _))
    ).

%!  recover(+Epoch:nonneg, +Cause:atom) is det.
%
%   Replaces the worker processes of Epoch, unless that has been done.
%
%   @error processes_lost(Cause) if they cannot be replaced.

recover(Epoch, Cause) :-
    with_mutex(prolog_mr_recovery,
               (   get_flag('$prolog_mr_epoch', Epoch)
               ->  debug(prolog_mr(recovery), 'Starting the worker processes again: ~w', [Cause]),
                   rebuild(Cause, 5),
                   Next is Epoch + 1,
                   set_flag('$prolog_mr_epoch', Next)
               ;   true
               )).

rebuild(Cause, Tries) :-
    (   restartable,
        Tries > 0
    ->  catch(restart, Error, true),
        (   var(Error)
        ->  true
        ;   Error = prolog_mr(lost(Again))
        ->  Left is Tries - 1,
            rebuild(Again, Left)
        ;   node(stop(), _),
            throw(Error)
        )
    ;   throw(error(processes_lost(Cause), _))
    ).

restart :-
    node(restart(), Outcome),
    (   string(Outcome)
    ->  atom_string(Cause, Outcome),
        throw(prolog_mr(lost(Cause)))
    ;   true
    ),
    process_count(Count),
    Last is Count - 1,
    concurrent_forall(between(1, Last, Rank), rebuild_rank(Rank), [threads(Last)]).

rebuild_rank(Rank) :-
    replay_setup(Rank),
    on_ranks([Rank], prolog_mr_shipping:changed_here, _),
    shipped_as_logged(Rank).
