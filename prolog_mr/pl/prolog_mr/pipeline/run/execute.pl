:- module(prolog_mr_execute,
          [ execute/4,                  % +Run, +Plan, -Result, -Digest
            plan_branches/3             % +Run, +Plan, -Branches
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(assoc), [get_assoc/3]).
:- use_module(library(lists), [append/2, last/2, member/2]).
:- use_module('../../base/origin', [throw_from/2]).
:- use_module(cache, [cached/3, fill_cache/5, lend/5]).
:- use_module('../plan/graph', [node_consumers/2, node_index/2, op_kind/2]).
:- use_module('../plan/list_data', [held_items/2]).
:- use_module('../plan/plan', [plan_lists/2, plan_nodes/2]).
:- use_module(tally, [tallied_ops/4]).
:- use_module(run).
:- use_module(ending, [ending/6]).
:- autoload('../../files/parts', [file_parts/3]).
:- autoload(checkpoints, [drop_earlier_stages/2, progress/2, restored_stage/3, store_stage/5]).
:- autoload(exchange, [in_order/3]).
:- autoload(python_wide, [python_wide/5]).
:- autoload(wide, [wide/5]).

/** <module> Running an optimised plan

Nodes are evaluated from the ending backwards, to the branches of run.pl. A
narrow operation only joins the pending chain of its input; jobs run when
something needs the items. A node with two readers is evaluated twice, unless
the optimiser put a cache after it.
*/

%!  execute(+Run, +Plan, -Result, -Digest) is det.
%
%   Digest is the hash of what a `save` wrote, and unbound for other endings.

execute(Run, Plan, Result, Digest) :-
    plan_nodes(Plan, Nodes),
    last(Nodes, node(_, Op, _, step(Path, _, _))),
    plan_branches(Run, Plan, Branches),
    consume(Run, Branches, ending(Op, Run, Path, Branches, Result, Digest), []).

%!  plan_branches(+Run, +Plan, -Branches) is det.
%
%   Branches are the input of Plan's ending.

plan_branches(Run, Plan, Branches) :-
    plan_nodes(Plan, Nodes),
    node_index(Nodes, Index),
    node_consumers(Nodes, Consumers),
    last(Nodes, node(_, _, [Input], _)),
    value(context{run: Run, plan: Plan, index: Index, consumers: Consumers}, Input, Branches).

value(Context, Id, Branches) :-
    get_dict(index, Context, Index),
    get_assoc(Id, Index, Node),
    Node = node(_, Op, _, _),
    op_kind(Op, Kind),
    node_value(Kind, Node, Context, Branches0),
    (   Op = fused(_)
    ->  Branches = Branches0
    ;   tally_after(Context, []-Op, Ops),
        maplist(add_ops(Ops), Branches0, Branches)
    ).

tally_after(Context, Path-Op, Ops) :-
    get_dict(run, Context, Run),
    run_options(Run, Options),
    tallied_ops(Options, Path, Op, Ops).

with_tally(Context, Link, [Link|Tally]) :-
    tally_after(Context, Link, Tally).

node_value(source, node(Id, source(Source), _, _), Context, Branches) =>
    source_data(Source, Id, Context, Data),
    Branches = [branch(source(Source), Data, position, [], [])].
node_value(narrow, node(_, Op, [Input], step(Path, _, _)), Context, Branches) =>
    value(Context, Input, Branches0),
    (   left_unfused(Context, Input)
    ->  get_dict(run, Context, Run),
        consume(Run, Branches0, maplist(materialised(Run), Branches0, Branches1), [])
    ;   Branches1 = Branches0
    ),
    maplist(add_ops([Path-Op]), Branches1, Branches).
node_value(_, node(_, fused(Ops), [Input], _), Context, Branches) =>
    value(Context, Input, Branches0),
    maplist(with_tally(Context), Ops, Nested),
    append(Nested, Tallied),
    maplist(add_ops(Tallied), Branches0, Branches).
node_value(_, node(_, union, Inputs, _), Context, Branches) =>
    maplist(value(Context), Inputs, Sides),
    append(Sides, Branches).
node_value(_, node(Id, cache(Key, Reason), [Input], _), Context, Branches) =>
    _{run: Run, consumers: Consumers} :< Context,
    get_assoc(Id, Consumers, Readers),
    length(Readers, Count),
    (   cached(Run, Key, Found)
    ->  lend(Run, Key, Count, Found, Branches)
    ;   value(Context, Input, Branches0),
        (   consume(Run, Branches0, fill_cache(Run, Key, Reason, Branches0, Kept), [])
        ->  lend(Run, Key, Count, Kept, Branches)
        ;   Branches = Branches0
        )
    ).
node_value(_, node(_, checkpoint(Key), [Input], _), Context, Branches) =>
    _{run: Run, plan: Plan} :< Context,
    (   restored_stage(Run, Key, Restored)
    ->  Branches = Restored
    ;   progress(Run, Before),
        value(Context, Input, Branches0),
        consume(Run, Branches0, store_stage(Run, Key, Before, Branches0, Branches), []),
        drop_earlier_stages(Run, Plan)
    ).
node_value(_, node(_, Op, Inputs, step(Path, _, _)), Context, Branches) =>
    get_dict(run, Context, Run),
    maplist(value(Context), Inputs, Sides),
    append(Sides, All),
    (   Op = python(Inner)
    ->  consume(Run, All, python_wide(Inner, Run, Path, Sides, Branches), Branches)
    ;   consume(Run, All, wide(Op, Run, Path, Sides, Branches), Branches)
    ).

source_data(list(_, _), Id, Context, Data) =>
    get_dict(plan, Context, Plan),
    plan_lists(Plan, Lists),
    memberchk(Id-Holder, Lists),
    held_items(Holder, Data).
source_data(facts(Module:Indicator, all), _, _, Data) =>
    Data = Module:facts(Indicator).
source_data(facts(Module:Indicator, Indices), _, _, Data) =>
    Data = Module:facts(Indicator, Indices).
source_data(files(Source), _, Context, Data) =>
    get_dict(run, Context, Run),
    run_workers(Run, Workers),
    file_parts(Source, Workers, Parts),
    Data = parts(Parts).
source_data(Range, _, _, Data) =>
    Data = Range.

left_unfused(Context, Id) :-
    _{index: Index, consumers: Consumers} :< Context,
    get_assoc(Id, Index, node(_, Op, _, _)),
    op_kind(Op, narrow),
    get_assoc(Id, Consumers, [_]).

materialised(Run, Branch0, Branch) :-
    new_store(Run, spill, Store),
    held_branch(Run, Store, held, Branch0, Held, _),
    closed_by(prolog_mr_run:close_store(Store), Held, Branch).

%   consume(+Run, +Branches, :Goal, ?Heirs) calls Goal, which reads Branches for
%   the last time, and frees what the branches Heirs have not taken over.
consume(Run, Branches, Goal, Heirs) :-
    catch(Goal, Error, raise_earliest(Error, Run, Branches)),
    !,
    forall(( member(branch(_, _, _, _, Closes), Branches),
             \+ memberchk(branch(_, _, _, _, Closes), Heirs)
           ),
           release(Run, Closes)).

%   The first error that a job meets among a shuffle's groups need not be the
%   first by key, so they run again in that order.
raise_earliest(Error, Run, Branches) :-
    (   item_error(Error, Origin),
        member(branch(_, _, Order, _, _), Branches),
        Order \== position
    ->  forall(member(Branch, Branches), run_in_order(Run, Branch)),
        throw_from(Error, Origin)
    ;   throw(Error)
    ).

run_in_order(Run, Branch0) :-
    (   Branch0 = branch(From, Data, joined(Order, Before), _, _)
    ->  run_in_order(Run, branch(From, Data, Order, Before, []))
    ;   true
    ),
    in_order(Run, Branch0, Branch),
    run_stage(Run, count, count, Branch, _).
