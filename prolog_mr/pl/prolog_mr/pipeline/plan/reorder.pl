:- module(prolog_mr_reorder,
          [ move_filters/2              % +Nodes0, -Nodes
          ]).
:- use_module(library(apply), [foldl/4, foldl/5]).
:- use_module(library(assoc), [get_assoc/3]).
:- use_module(library(lists), [member/2, nth1/3]).
:- use_module(graph, [node_consumers/2, node_index/2]).
:- autoload(purity,
            [ignores/3, pure_closure/2, without_generators/2, without_recursion/2]).

/** <module> Filtering ahead of shuffles and sorts

A filter stays where it was written, and gains a copy upstream:
prefilter(Goal, Focus, Guard). The copy drops an item only if Goal, which must
be pure, fails on it. An item on which Goal raises an error goes on to the
original. So the copy drops nothing that the filter would keep, and raises
nothing. Ahead of a join or an intersection it meets items that the filter never
would, so there Goal must also be sure to end. A recursive Goal is not moved at
all, since calling it more often may cost more than the shuffle.

Focus says what Goal is called on, for an item K-V:

| Focus      | Argument  | When |
|------------|-----------|------|
| `item`     | the item  | |
| `key`      | K         | filter_keys |
| `pair_key` | K-_       | Goal ignores the value |
| `left`     | K-(V-_)   | after a join, Goal ignores the right value |
| `right`    | K-(_-V)   | after a join, Goal ignores the left value |

The copy passes only steps that could not raise an error on what it drops. With
Guard `numbers` it drops only pairs whose value a library reducer would accept.
Keys that are equal to Python may look different to Goal, so with those it enters
only the left side of a join, whose keys are the result's.
*/

%!  move_filters(+Nodes0, -Nodes) is det.

move_filters(Nodes0, Nodes) :-
    node_index(Nodes0, Index),
    node_consumers(Nodes0, Consumers),
    findall(Place, prefilter_place(Nodes0, Index-Consumers, Place), Places),
    foldl(with_prefilters(Places), Nodes0, Nodes, []).

prefilter_place(Nodes, Graph, place(Edge, prefilter(Goal, Focus, Guard), Step)) :-
    member(node(Id, Op, [Input], Step), Nodes),
    filter_focus(Op, Goal, Focus0),
    findall(End, ascent(Graph, Goal, at(Id-1, Input, Focus0, any, false), End), Ends),
    memberchk(at(_, _, _, _, true), Ends),
    pure_closure(Goal, 1),
    without_recursion(Goal, 1),
    member(at(Edge, _, Focus, Guard, true), Ends).

filter_focus(filter(Goal), Goal, item).
filter_focus(filter_keys(Goal), Goal, key).

%   ascent(+Graph, +Goal, +At0, -At) is multi: the highest places to which the
%   filter can rise. At is at(Consumer-InputNumber, Producer, Focus, Guard,
%   HasPassedAShuffle).
ascent(Graph, Goal, At0, At) :-
    (   rise(Graph, Goal, At0, At1)
    *-> ascent(Graph, Goal, At1, At)
    ;   At = At0
    ).

rise(Index-Consumers, Goal, at(_, Id, Focus0, any, Passed0),
     at(Id-N, Input, Focus, Guard, Passed)) :-
    get_assoc(Id, Consumers, [_]),
    get_assoc(Id, Index, node(_, Op, Inputs, _)),
    nth1(N, Inputs, Input),
    once(passes(Op, N, Goal, Focus0, Focus, Guard)),
    (   memberchk(Op, [join, python(join), intersection])
    ->  without_generators(Goal, 1)
    ;   true
    ),
    (   memberchk(Op, [union, type])
    ->  Passed = Passed0
    ;   Passed = true
    ).

passes(Op, _, _, Focus, Focus, any) :-
    memberchk(Op, [sort, distinct, intersection, union, type]).
passes(python(join), 1, Goal, Focus0, Focus, Guard) :-
    passes(join, 1, Goal, Focus0, Focus, Guard).
passes(Op, _, Goal, Focus0, Focus, Guard) :-
    keeps_keys(Op, Guard),
    key_focus(Focus0, Goal, Focus).
passes(join, 1, Goal, item, left, any) :-
    ignores(Goal, _-(_-Right), Right).
passes(join, 2, Goal, item, right, any) :-
    ignores(Goal, _-(Left-_), Left).

key_focus(key, _, key).
key_focus(pair_key, _, pair_key).
key_focus(item, Goal, pair_key) :-
    ignores(Goal, _-Value, Value).

keeps_keys(group_by_key, any).
keeps_keys(cogroup, any).
keeps_keys(join, any).
keeps_keys(reduce_by_key(Module:Name, _), Guard) :-
    atom(Name),
    total_reducer(Name, Owner, Guard),
    functor(Head, Name, 2),
    predicate_property(Module:Head, implementation_module(Owner)).

total_reducer(length, system, any).
total_reducer(msort, system, any).
total_reducer(sort, system, any).
total_reducer(sum_list, lists, numbers).
total_reducer(max_list, lists, numbers).
total_reducer(min_list, lists, numbers).

with_prefilters(Places, node(Id, Op, Inputs0, Step), Nodes, Tail) :-
    foldl(filtered_input(Places, Id), Inputs0, Inputs, 1-Nodes, _-Last),
    Last = [node(Id, Op, Inputs, Step)|Tail].

filtered_input(Places, Id, Input0, Input, N-Nodes, Next-Tail) :-
    Next is N + 1,
    foldl(prefilter_node(Id-N), Places, Input0-Nodes, Input-Tail).

prefilter_node(Edge, place(Edge, Op, Step), Input-Nodes, State) =>
    Id = before(Edge, Input),
    Nodes = [node(Id, Op, [Input], Step)|Tail],
    State = Id-Tail.
prefilter_node(_, _, State0, State) =>
    State = State0.
