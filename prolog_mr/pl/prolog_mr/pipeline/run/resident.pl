:- module(prolog_mr_resident,
          [ open_store/4,               % +Ranks, +Memory, +Overflow, -Store
            close_store/1,              % +Store
            store_is_whole/1,           % +Store
            keep_block/3,               % +Store-Samples, +Items, -Block
            blocks_bytes/2,             % +Blocks, -Bytes
            blocks_parts/4,             % +Store, +Blocks, +Numbering, -Parts
            fetch_part/2,               % +Part, -Items
            part_bytes/2,               % +Part, -Packed
            put_bytes/4                 % +Store, +Rank, +Packed, -Blocks
          ]).
:- use_module(library(apply), [foldl/4, maplist/2, maplist/3]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module('../../job/job', [on_ranks/3, this_rank/1]).
:- use_module('../../base/wire', [pack/2, unpack/2]).
:- use_module('../../shuffle/store',
              [store_close/1, store_drop/2, store_get/3, store_open/2, store_put/3]).

:- set_prolog_flag(optimise, true).

/** <module> Results that stay in the processes that computed them

A Store is store(Id, Ranks, Overflow). The caller knows each of its blocks only
as block(Rank, Ref, Rows, Bytes, Samples), and reads them as the parts of a
later job.
*/

:- dynamic open_here/2.                 % Id, Rank

%!  open_store(+Ranks, +Memory:nonneg, +Overflow, -Store) is det.
%
%   Each process keeps up to Memory bytes in memory. The rest goes to disk if
%   Overflow is `spill`; if it is `refuse`, keep_block/3 throws
%   prolog_mr(store_full).

open_store(Ranks, Memory, Overflow, store(Id, Ranks, Overflow)) :-
    current_prolog_flag(pid, Pid),
    flag(prolog_mr_resident, Number, Number + 1),
    atomic_list_concat([resident, Pid, Number], '_', Id),
    on_ranks(Ranks, open_local(Id, Memory), _).

open_local(Id, Memory, true) :-
    this_rank(Rank),
    store_open(Id, Memory),
    assertz(open_here(Id, Rank)).

%!  close_store(+Store) is det.
%
%   Its processes may have ended since it was opened.

close_store(store(Id, Ranks, _)) :-
    close_local(Id, _),
    catch(on_ranks(Ranks, close_local(Id), _), Error, already_gone(Error)).

already_gone(prolog_mr(lost(_))) => true.
already_gone(error(_, _)) => true.
already_gone(Signal) => throw(Signal).

close_local(Id, true) :-
    retractall(open_here(Id, _)),
    store_close(Id).

%!  store_is_whole(+Store) is semidet.
%
%   Fails if one of its processes was replaced since the store was opened.

store_is_whole(store(Id, Ranks, _)) :-
    on_ranks(Ranks, is_open(Id), Answers),
    maplist(==(true), Answers).

is_open(Id, Answer) :-
    (   open_here(Id, _)
    ->  Answer = true
    ;   Answer = false
    ).

%!  keep_block(+Store:pair, +Items:list, -Block) is det.
%
%   Store is paired with `keys` to have the block carry some Key-Weight samples of
%   Items, or else with `none`.

keep_block(store(Id, _, Overflow)-Sampled, Items, Block) :-
    pack(Items, Bytes),
    put_block(Id, Bytes, Block),
    Block = block(_, Ref, Rows, _, Samples),
    (   Overflow == refuse,
        Ref = disk(_, _)
    ->  throw(prolog_mr(store_full))
    ;   length(Items, Rows)
    ),
    samples(Sampled, Items, Samples).

put_block(Id, Bytes, block(Rank, Ref, _, Size, _)) :-
    store_put(Id, Bytes, Ref),
    open_here(Id, Rank),
    string_length(Bytes, Size).

samples(none, _, []).
samples(keys, Pairs, Keys) :-
    compound_name_arguments(Array, pairs, Pairs),
    functor(Array, _, Rows),
    Stride is max(1, min(Rows, max(64, Rows // 16))),
    Count is Rows // Stride,
    findall(Key-Stride, ( between(1, Count, N), At is N * Stride, arg(At, Array, Key-_) ), Keys).

%!  blocks_bytes(+Blocks, -Bytes:nonneg) is det.

blocks_bytes(Blocks, Bytes) :-
    foldl(add_bytes, Blocks, 0, Bytes).

add_bytes(block(_, _, _, Size, _), Bytes0, Bytes) :-
    Bytes is Bytes0 + Size.

%!  blocks_parts(+Store, +Blocks, +Numbering, -Parts) is det.
%
%   Parts give the items of Blocks in order. Numbering is `plain`, or
%   from(First) to get Index-Item pairs instead.

blocks_parts(_, [], _, Parts) =>
    Parts = [].
blocks_parts(Store, [Block|Blocks0], Numbering0, Parts) =>
    Store = store(Id, _, _),
    arg(1, Block, Rank),
    neighbours([Block|Blocks0], Rank, 0, Numbering0, Numbering, Entries, Blocks),
    Parts = [part(rank(Rank), prolog_mr_resident:read_blocks(Id, Entries))|Rest],
    blocks_parts(Store, Blocks, Numbering, Rest).

neighbours([block(Rank, Ref, Rows, Size, _)|Blocks0], Rank, Bytes0, Numbering0, Numbering,
           Entries, Blocks),
        Bytes0 < 0x40000 =>
    Entries = [Ref-Numbering0|More],
    Bytes is Bytes0 + Size,
    advance(Numbering0, Rows, Numbering1),
    neighbours(Blocks0, Rank, Bytes, Numbering1, Numbering, More, Blocks).
neighbours(Blocks0, _, _, Numbering0, Numbering, Entries, Blocks) =>
    Numbering = Numbering0,
    Entries = [],
    Blocks = Blocks0.

advance(plain, _, plain).
advance(from(First), Rows, from(Next)) :-
    Next is First + Rows.

:- public read_blocks/3.

read_blocks(Id, Entries, Items) :-
    member(Ref-Numbering, Entries),
    store_get(Id, Ref, Bytes),
    unpack(Bytes, Plain),
    (   Numbering = from(First)
    ->  numbered(Plain, First, Items)
    ;   Items = Plain
    ).

numbered([], _, []).
numbered([Item|Items], Index, [Index-Item|Pairs]) :-
    Next is Index + 1,
    numbered(Items, Next, Pairs).

%!  fetch_part(+Part, -Items:list) is det.
%
%   Bring a part of blocks_parts/4 to the caller, and free its blocks.

fetch_part(part(rank(Rank), _:read_blocks(Id, Entries)), Items) :-
    on_ranks([Rank], hand_over(Id, Entries), [Packed]),
    foldl(unpack_onto, Packed, Items, []).

hand_over(Id, Entries, Packed) :-
    get_local(Id, Entries, Packed),
    forall(member(Ref-_, Entries), store_drop(Id, Ref)).

get_local(Id, Entries, Packed) :-
    findall(Bytes, ( member(Ref-_, Entries), store_get(Id, Ref, Bytes) ), Packed).

unpack_onto(Bytes, Items, Tail) :-
    unpack(Bytes, Block),
    append(Block, Tail, Items).

%!  part_bytes(+Part, -Packed:list(string)) is det.
%!  put_bytes(+Store, +Rank, +Packed:list(string), -Blocks:list) is det.
%
%   Copy the blocks of a part to the caller, and from there into a store, without opening them.
%   So nothing has counted the rows of Blocks.

part_bytes(part(rank(Rank), _:read_blocks(Id, Entries)), Packed) :-
    on_ranks([Rank], get_local(Id, Entries), [Packed]).

put_bytes(store(Id, _, _), Rank, Packed, Blocks) :-
    on_ranks([Rank], put_local(Id, Packed), [Blocks]).

put_local(Id, Packed, Blocks) :-
    maplist(put_block(Id), Packed, Blocks).
