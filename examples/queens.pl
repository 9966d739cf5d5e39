% How many ways there are to place N queens, and the first of them.
%
%     swipl examples/queens.pl N

:- use_module(library(prolog_mr)).
:- initialization(main, main).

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

main([Text]) :-
    atom_number(Text, N),
    map_reduce_aggregate_all(count, queens(N, _), Count),
    format("~d solutions~n", [Count]),
    (   map_reduce_once(queens(N, Queens))
    ->  format("~w~n", [Queens])
    ;   true
    ).
