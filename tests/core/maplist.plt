% on: threads, processes
:- encoding(utf8).
:- use_module(library(prolog_mr)).
:- use_module(library(clpfd)).
:- use_module(library(rbtrees)).
:- use_module(support).

:- dynamic seen/1, factor/1, counter/1, result/1, part/1, tally/1, ticket/1, handle/1.

solve(cell(N, X), ok) :- X is N*N.
tag(Tag, X, X-Tag).
bind(Shared, X, Shared) :- ( X >= 40 -> ignore(Shared = X) ; true ).
bump(Counter, _, N) :- arg(1, Counter, N0), N is N0 + 1, nb_setarg(1, Counter, N).
stamp(Item, N) :- arg(1, Item, N), ( N > 30 -> setarg(1, Item, seen) ; true ).
on_a_copy(cell(N, X), N) :- duplicate_term(box(0), Box), setarg(1, Box, N), X = Box.
pass_on(link(In, Out), Out) :- Out is In + 1.
lookup(Tree, Key, Key-Value) :- rb_lookup(Key, Value, Tree).
say(X, X) :- format("~w😀", [X]), ( X =:= 150 -> throw(stop) ; true ).
draw(_, X) :- random_between(1, 1_000_000_000_000, X).
scratch(N, Count) :-
    retractall(seen(_)), forall(between(1, N, I), assertz(seen(I))), sleep(0.002),
    aggregate_all(count, seen(_), Count).
next(_, N) :- retract(counter(N)), M is N + 1, assertz(counter(M)).
tidy(N, Count) :-
    forall(between(1, N, I), assertz(part(I))), aggregate_all(count, part(_), Count), retractall(part(_)).
cleared(_, N) :- ( tally(N) -> true ; N = 0 ), retractall(tally(_)), M is N + 1, assertz(tally(M)).
lazy(_, N) :- ( retract(ticket(N)) -> true ; N = 0 ), M is N + 1, assertz(ticket(M)).
global(_, N) :- nb_getval(count, N), M is N + 1, nb_setval(count, M).
own_global(X, Y) :- nb_setval(count, X), nb_getval(count, Y).
kind(_, Kind) :- ( predicate_property(kind(_, _), dynamic) -> Kind = (dynamic) ; Kind = static ).
:- meta_predicate with_worker(2, +, -).
with_worker(Map, X, Y-Worker) :- call(Map, X, Y), ( thread_self(main) -> Worker = no ; Worker = yes ).
scaled(X, Y) :- sleep(0.001), factor(F), Y is X*F.
scaled_sum(Xs, Sum) :- sum_list(Xs, Total), factor(F), Sum is Total*F.
note(X, X) :- factor(_), assertz(result(X)).
has_factor(X, Y) :- ( factor(X) -> Y = yes ; Y = no ).
to_log(X, X) :- format(log, "~w", [X]).
in_trie(Key, Value) :- handle(Trie), trie_lookup(Trie, Key, Value).
by_name(Name, X, Y) :- Goal =.. [Name, X, Y], catch(Goal, _, Y = caught).
send(X, X) :- thread_send_message(mailbox, X).
set_factor(F) :- retractall(factor(_)), assertz(factor(F)).
slow(X, X) :- sleep(0.001).

as_maplist(Map, Items) :-
    duplicate_term(Map-Items, Copy-Copies),
    once(maplist(Copy, Copies, Expected)),
    map_reduce_maplist(Map, Items, Values),
    assertion(Map-Items-Values =@= Copy-Copies-Expected).

links(0, _, []) :- !.
links(N, In, [link(In, Out)|Links]) :- M is N - 1, links(M, Out, Links).

random_item(Pool, cell(N, X)) :-
    random_between(1, 3, N),
    ( maybe(0.05) -> random_member(X, Pool) ; true ).
maybe_solve(cell(N, X), X-Y) :- ( N =:= 1, var(X) -> X = f(Y) ; true ).

:- begin_tests(bindings).

test(items_are_bound) :-
    findall(cell(N, _), between(1, 200, N), Cells), as_maplist(solve, Cells).
test(values_share_the_closures_variables) :-
    numlist(1, 200, Items), as_maplist(tag(_), Items).
test(a_closure_that_is_bound_half_way) :-
    numlist(1, 200, Items), as_maplist(bind(_), Items).
test(a_range_goes_on_in_order, Last == 40) :-
    map_reduce_maplist(bind(_), range(1, 200), Values), last(Values, Last).
test(a_closure_that_is_changed_in_place, Sum-Counter == 5050-count(100)) :-
    duplicate_term(count(0), Counter),
    map_reduce(bump(Counter), sum_list, range(1, 100), Sum).
test(items_that_are_changed_in_place, forall(member(Second, [fixed, _]))) :-
    findall(cell(N, Second), between(1, 60, N), Cells), as_maplist(stamp, Cells).
test(a_map_that_changes_only_its_own_terms_stays_on_the_workers) :-
    findall(cell(N, _), between(1, 60, N), Cells),
    map_reduce_maplist(with_worker(on_a_copy), Cells, Values),
    assertion(forall(member(Value, Values), Value = _-yes)),
    assertion(forall(member(cell(N, X), Cells), X == box(N))).
test(items_that_feed_each_other) :-
    links(100, 0, Links), as_maplist(pass_on, Links).
test(random_sharing, forall(between(1, 40, Seed))) :-
    set_random(seed(Seed)),
    length(Pool, 3), length(Items, 30), maplist(random_item(Pool), Items),
    as_maplist(maybe_solve, Items).
test(constraints_come_back, Domains == [3..9, 5..9]) :-
    [A, B] ins 1..9,
    map_reduce_maplist([X-Low, ok]>>(X #> Low), [A-2, B-4], _),
    maplist(fd_dom, [A, B], Domains).
test(items_linked_by_a_constraint, Values == [1, 2]) :-
    [A, B] ins 1..9, A #\= B,
    map_reduce_maplist([X, X]>>label([X]), [A, B], Values).
test(an_error_names_the_plain_item, error(map_failed(_, cell(2, 5, _)))) :-
    map_reduce_maplist(solve, [cell(1, _), cell(2, 5, _)], _).
test(a_tree_in_a_closure_stays_on_the_workers, Pairs-Stepped == Expected-Expected) :-
    findall(K-v(K), between(1, 300, K), Expected), list_to_rbtree(Expected, Tree),
    map_reduce_maplist(lookup(Tree), range(1, 300), Pairs),
    pipeline(range(1, 300), [map(lookup(Tree))], Stepped, [history(false)]).
test(a_step_gets_a_fresh_copy_of_a_large_closure, Values == [1, 2, 3]) :-
    numlist(1, 500, Ballast),
    pipeline([1, 2, 3], [map(call([_, S, X, S]>>(S = X), Ballast, _))], Values, [history(false)]).

:- end_tests(bindings).

:- begin_tests(effects).

test(output_is_in_order, Text == Expected) :-
    numlist(1, 149, Items),
    with_output_to(string(Expected), maplist(say, Items, _)),
    with_output_to(string(Text), map_reduce_maplist(say, Items, _)).
test(output_ends_at_the_error, Text == Expected) :-
    numlist(1, 400, Items),
    with_output_to(string(Expected), error_of(maplist(say, Items, _), _)),
    with_output_to(string(Text), error_of(map_reduce_maplist(say, Items, _), stop)).
test(random_numbers_repeat_and_differ) :-
    create_communicator(one, [0-1]), create_communicator(five, [0-5]),
    findall(Values,
            (   member(Name, [one, five, default]),
                set_random(seed(42)),
                map_reduce_maplist(draw, range(1, 5000), Values, [communicator(Name)])
            ),
            [Values, Values, Values]),
    map_reduce_maplist(draw, range(1, 5000), Next),
    append(Values, Next, All), sort(All, Distinct),
    assertion(length(Distinct, 10000)),
    maplist(delete_communicator, [one, five]).
test(scratch_facts) :-
    numlist(101, 140, Items), map_reduce_maplist(scratch, Items, Items).
test(a_counter_in_the_database, Values-Counters == Expected-[50]) :-
    assertz(user:counter(0)), numlist(0, 49, Expected),
    map_reduce_maplist(next, range(1, 50), Values),
    findall(N, counter(N), Counters).
test(scratch_state_stays_on_the_workers, forall(member(Map, [scratch, tidy, own_global]))) :-
    nb_setval(count, 0),
    findall(N-yes, between(1, 20, N), Expected),
    map_reduce_maplist(with_worker(Map), range(1, 20), Values),
    assertion(Values == Expected).
test(carried_state, [forall(member(Map, [cleared, lazy, global])), Values == Expected]) :-
    nb_setval(count, 0), numlist(0, 49, Expected),
    map_reduce_maplist(Map, range(1, 50), Values).
test(static_code_looks_static, Kinds == [static]) :-
    map_reduce(kind, sort, range(1, 50), Kinds).
test(a_misspelt_option, forall(member(Goal,
        [ map_reduce(slow, length, [1], _, [timelimit(1)]),
          map_reduce_by_key(slow, length, [], _, [timelimit(1)]),
          pipeline([1], [], _, [timelimit(1)]),
          pipeline_explain([1], [], [timelimit(1)]),
          init_interface([timelimit(1)])
        ]))) :-
    error_of(Goal, Error),
    assertion(subsumes_term(error(domain_error(option_of(_), timelimit(1)), _), Error)).

:- end_tests(effects).

:- begin_tests(as_it_was_at_the_call).

test(edits_meanwhile, [forall(between(1, 5, _)), Sum == 5050]) :-
    set_factor(1),
    map_reduce_call(default, scaled, scaled_sum, range(1, 100)),
    set_factor(2),
    map_reduce_get_result(default, Sum).
test(another_job_sends_the_edit_first, Sums == [5050, 20200]) :-
    create_communicator(other, auto),
    set_factor(1), map_reduce_call(default, scaled, scaled_sum, range(1, 100)),
    set_factor(2), map_reduce_call(other, scaled, scaled_sum, range(1, 100)),
    maplist(map_reduce_get_result, [default, other], Sums),
    delete_communicator(other).
test(a_file_reloaded_meanwhile, Values == [1]) :-
    write_file('edition.pl', 'edition(_, E) :- sleep(0.002), number(E0, E), E0 = E. number(1, 1).'),
    load_files(user:edition, []),
    atom_string(Map, "edition"),
    map_reduce_call(default, user:Map, sort, range(1, 100)),
    write_file('edition.pl', 'edition(_, 2).'),
    load_files(user:edition, [if(true)]),
    map_reduce_get_result(default, Values).
test(what_a_map_asserts_arrives_once, Results == Expected) :-
    create_communicator(here, [0-3]),
    set_factor(1), numlist(1, 100, Expected),
    map_reduce_call(here, note, length, Expected),
    map_reduce_get_result(here, _),
    findall(X, result(X), Unordered), msort(Unordered, Results),
    delete_communicator(here).
test(inside_a_snapshot, Seen == [[no, yes], [yes, no]-2, [no, yes]]) :-
    set_factor(2),
    map_reduce_maplist(has_factor, [1, 2], Before),
    snapshot(( set_factor(1),
               pipeline([1, 2], [map(has_factor), cache], Inside, [history(false)]),
               map_reduce_call(default, has_factor, length, [1, 2]),
               map_reduce_get_result(default, Count)
             )),
    pipeline([1, 2], [map(has_factor), cache], After, [history(false)]),
    Seen = [Before, Inside-Count, After].

:- end_tests(as_it_was_at_the_call).

:- begin_tests(held).

several_ranks :- communicator_property(default, teams([_, _|_])).

test(an_alias, Length == 60) :-
    open('log.txt', write, _, [alias(log)]),
    findall(a, between(1, 60, _), Items),
    map_reduce_maplist(to_log, Items, Items),
    close(log),
    size_file('log.txt', Size), Length is min(Size, 60).
test(a_handle_in_a_fact, Values-Named-Pairs == [1, 1, 1]-[1, 1, 1]-[1-3]) :-
    trie_new(Trie), trie_insert(Trie, a, 1), assertz(user:handle(Trie)),
    map_reduce_maplist(by_name(in_trie), [a, a, a], Named),
    map_reduce_maplist(in_trie, [a, a, a], Values),
    map_reduce_by_key([K, V-1]>>in_trie(K, V), sum_list, [a, a, a], Pairs).
test(a_queue_even_behind_a_catch_all, Values == [1, 2, 3, 4, 5, 6]) :-
    message_queue_create(_, [alias(mailbox)]),
    map_reduce_maplist(by_name(send), range(1, 6), Values).
test(without_a_team_here_the_error_names_it, condition(several_ranks)) :-
    create_communicator(far, [1-1]),
    printed(map_reduce_maplist(send, [1], _, [communicator(far)]), Text),
    assertion(sub_string(Text, _, _, _, "thread_send_message/2")).

:- end_tests(held).
