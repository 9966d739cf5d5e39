:- module(prolog_mr_runs,
          [ entries_blocks/2,           % +Entries, -Blocks
            merged_groups/3             % +Runs, :Load, -Groups
          ]).
:- use_module(library(lists), [append/2, append/3]).
:- use_module(library(pairs), [group_pairs_by_key/2]).
:- use_module('../base/wire', [pack/2, unpack/2]).

:- meta_predicate merged_groups(+, 2, -).

:- set_prolog_flag(optimise, true).

/** <module> Sorted runs, and how to merge them in little memory

An _entry_ is `Key-Payload`. A _run_ is a sequence of entries in order of key, cut into blocks, and
written as a list of `FirstKey-Block`. A block is the serialised list of its entries, or a reference
to that.

Merging takes the blocks of all runs in order of their first keys. Once some are loaded and sorted,
every key below the first key of the next block is complete. What is carried over is at most a block
for each run, and the comparisons are all made by keysort/2.
*/

block_bytes(0x8000).

%!  entries_blocks(+Entries:list(pair), -Run:list(pair)) is det.

entries_blocks(Entries, Run) :-
    entries_blocks(Entries, 64, Run).

% Sizes show only after packing, so each block's count of entries follows from the one before.
entries_blocks([], _, []).
entries_blocks([Entry|Entries], Count, Run) :-
    take(Count, [Entry|Entries], Taken, Rest),
    pack(Taken, Bytes),
    string_length(Bytes, Size),
    block_bytes(Aim),
    (   Size > 8 * Aim,
        Taken = [_, _|_]
    ->  Fewer is max(1, Count // 4),
        entries_blocks([Entry|Entries], Fewer, Run)
    ;   Entry = Key-_,
        Run = [Key-Bytes|More],
        Next is max(1, min(2 * Count, Count * Aim // Size)),
        entries_blocks(Rest, Next, More)
    ).

take(Count, List, Taken, Rest) :-
    (   Count > 0,
        List = [Element|Elements]
    ->  Taken = [Element|More],
        Left is Count - 1,
        take(Left, Elements, More, Rest)
    ;   Taken = [],
        Rest = List
    ).

%!  merged_groups(+Runs:list, :Load, -Groups:list(pair)) is nondet.
%
%   Groups are successive lists of `Key-Payloads` that hold all entries of Runs in order of key.
%   `call(Load, Block, Bytes)` fetches a block, once.

merged_groups(Runs, Load, Groups) :-
    length(Runs, Count),
    Step is Count + 2,
    append(Runs, Blocks),
    keysort(Blocks, Pending),
    merge_blocks(Pending, Step, Load, [], Groups).

merge_blocks(Pending0, Step, Load, Carried0, Groups) :-
    take(Step, Pending0, Blocks, Pending),
    load_blocks(Blocks, Load, Carried0, Entries),
    keysort(Entries, Sorted),
    (   Pending = [Bound-_|_]
    ->  groups_below(Sorted, Bound, Complete, Carried),
        (   Complete \== [],
            Groups = Complete
        ;   merge_blocks(Pending, Step, Load, Carried, Groups)
        )
    ;   Sorted \== [],
        group_pairs_by_key(Sorted, Groups)
    ).

load_blocks([], _, Entries, Entries).
load_blocks([_-Block|Blocks], Load, Entries0, Entries) :-
    call(Load, Block, Bytes),
    unpack(Bytes, Loaded),
    append(Loaded, Entries0, Entries1),
    load_blocks(Blocks, Load, Entries1, Entries).

groups_below(Entries, Bound, Groups, Carried) :-
    (   Entries = [Key-Payload|Rest0],
        Key @< Bound
    ->  Groups = [Key-[Payload|Payloads]|More],
        same_key(Rest0, Key, Payloads, Rest),
        groups_below(Rest, Bound, More, Carried)
    ;   Groups = [],
        Carried = Entries
    ).

same_key(Entries, Key, Payloads, Rest) :-
    (   Entries = [Other-Payload|More],
        Other == Key
    ->  Payloads = [Payload|Others],
        same_key(More, Key, Others, Rest)
    ;   Payloads = [],
        Rest = Entries
    ).
