:- module(prolog_mr_broadcast,
          [ small_side/5,               % +Run, +Step, +Branches0, -Branches, -Table
            probed/4                    % +Step, +Table, +Left, -Branch
          ]).
:- use_module(library(apply), [maplist/2, maplist/3, maplist/4]).
:- use_module(library(lists), [append/2, append/3]).
:- use_module(library(pairs), [group_pairs_by_key/2, pairs_keys/2, pairs_values/2]).
:- use_module('../../base/digest', [without_dicts/1]).
:- use_module(resident, [blocks_bytes/2, fetch_part/2]).
:- use_module(run).

:- set_prolog_flag(optimise, true).

/** <module> A join without a shuffle

If the right side of a join proves small, every worker gets it as a hash table,
and the left side is looked up where it is. The table is table(Slots,
Solutions). Each slot is a list of Key-Values, and Solutions is `one` if no key
has several values.
*/

small_bytes(500_000).

%!  small_side(+Run, +Step, +Branches0, -Branches, -Table) is det.
%
%   Compute the right side of the Step Path-Join. Table holds it, or is `none`, and then
%   Branches give its items.

small_side(Run, Path-Join, Branches0, Branches, Table) :-
    new_store(Run, spill, Store),
    maplist(add_ops([Path-pair(Join, plain)]), Branches0, Checked),
    maplist(held_branch(Run, Store, Join), Checked, Held, BlockLists),
    append(BlockLists, Blocks),
    blocks_bytes(Blocks, Bytes),
    small_bytes(Small),
    Close = prolog_mr_run:close_store(Store),
    (   Bytes =< Small
    ->  maplist(fetched, Held, Lists),
        append(Lists, Pairs),
        release(Run, [Close]),
        Branches = [branch(Join, Pairs, position, [], [])],
        pairs_table(Pairs, Table)
    ;   maplist(closed_by(Close), Held, Branches),
        Table = none
    ).

fetched(branch(_, parts(Parts), Order, _, _), Pairs) :-
    maplist(fetch_part, Parts, Lists),
    append(Lists, Items),
    (   Order == position
    ->  Pairs = Items
    ;   keysort(Items, Sorted),
        pairs_values(Sorted, Pairs)
    ).

%   Matches must share no variables, and a dict hashes differently elsewhere.
pairs_table(Pairs, Table),
        ground(Pairs),
        pairs_keys(Pairs, Keys),
        acyclic_term(Keys),
        without_dicts(Keys) =>
    keysort(Pairs, Sorted),
    group_pairs_by_key(Sorted, Groups),
    length(Groups, Count),
    Size is 2 * Count + 1,
    length(Empty, Size),
    maplist(=([]), Empty),
    compound_name_arguments(Slots, slots, Empty),
    maplist(insert(Slots, Size), Groups),
    (   length(Pairs, Count)
    ->  Table = table(Slots, one)
    ;   Table = table(Slots, many)
    ).
pairs_table(_, Table) =>
    Table = none.

insert(Slots, Size, Key-Values) :-
    term_hash(Key, Hash),
    Slot is Hash mod Size + 1,
    arg(Slot, Slots, Others),
    setarg(Slot, Slots, [Key-Values|Others]).

%!  probed(+Step, +Table, +Left, -Branch) is det.
%
%   Branch is the join of the branch Left with Table.

probed(Path-Join, Table, branch(From, Data, Order, Ops, Closes),
       branch(From, Data, joined(Order, Before), [], Closes)) :-
    (   Order == position
    ->  Wrap = plain
    ;   Wrap = tagged
    ),
    append(Ops, [Path-pair(Join, plain), Path-probe(Join, Table, Wrap)], Before).
