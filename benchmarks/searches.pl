:- module(bench_searches, []).
:- encoding(utf8).
:- use_module(library(aggregate), [aggregate_all/3]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(clpfd)).
:- use_module(library(lists), [last/2, member/2, nth1/3, numlist/3, select/3]).
:- use_module(library(prolog_mr)).
:- use_module(library(prolog_mr/thread), []).
:- use_module(library(random), [random_between/3]).
:- use_module(library(thread), []).

/** <module> The Prolog side of benchmarks/searches.py
*/

:- public prepare/1, measure/4.
:- dynamic follows/2, distance/3.

%!  measure(+Search:atom, +Way:atom, +Times:positive_integer, -Measured:list) is det.
%
%   Measured has the seconds that Search takes, in the Way `theirs` or `ours`, and a hash of its
%   answer.

measure(Search, Way, Times, [Seconds, Hash]) :-
    search(Search, Theirs, Ours, Answer),
    memberchk(Way-Goal, [theirs-Theirs, ours-Ours]),
    garbage_collect,
    get_time(Start),
    forall(between(2, Times, _), Goal),
    once(Goal),
    get_time(End),
    Seconds is (End - Start) / Times,
    variant_sha1(Answer, Hash).

search(queens, findall(Q, queens(12, Q), R), map_reduce_findall(Q, queens(12, Q), R), R).
search(queens_clpfd, findall(Q, Goal, R), map_reduce_findall(Q, Goal, R), R) :-
    Goal = fd_queens(N, Q),
    (   getenv('QUEENS', Text)
    ->  atom_number(Text, N)
    ;   N = 12
    ).
search(join, aggregate_all(count, Goal, R), map_reduce_aggregate_all(count, Goal, R), R) :-
    Goal = ( follows(A, B), follows(B, C), follows(C, D), A @< D ).
search(counterexample, once(Goal), map_reduce_once(Goal), N) :-
    Goal = ( between(1, inf, N), \+ reaches_one(N, 380) ).
search(tour, cheapest(L, plain_tour(R, L)), map_reduce_minimum(L, tour(R, L)), L-R).
search(golomb, cheapest(L, ruler(global, R, L)), map_reduce_minimum(L, ruler(shared, R, L)), L-R).
search(forall, thread:Goal, prolog_mr_thread:Goal, true) :-
    Goal = concurrent_forall(between(1, 200000, X), bench_searches:positive(X)).
search(maplist2, thread:Goal, prolog_mr_thread:Goal, true) :-
    numlist(1, 200000, Items),
    Goal = concurrent_maplist(bench_searches:positive, Items).
search(maplist4, thread:Goal, prolog_mr_thread:Goal, R) :-
    numlist(1, 200000, Items),
    Goal = concurrent_maplist(bench_searches:product, Items, Items, R).
search(tiny, findall(Q, queens(4, Q), R), map_reduce_findall(Q, queens(4, Q), R), R).
search(tiny_conjunction, once(Goal), map_reduce_once(Goal), X-Y) :-
    Goal = ( between(1, 5, X), member(Y, [1, 2, 3]), X + Y > 4, positive(X) ).
search(short_loop, findall(N, loop(100000, N), R), map_reduce_findall(N, loop(100000, N), R), R).
search(long_loop, once(loop(10000000, R)), map_reduce_once(loop(10000000, R)), R).
search(side_effects, forall(Generate, Count), map_reduce_forall(Generate, Count), true) :-
    Generate = between(1, 200000, X),
    Count = nb_setval(last, X).

prepare(true) :-
    set_random(seed(1)),
    retractall(follows(_, _)),
    forall(between(1, 100000, _), ( person(A), person(B), assertz(follows(A, B)) )),
    findall(X-Y, ( between(1, 14, _), random_between(0, 999, X), random_between(0, 999, Y) ),
            Points),
    retractall(distance(_, _, _)),
    forall(( nth1(A, Points, XA-YA), nth1(B, Points, XB-YB) ),
           (   Distance is ceiling(sqrt((XA - XB)**2 + (YA - YB)**2)),
               assertz(distance(A, B, Distance))
           )).

person(Name) :-
    random_between(1, 12000, Number),
    atom_concat('Зоя🙂', Number, Name).

positive(X) :- X > 0.
product(X, Y, Z) :- Z is X * Y.

loop(0, done) :- !.
loop(N, Result) :- Less is N - 1, loop(Less, Result).

% Collatz's sequence from N reaches 1 within so many Steps.
reaches_one(1, _) :- !.
reaches_one(N, Steps) :-
    Steps > 0,
    ( N mod 2 =:= 0 -> Next is N // 2 ; Next is 3 * N + 1 ),
    Fewer is Steps - 1,
    reaches_one(Next, Fewer).

queens(N, Queens) :-
    numlist(1, N, Columns),
    place(Columns, [], Queens).

place([], Queens, Queens).
place(Columns, Placed, Queens) :-
    select(Column, Columns, Free),
    safe(Placed, Column, 1),
    place(Free, [Column|Placed], Queens).

safe([], _, _).
safe([Other|Placed], Column, Distance) :-
    abs(Column - Other) =\= Distance,
    Further is Distance + 1,
    safe(Placed, Column, Further).

fd_queens(N, Queens) :-
    length(Queens, N),
    Queens ins 1..N,
    fd_safe(Queens),
    labeling([ff], Queens).

fd_safe([]).
fd_safe([Queen|Queens]) :-
    no_attack(Queens, Queen, 1),
    fd_safe(Queens).

no_attack([], _, _).
no_attack([Other|Queens], Queen, Distance) :-
    Queen #\= Other,
    abs(Queen - Other) #\= Distance,
    Further is Distance + 1,
    no_attack(Queens, Queen, Further).

% Branch and bound as it is written without prolog_mr, with the bound in a global variable.
cheapest(Cost, Goal) :-
    nb_setval(bound, inf),
    forall(( Goal, nb_getval(bound, Bound), Cost < Bound ),
           ( nb_setval(bound, Cost), nb_setval(best, Goal) )),
    nb_getval(best, Goal).

% The tour is written twice, so that neither way pays for a choice between them.
tour(Route, Length) :-
    numlist(2, 14, Cities),
    route(Cities, 1, 0, Route, Length).

route([], Here, SoFar, [], Length) :-
    distance(Here, 1, Distance),
    Length is SoFar + Distance.
route(Cities, Here, SoFar, [Next|Route], Length) :-
    select(Next, Cities, Left),
    distance(Here, Next, Distance),
    Further is SoFar + Distance,
    map_reduce_bound(Bound),
    distance(Next, 1, Home),
    Further + Home < Bound,
    route(Left, Next, Further, Route, Length).

plain_tour(Route, Length) :-
    numlist(2, 14, Cities),
    plain_route(Cities, 1, 0, Route, Length).

plain_route([], Here, SoFar, [], Length) :-
    distance(Here, 1, Distance),
    Length is SoFar + Distance.
plain_route(Cities, Here, SoFar, [Next|Route], Length) :-
    select(Next, Cities, Left),
    distance(Here, Next, Distance),
    Further is SoFar + Distance,
    nb_getval(bound, Bound),
    distance(Next, 1, Home),
    Further + Home < Bound,
    plain_route(Left, Next, Further, Route, Length).

ruler(Way, Marks, Length) :-
    length(Marks, 7),
    Marks = [0|_],
    Marks ins 0..49,
    chain(Marks, #<),
    last(Marks, Length),
    phrase(differences(Marks), Differences),
    all_different(Differences),
    place_marks(Marks, Way, Length).

differences([]) --> [].
differences([Mark|Marks]) --> foldl(difference(Mark), Marks), differences(Marks).

difference(Mark, Later, [Difference|Rest], Rest) :- Difference #= Later - Mark.

place_marks([], _, _).
place_marks([Mark|Marks], Way, Length) :-
    indomain(Mark),
    bound(Way, Bound),
    ( Bound == inf -> true ; Length #< Bound ),
    place_marks(Marks, Way, Length).

bound(global, Bound) :- nb_getval(bound, Bound).
bound(shared, Bound) :- map_reduce_bound(Bound).
