:- module(prolog_mr_ledger,
          [ empty_ledger/1,             % -Ledger
            commit/4,                   % +Entries, :Merge, +Ledger0, -Ledger
            ledger_width/2,             % +Ledger, -Width
            ledger_entries/2,           % +Ledger, -Entries
            ledger_values/3,            % +Ledger, +End, -Values
            missing/3,                  % +Ledger, +Ranges, -Missing
            ranges_union/2,             % +Ranges, -Union
            ranges_subtract/3,          % +Ranges, +Removed, -Rest
            ranges_intersection/3       % +Ranges1, +Ranges2, -Common
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(lists), [append/3]).
:- autoload(library(pairs), [pairs_keys/2]).
:- set_prolog_flag(optimise, true).

:- meta_predicate commit(+, :, +, -).

/** <module> The ledger: which positions of a job are done, with what values

An entry is `(From-To)-Values`, Values being `[Value]` or `[]`. A range is
`From-To`, without To. Lists of ranges are ordered and do not overlap.
*/

%!  empty_ledger(-Ledger) is det.

empty_ledger(ledger([], 0, 0)).

%!  commit(+Entries:list, :Merge, +Ledger0, -Ledger) is det.
%
%   Adds Entries. Unless Merge is `none`, call(Merge, A, B, AB) is tried now
%   and then on the values of neighbours, so that the ledger stays small.

commit(New, Merge, ledger(Entries0, Width0, Room0), ledger(Entries, Width, Room)) :-
    foldl(add_entry, New, Entries0-Width0, Entries1-Width),
    length(New, Count),
    Room1 is Room0 - Count,
    (   Room1 < -32,
        Merge \= _:none
    ->  ledger_entries(ledger(Entries1, Width, 0), Ordered),
        merged(Ordered, Merge, Entries),
        length(Entries, Room)
    ;   Entries = Entries1,
        Room = Room1
    ).

add_entry(Entry, Entries-Width0, [Entry|Entries]-Width) :-
    Entry = (From-To)-_,
    Width is Width0 + To - From.

merged([(From-Middle)-Left, (Middle-To)-Right|Entries], Merge, Merged) :-
    merge_values(Left, Right, Merge, Values),
    !,
    merged([(From-To)-Values|Entries], Merge, Merged).
merged([Entry|Entries], Merge, [Entry|Merged]) :-
    merged(Entries, Merge, Merged).
merged([], _, []).

merge_values([], Values, _, Values) :- !.
merge_values(Values, [], _, Values) :- !.
merge_values([Left], [Right], Merge, [Value]) :-
    call(Merge, Left, Right, Value).

%!  ledger_width(+Ledger, -Width:nonneg) is det.

ledger_width(ledger(_, Width, _), Width).

%!  ledger_entries(+Ledger, -Entries:list) is det.
%
%   Entries are in input order.
%
%   @error committed_twice(Position) if two entries overlap.

ledger_entries(ledger(Entries0, _, _), Entries) :-
    keysort(Entries0, Entries),
    disjoint(Entries, 0).

disjoint([], _).
disjoint([(From-To)-_|Entries], Reached) :-
    (   From >= Reached
    ->  disjoint(Entries, To)
    ;   throw(error(committed_twice(From), _))
    ).

%!  ledger_values(+Ledger, +End, -Values:list) is det.
%
%   Values are those of the positions before End, in input order.

ledger_values(Ledger, End, Values) :-
    ledger_entries(Ledger, Entries),
    entries_values(Entries, End, Values).

entries_values([(_-To)-Own|Entries], End, Values), To =< End =>
    append(Own, Rest, Values),
    entries_values(Entries, End, Rest).
entries_values(_, _, Values) =>
    Values = [].

%!  missing(+Ledger, +Ranges:list(pair), -Missing:list(pair)) is det.

missing(Ledger, Ranges, Missing) :-
    (   ledger_width(Ledger, 0)
    ->  Missing = Ranges
    ;   ledger_entries(Ledger, Entries),
        pairs_keys(Entries, Done),
        ranges_subtract(Ranges, Done, Missing)
    ).

%!  ranges_union(+Ranges:list(pair), -Union:list(pair)) is det.
%
%   Ranges may be in any order, and overlap.

ranges_union(Ranges, Union) :-
    msort(Ranges, Sorted),
    joined(Sorted, Union).

joined([], Union) =>
    Union = [].
joined([From-To, Next-End|Ranges], Union), Next =< To =>
    Last is max(To, End),
    joined([From-Last|Ranges], Union).
joined([Range|Ranges], Union) =>
    Union = [Range|Rest],
    joined(Ranges, Rest).

%!  ranges_subtract(+Ranges:list(pair), +Removed:list(pair), -Rest:list(pair)) is det.
%!  ranges_intersection(+Ranges1:list(pair), +Ranges2:list(pair), -Common:list(pair)) is det.

ranges_subtract([], _, Rest) =>
    Rest = [].
ranges_subtract([From-To|Ranges], Removed, Rest), From >= To =>
    ranges_subtract(Ranges, Removed, Rest).
ranges_subtract([Range|Ranges], [], Rest) =>
    Rest = [Range|Rest1],
    ranges_subtract(Ranges, [], Rest1).
ranges_subtract([From-To|Ranges], [Low-High|Removed], Rest) =>
    (   ( High =< From ; High =< Low )
    ->  ranges_subtract([From-To|Ranges], Removed, Rest)
    ;   Low =< From
    ->  ranges_subtract([High-To|Ranges], [Low-High|Removed], Rest)
    ;   End is min(To, Low),
        Rest = [From-End|Rest1],
        ranges_subtract([End-To|Ranges], [Low-High|Removed], Rest1)
    ).

ranges_intersection(Ranges1, Ranges2, Common) :-
    ranges_subtract(Ranges1, Ranges2, Outside),
    ranges_subtract(Ranges1, Outside, Common).
