:- module(prolog_mr_round,
          [ run_round/5                 % +Comm, +Round, +Items, +Needs, -Results
          ]).
:- use_module(library(apply), [maplist/2, maplist/3]).
:- use_module(library(lists), [append/2, append/3, last/2, member/2]).
:- use_module('../job/job', [run_job/5]).
:- use_module(branch, [branch_events/5]).
:- use_module(harvest, [final/2]).
:- use_module(notices, [ask_to_end/1, ending/2]).
:- use_module(unfold, [forget_unfoldings/0]).

/** <module> A round: one job, whose items are the first branches of a search

Workers take the items in order. After them comes an `idle` item for each worker, and whoever gets
one asks the others to hand back. So does an item whose time is up. Each worker's first item runs
in any case, and the others are skipped once the grace is over.
Round is a dict:

  - `id`, `search`: numbers for the round and for its search
  - `communicator`, `ranks`, `workers`
  - `kind`: as in harvest.pl
  - `room`: about how many items it has at most
  - `seconds`: the longest that an item should run
  - `packing`: the longest that it should spend on packing solutions, or `inf`
  - `grace`: how long it may run although the round is ending
  - `leaf_seconds`, `longest_leaf`: how long it should run between looks at the clock, at first
    and at most
*/

%!  run_round(+Comm, +Round:dict, +Items:list, +Needs:list, -Results:list(pair)) is det.
%
%   Items are item(Index, Branch, Bound), numbered from 1. Results has `Index-Result` in order,
%   where Result is ran(Events, Seconds), or `skipped`. An item that was stopped has none.

run_round(Comm, Round, Items, Needs, Results) :-
    length(Items, Count),
    length(Idlers, Round.workers),
    maplist(=(idle), Idlers),
    append(Items, Idlers, All),
    maplist(item_part, All, Parts),
    get_time(Start),
    Enough = prolog_mr_round:enough(Round, Count, Start),
    run_job(Comm, round(Round), parts(Parts),
            [needs(Needs), posts(true), resumable(true), until(Enough)],
            Values),
    ordered(Values, Results).

item_part(Item, part(any, system:(=([Item])))).

ordered(Values, Results) :-
    append(Values, Unordered),
    keysort(Unordered, Results).

:- public enough/4, task_step/6, task_open/3, task_close/3, task_flush/1.

%   enough(+Round, +Count, +Start, +Values) is semidet.
%
%   An item is still running, and it cannot matter, or it keeps earlier work waiting. It might
%   never end, and the sequential program might never come to it.

enough(Round, Count, Start, Values) :-
    ordered(Values, Results),
    leading(Results, 1, Running, Leading),
    Running =< Count,
    member(Result, Leading),
    (   Result = ran(Events, _),
        \+ memberchk(branch(_, _, _, _, _), Events)
    ->  last(Events, Event),
        final(Round.kind, Event),
        !
    ;   !,
        get_time(Now),
        forall(member(ran(_, Seconds), Leading), Now - Start > 2 * Seconds),
        Now - Start > 0.2 + 2 * Round.seconds
    ).

leading([Index-Result|Results], Index, Running, Leading) =>
    Leading = [Result|Rest],
    Next is Index + 1,
    leading(Results, Next, Running, Rest).
leading(_, Index, Running, Leading) =>
    Running = Index,
    Leading = [].

task_step(round(Round), [Given=Round], Item, Results0, Results,
          run_item(Item, Given, Results0, Results)).

task_open(_, _, []).
task_close(_, Results, Results).
task_flush(_).

:- public run_item/4.

run_item(idle, Round, Results, Results) :-
    ask_to_end(Round).
run_item(item(Index, Branch, Bound), Round, Results, [Index-Result|Results]) :-
    (   Index > Round.workers,
        ending(Round, Since),
        get_time(Now),
        Now - Since > Round.grace
    ->  Result = skipped
    ;   enter(Round.search),
        get_time(Start),
        branch_events(Round, Index, Branch, Bound, Events),
        get_time(End),
        Seconds is End - Start,
        Result = ran(Events, Seconds)
    ).

enter(Id) :-
    (   nb_current(prolog_mr_search, Id)
    ->  true
    ;   forget_unfoldings,
        nb_setval(prolog_mr_search, Id)
    ).
