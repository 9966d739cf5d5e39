:- module(prolog_mr_learning_steps,
          [ seed_bottom_clause/3,       % +Task, +Seed, -Clause
            reduce_seed/4               % +Task, +Seed, +Pos, -Best
          ]).
:- use_module(bottom, [bottom_clause/2, seed_bottom/3, seed_example/3]).
:- use_module(search, [search_seed/4]).
:- use_module(task, [task_rival/2, task_setting/3]).
:- autoload('optional/sampling', [posonly_task/2]).

/** <module> What Aleph's sat/1 and reduce/0 compute

A step leaves nothing behind. If the target is recursive, the caller supplies the
theory so far through with_theory/3.
*/

%!  seed_bottom_clause(+Task, +Seed:positive_integer, -Clause) is semidet.
%
%   Clause is the bottom clause of that positive example. Fails if there is no
%   such example, or no head mode fits it.

seed_bottom_clause(Task, Seed, Clause) :-
    findall(Found, once(( seed_bottom(Task, Seed, Bottom), bottom_clause(Bottom, Found) )),
            [Clause]).

%!  reduce_seed(+Task, +Seed:positive_integer, +Pos:nonneg, -Best) is semidet.
%
%   Best is best(Clause, P, N, Built), the result of one search on the positives
%   Pos. Clause is the seed itself if nothing beats it. Fails if there is no such seed.

reduce_seed(Given, Seed, Pos, best(Clause, P, N, Built)) :-
    seed_example(Given, Seed, Example),
    (   task_setting(Given, evalfn, posonly)
    ->  posonly_task(Given, Task)
    ;   Task = Given
    ),
    search_seed(Task, Seed, Pos, Result-Built),
    (   Result = rule(Clause, _, label(P, N, _, _))
    ->  true
    ;   Clause = Example,
        task_rival(Task, label(P, N, _, _))
    ).
