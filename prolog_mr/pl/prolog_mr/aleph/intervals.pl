:- module(prolog_mr_aleph_intervals,
          [ packed/2,                   % +Set, -Cover
            pack_cover/2,               % +Cover0, -Cover
            unpack_cover/2,             % +Cover, -Intervals
            cover_bitset/3,             % +Cover, -Set, -Form
            bitset_intervals/2,         % +Set, -Intervals
            cover_count/2,              % +Cover, -Count
            cover_intersection/3,       % +Cover1, +Cover2, -Cover
            cover_difference/3,         % +Removed, +Cover0, -Cover
            select_intervals/6          % +Intervals, :Test, +Limit, -Selected, +Count0, -Count
          ]).
:- use_module(library(lists), [append/3]).
:- use_module('../ilp/coverage/bitset', [bitset_list/2, list_bitset/2, range_bitset/3]).
:- set_prolog_flag(optimise, true).

:- meta_predicate
    select_intervals(+, 1, +, -, +, -).

/** <module> Aleph's sets of examples, and a faster form of them

Aleph keeps a _cover_ as a list of inclusive intervals Low-High. Their order and
their boundaries can steer it, so both are kept. Nearly always, though, the list
is _canonical_: ascending, with no empty interval and a gap between any two. Such
a list is the only canonical one for its set, and can be _packed_ without loss
into the list `[bits(Set)]`, or `[]` if empty.

A packed cover is still a list, so Aleph can test it for `[]` and append to it.
All that look inside a cover during a search are replaced by the predicates here,
which take any list of intervals and `bits(Set)` terms.
*/

%!  packed(+Set:nonneg, -Cover:list) is det.

packed(Set, Cover) :-
    (   Set == 0
    ->  Cover = []
    ;   Cover = [bits(Set)]
    ).

%!  pack_cover(+Cover0:list, -Cover:list) is det.
%
%   Cover is Cover0, packed if it is canonical.

pack_cover(Cover0, Cover) :-
    cover_bitset(Cover0, Set, Form),
    (   Form == canonical
    ->  packed(Set, Cover)
    ;   Cover = Cover0
    ).

%!  unpack_cover(+Cover, -Intervals) is det.
%
%   Intervals is what Aleph on its own would hold instead of Cover. That may
%   also be a term Covered/Untried, or anything that is no cover.

unpack_cover(Cover, Intervals), nonvar(Cover), Cover = Covered/Untried =>
    unpack_cover(Covered, Unpacked),
    Intervals = Unpacked/Untried.
unpack_cover([bits(Set)|Cover], Intervals) =>
    bitset_intervals(Set, First),
    append(First, Rest, Intervals),
    unpack_cover(Cover, Rest).
unpack_cover([Interval|Cover], Intervals) =>
    Intervals = [Interval|Rest],
    unpack_cover(Cover, Rest).
unpack_cover(Other, Intervals) =>
    Intervals = Other.

%!  cover_bitset(+Cover:list, -Set:nonneg, -Form) is semidet.
%
%   Set holds the members of Cover. Form is `packed`, `canonical` or `other`.
%   Fails if Cover is not a list.

cover_bitset([bits(Set)], Set, packed) :-
    !.
cover_bitset(Cover, Set, Form) :-
    (   edges(Cover, -1, Starts, Ends)
    ->  list_bitset(Starts, Rising),
        list_bitset(Ends, Falling),
        Set is Falling - Rising,
        Form = canonical
    ;   union(Cover, 0, Set),
        Form = other
    ).

edges([], _, [], []).
edges([Low-High|Intervals], Before, [Low|Starts], [End|Ends]) :-
    Low > Before,
    Low =< High,
    End is High + 1,
    edges(Intervals, End, Starts, Ends).

union([], Set, Set).
union([Element|Cover], Set0, Set) :-
    (   Element = Low-High
    ->  range_bitset(Low, High, Bits)
    ;   Element = bits(Bits)
    ),
    Set1 is Set0 \/ Bits,
    union(Cover, Set1, Set).

%!  bitset_intervals(+Set:nonneg, -Intervals:list) is det.
%
%   Intervals is the canonical list for Set.

bitset_intervals(Set, Intervals) :-
    Changes is Set xor (Set << 1),
    bitset_list(Changes, Edges),
    pair_edges(Edges, Intervals).

pair_edges([], []).
pair_edges([Low, End|Edges], [Low-High|Intervals]) :-
    High is End - 1,
    pair_edges(Edges, Intervals).

%!  cover_count(+Cover, -Count:integer) is semidet.
%
%   Count is the size of Cover, or of Covered in a term Covered/Untried.

cover_count(Cover, Count) :-
    count(Cover, 0, Count).

count([], Count, Count) :-
    !.
count([Element|Cover], Count0, Count) :-
    (   Element = bits(Set)
    ->  Count1 is Count0 + popcount(Set)
    ;   Element = Low-High,
        Count1 is Count0 + High - Low + 1
    ),
    count(Cover, Count1, Count).
count(Covered/_, Count0, Count) :-
    count(Covered, Count0, Count).

%!  cover_intersection(+Cover1, +Cover2, -Cover:list) is det.
%
%   Cover holds the overlaps that one pass along both lists finds. For ascending
%   lists that is their intersection. Anything but a list counts as empty.

cover_intersection([bits(Set1)], [bits(Set2)], Cover) =>
    Set is Set1 /\ Set2,
    packed(Set, Cover).
cover_intersection(Cover1, Cover2, Cover), Cover1 = [_|_], Cover2 = [_|_] =>
    unpack_cover(Cover1, Intervals1),
    unpack_cover(Cover2, Intervals2),
    overlaps(Intervals1, Intervals2, Cover).
cover_intersection(_, _, Cover) =>
    Cover = [].

overlaps(Left, Right, Overlaps) :-
    (   Left = [Low1-High1|MoreLeft],
        Right = [Low2-High2|MoreRight]
    ->  (   Low1 =< High2,
            Low2 =< High1
        ->  Low is max(Low1, Low2),
            High is min(High1, High2),
            Overlaps = [Low-High|Rest]
        ;   Overlaps = Rest
        ),
        (   (   Low1 > High2
            ;   High1 > High2,
                Low2 =< High1
            )
        ->  overlaps(Left, MoreRight, Rest)
        ;   overlaps(MoreLeft, Right, Rest)
        )
    ;   Overlaps = []
    ).

%!  cover_difference(+Removed:list, +Cover0:list, -Cover:list) is semidet.
%
%   Cover is the list of intervals Cover0, in its order, without Removed.

cover_difference(Removed, Cover0, Cover) :-
    cover_bitset(Removed, Gone, _),
    cover_bitset(Cover0, Set0, Form),
    (   Form == other
    ->  select_intervals(Cover0, outside(Gone), inf, Cover, 0, _)
    ;   Set is Set0 /\ \Gone,
        bitset_intervals(Set, Cover)
    ).

outside(Set, N) :-
    getbit(Set, N) =:= 0.

%!  select_intervals(+Intervals, :Test, +Limit, -Selected, +Count0, -Count) is det.
%
%   Selected holds the members of Intervals that pass Test, in the same order and
%   with no interval across a boundary of the input. Test is called on each
%   member in turn, until Count reaches Limit, which is an integer or `inf`.

select_intervals([], _, _, [], Count, Count).
select_intervals([Low-High|Intervals], Test, Limit, Selected, Count0, Count) :-
    select_runs(Low, Low, High, Test, Limit, Selected, Rest, Count0, Count1),
    select_intervals(Intervals, Test, Limit, Rest, Count1, Count).

% All from Start up to, but not including, N have passed.
select_runs(Start, N, High, Test, Limit, Selected, Tail, Count0, Count) :-
    Next is N + 1,
    (   (   N > High
        ;   Count0 == Limit
        )
    ->  run(Start, N, Selected, Tail),
        Count = Count0
    ;   call(Test, N)
    ->  Count1 is Count0 + 1,
        select_runs(Start, Next, High, Test, Limit, Selected, Tail, Count1, Count)
    ;   run(Start, N, Selected, Rest),
        select_runs(Next, Next, High, Test, Limit, Rest, Tail, Count0, Count)
    ).

run(Start, End, Intervals, Tail) :-
    (   Start == End
    ->  Intervals = Tail
    ;   Last is End - 1,
        Intervals = [Start-Last|Tail]
    ).
