:- use_module(library(prolog_mr/program/update)).
:- use_module(library(prolog_mr/program/install)).

:- dynamic row/1, copy:row/1.

edit(first) :- random(X), asserta(row(X)).
edit(last) :- random(X), assertz(row(X)).
edit(remove) :- findall(X, row(X), Xs), random_member(X, Xs), once(retract(row(X))).
edit(repeat) :- random_between(1, 5, X), assertz(row(X)).
edit(general) :- assertz(row(_)).
edit(erase) :- findall(R, clause(row(3), true, R), Rs), ( random_member(R, Rs) -> erase(R) ; true ).
edit(undone) :- snapshot(edit(remove_first)).
edit(remove_first) :- once(retract(row(_))).

fill :- retractall(row(_)), forall(between(1, 1100, X), assertz(row(X))).

follow(State0, State, Image) :-
    part_update(predicate(user:row/1), whole, State0, Image, State),
    Image =.. [Kind, _|Rest],
    Copy =.. [Kind, copy:row/1|Rest],
    install_image([Copy]).

edit_and_follow(_, State0, State) :-
    random_between(1, 3, Edits),
    forall(between(1, Edits, _),
           ( random_member(Edit, [first, last, repeat, repeat, general, erase, undone, remove, remove_first]), edit(Edit) )),
    follow(State0, State, _),
    findall(X, row(X), Rows),
    findall(X, copy:row(X), Copies),
    assertion(Copies =@= Rows).

:- begin_tests(updates).

test(one_new_fact_travels_alone, Image == edits(user:row/1, [assertz(row(new))])) :-
    fill,
    follow(none, State, _),
    assertz(user:row(new)),
    follow(State, _, Image).
test(one_retraction_travels_alone, Image == edits(user:row/1, [remove(row(500), 1)])) :-
    fill,
    follow(none, State, _),
    retract(user:row(500)),
    follow(State, _, Image).
test(a_copy_follows_any_edits, forall(between(1, 8, Seed))) :-
    set_random(seed(Seed)),
    fill,
    follow(none, State, _),
    numlist(1, 25, Rounds),
    foldl(edit_and_follow, Rounds, State, _).

:- end_tests(updates).
