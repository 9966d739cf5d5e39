:- use_module(library(prolog_mr/base/swi)).
:- use_module(library(prolog_mr/team/wishes)).

:- dynamic fact/1.
:- table best(_, min).
:- op(200, xfy, user:(^^)).

best(a, 1).
plain(X, Y) :- Y is X*X.
guarded(X), X > 0 => true.
:- set_prolog_flag(optimise, true).
quick(X, Y) :- Y is X*X.

elsewhere(Goal) :- thread_create(Goal, Id), thread_join(Id, true).

:- begin_tests(swi).

test(our_facts_are_shared_through_a_snapshot) :-
    wish_for_report(1),
    snapshot(( withdraw_wishes(1, _), elsewhere(\+ wanted(1, _, _)),
               elsewhere(wish_for_work(2, queue, me)), grant_wishes(2, 5, [queue]),
               wish_for_report(3)
             )),
    assertion(findall(Job, wanted(Job, _, _), [3])).
test(attributes_do_not_autoload) :-
    predicate_attribute(user:fact(_), dynamic, 1),
    \+ predicate_attribute(user:sumlist(_, _), defined, 1),
    module_predicate(user:fact(_)).
test(a_table_is_declared_again, Value == 1) :-
    table_declaration(user:best(_, _), Table),
    assertz(copy:best(a, 2)), assertz(copy:best(a, 1)),
    declare_table(copy:best(_, _), Table),
    predicate_wrappers(copy:best(_, _), [(table)-_]),
    findall(X, copy:best(a, X), [Value]).
test(optimised, Found == [quick]) :-
    findall(Name,
            (   member(Name, [plain, quick]),
                functor(Head, Name, 2), nth_clause(user:Head, 1, Clause), optimised_clause(Clause)
            ),
            Found).
test(a_guard_is_in_the_body, Guard =@= (_ > 0)) :-
    nth_clause(user:guarded(_), 1, Clause),
    compiled_clause(_, (Guard, _), Clause, _).
test(own_operators, Operators == [op(200, xfy, ^^)]) :-
    findall(Op, ( local_operator(user, Op), Op = op(_, _, Name), memberchk(Name, [^^, ^]) ), Operators).
test(flags) :-
    writable_flag(double_quotes), \+ writable_flag(pid).
test(source_module, Module == elsewhere) :-
    in_source_module(elsewhere, prolog_load_context(module, Module)).
test(not_in_the_autoloader, fail) :-
    in_autoloader.
test(only_the_first_import_of_our_files_is_recorded, Importers-Wanted = [_]-true) :-
    use_module(library(prolog_mr/team/slices), []),
    module_property(prolog_mr_wishes, file(File)),
    findall(Module, source_file_property(File, load_context(Module, _, _)), Importers),
    ( predicate_property(prolog_mr_kernel:wanted(_, _, _), imported_from(_)) -> Wanted = true ).
test(lists) :-
    proper_length([a, b], 2), \+ proper_length([a|_], _).
test(cycles, Copy == Term) :-
    Term = f(Term), duplicate_term(Term, Cyclic),
    cycles_apart(Cyclic, Copy, Cycles), acyclic_term(Copy-Cycles), maplist(call, Cycles).
test(a_record_says_its_size, forall(member(N, [1, 100, 100000]))) :-
    numlist(1, N, List), term_cells(List, Cells),
    fast_term_serialized(List, Bytes), record_cells(Bytes, Said),
    assertion(Said >= Cells), assertion(Said =< Cells + 4).
test(neighbouring_seeds_give_even_numbers) :-
    findall(X, ( between(1, 20000, Seed), seed_random(Seed), X is random_float ), Xs),
    seed_random(1), First is random_float, Xs = [First|Later],
    findall(Bin, ( nextto(A, B, Later), Bin is floor(A*4)*4 + floor(B*4) ), Bins),
    msort(Bins, Sorted), clumped(Sorted, Counts),
    assertion(length(Counts, 16)),
    forall(member(_-Count, Counts), assertion(abs(Count - 1250) < 150)).

:- end_tests(swi).
