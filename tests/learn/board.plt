:- use_module(library(plunit)).
:- use_module(library(prolog_mr/ilp/learn/search/board)).
:- use_module(library(prolog_mr/ilp/learn/task), [set_task_fields/3]).

% One thread holds all the turns here, so nothing depends on a schedule.

task(Task) :-
    prolog_mr_task:default_task(Default),
    set_task_fields([pure(true)], Default, Task).

rule_covering(Covered, Value, rule(p, Covered, label(0, 0, 1, Value))).

finish(Turn, Result) :-
    while_wanted(Turn, Outcome = Result-1, Outcome).

:- begin_tests(board).

test(a_search_starts_from_the_best_so_far, Starts == [0b11110, 0b11100, 0b10100, 0b10000]) :-
    task(Task),
    rule_covering(0b01010, 2, Good),
    rule_covering(0b01110, 3, Better),
    with_board(0b11110, 8, Board,
               ( next_turn(Board, Task, First, Pos1, []),
                 next_turn(Board, Task, _, Pos2, []),
                 while_wanted(First,
                              ( announce(Good),
                                next_turn(Board, Task, _, Pos3, []),
                                announce(Better),
                                announce(Good),
                                next_turn(Board, Task, _, Pos4, []),
                                Outcome = Better-[Pos3, Pos4]
                              ),
                              Outcome),
                 settled_outcomes(Board, [Better-Later])
               ),
               [_]>>true),
    Starts = [Pos1, Pos2|Later].

test(a_wrong_guess_settles_nothing, Outcomes == [Rule-1]) :-
    task(Task),
    rule_covering(0b0110, 2, Rule),
    with_board(0b1110, 8, Board,
               ( next_turn(Board, Task, First, _, []),
                 next_turn(Board, Task, Second, _, []),
                 finish(Second, none),
                 settled_outcomes(Board, []),
                 finish(First, Rule),
                 settled_outcomes(Board, Outcomes)
               ),
               [_]>>true).

test(what_is_settled_outlives_an_interruption, Saved == [Rule-1]) :-
    task(Task),
    rule_covering(0b0110, 2, Rule),
    catch(with_board(0b1110, 8, Board,
                     ( next_turn(Board, Task, First, _, []),
                       finish(First, Rule),
                       next_turn(Board, Task, Second, _, []),
                       while_wanted(Second, throw(stop), _)
                     ),
                     nb_setval(rescued)),
          stop,
          nb_getval(rescued, Saved)).

:- end_tests(board).
