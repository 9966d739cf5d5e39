:- use_module(library(prolog_mr/team/chunks)).
:- use_module(library(prolog_mr/job/ledger)).

random_ranges(Ranges) :-
    findall(From-To, ( between(1, 5, _), random_between(0, 60, From), random_between(1, 9, W), To is From + W ), All),
    ranges_union(All, Ranges).

positions(Ranges, Positions) :-
    findall(P, ( member(From-To, Ranges), Last is To - 1, between(From, Last, P) ), Positions).

items(Chunks, Items) :-
    findall(Item, ( member(C, Chunks), C = chunk(_, To, _, _), slice_items(C, To, Own), member(Item, Own) ), Items).

:- begin_tests(ranges).

test(as_sets, forall(between(1, 300, Seed))) :-
    set_random(seed(Seed)),
    random_ranges(A), random_ranges(B),
    ranges_subtract(A, B, Rest), ranges_intersection(A, B, Common),
    maplist(positions, [A, B, Rest, Common], [PA, PB, PRest, PCommon]),
    assertion(ord_subtract(PA, PB, PRest)),
    assertion(ord_intersection(PA, PB, PCommon)).
test(dealing_keeps_the_selected_items, forall(between(1, 200, Seed))) :-
    set_random(seed(Seed)),
    numlist(0, 69, List),
    random_member(Payload, [list(List), range(0, 1)]),
    random_ranges(Ranges),
    random_between(1, 9, Grain),
    chunks_within([chunk(0, 70, any, Payload)], Ranges, Selected),
    deal(Selected, [0-2, 3-1], Grain, Shares),
    pairs_values(Shares, Lists), append(Lists, Dealt), msort(Dealt, Ordered),
    items(Ordered, Items),
    assertion(positions(Ranges, Items)).
test(overlap_is_noticed, error(committed_twice(4))) :-
    empty_ledger(Empty),
    commit([(0-5)-[a], (4-6)-[b]], none, Empty, Ledger),
    ledger_entries(Ledger, _).

:- end_tests(ranges).
