:- use_module(library(plunit)).
:- use_module(library(prolog_mr)).
:- use_module(random_plans).

square(X, Y) :- Y is X * X.
even(X) :- X mod 2 =:= 0.
half(X, Y) :- even(X), Y is X // 2.
by_mod(N, X, Key-X) :- Key is X mod N.
inverse(X, Y) :- Y is 1 / (X - 50).
boom_above(Limit, [X|_], X) :- ( X > Limit -> throw(boom(X)) ; true ).
counted(X, X) :- flag(calls, N, N + 1).
bind(Shared, X, Shared) :- Shared = X.
nap(X, X) :- sleep(0.2).
total(High, Sum) :-
    Steps = [map(by_mod(3)), reduce_by_key(sum_list), values, reduce(sum_list)],
    pipeline(range(1, High), Steps, Sum).

:- item_types([name_length(atom, integer), shout(text, string), flip(A-B, B-A)]).
name_length(Name, Length) :- atom_length(Name, Length).
shout(Text, Upper) :- string_upper(Text, Upper).
flip(A-B, B-A).

calls(Goal, Calls) :-
    flag(calls, _, 0),
    call(Goal),
    flag(calls, Calls, 0).

message(Goal, Text) :-
    catch(Goal, Error, true),
    message_to_codes(Error, Text).

message_to_codes(Error, Text) :-
    phrase(prolog:translate_message(Error), Lines),
    with_output_to(string(Text), print_message_lines(current_output, '', Lines)).

:- begin_tests(pipeline_steps).

test(random_plans_give_the_sequential_result) :-
    check_random_plans(1, 100, [history(false)]).

test(random_plans_on_five_workers, [ setup(create_communicator(five, [0-5])),
                                     cleanup(delete_communicator(five))
                                   ]) :-
    check_random_plans(121, 150, [history(false), communicator(five)]).

test(join_order, Items == [a-(1-x), a-(1-z), a-(3-x), a-(3-z), b-(2-y)]) :-
    pipeline([a-1, b-2, a-3, c-4], [join([a-x, b-y, a-z, d-w])], Items).

test(one_and_one_point_zero_are_different_keys, Items == [1.0-[b], 1-[a, c]]) :-
    pipeline([1-a, 1.0-b, 1-c], [group_by_key], Items).

test(floats_are_summed_in_order, Items-Sum == [k-1.0e16]-1.0e16) :-
    findall(1, between(1, 5000, _), Ones),
    findall(k-V, member(V, [1.0e16|Ones]), Pairs),
    pipeline(Pairs, [reduce_by_key(sum_list)], Items),
    pipeline(Pairs, [values, reduce(sum_list)], Sum).

test(a_large_sort_is_spread_and_stable, Items == Expected) :-
    numlist(1, 30000, Numbers),
    maplist(by_mod(997), Numbers, Pairs),
    keysort(Pairs, Expected),
    pipeline(Pairs, [sort_by([Key-_, Key]>>true), map(=)], Items).

test(sample_depends_on_seed_and_position_only) :-
    findall(x, between(1, 20000, _), Same),
    pipeline(Same, [sample(0.25), count], Count),
    assertion(abs(Count - 5000) < 300),
    pipeline(range(1, 1000), [sample(0.1, [seed(1)])], First),
    pipeline(range(1, 1000), [sample(0.1, [seed(1)])], Again, [chunk_size(7)]),
    pipeline(range(1, 1000), [sample(0.1, [seed(2)])], Other),
    assertion(First == Again),
    assertion(First \== Other).

test(variables_and_cycles_pass_through, Items =@= [f(X, X), Cycle]) :-
    Cycle = g(Cycle),
    pipeline([f(Y, Y), Cycle], [map(=), cache], Items).

test(each_item_gets_a_fresh_closure, Items == [1, 2, 3]) :-
    pipeline([1, 2, 3], [map(bind(_))], Items, [chunk_size(3)]).

test(a_pipeline_runs_inside_a_step, Items == [55, 5050]) :-
    pipeline([10, 100], [map(total)], Items).

test(skipping_failures, Items-Same == [1, 2]-[1, 2]) :-
    pipeline(range(1, 5), [map(half, [on_failure(skip)])], Items),
    pipeline(range(1, 5), [map(half)], Same, [on_failure(skip)]).

test(a_failed_map_names_its_step_and_item,
     throws(error(map_failed(_:half/2, 1), pipeline_step([2], map(half))))) :-
    pipeline(range(1, 5), [map(square), map(half)], _).

test(an_item_that_is_no_pair,
     throws(error(type_error(pair, b), pipeline_step([1], group_by_key)))) :-
    pipeline([a-1, b], [group_by_key, filter_keys(==(z))], _).

test(the_smallest_key_raises, forall(between(1, 12, Limit))) :-
    catch(pipeline(range(1, 40), [map(by_mod(100)), reduce_by_key(boom_above(Limit))], _),
          boom(First),
          true),
    assertion(First =:= Limit + 1).

test(after_a_join_too_the_smallest_key_raises, throws(boom(3))) :-
    pipeline([9-x, 7-x, 3-x, 5-x], [join([3-y, 5-y, 9-y]), map([Key-_, _]>>throw(boom(Key)))], _).

test(time_limit, Error == time_limit_exceeded) :-
    catch(pipeline(range(1, 1000), [map(nap)], _, [time_limit(0.1)]), Error, true).

test(item_time_limit, Error == time_limit_exceeded) :-
    catch(pipeline(range(1, 4), [map(nap), sort], _, [item_time_limit(0.02)]), Error, true).

test(take_reads_only_a_prefix, Items == [4, 16, 36]) :-
    pipeline(range(1, 1_000_000_000_000), [filter(even), map(square), take(3)], Items).

test(take_ignores_errors_past_its_prefix, forall(member(Before, [[], [sort], [distinct]]))) :-
    append(Before, [map(inverse), filter(>(-0.1))], Steps),
    pipeline(range(1, 100), [Steps, take(9), count], 9),
    catch(pipeline(range(1, 100), [Steps, take(10)], _), error(Error, _), true),
    assertion(Error == evaluation_error(zero_divisor)).

test(a_stream_is_lazy_and_leaves_the_communicator_free, Sums == [1, 3, 6]) :-
    findall(Sum,
            limit(3, ( pipeline_item(range(1, 1_000_000_000_000), [map(=)], N), total(N, Sum) )),
            Sums).

test(a_stream_gives_what_precedes_an_error, Count == 49) :-
    calls(catch(forall(pipeline_item(range(1, 100), [map(inverse)], X), counted(X, _)),
                error(evaluation_error(_), _),
                true),
          Count).

test(save_writes_the_items_in_order, Read == Expected) :-
    tmp_file(saved, Directory),
    Steps = [map(by_mod(7)), group_by_key, union(["text"-'A b'])],
    pipeline(range(1, 50), Steps, Expected),
    pipeline(range(1, 50), [Steps, save(Directory)], Files),
    catch(pipeline(range(1, 100), [map(inverse), save(Directory)], _), error(_, _), true),
    pipeline(terms(Files), [], Read),
    delete_directory_and_contents(Directory).

test(nothing_stays_on_the_workers, Left == []) :-
    catch(pipeline(range(1, 100), [sort, map(by_mod(3)), join([0-a]), map(half)], _), _, true),
    catch(pipeline(range(1, 100), [sort, sample(1), map(inverse), distinct], _), _, true),
    once(pipeline_item(range(1, 100), [distinct], _)),
    pipeline_uncache,
    findall(Id, ( prolog_mr_store:store(Id, _, _) ; prolog_mr_run:owed(Id, _) ), Left).

:- end_tests(pipeline_steps).

:- begin_tests(pipeline_checks).

test(a_chain_of_more_steps_than_a_predicate_has_arguments, Items == [1101, 1102]) :-
    pipeline([1, 2], [iterate(1100, [map(succ)])], Items, [optimise([fuse]), history(false)]).

refused([map(counted), map(sqare)], existence_error(procedure, _), [2]).
refused([map(counted), filter(square)], existence_error(procedure, _), [2]).
refused([map(counted), reduce(sum)], existence_error(procedure, _), [2]).
refused([map(counted), map([X, Y]>>(X > 0, sqare(X, Y)))], existence_error(procedure, _), [2]).
refused([map(counted), filter([_, _]>>true)], domain_error(lambda_parameters(1), _), [2]).
refused([map(counted), union(pipeline([1], [sort, map(sqare)]))], existence_error(_, _), [2, 2]).
refused([map(counted), mapp(square)], domain_error(pipeline_step, _), [2]).
refused([map(counted), _], instantiation_error, [2]).
refused([map(counted), take(-1)], type_error(_, _), [2]).
refused([map(counted), sample(2)], type_error(_, 2), [2]).
refused([map(counted), map(square, [seed(1)])], domain_error(option_of(map), _), [2]).
refused([map(counted), join(table)], type_error(pipeline_data, table), [2]).
refused([map(counted), count, sort], pipeline_has_ended(count), [3]).
refused([filter(even), map(name_length)], item_type(atom, positive_integer), [2]).
refused([map(counted), map(shout), sort, map(name_length)], item_type(atom, string), [4]).
refused([map(counted), map(name_length), group_by_key], item_type(_-_, integer), [3]).
refused([map(counted), type(integer-atom), map(flip), map_values(shout)],
        item_type(text, integer), [4]).
refused([map(counted, [gives(atom-any)]), join(pipeline([], [type(integer-any)]))],
        item_type(_, _), [2]).
refused([map(counted, [gives(point)]), map(square, [takes(number)])],
        item_type(number, point), [2]).

test(refused_before_anything_runs, forall(refused(Steps, Formal, Path))) :-
    calls(catch(pipeline(range(1, 3), Steps, _), Error, true), Calls),
    assertion(subsumes_term(error(Formal, pipeline_step(Path, _)), Error)),
    assertion(Calls == 0).

test(types_that_fit, Items == [2-"AB"]) :-
    pipeline([ab-2], [type(atom-integer), map(flip), map_values(shout), type(number-text)], Items).

test(the_message_names_the_step) :-
    message(pipeline(range(1, 3), [sort, map(name_length)], _), Text),
    assertion(sub_string(Text, _, _, _, "step 2, map(name_length): it takes atom")),
    message(pipeline(range(1, 3), [sort, filter(square)], _), Missing),
    assertion(sub_string(Missing, _, _, _, "step 2, filter(square)")).

:- end_tests(pipeline_checks).
