:- module(random_plans, [check_random_plans/3]).
:- use_module(library(prolog_mr)).
:- use_module(library(lists)).
:- use_module(library(random)).
:- use_module(reference).

/** <module> Random plans, with each set of optimisations, against the sequential program

Between steps the items are Integer-Number pairs. The functions are chosen so
that a change of order, a lost item or a wrongly moved filter changes the result.
*/

%!  check_random_plans(+First, +Last, +Options) is det.

check_random_plans(First, Last, Options) :-
    forall(between(First, Last, Seed), check_seed(Seed, Options)).

check_seed(Seed, Options) :-
    set_random(seed(Seed)),
    random_data(2, Data),
    random_steps(2, Data, Steps0),
    random_member(Ending, [[], [], [], [count], [reduce(fingerprint)], [values, reduce(sum_list)],
                           [values, map(singleton), reduce(joined)], [reduce(length)]]),
    append(Steps0, Ending, Steps),
    sequential(Data, Steps, Expected),
    random_subseq([fuse, aggregate, reorder, cache, broadcast], Some, _),
    random_member(Chunks, [[], [], [chunk_size(3)]]),
    append(Chunks, Options, Rest),
    forall(member(Which, [true, false, Some]),
           ( pipeline(Data, Steps, Result, [optimise(Which)|Rest]),
             same(Seed-Which, Steps, Expected, Result)
           )),
    (   Ending == [],
        \+ memberchk(checkpoint(_), Options)
    ->  findall(Item, pipeline_item(Data, Steps, Item, Rest), Streamed),
        same(Seed-stream, Steps, Expected, Streamed)
    ;   true
    ).

same(Case, Steps, Expected, Result) :-
    (   Expected == Result
    ->  true
    ;   throw(wrong(Case, Steps, expected(Expected), got(Result)))
    ).

random_data(Depth, Data) :-
    random_between(0, 5, Kind),
    (   Kind < 2,
        Depth > 0
    ->  Inner is Depth - 1,
        random_data(Inner, Source),
        random_steps(Inner, Source, Steps),
        Data = pipeline(Source, Steps)
    ;   Kind =:= 2
    ->  random_between(0, 60, High),
        Data = pipeline(range(1, High), [map(spread)])
    ;   Kind =:= 3
    ->  Data = pipeline(facts(edge/2), [map(edge_pair)])
    ;   random_member(Length, [0, 1, 5, 40]),
        findall(K-V, ( between(1, Length, _), random_between(0, 12, K), random_value(V) ), Data)
    ).

random_value(Value) :-
    (   maybe(0.03)
    ->  random_member(Value, [1.0e16, 0.1, 2.0])
    ;   random_between(-5, 20, Value)
    ).

random_steps(Depth, Source, Steps) :-
    random_between(0, 4, Count),
    findall(Some, ( between(1, Count, _), random_step(Depth, Source, Some) ), Lists),
    append(Lists, Steps).

random_step(Depth, Source, Steps) :-
    (   Depth > 0,
        maybe(0.6)
    ->  Inner is Depth - 1,
        random_data(Inner, Other)
    ;   Other = Source
    ),
    random_member(Filter, [filter(large), filter(even_key), filter_keys(even), filter(odd_pair)]),
    random_member(Side, [filter(left_large), filter(right_small), filter(same_sides), Filter]),
    random_member(Reducer, [sum_list, length, max_list, fingerprint, largest]),
    random_between(0, 12, N),
    random_member(Steps,
                  [ [map(worded), reduce_by_key(Reducer), map(numbered)],
                    [map(swap)], [Filter], [flat_map(fan)], [map_values(add(N))],
                    [map([K-V, K2-V]>>(K2 is (K + N) mod 5))],
                    [reduce_by_key(Reducer)], [reduce_by_key(Reducer), Filter],
                    [group_by_key, Filter, map_values(Reducer)],
                    [group_by_key, map_values(Reducer)],
                    [join(Other), Side, map_values(fingerprint), take(150)],
                    [left_join(Other), take(150), map_values(fingerprint)],
                    [join(Other), map(swap), reduce_by_key(fingerprint)],
                    [distinct, map(swap), join(Other), take(150), map_values(fingerprint)],
                    [distinct, map(swap), cogroup(Other), map_values(fingerprint)],
                    [cogroup(Other), Filter, map_values(fingerprint)],
                    [union(Other)], [union(Other), sort, Filter], [intersection(Other), Filter],
                    [distinct], [distinct, Filter], [sort], [sort_by(parity)],
                    [sort_by(parity), Filter],
                    [top(N)], [top(N, [by(parity)])], [sample(0.6, [seed(N)])], [take(N)], [cache],
                    [keys, map(spread)],
                    [iterate(2, [union(Other), map(swap), reduce_by_key(Reducer)])]
                  ]).

edge(1, 2). edge(7, 2). edge(1, 5). edge(0, 0). edge(4, 11).

edge_pair(edge(A, B), A-B).
worded(Key-Value, Word-Value) :- string_concat("\u044F\U0001F600", Key, Word).
numbered(Word-Value, Key-Value) :- sub_string(Word, 2, _, 0, Digits), number_string(Key, Digits).
spread(N, Key-N) :- Key is N * 7 mod 11.
swap(Key-Value, New-Key) :- fingerprint(Value, Hash), New is Hash mod 9.
fan(Key-Value, New-Value) :- Last is Key mod 3, between(1, Last, I), New is Key + I.
parity(Key-_, Parity) :- Parity is Key mod 2.
singleton(X, [X]).
add(N, X, Y) :- Y is X + N.

even(N) :- N mod 2 =:= 0.
even_key(Key-_) :- even(Key).
large(_-Value) :- Value @> 5.
odd_pair(Pair) :- Pair = Key-Value, ( Key > 5 ; Value == 1 ; Value = [_, _] ).
left_large(_-(Left-_)) :- Left @> 5.
right_small(Key-(_-Right)) :- Right < Key.
same_sides(_-(Value-Value)).

fingerprint(Term, Hash) :- term_hash(Term, Whole), Hash is Whole mod 23.

:- partial_reducer(largest/2).
largest(Values, Largest) :- max_member(Largest, Values).

:- partial_reducer(joined/2).
joined(Lists, List) :- append(Lists, List).
