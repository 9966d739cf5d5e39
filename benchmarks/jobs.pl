:- module(bench_jobs, [square/2, burn/2]).
:- use_module(library(prolog_mr)).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [sum_list/2]).
:- use_module(library(thread), [concurrent_maplist/3]).

/** <module> The Prolog side of benchmarks/jobs.py
*/

:- public seconds/5.

square(X, Y) :- Y is X*X.

burn(Rounds, Rounds) :- forall(between(1, Rounds, X), _ is X*X).

%!  seconds(+Way, +Map:atom, +Items:list, +Times:positive_integer, -Seconds:float) is det.

seconds(Way, Map, Items, Times, Seconds) :-
    get_time(Start),
    forall(between(1, Times, _), sum(Way, Map, Items, _)),
    get_time(End),
    Seconds is (End - Start) / Times.

sum(sequential, Map, Items, Sum) => maplist(Map, Items, Values), sum_list(Values, Sum).
sum(concurrent, Map, Items, Sum) => concurrent_maplist(Map, Items, Values), sum_list(Values, Sum).
sum(ours, Map, Items, Sum) => map_reduce(Map, sum_list, Items, Sum).
sum(workers, Map, Items, Sum) => map_reduce(Map, sum_list, Items, Sum, [on_failure(error)]).
