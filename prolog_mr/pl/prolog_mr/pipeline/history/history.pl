:- module(prolog_mr_history,
          [ recording/1,                % +Options
            run_report/4,               % +Prepared, +Outcome, +Stages, -Report
            record_run/3,               % +Prepared, +Outcome, +Stages
            store_call/3                % +Function, +Arguments, -Answer
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(error), [must_be/2]).
:- use_module(library(lists), [append/2, list_to_set/2]).
:- use_module(library(option), [option/2]).
:- use_module(library(pairs), [pairs_values/2]).
:- use_module('../../base/python', [python_call/3, start_python/0]).
:- use_module('../../python/values', [to_python/2]).
:- use_module('../../team/team', [in_place/0]).
:- use_module(code, [graph_text/2, program_text/3]).
:- use_module('../plan/describe', [describe_plan/3]).
:- use_module('../plan/plan', [plan_nodes/2]).
:- use_module('../../base/digest', [term_digest/2]).

/** <module> Recording runs

SQLite is reached through Python, in prolog_mr.dataflow.recorder. Prepared is
described in runner.pl. An Outcome is done(Result), digest(Hash), failed(Error)
or `stopped`.
*/

:- dynamic warned/0.

%!  recording(+Options) is semidet.
%
%   The option history(Boolean) decides, or else PROLOG_MR_HISTORY does. A run
%   inside a job is part of that job, and is not recorded unasked.

recording(Options) :-
    (   option(history(Wanted), Options)
    ->  must_be(boolean, Wanted),
        Wanted == true
    ;   in_place
    ->  fail
    ;   getenv('PROLOG_MR_HISTORY', Setting)
    ->  downcase_atom(Setting, Lower),
        \+ memberchk(Lower, [off, false, no, '0'])
    ;   true
    ),
    start_python.

%!  store_call(+Function:atom, +Arguments:list, -Answer) is det.
%
%   @error pipeline_store(Why) if the store cannot be used.

store_call(Function, Arguments, Answer) :-
    (   getenv('PROLOG_MR_HOME', Home)
    ->  true
    ;   Home = ''
    ),
    maplist(to_python, Arguments, Convertible),
    Call =.. [Function, Home|Convertible],
    catch(python_call('prolog_mr.dataflow.recorder':Call, Answer, [py_string_as(string)]),
          error(python_raised('StoreError', Text), _),
          ( atom_string(Why, Text), throw(error(pipeline_store(Why), _)) )).

%!  record_run(+Prepared, +Outcome, +Stages) is det.
%
%   Whatever goes wrong, this only warns, and only the first time in a row.

record_run(Prepared, Outcome, Stages) :-
    catch(( write_run(Prepared, Outcome, Stages), retractall(warned) ),
          error(Formal, Context),
          warn(error(Formal, Context))).

warn(_), warned =>
    true.
warn(Error) =>
    assertz(warned),
    print_message(warning, prolog_mr(not_recorded(Error))).

write_run(Prepared, Outcome, Stages) :-
    run_report(Prepared, Outcome, Stages, Report),
    get_dict(written, Prepared, Nodes),
    graph_text(Nodes, Graph),
    store_call(record, [Report, Graph, @(none)], Number),
    (   Number == @(none)
    ->  get_dict(program, Prepared, Program),
        program_text(Program, Predicates, Text),
        store_call(record, [Report, Graph, Predicates-Text], _)
    ;   true
    ).

%!  run_report(+Prepared, +Outcome, +Stages, -Report:dict) is det.

run_report(Prepared, Outcome, Stages, Report) :-
    get_time(Ended),
    _{ written: Written, plan: Runnable, inputs: InputsById,
       program: Program, started: Started, teams: Teams
     } :< Prepared,
    get_dict(hash, Program, Code),
    plan_nodes(Runnable, Optimised),
    describe_plan(Written, Optimised, Plan),
    pairs_values(InputsById, InputLists),
    append(InputLists, Repeated),
    list_to_set(Repeated, Inputs),
    outcome(Outcome, Status, Error, Result),
    maplist(stage_tuple, Stages, Tuples),
    Report = _{ started: Started, ended: Ended, status: Status, error: Error, teams: Teams,
                code: Code, result: Result, plan: Plan, inputs: Inputs, stages: Tuples
              }.

%   An error's arguments may hold items, so only its name is kept.
outcome(done(Result), done, '', Hash) :-
    term_digest(Result, Hash).
outcome(digest(Hash), done, '', Hash).
outcome(stopped, stopped, '', '').
outcome(failed(Error), failed, Name, '') :-
    (   subsumes_term(error(_, _), Error),
        arg(1, Error, Formal),
        callable(Formal)
    ->  functor(Formal, Name, _, _)
    ;   Error == prolog_mr(interrupted)
    ->  Name = interrupted
    ;   Error == time_limit_exceeded
    ->  Name = Error
    ;   Name = exception
    ).

stage_tuple(Stage, Tuple) :-
    Stage =.. [stage|Fields],
    Tuple =.. [-|Fields].
