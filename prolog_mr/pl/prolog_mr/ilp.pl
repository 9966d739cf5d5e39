:- module(prolog_mr_ilp,
          [ coverage/3,                 % +Problem, +Clauses, -Covers
            coverage/4,                 % +Problem, +Clauses, -Covers, +Options
            learn/2,                    % +Problem, -Theory
            learn/3,                    % +Problem, -Theory, +Options
            cross_validate/3,           % +Problem, +Folds, -Report
            cross_validate/4,           % +Problem, +Folds, -Report, +Options
            grid/3,                     % +Problem, +Grid, -Trials
            grid/4,                     % +Problem, +Grid, -Trials, +Options
            predict/4,                  % +Problem, +Theory, +Examples, -Booleans
            predict/5,                  % +Problem, +Theory, +Examples, -Booleans, +Options
            features/4,                 % +Problem, +Theory, +Examples, -Rows
            features/5,                 % +Problem, +Theory, +Examples, -Rows, +Options
            explain/4,                  % +Problem, +Theory, +Example, -Explanation
            explain/5                   % +Problem, +Theory, +Example, -Explanation, +Options
          ]).
:- use_module(base/version, []).
:- reexport('ilp/problem/problem',
            [load_problem/2, load_problem/3, unload_problem/1, problem_example/4, problem_size/3]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(error), [must_be/2]).
:- use_module(library(option), [option/2, option/3]).
:- use_module('base/options', [check_options/2]).
:- use_module('ilp/problem/problem', [problem_engine/3, problem_module/2]).
:- use_module('ilp/problem/theory', []).
:- autoload('ilp/coverage/score', [score_clauses/4]).
:- autoload('ilp/learn/covering', [job_options/2, rule_clause/2]).
:- autoload('ilp/learn/task', [whole_task/3]).
:- autoload('ilp/study/assessment', [assess/4, learn_rules/3, test_examples/2]).
:- autoload('ilp/study/prediction', [explanation/5, feature_rows/5, predictions/5]).
:- autoload('ilp/study/trials', [trials/5]).

/** <module> Inductive logic programming on Aleph's problem files

    ?- load_problem(trains, Problem), learn(Problem, Theory).

The theory is the one that Aleph's `induce` finds, whatever the number of
workers and processes. docs/ilp.md is the reference.
*/

%!  coverage(+Problem, +Clauses:list, -Covers:list) is det.
%!  coverage(+Problem, +Clauses:list, -Covers:list, +Options) is det.
%
%   Covers has cover(Pos, Neg) for each clause: the numbers of examples that it
%   covers. Options are those of map_reduce/5.

coverage(Problem, Clauses, Covers) :-
    coverage(Problem, Clauses, Covers, []).

coverage(Problem, Clauses, Covers, Options) :-
    must_be(list, Options),
    problem_engine(Problem, [], Engine),
    problem_module(Problem, Module),
    score_clauses(Engine, Clauses, Sets, [around(prolog_mr_theory:with_candidate(Module))|Options]),
    maplist(counted, Sets, Covers).

counted(PosSet-NegSet, cover(Pos, Neg)) :-
    Pos is popcount(PosSet),
    Neg is popcount(NegSet).

%!  learn(+Problem, -Theory:list) is det.
%!  learn(+Problem, -Theory:list, +Options) is det.
%
%   Theory lists the clauses in the order found. Options:
%
%     - strategy(+Name): `induce`; `cover` or `max` for Aleph's induce_cover and
%       induce_max; `features` for the clauses of its induce_features
%     - seeds(+Count): with `max`, search above the first Count positives only
%     - time_limit(+Seconds): return the clauses found in that time
%     - communicator(+Name): the workers to use
%     - checkpoint(+Directory): save progress there, and resume from it
%     - report(-Report): a dict with the cover of each rule, and confusion
%       matrices for the training and test examples
%     - interrupted(-Boolean): after Ctrl-C, return the clauses found so far
%       instead of raising prolog_mr(interrupted)
%
%   @error ilp(unsupported_setting(Name, Value)) if only Aleph can honour it.

learn(Problem, Theory) :-
    learn(Problem, Theory, []).

learn(Problem, Theory, Options) :-
    check_options(learn, Options),
    job_options(Options, JobOptions),
    whole_task(Problem, JobOptions, Task),
    learn_rules(Task, Options, Learned),
    Learned = learned(Rules, _, Status),
    (   option(interrupted(Interrupted), Options)
    ->  (   Status == interrupted
        ->  Interrupted = true
        ;   Interrupted = false
        )
    ;   Status == interrupted
    ->  throw(prolog_mr(interrupted))
    ;   true
    ),
    (   option(report(Report), Options)
    ->  test_examples(Problem, Test),
        assess(Task, Learned, Test, Report)
    ;   true
    ),
    maplist(rule_clause, Rules, Theory).

%!  cross_validate(+Problem, +Folds, -Report:dict) is det.
%!  cross_validate(+Problem, +Folds, -Report:dict, +Options) is det.
%
%   Folds is the number of stratified folds to make, or a list with the files of
%   each fold: a Stem for Stem.f and Stem.n, or PosFile-NegFile. Report has
%   `folds`, a report as from learn/3 for each, and `test`, the sum of their
%   confusion matrices. Options are seed(+Integer), and strategy/1, time_limit/1
%   (for each fold), communicator/1 and checkpoint/1.

cross_validate(Problem, Folds, Report) :-
    cross_validate(Problem, Folds, Report, []).

cross_validate(Problem, Folds, Report, Options) :-
    must_be(nonvar, Folds),
    check_options(cross_validate, Options),
    trials(Problem, [], Folds, Options, [_-Report]).

%!  grid(+Problem, +Grid:list, -Trials:list(pair)) is det.
%!  grid(+Problem, +Grid:list, -Trials:list(pair), +Options) is det.
%
%   Grid is a list of Name=Values. Trials has Settings-Report for each way to
%   choose one value of each, with the last name changing fastest. Report is that
%   of learn/3, or with the option folds(Folds) that of cross_validate/4, whose
%   options apply.

grid(Problem, Grid, Trials) :-
    grid(Problem, Grid, Trials, []).

grid(Problem, Grid, Trials, Options) :-
    must_be(list, Grid),
    check_options(grid, Options),
    option(folds(Folds), Options, none),
    trials(Problem, Grid, Folds, Options, Trials).

%!  predict(+Problem, +Theory:list, +Examples:list, -Booleans:list) is det.
%!  predict(+Problem, +Theory:list, +Examples:list, -Booleans:list, +Options) is det.
%
%   Each of Booleans tells whether Theory and the background prove that example.
%   With the option background(Files), the clauses in that file, or list of files,
%   join the background for this call.
%
%   @error ilp(variable_in_query(Example)) unless the examples are ground.

predict(Problem, Theory, Examples, Booleans) :-
    predict(Problem, Theory, Examples, Booleans, []).

predict(Problem, Theory, Examples, Booleans, Options) :-
    predictions(Problem, Theory, Examples, Options, Booleans).

%!  features(+Problem, +Theory:list, +Examples:list, -Rows:list) is det.
%!  features(+Problem, +Theory:list, +Examples:list, -Rows:list, +Options) is det.
%
%   Rows has a list for each example, with a 1 for each clause that proves it and
%   a 0 for each other. Options and errors are those of predict/5.

features(Problem, Theory, Examples, Rows) :-
    features(Problem, Theory, Examples, Rows, []).

features(Problem, Theory, Examples, Rows, Options) :-
    feature_rows(Problem, Theory, Examples, Options, Rows).

%!  explain(+Problem, +Theory:list, +Example, -Explanation) is semidet.
%!  explain(+Problem, +Theory:list, +Example, -Explanation, +Options) is semidet.
%
%   Explanation is rule(N, Instance) if clause N is the first of Theory to prove
%   Example, and Instance is that clause with the bindings of its proof. It is
%   `background` if only the background's own clauses for the target prove it.
%   Fails if nothing does. Options and errors are those of predict/5.

explain(Problem, Theory, Example, Explanation) :-
    explain(Problem, Theory, Example, Explanation, []).

explain(Problem, Theory, Example, Explanation, Options) :-
    explanation(Problem, Theory, Example, Options, Explanation).
