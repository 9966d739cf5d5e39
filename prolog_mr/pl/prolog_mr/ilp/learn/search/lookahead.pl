:- module(prolog_mr_lookahead,
          [ new_pace/2,                 % +Search, -Pace
            look_ahead/7,               % +Pace, +Level, +Mode, +Search, +Count, +Best, -Ahead
            taken_ahead/7               % +Found, +Nodes, +Search, +Best, +Count0, -Count, -Kept
          ]).
:- autoload(library(apply), [maplist/2, maplist/3]).
:- autoload(library(lists), [member/2, same_length/2]).
:- autoload('../../../../prolog_mr', [map_reduce_maplist/4]).
:- use_module('../acceptance', [best_data/3, criteria_data/3]).
:- use_module('../../coverage/engine', [engine_needs/2, engine_workers/2, refresh_engine/1]).
:- use_module('../../coverage/spread', [worth_a_job/3]).
:- use_module('../refinement', [body_literal_data/3, numbered_literal/3]).
:- use_module('../task', [task_engine/2]).
:- use_module(expansion, [expand/8, node_clause/3, search_criteria/2, search_lattice/2]).

:- set_prolog_flag(optimise, true).

:- public try_share/3.

/** <module> The next open nodes of one search, on all workers

The children of a node depend only on the node and on the best so far, which
seldom changes. So a job expands the next nodes of a level against the present
best, and the search takes the results in its own order. Where a worker meets a
better clause, or an error, the search expands that node itself.

The clock decides how many nodes go into a job, and never what the search finds.
*/

%!  new_pace(+Search, -Pace) is det.
%
%   Pace is pace(Engine, Start, Since, Count, Nodes), and is updated in place: the
%   last Nodes were begun at the time Since, when Count clauses had been built.

new_pace(Search, pace(Engine, Now, Now, 0, 0)) :-
    search_criteria(Search, Criteria),
    criteria_data(task, Criteria, Task),
    task_engine(Task, Engine),
    get_time(Now).

%!  look_ahead(+Pace, +Level, +Mode, +Search, +Count, +Best, -Ahead:list) is det.
%
%   Ahead has a result for each of the first few nodes of Level, and at least one.
%   All are `undone` if a job would not pay.

look_ahead(Pace, Level, Mode, Search, Count, Best, Ahead) :-
    Pace = pace(Engine, Start, Since, Before, Done),
    get_time(Now),
    Each is max(1.0e-6, (Now - Since) / max(1, Done)),
    best_data(limit, Best, Limit),
    Room is min(Limit, 1.0e15) - Count,
    Children is max(1, (Count - Before) / max(1, Done)),
    Seconds is min(1, max(0.05, (Now - Start) / 5)),    % A new best can waste it all.
    Wanted is ceiling(min(min(Seconds / Each, Room / Children), 4*Done + 1)),
    take(Wanted, Level, Batch, 0, Size),
    (   Now - Start > 0.03,
        Size > 1,
        Work is Size * Each,
        Work > 0.02,
        worth_a_job(Engine, Work, Workers)
    ->  Shares is min(Size, Workers * max(1, min(8, floor(Work / 0.025)))),
        try_batch(Engine, step(Mode, Search, Best), Batch, Shares, Ahead)
    ;   length(Ahead, Size),
        maplist(=(undone), Ahead)
    ),
    nb_setarg(3, Pace, Now),
    nb_setarg(4, Pace, Count),
    nb_setarg(5, Pace, Size).

take(Wanted, Level, Batch, Size0, Size) :-
    (   Size0 < Wanted,
        Level = [_-Nodes|Later]
    ->  Batch = [Nodes|Rest],
        Size1 is Size0 + 1,
        take(Wanted, Later, Rest, Size1, Size)
    ;   Batch = [],
        Size = Size0
    ).

% Nodes share their variables with the search, so each item of the job holds both, and is
% a large share of the batch. Neighbours cost much the same, so they are dealt out.
try_batch(Engine, Step, Batch, Count, Ahead) :-
    engine_workers(Engine, parallel(Options)),
    engine_needs(Engine, Needs),
    deal(Batch, Count, Shares),
    maplist(item(Step), Shares, Items),
    map_reduce_maplist(try_share(Engine), Items, Results, [needs(Needs), chunk_size(1)|Options]),
    same_length(Batch, Ahead),
    deal(Ahead, Count, Results).

deal(List, Count, Hands) :-
    length(Hands, Count),
    deal(List, Hands, Tails, Tails).

% Hands are still to get a card in this round, and Tails are the rest of those that have.
deal([], Hands, Tails, []) :-
    maplist(=([]), Hands),
    maplist(=([]), Tails).
deal([Card|Cards], Hands, Tails, End) :-
    (   Hands = [[Card|Tail]|Later]
    ->  End = [Tail|Rest],
        deal(Cards, Later, Tails, Rest)
    ;   End = [],
        deal([Card|Cards], Tails, Next, Next)
    ).

item(Step, Share, Step-Share).

try_share(Engine, Step-Share, Results) :-
    refresh_engine(Engine),
    findall(Found, ( member(Nodes, Share), try_node(Step, Nodes, Found) ), Results).

% A copy of a literal would not share the search's variables, so its number goes back.
try_node(step(Mode, Search, Best0), Nodes, Found) :-
    (   catch(expand(Mode, Nodes, Search, 0, Built, Best0, Best, Kept), error(_, _), fail),
        same_term(Best0, Best)
    ->  maplist(packed, Kept, Children),
        Found = done(Built, Children)
    ;   Found = undone
    ).

packed(Key-node(Literal, Pos, Neg, Length, _), child(Key, Number, Pos, Neg, Length)) :-
    body_literal_data(number, Literal, Number).

%!  taken_ahead(+Found, +Nodes, +Search, +Best, +Count0, -Count, -Kept:list) is semidet.
%
%   As expand/8 with no better clause, from what look_ahead/7 has Found for Nodes.
%   Fails if that does not tell.

taken_ahead(done(Built, Children), [_-Node|_], Search, best(_, _, Limit, _, _),
            Count0, Count, Kept) :-
    Count is Count0 + Built,
    Count =< Limit,
    (   Children == []
    ->  Kept = []
    ;   node_clause(Search, Node, Clause),
        search_lattice(Search, Lattice),
        unpacked(Children, Lattice, Clause, Kept)
    ).

unpacked([], _, _, []).
unpacked([child(Key, Number, Pos, Neg, Length)|Children], Lattice, Clause,
         [Key-node(Literal, Pos, Neg, Length, Clause)|Kept]) :-
    numbered_literal(Lattice, Number, Literal),
    unpacked(Children, Lattice, Clause, Kept).
