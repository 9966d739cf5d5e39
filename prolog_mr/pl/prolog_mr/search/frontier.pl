:- module(prolog_mr_frontier,
          [ search_value/5              % +Search, +Kind, +Template, :Goal, -Value
          ]).
:- use_module(library(aggregate), [aggregate_all/3]).
:- use_module(library(apply), [foldl/4, maplist/3]).
:- use_module(library(debug), [debug/3]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(library(solution_sequences), [call_nth/2]).
:- use_module('../job/job', [with_communicator/3]).
:- use_module(branch, [root_branch/3]).
:- use_module(harvest, [final/2, merged/2, tie_bound/2]).
:- use_module(pacing).
:- use_module(pieces, [branch_pieces/5, remeasured/4]).
:- use_module(round, [run_round/5]).

:- meta_predicate search_value(+, +, ?, 0, -).

/** <module> The caller's side of a split search

The _frontier_ is the whole search as a list, in its order. An entry is

  - value(Value) or error(Error), for a part that is done (see harvest.pl)
  - a branch (see branch.pl)
  - slow(Branch): it was stopped for keeping earlier work waiting, and now waits for that

Each round replaces the first branches by what became of them. pacing.pl says how long it lasts.

Search is a mutable dict:

  - `id`: a number for it
  - `communicator`, `needs`: as the options
  - `turn`: the caller's turn on that communicator, or `none` to take one for each round
  - `pace`: a factor on the length of rounds
  - `busy`, `longest`: the seconds that all items have taken so far, and the slowest
*/

%!  search_value(!Search:dict, +Kind, +Template, :Goal, -Value) is nondet.
%
%   Value is that of each part of Goal in turn. For a Kind that merges them there is at most one.

search_value(Search, Kind, Template, Goal, Value) :-
    root_branch(Template, Goal, Root),
    no_past(Past),
    frontier_value([Root], Search, Kind, Past, Value).

frontier_value([error(Error)|_], _, _, _, _) =>
    throw(Error).
frontier_value([value(_), error(Error)|_], _, Kind, _, _), merges(Kind) =>
    throw(Error).
frontier_value([value(First)|Frontier], Search, Kind, Past, Value),
        ( Frontier == [] ; \+ merges(Kind) ) =>
    (   Value = First
    ;   frontier_value(Frontier, Search, Kind, Past, Value)
    ).
frontier_value([], _, _, _, _) =>
    fail.
frontier_value(Frontier0, Search, Kind, Past0, Value) =>
    (   Search.turn == none
    ->  with_communicator([communicator(Search.communicator)], Comm,
                          advance(Comm, Search, Kind, Past0-Frontier0, Past-Frontier))
    ;   advance(Search.turn, Search, Kind, Past0-Frontier0, Past-Frontier)
    ),
    frontier_value(Frontier, Search, Kind, Past, Value).

merges(fold).
merges(minimum).

advance(Comm, Search, Kind, Past0-Frontier0, Past-Frontier) :-
    get_time(Start),
    new_round(Comm, Search, Kind, Past0, Round),
    Room = Round.room,
    phrase(window(Frontier0, Round, Room, first), Marked),
    overall_bound(Kind, Frontier0, Bound),
    items(Marked, Kind, Bound, 1, Items),
    run_round(Comm, Round, Items, Search.needs, Results),
    without_outdated(Kind, Bound, Items, Results, Kept),
    phrase(outcomes(Marked, 1, Kept), Entries),
    tidied(Entries, Kind, Frontier),
    get_time(End),
    findall(Seconds, member(_-ran(_, Seconds), Results), Times),
    length(Items, Count),
    debug(prolog_mr(rounds), 'Of ~d branches, some ran for these seconds: ~w', [Count, Times]),
    note_round(Search, Round, End - Start, Times, Past0, Past),
    (   unfinished(Frontier),
        not_worth_sending(Round, Results, Times)
    ->  throw(prolog_mr(unsplit(cheap_solutions)))
    ;   true
    ).

%   window(+Frontier, +Round, +Room, +Place)// is det.
%
%   The frontier with about Room branches marked as chosen(Branch), and the far end of a list as
%   left(Branch). Place is `first` before any.

window([], _, _, _) -->
    [].
window([Entry|Entries], Round, Room, Place) -->
    (   { Room =< 0 }
    ->  sequence([Entry|Entries])
    ;   { Entry = slow(Branch), Place == first }
    ->  [chosen(Branch)],
        { Left is Room - 1 },
        window(Entries, Round, Left, first)
    ;   { Entry = branch(_, _, _, _, _) }
    ->  { parts(Entries, Round.workers, Parts), branch_pieces(Entry, Round, Parts, Pieces, Far) },
        foldl(choose, Pieces),
        (   { Far = [Rest] }
        ->  [left(Rest)],
            sequence(Entries)
        ;   { length(Pieces, Taken), Left is Room - Taken },
            window(Entries, Round, Left, later)
        )
    ;   [Entry],
        window(Entries, Round, Room, Place)
    ).

% The last pieces of a search shrink, so that the workers finish together.
parts(Later, Workers, Parts) :-
    (   call_nth(member(branch(_, _, _, _, _), Later), Workers)
    ->  Parts = 1
    ;   Parts is 2 * Workers
    ).

choose(Branch, [chosen(Branch)|Entries], Entries).

sequence(List, Entries, Tail) :-
    append(List, Tail, Entries).

% A solution bounds what comes after it by its cost, and what comes before it a little less.
overall_bound(Kind, Frontier, Bound) :-
    (   Kind == minimum,
        aggregate_all(min(Cost), member(value(min(Cost, _)), Frontier), Lowest)
    ->  tie_bound(Lowest, Bound)
    ;   Bound = inf
    ).

items([], _, _, _, Items) =>
    Items = [].
items([chosen(Branch)|Entries], Kind, Bound, Index, Items) =>
    Items = [item(Index, Branch, Bound)|Rest],
    Next is Index + 1,
    items(Entries, Kind, Bound, Next, Rest).
items([value(min(Cost, _))|Entries], minimum, Bound, Index, Items), Cost < Bound =>
    items(Entries, minimum, Cost, Index, Items).
items([_|Entries], Kind, Bound, Index, Items) =>
    items(Entries, Kind, Bound, Index, Items).

% Constraints that were posted under too high a bound slow down all that lies below them. So while
% the bound is falling, a short start on a later branch that has constraints is forgotten.
without_outdated(minimum, Bound, Items, Results, Kept),
        ( Bound == inf ; member(_-ran(Events, _), Results), memberchk(value(_), Events) ) =>
    maplist(unless_outdated(Items), Results, Kept).
without_outdated(_, _, _, Results, Kept) =>
    Kept = Results.

unless_outdated(Items, Index-Result, Index-Kept) :-
    (   Index > 1,
        Result = ran(Events, Seconds),
        Seconds < 0.1,
        unfinished(Events),
        memberchk(item(Index, Branch, _), Items),
        ( arg(2, Branch, sealed(_)) ; \+ term_attvars(Branch, []) )
    ->  Kept = skipped
    ;   Kept = Result
    ).

outcomes([], _, _) -->
    [].
outcomes([Entry|Entries0], Index, Results0) -->
    (   { Entry = chosen(Branch) }
    ->  (   { Results0 = [Index-Result|Results] }
        ->  (   { Result = ran(Events, _) }
            ->  sequence(Events)
            ;   [Branch]
            )
        ;   [slow(Branch)],
            { Result = skipped, Results = Results0 }
        ),
        { Next is Index + 1,
          measure_next(Entries0, Branch, Result, Entries)
        },
        outcomes(Entries, Next, Results)
    ;   [Entry],
        outcomes(Entries0, Index, Results0)
    ).

unfinished(Events) :-
    memberchk(branch(_, _, _, _, _), Events).

measure_next([left(Left0)|Later], Piece, Result, Entries) =>
    Entries = [Left|Later],
    (   Result = ran(Events, Seconds),
        \+ unfinished(Events)
    ->  remeasured(Left0, Piece, Seconds, Left)
    ;   Left = Left0
    ).
measure_next(Later, _, _, Entries) =>
    Entries = Later.

% Merges neighbouring values, and drops what cannot matter.
tidied([], _, Frontier) =>
    Frontier = [].
tidied([Entry|_], Kind, Frontier), final(Kind, Entry) =>
    Frontier = [Entry].
tidied([value(First)|Entries], Kind, Frontier), merges(Kind) =>
    leading_values(Entries, Values, Later),
    merged([First|Values], Value),
    Frontier = [value(Value)|Rest],
    tidied(Later, Kind, Rest).
tidied([Entry|Entries], Kind, Frontier) =>
    Frontier = [Entry|Rest],
    tidied(Entries, Kind, Rest).

leading_values([value(Value)|Entries], Values, Later) =>
    Values = [Value|Rest],
    leading_values(Entries, Rest, Later).
leading_values(Entries, Values, Later) =>
    Values = [],
    Later = Entries.
