% The shortest round trip, by branch and bound. Each line of the CSV file is a city: name, x, y.
%
%     swipl examples/tour.pl FILE

:- use_module(library(prolog_mr)).
:- initialization(main, main).

:- dynamic distance/3.

tour([Home|Cities], [Home|Route], Length) :-
    route(Cities, Home, Home, 0, Route, Length).

route([], Here, Home, SoFar, [], Length) :-
    distance(Here, Home, Distance),
    Length is SoFar + Distance.
route(Cities, Here, Home, SoFar, [Next|Route], Length) :-
    select(Next, Cities, Left),
    distance(Here, Next, Distance),
    Further is SoFar + Distance,
    map_reduce_bound(Bound),
    Further < Bound,
    route(Left, Next, Home, Further, Route, Length).

main([File]) :-
    csv_read_file(File, Rows, [encoding(utf8)]),
    forall(( member(row(A, XA, YA), Rows), member(row(B, XB, YB), Rows) ),
           (   Distance is round(sqrt((XA - XB)**2 + (YA - YB)**2)),
               assertz(distance(A, B, Distance))
           )),
    findall(City, member(row(City, _, _), Rows), Cities),
    map_reduce_minimum(Length, tour(Cities, Route, Length)),
    atomic_list_concat(Route, ', ', Text),
    format("~d: ~w~n", [Length, Text]).
