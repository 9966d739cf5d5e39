% on: threads, processes, mpiexec
:- use_module(library(plunit)).
:- use_module(library(prolog_mr)).

/** <module> Keyed jobs against the sequential program */

:- meta_predicate by_key(2, 2, +, -, :), sequential(2, 2, +, -), with_output(-, 0).

by_key(Map, Reduce, Data, Pairs, Module:Options) :-
    (   communicator_property(Name, teams(_)),
        Name == keyed_team
    ->  true
    ;   communicator_property(default, teams([_]))
    ->  create_communicator(keyed_team, [0-3])
    ;   create_communicator(keyed_team, [0-1, 1-2, 2-1])
    ),
    map_reduce_by_key(Map, Reduce, Data, Pairs, Module:[communicator(keyed_team)|Options]).

sequential(Map, Reduce, Items, Pairs) :-
    findall(Key-Value, ( member(Item, Items), call(Map, Item, Key-Value) ), Emitted),
    keysort(Emitted, Sorted),
    group_pairs_by_key(Sorted, Groups),
    maplist(reduced(Reduce), Groups, Pairs).

reduced(Reduce, Key-Values, Key-Reduced) :-
    once(call(Reduce, Values, Reduced)).

each(Pairs, Pair) :- member(Pair, Pairs).
residue(Modulus, N, Key-N) :- Key is N mod Modulus.
total(Values, Total) :- sum_list(Values, Total).
union_of(Sets, Union) :- append(Sets, All), sort(All, Union).
first_reducer(_, _, 0).
key_itself(Key, Key).

random_key(Key) :-
    random_between(0, 40, N),
    random_member(Stem, [k, 'don\u2019t', '\u043C\u0438\u0440', '\U0001F600']),
    atom_concat(Stem, N, Atom),
    atom_string(Atom, String),
    Float is float(N),
    Big is N + 10**30,
    random_member(Key, [N, Float, Big, Atom, String, f(N), [N, String], t{a:N}, [], '[]', -0.0]).

random_items(Value, Items) :-
    random_member(Count, [0, 1, 7, 600]),
    findall(Pairs,
            (   between(1, Count, _),
                random_member(Length, [0, 1, 1, 12]),
                findall(K-V, ( between(1, Length, _), random_key(K), call(Value, V) ), Pairs)
            ),
            Items).

an_integer(N) :- random_member(Scale, [1, 10**20]), N is (random(2000) - 1000) * Scale.
a_number(X) :- random_member(X, [1.0e16, 1, 1.0, -1.0e16, 1r3, 0.1]).
mostly_integer(X) :- ( maybe(0.002) -> X = 1.0e16 ; X = 1 ).
a_term(Term) :- random(X), random_member(Term, [X, f(Y, Y, _), "s\0\", [a|_], _{k:X}]).
a_set([N]) :- random_between(1, 50, N).

job(=, a_term, []).
job(length, a_term, []).
job(sum_list, an_integer, []).
job(sum_list, a_number, []).
job(sum_list, mostly_integer, []).
job(sum_list, an_integer, [partial(true)]).
job(sum_list, an_integer, [partial(false)]).
job(max_list, an_integer, []).
job(min_list, a_number, []).
job(total, an_integer, [partial(true)]).
job(union_of, a_set, [partial(true)]).

tuning([]).
tuning([threshold(1), reducers(2)]).
tuning([threshold(7), reducers(5), memory_limit(1000), chunk_size(3)]).
tuning([threshold(2), reducers([0]), memory_limit('1 KB')]).
tuning([partitioner(first_reducer), threshold(20)]).

open_files(Count) :-
    directory_files('/proc/self/fd', Entries),
    length(Entries, Count).

:- begin_tests(sequential_result).

test(random_jobs, [forall(( job(Reduce, Value, Claims), tuning(Tuning), between(1, 2, Round) )),
                   true(Pairs =@= Expected)]) :-
    term_hash(Reduce-Value-Tuning-Round, Seed),
    set_random(seed(Seed)),
    random_items(Value, Items),
    append(Claims, Tuning, Options),
    sequential(each, Reduce, Items, Expected),
    by_key(each, Reduce, Items, Pairs, Options).

test(many_keys, [forall(member(Reduce, [=, sum_list])), Pairs == Expected]) :-
    numlist(1, 60000, Items),
    sequential(residue(25013), Reduce, Items, Expected),
    by_key(residue(25013), Reduce, range(1, 60000), Pairs, [memory_limit(100000)]).

count_up(Count, all-N) :- between(1, Count, N).

test(one_item_fills_many_batches, Pairs == [all-Expected]) :-
    numlist(1, 5000, Expected),
    by_key(count_up, =, [5000], Pairs, [threshold(10), reducers(1)]).

% Workers take turns on these, so each key has many segments, which end at every cell of a page.
mixed_values(N, Key-Value) :-
    between(0, 2, Key),
    Count is (N + Key) mod 4,
    between(1, Count, Nth),
    Kind is (N + Nth) mod 23,
    (   nth0(Kind, [_, [], page([], 0, 0), 1.5, "s", 100000000000000000000], Value)
    ->  true
    ;   Value is 10 * N + Nth
    ).

test(segments_and_unbound_values, [forall(member(Size, [1, 5])), Pairs =@= Expected]) :-
    numlist(1, 1500, Items),
    sequential(mixed_values, =, Items, Expected),
    by_key(mixed_values, =, Items, Pairs, [chunk_size(Size)]).

test(many_reducers, Pairs == [0-[2, 4], 1-[1, 3]]) :-
    by_key(residue(2), =, range(1, 4), Pairs, [reducers(1000)]).

late_binding(N, f(Key)-g(Value)) :- member(Key, [a, b]), between(1, N, Value).

test(bindings_outlive_backtracking, Pairs == [f(a)-[g(1), g(2)], f(b)-[g(1), g(2)]]) :-
    by_key(late_binding, =, [2], Pairs, []).

large_value(N, Key-Text) :- Key is N mod 50, format(string(Text), "~d~*c", [N, 50000, 0'x]).
lengths(Texts, Lengths) :- maplist(string_length, Texts, Lengths).

test(large_values, Pairs == Expected) :-
    numlist(1, 300, Items),
    sequential(large_value, lengths, Items, Expected),
    by_key(large_value, lengths, Items, Pairs, [memory_limit(1_000_000)]).

test(partial_floats, Pairs == [a-2.0]) :-
    by_key(each, sum_list, [[a-0.5, a-1], [a-0.5]], Pairs, [partial(true)]).

inner(N, Key-Pairs) :- Key is N mod 2, map_reduce_by_key(residue(2), sum_list, range(1, N), Pairs).

test(inside_a_map, Pairs == [0-[[0-2, 1-1]], 1-[[1-1], [0-2, 1-4]]]) :-
    by_key(inner, =, [1, 2, 3], Pairs, []).

test(partitioner_of_the_key_alone, Pairs == [0-2, 1-2, 2-2]) :-
    by_key(residue(3), length, range(1, 6), Pairs, [partitioner(key_itself)]).

:- end_tests(sequential_result).

:- begin_tests(errors).

throw_from(Least, N, N-N) :- ( N >= Least -> throw(item(N)) ; true ).
throw_on_value([N], N) :- ( N >= 37 -> throw(key(N)) ; true ).
never(_, _) :- fail.
slowly(N, N-N) :- sleep(5).

test(key_not_ground, [forall(member(Key, [_, f(a, _)])), error(instantiation_error)]) :-
    by_key(each, sum_list, [[f(a, b)-1, Key-1]], _, []).
test(earliest_item, throws(item(500))) :-
    by_key(throw_from(500), =, range(1, 5000), _, []).
test(smallest_key, [forall(between(1, 6, Reducers)), throws(key(37))]) :-
    by_key(residue(1000), throw_on_value, range(1, 999), _, [reducers(Reducers)]).
test(reduce_fails, [forall(member(Partial, [true, false])), error(reduce_failed(_))]) :-
    by_key(residue(2), never, [1], _, [partial(Partial)]).
test(not_a_number, error(type_error(evaluable, x/0))) :-
    by_key(each, sum_list, [[a-x]], _, []).
test(partitioner_fails, error(partitioner_failed(_, 1))) :-
    by_key(residue(2), =, [1], _, [partitioner(never)]).
test(handle_as_value, error(cannot_travel(_))) :-
    stream_property(Stream, alias(user_error)),
    by_key(each, =, [[a-Stream]], _, []).
test(time_limit, [forall(member(Limit, [time_limit(0.05), item_time_limit(0.05)])),
                  Ball == time_limit_exceeded]) :-
    catch(by_key(slowly, =, [1], _, [Limit]), Ball, true).

bad_option(reducers(0), type_error(positive_integer, 0)).
bad_option(reducers(1000000), limit_exceeded(reducers, 1000000, 10000)).
bad_option(reducers([3]), existence_error(rank, 3)).
bad_option(threshold(-1), type_error(positive_integer, -1)).
bad_option(memory_limit(lots), domain_error(memory_size, lots)).

test(bad_option, [forall(bad_option(Option, Expected)), Formal == Expected]) :-
    catch(by_key(residue(2), =, [1], _, [Option]), error(Formal, _), true).

test(a_failed_job_leaves_nothing, After-Pairs == Before-[1-[1]]) :-
    open_files(Before),
    catch(by_key(throw_from(9000), =, range(1, 9000), _, [memory_limit(1), threshold(50)]),
          item(_), true),
    open_files(After),
    by_key(residue(2), =, [1], Pairs, []).

:- end_tests(errors).

:- begin_tests(overlap).

:- dynamic reduced_early/0.

noting_total(Values, Total) :-
    sum_list(Values, Total),
    ( Total > 20 -> assertz(reduced_early) ; true ).
ones_then_look(N, Pair) :- ( N < 2000 -> Pair = ones-1 ; once(reduced_early), Pair = seen-1 ).

% A batch holds at most five ones, so a larger total comes from a reducer that has merged batches.
test(reducers_work_while_mappers_run, Pairs == [ones-1999, seen-1]) :-
    create_communicator(keyed_single, [0-1]),
    call_cleanup(map_reduce_by_key(ones_then_look, noting_total, range(1, 2000), Pairs,
                                   [communicator(keyed_single), partial(true), threshold(5)]),
                 delete_communicator(keyed_single)).

:- end_tests(overlap).

with_output(Directory, Goal) :-
    setup_call_cleanup(( tmp_file(output, Directory), make_directory(Directory) ),
                       once(Goal),
                       delete_directory_and_contents(Directory)).

listing_of(Directory, Names) :-
    directory_files(Directory, All),
    subtract(All, ['.', '..'], Unsorted),
    sort(Unsorted, Names).

:- begin_tests(output).

test(reads_back, Read =@= Expected) :-
    Items = [['a b'-"x\ny", (-)-(- 1), 1.5-f(X, X), [1]-'$VAR'(1), (a:-b)-'caf\u00e9']],
    sequential(each, =, Items, Expected),
    with_output(Directory,
                (   by_key(each, =, Items, Files, [output(Directory), reducers(2)]),
                    Files = [_, _],
                    map_reduce(=, msort, terms(Files), Read)
                )).

test(each_reducer_has_its_file, Odd == [1-1, 3-1]) :-
    with_output(Directory,
                (   by_key(residue(4), length, range(0, 3), [_, File],
                           [output(Directory), reducers(2), partitioner(key_itself)]),
                    read_file_to_terms(File, Odd, [])
                )).

test(only_parts_are_replaced, Names == [notes, 'part-00000.pl']) :-
    with_output(Directory,
                (   directory_file_path(Directory, notes, Notes),
                    make_directory(Notes),
                    by_key(residue(4), length, range(0, 3), _, [output(Directory), reducers(3)]),
                    by_key(residue(4), length, range(0, 3), _, [output(Directory), reducers(1)]),
                    listing_of(Directory, Names)
                )).

throw_on_value([N], N) :- ( N >= 37 -> throw(key(N)) ; true ).

test(a_failed_job_keeps_the_old_output, Ball-Names-Kept == key(37)-['part-00000.pl']-[1-1]) :-
    with_output(Directory,
                (   by_key(residue(2), length, [1], [File], [output(Directory), reducers(1)]),
                    catch(by_key(residue(1000), throw_on_value, range(1, 999), _,
                                 [output(Directory)]),
                          Ball, true),
                    listing_of(Directory, Names),
                    read_file_to_terms(File, Kept, [])
                )).

:- end_tests(output).
