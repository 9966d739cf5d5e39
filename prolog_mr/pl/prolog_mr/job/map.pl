:- module(prolog_mr_map,
          [ map/5,                      % +Map, +Reduce, +Data, +Options, -Result
            prepare_map/5,              % +Map, +Reduce, +Data, +Options, -Prepared
            run_map/2                   % +Prepared, -Result
          ]).
:- use_module(library(error), [must_be/2]).
:- use_module(library(lists), [append/3]).
:- use_module(library(option), [option/2, option/3]).
:- use_module('../team/chunks', [chunks_width/2]).
:- use_module(job).
:- use_module(tiny_jobs).
:- use_module('../program/reach', [reach_has/2]).
:- use_module(reducers).
:- use_module(reservation, [comm_in_place/1, option_teams/2]).
:- autoload(resume, [resuming/7]).

:- meta_predicate map(2, +, :, +, -).

/** <module> The plain job: map every item, then reduce once

Its task is map(Map, OnFailure, Kind, Reduce), Kind being as in reducers.pl.
A slice's value is values(List), or partial(Value) if a worker has reduced it.
*/

%!  map(+Map, +Reduce, +Data, +Options:list, -Result) is det.
%!  prepare_map(+Map, +Reduce, +Data, +Options:list, -Prepared) is det.
%!  run_map(+Prepared, -Result) is det.
%
%   Map, Reduce and Data are module-qualified. With Reduce `none`, Result
%   is the list of values. Any thread may run what another has prepared.

map(Map, Reduce, Data, Options, Result) :-
    (   quick_values(Map, Data, Options, Values)
    ->  (   Reduce == none
        ->  Result = Values
        ;   reduce(Reduce, Values, Result)
        )
    ;   prepare_map(Map, Reduce, Data, Options, Prepared),
        run_map(Prepared, Result)
    ).

prepare_map(Map, Reduce, Data, Options0, prepared(Plan, Reduce, Data, Options)) :-
    must_be(list, Options0),
    closure_indicator(Map, 2, Indicator),
    option(on_failure(OnFailure), Options0, error),
    must_be(oneof([error, skip]), OnFailure),
    (   Reduce == none
    ->  Kind = whole
    ;   reducer_kind(Reduce, Options0, Kind)
    ),
    option(needs(Needs0), Options0, []),
    (   Kind == partial
    ->  Needs = [closure(Map, 2), closure(Reduce, 2)|Needs0],
        isolated(Reduce, 2, Partial)
    ;   Needs = [closure(Map, 2)|Needs0],
        Partial = none
    ),
    Options = [needs(Needs), map(Indicator), resumable(true)|Options0],
    isolated(Map, 2, Isolated),
    option_teams(Options, Teams),
    prepare_job(Teams, map(Isolated, OnFailure, Kind, Partial), Data, Options, Plan).

run_map(prepared(Plan, Reduce, Data, Options), Result) :-
    (   option(checkpoint(Directory), Options)
    ->  resuming(Directory, Plan, Reduce, Data, Options, Journals,
                 map_and_reduce(Plan, Reduce, Options, Journals, Result0))
    ;   map_and_reduce(Plan, Reduce, Options, []-[], Result0)
    ),
    Result = Result0.

map_and_reduce(Plan, Reduce, Options, Journals, Result) :-
    with_communicator(Options, Comm, slice_values(Comm, Plan, Options, Journals, Kind, Slices)),
    flatten_slices(Slices, Values),
    (   Reduce == none
    ->  Result = Values
    ;   Kind == exact(length)
    ->  exact_partial(sum, Values, Result)
    ;   reduce(Reduce, Values, Result)
    ).

slice_values(Comm, Plan, Options, First-Second, Kind, Slices) :-
    plan_task(Plan, map(Map, OnFailure, Kind0, Reduce), Task, Ordered),
    (   Kind0 == whole
    ->  Merging = Options
    ;   Merging = [merge(prolog_mr_map:merge(Kind0, Reduce))|Options]
    ),
    append(First, Merging, Options1),
    run_noting_duration(Comm, Map, Plan, Options1, Slices0),
    (   reduced_too_soon(Slices0)
    ->  Kind = whole,
        Task = map(Map, OnFailure, whole, none),
        append(Second, Options, Options2),
        run_plan(Comm, Ordered, Options2, Slices)
    ;   Kind = Kind0,
        Slices = Slices0
    ).

run_noting_duration(Comm, Map, Plan, Options, Slices) :-
    (   Plan = plan(_, Chunks, Reach, _, _),
        \+ reach_has(Reach, impure),
        \+ comm_in_place(Comm)
    ->  run_plan(Comm, Plan, [busy_time(Seconds)|Options], Slices),
        chunks_width(Chunks, Items),
        note_duration(Map, Reach, Items, Seconds)
    ;   run_plan(Comm, Plan, Options, Slices)
    ).

plan_task(plan(Spec0, Chunks, Reach, Others, Epoch), Old, New,
          plan(Spec, Chunks, Reach, Others, Epoch)) :-
    Spec0 = spec(Module:Old, Environment, Settings, Limit, Posts),
    Spec = spec(Module:New, Environment, Settings, Limit, Posts).

% Integers were added up apart from a float that comes before them.
reduced_too_soon([Slice|Slices]) :-
    (   Slice = values([_|_])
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

:- public merge/5, task_step/6, task_open/3, task_close/3, task_flush/1.

merge(_, _, values([]), Slice, Slice) :- !.
merge(_, _, Slice, values([]), Slice) :- !.
merge(partial, Reduce, partial(A), partial(B), partial(Value)) :-
    reduce(Reduce, [A, B], Value).
merge(exact(Operation), _, partial(A), partial(B), partial(Value)) :-
    (   Operation == length
    ->  Value is A + B
    ;   exact_partial(Operation, [A, B], Value)
    ).

task_step(map(Map, OnFailure, _, _), Bindings, Item, Values-Tail0, Values-Tail, Body) :-
    closure_call(Map, [Item, Value], Bindings, Goal),
    (   OnFailure == skip
    ->  Body = ( Goal -> Tail0 = [Value|Tail] ; Tail0 = Tail )
    ;   Body = Goal,
        Tail0 = [Value|Tail]
    ).

task_open(_, _, Values-Values).

task_close(map(_, _, Kind, Reduce), Values-[], Slice) :-
    (   Values \== [],
        (   Kind = exact(Operation)
        ->  exact_partial(Operation, Values, Value)
        ;   Kind == partial,
            reduce(Reduce, Values, Value)
        )
    ->  Slice = partial(Value)
    ;   Slice = values(Values)
    ).

task_flush(_).
