:- module(prolog_mr_speculation,
          [ search_ahead/6              % +Task, +Pos, +Teams, +Streak, +Options, -Outcomes
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(lists), [append/2]).
:- autoload(library(time), [call_with_time_limit/3]).
:- use_module('../../../prolog_mr', [map_reduce_maplist/4]).
:- use_module('../coverage/bitset', [bitset_list/2, bitset_prefix/3]).
:- use_module('../coverage/engine', [engine_needs/2, refresh_engine/1]).
:- use_module('../coverage/shield', [shielded/1]).
:- use_module(bottom, [seed_example/3]).
:- use_module(search, [search_seed/4]).
:- use_module(task, [seed_admitted/1, task_engine/2, task_module/2, task_pure/2]).
:- use_module('../problem/theory', [suppose_fact/2]).

:- set_prolog_flag(optimise, true).

/** <module> Searching the next seeds at once

A seed that yields no rule changes nothing but its own removal. So a _round_
searches the next seeds on the assumption that none before them yields one, and
keeps the outcomes up to the first that does. If the target is recursive, such a
seed also becomes a fact of it, so each worker adds those facts in a snapshot.

The items of the job are _lanes_, one for each worker. A search that is not needed
may take any time, so a lane must be able to drop it:

  - In one process the lanes share board(Next, Last, Deadline, Lanes). Each takes
    the next free seed from it, and is interrupted once an earlier seed has
    yielded a rule.
  - Across processes there is stride(Lanes, Patience). Each lane takes every
    so-manyth seed, and gives up a search after Patience seconds, unless it is
    the round's first.

Either way a seed's outcome depends on the seed alone, and the schedule decides
only how many outcomes one round returns.
*/

:- public lane/3, drop_unless_wanted/0.

%!  search_ahead(+Task, +Pos, +Teams, +Streak, +Options, -Outcomes:list) is det.
%
%   Outcomes are those of search_seed/4 for the first few seeds of Pos, and only
%   the last can be a rule. The last Streak seeds gave none. Options are for the job.

search_ahead(Task, Pos, Teams, Streak, Options, Outcomes) :-
    foldl(add_workers, Teams, 0, Lanes),
    (   Teams = [0-_]
    ->  Size is 64 * Lanes,
        new_board(Size, Lanes, Board)
    ;   Size is Lanes * max(1, min(16, Streak // Lanes)),
        get_flag(prolog_mr_needed_search, Usual),
        Patience is 0.5 + 4*Usual,
        Board = stride(Lanes, Patience)
    ),
    bitset_prefix(Pos, Size, Prefix),
    bitset_list(Prefix, List),
    Seeds =.. [seeds|List],
    task_engine(Task, Engine),
    engine_needs(Engine, Needs),
    map_reduce_maplist(lane(round(Task, Pos, Seeds, Board)), range(1, Lanes), Found,
                       [needs(Needs), chunk_size(1)|Options]),
    append(Found, Numbered),
    keysort(Numbered, Sorted),
    Sorted = [_-searched(_, Seconds)|_],
    set_flag(prolog_mr_needed_search, Seconds),
    committed(Sorted, 1, Outcomes).

add_workers(_-Workers, Total0, Total) :-
    Total is Total0 + Workers.

committed(Numbered, Next, Outcomes) :-
    (   Numbered = [Next-searched(Outcome, _)|Later]
    ->  (   Outcome = raised(Error)
        ->  (   Next =:= 1
            ->  throw(Error)
            ;   Outcomes = []
            )
        ;   Outcome = none-_
        ->  Outcomes = [Outcome|Rest],
            After is Next + 1,
            committed(Later, After, Rest)
        ;   Outcomes = [Outcome]
        )
    ;   Outcomes = []
    ).

%   Next and Last name two flags: the next free place, and the last that is still
%   wanted. At the Deadline lanes stop taking seeds, so that progress gets reported.
%   Each lane has a flag for the number of its thread.

new_board(Size, Lanes, board(Next, Last, Deadline, Lanes)) :-
    thread_number(Id),
    atom_concat(prolog_mr_next_seed_, Id, Next),
    atom_concat(prolog_mr_last_seed_, Id, Last),
    set_flag(Next, 1),
    set_flag(Last, Size),
    get_time(Now),
    Deadline is Now + 2.

thread_number(Id) :-
    thread_self(Thread),
    thread_property(Thread, id(Id)).

lane_flag(Last, Lane, Flag) :-
    atomic_list_concat([Last, lane, Lane], '_', Flag).

lane(Round, Lane, Found) :-
    Round = round(Task, _, _, Board),
    task_engine(Task, Engine),
    refresh_engine(Engine),
    (   Board = board(Next, Last, _, _)
    ->  thread_number(Id),
        lane_flag(Last, Lane, Flag),
        set_flag(Flag, Id),
        flag(Next, Place, Place + 1)
    ;   Place = Lane
    ),
    (   task_pure(Task, true)
    ->  search_from(Place, 1, Round, Found)
    ;   snapshot(search_from(Place, 1, Round, Found))
    ).

% The seeds before the place First have been supposed to give no rule.
search_from(Place, First, Round, Found) :-
    Round = round(Task, Pos, Seeds, Board),
    get_time(Start),
    (   arg(Place, Seeds, Seed),
        suppose_no_rules(First, Place, Task, Seeds),
        Left is Pos >> Seed << Seed,
        Search = search_seed(Task, Seed, Left, Outcome),
        catch(while_wanted(Board, Place, Search, Outcome),
              error(Formal, Context),
              Outcome = raised(error(Formal, Context)))
    ->  get_time(End),
        Seconds is End - Start,
        Found = [Place-searched(Outcome, Seconds)|Rest],
        (   Outcome \= none-_
        ->  stop_after(Board, Place),
            Rest = []
        ;   next_place(Board, Place, Next)
        ->  search_from(Next, Place, Round, Rest)
        ;   Rest = []
        )
    ;   Found = []
    ).

suppose_no_rules(First, Place, Task, Seeds) :-
    task_module(Task, Module),
    Last is Place - 1,
    forall(( task_pure(Task, false),
             seed_admitted(Task),
             between(First, Last, Earlier),
             arg(Earlier, Seeds, Seed),
             seed_example(Task, Seed, Example)
           ),
           suppose_fact(Module, Example)).

% Fails if the search is dropped. Backtracking out of findall/3 takes the lane's mark
% away, so a late signal finds nothing to interrupt.
while_wanted(_, 1, Search, _) =>
    call(Search).
while_wanted(stride(_, Patience), _, Search, _) =>
    catch(once(shielded(call_with_time_limit(Patience, Search, unwanted))),
          time_limit_exceeded(unwanted),
          fail).
while_wanted(Board, Place, Search, Outcome) =>
    Marked = ( b_setval(prolog_mr_lane, Board-Place), still_wanted(Board, Place), Search ),
    catch(once(shielded(findall(Outcome, Marked, [Outcome]))), prolog_mr(unwanted_search), fail).

drop_unless_wanted :-
    (   nb_current(prolog_mr_lane, Board-Place),
        \+ still_wanted(Board, Place)
    ->  throw(prolog_mr(unwanted_search))
    ;   true
    ).

still_wanted(board(_, Last, _, _), Place) :-
    get_flag(Last, Wanted),
    Place =< Wanted.

stop_after(stride(_, _), _).
stop_after(board(_, Last, _, Lanes), Place) :-
    flag(Last, Wanted, min(Wanted, Place)),
    forall(( between(1, Lanes, Lane),
             lane_flag(Last, Lane, Flag),
             get_flag(Flag, Id),
             Id > 0
           ),
           catch(thread_signal(Id, drop_unless_wanted), error(existence_error(_, _), _), true)).

next_place(stride(Lanes, _), Place, Next) :-
    Next is Place + Lanes.
next_place(board(Free, _, Deadline, _), _, Next) :-
    get_time(Now),
    Now < Deadline,
    flag(Free, Next, Next + 1).
