:- module(prolog_mr_features,
          [ feature_search/4,           % +Task, +Seed, +Pos, -Outcome
            new_features/5              % +Task, +Clauses, +Known0-Known, -Gains, ?Tail
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module('../task', [set_task_fields/3, task_setting/3, task_settings/2]).
:- use_module(general_search, [general_search/6]).

feature_search(Task0, Seed, Pos, Outcome) :-
    task_settings(Task0, Settings),
    set_task_fields([settings([explore-true|Settings])], Task0, Task),
    findall(good(Clauses, Result)-Built,
            ( once(general_search(Task, Seed, Pos, true, Result-Built, Good)),
              maplist(feature, Good, Clauses)
            ),
            [Outcome]).

feature(rule(Clause, _, label(P, N, Length, Value)), feature([P, N, Length, Value], Clause)).

new_features(_, [], Known-Known, Tail, Tail).
new_features(Task, [Feature|Clauses], Known0-Known, Gains, Tail) :-
    Feature = feature(_, Clause),
    task_setting(Task, max_features, Most),
    length(Known0, Count),
    (   ( Count >= Most ; member(Old, Known0), Old =@= Clause )
    ->  new_features(Task, Clauses, Known0-Known, Gains, Tail)
    ;   Gains = [Feature|More],
        new_features(Task, Clauses, [Clause|Known0]-Known, More, Tail)
    ).
