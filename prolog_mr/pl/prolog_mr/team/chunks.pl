:- module(prolog_mr_chunks,
          [ chunk_width/2,              % +Chunk, -Width
            chunk_range/2,              % +Chunk, -Range
            chunks_width/2,             % +Chunks, -Width
            chunk_split/4,              % +Chunk, +Position, -Front, -Back
            chunk_pieces/4,             % +Chunk, +Count, +Grain, -Pieces
            chunks_within/3,            % +Chunks, +Ranges, -Selected
            deal/4,                     % +Chunks, +Teams, +Grain, -Shares
            pack_chunk/2,               % +Chunk, -Packed
            pack_own_chunk/2,           % +Chunk, -Packed
            unpack_chunk/2,             % +Packed, -Chunk
            slice_items/3,              % +Chunk, +Stop, -Items
            chunk_after/4               % +Chunk, +Position, +RestItems, -Rest
          ]).
:- use_module(library(apply), [foldl/4, maplist/3, partition/4]).
:- use_module(library(lists), [append/3, member/2]).
:- autoload(library(pairs), [group_pairs_by_key/2]).
:- autoload(facts, [facts_at/3]).
:- autoload('../base/python', [python_call/3]).
:- autoload('../base/wire', [pack/2, unpack/2]).
:- autoload(batches, [block_items/2, split_blocks/4]).
:- set_prolog_flag(optimise, true).

/** <module> Chunks: stretches of a job's input

Every item of a job has a position, counted from 0. A chunk is

    chunk(From, To, Where, Payload)

and holds the positions From up to, but not including, To. Where is `any`,
rank(R) for a chunk that only R may run, or `away` for one that must stay
out of the caller's process. Payload says how to get the items:

  - list(Items)
  - range(Start, Step): the item at P is Start + P*Step
  - facts(Predicate, Payload): the facts at the indices that Payload gives
  - reader(Goal, Base): the items that Goal reads have positions from Base
    on. Their number is unknown, so To lies far beyond the last one
  - blocks(Skip, Blocks): items that are not opened yet, as in batches.pl
  - packed(Bytes): one of the above, on its way between processes
*/

%!  chunk_width(+Chunk, -Width:nonneg) is det.
%!  chunk_range(+Chunk, -Range:pair) is det.
%!  chunks_width(+Chunks:list, -Width:nonneg) is det.

chunk_width(chunk(From, To, _, _), Width) :-
    Width is To - From.

chunk_range(chunk(From, To, _, _), From-To).

chunks_width(Chunks, Width) :-
    foldl(add_width, Chunks, 0, Width).

add_width(chunk(From, To, _, _), Width0, Width) :-
    Width is Width0 + To - From.

allows(any, _).
allows(away, Rank) :- Rank > 0.
allows(rank(Rank), Rank).

%!  chunk_split(+Chunk, +Position:nonneg, -Front, -Back) is det.

chunk_split(chunk(From, To, Where, Payload), At,
            chunk(From, At, Where, Front), chunk(At, To, Where, Back)) :-
    Count is At - From,
    payload_split(Payload, Count, Front, Back).

payload_split(list(Items), Count, Front, Back) =>
    Front = list(Prefix),
    Back = list(Suffix),
    take(Count, Items, Prefix, Suffix).
payload_split(facts(Predicate, Indices), Count, Front, Back) =>
    Front = facts(Predicate, First),
    Back = facts(Predicate, Last),
    payload_split(Indices, Count, First, Last).
payload_split(blocks(Skip, Blocks), Count, Front, Back) =>
    split_blocks(blocks(Skip, Blocks), Count, Front, Back).
payload_split(Payload, _, Front, Back) =>
    Front = Payload,
    Back = Payload.

% Eight at a time, because the caller does this alone while its workers wait.
take(Count, Items, Prefix, Suffix) :-
    (   Count >= 8
    ->  Items = [A,B,C,D,E,F,G,H|Rest],
        Prefix = [A,B,C,D,E,F,G,H|Prefix1],
        Left is Count - 8,
        take(Left, Rest, Prefix1, Suffix)
    ;   length(Prefix, Count),
        append(Prefix, Suffix, Items)
    ).

%!  chunk_pieces(+Chunk, +Count:positive_integer, +Grain:positive_integer, -Pieces:list) is det.
%
%   Pieces cover Chunk in order, in at most Count pieces of about equal
%   width. All but the last have a multiple of Grain items.

chunk_pieces(Chunk, Count, Grain, Pieces) :-
    Chunk = chunk(From, To, _, Payload),
    At is From + Grain * ((To - From + Count*Grain - 1) // (Count*Grain)),
    (   At < To,
        Payload \= reader(_, _)
    ->  chunk_split(Chunk, At, Front, Back),
        Pieces = [Front|Rest],
        Left is Count - 1,
        chunk_pieces(Back, Left, Grain, Rest)
    ;   Pieces = [Chunk]
    ).

%!  chunks_within(+Chunks:list, +Ranges:list(pair), -Selected:list) is det.
%
%   Selected are the parts of Chunks that lie in Ranges. Both are ordered.

chunks_within([], _, Selected) =>
    Selected = [].
chunks_within(_, [], Selected) =>
    Selected = [].
chunks_within([Chunk|Chunks], [Low-High|Ranges], Selected) =>
    Chunk = chunk(From, To, _, _),
    (   To =< Low
    ->  chunks_within(Chunks, [Low-High|Ranges], Selected)
    ;   High =< From
    ->  chunks_within([Chunk|Chunks], Ranges, Selected)
    ;   From < Low
    ->  chunk_split(Chunk, Low, _, Back),
        chunks_within([Back|Chunks], [Low-High|Ranges], Selected)
    ;   High < To
    ->  chunk_split(Chunk, High, Front, Back),
        Selected = [Front|Rest],
        chunks_within([Back|Chunks], Ranges, Rest)
    ;   Selected = [Chunk|Rest],
        chunks_within(Chunks, [Low-High|Ranges], Rest)
    ).

%!  deal(+Chunks:list, +Teams:list(pair), +Grain:positive_integer, -Shares:list(pair)) is det.
%
%   Shares are `Rank-Chunks` pairs: Chunks, cut up and dealt in turn to
%   the workers of Teams, a list of `Rank-Workers`, that may run them.

deal(Chunks, Teams, Grain, Shares) :-
    dealt(Chunks, Teams, Grain, Pairs, []),
    keysort(Pairs, ByRank),
    group_pairs_by_key(ByRank, Shares).

dealt([], _, _) -->
    [].
dealt([Chunk|Chunks], Teams, Grain) -->
    { Chunk = chunk(_, _, Where, _),
      partition(placed(Where), Chunks, Alike, Others),
      findall(Rank, seat(Teams, Where, Rank), Seats),
      length(Seats, Workers),
      foldl(first_pieces(Workers, Grain), [Chunk|Alike], Pieces, [])
    },
    in_turn(Pieces, Seats, Seats),
    dealt(Others, Teams, Grain).

placed(Where, chunk(_, _, Where, _)).

seat(Teams, Where, Rank) :-
    member(Rank-Workers, Teams),
    allows(Where, Rank),
    between(1, Workers, _).

% A long list goes in several rounds, so that a thief need not copy much of it.
first_pieces(Workers, Grain, Chunk, Pieces, Tail) :-
    (   Chunk = chunk(From, To, _, list(_))
    ->  Count is Workers * (1 + (To - From) // (Workers * 16384))
    ;   Count = Workers
    ),
    chunk_pieces(Chunk, Count, Grain, Own),
    append(Own, Tail, Pieces).

in_turn([], _, _) -->
    !.
in_turn(Pieces, [], [Seat|Seats]) -->
    !,
    in_turn(Pieces, [Seat|Seats], [Seat|Seats]).
in_turn([Piece|Pieces], [Rank|Ranks], Seats) -->
    [Rank-Piece],
    in_turn(Pieces, Ranks, Seats).

%!  pack_chunk(+Chunk, -Packed) is det.
%!  pack_own_chunk(+Chunk, -Packed) is det.
%!  unpack_chunk(+Packed, -Chunk) is det.
%
%   Each leaves alone a chunk that already has the wanted form. An own chunk
%   stays in this process. No two items of an unpacked chunk share a variable.

pack_chunk(Chunk, Packed), Chunk = chunk(_, _, _, packed(_)) =>
    Packed = Chunk.
pack_chunk(chunk(From, To, Where, Payload), Packed) =>
    Packed = chunk(From, To, Where, packed(Bytes)),
    (   Payload = blocks(Skip, Blocks)
    ->  maplist(pickled_block, Blocks, Pickled),
        pack(blocks(Skip, Pickled), Bytes)
    ;   pack(Payload, Bytes)
    ).

% In the caller's process, a block may be a mere name: see prolog_mr.loans.
pickled_block(Size-Name, Pickled), string_code(1, Name, 0'@) =>
    python_call('prolog_mr.values':pickled(Name), Block, [py_string_as(string)]),
    Pickled = Size-Block.
pickled_block(Block, Pickled) =>
    Pickled = Block.

pack_own_chunk(Chunk, Packed) :-
    (   Chunk = chunk(_, _, _, blocks(_, _))
    ->  Packed = Chunk
    ;   pack_chunk(Chunk, Packed)
    ).

unpack_chunk(chunk(From, To, Where, packed(Bytes)), Chunk) =>
    unpack(Bytes, Payload),
    unpack_chunk(chunk(From, To, Where, Payload), Chunk).
unpack_chunk(chunk(From, To, Where, list(Items)), Chunk), \+ ground(Items) =>
    Chunk = chunk(From, To, Where, list(Copies)),
    maplist(copy_term, Items, Copies).
unpack_chunk(Chunk0, Chunk) =>
    Chunk = Chunk0.

%!  slice_items(+Chunk, +Stop:nonneg, -Items:list) is det.
%
%   Items starts with the items of Chunk that come before position Stop.

slice_items(chunk(_, _, _, list(Own)), _, Items) =>
    Items = Own.
slice_items(chunk(_, _, _, blocks(Skip, Blocks)), _, Items) =>
    block_items(blocks(Skip, Blocks), Items).
slice_items(chunk(From, _, _, range(Start, Step)), Stop, Items) =>
    First is Start + From*Step,
    Count is Stop - From,
    progression(Count, First, Step, Items).
slice_items(chunk(From, To, Where, facts(Predicate, Payload)), Stop, Items) =>
    chunk_split(chunk(From, To, Where, Payload), Stop, Front, _),
    slice_items(Front, Stop, Indices),
    facts_at(Predicate, Indices, Items).

progression(Count, First, Step, Items) :-
    (   Count > 0
    ->  Items = [First|Rest],
        Next is First + Step,
        Left is Count - 1,
        progression(Left, Next, Step, Rest)
    ;   Items = []
    ).

%!  chunk_after(+Chunk, +Position:nonneg, +RestItems:list, -Rest) is det.
%
%   Rest is Chunk from Position on. RestItems is what a loop that stopped
%   there left of slice_items/3.

chunk_after(chunk(_, To, Where, list(_)), Position, Items, Rest) =>
    Rest = chunk(Position, To, Where, list(Items)).
chunk_after(Chunk, Position, _, Rest) =>
    chunk_split(Chunk, Position, _, Rest).
