:- module(prolog_mr_graph,
          [ op_kind/2,                  % +Op, -Kind
            op_goal/3,                  % +Op, -Goal, -Extra
            op_with_goal/3,             % +Op0, +Goal, -Op
            python_op/2,                % +Op0, -Op
            python_node/2,              % +Node0, -Node
            node_index/2,               % +Nodes, -Index
            node_consumers/2,           % +Nodes, -Consumers
            reachable_nodes/2           % +Nodes0, -Nodes
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(assoc), [empty_assoc/1, get_assoc/3, list_to_assoc/2, put_assoc/4]).
:- use_module(library(lists), [member/2, reverse/2]).
:- use_module(library(pairs), [group_pairs_by_key/2]).

/** <module> The graph of a plan

A graph is a list of node(Id, Op, Inputs, step(Path, Takes, Gives)). Inputs are
the Ids of earlier nodes, and the last node is the ending. Path numbers the step
that the node came from: [3, 1] is the first step within step 3. Takes and Gives
are the types declared for its goal. A graph holds no input items, so it can be
stored as it is.

An Op that calls a user's goal has it, module-qualified, as first argument.

  - source: source(S), S being list(Hash, Length), range(First, Last, Step),
    facts(Module:Name/Arity, Indices), files(Data) or `input`
  - narrow: map(G, OnFailure), map_values(G, OnFailure), filter(G),
    filter_keys(G), flat_map(G), keys, values, type, and `simplified`, which
    gives Python's dicts and numbers to a Prolog caller as its own
  - wide: group_by_key, reduce_by_key(G, Partial), join, left_join, cogroup,
    intersection, distinct, sort, sort_by(G), top(N), top_by(G, N),
    sample(Fraction, Seed)
  - other: union, take(N), cache
  - ending: collect, stream, count, reduce(G, Partial), save(Dir),
    save(Dir, Format, Columns)

Partial is `[]` or [partial(Boolean)]. In python(Op), the wide Op compares keys
as Python does.

The optimiser adds prefilter(G, Focus, Guard), which is narrow, and
fused(Path-Op pairs), local(Op), cache(Key, Reason) and checkpoint(Key). The executor has
some more of its own; see chain.pl.
*/

%!  op_kind(+Op, -Kind) is det.

op_kind(local(Op), Kind) =>
    op_kind(Op, Kind).
op_kind(Op, Kind) =>
    functor(Op, Name, _),
    (   kind(Name, Known)
    ->  Kind = Known
    ;   Kind = wide
    ).

kind(source, source).
kind(map, narrow).
kind(map_values, narrow).
kind(filter, narrow).
kind(filter_keys, narrow).
kind(flat_map, narrow).
kind(keys, narrow).
kind(values, narrow).
kind(type, narrow).
kind(simplified, narrow).
kind(prefilter, narrow).
kind(union, other).
kind(take, other).
kind(cache, other).
kind(checkpoint, other).
kind(fused, other).
kind(collect, ending).
kind(stream, ending).
kind(count, ending).
kind(reduce, ending).
kind(save, ending).

%!  op_goal(+Op, -Goal, -Extra:positive_integer) is semidet.
%
%   Op calls the closure Goal with Extra more arguments.

op_goal(map(Goal, _), Goal, 2).
op_goal(map_values(Goal, _), Goal, 2).
op_goal(filter(Goal), Goal, 1).
op_goal(filter_keys(Goal), Goal, 1).
op_goal(flat_map(Goal), Goal, 2).
op_goal(reduce_by_key(Goal, _), Goal, 2).
op_goal(sort_by(Goal), Goal, 2).
op_goal(top_by(Goal, _), Goal, 2).
op_goal(reduce(Goal, _), Goal, 2).
op_goal(python(Op), Goal, Extra) :- op_goal(Op, Goal, Extra).
op_goal(prefilter(Goal, _, _), Goal, 1).
op_goal(finish(Goal, _), Goal, 2).
op_goal(keyed_by(Goal, _, _), Goal, 2).

%!  op_with_goal(+Op0, +Goal, -Op) is det.

op_with_goal(python(Op0), Goal, Op) =>
    op_with_goal(Op0, Goal, Inner),
    Op = python(Inner).
op_with_goal(Op0, Goal, Op) =>
    Op0 =.. [Name, _|Arguments],
    Op =.. [Name, Goal|Arguments].

%!  python_op(+Op0, -Op) is det.
%!  python_node(+Node0, -Node) is det.
%
%   The same with Python's keys, if it compares any.

python_node(node(Id, Op0, Inputs, Step), node(Id, Op, Inputs, Step)) :-
    python_op(Op0, Op).

python_op(Op0, Op) :-
    (   op_kind(Op0, wide),
        \+ memberchk(Op0, [python(_), sample(_, _)])
    ->  Op = python(Op0)
    ;   Op = Op0
    ).

%!  node_index(+Nodes, -Index:assoc) is det.
%
%   Index maps each Id to its node.

node_index(Nodes, Index) :-
    empty_assoc(Empty),
    foldl(index_node, Nodes, Empty, Index).

index_node(Node, Index0, Index) :-
    arg(1, Node, Id),
    put_assoc(Id, Index0, Node, Index).

%!  node_consumers(+Nodes, -Consumers:assoc) is det.
%
%   Consumers maps the Id of each node but the last to the Ids of those that
%   read it, once for each time that they do.

node_consumers(Nodes, Consumers) :-
    findall(Input-Id,
            ( member(node(Id, _, Inputs, _), Nodes),
              member(Input, Inputs)
            ),
            Edges),
    keysort(Edges, Sorted),
    group_pairs_by_key(Sorted, Groups),
    list_to_assoc(Groups, Consumers).

%!  reachable_nodes(+Nodes0, -Nodes) is det.
%
%   Nodes are those on which the last node depends, and itself.

reachable_nodes(Nodes0, Nodes) :-
    reverse(Nodes0, Backwards),
    Backwards = [node(Last, _, _, _)|_],
    list_to_assoc([Last-true], Needed),
    foldl(keep_needed, Backwards, Needed-[], _-Nodes).

keep_needed(Node, Needed0-Kept0, Needed-Kept) :-
    Node = node(Id, _, Inputs, _),
    (   get_assoc(Id, Needed0, _)
    ->  foldl(need, Inputs, Needed0, Needed),
        Kept = [Node|Kept0]
    ;   Needed = Needed0,
        Kept = Kept0
    ).

need(Id, Needed0, Needed) :-
    put_assoc(Id, Needed0, true, Needed).
