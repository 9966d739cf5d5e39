:- use_module(library(plunit)).
:- use_module(library(prolog_mr)).
:- use_module(library(prolog_mr/pipeline/pipeline), [explanation/5]).

:- dynamic factor/1.

square(X, Y) :- Y is X * X.
scaled(X, Y) :- factor(F), Y is X * F.
add(N, X, Y) :- Y is X + N.
by_mod(N, X, Key-X) :- Key is X mod N.
even(X) :- X mod 2 =:= 0.
even_key(Key-_) :- even(Key).
big_left(_-(Left-_)) :- Left > 90.
big_group(_-Values) :- length(Values, N), N > 10.
noisy(X) :- flag(calls, N, N + 1), even(X).
lucky(_) :- random(2) =:= 0.
endless(stray) :- !, endless(stray).
endless(_).
counts_up(Key) :- between(1, inf, N), N == Key.
fussy(Values, Sum) :- ( Values = [1|_] -> throw(fussy) ; sum_list(Values, Sum) ).
median(Values, Median) :-
    msort(Values, Sorted), length(Sorted, N), I is N // 2, nth0(I, Sorted, Median).
divided(X, Y) :- b_getval(divisor, D), Y is X / D.
doubled(_, Data, pipeline(Data, [union(Data), distinct, map(stores)])).
stores(Most0, Most) :-
    aggregate_all(count, prolog_mr_cache:entry(_, run(_), _, _, _), Now),
    Most is max(Most0, Now).
counted(X, X) :- flag(calls, N, N + 1).

%   Rows is RowsIn-RowsOut for each job of a run.
rows(Data, Steps, Options, Rows) :-
    explanation(Data, Steps, [run(true)|Options], _, Report),
    findall(In-Out, member(-(_, In, Out, _, _, _, _), Report.stages), Rows).

says(Data, Steps, Words) :-
    pipeline_explain(Data, Steps, [text(Text)]),
    sub_string(Text, _, _, _, Words),
    !.

calls(Goal, Calls) :-
    flag(calls, _, 0),
    call(Goal),
    flag(calls, Calls, 0).

write_lines(File, Text) :-
    setup_call_cleanup(open(File, write, Out), write(Out, Text), close(Out)).

:- begin_tests(pipeline_fusion, [setup(pipeline_uncache)]).

test(adjacent_steps_are_one_job, Fused-Apart == [100-50]-[100-100, 100-50, 50-50]) :-
    Steps = [map(square), filter(even), map(add(1))],
    rows(range(1, 100), Steps, [optimise([fuse])], Fused),
    rows(range(1, 100), Steps, [optimise(false)], Apart).

test(only_reducers_known_to_allow_it_run_early) :-
    Pairs = pipeline(range(1, 100), [map(by_mod(3))]),
    assertion(says(Pairs, [reduce_by_key(sum_list)], "aggregated locally")),
    assertion(says(Pairs, [group_by_key, map_values(length)], "reduce_by_key(length)")),
    assertion(says(Pairs, [reduce_by_key(median, [partial(true)])], "aggregated locally")),
    assertion(\+ says(Pairs, [reduce_by_key(median)], "aggregated locally")).

test(only_a_small_right_side_is_broadcast,
     Small-Large == [3-3, 100-30]-[90000-90000, 100-100, 90000-90000, 90000-100]) :-
    Left = pipeline(range(1, 100), [map(by_mod(10))]),
    rows(Left, [join([1-a, 2-b, 3-c]), count], [optimise([fuse, broadcast])], Small),
    Right = pipeline(range(1, 90000), [map(by_mod(90000))]),
    rows(Left, [join(Right), count], [optimise([fuse, broadcast])], Large).

:- end_tests(pipeline_fusion).

:- begin_tests(pipeline_reordering).

shuffled([group_by_key, filter_keys(even)], 50).
shuffled([group_by_key, filter(even_key)], 50).
shuffled([group_by_key, filter([Key-_]>>even(Key))], 50).
shuffled([reduce_by_key(sum_list), filter_keys(even)], 50).
shuffled([distinct, sort, filter(even_key)], 50).
shuffled([join([1-a]), filter(big_left)], 10).
shuffled([cogroup([1-a]), filter_keys(even)], 50).
shuffled([group_by_key, filter(big_group)], 100).
shuffled([group_by_key, filter_keys(noisy)], 100).
shuffled([group_by_key, filter_keys(lucky)], 100).
shuffled([reduce_by_key(median), filter_keys(even)], 100).
shuffled([sort, take(5), filter(even_key)], 100).
shuffled([sample(0.5), filter(even_key)], 100).

test(pairs_that_reach_the_shuffle, [forall(shuffled(Steps, Expected)), true(Out == Expected)]) :-
    rows(range(1, 100), [map(by_mod(10))|Steps], [optimise([fuse, reorder])], [100-Out|_]).

test(a_key_without_a_match_cannot_raise_or_hang,
     [forall(member(Test, [even, endless, counts_up])), true(Items == [2-(a-x)])]) :-
    pipeline([2-a, stray-b], [join([2-x]), filter_keys(Test)], Items).

test(an_error_in_a_dropped_group_is_kept, throws(fussy)) :-
    pipeline([1-1, 2-2], [reduce_by_key(fussy), filter_keys(even)], _).

test(a_dropped_value_that_cannot_be_summed_is_an_error, throws(error(type_error(_, _), _))) :-
    pipeline([1-oops, 2-2], [reduce_by_key(sum_list), filter_keys(even)], _).

test(a_filter_does_not_rise_into_a_shared_result, Items == [2, 1, 2]) :-
    Sorted = pipeline([2, 1], [sort]),
    pipeline(Sorted, [filter(even), union(Sorted)], Items, [optimise([reorder])]).

:- end_tests(pipeline_reordering).

:- begin_tests(pipeline_caching, [setup(pipeline_uncache)]).

test(a_result_read_twice_is_computed_once, On-Off == 20-40) :-
    Base = pipeline(range(1, 20), [map(counted)]),
    calls(pipeline(Base, [map(square), union(Base), count], 40), On),
    calls(pipeline(Base, [map(square), union(Base), count], 40, [optimise(false)]), Off).

test(what_every_round_reads_is_computed_once, Calls == 1) :-
    Table = pipeline([1-a], [map(counted)]),
    calls(pipeline([1-0], [iterate(5, [join(Table), map_values(term_hash)])], _), Calls).

test(a_shared_result_goes_after_its_last_reader, true(Most =< 2)) :-
    numlist(1, 20, Rounds),
    foldl(doubled, Rounds, [0], Doubling),
    pipeline(Doubling, [reduce(max_list)], Most).

test(the_unchanging_part_of_a_loop_is_kept,
     Rounds == [[100-50], [100-50, 50-50], [50-50], [50-50]]) :-
    findall(Rows,
            ( between(1, 4, Round),
              rows(range(1, 100), [filter(even), map(add(Round))], [], Rows) ),
            Rounds).

test(an_impure_part_of_a_loop_is_not_kept, Calls == 40) :-
    calls(forall(between(1, 4, N), pipeline(range(1, 10), [map(counted), map(add(N))], _)), Calls).

test(a_cache_step_outlives_the_run, Calls == [10, 0, 10]) :-
    Run = pipeline(range(1, 10), [map(counted), cache, count], 10),
    calls(Run, First),
    calls(Run, Second),
    pipeline_uncache,
    calls(Run, Third),
    Calls = [First, Second, Third].

test(a_changed_fact_is_seen, [forall(member(Keep, [[], [cache]])), true(Items == [11, 21])]) :-
    retractall(user:factor(_)),
    assertz(user:factor(1)),
    forall(between(2, 4, N), pipeline([1, 2], [map(scaled), Keep, map(add(N))], _)),
    retractall(user:factor(_)),
    assertz(user:factor(10)),
    pipeline([1, 2], [map(scaled), Keep, map(add(1))], Items).

test(a_changed_global_variable_or_flag_is_seen, Items == [[0.5], [1], [1r3]]) :-
    findall(Own,
            ( member(Divisor-Rational, [2-false, 1-false, 3-true]),
              b_setval(divisor, Divisor),
              set_prolog_flag(prefer_rationals, Rational),
              pipeline([1], [map(divided), cache], Own)
            ),
            Items),
    set_prolog_flag(prefer_rationals, false).

test(a_long_list_with_one_change_is_seen, Sums == [2001000, 2001001, 2001000]) :-
    numlist(1, 2000, Numbers),
    findall(Sum, ( member(Last, [0, 1, 0]),
                   append(Numbers, [Last], Items),
                   pipeline(Items, [cache, reduce(sum_list)], Sum) ),
            Sums).

test(a_file_rewritten_at_once_is_seen, Items == ["bb"]) :-
    tmp_file(input, File),
    write_lines(File, "aa\n"),
    pipeline(lines(File), [cache], _),
    write_lines(File, "bb\n"),
    pipeline(lines(File), [cache], Items),
    delete_file(File).

test(too_large_for_memory, Counts == [20000, 20000]) :-
    Base = pipeline(range(1, 10000), [map(square)]),
    findall(Count,
            ( member(Keep, [[], [cache]]),
              Kept = pipeline(Base, Keep),
              pipeline(Kept, [union(Kept), count], Count, [cache_limit(1000)])
            ),
            Counts).

test(a_prefix_of_endless_data_is_never_cached, Items == [1, 4, 9]) :-
    Endless = pipeline(range(1, 1_000_000_000_000), [map(square)]),
    forall(between(1, 2, N), pipeline(Endless, [take(N)], _)),
    pipeline(Endless, [union(Endless), take(3)], Items, [cache_limit(1_000_000_000_000)]).

test(old_results_make_room) :-
    forall(between(1, 30, N), pipeline(range(N, 2000), [cache, count], _, [cache_limit(30000)])),
    aggregate_all(sum(Bytes), prolog_mr_cache:entry(_, _, _, Bytes, _), Total),
    assertion(Total =< 30000).

:- end_tests(pipeline_caching).
