:- module(prolog_mr_python_keyed,
          [ by_python_key/5             % +Map, +Reduce, +Data, +Options, -Result
          ]).
:- use_module(library(apply), [maplist/3, maplist/4]).
:- use_module(library(error), [type_error/2]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(library(option), [option/2, select_option/3, select_option/4]).
:- use_module(library(pairs), [group_pairs_by_key/2, map_list_to_pairs/3, pairs_keys_values/3]).
:- use_module('../base/python', [python_call/2]).
:- use_module('../job/reducers', [closure_indicator/3, reduce/3]).
:- use_module('../python/keys',
              [combined_groups/3, given_group/2, given_pair/2, python_key/3, rekeyed/2]).
:- use_module('../python/seals', [as_pair/3, opened_closure/2, simplified/2, viewed/2]).
:- use_module('../python/values', [to_python/2]).
:- use_module('../shuffle/combiner', [reduce_combiner/4, with_combiner/5]).
:- use_module('../shuffle/keyed', [by_key/5]).
:- use_module('../team/batches', [closure_batch/3, slice_prefix/2]).

:- meta_predicate
    keyed(2, +, +, +, -),
    with_viewed_value(2, +, -),
    regrouped(+, 2, +, -).

/** <module> A keyed job whose keys are Python's

The shuffle gets the rekeyed pairs of python/keys.pl. With a partitioner, its key is paired
with what decides the reducer.
*/

%!  by_python_key(+Map, +Reduce, +Data, +Options:list, -Result) is det.
%
%   As map_reduce_by_key/5.

by_python_key(Map, Reduce, Data, Options, Result) :-
    (   reduce_combiner(Reduce, Options, Combiner, Finish),
        memberchk(Combiner, [count, sum(_), exact(_)]),
        \+ ( member(Name, [partitioner(_), output(_), checkpoint(_)]), option(Name, Options) ),
        opened_closure(Map, Opened),
        select_option(needs(Needs), Options, Others, []),
        by_key(with_viewed_value(Opened), Reduce, Data, Pairs,
               [needs([closure(Map, 2)|Needs])|Others]),
        merged(Pairs, Finish, Merged)
    ->  Result = Merged
    ;   by_rekeyed(Map, Reduce, Data, Options, Result)
    ).

%   A library reducer's combiner is several times as fast on the keys as they are. Those that are
%   equal to Python are merged afterwards. That fails where the input's order would matter.

merged(Pairs, Finish, Merged) :-
    map_list_to_pairs(key_of_pair, Pairs, Keyed),
    keysort(Keyed, Sorted),
    group_pairs_by_key(Sorted, Groups),
    maplist(merged_group(Finish), Groups, Merged).

key_of_pair(Given-_, Key) :-
    python_key(equality, Given, Key).

merged_group(_, _-[Only], Pair) =>
    Pair = Only.
merged_group(Finish, _-Pairs, Pair) =>
    pairs_keys_values(Pairs, [Key|Keys], Values),
    maplist(integer, Values),
    to_python([Key|Keys], Objects),
    python_call('prolog_mr.values':look_alike(Objects), @(true)),
    reduce(Finish, Values, Value),
    Pair = Key-Value.

by_rekeyed(Map, Reduce, Data, Given, Result) :-
    (   closure_batch(Map, _, _),
        \+ option(checkpoint(_), Given) % That would refuse a second try without the combiner.
    ->  Partial = Given
    ;   Partial = [partial(false)]
    ),
    partition(Given, Partition, Options0, Needs),
    select_option(partial(_), Options0, Options, false),
    (   option(output(_), Options)
    ->  Destination = files
    ;   Destination = caller
    ),
    opened_closure(Map, Opened),
    with_combiner(Reduce, Partial, Combiner, Finish,
                  (   opened_closure(Finish, Finishing),
                      by_key(keyed(Opened, Combiner, Partition),
                             regrouped(Destination, Finishing), Data, Found,
                             [needs([closure(Map, 2), closure(Reduce, 2)|Needs])|Options])
                  )),
    (   Destination == files
    ->  Result = Found
    ;   maplist(given_pair, Found, Result)
    ).

partition(Given, Partition, Options, Needs) :-
    (   select_option(partitioner(Goal), Given, Rest)
    ->  opened_closure(Goal, Opened),
        (   closure_indicator(Goal, 3, Module:Name/Arity),
            current_predicate(Module:Name/Arity)
        ->  Partition = key,
            Options = [partitioner(prolog_mr_python_keyed:by_goal(Goal))|Rest],
            Needs = [closure(Goal, 3)]
        ;   Partition = number(Opened),
            Options = [partitioner(prolog_mr_python_keyed:by_number)|Rest],
            Needs = [closure(Goal, 2)]
        )
    ;   Partition-Options-Needs = none-Given-[]
    ).

:- public
    with_viewed_value/3, viewed_solution/2,
    keyed/5, keyed_solution/3, regrouped/4, by_goal/4, by_number/3, batch/3, pairs_batch/7, groups_batch/5.

with_viewed_value(Map, Item, Pair) :-
    call(Map, Item, Given),
    viewed_pair(Given, Pair).

viewed_solution(Solutions, Pair) :-
    member(Given, Solutions),
    viewed_pair(Given, Pair).

viewed_pair(Key-Value, Pair), atomic(Value) => Pair = Key-Value.
viewed_pair(Given, Pair), as_pair(Given, Key, Value) => viewed(Value, View), Pair = Key-View.
viewed_pair(Given, _) => type_error(pair, Given).

by_goal(Goal, _-View, Reducers, Index) :-
    call(Goal, View, Reducers, Index).

by_number(_-Number, _, Number).

keyed(Map, _, Partition, Item, Keyed) :-
    call(Map, Item, Pair),
    keyed_pair(Pair, Rekeyed),
    partitioned(Partition, Rekeyed, Keyed).

keyed_solution(Partition, Solutions, Keyed) :-
    member(Pair, Solutions),
    keyed_pair(Pair, Rekeyed),
    partitioned(Partition, Rekeyed, Keyed).

keyed_pair(Pair, Rekeyed) :-
    (   as_pair(Pair, Given, Value)
    ->  rekeyed(Given-Value, Rekeyed)
    ;   type_error(pair, Pair)
    ).

partitioned(none, Rekeyed, Keyed) =>
    Keyed = Rekeyed.
partitioned(Partition, Key-Carried, Keyed) =>
    given_pair(Key-Carried, Given-Value),
    (   Partition = number(Goal)
    ->  once(call(Goal, Given, Decider))
    ;   viewed(Given, Decider)
    ),
    Keyed = (Key-Decider)-'$keyed'(Given, Value).

% A reducer is not told its key, so here a variable stands for the shuffle's.
regrouped(Destination, Finish, Carried, Reduced) :-
    given_group(_-Carried, Given-Values),
    reduce(Finish, Values, Value),
    with_key(Given, Value, Keyed),
    (   Destination == files
    ->  simplified(Keyed, Reduced)
    ;   Reduced = Keyed
    ).

with_key(Given, Value, Keyed) :-
    (   var(Given)
    ->  Keyed = Value
    ;   Keyed = '$keyed'(Given, Value)
    ).

%   batch(+Closure, -Batch, -Then): see closure_batch/3.

batch(with_viewed_value(Map), Batch, prolog_mr_python_keyed:viewed_solution) :-
    closure_batch(Map, Batch, _).
batch(keyed(Map, none, Partition), Batch, prolog_mr_python_keyed:keyed_solution(Partition)) :-
    !,
    closure_batch(Map, Batch, _).
batch(keyed(Map, Combiner, Partition), prolog_mr_python_keyed:Own, prolog_mr_python:solution) :-
    closure_batch(Map, Batch, _),
    Own = pairs_batch(Batch, Combiner, Partition).
batch(regrouped(caller, Finish), prolog_mr_python_keyed:groups_batch(Batch), system:(=)) :-
    closure_batch(Finish, Batch, _).

% All the pairs of the slice count as its first item's.
pairs_batch(Batch, Combiner, Partition, Slice, [Keyed], same, End) :-
    call(Batch, Slice, Lists, _, Mapped),
    arg(2, Slice, From),
    keyed_pairs(Lists, From, Pairs, Mapped, End),
    keysort(Pairs, Sorted),
    group_pairs_by_key(Sorted, Groups),
    combined_groups(Combiner, Groups, Combined),
    maplist(partitioned(Partition), Combined, Keyed).

keyed_pairs([], _, [], End, End).
keyed_pairs([Given|Lists], Position, Pairs, End0, End) :-
    catch(maplist(keyed_pair, Given, Own), error(Formal, Context), true),
    (   var(Formal)
    ->  append(Own, Later, Pairs),
        Next is Position + 1,
        keyed_pairs(Lists, Next, Later, End0, End)
    ;   Pairs = [],
        End = raised(Position, error(Formal, Context))
    ).

groups_batch(Batch, Slice, Results, same, End) :-
    Slice = slice(_, From, Stop),
    slice_prefix(Slice, Groups),
    maplist(given_values, Groups, Keys, Lists),
    call(Batch, slice(Lists, From, Stop), Values, _, End),
    with_keys(Values, Keys, Results).

given_values(Carried, Given, Values) :-
    given_group(_-Carried, Given-Values).

with_keys([], _, []).
with_keys([Value|Values], [Given|Keys], [Keyed|Results]) :-
    with_key(Given, Value, Keyed),
    with_keys(Values, Keys, Results).
