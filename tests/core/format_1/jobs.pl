% The jobs whose checkpoints are in this folder. Version 0.1.0 wrote those with `stop` present.
:- use_module(library(prolog_mr)).

row(1). row(2). row(3). row(4). row(5). row(6).

step(N) :-
    (   N >= 5, exists_file(stop)
    ->  sleep(0.3), throw(stop)
    ;   format(user_error, "~d~n", [N])
    ).

square(X, Y) :- step(X), Y is X*X.
of_row(row(X), Y) :- square(X, Y).
parity(Line, Key-N) :- number_string(N, Line), step(N), Key is N mod 2.
scaled(X, Y) :- step(X), nb_getval(scale, Scale), Goal = (Y is X*Scale), call(Goal).
joined(Lists, List) :- append(Lists, List).

job(plain, Options, Result) :- map_reduce(square, sum_list, range(1, 6), Result, Options).
job(facts, Options, Result) :- map_reduce_maplist(of_row, facts(row/1), Result, Options).
job(partial, Options, Result) :-
    map_reduce([X, [X]]>>step(X), joined, [1, 2, 3, 4, 5, 6], Result, [partial(true)|Options]).
job(open, Options, Result) :-
    nb_setval(scale, 10), map_reduce_maplist(scaled, range(1, 6), Result, Options).
job(keyed, Options, Result) :-
    map_reduce_by_key(parity, sum_list, lines('numbers.txt'), Result, Options).

run(Name) :-
    init_interface([workers(1)]),
    catch(job(Name, [checkpoint(saved), chunk_size(1)], Result), Result, true),
    print(Result).
