:- module(prolog_mr_optimise,
          [ optimise/5,                 % +Nodes0, +Inputs, +Options, -Nodes, -Keys
            needs_inputs/2              % +Nodes, +Options
          ]).
:- use_module(library(apply), [foldl/4, maplist/3]).
:- use_module(library(assoc), [get_assoc/3]).
:- use_module(library(error), [must_be/2]).
:- use_module(library(option), [option/2, option/3]).
:- use_module(graph, [node_consumers/2, node_index/2, op_kind/2, reachable_nodes/2]).
:- use_module(reorder, [move_filters/2]).
:- use_module(reuse, [place_caches/5, place_checkpoints/3]).
:- autoload('../../shuffle/combiner', [reduce_combiner/4]).

/** <module> The optimiser: passes over a graph

Caches are placed first, because a filter must not rise into a result that is
kept for other readers. Checkpoints come after the moved filters, so that their
keys cover those. Fusion comes last, and so takes in the moved filters.
*/

%!  optimise(+Nodes0, +Inputs, +Options, -Nodes, -Keys) is det.
%
%   The option optimise(Which) is `true`, `false`, or a list drawn from `fuse`,
%   `aggregate`, `reorder`, `cache` and `broadcast`. Inputs and Keys are as in
%   place_caches/5.

optimise(Nodes0, Inputs, Options, Nodes, Keys) :-
    option(optimise(Which), Options, true),
    enabled(Which, Chosen),
    (   option(checkpoint(_), Options)
    ->  Enabled = [checkpoint|Chosen]
    ;   Enabled = Chosen
    ),
    (   memberchk(cache, Enabled)
    ->  place_caches(Nodes0, Inputs, true, Nodes1, Keys)
    ;   needs_inputs(Nodes0, Options)
    ->  place_caches(Nodes0, Inputs, false, Nodes1, Keys)
    ;   Nodes1-Keys = Nodes0-[]
    ),
    foldl(pass(Enabled),
          [ reorder-move_filters, checkpoint-place_checkpoints(Inputs),
            aggregate-rewrite(aggregated), broadcast-rewrite(broadcast), fuse-rewrite(fused)
          ],
          Nodes1, Nodes).

%!  needs_inputs(+Nodes, +Options) is semidet.
%
%   optimise/5 will need the hashes of the inputs.

needs_inputs(Nodes, Options) :-
    (   ( memberchk(node(_, cache, _, _), Nodes) ; option(checkpoint(_), Options) )
    ->  true
    ;   option(optimise(Which), Options, true),
        enabled(Which, Enabled),
        memberchk(cache, Enabled)
    ).

enabled(true, Enabled) =>
    Enabled = [fuse, aggregate, reorder, cache, broadcast].
enabled(false, Enabled) =>
    Enabled = [].
enabled(Which, Enabled) =>
    enabled(true, All),
    must_be(list(oneof(All)), Which),
    Enabled = Which.

pass(Enabled, Name-Pass, Nodes0, Nodes) :-
    (   memberchk(Name, Enabled)
    ->  call(Pass, Nodes0, Nodes)
    ;   Nodes = Nodes0
    ).

%   rewrite(:Rule, +Nodes0, -Nodes) maps call(Rule, Graph, Node0, Node) over the
%   nodes, and drops those that nothing reads any more.
rewrite(Rule, Nodes0, Nodes) :-
    node_index(Nodes0, Index),
    node_consumers(Nodes0, Consumers),
    maplist(call(Rule, Index-Consumers), Nodes0, Nodes1),
    reachable_nodes(Nodes1, Nodes).

%   The node Id has one reader, which may therefore absorb it.
sole_input(Index-Consumers, Id, Node) :-
    get_assoc(Id, Consumers, [_]),
    get_assoc(Id, Index, Node).

aggregated(Graph, node(Id, map_values(Goal, error), [Input], Step), Node),
        sole_input(Graph, Input, node(_, group_by_key, Inputs, _)),
        combines(reduce_by_key(Goal, [])) =>
    Node = node(Id, local(reduce_by_key(Goal, [])), Inputs, Step).
aggregated(Graph, node(Id, map_values(Goal, error), [Input], Step), Node),
        sole_input(Graph, Input, node(_, python(group_by_key), Inputs, _)),
        combines(reduce_by_key(Goal, [])) =>
    Node = node(Id, python(local(reduce_by_key(Goal, []))), Inputs, Step).
aggregated(_, node(Id, python(Op), Inputs, Step), Node), combines(Op) =>
    Node = node(Id, python(local(Op)), Inputs, Step).
aggregated(_, node(Id, Op, Inputs, Step), Node), combines(Op) =>
    Node = node(Id, local(Op), Inputs, Step).
aggregated(_, Node0, Node) =>
    Node = Node0.

combines(reduce_by_key(Goal, Partial)) =>
    combines(reduce(Goal, Partial)).
combines(reduce(Goal, Partial)) =>
    reduce_combiner(Goal, Partial, Combiner, _),
    Combiner \== none.
combines(Op) =>
    memberchk(Op, [distinct, top(_), top_by(_, _)]).

broadcast(_, node(Id, Join, Inputs, Step), Node), memberchk(Join, [join, left_join]) =>
    Node = node(Id, local(Join), Inputs, Step).
broadcast(_, node(Id, python(Join), Inputs, Step), Node), memberchk(Join, [join, left_join]) =>
    Node = node(Id, python(local(Join)), Inputs, Step).
broadcast(_, Node0, Node) =>
    Node = Node0.

%   Only the last node of a chain is rewritten, so a long chain is walked once.
fused(Graph, Node0, Node) :-
    Node0 = node(Id, _, _, Step),
    (   \+ absorbed(Graph, Id),
        chain(Graph, Node0, [], Steps, Inputs),
        Steps = [_, _|_]
    ->  Node = node(Id, fused(Steps), Inputs, Step)
    ;   Node = Node0
    ).

absorbed(Index-Consumers, Id) :-
    get_assoc(Id, Consumers, [Reader]),
    get_assoc(Reader, Index, node(_, Op, _, _)),
    op_kind(Op, narrow).

chain(Graph, node(_, Op, [Input], step(Path, _, _)), Later, Steps, Inputs) :-
    op_kind(Op, narrow),
    (   sole_input(Graph, Input, Node),
        chain(Graph, Node, [Path-Op|Later], Steps, Inputs)
    ->  true
    ;   Steps = [Path-Op|Later],
        Inputs = [Input]
    ).
