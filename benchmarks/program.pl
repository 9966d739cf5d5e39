:- module(bench_program, []).
:- use_module(library(prolog_mr)).
:- use_module(library(assoc), [get_assoc/3, list_to_assoc/2]).
:- use_module(library(rbtrees), [list_to_rbtree/2, rb_lookup/3]).

/** <module> The Prolog side of benchmarks/program.py
*/

:- public seconds/2.
:- dynamic unrelated/1, row/2.

square(X, Y) :- Y is X*X.
in_assoc(Assoc, Key, Value) :- get_assoc(Key, Assoc, Value).
in_rbtree(Tree, Key, Value) :- rb_lookup(Key, Value, Tree).
in_table(Key, Value) :- ( row(Key, Value) -> true ; Value = none ).

%!  seconds(+Case:atom, -Seconds:float) is det.

seconds(assoc, Seconds) :-
    pairs(Pairs),
    list_to_assoc(Pairs, Assoc),
    each(1, map_reduce_maplist(in_assoc(Assoc), range(1, 500), _), Seconds).
seconds(rbtree, Seconds) :-
    pairs(Pairs),
    list_to_rbtree(Pairs, Tree),
    each(1, map_reduce_maplist(in_rbtree(Tree), range(1, 500), _), Seconds).
seconds(job, Seconds) :-
    each(2000, map_reduce_maplist(square, range(1, 10), _), Seconds).
seconds(assert_and_job, Seconds) :-
    each(2000, ( assertz(unrelated(x)), map_reduce_maplist(square, range(1, 10), _) ), Seconds).
seconds(table_job, Seconds) :-
    (   row(_, _)
    ->  true
    ;   forall(between(1, 100_000, Key), assertz(row(Key, Key)))
    ),
    each(20, table_job, Seconds).
seconds(retract_and_job, Seconds) :-
    each(20, ( once(( repeat, Key is 1 + random(100_000), retract(row(Key, _)) )), table_job ),
         Seconds).

table_job :-
    map_reduce_maplist(in_table, range(1, 10), _, [chunk_size(1)]).

pairs(Pairs) :-
    findall(Key-Key, between(1, 20_000, Key), Pairs).

each(Times, Goal, Seconds) :-
    get_time(Start),
    forall(between(1, Times, _), Goal),
    get_time(End),
    Seconds is (End - Start) / Times.
