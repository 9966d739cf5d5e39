% The Prolog side of growth.py: feature(Name, Size) runs in the folder with its inputs.

:- use_module(library(prolog_mr)).
:- use_module(library(prolog_mr/ilp)).
:- use_module(library(lists), [member/2, numlist/3]).

square(X, Y) :- Y is X*X.
word(Line, Word-1) :- split_string(Line, " ", "", Words), member(Word, Words).
amount(row(_, _, Amount), Amount).
field(Dict, Amount) :- get_dict(amount, Dict, Amount).
by_customer(row(_, Customer, Amount), Customer-Amount).
by_order(row(Order, _, Amount), Order-Amount).

feature(sum, Size) :- numlist(1, Size, List), map_reduce(square, sum_list, List, _).
feature(map, Size) :- numlist(1, Size, List), map_reduce_maplist(square, List, _).
feature(processes, Size) :- init_interface([processes(2)]), feature(map, Size).
feature(checkpoint, Size) :- map_reduce_maplist(square, range(1, Size), _, [checkpoint(saved)]).
feature(lines, _) :- map_reduce_by_key(word, sum_list, lines(text), _).
feature(gzip, _) :- map_reduce_by_key(word, sum_list, lines('text.gz'), _).
feature(csv, _) :- map_reduce(amount, sum_list, csv(orders), _).
feature(jsonl, _) :- map_reduce(field, sum_list, jsonl(json), _).
feature(terms, _) :- map_reduce(amount, sum_list, terms(terms), _).
feature(group, _) :- map_reduce_by_key(by_customer, =, csv(orders), _).
feature(sort, _) :- pipeline(csv(orders), [sort_by(amount), save(sorted)], _).
feature(join, _) :-
    pipeline(csv(orders), [map(by_order), join(pipeline(csv(orders), [map(by_order)])), count], _).
feature(stream, _) :- forall(pipeline_item(csv(orders), [map(amount)], _), true).
feature(table, _) :- map_reduce(amount, sum_list, table('orders.parquet'), _).
feature(load_table, _) :- load_table(order, 'orders.parquet').
feature(save_table, _) :- pipeline(table('orders.parquet'), [save(copy, [format(csv)])], _).
feature(findall, Size) :- map_reduce_findall(X-Y, ( between(1, Size, X), square(X, Y) ), _).
feature(once, Size) :- map_reduce_once(( between(1, inf, X), square(X, Y), Y > 100 * Size**2 )).
feature(coverage, _) :-
    load_problem(chess, Problem),
    read_file_to_terms(clauses, Clauses, []),
    coverage(Problem, Clauses, _).
feature(learn, _) :- load_problem(chess, Problem), learn(Problem, _).
feature(folds, _) :- load_problem(chess, Problem), cross_validate(Problem, 10, _).
