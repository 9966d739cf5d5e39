:- module(prolog_mr_speculation,
          [ search_ahead/7              % +Task, +Pos, +Teams, +Streak, +Options, :Rescue, -Outcomes
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(lists), [append/2, append/3, member/2]).
:- autoload(library(time), [call_with_time_limit/3]).
:- use_module('../../../prolog_mr', [map_reduce_maplist/4]).
:- use_module('../coverage/engine', [engine_needs/2, refresh_engine/1]).
:- use_module('../coverage/shield', [shielded/1]).
:- use_module(search, [search_seed/4]).
:- use_module('search/board',
              [consequence/5, next_turn/5, settled_outcomes/2, while_wanted/3, with_board/5]).
:- use_module(task, [task_engine/2, task_module/2, task_pure/2]).
:- use_module('../problem/theory', [suppose_clause/2]).

:- set_prolog_flag(optimise, true).

:- meta_predicate search_ahead(+, +, +, +, +, 1, -).
:- public lane/3.

/** <module> Searching the next seeds at once

A _round_ is a job that runs the next searches of the covering loop, each on a
guess at the results before it, and keeps the outcomes whose guesses were right.
If the target is recursive, a worker adds the guessed clauses in a snapshot.

The items of the job are _lanes_, one for each worker. A search that is not needed
may take any time, so a lane must be able to drop it:

  - In one process the lanes share a board (search/board.pl).
  - Across processes there is stride(Pos, Size, Lanes, Patience), and the guess is
    that none of the first Size seeds gives a rule. Each lane takes every
    so-manyth, and gives up a search after Patience seconds, unless it is the first.
*/

%!  search_ahead(+Task, +Pos, +Teams, +Streak, +Options, :Rescue, -Outcomes:list) is det.
%
%   Outcomes are those of search_seed/4 in the next few steps from Pos. The last
%   Streak seeds gave no rule. Options are for the job. If that is stopped, Rescue
%   may get the first of the outcomes.

search_ahead(Task, Pos, Teams, Streak, Options, Rescue, Outcomes) :-
    foldl(add_workers, Teams, 0, Lanes),
    (   Teams = [0-_]
    ->  with_board(Pos, Lanes, Board,
                   ( round(Task, Board, Lanes, Options, _), settled_outcomes(Board, Found) ),
                   rescue(Rescue))
    ;   Size is Lanes * max(1, min(16, Streak // Lanes)),
        get_flag(prolog_mr_needed_search, Usual),
        Patience is 0.5 + 4*Usual,
        round(Task, stride(Pos, Size, Lanes, Patience), Lanes, Options, Shares),
        append(Shares, Numbered),
        keysort(Numbered, Sorted),
        Sorted = [_-searched(_, Seconds)|_],
        set_flag(prolog_mr_needed_search, Seconds),
        up_to_a_rule(Sorted, 1, Found)
    ),
    (   Found = [raised(Error)|_]
    ->  throw(Error)
    ;   results(Found, Outcomes),
        Outcomes = [_|_]
    ).

add_workers(_-Workers, Total0, Total) :-
    Total is Total0 + Workers.

round(Task, Schedule, Lanes, Options, Shares) :-
    task_engine(Task, Engine),
    engine_needs(Engine, Needs),
    map_reduce_maplist(lane(Task-Schedule), range(1, Lanes), Shares,
                       [needs(Needs), chunk_size(1)|Options]).

rescue(Rescue, Found) :-
    results(Found, Outcomes),
    call(Rescue, Outcomes).

% A later search that went wrong is left for the next round, where it comes first.
results([Result-Built|Found], Outcomes) =>
    Outcomes = [Result-Built|Rest],
    results(Found, Rest).
results(_, Outcomes) =>
    Outcomes = [].

up_to_a_rule(Numbered, Place, Found) :-
    (   Numbered = [Place-searched(Outcome, _)|Later]
    ->  Found = [Outcome|Rest],
        (   Outcome = none-_
        ->  Next is Place + 1,
            up_to_a_rule(Later, Next, Rest)
        ;   Rest = []
        )
    ;   Found = []
    ).

lane(Task-Schedule, Lane, Found) :-
    task_engine(Task, Engine),
    refresh_engine(Engine),
    (   Schedule = stride(Pos, _, _, _)
    ->  strides(1, Lane, Pos, [], Task, Schedule, Found)
    ;   take_turns(Schedule, Task),
        Found = []
    ).

take_turns(Board, Task) :-
    (   next_turn(Board, Task, Turn, Pos, Theory)
    ->  while_wanted(Turn, searched(Task, Pos, Theory, Outcome), Outcome),
        take_turns(Board, Task)
    ;   true
    ).

% The lane passes over the places before Own.
strides(Place, Own, Pos, Theory0, Task, Schedule, Found) :-
    Schedule = stride(_, Size, Lanes, Patience),
    get_time(Start),
    (   Pos \== 0,
        Place =< Size,
        (   Place < Own
        ->  Outcome-Found-Later = (none-0)-Rest-Own
        ;   patiently(Place, Patience, searched(Task, Pos, Theory0, Outcome)),
            get_time(End),
            Seconds is End - Start,
            Found = [Place-searched(Outcome, Seconds)|Rest],
            Later is Own + Lanes
        )
    ->  (   Outcome = none-_
        ->  consequence(Task, Pos, none, Left, Clauses),
            append(Theory0, Clauses, Theory),
            Next is Place + 1,
            strides(Next, Later, Left, Theory, Task, Schedule, Rest)
        ;   Rest = []
        )
    ;   Found = []
    ).

patiently(1, _, Search) =>
    call(Search).
patiently(_, Patience, Search) =>
    catch(once(shielded(call_with_time_limit(Patience, Search, unwanted))),
          time_limit_exceeded(unwanted),
          fail).

searched(Task, Pos, Theory, Outcome) :-
    Seed is lsb(Pos),
    Search = catch(search_seed(Task, Seed, Pos, Outcome),
                   error(Formal, Context),
                   Outcome = raised(error(Formal, Context))),
    (   task_pure(Task, true)
    ->  call(Search)
    ;   task_module(Task, Module),
        snapshot(( forall(member(Clause, Theory), suppose_clause(Module, Clause)), Search ))
    ).
