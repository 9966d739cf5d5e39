% K centres for the points in a CSV file with two columns, starting from its first K points.
%
%     swipl examples/kmeans.pl K FILE

:- use_module(library(prolog_mr)).
:- initialization(main, main).

assignment(Centres, row(X, Y), Nearest-total(X, Y, 1)) :-
    aggregate_all(min(Distance, CX-CY),
                  ( member(CX-CY, Centres), Distance is (X - CX)**2 + (Y - CY)**2 ),
                  min(_, Nearest)).

% Totals of totals are totals, so workers may add up their own points.
:- partial_reducer(add_totals/2).

add_totals(Totals, Sum) :-
    foldl(add_total, Totals, total(0, 0, 0), Sum).

add_total(total(X1, Y1, N1), total(X0, Y0, N0), total(X, Y, N)) :-
    X is X0 + X1,
    Y is Y0 + Y1,
    N is N0 + N1.

mean(_-total(SumX, SumY, N), X-Y) :-
    X is SumX / float(N),
    Y is SumY / float(N).

improve(Points, _Round, Centres0, Centres) :-
    map_reduce_by_key(assignment(Centres0), add_totals, Points, Totals),
    maplist(mean, Totals, Centres).

main([Text, File]) :-
    atom_number(Text, K),
    findall(X-Y, limit(K, csv_read_file_row(File, row(X, Y), [])), Start),
    numlist(1, 10, Rounds),
    foldl(improve(csv(File)), Rounds, Start, Centres),
    forall(member(X-Y, Centres), format("~4f,~4f~n", [X, Y])).
