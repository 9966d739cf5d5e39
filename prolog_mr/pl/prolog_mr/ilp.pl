:- module(prolog_mr_ilp,
          [ coverage/3,                 % +Problem, +Clauses, -Covers
            coverage/4,                 % +Problem, +Clauses, -Covers, +Options
            learn/2,                    % +Problem, -Theory
            learn/3,                    % +Problem, -Theory, +Options
            cross_validate/3,           % +Problem, +Folds, -Report
            cross_validate/4,           % +Problem, +Folds, -Report, +Options
            predict/4                   % +Problem, +Theory, +Examples, -Booleans
          ]).
:- reexport('ilp/problem/problem',
            [load_problem/2, load_problem/3, unload_problem/1, problem_example/4, problem_size/3]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(error), [must_be/2]).
:- use_module(library(option), [option/2]).
:- use_module('ilp/coverage/bitset', [range_bitset/3]).
:- use_module('ilp/coverage/engine', [engine_depth/2]).
:- use_module('ilp/problem/problem', [problem_engine/3, problem_module/2]).
:- use_module('ilp/problem/theory', []).
:- autoload('ilp/learn/assessment', [assess/4, predictions/4]).
:- autoload('ilp/coverage/score', [score_clauses/4]).
:- autoload('ilp/learn/covering', [job_options/2, learn_task/3, rule_clause/2]).
:- autoload('ilp/learn/folds', [validate/4]).
:- autoload('ilp/learn/task', [whole_task/3]).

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
    must_be(list, Options),
    job_options(Options, JobOptions),
    whole_task(Problem, JobOptions, Task),
    learn_task(Task, Options, Learned),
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

test_examples(Problem, Test) :-
    problem_size(Problem, test_pos, Positives),
    problem_size(Problem, test_neg, Negatives),
    (   Positives + Negatives =:= 0
    ->  Test = none
    ;   range_bitset(1, Positives, Pos),
        range_bitset(1, Negatives, Neg),
        Test = examples(test_pos-test_neg, Pos, Neg)
    ).

%!  cross_validate(+Problem, +Folds, -Report:dict) is det.
%!  cross_validate(+Problem, +Folds, -Report:dict, +Options) is det.
%
%   Folds is the number of stratified folds to make, or a list with the files of
%   each fold: a Stem for Stem.f and Stem.n, or PosFile-NegFile. Report has
%   `folds`, a report as from learn/3 for each, and `test`, the sum of their
%   confusion matrices. Options are seed(+Integer), communicator/1 and
%   checkpoint/1.

cross_validate(Problem, Folds, Report) :-
    cross_validate(Problem, Folds, Report, []).

cross_validate(Problem, Folds, Report, Options) :-
    must_be(nonvar, Folds),
    must_be(list, Options),
    validate(Problem, Folds, Report, Options).

%!  predict(+Problem, +Theory:list, +Examples:list, -Booleans:list) is det.
%
%   Each of Booleans tells whether Theory and the background prove that example.

predict(Problem, Theory, Examples, Booleans) :-
    must_be(list(callable), Theory),
    must_be(list(callable), Examples),
    problem_engine(Problem, [], Engine),
    problem_module(Problem, Module),
    engine_depth(Engine, Depth),
    predictions(Module, Theory, Examples-Depth, Booleans).
