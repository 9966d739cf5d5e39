:- module(prolog_mr_covers,
          [ task_cover/6,               % +Task, +Sign, +Clause, +Candidates, +Max, -Covered
            child_cover/6               % +Criteria, +Best, +Child, -Pos, -Neg, -Counts
          ]).
:- use_module('../acceptance', [best_data/3, criteria_data/3]).
:- use_module('../task', [task_engine/2, task_types/2]).
:- use_module('../../coverage/engine', [clause_cover/7]).
:- use_module('../../coverage/plain', [clause_literals/3]).
:- use_module('../../problem/vocabulary', [publish_hypothesis/3]).
:- use_module(children, [child_data/3]).

/** <module> The covers of the general search
*/

task_cover(Task, Sign, Clause, Candidates, Max, Covered) :-
    task_engine(Task, Engine),
    task_types(Task, PosType-NegType),
    memberchk(Sign-Type, [pos-PosType, neg-NegType]),
    clause_literals(Clause, Head, Atoms),
    findall(Set,
            ( publish_hypothesis(Head, Atoms, _),
              clause_cover(Engine, Type, Head, Atoms, Candidates, Max, Set)
            ),
            [Covered]).

child_cover(Criteria, Best, Child, Pos, Neg, P-N) :-
    child_data(length, Child, Length),
    child_data(pos, Child, Pos0),
    child_data(neg, Child, Neg0),
    criteria_data(least, Criteria, Least),
    criteria_data(slope, Criteria, Slope),
    best_data(promising, Best, Promising),
    Floor is max(Least, Promising + Slope*Length),
    ( popcount(Pos0) >= Floor ; Pos0 == 0 ), !,
    proved(Criteria, Child, pos, Pos0, inf, Pos),
    P is popcount(Pos),
    ( P >= Floor ; Pos0 == 0 ), !,
    \+ ( best_data(tie, Best, P-Length), Neg0 \== 0 ),
    proved(Criteria, Child, neg, Neg0, inf, Neg),
    N is popcount(Neg).

proved(Criteria, Child, Sign, Candidates, Max, Covered) :-
    (   child_data(cover, Child, known)
    ->  popcount(Candidates) =< Max,
        Covered = Candidates
    ;   criteria_data(task, Criteria, Task),
        child_data(clause, Child, Clause),
        task_cover(Task, Sign, Clause, Candidates, Max, Covered)
    ).
