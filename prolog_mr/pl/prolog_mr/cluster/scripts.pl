:- module(prolog_mr_scripts,
          [ run_script/2,               % +Ranks, :Goal
            with_replacements/2         % +Ranks, -Targets
          ]).
:- use_module(library(apply), [exclude/3, maplist/3, maplist/4]).
:- use_module(library(error), [must_be/2]).
:- use_module(library(lists), [member/2]).
:- use_module('../program/changes').
:- use_module('../program/environment').
:- use_module(setup_log, [log_setup/3]).
:- use_module(link, [on_ranks_while/4]).
:- use_module('../base/origin', [throw_from/2]).
:- use_module('../base/process').
:- use_module('../program/reach', [reachable/2]).
:- use_module(recovery, [surviving/1]).
:- use_module(shipping).
:- use_module('../base/wire', [portable/2]).

:- meta_predicate run_script(+, 0).

/** <module> Scripts: goals that run once in each of some processes

What a script does in a process is that process's own. In the caller's
process it runs in the calling thread, so later jobs take along the global
variables that it sets.
*/

%!  run_script(+Ranks:list(nonneg), :Goal) is det.
%
%   @error script_failed(Goal) if it fails on some rank.

run_script(Ranks, Goal) :-
    strip_module(Goal, _, Plain),
    must_be(callable, Plain),
    (   Plain == true
    ->  true
    ;   flag('$prolog_mr_scripts', Count, Count + 1),
        this_rank(Me),
        exclude(==(Me), Ranks, Others),
        (   Others == []
        ->  outcome(Goal, Outcome),
            raise(Outcome, Me)
        ;   (   memberchk(Me, Ranks)
            ->  Here = here(pending)
            ;   Here = here(true-[])
            ),
            surviving(run_everywhere(Others, Goal, Here, Outcomes)),
            Here = here(Outcome-_),
            maplist(raise, [Outcome|Outcomes], [Me|Others])
        )
    ).

outcome(Goal, Outcome) :-
    copy_term(Goal, Copy),
    (   catch(Copy, Error, true)
    ->  (   var(Error)
        ->  Outcome = true
        ;   Outcome = error(Error)
        )
    ;   Outcome = error(error(script_failed(Goal), _))
    ).

raise(true, _).
raise(error(Error), Rank) :-
    throw_from(Error, origin(none, none, Rank, none, [])).

% Here keeps the local run's outcome and changes. It is not repeated after a
% loss, and its changes are not sent to the replacements, which run it themselves.
run_everywhere(Others, Goal, Here, Outcomes) :-
    reachable([Goal], Reach),
    with_replacements(Others, Targets),
    (   Here = here(_-Earlier)
    ->  findall(Predicate, member(change(Predicate, _, _), Earlier), Except)
    ;   Except = []
    ),
    ship(Reach, Targets, script, Except),
    capture_environment(Reach, Captured),
    travelling_environment(Reach, Captured, Environment),
    on_ranks_while(Others, run_there(Environment, Goal), run_here(Goal, Here), Answers),
    Here = here(_-Changes),
    adopt(Targets, Changes, script),
    maplist(record_run(Environment, Goal), Others, Answers, Outcomes).

run_here(Goal, Here) :-
    (   Here = here(pending)
    ->  user_versions(Before),
        outcome(Goal, Outcome),
        changed_since(Before, Changes),
        nb_setarg(1, Here, Outcome-Changes)
    ;   true
    ).

run_there(Environment, Goal, Portable-Changed) :-
    install_environment(Environment),
    outcome(Goal, Outcome),
    portable(Outcome, Portable),
    changed_here(Changed).

record_run(Environment, Goal, Rank, Outcome-Changed, Outcome) :-
    log_setup(Rank, script, run_there(Environment, Goal)),
    own_changes([Rank, replacement(Rank)], Changed).

%!  with_replacements(+Ranks:list(nonneg), -Targets:list) is det.
%
%   Targets must get the code for a goal that Ranks run and may have to replay.

with_replacements(Ranks, Targets) :-
    (   restartable
    ->  findall(Target, ( member(Rank, Ranks), member(Target, [Rank, replacement(Rank)]) ), Targets)
    ;   Targets = Ranks
    ).
