:- use_module(library(prolog_mr)).
:- set_prolog_flag(optimise, true).

/** <module> The programs of benchmarks/pipeline.py
*/

add(N, X, Y) :- Y is X + N.
double(X, Y) :- Y is 2 * X.
odd(X) :- X mod 2 =:= 1.
bucket(Buckets, X, Key-X) :- Key is X * 7919 mod Buckets.
rare(Key) :- Key mod 50 =:= 0.

large_order(row(_, _, _, Cents)) :- Cents >= 5000.
by_customer(row(_, Customer, _, Cents), Customer-Cents).
customer_country(row(Customer, _, Country), Customer-Country).
by_country(_-(Cents-Country), Country-Cents).
above(Limit, row(_, _, _, Cents)) :- Cents > Limit.

%   Centres is a list of centre(Index, X, Y).
nearest(Centres, row(X, Y), Index-sums(X, Y, 1)) :-
    nearest(Centres, X, Y, 1.0Inf, 0, Index).

nearest([], _, _, _, Index, Index).
nearest([centre(Other, CX, CY)|Centres], X, Y, Best, Index0, Index) :-
    Distance is (X - CX) * (X - CX) + (Y - CY) * (Y - CY),
    (   Distance < Best
    ->  nearest(Centres, X, Y, Distance, Other, Index)
    ;   nearest(Centres, X, Y, Best, Index0, Index)
    ).

:- partial_reducer(add_sums/2).

add_sums(Sums, Total) :-
    add_sums(Sums, 0, 0, 0, Total).

add_sums([], X, Y, N, sums(X, Y, N)).
add_sums([sums(X, Y, N)|Sums], X0, Y0, N0, Total) :-
    X1 is X0 + X,
    Y1 is Y0 + Y,
    N1 is N0 + N,
    add_sums(Sums, X1, Y1, N1, Total).

mean(sums(X, Y, N), MeanX-MeanY) :-
    MeanX is X / N,
    MeanY is Y / N.
