:- module(prolog_mr_map,
          [ map/5,                      % +Map, +Reduce, +Data, +Options, -Result
            prepare_map/5,              % +Map, +Reduce, +Data, +Options, -Prepared
            run_map/2,                  % +Prepared, -Result
            discard_map/1               % +Prepared
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(error), [must_be/2]).
:- use_module(library(lists), [append/3]).
:- use_module(library(option), [option/2, option/3]).
:- use_module('../base/options', [check_options/2]).
:- use_module('../base/ownership', [our_module/1]).
:- use_module('../base/swi', [term_cells/2]).
:- use_module('../program/reach', [reach_has/2, reachable/2]).
:- use_module('../team/batches', [closure_batch/3]).
:- use_module('../team/chunks', [chunks_width/2]).
:- use_module(bindings).
:- use_module(job).
:- use_module(plan, [as_called/2, discard_plan/1]).
:- use_module(reducers).
:- use_module(reservation, [comm_in_place/1, explain_once/1, option_teams/2]).
:- use_module(tiny_jobs).
:- autoload(in_order, [map_in_order/5]).
:- autoload(keeper, [must_be_kept/1]).
:- autoload(resume, [resuming/7]).

:- meta_predicate map(2, +, :, +, -).

/** <module> The plain job: map every item, then reduce once

Its task is map(Call, OnFailure, Kind, Reduce, Watch), with Kind as in reducers.pl, and Call and
Watch as in bindings.pl. A slice's value is values(List), or partial(Value) if a worker has
reduced it. A prepared job is a dict with the arguments of map/5, its `plan` and its `bindings`.
*/

%!  map(+Map, +Reduce, +Data, +Options:list, -Result) is det.
%
%   Map, Reduce and Data are module-qualified. With Reduce `none`, Result is the list of values.

map(Map, Reduce, Data, Options, Result) :-
    (   tiny_values(Map, Data, Options, Values)
    ->  (   Reduce == none
        ->  Result = Values
        ;   reduce(Reduce, Values, Result)
        )
    ;   check_options(map, Options),
        prepare(Map, Reduce, Data, Options, Prepared),
        run(Prepared, Result)
    ).

%!  prepare_map(+Map, +Reduce, +Data, +Options:list, -Prepared:dict) is det.
%!  run_map(+Prepared:dict, -Result) is det.
%!  discard_map(+Prepared:dict) is det.
%
%   map/5 for a caller that goes on meanwhile. Any thread may run what another has prepared, and
%   sees the program as it was then. What is not run must be discarded.

prepare_map(Map, Reduce, Data, Options, Prepared) :-
    check_options(map, Options),
    prepare(Map, Reduce, Data, [background([closure(Reduce, 2)])|Options], Prepared).

run_map(Prepared, Result) :-
    get_dict(plan, Prepared, Plan),
    call_cleanup(( run(Prepared, Result),
                   forall(( get_dict(keeper, Plan, Keeper), Keeper \== none ), must_be_kept(Keeper))
                 ),
                 discard_plan(Plan)),
    !.

discard_map(Prepared) :-
    get_dict(plan, Prepared, Plan),
    discard_plan(Plan).

prepare(Map, Reduce, Data, Given, Prepared) :-
    closure_indicator(Map, 2, Indicator),
    option(on_failure(OnFailure), Given, error),
    must_be(oneof([error, skip]), OnFailure),
    call_and_data(Map, Indicator, Data, Call, Items, Bindings, CallOptions),
    (   Reduce == none
    ->  Kind = whole
    ;   reducer_kind(Reduce, Given, Kind0),
        (   Items == Data
        ->  Kind = Kind0
        ;   Kind = whole
        )
    ),
    option(needs(Needs0), Given, []),
    (   Kind == partial
    ->  Needs = [closure(Map, 2), closure(Reduce, 2)|Needs0],
        isolated(Reduce, 2, Partial)
    ;   Needs = [closure(Map, 2)|Needs0],
        Partial = none
    ),
    append([needs(Needs), map(Indicator), resumable(true)|CallOptions], Given, Options),
    option_teams(Options, Teams),
    (   Bindings == entangled
    ->  Watch = none
    ;   bindings_watch(Bindings, Watch)
    ),
    prepare_job(Teams, map(Call, OnFailure, Kind, Partial, Watch), Items, Options, Plan),
    Prepared = map{ map:Map, reduce:Reduce, data:Data, options:Options, plan:Plan,
                    bindings:Bindings }.

% Our own closures expect each item to get a copy. Comparing a large one takes time after each slice.
call_and_data(Map, Module:_, Data, Call, Items, Bindings, Options), our_module(Module) =>
    isolated(Map, 2, Call),
    Items = Data,
    Bindings = bindings(none, [], none),
    Options = [trusted(true)].
call_and_data(Map, _, Data, Call, Items, Bindings, Options) =>
    reachable([closure(Map, 2)], Reach),
    (   reach_has(Reach, mutation)
    ->  Mutates = true,
        term_cells(Map, Cells),
        Seconds is max(0.01, Cells * 1.0e-7),
        Options = [slice_seconds(Seconds)]
    ;   Mutates = false,
        Options = []
    ),
    (   watch_map(Map, Mutates, Data, Call, Items, Bindings)
    ->  true
    ;   Call-Items-Bindings = Map-Data-entangled
    ).

run(Prepared, Result) :-
    _{map:Map, reduce:Reduce, data:Data, options:Options, plan:Plan} :< Prepared,
    (   option(checkpoint(Directory), Options)
    ->  plan_task(Plan, map(_, OnFailure, Kind, _, _), _, _),
        resuming(Directory, Plan, map(Map, OnFailure, Kind, Reduce), Data, Options, Journals,
                 map_and_reduce(Prepared, Journals, Result0))
    ;   map_and_reduce(Prepared, []-[], Result0)
    ),
    Result = Result0.

map_and_reduce(Prepared, Journals, Result) :-
    _{reduce:Reduce, options:Options, plan:Plan} :< Prepared,
    with_communicator(Options, Comm, map_values(Comm, Prepared, Journals, Kind, Values)),
    (   Reduce == none
    ->  Result = Values
    ;   Kind == exact(length)
    ->  exact_partial(sum, Values, Result)
    ;   as_called(Plan, reduce(Reduce, Values, Result))
    ).

% Values has an element for each item, or with a Kind other than `whole` for some runs of them.
map_values(Comm, Prepared, Journals, Kind, Values) :-
    _{map:Map, data:Data, options:Options, plan:Plan, bindings:Bindings} :< Prepared,
    (   Bindings == entangled
    ->  Kind-Mapped-End = whole-[]-0
    ;   slices(Comm, Prepared, Journals, Kind, Slices, End),
        flatten_slices(Slices, Values0),
        adopt_values(Bindings, Values0, Mapped)
    ),
    (   var(End)
    ->  Values = Mapped
    ;   explain_once(in_order(entangled)),
        as_called(Plan, map_in_order(Map, Data-Plan, End, Options, Later)),
        (   Kind == exact(length)
        ->  length(Later, Count),
            append(Mapped, [Count], Values)
        ;   append(Mapped, Later, Values)
        )
    ).

slices(Comm, Prepared, First-Second, Kind, Slices, End) :-
    _{map:Map, options:Options, plan:Plan, bindings:Bindings} :< Prepared,
    plan_task(Plan, map(Call, OnFailure, Kind0, Reduce, Watch), Task, Ordered),
    (   Kind0 == whole
    ->  Merging = Options
    ;   Merging = [merge(prolog_mr_map:merge(Kind0, Reduce))|Options]
    ),
    append(First, [stop_on(prolog_mr(entangled), End0)|Merging], Options1),
    run_noting_duration(Comm, Map, Plan, Options1, Slices0),
    (   reduced_too_soon(Slices0)
    ->  Kind = whole,
        Task = map(Call, OnFailure, whole, none, Watch),
        append(Second, [stop_on(prolog_mr(entangled), End), silent(true)|Options], Options2),
        run_plan(Comm, Ordered, Options2, Slices1)
    ;   Kind-Slices1-End = Kind0-Slices0-End0
    ),
    maplist(adopt_slice(Bindings), Slices1, Slices).

run_noting_duration(Comm, Map, Plan, Options, Slices) :-
    (   _{chunks:Chunks, reach:Reach} :< Plan,
        \+ reach_has(Reach, impure),
        \+ comm_in_place(Comm)
    ->  run_plan(Comm, Plan, [busy_time(Seconds)|Options], Slices),
        chunks_width(Chunks, Items),
        note_duration(Map, Reach, Items, Seconds)
    ;   run_plan(Comm, Plan, Options, Slices)
    ).

plan_task(Plan0, Old, New, Plan) :-
    get_dict(order, Plan0, Order0),
    get_dict(task, Order0, Module:Old),
    put_dict(task, Order0, Module:New, Order),
    put_dict(order, Plan0, Order, Plan).

% Integers were added up apart from a float that comes before them.
reduced_too_soon([Slice|Slices]) :-
    (   ( Slice = values([_|_]) ; Slice = with(_, values(_)) )
    ->  memberchk(partial(_), Slices)
    ;   reduced_too_soon(Slices)
    ).

flatten_slices([], []).
flatten_slices([Slice|Slices], Values) :-
    (   Slice = values(Own)
    ->  append(Own, Rest, Values)
    ;   Slice = partial(Value),
        Values = [Value|Rest]
    ),
    flatten_slices(Slices, Rest).

:- public merge/5, task_batch/3, task_step/6, task_open/3, task_close/3, task_flush/1.

merge(_, _, values([]), Slice, Slice) :- !.
merge(_, _, Slice, values([]), Slice) :- !.
merge(partial, Reduce, partial(A), partial(B), partial(Value)) :-
    reduce(Reduce, [A, B], Value).
merge(exact(Operation), _, partial(A), partial(B), partial(Value)) :-
    (   Operation == length
    ->  Value is A + B
    ;   exact_partial(Operation, [A, B], Value)
    ).

task_batch(map(Map, OnFailure, Kind, Reduce, none), Batch,
           map(Then, OnFailure, Kind, Reduce, none)) :-
    closure_batch(Map, Batch, Then).

task_step(map(Map, OnFailure, _, _, _), Bindings, Item, Values-Tail0, Values-Tail, Body) :-
    closure_call(Map, [Item, Value], Bindings, Goal),
    (   OnFailure == skip
    ->  Body = ( Goal -> Tail0 = [Value|Tail] ; Tail0 = Tail )
    ;   Body = Goal,
        Tail0 = [Value|Tail]
    ).

task_open(_, _, Values-Values).

task_close(map(_, _, Kind, Reduce, Watch), Values-[], Checked) :-
    (   Values \== [],
        (   Kind = exact(Operation)
        ->  exact_partial(Operation, Values, Value)
        ;   Kind == partial,
            reduce(Reduce, Values, Value)
        )
    ->  Slice = partial(Value)
    ;   Slice = values(Values)
    ),
    checked_slice(Watch, Slice, Checked).

task_flush(_).
