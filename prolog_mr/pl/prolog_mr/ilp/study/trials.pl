:- module(prolog_mr_trials,
          [ trials/5                    % +Problem, +Grid, +Folds, +Options, -Trials
          ]).
:- use_module(library(apply), [foldl/4, foldl/5, include/3, maplist/2, maplist/3, maplist/4]).
:- use_module(library(error), [domain_error/2, must_be/2]).
:- use_module(library(lists), [append/2, append/3, member/2, same_length/2, select/4]).
:- use_module(library(option), [option/2, option/3]).
:- use_module('../../../prolog_mr', [communicator_property/2, map_reduce_maplist/4]).
:- use_module('../coverage/engine', [engine_needs/2, refresh_engine/1]).
:- use_module('../learn/covering', [job_options/2]).
:- use_module('../learn/obstacles', [hopeless/2, warn_of_obstacles/1]).
:- use_module('../learn/task', [new_task/4, task_engine/2, task_pure/2]).
:- use_module('../problem/problem', [with_settings/3]).
:- use_module('../problem/settings', [known_setting/1]).
:- use_module(assessment, [assess/4, confusion_dict/2, learn_rules/3]).
:- use_module(folds, [with_splits/5]).
:- autoload('../../job/checkpoint', [checkpoint_append/2, with_checkpoint/5]).
:- autoload('../learn/identity', [task_identity/3]).

/** <module> Learning many theories of one problem

A _trial_ is one choice of settings. It takes a _run_, run(Settings, Task, Test),
for each fold. The runs of all trials are the items of one job, and share the
coverage engine's memo.
*/

:- public run_report/3, old_identity/3.

%!  trials(+Problem, +Grid:list, +Folds, +Options, -Trials:list(pair)) is det.
%
%   Trials has Settings-Report for each way to choose from Grid, a list of
%   Name=Values. Report is as from cross_validate/4, or from learn/3 if Folds is
%   `none`.

trials(Problem, Grid, Folds, Options, Trials) :-
    maplist(must_be_axis, Grid),
    findall(Settings, maplist(chosen, Grid, Settings), Choices),
    job_options(Options, JobOptions),
    with_splits(Problem, Folds, Options, Splits,
                ( maplist(trial_runs(Problem, Splits, JobOptions), Choices, Nested),
                  warn_once(Nested),
                  append(Nested, Runs),
                  saved_reports(Problem, Runs, Choices-Splits, Options, Reports)
                )),
    foldl(trial(Folds, Splits), Choices, Trials, Reports, []).

must_be_axis(Axis) :-
    (   subsumes_term(_ = [_|_], Axis)
    ->  Axis = (Name = Values),
        must_be(atom, Name),
        must_be(list(nonvar), Values),
        (   known_setting(Name)
        ->  true
        ;   print_message(warning, ilp_problem(unknown_setting(Name)))
        )
    ;   domain_error('Name=[Value, ...]', Axis)
    ).

chosen(Name=Values, Name=Value) :-
    member(Value, Values).

trial_runs(Problem, Splits, JobOptions, Settings, Runs) :-
    with_settings(Problem, Settings, maplist(run(Problem, Settings, JobOptions), Splits, Runs)).

%   The modes are the same in every trial, but a setting may leave no hope.

warn_once([[run(_, First, _)|_]|Others]) :-
    warn_of_obstacles(First),
    forall(( member([run(_, Task, _)|_], Others), hopeless(Task, _) ), warn_of_obstacles(Task)).

run(Problem, Settings, JobOptions, Training-Test, run(Settings, Task, Test)) :-
    new_task(Problem, Training, JobOptions, Task).

trial(Folds, Splits, Settings, Settings-Report, Reports, Later) :-
    same_length(Splits, Own),
    append(Own, Later, Reports),
    (   Folds == none
    ->  Own = [Report]
    ;   foldl(add_test, Own, [0, 0, 0, 0], Counts),
        confusion_dict(Counts, Total),
        Report = report{folds: Own, test: Total}
    ).

add_test(Report, Counts0, Counts) :-
    get_dict(test, Report, Test),
    confusion{tp: TP, fp: FP, fn: FN, tn: TN} :< Test,
    maplist(plus, Counts0, [TP, FP, FN, TN], Counts).

%   With a checkpoint, the runs go in waves of one for each worker.

saved_reports(Problem, Runs, Choices-Splits, Options, Reports) :-
    (   option(checkpoint(Directory), Options)
    ->  identity(Problem, Choices, Splits, Options, Identity),
        with_checkpoint(Directory, Identity, Journal, Saved,
                        resume(Problem, Runs, Saved, Journal, Options, Reports))
    ;   reports(Problem, Runs, Options, Reports)
    ).

identity(Problem, Choices, Splits, Options, Identity) :-
    findall(Pos, member(_-examples(_, Pos, _), Splits), PosSets),
    findall(Neg, member(_-examples(_, _, Neg), Splits), NegSets),
    Splits = [examples(Types, Pos0, Neg0)-_|_],
    (   Splits = [_-examples(Types, TestPos, TestNeg)|_]
    ->  AllPos is Pos0 \/ TestPos,
        AllNeg is Neg0 \/ TestNeg
    ;   AllPos-AllNeg = Pos0-Neg0
    ),
    Choices = [First|_],
    with_settings(Problem, First,
                  ( new_task(Problem, examples(Types, AllPos, AllNeg), [], Whole),
                    task_identity(Whole, induce, Plain)
                  )),
    learner_options(Options, Own),
    (   Choices-Own == [[]]-[]
    ->  Study = [folds-(PosSets-NegSets)]
    ;   Study = [folds-(PosSets-NegSets), 'grid, strategy or time limit'-(Choices-Own)]
    ),
    (   select(format_1-Closure, Plain, format_1-(prolog_mr_trials:old_identity(Study, Closure)),
               Parts)
    ->  append(Study, Parts, Identity)
    ;   append(Study, Plain, Identity)
    ).

old_identity(Study, Closure, Identity) :-
    call(Closure, Parts),
    append(Study, Parts, Identity).

%   A report without `uncovered` is from release 0.1.0. Its theory may hold seeds
%   that are ruled out, so that fold is learned again.

resume(Problem, Runs, Saved, Journal, Options, Reports) :-
    append(Saved, Stored),
    include(current_report, Stored, Done),
    same_length(Done, Skipped),
    append(Skipped, Left, Runs),
    option(communicator(Name), Options, default),
    communicator_property(Name, workers(Workers)),
    waves(Left, Workers, Problem, Journal, Options, New),
    append(Done, New, Reports).

current_report(Report) :-
    get_dict(uncovered, Report, _).

waves([], _, _, _, _, Reports) =>
    Reports = [].
waves(Runs, Workers, Problem, Journal, Options, Reports) =>
    length(Runs, Count),
    Size is min(Count, Workers),
    length(Wave, Size),
    append(Wave, Later, Runs),
    reports(Problem, Wave, Options, Own),
    checkpoint_append(Journal, Own),
    append(Own, Rest, Reports),
    waves(Later, Workers, Problem, Journal, Options, Rest).

%   Runs whose searches have effects, read settings or depend on their theory take turns.

reports(Problem, Runs, Options, Reports) :-
    learner_options(Options, Own),
    (   forall(member(run(_, Task, _), Runs), task_pure(Task, true))
    ->  Runs = [run(_, First, _)|_],
        task_engine(First, Engine),
        engine_needs(Engine, Needs),
        job_options(Options, JobOptions),
        map_reduce_maplist(run_report(Own), Runs, Reports,
                           [needs(Needs), chunk_size(1)|JobOptions])
    ;   maplist(report_in_turn(Problem, Own), Runs, Reports)
    ).

learner_options(Options, Own) :-
    findall(Option,
            ( member(Option, [strategy(_), time_limit(_)]),
              option(Option, Options),
              Option \== strategy(induce)
            ),
            Own).

report_in_turn(Problem, Options, Run, Report) :-
    Run = run(Settings, _, _),
    with_settings(Problem, Settings, run_report(Options, Run, Report)).

run_report(Options, run(_, Task, Test), Report) :-
    task_engine(Task, Engine),
    refresh_engine(Engine),
    learn_rules(Task, [sequential(true)|Options], Learned),
    (   Learned = learned(_, _, interrupted)
    ->  throw(prolog_mr(interrupted))
    ;   assess(Task, Learned, Test, Report)
    ).
