:- module(pipeline_reference, [sequential/3]).
:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(pairs)).
:- use_module(library(prolog_mr/pipeline/run/chain), []).

:- meta_predicate sequential(+, :, -).

/** <module> What each step means, as a plain program on lists
*/

sequential(Data, Module:Steps, Result) :-
    items(Module, Data, Items),
    foldl(step(Module), Steps, Items, Result).

items(M, pipeline(Data, Steps), Items) => sequential(Data, M:Steps, Items).
items(_, range(Low, High), Items) => findall(N, between(Low, High, N), Items).
items(M, facts(Name/Arity), Items) => functor(Head, Name, Arity), findall(Head, M:Head, Items).
items(_, List, Items) => Items = List.

step(M, map(G), In, Out) => maplist(M:G, In, Out), !.
step(M, filter(G), In, Out) => include(M:G, In, Out).
step(M, flat_map(G), In, Out) => findall(Y, ( member(X, In), call(M:G, X, Y) ), Out).
step(M, map_values(G), In, Out) =>
    pairs_keys_values(In, Keys, Values0),
    step(M, map(G), Values0, Values),
    pairs_keys_values(Out, Keys, Values).
step(M, filter_keys(G), In, Out) => findall(K-V, ( member(K-V, In), once(call(M:G, K)) ), Out).
step(_, keys, In, Out) => pairs_keys(In, Out).
step(_, values, In, Out) => pairs_values(In, Out).
step(_, group_by_key, In, Out) => keysort(In, Sorted), group_pairs_by_key(Sorted, Out).
step(M, reduce_by_key(G), In, Out) => foldl(step(M), [group_by_key, map_values(G)], In, Out).
step(M, join(Data), In, Out) =>
    items(M, Data, Other),
    findall(K-(L-R), ( member(K-L, In), member(K-R, Other) ), Matches),
    keysort(Matches, Out).
step(M, left_join(Data), In, Out) =>
    items(M, Data, Other),
    findall(K-(L-R), ( member(K-L, In), ( member(K-R, Other) *-> true ; R = @(none) ) ), Matches),
    keysort(Matches, Out).
step(M, cogroup(Data), In, Out) =>
    items(M, Data, Other),
    findall(K, ( member(K-_, In) ; member(K-_, Other) ), Keys0),
    sort(Keys0, Keys),
    findall(K-(Ls-Rs),
            ( member(K, Keys),
              findall(L, member(K-L, In), Ls),
              findall(R, member(K-R, Other), Rs)
            ),
            Out).
step(M, union(Data), In, Out) => items(M, Data, Other), append(In, Other, Out).
step(M, intersection(Data), In, Out) =>
    items(M, Data, Other),
    intersection(In, Other, Both),
    sort(Both, Out).
step(_, distinct, In, Out) => sort(In, Out).
step(_, sort, In, Out) => msort(In, Out).
step(M, sort_by(G), In, Out) => by_key(M:G, @=<, In, Out).
step(M, top(N), In, Out) => sort(0, @>=, In, Sorted), step(M, take(N), Sorted, Out).
step(M, top(N, [by(G)]), In, Out) => by_key(M:G, @>=, In, Sorted), step(M, take(N), Sorted, Out).
step(_, sample(Fraction, [seed(Seed)]), In, Out) =>
    findall(X, ( nth0(I, In, X), prolog_mr_chain:chosen(Seed, I, Fraction) ), Out).
step(_, take(N), In, Out) => findall(X, ( nth1(I, In, X), I =< N ), Out).
step(_, cache, In, Out) => Out = In.
step(M, iterate(N, Steps), In, Out) =>
    findall(Step, ( between(1, N, _), member(Step, Steps) ), All),
    foldl(step(M), All, In, Out).
step(_, count, In, Out) => length(In, Out).
step(M, reduce(G), In, Out) => once(call(M:G, In, Out)).

by_key(G, Order, In, Out) :-
    map_list_to_pairs(G, In, Pairs),
    sort(1, Order, Pairs, Sorted),
    pairs_values(Sorted, Out).
