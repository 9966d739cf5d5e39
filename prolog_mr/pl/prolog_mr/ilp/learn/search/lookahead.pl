:- module(prolog_mr_lookahead,
          [ new_pace/2,                 % +Search, -Pace
            look_ahead/7,               % +Pace, +Level, +Mode, +Search, +Count, +Best, -Ahead
            taken_ahead/7               % +Found, +Nodes, +Search, +Best, +Count0, -Count, -Kept
          ]).
:- autoload(library(apply), [maplist/2, maplist/3]).
:- autoload(library(lists), [append/2]).
:- autoload('../../../../prolog_mr', [map_reduce_maplist/4]).
:- use_module('../acceptance', [best_data/3, criteria_data/3]).
:- use_module('../../coverage/engine', [engine_needs/2, engine_workers/2, refresh_engine/1]).
:- use_module('../../coverage/spread', [local_workers/3, worth_a_job/3]).
:- use_module('../refinement', [body_literal_data/3, numbered_literal/3]).
:- use_module('../task', [task_engine/2]).
:- use_module(expansion, [expand/8, node_clause/3, search_criteria/2, search_lattice/2]).

:- set_prolog_flag(optimise, true).

:- public lane/4.

/** <module> The next open nodes of one search, on all workers

The children of a node depend only on the node and on the best so far, which
seldom changes. So a job expands the next nodes of a level against the present
best, and the search takes the results in its own order. Where a worker meets a
better clause, or an error, the job ends, and the search expands that node itself.
It also ends once the workers have built as many clauses as the search still may.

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
    Room is ceiling(min(Limit, 1.0e15)) - Count,
    Children is max(1, (Count - Before) / max(1, Done)),
    Seconds is min(1, max(0.05, (Now - Start) / 2)),
    Wanted is ceiling(min(min(Seconds / Each, 2 * Room / Children), 8*Done + 1)),
    take(Wanted, Level, Batch, 0, Size),
    (   Now - Start > 0.01,
        Size > 1,
        Work is Size * Each,
        get_flag(prolog_mr_batch_cost, Cost),
        Work > max(0.008, min(0.4, 4*Cost)),
        worth_a_job(Engine, Work, Workers)
    ->  Lanes is min(Size, Workers),
        priced(try_batch(Engine, step(Mode, Search, Best), Batch, Room, Lanes, Ahead))
    ;   length(Ahead, Size),
        maplist(=(undone), Ahead)
    ),
    nb_setarg(3, Pace, Now),
    nb_setarg(4, Pace, Count),
    length(Ahead, Taken),
    nb_setarg(5, Pace, Taken).

% A job costs this thread the time to copy the search, and to look at a changed background.
priced(Job) :-
    statistics(cputime, Before),
    call(Job),
    statistics(cputime, After),
    flag(prolog_mr_batch_cost, Cost, (Cost + After - Before) / 2).

take(Wanted, Level, Batch, Size0, Size) :-
    (   Size0 < Wanted,
        Level = [_-Nodes|Later]
    ->  Batch = [Nodes|Rest],
        Size1 is Size0 + 1,
        take(Wanted, Later, Rest, Size1, Size)
    ;   Batch = [],
        Size = Size0
    ).

% Nodes share their variables with the search, so the job's goal holds both.
try_batch(Engine, Step, Batch, Room, Lanes, Ahead) :-
    engine_workers(Engine, parallel(Options)),
    engine_needs(Engine, Needs),
    schedule(Engine, Room, Lanes, Schedule),
    Table =.. [nodes|Batch],
    map_reduce_maplist(lane(Engine, batch(Step, Table, Schedule)), range(1, Lanes), Shares,
                       [needs(Needs), chunk_size(1)|Options]),
    append(Shares, Numbered),
    keysort(Numbered, Sorted),
    unbroken(Sorted, 1, Ahead).

unbroken(Numbered, Place, Ahead) :-
    (   Numbered = [Place-Found|Later]
    ->  Ahead = [Found|Rest],
        Next is Place + 1,
        unbroken(Later, Next, Rest)
    ;   Ahead = []
    ).

%   In one process, two flags hold the next free place and the number of clauses
%   that may still be built. Across processes each lane takes every so-manyth node.

schedule(Engine, Room, Lanes, Schedule) :-
    (   local_workers(Engine, _, _)
    ->  thread_self(Thread),
        thread_property(Thread, id(Id)),
        atom_concat(prolog_mr_next_node_, Id, Next),
        atom_concat(prolog_mr_room_, Id, Left),
        First is Lanes + 1,
        set_flag(Next, First),
        set_flag(Left, Room),
        Schedule = shared(Next, Left)
    ;   Share is Room // Lanes,
        Schedule = stride(Lanes, Share)
    ).

lane(Engine, Batch, Lane, Results) :-
    refresh_engine(Engine),
    try_from(Lane, 0, Batch, Results).

try_from(Place, Spent0, Batch, Results) :-
    Batch = batch(Step, Table, Schedule),
    (   arg(Place, Table, Nodes)
    ->  findall(Result, try_node(Step, Nodes, Result), [Found]),
        Results = [Place-Found|Rest],
        (   next_place(Schedule, Found, Place, Next, Spent0, Spent)
        ->  try_from(Next, Spent, Batch, Rest)
        ;   Rest = []
        )
    ;   Results = []
    ).

next_place(shared(_, Left), undone, _, _, _, _) :-
    flag(Left, _, 0),
    fail.
next_place(shared(Free, Left), done(Built, _), _, Next, Spent, Spent) :-
    flag(Left, Room, Room - Built),
    Room > Built,
    flag(Free, Next, Next + 1).
next_place(stride(Lanes, Share), done(Built, _), Place, Next, Spent0, Spent) :-
    Spent is Spent0 + Built,
    Spent =< Share,
    Next is Place + Lanes.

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
