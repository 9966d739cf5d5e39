:- module(prolog_mr_stage,
          [ add_counts/3,               % +Counts1, +Counts2, -Counts
            greatest/4                  % +By, +N, +Items, -Greatest
          ]).
:- use_module(library(apply), [maplist/2, maplist/3]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(library(pairs), [group_pairs_by_key/2]).
:- use_module(chain, [chain_goal//6]).
:- autoload('../../job/reducers', [reduce/3]).
:- autoload('../../shuffle/buffer', [emit_goal/5, shuffle_add/3, shuffle_buffer/3, shuffle_flush/1]).
:- autoload(python_chain, [chain_batch/4]).
:- autoload(resident, [keep_block/3]).

:- set_prolog_flag(optimise, true).

/** <module> The task that workers run for a pipeline

The task stage(Order, Ops, Sink) passes each item through the chain Ops and
into Sink. Order is explained in run.pl; for a chain that calls Python it is
python(Salt, Order), as in python_chain.pl. The value of a slice is Counts-Payload.
Counts has the number of items that reached the sink, and then each tally of Ops.

| Sink                   | Payload |
|------------------------|---------|
| `items`                | the items |
| `count`                | [] |
| top(By, N)             | the N greatest items |
| partial(Reduce, Needs) | [] or [Value]. Needs is `any` or `integers` |
| hold(Store, Samples)   | a block that stays in this process |
| shuffle(Shuffle, Base) | [] |
| batches(Shuffle, Base, How) | [] |

The last two send pairs to a shuffle, with Base added to their positions.
`shuffle` sends each as it comes. `batches` sorts those of a slice first, and
sends Range-Run pairs if How is ranges(Splitters), or one value for each key if
it is reduced(Reduce), or combined(Goal), which is called on all the groups.
*/

:- public task_batch/3, task_step/6, task_open/3, task_close/3, task_flush/1.

task_batch(stage(python(Salt, Order), Ops, Sink), Batch, stage(position, [], Sink)) :-
    chain_batch(Salt, Order, Ops, Batch).

task_step(stage(Order, Ops, Sink), Bindings, Item, S0, S, ( Unpack, Open, Body )) :-
    unpack(Order, Item, In, Tag, Unpack),
    phrase(chain_goal(Ops, In, Out, Tag, Goal, Solutions), Constants),
    few_bindings(Constants, Bindings, Open),
    sink_body(Sink, Solutions, Goal, Out, S0, S, Body).

% Each binding is an argument of the loop, and a predicate can have only about a thousand.
few_bindings(Constants, Bindings, Open), length(Constants, Count), Count > 100 =>
    maplist(arg(1), Constants, Variables),
    maplist(arg(2), Constants, Values),
    Bindings = [All=Values],
    Open = (All = Variables).
few_bindings(Constants, Bindings, Open) =>
    Bindings = Constants,
    Open = true.

unpack(position, Item, Item, 0, true).
unpack(key, Item, Item, Tag, Item = Tag-_).
unpack(tagged, Item, In, Tag, Item = Tag-In).

sink_body(shuffle(Shuffle, _), one, Goal, Out, S0, S, Body) =>
    emit_goal(Shuffle, Buffer, Key, Value, Emit),
    Body = (   Goal
           ->  S0 = Buffer-Rows0,
               Out = Key-Value,
               Emit,
               Rows is Rows0 + 1,
               S = Buffer-Rows
           ;   S = S0
           ).
sink_body(shuffle(Shuffle, _), many, Goal, Out, S0, S, Body) =>
    emit_goal(Shuffle, Buffer, Key, Value, Emit),
    Body = (   S0 = Buffer-_,
               Goal,
               Out = Key-Value,
               Emit,
               arg(2, S0, Rows0),
               Rows is Rows0 + 1,
               nb_setarg(2, S0, Rows),
               fail
           ;   S = S0
           ).
sink_body(_, one, Goal, Out, S0, S, Body) =>
    Body = (   Goal
           ->  S0 = Items-[Out|Tail],
               S = Items-Tail
           ;   S = S0
           ).
sink_body(_, many, Goal, Out, S0, S, Body) =>
    Body = (   S0 = Items-Tail0,
               findall(Out, Goal, Tail0, Tail),
               S = Items-Tail
           ).

task_open(stage(_, _, shuffle(Shuffle, Base)), Position, State) =>
    Place is Base + Position,
    shuffle_buffer(Shuffle, Place, Buffer),
    Rows is 0,
    State = Buffer-Rows.
task_open(stage(_, _, batches(_, Base, _)), Position, State) =>
    Place is Base + Position,
    State = from(Place, Items)-Items.
task_open(_, _, State) =>
    State = Items-Items.

task_close(stage(_, Ops, Sink), State, [Rows|Tallies]-Payload) :-
    sink_close(Sink, State, Rows-Payload),
    findall(Count,
            ( member(_-tally(_, Counter), Ops), arg(1, Counter, Count), nb_setarg(1, Counter, 0) ),
            Tallies).

sink_close(shuffle(_, _), _-Rows, Value) =>
    Value = Rows-[].
sink_close(batches(Shuffle, _, How), from(Place, Pairs)-Tail, Value) =>
    Tail = [],
    length(Pairs, Rows),
    keysort(Pairs, Sorted),
    batch(How, Sorted, Batch),
    shuffle_add(Shuffle, Place, Batch),
    Value = Rows-[].
sink_close(Sink, Items-Tail, Value) =>
    Tail = [],
    length(Items, Rows),
    payload(Sink, Items, Payload),
    Value = Rows-Payload.

task_flush(stage(_, _, Sink)), ( Sink = shuffle(Shuffle, _) ; Sink = batches(Shuffle, _, _) ) =>
    shuffle_flush(Shuffle).
task_flush(_) =>
    true.

batch(ranges(Splitters), Sorted, Batch) =>
    runs(Splitters, 0, Sorted, Batch).
batch(reduced(Reduce), Sorted, Batch) =>
    group_pairs_by_key(Sorted, Groups),
    maplist(reduced_group(Reduce), Groups, Batch).
batch(combined(Reduce), Sorted, Batch) =>
    group_pairs_by_key(Sorted, Groups),
    call(Reduce, Groups, Batch).

reduced_group(Reduce, Key-Values, Key-Value) :-
    reduce(Reduce, Values, Value).

runs(_, _, [], Runs) =>
    Runs = [].
runs([], Range, Pairs, Runs) =>
    Runs = [Range-Pairs].
runs([Splitter|Splitters], Range, Pairs, Runs) =>
    below(Pairs, Splitter, Run, Rest),
    (   Run == []
    ->  Runs = Later
    ;   Runs = [Range-Run|Later]
    ),
    Next is Range + 1,
    runs(Splitters, Next, Rest, Later).

below(Pairs, Splitter, Run, Rest) :-
    (   Pairs = [Pair|More],
        Pair = Key-_,
        Key @< Splitter
    ->  Run = [Pair|Run1],
        below(More, Splitter, Run1, Rest)
    ;   Run = [],
        Rest = Pairs
    ).

payload(_, [], Payload) =>
    Payload = [].
payload(items, Items, Payload) =>
    Payload = Items.
payload(count, _, Payload) =>
    Payload = [].
payload(top(By, N), Items, Payload) =>
    greatest(By, N, Items, Payload).
payload(partial(Reduce, Needs), Items, Payload) =>
    (   ( Needs == any ; maplist(integer, Items) )
    ->  reduce(Reduce, Items, Value),
        Payload = [Value]
    ;   throw(prolog_mr(inexact(Reduce)))
    ).
payload(hold(Store, Samples), Items, Payload) =>
    keep_block(Store-Samples, Items, Block),
    Payload = [Block].

%!  greatest(+By, +N:nonneg, +Items:list, -Greatest:list) is det.
%
%   Greatest are the first N in descending order. By is `item`, or `key` for
%   items Key-(Tag-Item), of which those with equal keys go by Tag.

greatest(item, N, Items, Greatest) =>
    sort(0, @>=, Items, Sorted),
    prefix_of(N, Sorted, Greatest).
greatest(key, N, Items, Greatest) =>
    sort([2, 1], @=<, Items, InOrder),
    sort(1, @>=, InOrder, Sorted),
    prefix_of(N, Sorted, Greatest).

%!  add_counts(+Counts1:list, +Counts2:list, -Counts:list) is det.

add_counts([A|As], [B|Bs], Counts) =>
    Sum is A + B,
    Counts = [Sum|Sums],
    add_counts(As, Bs, Sums).
add_counts(As, Bs, Counts) =>
    append(As, Bs, Counts).

:- public merge_greatest/5.

merge_greatest(By, N, Counts1-Earlier, Counts2-Later, Counts-Greatest) :-
    add_counts(Counts1, Counts2, Counts),
    append(Earlier, Later, Both),
    greatest(By, N, Both, Greatest).

prefix_of(N, List, Prefix) :-
    length(List, Length),
    Count is min(N, Length),
    length(Prefix, Count),
    append(Prefix, _, List).
