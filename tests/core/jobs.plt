% on: threads, processes, mpiexec
:- use_module(library(prolog_mr)).
:- use_module(library(dcg/basics)).
:- use_module(support).

square(X, Y) :- Y is X*X.
mean(Xs, Mean) :- sum_list(Xs, Sum), length(Xs, N), Mean is Sum / N.
twice(X, [X, X]).
slow(X, X) :- sleep(0.002).
mixed(At, X, Y) :- ( X =:= At -> Y = 1.0e16 ; Y = 1 ).
even(X, X) :- X mod 2 =:= 0.
throws(X, X) :- ( X mod 500 =:= 0 -> ( X =:= 500 -> sleep(0.1) ; true ), throw(bad(X)) ; true ).
throws_then_loops(X, _) :- ( X =:= 1 -> sleep(0.05), throw(first) ; repeat, fail ).
deep(X, Y) :- deep(f(X), Z), Y = g(Z).
outer(X, Y) :- inner(X, Y), true.
inner(X, Y) :- atom_length(X, Y), true.
nested(X, Y) :- map_reduce(square, sum_list, range(1, X), Y).
where(_, Rank) :- map_reduce_rank(Rank).
joined(Lists, List) :- append(Lists, List).
:- partial_reducer(joined/2).
swallow(_, _) :- repeat, catch(( repeat, fail ), _, true), fail.
stall(X, X) :- ( X =:= 7 -> swallow(_, _) ; true ).
leave(_, _) :- thread_exit(bye).
edge(1, a). edge(2, b). edge(3, c). edge(4, _).

same(Map, Reduce, Items, Options) :-
    maplist(Map, Items, Values),
    call(Reduce, Values, Expected),
    map_reduce(Map, Reduce, Items, Result, Options),
    assertion(Result =@= Expected).

works :- map_reduce(square, sum_list, range(1, 100), 338350).

:- begin_tests(results).

test(few_items, forall(member(N, [0, 1, 2, 3, 33]))) :-
    findall(X, between(1, N, X), Items),
    same(square, sum_list, Items, []).
test(many_workers, Sum == 338350) :-
    create_communicator(crowd, [0-32]),
    map_reduce(square, sum_list, range(1, 100), Sum, [communicator(crowd)]),
    delete_communicator(crowd).
test(reducers, forall(member(Map-Reduce, [ square-length, square-mean, twice-append, twice-joined,
                                           square-max_list, square-min_list, square-msort ]))) :-
    numlist(-20000, 20000, Items),
    same(Map, Reduce, Items, []).
test(floats_digit_for_digit, forall(member(At, [1, 2, 25000, 50000]))) :-
    numlist(1, 50000, Items),
    same(mixed(At), sum_list, Items, []).
test(random_jobs, forall(between(1, 60, Seed))) :-
    set_random(seed(Seed)),
    random_between(1, 3000, N),
    findall(X, ( between(1, N, _), random_member(X, [1, -7, 0.1, 1r3, 100000000000000000000]) ), Items),
    random_member(Reduce, [sum_list, max_list, length, reverse]),
    random_between(1, 400, Size),
    random_member(Options, [[], [chunk_size(Size)]]),
    same(square, Reduce, Items, Options).
test(terms_are_unchanged) :-
    Big is 7**5000,
    Items = [f(A, B, A), B, Big, "string", _{a:1}, 'a\0\b', "\xe9\\x4e16\", 1r3, -0.0, [], '[]'],
    map_reduce_maplist(=, Items, Values, [chunk_size(1)]),
    maplist(=@=, Items, Values).
test(big_integers_on_workers, Values == [[10000]]) :-
    everywhere([[Y]]>>(Y is msb(1 << 10000)), Values).
test(cyclic_and_attributed) :-
    Cycle = f(Cycle), dif(X, a),
    length(Items, 6), maplist(=(Cycle-X), Items),
    map_reduce_maplist(=, Items, Values),
    forall(member(C-V, Values), assertion(( C == Cycle, V \= a ))).
test(dicts_beside_cycles_and_empty_compounds) :-
    Cycle = f(tag{a:Cycle}, g()),
    forall(( between(1, 40, N), member(Last, [Cycle, g()]) ),
           (   numlist(1, N, List),
               Item = item(tag{list:List}, Last),
               map_reduce_maplist(=, [Item, Item, Item], Values, [chunk_size(1)]),
               assertion(Values == [Item, Item, Item])
           )).
test(skip, Values == [2, 4, 6]) :-
    map_reduce_maplist(even, range(1, 7), Values, [on_failure(skip)]).
test(skip_everything, Sum == 0) :-
    map_reduce(even, sum_list, [1, 3, 5], Sum, [on_failure(skip), partial(true)]).
test(facts, Values =@= [edge(1, a), edge(2, b), edge(3, c), edge(4, _)]) :-
    map_reduce_maplist(=, facts(edge/2), Values).
test(facts_at_indices, Values == [edge(3, c), edge(1, a), edge(2, b)]) :-
    map_reduce_maplist(=, facts(edge/2, [3, 1-2]), Values).
test(nested, Sum == 2870) :-
    map_reduce_maplist(nested, range(1, 20), Values), last(Values, Sum).
test(from_many_threads) :-
    concurrent_forall(between(1, 40, N),
                      ( map_reduce(square, length, range(1, N), Count), Count == N ),
                      [threads(8)]).
test(the_end_of_one_job_does_not_hit_the_next) :-
    forall(between(1, 300, _), map_reduce(where, length, range(1, 4), 4, [chunk_size(1)])).
test(repeated_small_job, forall(between(1, 50, _))) :-
    works.
test(bound_result, fail) :-
    map_reduce(square, sum_list, [1, 2], 6).
test(every_team_works) :-
    communicator_property(default, teams(Teams)),
    pairs_keys(Teams, Ranks),
    map_reduce([X, R]>>(slow(X, _), where(X, R)), sort, range(1, 300), Ranks).

:- end_tests(results).

:- begin_tests(errors).

test(failing_map, [cleanup(works), error(map_failed(user:even/2, 3))]) :-
    map_reduce_maplist(user:even, [2, 4, 3, 6, 5], _).
test(earliest_exception_wins, [cleanup(works), throws(bad(500))]) :-
    map_reduce(throws, sum_list, range(1, 5000), _).
test(later_items_need_not_end, [cleanup(works), throws(first)]) :-
    map_reduce(throws_then_loops, sum_list, range(1, 50), _).
test(stack_overflow, [cleanup(works), true(Error = error(resource_error(_), _))]) :-
    current_prolog_flag(stack_limit, Limit),
    setup_call_cleanup(set_prolog_flag(stack_limit, 8_000_000),
                       error_of(map_reduce_maplist(deep, [1, 2, 3], _), Error),
                       set_prolog_flag(stack_limit, Limit)).
test(undefined_map, [cleanup(works), error(existence_error(procedure, nowhere/2))]) :-
    atom_string(Map, "nowhere"),
    map_reduce_maplist(user:Map, [1, 2, 3], _).
test(undefined_reduce, error(existence_error(procedure, nowhere/2))) :-
    atom_string(Reduce, "nowhere"),
    map_reduce(swallow, user:Reduce, [1], _).
test(failing_reduce, error(reduce_failed(_))) :-
    map_reduce(square, even_length, [1], _).
test(origin_is_printed) :-
    printed(map_reduce_maplist(outer, [a, b, f(x), c], _), Text),
    forall(member(Part, ["item 3, f(x)", "on rank", "communicator default", "inner/2", "jobs.plt"]),
           assertion(sub_string(Text, _, _, _, Part))).
test(worker_ends_itself, [cleanup(works), error(worker_ended(default))]) :-
    map_reduce_maplist(leave, [1], _).
test(bad_input, forall(member(Goal-Formal,
        [ map_reduce(square, sum_list, [1], _, [communicator(nope)])-existence_error(communicator, nope),
          create_communicator(c, [99-1])-existence_error(rank, 99),
          create_communicator(c, [0-0])-type_error(positive_integer, 0),
          create_communicator(c, [])-domain_error(_, []),
          create_communicator(c, [0-1, 0-2])-domain_error(distinct_ranks, _),
          create_communicator(c, auto, missing_file)-existence_error(source_sink, _),
          delete_communicator(nope)-existence_error(communicator, nope),
          map_reduce_get_result(default, _)-existence_error(map_reduce_call, default),
          map_reduce(square, sum_list, [1|_], _)-instantiation_error,
          map_reduce(_, sum_list, [1], _)-instantiation_error,
          map_reduce(square, sum_list, numbers, _)-type_error(map_reduce_data, numbers),
          map_reduce(square, sum_list, range(1, a), _)-type_error(integer, a),
          map_reduce(=, length, facts(edge/2, [5]), _)-domain_error(between(1, 4), 5),
          map_reduce(=, length, facts(square/2), _)-domain_error(table_of_facts, _),
          map_reduce(square, sum_list, [1], _, [chunk_size(0)])-type_error(positive_integer, 0),
          send_script(default, fail)-script_failed(_)
        ]))) :-
    error_of(Goal, Error),
    assertion(subsumes_term(error(Formal, _), Error)),
    works.

even_length(List, true) :- length(List, N), N mod 2 =:= 0.

:- end_tests(errors).

:- begin_tests(calls).

test(call_and_retrieve, Sum == 14) :-
    map_reduce_call(default, square, sum_list, [1, 2, 3]),
    wait_until(map_reduce_get_result_nonblocking(default, Sum)).
test(second_call, [cleanup(map_reduce_get_result(default, 1)), error(permission_error(call, communicator, default))]) :-
    map_reduce_call(default, square, sum_list, [1]),
    map_reduce_call(default, square, sum_list, [2]).
test(a_retrieval_that_throws_counts, Error-Sum == bad(500)-4) :-
    map_reduce_call(default, throws, sum_list, [500]),
    error_of(map_reduce_get_result(default, _), Error),
    map_reduce_call(default, square, sum_list, [2]),
    map_reduce_get_result(default, Sum).
test(communicators_run_at_once, Sum == 5) :-
    create_communicator(a, auto), create_communicator(b, auto),
    map_reduce_call(a, [_, _]>>sleep(60), length, range(1, 9)),
    \+ map_reduce_get_result_nonblocking(a, _),
    map_reduce_call(b, square, sum_list, [1, 2]),
    map_reduce_get_result(b, Sum),
    delete_communicator(a), delete_communicator(b).
test(cancel, [cleanup(works), error(job_cancelled(default))]) :-
    map_reduce_call(default, slow, length, range(1, 1000000)),
    sleep(0.05),
    map_reduce_cancel(default),
    map_reduce_get_result(default, _).
test(cancel_a_map_that_swallows_exceptions) :-
    map_reduce_call(default, swallow, length, range(1, 20)),
    sleep(0.1),
    map_reduce_cancel(default),
    map_reduce_call(default, slow, length, range(1, 20)),
    map_reduce_get_result(default, 20).
test(job_time_limit, [cleanup(works), true(Error == time_limit_exceeded)]) :-
    error_of(map_reduce(slow, length, range(1, 1000000), _, [time_limit(0.1)]), Error).
test(item_time_limit, cleanup(works)) :-
    printed(map_reduce(stall, length, range(1, 50), _, [item_time_limit(0.5)]), Text),
    assertion(sub_string(Text, _, _, _, "Time limit")),
    assertion(sub_string(Text, _, _, _, "item 7")).
test(properties, Items == 50) :-
    create_communicator(counted, auto),
    map_reduce(slow, length, range(1, 50), _, [communicator(counted)]),
    aggregate_all(sum(N), communicator_property(counted, items(_, N)), Items),
    aggregate_all(sum(S), communicator_property(counted, busy_time(_, S)), Busy),
    assertion(Busy >= 0.1),
    delete_communicator(counted).
test(properties_inside_a_map, Count == 60) :-
    map_reduce([X, N]>>(slow(X, _), communicator_property(default, workers(N))), length, range(1, 60), Count).
test(threads_stay_flat) :-
    threads(Before),
    forall(between(1, 50, _),
           (   create_communicator(brief, auto),
               map_reduce_call(brief, slow, length, range(1, 1000)),
               map_reduce_cancel(brief),
               delete_communicator(brief)
           )),
    wait_until(( threads(After), After =< Before )).

:- end_tests(calls).
