:- module(prolog_mr_pipeline,
          [ pipeline/3,                 % :Data, :Steps, -Items
            pipeline/4,                 % :Data, :Steps, -Items, +Options
            pipeline_item/3,            % :Data, :Steps, -Item
            pipeline_item/4,            % :Data, :Steps, -Item, +Options
            pipeline_explain/2,         % :Data, :Steps
            pipeline_explain/3,         % :Data, :Steps, +Options
            pipeline_save/2,            % +Name, :Pipeline
            pipeline_save/3,            % +Name, :Pipeline, -Version
            pipeline_saved/2,           % ?Name, ?Version
            pipeline_replay/2,          % +Run, -Verdict
            pipeline_uncache/0,
            prepared/5,                 % :Data, :Steps, +Ending, +Options, -Prepared
            explanation/5               % :Data, :Steps, +Options, -Plan, -Report
          ]).
:- reexport('plan/types', [item_types/1]).
:- use_module(library(error), [must_be/2]).
:- use_module(library(lists), [member/2]).
:- use_module(library(option), [option/2, option/3, select_option/4]).
:- use_module('run/cache', [empty_caches/0]).
:- use_module('plan/check', [check_graph/1]).
:- use_module('plan/describe', [describe_plan/3, description_text/2]).
:- use_module('history/history', [run_report/4, store_call/3]).
:- use_module('plan/lazy_data', [needed_data/4]).
:- use_module('plan/list_data', [forget_last_list/0]).
:- use_module('plan/plan', [fragment_plan/2, plan_nodes/2, steps_plan/5]).
:- use_module('plan/reuse', [forget_keys/0]).
:- use_module('run/tally', [with_tally/4]).
:- use_module('run/runner', [prepare/3, run_prepared/4]).
:- autoload('history/replay', [replay/3]).
:- autoload('history/saved', [save_graph/3, saved_version/2]).
:- autoload('run/stream', [close_stream/1, open_stream/2, stream_items/2]).
:- use_module('../base/options', [check_options/2]).

:- meta_predicate
    pipeline(:, :, -),
    pipeline(:, :, -, +),
    pipeline_item(:, :, -),
    pipeline_item(:, :, -, +),
    pipeline_explain(:, :),
    pipeline_explain(:, :, +),
    pipeline_save(+, :),
    pipeline_save(+, :, -),
    prepared(:, :, +, +, -),
    explanation(:, :, +, -, -).

/** <module> Pipelines: steps that are planned, checked, optimised and recorded

A pipeline gives what its steps would give on a list, order included.
docs/pipelines.md lists the steps and options.
*/

%!  pipeline(:Data, :Steps:list, -Result) is semidet.
%!  pipeline(:Data, :Steps:list, -Result, +Options:list) is semidet.
%
%   Result is the list of items after Steps, or what their ending gives.
%   Mistakes in Steps are raised before any goal is called, with the context
%   pipeline_step(Path, Step). An exception in a goal arrives as the same term.

pipeline(Data, Steps, Result) :-
    pipeline(Data, Steps, Result, []).

pipeline(Data, Steps, Result, Options) :-
    prepared(Data, Steps, collect, Options, Prepared),
    run_prepared(Prepared, Result0, _, _),
    Result = Result0.

%!  prepared(:Data, :Steps, +Ending, +Options, -Prepared) is det.

prepared(Data, Steps, Ending, Options, Prepared) :-
    check_options(pipeline, Options),
    needed_data(Data, Steps, unrecorded(Options), Needed),
    steps_plan(Needed, Steps, Ending, Options, Plan),
    prepare(Plan, Options, Prepared).

unrecorded(Options, Data, Steps, Items) :-
    select_option(checkpoint(_), Options, Others, _),
    pipeline(Data, Steps, Items, [history(false)|Others]).

%!  pipeline_item(:Data, :Steps:list, -Item) is nondet.
%!  pipeline_item(:Data, :Steps:list, -Item, +Options:list) is nondet.
%
%   Item is each item in turn. They are computed in growing batches, as they
%   are asked for.

pipeline_item(Data, Steps, Item) :-
    pipeline_item(Data, Steps, Item, []).

pipeline_item(Data, Steps, Item, Options) :-
    prepared(Data, Steps, stream, Options, Prepared),
    setup_call_cleanup(open_stream(Prepared, Id), stream_item(Id, Item), close_stream(Id)).

stream_item(Id, Item) :-
    repeat,
    stream_items(Id, Items),
    (   Items == []
    ->  !,
        fail
    ;   member(Item, Items)
    ).

%!  pipeline_explain(:Data, :Steps:list) is det.
%!  pipeline_explain(:Data, :Steps:list, +Options:list) is det.
%
%   Print the plan before and after optimisation. Besides a pipeline's options:
%
%     - run(+Boolean): run it too, and show the time of each stage and the rows after each step
%     - html(+File): also write the page, with the timeline of this run or else
%       of the plan's latest recorded one
%     - text(-String): in place of printing

pipeline_explain(Data, Steps) :-
    pipeline_explain(Data, Steps, []).

pipeline_explain(Data, Steps, Options) :-
    explanation(Data, Steps, Options, Plan, Report),
    (   option(html(File), Options)
    ->  absolute_file_name(File, Path),
        store_call(write_page, [Plan, Report, Path], _)
    ;   true
    ),
    (   Report == @(none)
    ->  description_text(Plan, Text)
    ;   store_call(run_text, [Plan, Report], Text)
    ),
    (   option(text(Wanted), Options)
    ->  Wanted = Text
    ;   format('~w~n', [Text])
    ).

%!  explanation(:Data, :Steps, +Options, -Plan, -Report) is det.
%
%   Plan is that of describe_plan/3, and Report that of run_report/4 or @(none).

explanation(Data, Steps, Options, Plan, Report) :-
    check_options(explain, Options),
    needed_data(Data, Steps, unrecorded([]), Needed),
    steps_plan(Needed, Steps, collect, Options, Unchecked),
    prepare(Unchecked, Options, Prepared),
    _{written: Written, plan: Runnable} :< Prepared,
    plan_nodes(Runnable, Optimised),
    describe_plan(Written, Optimised, Plan),
    option(run(Run), Options, false),
    must_be(boolean, Run),
    (   Run == true
    ->  get_dict(options, Prepared, Given),
        with_tally(Given, Counting,
                   (   put_dict(options, Prepared, Counting, Tallied),
                       run_prepared(Tallied, _, Outcome, Stages)
                   ),
                   Rows),
        run_report(Prepared, Outcome, Stages, Plain),
        put_dict(rows, Plain, Rows, Report)
    ;   Report = @(none)
    ).

%!  pipeline_save(+Name:atom, :Pipeline) is det.
%!  pipeline_save(+Name:atom, :Pipeline, -Version:positive_integer) is det.
%
%   Store Pipeline with the code that it needs. A list of steps is later used as
%   the step saved(Name), and pipeline(Data, Steps) as Data. Version is the
%   latest one if nothing changed, and else the next.

pipeline_save(Name, Pipeline) :-
    pipeline_save(Name, Pipeline, _).

pipeline_save(Name, Qualified, Version) :-
    strip_module(Qualified, _, Pipeline),
    (   is_list(Pipeline)
    ->  fragment_plan(Qualified, Plan)
    ;   steps_plan(Qualified, [], collect, [], Plan)
    ),
    plan_nodes(Plan, Nodes),
    check_graph(Nodes),
    save_graph(Name, Nodes, Saved),
    Version = Saved.

%!  pipeline_saved(?Name:atom, ?Version:positive_integer) is nondet.

pipeline_saved(Name, Version) :-
    saved_version(Name, Version).

%!  pipeline_replay(+Run:positive_integer, -Verdict) is det.
%
%   Run a recorded run again. Verdict is replay(Result, Changes). Result is
%   `matches`, `differs`, `no_recorded_result`, or `not_run` if an input is
%   gone. Changes has changed(File), added(File), missing(File) and
%   in_memory(Input). A `save` writes nothing.

pipeline_replay(Run, Verdict) :-
    replay(Run, [], Verdict).

%!  pipeline_uncache is det.
%
%   Free all cached results.

pipeline_uncache :-
    forget_keys,
    forget_last_list,
    empty_caches.
