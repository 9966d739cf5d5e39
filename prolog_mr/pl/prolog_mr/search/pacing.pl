:- module(prolog_mr_pacing,
          [ no_past/1,                  % -Past
            new_round/5,                % +Comm, +Search, +Kind, +Past, -Round
            note_round/6,               % !Search, +Round, +Elapsed, +Times, +Past0, -Past
            not_worth_sending/3         % +Round, +Results, +Times
          ]).
:- use_module(library(aggregate), [aggregate_all/3]).
:- use_module(library(lists), [max_list/2, member/2, sum_list/2]).
:- use_module(library(pairs), [pairs_keys_values/3]).
:- use_module('../base/process', [next_id/1]).
:- use_module('../job/job', [comm_teams/2]).

/** <module> How long the next round of a search lasts, from how the earlier ones went

Search is described in frontier.pl, and Round in round.pl. Past is a dict:

  - `seconds`: the length of all rounds
  - `lost`: for each of the last two, how long a worker was idle on average
  - `starved`: how many of the last rounds in a row gave work to little more than one worker
  - `items`: how many ran in the last one
*/

%!  no_past(-Past:dict) is det.

no_past(past{seconds: 0, lost: [0, 0], starved: 0, items: 0}).

%!  new_round(+Comm, +Search:dict, +Kind, +Past:dict, -Round:dict) is det.
%
%   A round also ends when a worker is idle. So only a search that may end early needs short
%   ones, to keep the workers near the front. A branch that will not split is disturbed less often.

new_round(Comm, Search, Kind, Past, Round) :-
    comm_teams(Comm, Teams),
    pairs_keys_values(Teams, Ranks, Sizes),
    sum_list(Sizes, Workers),
    (   ( memberchk(Kind, [first, minimum]) ; Search.turn == none )
    ->  Usual is min(0.5, max(0.01, Past.seconds / 8))
    ;   Usual = 1
    ),
    [Last, Earlier] = Past.lost,
    Lost is min(Last, Earlier),
    Seconds is max(Usual, min(2, 30 * Lost)) * Search.pace,
    Longest is 0.005 * Search.pace,
    Leaf is min(Longest, max(0.001, Past.seconds / 50) * Search.pace),
    Grace is min(0.1, max(Lost, 0.001 * 2 ** min(7, Past.starved))) * Search.pace,
    (   Search.turn \== none,
        Search.busy < 0.1,
        Search.pace >= 1
    ->  Packing = 0.002
    ;   Packing = inf
    ),
    Room is max(16 * Workers, min(128 * Workers, 4 * Past.items)),
    next_id(Id),
    Round = round{id: Id, search: Search.id, communicator: Search.communicator, ranks: Ranks,
                  workers: Workers, kind: Kind, seconds: Seconds, grace: Grace, packing: Packing,
                  room: Room, leaf_seconds: Leaf, longest_leaf: Longest}.

%!  note_round(!Search:dict, +Round:dict, +Elapsed, +Times:list, +Past0:dict, -Past:dict) is det.
%
%   Times has the seconds of each item that ran.

note_round(Search, Round, Elapsed, Times, Past0, Past) :-
    sum_list(Times, Busy),
    max_list([0|Times], Longest),
    length(Times, Items),
    Total is Search.busy + Busy,
    Slowest is max(Search.longest, Longest),
    nb_set_dict(busy, Search, Total),
    nb_set_dict(longest, Search, Slowest),
    (   Busy < 1.3 * Longest
    ->  Starved is Past0.starved + 1
    ;   Starved = 0
    ),
    Seconds is Past0.seconds + Elapsed,
    Lost is Elapsed - Busy / Round.workers,
    [Last|_] = Past0.lost,
    Past = past{seconds: Seconds, lost: [Lost, Last], starved: Starved, items: Items}.

%!  not_worth_sending(+Round:dict, +Results:list(pair), +Times:list) is semidet.
%
%   For each second of packing solutions, the workers spend about four on copies and the caller
%   alone three. The search is young, and that is more than the workers save.

not_worth_sending(Round, Results, Times) :-
    Round.kind == all,
    aggregate_all(sum(Seconds),
                  ( member(_-ran(Events, _), Results), member(value(packed(_, Seconds)), Events) ),
                  Packing),
    Packing > Round.packing,
    sum_list(Times, Busy),
    Packing > (Busy - Packing) * (Round.workers - 1) / (3 * Round.workers + 4).
