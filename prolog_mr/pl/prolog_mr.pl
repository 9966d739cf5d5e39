:- module(prolog_mr,
          [ init_interface/0,
            init_interface/1,                       % +Options
            end_interface/0,
            create_communicator/2,                  % +Name, +Resources
            create_communicator/3,                  % +Name, +Resources, :DataFile
            delete_communicator/1,                  % +Name
            communicator_property/2,                % ?Name, ?Property
            map_reduce_call/4,                      % +Name, :Map, :Reduce, :Data
            map_reduce_call/5,                      % +Name, :Map, :Reduce, :Data, :PreScript
            map_reduce_get_result/2,                % +Name, -Result
            map_reduce_get_result/3,                % +Name, -Result, :PostScript
            map_reduce_get_result_nonblocking/2,    % +Name, -Result
            map_reduce_get_result_nonblocking/3,    % +Name, -Result, :PostScript
            map_reduce_cancel/1,                    % +Name
            send_script/2,                          % +Name, :Goal
            map_reduce/4,                           % :Map, :Reduce, :Data, -Result
            map_reduce/5,                           % :Map, :Reduce, :Data, -Result, +Options
            map_reduce_maplist/3,                   % :Map, :Data, -Values
            map_reduce_maplist/4,                   % :Map, :Data, -Values, +Options
            map_reduce_by_key/4,                    % :Map, :Reduce, :Data, -Pairs
            map_reduce_by_key/5,                    % :Map, :Reduce, :Data, -Pairs, +Options
            map_reduce_findall/3,                   % ?Template, :Goal, -List
            map_reduce_findall/4,                   % ?Template, :Goal, -List, +Options
            map_reduce_aggregate_all/3,             % +Spec, :Goal, -Result
            map_reduce_aggregate_all/4,             % +Spec, :Goal, -Result, +Options
            map_reduce_once/1,                      % :Goal
            map_reduce_once/2,                      % :Goal, +Options
            map_reduce_forall/2,                    % :Condition, :Action
            map_reduce_forall/3,                    % :Condition, :Action, +Options
            map_reduce_include/3,                   % :Test, :Data, -Items
            map_reduce_include/4,                   % :Test, :Data, -Items, +Options
            map_reduce_minimum/2,                   % ?Cost, :Goal
            map_reduce_minimum/3,                   % ?Cost, :Goal, +Options
            map_reduce_bound/1,                     % -Bound
            partial_reducer/1,                      % :Name/Arity
            map_reduce_rank/1,                      % -Rank
            load_table/2,                           % :Name, +Files
            load_table/3,                           % :Name, +Files, +Options
            pipeline/3,                             % :Data, :Steps, -Items
            pipeline/4,                             % :Data, :Steps, -Items, +Options
            pipeline_item/3,                        % :Data, :Steps, -Item
            pipeline_item/4,                        % :Data, :Steps, -Item, +Options
            pipeline_explain/2,                     % :Data, :Steps
            pipeline_explain/3,                     % :Data, :Steps, +Options
            pipeline_save/2,                        % +Name, :Pipeline
            pipeline_save/3,                        % +Name, :Pipeline, -Version
            pipeline_saved/2,                       % ?Name, ?Version
            pipeline_replay/2,                      % +Run, -Verdict
            pipeline_uncache/0,
            item_types/1                            % :Declaration
          ]).
:- use_module('prolog_mr/base/version', []).
:- use_module('prolog_mr/cluster/communicator').
:- use_module('prolog_mr/job/map', [map/5]).
:- use_module('prolog_mr/base/messages', []).
:- use_module('prolog_mr/base/process', [this_rank/1]).
:- use_module('prolog_mr/job/reducers', [declare_partial/1]).
:- use_module('prolog_mr/job/calls').
:- autoload('prolog_mr/search/queries',
            [ search_aggregate_all/4, search_findall/4, search_forall/3, search_include/4,
              search_minimum/3, search_once/2
            ]).
:- autoload('prolog_mr/files/table_facts', [table_facts/2]).
:- autoload('prolog_mr/shuffle/keyed', [by_key/5]).

:- meta_predicate
    create_communicator(+, +, :),
    map_reduce_call(+, 2, 2, :),
    map_reduce_call(+, 2, 2, :, 0),
    map_reduce_get_result(+, -, 0),
    map_reduce_get_result_nonblocking(+, -, 0),
    send_script(+, 0),
    map_reduce(2, 2, :, -),
    map_reduce(2, 2, :, -, +),
    map_reduce_maplist(2, :, -),
    map_reduce_maplist(2, :, -, +),
    map_reduce_by_key(2, 2, :, -),
    map_reduce_by_key(2, 2, :, -, :),
    map_reduce_findall(?, 0, -),
    map_reduce_findall(?, 0, -, +),
    map_reduce_aggregate_all(?, 0, -),
    map_reduce_aggregate_all(?, 0, -, +),
    map_reduce_once(0),
    map_reduce_once(0, +),
    map_reduce_forall(0, 0),
    map_reduce_forall(0, 0, +),
    map_reduce_include(1, :, -),
    map_reduce_include(1, :, -, +),
    map_reduce_minimum(?, 0),
    map_reduce_minimum(?, 0, +),
    partial_reducer(:),
    load_table(:, +),
    load_table(:, +, +),
    pipeline(:, :, -),
    pipeline(:, :, -, +),
    pipeline_item(:, :, -),
    pipeline_item(:, :, -, +),
    pipeline_explain(:, :),
    pipeline_explain(:, :, +),
    pipeline_save(+, :),
    pipeline_save(+, :, -),
    item_types(:).

/** <module> MapReduce across threads and machines

A job's result is that of the sequential program

    maplist(Map, Items, Values), call(Reduce, Values, Result)

whatever the number of workers and processes, the schedule, or the faults
on the way. docs/prolog.md is the reference.
*/

%!  init_interface is det.
%!  init_interface(+Options:list) is det.
%
%   Joins or starts the other processes. Under `mpiexec` it returns on rank
%   0 only; the other ranks serve until the end, then exit. Options:
%
%     - processes(+Count): start the missing processes. The count of an
%       outside launcher wins
%     - hosts(+Hosts): start them on these hosts, by default one on each
%     - workers(+Count): the workers per process in `auto` communicators

init_interface :-
    init_interface([]).

init_interface(Options) :-
    start_interface(Options).

%!  end_interface is det.
%
%   Cancels all jobs, deletes all communicators and ends the other processes.

end_interface :-
    forall(communicator(Name, _, _), drop_call(Name)),
    stop_interface.

%!  create_communicator(+Name:atom, +Resources) is det.
%!  create_communicator(+Name:atom, +Resources, :DataFile) is det.
%
%   Resources is `auto` or a list of `Rank-Workers`. DataFile, a Prolog file
%   or a list of them, is loaded once per process.
%
%   @error data_file(Location, Rank, Message) if a file does not load whole.
%   @error data_file_in_use(File, What, Other) if it would redefine
%   predicates under another communicator.

create_communicator(Name, Resources) :-
    create(Name, Resources, []).

create_communicator(Name, Resources, DataFile) :-
    create(Name, Resources, DataFile).

%!  delete_communicator(+Name:atom) is det.
%
%   Cancels its job, if it has one.

delete_communicator(Name) :-
    map_reduce_cancel(Name),
    drop_call(Name),
    delete(Name).

%!  communicator_property(?Name:atom, ?Property) is nondet.
%
%   Property is teams(Pairs), workers(Total), data_files(Files), or for each
%   team sockets(Rank, List), items(Rank, Count), busy_time(Rank, Seconds)
%   and steals(Rank, Count).

communicator_property(Name, Property) :-
    property(Name, Property).

%!  map_reduce_call(+Name:atom, :Map, :Reduce, :Data) is det.
%!  map_reduce_call(+Name:atom, :Map, :Reduce, :Data, :PreScript) is det.
%
%   Runs PreScript as send_script/2 does, starts the job, and returns.
%
%   @error permission_error(call, communicator, Name) while the result of
%   an earlier call has not been retrieved.

map_reduce_call(Name, Map, Reduce, Data) :-
    start_call(Name, Map, Reduce, Data, true).

map_reduce_call(Name, Map, Reduce, Data, PreScript) :-
    start_call(Name, Map, Reduce, Data, PreScript).

%!  map_reduce_get_result(+Name:atom, -Result) is det.
%!  map_reduce_get_result(+Name:atom, -Result, :PostScript) is det.
%!  map_reduce_get_result_nonblocking(+Name:atom, -Result) is semidet.
%!  map_reduce_get_result_nonblocking(+Name:atom, -Result, :PostScript) is semidet.
%
%   Retrieves the result of the last call, or raises its error; either
%   happens once. PostScript runs after a result. The non-blocking forms
%   fail until the job is over.

map_reduce_get_result(Name, Result) :-
    call_result(Name, true, true, Result).

map_reduce_get_result(Name, Result, PostScript) :-
    call_result(Name, true, PostScript, Result).

map_reduce_get_result_nonblocking(Name, Result) :-
    call_result(Name, false, true, Result).

map_reduce_get_result_nonblocking(Name, Result, PostScript) :-
    call_result(Name, false, PostScript, Result).

%!  map_reduce_cancel(+Name:atom) is det.
%
%   Stops the job on Name, if there is one. Whoever waits for it, or
%   retrieves its result, gets job_cancelled(Name). A new call may follow at once.

map_reduce_cancel(Name) :-
    existing(Name, _, _),
    cancel_call(Name).

%!  send_script(+Name:atom, :Goal) is det.
%
%   Runs Goal once in each process that has a team in Name.
%
%   @error script_failed(Goal)

send_script(Name, Goal) :-
    script_on(Name, Goal).

%!  map_reduce(:Map, :Reduce, :Data, -Result) is det.
%!  map_reduce(:Map, :Reduce, :Data, -Result, +Options:list) is det.
%!  map_reduce_maplist(:Map, :Data, -Values:list) is det.
%!  map_reduce_maplist(:Map, :Data, -Values:list, +Options:list) is det.
%
%   An exception in Map is raised here, as the same term; of several, the
%   earliest item's. Options:
%
%     - communicator(+Name): by default `default`, over all processes and cores
%     - partial(+Boolean): Reduce is associative and accepts its own results
%     - on_failure(+Action): `error`, the default, or `skip`
%     - chunk_size(+Count): in place of sizes that adapt
%     - time_limit(+Seconds), item_time_limit(+Seconds)
%     - checkpoint(+Directory): resume from there after a crash
%     - needs(+List): more code to send, as `Module:Goal` or module(Module)
%
%   @error map_failed(Map, Item), reduce_failed(Reduce)

map_reduce(Map, Reduce, Data, Result) :-
    map_reduce(Map, Reduce, Data, Result, []).

map_reduce(Map, Reduce, Data, Result, Options) :-
    map(Map, Reduce, Data, Options, Result).

map_reduce_maplist(Map, Data, Values) :-
    map_reduce_maplist(Map, Data, Values, []).

map_reduce_maplist(Map, Data, Values, Options) :-
    map(Map, none, Data, Options, Values).

%!  map_reduce_by_key(:Map, :Reduce, :Data, -Pairs:list(pair)) is det.
%!  map_reduce_by_key(:Map, :Reduce, :Data, -Pairs:list(pair), :Options) is det.
%
%   Every solution of call(Map, Item, Key-Value) is emitted. Pairs has
%   `Key-Reduced` in standard order of keys. See docs/keyed.md.

map_reduce_by_key(Map, Reduce, Data, Pairs) :-
    by_key(Map, Reduce, Data, Pairs, []).

map_reduce_by_key(Map, Reduce, Data, Pairs, Options) :-
    by_key(Map, Reduce, Data, Pairs, Options).

%!  map_reduce_findall(?Template, :Goal, -List:list) is semidet.
%!  map_reduce_findall(?Template, :Goal, -List:list, +Options:list) is semidet.
%!  map_reduce_aggregate_all(+Spec, :Goal, -Result) is semidet.
%!  map_reduce_aggregate_all(+Spec, :Goal, -Result, +Options:list) is semidet.
%!  map_reduce_once(:Goal) is semidet.
%!  map_reduce_once(:Goal, +Options:list) is semidet.
%!  map_reduce_forall(:Condition, :Action) is semidet.
%!  map_reduce_forall(:Condition, :Action, +Options:list) is semidet.
%!  map_reduce_include(:Test, :Data, -Items:list) is semidet.
%!  map_reduce_include(:Test, :Data, -Items:list, +Options:list) is semidet.
%
%   Each is the built-in without the prefix: the same solutions, order, bindings, failure and
%   earliest error. A pure goal is split over the workers, and any other runs in the caller.
%   Options are communicator(Name) and time_limit(Seconds). See docs/searches.md.

map_reduce_findall(Template, Goal, List) :-
    search_findall(Template, Goal, List, []).

map_reduce_findall(Template, Goal, List, Options) :-
    search_findall(Template, Goal, List, Options).

map_reduce_aggregate_all(Spec, Goal, Result) :-
    search_aggregate_all(Spec, Goal, Result, []).

map_reduce_aggregate_all(Spec, Goal, Result, Options) :-
    search_aggregate_all(Spec, Goal, Result, Options).

map_reduce_once(Goal) :-
    search_once(Goal, []).

map_reduce_once(Goal, Options) :-
    search_once(Goal, Options).

map_reduce_forall(Condition, Action) :-
    search_forall(Condition, Action, []).

map_reduce_forall(Condition, Action, Options) :-
    search_forall(Condition, Action, Options).

map_reduce_include(Test, Data, Items) :-
    search_include(Test, Data, Items, []).

map_reduce_include(Test, Data, Items, Options) :-
    search_include(Test, Data, Items, Options).

%!  map_reduce_minimum(?Cost, :Goal) is semidet.
%!  map_reduce_minimum(?Cost, :Goal, +Options:list) is semidet.
%!  map_reduce_bound(-Bound) is det.
%
%   Binds Goal to the first of its solutions with the lowest Cost. Inside Goal, only a solution
%   with Cost < Bound can still win, so Goal may drop the others. Bound is `inf` at first, and
%   outside such a search.

map_reduce_minimum(Cost, Goal) :-
    search_minimum(Cost, Goal, []).

map_reduce_minimum(Cost, Goal, Options) :-
    search_minimum(Cost, Goal, Options).

map_reduce_bound(Bound) :-
    nb_getval(prolog_mr_bound, Bound).

:- multifile user:exception/3, system:goal_expansion/2.
:- dynamic user:exception/3, system:goal_expansion/2.

user:exception(undefined_global_variable, prolog_mr_bound, retry) :-
    nb_setval(prolog_mr_bound, inf).

% A search reads its bound at every node, where one more call shows.
system:goal_expansion(map_reduce_bound(Bound), nb_getval(prolog_mr_bound, Bound)) :-
    prolog_load_context(module, Module),
    predicate_property(Module:map_reduce_bound(_), imported_from(prolog_mr)).

%!  partial_reducer(:Indicator) is det.
%
%   Declares that a reducer is associative and accepts its own results.

partial_reducer(Indicator) :-
    declare_partial(Indicator).

%!  map_reduce_rank(-Rank:nonneg) is det.
%
%   Rank is that of the process which runs this goal.

map_reduce_rank(Rank) :-
    this_rank(Rank).

%!  load_table(:Name, +Files) is det.
%!  load_table(:Name, +Files, +Options) is det.
%
%   The rows of table(Files, Options) become the facts of Name. See docs/tables.md.

load_table(Name, Files) :-
    load_table(Name, Files, []).

load_table(Name, Files, Options) :-
    table_facts(Name, table(Files, Options)).

%!  pipeline(:Data, :Steps:list, -Result) is semidet.
%!  pipeline(:Data, :Steps:list, -Result, +Options:list) is semidet.
%
%   Result is the list of items after Steps, or what their ending gives. Mistakes in Steps are
%   raised before any goal is called. docs/pipelines.md lists the steps and the options.

pipeline(Data, Steps, Result) :-
    pipeline(Data, Steps, Result, []).

pipeline(Data, Steps, Result, Options) :-
    pipelines(pipeline(Data, Steps, Result, Options)).

%!  pipeline_item(:Data, :Steps:list, -Item) is nondet.
%!  pipeline_item(:Data, :Steps:list, -Item, +Options:list) is nondet.
%
%   Item is each item after Steps in turn. They are computed as they are asked for.

pipeline_item(Data, Steps, Item) :-
    pipeline_item(Data, Steps, Item, []).

pipeline_item(Data, Steps, Item, Options) :-
    pipelines(pipeline_item(Data, Steps, Item, Options)).

%!  pipeline_explain(:Data, :Steps:list) is det.
%!  pipeline_explain(:Data, :Steps:list, +Options:list) is det.
%
%   Prints the plan before and after optimisation. With run(true) it also runs the pipeline, and
%   shows the rows after each step. html(File) writes a page, and text(String) replaces printing.

pipeline_explain(Data, Steps) :-
    pipeline_explain(Data, Steps, []).

pipeline_explain(Data, Steps, Options) :-
    pipelines(pipeline_explain(Data, Steps, Options)).

%!  pipeline_save(+Name:atom, :Pipeline) is det.
%!  pipeline_save(+Name:atom, :Pipeline, -Version:positive_integer) is det.
%!  pipeline_saved(?Name:atom, ?Version:positive_integer) is nondet.
%
%   Stores Pipeline with the code that it needs; and enumerates what is stored. A list of steps is
%   later used as the step saved(Name), and pipeline(Data, Steps) as the Data saved(Name).

pipeline_save(Name, Pipeline) :-
    pipeline_save(Name, Pipeline, _).

pipeline_save(Name, Pipeline, Version) :-
    pipelines(pipeline_save(Name, Pipeline, Version)).

pipeline_saved(Name, Version) :-
    pipelines(pipeline_saved(Name, Version)).

%!  pipeline_replay(+Run:positive_integer, -Verdict) is det.
%
%   Runs a recorded run again, with its recorded code. Verdict is replay(Result, Changes): whether
%   the result `matches` or `differs`, and which inputs have changed.

pipeline_replay(Run, Verdict) :-
    pipelines(pipeline_replay(Run, Verdict)).

%!  pipeline_uncache is det.
%
%   Frees the results that `cache` steps have kept.

pipeline_uncache :-
    pipelines(pipeline_uncache).

%!  item_types(:Declaration) is det.
%
%   Declares the types that a goal takes and gives, so that a pipeline whose steps do not fit is
%   refused before it runs. See docs/pipelines.md.

item_types(Declaration) :-
    pipelines(item_types(Declaration)).

% The pipeline's predicates have the same names as these, so autoload/2 cannot import them.
:- dynamic pipelines_loaded/0.

pipelines(Goal) :-
    (   pipelines_loaded
    ->  true
    ;   module_property(prolog_mr, file(Here)),
        absolute_file_name('prolog_mr/pipeline/pipeline', File, [relative_to(Here)]),
        use_module(File, []),
        assertz(pipelines_loaded)
    ),
    call(prolog_mr_pipeline:Goal).
