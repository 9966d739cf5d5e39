% on: threads, processes
:- encoding(utf8).
:- use_module(library(prolog_mr)).
:- use_module(library(prolog_mr/thread)).
:- use_module(library(lazy_lists)).

:- create_prolog_flag(prolog_mr_search_pace, 1.0, [type(float)]).

:- dynamic seen/1.

positive(X) :- X > 0.
label(X, Label) :- atom_concat('名🙂', X, Label).
product(X, Y, Z) :- Z is X * Y.
burn(N, done(N)) :- forall(between(1, N, X), X > 0).
square(X-Y) :- Y is X * X.

on_workers(Goal) :-
    aggregate_all(sum(N), communicator_property(default, items(_, N)), Before),
    once(Goal),
    aggregate_all(sum(N), communicator_property(default, items(_, N)), After),
    assertion(After > Before).

% The same, whether the caller or the workers do it.
pace :-
    (   communicator_property(default, workers(1))
    ->  init_interface([workers(2)])
    ;   true
    ),
    member(Pace, [1000.0, 0.04]),
    set_prolog_flag(prolog_mr_search_pace, Pace).

:- begin_tests(thread).

test(maplist, forall(pace)) :-
    numlist(1, 3000, Items),
    concurrent_maplist(positive, Items),
    \+ concurrent_maplist(positive, [0|Items]),
    maplist(label, Items, Labels),
    concurrent_maplist(label, Items, Found),
    assertion(Found == Labels),
    concurrent_maplist(label, Items, Labels),
    \+ concurrent_maplist(label, Items, [_]),
    maplist(product, Items, Items, Squares),
    concurrent_maplist(product, Items, Items, Products),
    assertion(Products == Squares),
    \+ concurrent_maplist(product, Items, [0|Items], _),
    \+ concurrent_maplist(product, [0|Items], Items, _).
test(slow_towards_the_end, Labels == Expected) :-
    set_prolog_flag(prolog_mr_search_pace, 1.0),
    findall(N, ( between(1, 5030, I), ( I > 5000 -> N = 100000 ; N = 0 ) ), Rounds),
    maplist(burn, Rounds, Expected),
    on_workers(concurrent_maplist(burn, Rounds, Labels)).
test(runs_on_the_workers) :-
    set_prolog_flag(prolog_mr_search_pace, 0.04),
    on_workers(concurrent_maplist([X, Y]>>(Y is X + 1), [1, 2], [2, 3])),
    on_workers(concurrent_forall(between(1, 9, Z), positive(Z))).
test(bindings, [forall(pace), [A, B, Shared, C, D] == [4, 9, x, 3, 8]]) :-
    concurrent_maplist(square, [2-A, 3-B]),
    concurrent_maplist(=(Shared), [x, x]),
    concurrent_maplist(product, [1, 2], [3, 4], [C, D]).
test(copies_that_disagree, [forall(pace), fail]) :- concurrent_maplist(=(_), [x, y]).
test(first_list_unbound, [forall(pace), Items == [1, 2]]) :-
    concurrent_maplist(succ, Items, [2, 3]).
test(lazy_list, [forall(pace), Next == [2, 3]]) :-
    lazy_findall(X, between(1, 2, X), Lazy),
    concurrent_maplist(succ, Lazy, Next).
test(error, [forall(pace), error(type_error(_, _))]) :- concurrent_maplist(positive, [1, a]).
test(forall, forall(pace)) :-
    concurrent_forall(between(1, 3000, X), positive(X), [threads(64)]),
    \+ concurrent_forall(between(1, inf, Y), Y < 3000).
test(and, [forall(pace), Found == [2-4, 4-16]]) :-
    findall(X-Y, concurrent_and(between(1, 5, X), ( X mod 2 =:= 0, Y is X * X )), Found).
test(and_endless, Found == [1000, 2000]) :-
    set_prolog_flag(prolog_mr_search_pace, 1.0),
    findall(X, limit(2, concurrent_and(between(1, inf, X), X mod 1000 =:= 0)), Found).
test(and_solutions_before_an_error, [forall(pace), Found == [1, 2, oops]]) :-
    findall(X, catch(concurrent_and(between(1, 5, X), ( X < 3 -> true ; throw(oops) )), X, true),
            Found).
test(side_effects_stay_here, [Seen == [1, 2, 3], cleanup(retractall(seen(_)))]) :-
    concurrent_forall(between(1, 3, X), assertz(seen(X))),
    setof(X, seen(X), Seen).
test(threads_run_together) :-
    message_queue_create(Queue),
    numlist(1, 8, Items),
    concurrent_forall(member(X, Items),
                      (   X < 8
                      ->  thread_get_message(Queue, go)
                      ;   forall(between(1, 7, _), thread_send_message(Queue, go))
                      ),
                      [threads(8)]).
test(the_rest_of_the_library, X-Y == 1-2) :-
    concurrent(2, [X = 1], []),
    first_solution(Y, [(repeat, fail), Y = 2], []).

:- end_tests(thread).
