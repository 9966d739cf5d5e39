% on: threads, processes
:- encoding(utf8).
:- use_module(library(prolog_mr)).
:- use_module(library(prolog_mr/search/watchdog), [watching/3]).
:- use_module(library(clpfd)).
:- use_module(library(lazy_lists)).
:- use_module('../core/support').

:- create_prolog_flag(prolog_mr_search_pace, 1.0, [type(float)]).

:- dynamic link/2, seen/1.
:- dynamic prolog:debug_print_hook/3.
:- table fib/2.

queens(N, Queens) :- numlist(1, N, Columns), place(Columns, [], Queens).
place([], Queens, Queens).
place(Columns, Placed, Queens) :-
    select(Column, Columns, Free),
    \+ ( nth1(Distance, Placed, Other), abs(Column - Other) =:= Distance ),
    place(Free, [Column|Placed], Queens).

latin(Rows) :-
    length(Rows, 4),
    maplist(same_length(Rows), Rows),
    append(Rows, Cells),
    Cells ins 1..4,
    transpose(Rows, Columns),
    maplist(all_different, Rows),
    maplist(all_different, Columns).

word([]) --> [].
word([Letter|Letters]) --> ( "я", { Letter = 1 } ; "🙂", { Letter = 2 } ), word(Letters).

natural(N, N).
natural(N, X) :- Next is N + 1, natural(Next, X).
candidate(N, N) :- burn(3000).
candidate(N, X) :- Next is N + 1, candidate(Next, X).
committed(X) :- between(1, inf, X), X * X > 100000000000, !.
burn(Rounds) :- forall(between(1, Rounds, X), X > 0).
spin :- \+ ( repeat, fail ).
stubborn :- repeat, catch(spin, _, true), fail.
ancestor(X) :- ancestor(Y), link(Y, X).
ancestor(1).
fib(N, F) :- ( N < 2 -> F = N ; A is N - 1, B is N - 2, fib(A, FA), fib(B, FB), F is FA + FB ).
noisy(X) :- between(1, 3000, X), burn(20), assertz(seen(X)).
rule(_, _, _) :- fail.                  % It hides a built-in that reads the program.
digit(X) :- member(X, [6, 1, 9, 2, 3, 4, 5]).
even(X) :- X mod 2 =:= 0.

% Every order of the digits whose cost is lowest ties with many others.
digits([], [], Cost, Cost).
digits(Left, [Digit|Digits], SoFar, Cost) :-
    select(Digit, Left, Rest),
    length(Rest, Place),
    Further is SoFar + (Digit * Place) mod 3,
    map_reduce_bound(Bound),
    Further < Bound,
    digits(Rest, Digits, Further, Cost).

% Once a step has gone too far, nothing but the bound stops the walk.
walk(0, [], Cost, Cost).
walk(Distance, [Step|Steps], SoFar, Cost) :-
    Distance =\= 0,
    member(Step, [1, 3, 5]),
    burn(200),
    Further is SoFar + 1,
    map_reduce_bound(Bound),
    Further < Bound,
    Left is Distance - Step,
    walk(Left, Steps, Further, Cost).

ruler(Marks, Length) :-
    Marks = [0, _, _, _, Length],
    Marks ins 0..25,
    chain(Marks, #<),
    foldl(gaps(Marks), [1, 2, 3, 4], Gaps, []),
    all_different(Gaps),
    maplist(place_mark(Length), Marks).
gaps(Marks, Distance, Gaps, Rest) :-
    length(Front, Distance),
    append(Front, Later, Marks),
    same_length(Later, Earlier),
    append(Earlier, _, Marks),
    maplist(gap, Earlier, Later, Own),
    append(Own, Rest, Gaps).
gap(From, To, Gap) :- Gap #= To - From.
place_mark(Length, Mark) :-
    indomain(Mark),
    map_reduce_bound(Bound),
    ( Bound == inf -> true ; Length #< Bound ).

hidden_bound(X, Cost) :-
    between(1, 300000, X),
    Cost is (X * 7919) mod 100003,
    map_reduce_bound(Bound),
    Cost < Bound.

% Goal ran on the workers. One that ends early may do so before every process has had a share.
split(Goal) :-
    busy_ranks(Goal, Ranks),
    assertion(Ranks \== []).

busy_ranks(Goal, Ranks) :-
    findall(Rank-Busy, communicator_property(default, busy_time(Rank, Busy)), Before),
    once(Goal),
    findall(Rank,
            (   member(Rank-Busy, Before),
                communicator_property(default, busy_time(Rank, Now)),
                Now > Busy
            ),
            Ranks).

same_solutions(Template, Goal) :-
    findall(Template, Goal, Expected),
    split(map_reduce_findall(Template, Goal, Found)),
    assertion(Found =@= Expected).

reason(Goal, Text) :-
    setup_call_cleanup(
        (   debug(prolog_mr(split)),
            asserta(( prolog:debug_print_hook(_, Format, Arguments) :-
                          format(string(Said), Format, Arguments), nb_setval(said, Said) ),
                    Hook)
        ),
        once(Goal),
        ( nodebug(prolog_mr(split)), erase(Hook) )),
    nb_getval(said, Text).

two_workers :-
    (   communicator_property(default, workers(1))
    ->  init_interface([workers(2)])
    ;   true
    ),
    set_prolog_flag(prolog_mr_search_pace, 0.09).

:- begin_tests(splitting, [setup(two_workers)]).

test(clauses) :- same_solutions(Q, queens(8, Q)).
test(every_process_has_a_share, Ranks == All) :-
    findall(Rank, communicator_property(default, busy_time(Rank, _)), All),
    busy_ranks(map_reduce_findall(Q, queens(9, Q), _), Ranks).
test(permutation) :-
    same_solutions(P, ( permutation([1, 2, 3, 4, 5, 6, 7], P), P = [A, B|_], A > B )).
test(grammar) :- length(W, 12), same_solutions(Text, phrase(word(W), Text)).
test(long_list) :- numlist(1, 60000, List), same_solutions(X, ( member(X, List), X mod 7 =:= 0 )).
test(labeling, forall(member(Options, [[], [ff, down], [ffc, bisect], [max, enum]]))) :-
    latin(Rows),
    append(Rows, Cells),
    same_solutions(Rows, labeling(Options, Cells)).
test(table, cleanup(retractall(link(_, _)))) :-
    forall(between(1, 3000, X), ( Y is X * X mod 500, Z is X mod 500, assertz(link(Z, Y)) )),
    same_solutions(A-C, ( link(A, B), link(B, C), link(C, D), D =:= A )).
test(some_rows_of_a_table, cleanup(retractall(link(_, _)))) :-
    forall(between(1, 3000, X), ( Kind is X mod 3, assertz(link(Kind, f(X, _))) )),
    same_solutions(Row, ( link(1, Row), burn(300) )).
test(constrained_member) :-
    length(Xs, 5),
    Xs ins 1..6,
    all_different(Xs),
    same_solutions(Xs, maplist(digit, Xs)).
test(error_after_the_last_choice, throws(late)) :-
    map_reduce_findall(X, ( limit(50, ( between(1, 9, X) ; throw(late) )), burn(20000) ), _).
test(one_heavy_branch) :-
    same_solutions(X-Q, ( between(1, 5000, X), X =:= 3777, queens(8, Q) )).
test(free_variables_stay_shared) :- same_solutions(f(X, Y, Y, _), ( between(1, 5000, X), burn(5) )).
test(aggregates, forall(member(Spec, [ count, sum(X), sum(1 / X), sum(X rdiv 7), max(X mod 97),
                                       min(X), max(Y, X), min(Y, X), set(Y), r(count, sum(X))
                                     ]))) :-
    Goal = ( between(1, 20000, X), Y is X mod 97 ),
    aggregate_all(Spec, Goal, Expected),
    split(map_reduce_aggregate_all(Spec, Goal, Found)),
    assertion(Found == Expected).
test(a_float_after_integers) :-
    Goal = ( between(1, 30000, X), ( X =:= 20000 -> Y = 1.0e16 ; Y = 1 ) ),
    aggregate_all(sum(Y), Goal, Expected),
    map_reduce_aggregate_all(sum(Y), Goal, Found),
    assertion(Found == Expected).
test(quantified, Set == [0, 1, 2]) :-
    split(map_reduce_aggregate_all(set(Y), X^( between(1, 20000, X), Y is X mod 3 ), Set)).
test(no_solution, fail) :- map_reduce_aggregate_all(max(X), ( between(1, 20000, X), X < 0 ), _).
test(constant_memory, Count == 1500000) :-
    thread_self(Me),
    thread_create(( set_prolog_flag(prolog_mr_search_pace, 1.0),
                    map_reduce_aggregate_all(count, between(1, 1500000, _), Found),
                    thread_send_message(Me, count(Found))
                  ),
                  Small, [stack_limit(8 000 000)]),
    thread_join(Small),
    thread_get_message(count(Count)).
test(include, forall(member(Data-List-Lazy, [A-A-_, range(1, 20000)-_-_, B-_-B]))) :-
    numlist(1, 20000, List),
    lazy_findall(1000, X, between(1, 20000, X), Lazy),
    include(even, List, Expected),
    map_reduce_include(even, Data, Found),
    assertion(Found == Expected).
test(include_binds_as_it_goes, Y-Kept == 1-[1, 1]) :- map_reduce_include(=(Y), [1, 2, 1], Kept).

:- end_tests(splitting).

:- begin_tests(ending_early, [setup(two_workers)]).

test(endless, [forall(member(Generator, [between(1, inf, X), natural(1, X)])), X == 100001]) :-
    split(map_reduce_once(( Generator, X > 100000 ))).
test(cut_in_the_goal, Found == [100001-a, 100001-b]) :-
    map_reduce_findall(X-Y, ( between(1, inf, X), X > 100000, !, member(Y, [a, b]) ), Found).
test(cut_after_a_long_list, Count == 15001) :-
    numlist(1, 20000, List),
    map_reduce_aggregate_all(count, ( member(X, List), ( X > 15000 -> ! ; true ) ), Count).
test(endless_clauses, X == 200) :- split(map_reduce_once(( candidate(1, X), X >= 200 ))).
test(endless_lengths, N == 400) :- map_reduce_once(( length(_, N), burn(200), N >= 400 )).
test(final_cut, X == 316228) :- split(map_reduce_once(committed(X))).
test(counterexample, fail) :- map_reduce_forall(between(1, inf, X), X < 100000).
test(later_branch, [forall(member(Later, [spin, stubborn, throw(later), (repeat, fail)])),
                    X == 200000]) :-
    map_reduce_once(( between(1, 200000, X), X >= 200000 ; Later )).
test(earliest_error, throws(at(70000))) :-
    map_reduce_findall(X, ( between(1, inf, X), X mod 70000 =:= 0, throw(at(X)) ), _).
test(error_before_a_loop, throws(first)) :-
    map_reduce_findall(X, ( between(1, 100000, X), X =:= 100000, throw(first) ; spin ), _).
test(left_recursion, error(resource_error(_))) :-
    current_prolog_flag(stack_limit, Limit),
    setup_call_cleanup(set_prolog_flag(stack_limit, 32 000 000),
                       map_reduce_findall(X, ancestor(X), _),
                       set_prolog_flag(stack_limit, Limit)).
test(time_limit, Error == time_limit_exceeded) :-
    error_of(map_reduce_forall(between(1, inf, X), X > 0, [time_limit(0.2)]), Error).
test(catch_all_sees_nothing, [Caught == [], cleanup(two_workers)]) :-
    set_prolog_flag(prolog_mr_search_pace, 0.2),
    map_reduce_findall(E, ( between(1, 4, _), catch(burn(300000), E, true), nonvar(E) ), Caught).
test(constraints_are_kept, Domain-Residue == (51..100)-Expected) :-
    Goal = ( between(1, inf, N), N > 50000, X #> 50 ),
    [X, Y] ins 1..100,
    X #= Y,
    Z #> Y,
    findall(Count, ( once(Goal), residue(Z, Count) ), [Expected]),
    split(map_reduce_once(Goal)),
    fd_dom(Y, Domain),
    residue(Z, Residue).

residue(Term, Goals) :-
    copy_term(Term, Copy, Goals),
    numbervars(Copy-Goals, 0, _).

test(a_late_ring_does_no_harm_to_a_new_watch, Status == true) :-
    thread_self(Me),
    thread_create(forall(between(1, 20000, _), thread_signal(Me, prolog_mr_watchdog:ring)), Clock),
    once(( repeat, watching(inf, _, true), \+ thread_property(Clock, status(running)) )),
    thread_join(Clock, Status).

:- end_tests(ending_early).

:- begin_tests(minimum, [setup(two_workers)]).

test(first_of_many_ties, forall(between(1, 3, _))) :-
    numlist(1, 8, Digits),
    aggregate_all(min(C, O), digits(Digits, O, 0, C), Expected),
    split(map_reduce_minimum(Cost, digits(Digits, Order, 0, Cost))),
    assertion(Expected == min(Cost, Order)).
test(only_the_bound_ends_it, Steps == [5, 5]) :- map_reduce_minimum(Cost, walk(10, Steps, 0, Cost)).
test(constraints, Marks == [0, 1, 4, 9, 11]) :-
    split(map_reduce_minimum(Length, ruler(Marks, Length))).
test(floats, X == 5000) :-
    map_reduce_minimum(Cost, ( between(1, 40000, X), Cost is (X mod 5000) / 3.0 )).
test(bound_inside_a_generator, X-Cost == 100003-0) :-
    map_reduce_minimum(Cost, limit(1000, hidden_bound(X, Cost))).
test(no_solution, fail) :- map_reduce_minimum(X, ( between(1, 20000, X), X < 0 )).
test(no_cost, error(instantiation_error)) :- map_reduce_minimum(_, between(1, 20000, _)).
test(outside, Bound == inf) :- map_reduce_minimum(X, member(X, [2, 1])), map_reduce_bound(Bound).

:- end_tests(minimum).

:- begin_tests(in_place, [setup(two_workers)]).

test(side_effects, [Seen == Found, cleanup(retractall(seen(_)))]) :-
    reason(map_reduce_findall(X, noisy(X), Found), Text),
    assertion(sub_string(Text, _, _, _, "noisy/1")),
    findall(X, seen(X), Seen).
test(frozen_goal, [Seen == [a], cleanup(retractall(seen(_)))]) :-
    freeze(X, assertz(seen(X))),
    map_reduce_once(( X = a, burn(100000) )),
    findall(Y, seen(Y), Seen).
test(tabled) :-
    reason(map_reduce_findall(F, ( between(1, 50, N), fib(N, F) ), _), Text),
    assertion(sub_string(Text, _, _, _, "fib/2 is tabled")).
test(handle, Count == 20000) :-
    setup_call_cleanup(open_null_stream(Stream),
                       map_reduce_aggregate_all(count, ( between(1, 20000, _), nonvar(Stream) ),
                                                Count),
                       close(Stream)).
test(transaction, [Count == 20000, cleanup(retractall(seen(_)))]) :-
    transaction(( assertz(seen(a)),
                  map_reduce_aggregate_all(count, ( between(1, 20000, _), seen(_) ), Count)
                )).
test(inside_a_job, Counts == [2, 10]) :- map_reduce_maplist(count_queens, [4, 5], Counts).
test(unknown_option, error(domain_error(_, colour(red)))) :- map_reduce_once(true, [colour(red)]).
test(unknown_communicator, error(existence_error(communicator, none))) :-
    map_reduce_once(true, [communicator(none)]).
test(unbound_goal, error(instantiation_error)) :- map_reduce_findall(_, _, _).

count_queens(N, Count) :- map_reduce_aggregate_all(count, queens(N, _), Count).

:- end_tests(in_place).

:- begin_tests(data).

test(lazy_list, Values == [2, 3, 4]) :-
    lazy_findall(X, between(1, 3, X), Lazy),
    map_reduce_maplist(succ, Lazy, Values).
test(partial_list, error(instantiation_error)) :- map_reduce_maplist(succ, [1|_], _).
test(endless_map, error(endless_data(_))) :- map_reduce_maplist(succ, range(1, inf), _).
test(endless_take, forall(member(Range-Items, [ range(1, inf)-[2, 4], range(9, -inf, -3)-[6, 0],
                                                range(1, inf, -1)-[]
                                              ]))) :-
    pipeline(Range, [filter(even), take(2)], Found),
    assertion(Found == Items).
test(endless_stream, Item == 5000) :-
    once(( pipeline_item(range(1, inf), [filter(even)], Item), Item >= 5000 )).
test(endless_count, error(endless_data(_))) :- pipeline(range(1, inf), [filter(even), count], _).
test(lazy_pipeline, forall(member(Last-Count, [inf-100, 50-25]))) :-
    lazy_findall(X, between(1, Last, X), Lazy),
    pipeline(Lazy, [filter(even), take(100), count], Found),
    assertion(Found == Count).
test(frozen_list, Items == [2]) :-
    freeze(Tail, Tail = [2, 3]),
    pipeline([1|Tail], [filter(even)], Items).

:- end_tests(data).
