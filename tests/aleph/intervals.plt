:- use_module(library(plunit)).
:- use_module(library(prolog_mr/aleph/intervals)).

members(Intervals, Ns) :-
    findall(N, ( member(Low-High, Intervals), between(Low, High, N) ), Ns).

random_set(Seed, Ns, Intervals) :-
    set_random(seed(Seed)),
    random_member(Share, [0.0, 0.1, 0.5, 0.9, 1.0]),
    findall(N, ( between(1, 150, N), maybe(Share) ), Ns),
    select_intervals([1-150], [N]>>memberchk(N, Ns), inf, Intervals, 0, _).

:- begin_tests(intervals).

test(order_and_boundaries_are_kept, Selected-Count == [7-8, 1-2, 4-4, 5-6]-7) :-
    select_intervals([7-8, 1-4, 5-6], \==(3), inf, Selected, 0, Count).

test(nothing_is_tested_past_the_limit, Selected == [7-8, 1-1]) :-
    select_intervals([7-8, 1-4], [N]>>assertion(N \== 2), 3, Selected, 0, _).

test(only_canonical_lists_are_packed,
     forall(member(Cover, [[7-8, 1-4], [1-4, 5-6], [1-0], [1-3, 2-5]]))) :-
    pack_cover(Cover, Packed),
    assertion(Packed == Cover).

test(difference_keeps_the_order, Left == [9-9, 1-1, 3-4, 5-5]) :-
    cover_difference([6-8, 2-2], [7-9, 1-4, 5-6], Left).

test(count_ignores_the_untried_part, Count == 5) :-
    cover_count([1-2, bits(0b111000)]/[9-20], Count).

test(operations_agree_with_sets, forall(between(1, 60, Seed))) :-
    Other is Seed + 1000,
    random_set(Seed, Ns1, Intervals1),
    random_set(Other, Ns2, Intervals2),
    assertion(members(Intervals1, Ns1)),
    pack_cover(Intervals1, Packed1),
    pack_cover(Intervals2, Packed2),
    assertion(unpack_cover(Packed1, Intervals1)),
    length(Ns1, Count),
    ord_intersection(Ns1, Ns2, Both),
    ord_subtract(Ns1, Ns2, Only),
    forall(( member(Cover1, [Intervals1, Packed1]), member(Cover2, [Intervals2, Packed2]) ),
           ( assertion(cover_count(Cover1, Count)),
             cover_intersection(Cover1, Cover2, Cover),
             unpack_cover(Cover, Intersection),
             assertion(members(Intersection, Both))
           )),
    cover_difference(Intervals2, Intervals1, Difference),
    assertion(members(Difference, Only)).

:- end_tests(intervals).
