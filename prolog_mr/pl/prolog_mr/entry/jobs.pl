:- module(prolog_mr_python_api, []).
:- use_module('../../prolog_mr').
:- use_module('../job/map', [discard_map/1, map/5, prepare_map/5, run_map/2]).
:- use_module('../job/reducers', [closure_indicator/3, reducer_kind/3]).
:- use_module('../base/origin', [error_origin/2, throw_from/2]).
:- use_module('../base/process', [process_count/1]).
:- use_module('../team/team', [in_place/0]).
:- use_module('../python/seals', [opened_closure/2]).
:- autoload(keyed, [by_python_key/5]).

/** <module> The public predicates in the shape that prolog_mr.bridge calls

The result comes last. Goals and data are relative to module `user`.
*/

:- public
    init/2, end/1, create/4, delete/2, cancel/2, script/3, properties/2, job/6, by_key/6,
    prepare/6, run/2, discard/2, in_job/1.

init(Options, Count) :-
    init_interface(Options),
    process_count(Count).

end(true) :- end_interface.
create(Name, Resources, Files, true) :- create_communicator(Name, Resources, user:Files).
delete(Name, true) :- delete_communicator(Name).
cancel(Name, true) :- map_reduce_cancel(Name).
script(Name, Goal, true) :- send_script(Name, user:Goal).

properties(Name, Properties) :-
    findall(Property, communicator_property(Name, Property), Properties).

%   Sealed says that the items or the map's values may hold the seals of python/seals.pl.

job(Map0, Reduce0, Data, Sealed, Options0, Result) :-
    opened_job(Sealed, Map0-Reduce0-Options0, Map-Reduce-Options),
    naming(Map0, map(Map, Reduce, user:Data, Options, Result)).

by_key(Map, Reduce, Data, @(false), Options, Pairs) =>
    map_reduce_by_key(Map, Reduce, user:Data, Pairs, user:Options).
by_key(Map, Reduce, Data, @(true), Options, Pairs) =>
    by_python_key(Map, Reduce, user:Data, Options, Pairs).

opened_job(@(false), Job0, Job) =>
    Job = Job0.
opened_job(@(true), Map0-Reduce0-Options0, Job) =>
    Job = Map-Reduce-[needs(Needs)|Options],
    (   Reduce0 == none
    ->  Kind = none
    ;   reducer_kind(Reduce0, Options0, Kind)
    ),
    opened_map(Map0, Kind, Map),
    (   memberchk(Kind, [whole, partial])
    ->  opened_closure(Reduce0, Reduce)
    ;   Reduce = Reduce0
    ),
    (   Kind == partial
    ->  Options = [partial(true)|Options0],
        Needs = [closure(Map0, 2), closure(Reduce0, 2)]
    ;   Options = Options0,
        Needs = [closure(Map0, 2)]
    ).

% A library reducer must get views. Through call/3, the map still counts as the user's.
opened_map(prolog_mr_python:python(Key, Text, Use, _), exact(_), Map) =>
    Map = prolog_mr_python:python(Key, Text, Use, viewed).
opened_map(prolog_mr_python:Closure, _, Map) =>
    Map = prolog_mr_python:Closure.
opened_map(Goal, exact(_), Map) =>
    Map = user:call(prolog_mr_seals:viewing(Goal)).
opened_map(Goal, _, Map) =>
    Map = user:call(prolog_mr_seals:opened(Goal)).

% An error names the user's map, and not what was wrapped around it.
naming(Map, Goal) :-
    Error = error(map_failed(user:call/3, Item), _),
    catch(Goal, Error,
          (   error_origin(Error, Origin),
              closure_indicator(Map, 2, Indicator),
              throw_from(error(map_failed(Indicator, Item), _), Origin)
          )).

% A submitted job is prepared at once, and waits in the database for its turn.
prepare(Map0, Reduce0, Data, Sealed, Options0, Reference) :-
    opened_job(Sealed, Map0-Reduce0-Options0, Map-Reduce-Options),
    prepare_map(Map, Reduce, user:Data, Options, Prepared),
    recordz(prolog_mr_submitted, Map0-Prepared, Reference).

run(Reference, Result) :-
    instance(Reference, Map-Prepared),
    naming(Map, run_map(Prepared, Result)).

discard(Reference, true) :-
    instance(Reference, _-Prepared),
    discard_map(Prepared),
    erase(Reference).

in_job(@(Inside)) :-
    (   in_place
    ->  Inside = true
    ;   Inside = false
    ).
