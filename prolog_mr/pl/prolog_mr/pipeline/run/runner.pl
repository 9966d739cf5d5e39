:- module(prolog_mr_runner,
          [ prepare/3,                  % +Plan, +Options, -Prepared
            run_prepared/4,             % +Prepared, -Result, -Outcome, -Stages
            conclude/4                  % +Prepared, +Id, +Outcome, -Stages
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(error), [must_be/2]).
:- use_module(library(option), [option/2]).
:- use_module('../../job/job', [with_communicator/3]).
:- use_module('../../job/reservation', [option_teams/2]).
:- use_module('../plan/check', [check_graph/1]).
:- use_module(execute, [execute/4]).
:- use_module('../history/history', [record_run/3, recording/1]).
:- use_module('../history/inputs', [graph_inputs/2, table_input/2]).
:- use_module('../plan/optimise', [optimise/5, needs_inputs/2]).
:- use_module('../plan/plan', [plan_nodes/2, seals_values/1, set_nodes_of_plan/3]).
:- use_module('../plan/reuse', [remember_keys/1]).
:- use_module(run, [make_run/2, new_run_id/1, release_all/1, run_id/2, run_options/2, take_stages/2]).
:- use_module(tally, [restart_tally/1]).
:- use_module('../history/versions', [graph_program/3]).
:- autoload(checkpoints, [with_stage_files/3]).

/** <module> From a plan to its result

Prepared is a dict with everything that is known before a run:

| Key       | Value |
|-----------|-------|
| `written` | the graph as it was written |
| `plan`    | the optimised plan |
| `keys`    | its nodes' keys, for remember_keys/1 |
| `inputs`  | the hashes of what it reads, as in graph_inputs/2 |
| `program` | the code that it calls, as in graph_program/3 |
| `options`, `teams`, `started` | how, where and when it runs |
*/

%!  prepare(+Plan, +Options, -Prepared) is det.
%
%   Check and optimise Plan. None of its goals is called.

prepare(Unchecked, Given, Prepared) :-
    get_time(Started),
    plan_nodes(Unchecked, Written),
    forall(option(cache_limit(Bytes), Given), must_be(nonneg, Bytes)),
    maplist(located, Given, Located),
    (   seals_values(Written)
    ->  Options = [sealed(true)|Located]
    ;   Options = Located
    ),
    check_graph(Written),
    option_teams(Options, Teams),
    (   ( recording(Options) ; needs_inputs(Written, Options) )
    ->  graph_inputs(Written, Inputs)
    ;   Inputs = []
    ),
    (   recording(Options)
    ->  graph_program(Written, record, Program),
        get_dict(tables, Program, Tables),
        maplist(table_input, Tables, TableInputs)
    ;   Program = program{hash: '', parts: [], tables: []},
        TableInputs = []
    ),
    optimise(Written, Inputs, Options, Optimised, Keys),
    set_nodes_of_plan(Optimised, Unchecked, Plan),
    Prepared = prepared{ written: Written, plan: Plan, keys: Keys,
                         inputs: [tables-TableInputs|Inputs], program: Program,
                         options: Options, teams: Teams, started: Started
                       }.

% A step may change the working directory.
located(Given, Option), ( Given = checkpoint(Directory) ; Given = (checkpoint = Directory) ) =>
    must_be(text, Directory),
    absolute_file_name(Directory, Absolute),
    Option = checkpoint(Absolute).
located(Given, Option) =>
    Option = Given.

%!  run_prepared(+Prepared, -Result, -Outcome, -Stages) is det.
%
%   Run the plan and record the run, also if it raises an error.

run_prepared(Prepared, Result, Outcome, Stages) :-
    _{plan: Plan, written: Written, options: Options} :< Prepared,
    new_run_id(Id),
    make_run([id(Id), communicator(Communicator), options(Options)], Run),
    Attempts = with_communicator(Options, Communicator, attempt(Run, Plan, Result, Digest)),
    (   option(checkpoint(Directory), Options)
    ->  Goal = with_stage_files(Directory, Written, Attempts)
    ;   Goal = Attempts
    ),
    catch(Goal, Error, ( conclude(Prepared, Id, failed(Error), _), throw(Error) )),
    (   var(Digest)
    ->  Outcome = done(Result)
    ;   Outcome = digest(Digest)
    ),
    conclude(Prepared, Id, Outcome, Stages).

%   After a loss of processes this starts again, with nothing of the last attempt but checkpoints.
attempt(Run, Plan, Result, Digest) :-
    run_id(Run, Id),
    run_options(Run, Options),
    restart_tally(Options),
    take_stages(Id, _),
    call_cleanup(once(execute(Run, Plan, Result, Digest)), release_all(Id)).

%!  conclude(+Prepared, +Id, +Outcome, -Stages) is det.

conclude(Prepared, Id, Outcome, Stages) :-
    _{keys: Keys, options: Options} :< Prepared,
    take_stages(Id, Stages),
    (   Outcome = failed(_)
    ->  true
    ;   remember_keys(Keys)
    ),
    (   recording(Options)
    ->  record_run(Prepared, Outcome, Stages)
    ;   true
    ).
