"""A small program for each library gives the same in order, on threads, and on another rank alone.

Each has a process of its own, so that nothing that an earlier one sent can hide what is missing.
"""

import pytest

DRIVER = """
:- encoding(utf8).
{program}
run(Map, Options, Answer) :-
    items(Items),
    (   Options == plain
    ->  Goal = maplist(Map, Items, Values)
    ;   Goal = map_reduce_maplist(Map, Items, Values, Options)
    ),
    findall(Plain-Constraints,
            ( once(Goal), copy_term(Items-Values, Plain, Goals), length(Goals, Constraints) ),
            [Answer]).
same(Map, Options) :-
    run(Map, Options, Got), run(Map, plain, Wanted),
    ( Got =@= Wanted -> true ; throw(differs(Options, Got, Wanted)) ).
main :-
    init_interface([processes(2)]),
    create_communicator(threads, [0-2]), create_communicator(remote, [1-1]),
    findall(Change, stage(Change), Changes), maplist(change_and_compare, Changes).
change_and_compare(Change) :-
    Change, same(f, [communicator(threads)]), same(f, [communicator(remote)]).
"""

# Name: (program with f/2, items, changes made between jobs)
TRAVEL = {
    "aggregate": ("f(N, M) :- aggregate_all(max(X, Y), (between(1, N, X), Y = 'я'), M).", "[2, 5]"),
    "apply and yall": ("f(L, M) :- foldl([X, A, B]>>(B is A+X), L, 0, M).", "[[1, 2], []]"),
    "arithmetic": (
        ":- use_module(library(arithmetic)). :- arithmetic_function(twice/1).\n"
        "twice(X, Y) :- Y is 2*X. f(E, V) :- arithmetic_expression_value(E, V).",
        "[twice(3), 1+twice(4)]",
    ),
    "assoc, rbtrees and heaps": (
        "f(L, [K, V, P]) :- list_to_assoc(L, A), max_assoc(A, K, _), list_to_rbtree(L, T),"
        " rb_min(T, _, V), list_to_heap(L, H), min_of_heap(H, P, _).",
        "[[1-a, 2-b], [7-c]]",
    ),
    "base64, sha and md5": (
        ":- use_module(library(md5)). f(T, B-H-M) :- uri_encoded(path, T, U), base64(U, B),"
        " sha_hash(T, H, []), md5_hash(T, M, []).",
        "['мир 😀', b]",
    ),
    "broadcast": (
        "f(X, Y) :- ( broadcast_request(q(X, Y)) -> true ; Y = none ). half(X, Y) :- Y is X/2.",
        "[2, 4]",
        "listen(q(A, B), half(A, B))",
        "unlisten(user)",
    ),
    "chr": (
        ":- use_module(library(chr)). :- chr_constraint low/1.\n"
        "low(A) \\ low(B) <=> A =< B | true.\n"
        "f(L, M) :- findall(X, (maplist(low, L), find_chr_constraint(low(X))), M).",
        "[[3, 2], [9, 7]]",
    ),
    "chr with a store": (
        ":- use_module(library(chr)). :- chr_constraint low/1.\n"
        "low(A) \\ low(B) <=> A =< B | true.\n"
        "f(L, M) :- findall(X, (maplist(low, L), find_chr_constraint(low(X))), M).",
        "[[3, 2], [9, 7]]",
        "low(5)",
    ),
    "clpb": (
        ":- use_module(library(clpb)). f(N, C) :- length(L, N), sat_count(card([1], L), C).",
        "[3, 4]",
    ),
    "clpfd": (
        ":- use_module(library(clpfd)).\n"
        "f(Xs, ok) :- Xs = [X|_], X #> 1, label([X]). grid(Xs) :- length(Xs, 3), Xs ins 1..5,"
        " all_different(Xs).",
        "[A, B]) :- grid(A), grid(B",
    ),
    "clpq": (":- use_module(library(clpq)). f(T, X) :- {X+Y = T, X-Y = 1}.", "[12, 24]"),
    "clpr": (":- use_module(library(clpr)). f(T, X) :- {2*X = T}.", "[12, 25]"),
    "csv": (
        "f(T, Rows) :- string_codes(T, Cs), phrase(csv(Rows), Cs).",
        '["a,1\\nя,2\\n", "😀"]',
    ),
    "date and format_time": (
        "f(T, A) :- parse_time(T, S), stamp_date_time(S, D, 0), format_time(atom(A), '%F %a', D).",
        "['2024-02-29', '2001-01-01']",
    ),
    "dcg/basics and high_order": (
        ":- use_module(library(dcg/basics)). :- use_module(library(dcg/high_order)).\n"
        "f(T, Ns) :- string_codes(T, Cs), phrase(sequence(integer, `,`, Ns), Cs).",
        '["1,2", "3"]',
    ),
    "debug": ("f(X, Y) :- ( debugging(mine) -> Y = X ; Y = off ).", "[1]", "debug(mine)"),
    "det": (
        ":- det(g/1). g(1). g(2). f(_, E) :- catch(g(_), error(E, _), true).",
        "[1]",
    ),
    "dicts": ("M.twice() := T :- T is 2*M.x.\nf(D, T) :- T = D.twice().", "[user{x:1}, user{x:2}]"),
    "dif, freeze and when": (
        "f(X-_, ok) :- X = 1. wake(Y) :- Y = woken.",
        "[A-B, C-D]) :- freeze(A, wake(B)), dif(D, 2), when(nonvar(C), wake(D)",
    ),
    "environment": (
        "f(_, V) :- ( getenv(lab, V) -> true ; V = none ).",
        "[1]",
        "setenv(lab, 'вкл')",
        "unsetenv(lab)",
    ),
    "error": (
        ":- multifile error:has_type/2. error:has_type(even, X) :- X mod 2 =:= 0.\n"
        "f(X, Y) :- ( is_of_type(even, X) -> Y = even ; Y = odd ).",
        "[1, 2]",
    ),
    "file_search_path": (
        "f(X, P) :- catch(absolute_file_name(mine(X), P, []), _, P = none).",
        "[a]",
        "assertz(user:file_search_path(mine, '/data'))",
    ),
    "flags": (
        "f(X, Y-A) :- Y is (1 rdiv 3)**X, format(atom(A), '~q', ['a\\nb']).",
        "[200]",
        "set_prolog_flag(max_rational_size, 16), set_prolog_flag(max_rational_size_action, float)",
        "set_prolog_flag(max_rational_size, infinite)",
    ),
    "hashtable and nb_set": (
        "f(L, N-M) :- ht_new(H), foldl(put(H), L, 0, _), ht_size(H, N),"
        " empty_nb_set(S), forall(member(X, L), add_nb_set(X, S)), size_nb_set(S, M).\n"
        "put(H, K, V, V) :- ht_put(H, K, V).",
        "[[a, b, a], []]",
    ),
    "json": (
        ":- use_module(library(http/json)).\n"
        "f(T, V) :- atom_json_dict(T, D, []), get_dict(a, D, V).",
        """['{"a": "😀"}', '{"a": [1]}']""",
    ),
    "locale": (
        "f(X, A) :- format(atom(A), '~:d', [X]).",
        "[1234567]",
        "locale_create(L, \"C\", [thousands_sep('.'), grouping([repeat(3)])]), set_locale(L)",
    ),
    "c_locale": (
        "f(X, K) :- collation_key(X, K).",
        "[é, 'Z']",
        "setlocale(collate, _, 'C.UTF-8')",
    ),
    "messages": (
        ":- multifile prolog:message//1. prolog:message(mine(X)) --> ['got ~w'-[X]].\n"
        "f(X, T) :- message_to_string(mine(X), T).",
        "[a]",
    ),
    "optparse and option": (
        "f(A, V) :- opt_parse([[opt(n), type(integer), shortflags([n])]], A, O, _),"
        " option(n(V), O).",
        "[['-n', '3']]",
    ),
    "ordsets, pairs and ugraphs": (
        "f(Es, Vs) :- vertices_edges_to_ugraph([], Es, G), transitive_closure(G, C),"
        " pairs_values(C, Ls), ord_union(Ls, Vs).",
        "[[a-b, b-c], [x-y]]",
    ),
    "persistency": (
        ":- use_module(library(persistency)). :- persistent fact(x:integer).\n"
        "f(X, Y) :- ( fact(X) -> Y = yes ; Y = no ).",
        "[1, 2]",
        "db_attach('facts.db', []), assert_fact(2)",
    ),
    "porter_stem": ("f(W, S) :- porter_stem(W, S).", "[running, flies]"),
    "portray": (
        "portray(secret(_)) :- write(hidden). f(X, A) :- format(atom(A), '~p', [X]).",
        "[secret(1), open]",
    ),
    "prolog_wrap": (
        "g(X, X). f(X, Y) :- g(X, Y). more(Z, Y) :- Y is Z+1.",
        "[1, 2]",
        "wrap_predicate(g(X, _), odd, W, (X =:= 2 -> true ; W))",
        "wrap_predicate(g(X, Y), twice, _, more(X, Y))",
        "unwrap_predicate(g/2, twice)",
    ),
    "rdf_db": (
        ":- use_module(library(semweb/rdf_db)).\n"
        "f(S, Os-I) :- findall(O, rdf_has(S, knows, O), Os),"
        " catch(rdf_global_id(my:S, I), _, I = none).",
        "[a, b]",
        "rdf_assert(a, knows, b), rdf_assert(a, knows, literal(lang(ru, 'мир')))",
        "rdf_set_predicate(knows, symmetric(true)), rdf_register_prefix(my, 'http://my/')",
    ),
    "rdf11": (
        ":- use_module(library(semweb/rdf11)). f(S, Os) :- findall(O, rdf(S, age, O), Os).",
        "[a, b]",
        "rdf_assert(a, age, 7)",
    ),
    "readutil and memfile": (
        ":- use_module(library(memfile)).\n"
        "f(T, L) :- atom_to_memory_file(T, F), open_memory_file(F, read, S),"
        " read_line_to_string(S, L), close(S).",
        "['a\\nb', c]",
    ),
    "record": (
        ":- use_module(library(record)). :- record point(x:integer=0, y=1).\n"
        "f(X, P) :- make_point([x(X)], P).",
        "[1, 2]",
    ),
    "recorded and flag": (
        "f(K, V-N) :- findall(X, recorded(K, X), V), get_flag(K, N).",
        "[a, b]",
        "recordz(a, 1), recorda(a, 0), set_flag(b, 4)",
    ),
    "settings": (
        ':- use_module(library(settings)). :- setting(depth, integer, 3, "Depth").\n'
        "f(X, Y) :- setting(depth, D), Y is X*D.",
        "[1, 2]",
        "set_setting(depth, 5)",
    ),
    "sgml and xpath": (
        ":- use_module(library(sgml)). :- use_module(library(xpath)).\n"
        "f(T, X) :- open_string(T, S), load_xml(S, D, []), xpath(D, //b(text), X).",
        '["<a><b>я</b></a>"]',
    ),
    "simplex": (
        ":- use_module(library(simplex)).\n"
        "f(N, V) :- gen_state(S0), constraint([x] =< N, S0, S1), maximize([2*x], S1, S),"
        " objective(S, V).",
        "[3, 4]",
    ),
    "solution_sequences and strings": (
        "f(N, Ls) :- findall(X, limit(N, distinct(X, member(X, [a, a, b, c]))), Xs),"
        " atomic_list_concat(Xs, '\\n', T), string_lines(T, Ls).",
        "[1, 3]",
    ),
    "tables, incremental": (
        ":- dynamic blocked/1 as incremental. :- table reach/1 as incremental.\n"
        "reach(1). reach(Y) :- reach(X), X < 6, Y is X+1, \\+ blocked(Y).\n"
        "f(X, N) :- setup_call_cleanup(assertz(blocked(X), R), aggregate_all(count, reach(_), N),"
        " erase(R)).",
        "[2, 3, 4, 5]",
        "assertz(blocked(4))",
    ),
    "tables, monotonic": (
        ":- dynamic edge/2 as monotonic. :- table path/2 as monotonic.\n"
        "path(X, Y) :- edge(X, Y). path(X, Y) :- path(X, Z), edge(Z, Y).\n"
        "f(X, Ys) :- findall(Y, path(X, Y), L), msort(L, Ys).",
        "[1, 2]",
        "assertz(edge(1, 2))",
        "assertz(edge(2, 3))",
    ),
    "tables, other modes": (
        ":- table a(_, lattice(longer/3)), b/1 as subsumptive, c/1 as shared, d(_, po(@<)),"
        " e/1 as max_answers(2), w/0.\n"
        "longer(X, Y, Z) :- ( X @> Y -> Z = X ; Z = Y ). a(_, X) :- member(X, [p, r, q]).\n"
        "b(1). c(2). d(_, 1). d(_, 2). e(X) :- between(1, 9, X). w :- tnot(w).\n"
        "f(K, [A, B, C, Ds, N, W]) :- a(K, A), b(B), c(C), findall(D, d(K, D), Ds),"
        " aggregate_all(count, e(_), N), call_delays(w, W).",
        "[1, 2]",
    ),
}


@pytest.mark.parametrize("name", TRAVEL)
def test_library_travels(swipl, name):
    program, items, *changes = TRAVEL[name]
    stages = "".join(f"stage(({change})).\n" for change in ["true", *changes])
    swipl(DRIVER.format(program=f"{program}\nitems({items}).\n{stages}"))


def test_a_program_may_reuse_the_names_of_built_ins(swipl):
    program = """
        succ(a, b). flag(uk, red, blue). between(a, b, c). rule(r1, a, b). forall(x, y).
        parity(X, Key-X) :- flag(uk, _, _), rule(_, _, _), Key is X mod 2.
        main :- init_interface([processes(2)]), create_communicator(far, [1-1]),
            map_reduce_by_key(parity, sum_list, range(1, 1000), Sums, [communicator(far)]),
            use_module(library(prolog_mr/base/precompile)), load_everything,
            findall(M, ( current_module(M), atom_concat(prolog_mr, _, M), import_module(M, user) ),
                    Inheriting),
            print(Sums-Inheriting)."""
    assert swipl(program) == "[0-250500,1-250000]-[]"
