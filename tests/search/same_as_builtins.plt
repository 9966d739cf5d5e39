% on: threads, processes
:- encoding(utf8).
:- use_module(library(prolog_mr)).
:- use_module(random_programs).

:- create_prolog_flag(prolog_mr_search_pace, 1.0, [type(float)]).

:- dynamic program:'表'/2.

% Each has the same arguments as the search that is named with it.
pair(findall(X-Y, Goal, R), map_reduce_findall(X-Y, Goal, R), Goal, X, Y).
pair(once((Goal, Y > 3)), map_reduce_once((Goal, Y > 3)), Goal, _, Y).
pair(forall(Goal, X + Y < 8), map_reduce_forall(Goal, X + Y < 8), Goal, X, Y).
pair(aggregate_all(Spec, Goal, R), map_reduce_aggregate_all(Spec, Goal, R), Goal, X, Y) :-
    random_member(Spec, [ count, sum(Y), sum(Y / 7.0), max(X * Y), min(Y - X), max(Y, X), min(Y, X),
                          max(Y + 1, X), bag(Y), set(X-Y), r(count, max(Y))
                        ]).
pair(aggregate_all(min(C, X-Y), Cheap, min(C, X-Y)), map_reduce_minimum(C, Pruned), Goal, X, Y) :-
    Cheap = ( Goal, C is abs(X + Y - 7) ),
    Pruned = ( Cheap, map_reduce_bound(Bound), C < Bound ).

outcome(Goal, Shown, Outcome) :-
    findall(Result,
            catch(( Goal -> Result = true(Shown) ; Result = false ), Error, raised(Error, Result)),
            [Outcome]).

raised(error(Formal, _), Result) => Result = error(Formal).
raised(Ball, Result) => Result = ball(Ball).

agrees(Seed) :-
    random_program(Seed, program, Top),
    Call =.. [Top, X, Y],
    Plainly = ( between(0, 5, X), program:Call ),
    random_member(Goal, [ Plainly, Plainly, Plainly, ( Plainly, ( X > 3 -> ! ; true ) ),
                          ( between(0, 5, X), X > 1, !, program:Call )
                        ]),
    forall(( small(Goal), pair(Plain, Ours, Goal, X, Y) ),
           (   random_member(Pace, [0.0, 0.003, 0.02, 0.09]),
               set_prolog_flag(prolog_mr_search_pace, Pace),
               term_variables(Plain, Shown),
               outcome(Plain, Shown, Expected),
               outcome(Ours, Shown, Found),
               assertion(same(Seed-Pace-Ours, Expected, Found))
           )).

small(Goal) :-
    catch(\+ call_nth(Goal, 400), _, true).

same(_, Expected, Found) :-
    Expected =@= Found.

items(Count) :-
    aggregate_all(sum(Items), communicator_property(default, items(_, Items)), Count).

programs(From, To) :-
    items(Before),
    forall(between(From, To, Seed), agrees(Seed)),
    items(After),
    assertion(After - Before > 20 * (To - From)).

:- begin_tests(same_as_builtins).

test(random_programs) :-
    (   communicator_property(default, workers(1))
    ->  init_interface([workers(2)])
    ;   true
    ),
    (   communicator_property(default, teams([_]))
    ->  programs(1, 40)
    ;   programs(61, 70)
    ).

:- end_tests(same_as_builtins).
