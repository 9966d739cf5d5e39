:- module(prolog_mr_frontier,
          [ search_value/5              % +Search, +Kind, +Template, :Goal, -Value
          ]).
:- use_module(library(aggregate), [aggregate_all/3]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(debug), [debug/3]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(library(pairs), [pairs_keys_values/3]).
:- use_module('../base/process', [next_id/1]).
:- use_module('../job/job', [comm_teams/2, with_communicator/3]).
:- use_module(branch, [branch_pieces/4, root_branch/3]).
:- use_module(harvest, [final/2, merged/2, tie_bound/2]).
:- use_module(round, [run_round/5]).

:- meta_predicate search_value(+, +, ?, 0, -).

/** <module> The caller's side of a split search

The _frontier_ is the whole search as a list, in its order. An entry is

  - value(Value) or error(Error), for a part that is done (see harvest.pl)
  - a branch (see branch.pl)
  - slow(Branch): it was stopped for keeping earlier work waiting, and now waits for that

Each round replaces the first branches by what became of them. Rounds get longer as the search goes
on, so that a short search spreads at once and a long one loses little between rounds.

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
    frontier_value([Root], Search, Kind, spent(0, 0, 0), Value).

frontier_value([error(Error)|_], _, _, _, _) =>
    throw(Error).
frontier_value([value(_), error(Error)|_], _, Kind, _, _), merges(Kind) =>
    throw(Error).
frontier_value([value(First)|Frontier], Search, Kind, Spent, Value),
        ( Frontier == [] ; \+ merges(Kind) ) =>
    (   Value = First
    ;   frontier_value(Frontier, Search, Kind, Spent, Value)
    ).
frontier_value([], _, _, _, _) =>
    fail.
frontier_value(Frontier0, Search, Kind, Spent0, Value) =>
    round_seconds(Kind, Spent0, Seconds),
    get_time(Start),
    statistics(cputime, Before),
    (   Search.turn == none
    ->  with_communicator([communicator(Search.communicator)], Comm,
                          advance(Comm, Search, Kind, Seconds, Frontier0, Frontier))
    ;   advance(Search.turn, Search, Kind, Seconds, Frontier0, Frontier)
    ),
    statistics(cputime, After),
    get_time(End),
    Spent0 = spent(Elapsed0, Last, _),
    Elapsed is Elapsed0 + End - Start,
    Own is After - Before,
    frontier_value(Frontier, Search, Kind, spent(Elapsed, Own, Last), Value).

%   round_seconds(+Kind, +Spent, -Seconds) is det.
%
%   Spent has the time so far, and the caller's own in the last two rounds, which the workers
%   largely wait for. A search that may end early keeps them near the front, with shorter rounds.

round_seconds(Kind, spent(Elapsed, Last, Earlier), Seconds) :-
    (   memberchk(Kind, [first, minimum])
    ->  Share = 0.125
    ;   Share = 0.5
    ),
    Seconds is max(60 * min(Last, Earlier), min(0.5, max(0.01, Elapsed * Share))).

merges(fold).
merges(minimum).

advance(Comm, Search, Kind, Seconds0, Frontier0, Frontier) :-
    comm_teams(Comm, Teams),
    pairs_keys_values(Teams, Ranks, Sizes),
    foldl(plus, Sizes, 0, Workers),
    Room is 16 * Workers,
    phrase(window(Frontier0, Workers, Room, first), Marked),
    overall_bound(Kind, Frontier0, Bound),
    items(Marked, Kind, Bound, 1, Items),
    Seconds is Seconds0 * Search.pace,
    Leaf is min(0.005, max(0.001, Seconds0 / 25)) * Search.pace,
    next_id(Id),
    Round = round{id: Id, search: Search.id, communicator: Search.communicator, ranks: Ranks,
                  workers: Workers, kind: Kind, seconds: Seconds, leaf_seconds: Leaf},
    run_round(Comm, Round, Items, Search.needs, Results),
    forall(member(_-ran(_, Taken), Results), note_time(Search, Taken)),
    debug_round(Items, Results),
    phrase(outcomes(Marked, 1, Results), Entries),
    tidied(Entries, Kind, Frontier).

note_time(Search, Seconds) :-
    Busy is Search.busy + Seconds,
    Longest is max(Search.longest, Seconds),
    nb_set_dict(busy, Search, Busy),
    nb_set_dict(longest, Search, Longest).

debug_round(Items, Results) :-
    length(Items, Count),
    findall(Seconds, member(_-ran(_, Seconds), Results), Times),
    debug(prolog_mr(rounds), 'Of ~d branches, some ran for these seconds: ~w', [Count, Times]).

%   window(+Frontier, +Workers, +Room, +Place)// is det.
%
%   The frontier with about Room branches marked as chosen(Branch). Place is `first` before any.

window([], _, _, _) -->
    [].
window([Entry|Entries], Workers, Room, Place) -->
    (   { Room =< 0 }
    ->  sequence([Entry|Entries])
    ;   { Entry = slow(Branch), Place == first }
    ->  [chosen(Branch)],
        { Left is Room - 1 },
        window(Entries, Workers, Left, first)
    ;   { Entry = branch(_, _, _, _, _) }
    ->  { Count is 4 * Workers,
          branch_pieces(Entry, Count, Pieces, Far),
          length(Pieces, Taken),
          (   Far == []
          ->  Left is Room - Taken
          ;   Left = 0
          )
        },
        foldl(choose, Pieces),
        sequence(Far),
        window(Entries, Workers, Left, later)
    ;   [Entry],
        window(Entries, Workers, Room, Place)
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

outcomes([], _, _) -->
    [].
outcomes([Entry|Entries], Index, Results0) -->
    (   { Entry = chosen(Branch) }
    ->  (   { Results0 = [Index-Result|Results] }
        ->  (   { Result = ran(Events, _) }
            ->  sequence(Events)
            ;   [Branch]
            )
        ;   [slow(Branch)],
            { Results = Results0 }
        ),
        { Next is Index + 1 },
        outcomes(Entries, Next, Results)
    ;   [Entry],
        outcomes(Entries, Index, Results0)
    ).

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
