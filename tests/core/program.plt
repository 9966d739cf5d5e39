% on: threads, processes, mpiexec
:- use_module(library(prolog_mr)).
:- use_module(library(clpfd), [(#=)/2, op(_, _, #=)]).
:- use_module(library(dcg/basics)).
:- use_module(support).

:- dynamic price/1, link/2, big/1, note/1, cache/1, handle/1, hidden/1, hidden_big/1.
:- thread_local mine/1.
:- table path/2, cheapest(_, min).
:- op(700, xfx, ===>).

path(X, Y) :- link(X, Y).
path(X, Y) :- path(X, Z), link(Z, Y).
cheapest(X, Y) :- link(X, Y).
count(Goal, N) :- aggregate_all(count, Goal, N).
reached(N) :- aggregate_all(count, path(1, _), N).
bigs(N-First-Last) :- findall(X, big(X), Xs), length(Xs, N), Xs = [First|_], last(Xs, Last).
sign(X, S), X < 0 => S = minus.
sign(_, S) => S = plus.
moved(X, Y) :- X = f(A), atom(A), ( X == f(a) -> Y = same ; Y = other ).
number_in(Text, N) :- string_codes(Text, Codes), phrase(( "n=", integer(N) ), Codes).
solve(X) :- 3 #= X + 1.
by_name(Name, X) :- Goal =.. [Name, X], call(Goal).
count_by_name(Name, N) :- Goal =.. [Name, _], count(Goal, N).
global(X) :- nb_getval(scale, X).
remember(X, N) :- assertz(cache(X)), aggregate_all(count, cache(_), N).
notes(Notes) :- findall(Note, note(Note), Notes).
note_rank :- map_reduce_rank(Rank), assertz(note(Rank)).
subtract(_, _, shadowed).
ranks(Ranks) :- communicator_property(default, teams(Teams)), pairs_keys(Teams, Ranks).
several_ranks :- ranks([_, _|_]).
as_lists(Ranks, Lists) :- findall([Rank], member(Rank, Ranks), Lists).
call_text(Text, X) :- term_string(Goal, Text), call(Goal, X).

:- begin_tests(program).

test(edits_between_jobs, Seen == [[1], [2], [3]]) :-
    findall(Prices,
            ( between(1, 3, N), retractall(user:price(_)), assertz(user:price(N)), everywhere(price, Prices) ),
            Seen).
test(reloaded_file, Seen == [[1], [22], [333]]) :-
    findall(Values,
            (   member(N, [1, 22, 333]),
                format(string(Text), ':- module(edited, [version/1]). version(X) :- private(X). private(~w).', [N]),
                write_file('edited.pl', Text),
                load_files(edited, [if(true), imports([])]),
                atom_string(Module, "edited"),
                everywhere(Module:version, Values)
            ),
            Seen).
test(stale_tables_are_dropped, Before-After == [2]-[3]) :-
    assertz(user:link(1, 2)), assertz(user:link(2, 3)),
    everywhere(reached, Before),
    assertz(user:link(3, 4)),
    everywhere(reached, After).
test(moded_table, Values == [5]) :-
    assertz(user:link(9, 7)), assertz(user:link(9, 5)), assertz(user:link(9, 6)),
    everywhere(cheapest(9), Values).
test(large_table_changes, Seen == [[2000-1-2000], [2001-1-z], [2002-a-z], [2001-a-z], [2101-a-100]]) :-
    forall(between(1, 2000, X), assertz(user:big(X))),
    findall(Values,
            (   member(Edit, [ true, assertz(user:big(z)), asserta(user:big(a)), retract(user:big(77)),
                               forall(between(1, 100, X), assertz(user:big(X))) ]),
                once(Edit),
                everywhere(bigs, Values)
            ),
            Seen).
test(kinds_of_code, forall(member(Goal-Value, [ sign(-1)-minus, moved(f(a))-same, number_in("n=12")-12,
                                                solve-2, subtract([], [])-shadowed ]))) :-
    everywhere(Goal, Values),
    assertion(Values == [Value]).
test(goal_built_at_run_time, Seen == [[1]-[1500], [2]-[1501]]) :-
    forall(between(1, 1499, X), assertz(user:hidden_big(X))),
    findall(Small-Large,
            (   between(1, 2, N),
                retractall(user:hidden(_)), assertz(user:hidden(N)), assertz(user:hidden_big(N)),
                everywhere(by_name(hidden), Small),
                everywhere(count_by_name(hidden_big), Large)
            ),
            Seen).
test(abolished, error(existence_error(procedure, _))) :-
    assertz(user:brief(1)),
    everywhere(user:call_text("brief"), [1]),
    abolish(user:brief/1),
    everywhere(user:call_text("brief"), _).
test(global_variable, Seen == [[1], [2]]) :-
    findall(Values, ( between(1, 2, N), nb_setval(scale, N), everywhere(global, Values) ), Seen).
test(deleted_global_variable, error(existence_error(variable, scale))) :-
    nb_delete(scale),
    everywhere(global, _).
test(thread_local_facts, Seen == [[1], [2]]) :-
    findall(Values,
            ( between(1, 2, N), retractall(user:mine(_)), assertz(user:mine(N)), everywhere(mine, Values) ),
            Seen).
test(flags, [Limits, Halves] == [[3000000000], [1r2]]) :-
    set_prolog_flag(stack_limit, 3000000000),
    everywhere(current_prolog_flag(stack_limit), Limits),
    setup_call_cleanup(set_prolog_flag(prefer_rationals, true),
                       everywhere([X]>>(X is 1/2), Halves),
                       set_prolog_flag(prefer_rationals, false)).
test(operators, Values == ['===>'(a, b)]) :-
    everywhere([T]>>term_to_atom(T, 'a ===> b'), Values).
test(flag_store, Values == [41]) :-
    set_flag(answer, 41),
    everywhere(get_flag(answer), Values).
test(what_a_map_asserts_is_not_kept_elsewhere, [condition(several_ranks), Counts == [[1], [1]]]) :-
    create_communicator(other, [1-1]),
    findall(Values, ( between(1, 2, _), map_reduce_maplist(remember, [x], Values, [communicator(other)]) ), Counts),
    delete_communicator(other).
test(a_script_is_its_process_own, Own-Edited == Expected-[[edit]]) :-
    send_script(default, note_rank),
    everywhere(notes, Own),
    ranks(Ranks), as_lists(Ranks, Expected),
    retractall(user:note(_)), assertz(user:note(edit)),
    everywhere(notes, Edited).
test(pre_and_post_scripts, Seen == Expected) :-
    retractall(user:note(_)),
    map_reduce_call(default, [_, N]>>count(note(_), N), sort, range(1, 100), note_rank),
    map_reduce_get_result(default, [1], note_rank),
    everywhere(notes, Seen),
    ranks(Ranks), findall([R, R], member(R, Ranks), Expected).
test(a_stream_cannot_travel, condition(several_ranks)) :-
    map_reduce_maplist([_, S]>>open_null_stream(S), [1, 2, 3], Streams),
    assertion(maplist(is_stream, Streams)),
    open_null_stream(Stream),
    assertion(map_reduce_maplist(=, [Stream], [Stream])),
    printed(everywhere(=(Stream), _), Text),
    assertion(sub_string(Text, _, _, _, "<stream>")),
    assertz(user:handle(Stream)),
    error_of(everywhere(handle, _), Clause),
    assertion(subsumes_term(error(cannot_travel(predicate(user:handle/1)), _), Clause)),
    everywhere(by_name(price), [_]).

:- end_tests(program).

:- begin_tests(data_files).

test(a_directive_may_run_a_job_or_add_to_the_callers_clauses, Values == [[0, 1, 2, 3]]) :-
    assertz(user:grown(0)),
    write_file('grow.pl', ":- dynamic grown/1. grown(1). grown(2).
                           is_grown(X, X) :- grown(X).
                           :- prolog_mr:map_reduce_maplist(user:is_grown, [1, 2], _).
                           grown(3). all_grown(Xs) :- findall(X, grown(X), Xs)."),
    create_communicator(grow, auto, user:grow),
    delete_communicator(grow),
    everywhere(user:call_text("all_grown"), Values).
test(loaded_once_per_process, Loads-Values == Ranks-[7]) :-
    write_file('part.pl', 'stock(7).'),
    write_file('shop.pl', ':- [part]. :- map_reduce_rank(R), open(loads, append, S), format(S, "~w.~n", [R]), close(S).'),
    create_communicator(a, auto, user:shop),
    create_communicator(b, auto, user:'shop.pl'),
    everywhere(user:call_text("stock"), Values),
    read_file_to_terms(loads, Unordered, []), msort(Unordered, Loads),
    ranks(Ranks).
test(redefinition_is_refused, Values == [7]) :-
    write_file('rival.pl', 'fresh(1). stock(8).'),
    error_of(create_communicator(c, auto, user:rival), Error),
    assertion(subsumes_term(error(data_file_in_use(_, user:stock/1, _), _), Error)),
    everywhere(user:call_text("stock"), Values).
test(one_file_in_two_modules, Values == [7]) :-
    create_communicator(d, auto, second:part),
    atom_string(Module, "second"),
    everywhere(Module:stock, Values).
test(broken_file) :-
    write_file('broken.pl', 'half(1).\nhalf(2 .\nhalf(3).'),
    printed(create_communicator(e, auto, broken), Text),
    assertion(sub_string(Text, _, _, _, "broken.pl:2")),
    assertion(\+ ( communicator_property(Name, teams(_)), Name == e )),
    assertion(\+ catch(call_text("half", _), _, fail)).
test(broken_on_one_rank, condition(several_ranks)) :-
    write_file('picky.pl', 'picky(1).\n:- \\+ map_reduce_rank(2).\n'),
    printed(create_communicator(f, auto, user:picky), Text),
    assertion(sub_string(Text, _, _, _, "rank 2")),
    assertion(sub_string(Text, _, _, _, "picky.pl:2")).
test(a_file_that_differs_elsewhere_is_not_used, Values == [callers]) :-
    write_file('shifty.pl', 'shifty(callers).'),
    create_communicator(g, [0-1], user:shifty),
    delete_communicator(g),
    write_file('shifty.pl', 'shifty(callers). :- initialization(support:write_file(\'shifty.pl\', "shifty(others).")).'),
    create_communicator(g, auto, user:shifty),
    everywhere(user:call_text("shifty"), Values).

:- end_tests(data_files).
