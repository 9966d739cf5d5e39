:- module(prolog_mr_pipeline_python, []).
:- use_module(library(apply), [maplist/2]).
:- use_module(library(lists), [last/2]).
:- use_module('../pipeline/plan/describe', [describe_plan/3]).
:- use_module('../pipeline/plan/list_data', [drop_list/1, keep_list/3]).
:- use_module('../pipeline/plan/optimise', [optimise/5]).
:- use_module('../pipeline/pipeline').
:- autoload('../../prolog_mr', [create_communicator/3]).
:- autoload('../pipeline/history/saved', [saved_graph/3]).
:- autoload('../pipeline/run/stream', [close_stream/1, open_stream/2, stream_items/2]).

/** <module> The pipeline predicates in the shape that prolog_mr.dataflow.planner calls

The result comes last. Definitions are Variable-Term pairs, of which later ones
mention earlier ones, so a dataset that is read twice arrives once.
*/

:- public
    run_/3, open_/3, next_/2, close_/2, save_/3, replay_/2, uncache_/1, keep_/3, drop_/2,
    explain_/4, explain_saved_/3, explain_text_/4.

defined(Definitions, user:Data) :-
    maplist(define, Definitions),
    last(Definitions, Data-_).

define(Term-Term).

run_(Definitions, Options, Result) :-
    defined(Definitions, Data),
    pipeline(Data, [], Result, Options).

open_(Definitions, Options, Id) :-
    defined(Definitions, Data),
    prepared(Data, [], stream, Options, Prepared),
    open_stream(Prepared, Id).

next_(Id, Items) :- stream_items(Id, Items).
close_(Id, true) :- close_stream(Id).
replay_(Run, Verdict) :- pipeline_replay(Run, Verdict).
uncache_(true) :- pipeline_uncache.

keep_(Items, @(Sealed), Key) :- keep_list(Items, Sealed, Key).
drop_(Key, true) :- drop_list(Key).

save_(Name, Definitions, Version) :-
    defined(Definitions, Pipeline),
    pipeline_save(Name, Pipeline, Version).

explain_(Definitions, Options, @(Run), Plan-Report) :-
    defined(Definitions, Data),
    explanation(Data, [], [run(Run)|Options], Plan, Report).

%   Saved steps have no data, so they can be shown but not run.
explain_saved_(Name, @(Run), Plan-Report) :-
    saved_graph(Name, latest, Nodes),
    (   Run == false,
        memberchk(node(_, source(input), _, _), Nodes)
    ->  optimise(Nodes, [], [], Optimised, _),
        describe_plan(Nodes, Optimised, Plan),
        Report = @(none)
    ;   explanation(saved(Name), [], [run(Run)], Plan, Report)
    ).

explain_text_(Text, Program, @(Run), Plan-Report) :-
    (   Program == @(none)
    ->  Files = []
    ;   Files = [Program]
    ),
    create_communicator(explain, auto, user:Files),
    term_string(Data, Text, [module(user)]),
    explanation(user:Data, [], [run(Run), communicator(explain)], Plan, Report).
