:- module(prolog_mr_wide,
          [ wide/5,                     % +Op, +Run, +Path, +Inputs, -Branches
            sorted_by/6,                % +KeyOps, +Op, +Run, +Path, +Input, -Branches
            top_by/7                    % +KeyOps, +Op, +N, +Where, +Run, +Input, -Branches
          ]).
:- use_module(library(apply), [foldl/5, maplist/3, maplist/4]).
:- use_module(library(lists), [append/2, append/3, member/2, subtract/3]).
:- use_module(library(pairs), [pairs_values/2]).
:- use_module('../../shuffle/combiner', [with_combiner/5]).
:- use_module(broadcast, [probed/4, small_side/5]).
:- use_module(cursor, [close_cursor/2, cursor_items/3, open_cursor/5]).
:- use_module(exchange, [in_order/3, order_wraps/3, shuffled/5, sorted/4]).
:- use_module(resident, [blocks_parts/4]).
:- use_module(run).
:- use_module(stage, [greatest/4]).
:- use_module(window, [data_window/4]).

/** <module> The operations that need more than one item at a time
*/

%!  wide(+Op, +Run, +Path, +Inputs:list(list), -Branches) is det.
%
%   Inputs has the branches of each of Op's inputs. They are not read again,
%   except by those of Branches that have their Closes.

wide(group_by_key, Run, Path, [Input], Branches) =>
    grouped(Run, Path, group_by_key, Input, Groups),
    Branches = [Groups].
wide(reduce_by_key(Goal, Partial), Run, Path, [Input], Branches) =>
    Op = reduce_by_key(Goal, Partial),
    grouped(Run, Path, Op, Input, Groups),
    then([Path-finish(Goal, Op)], Groups, Branches).
wide(local(reduce_by_key(Goal, Partial)), Run, Path, [Input], Branches) =>
    Op = reduce_by_key(Goal, Partial),
    with_combiner(Goal, Partial, Combiner, Isolated,
                  combined(Combiner, Run, Path, Op, Input, Groups)),
    (   Combiner == count
    ->  Finish = Isolated
    ;   Finish = Goal
    ),
    then([Path-finish(Finish, Op)], Groups, Branches).
wide(cogroup, Run, Path, Inputs, Branches) =>
    cogrouped(Run, Path, cogroup, Inputs, Groups),
    Branches = [Groups].
wide(Join, Run, Path, Inputs, Branches), is_join(Join) =>
    cogrouped(Run, Path, Join, Inputs, Groups),
    then([Path-matches(Join)], Groups, Branches).
wide(local(Join), Run, Path, [[Left], Right0], Branches), is_join(Join) =>
    small_side(Run, Path-Join, Right0, Right, Table),
    (   Table == none
    ->  wide(Join, Run, Path, [[Left], Right], Branches),
        forall(member(branch(_, _, _, _, Closes), Right), release(Run, Closes))
    ;   probed(Path-Join, Table, Left, Branch),
        Branches = [Branch]
    ).
wide(local(Join), Run, Path, Inputs, Branches), is_join(Join) =>
    wide(Join, Run, Path, Inputs, Branches).
wide(intersection, Run, Path, [Left, Right], Branches) =>
    maplist(add_ops([Path-as_key(l)]), Left, Lefts),
    maplist(add_ops([Path-as_key(r)]), Right, Rights),
    append(Lefts, Rights, Both),
    shuffled(Run, intersection, [], Both, Groups),
    then([Path-in_both], Groups, Branches).
wide(distinct, Run, Path, [Input], Branches) =>
    distinct_keys(Run, Path, none, Input, Branches).
wide(local(distinct), Run, Path, [Input], Branches) =>
    distinct_keys(Run, Path, count, Input, Branches).
wide(sort, Run, Path, [Input], Branches) =>
    maplist(add_ops([Path-as_key([])]), Input, Keyed),
    sorted(Run, sort, Keyed, Pairs),
    then([Path-first], Pairs, Branches).
wide(sort_by(Goal), Run, Path, [Input], Branches) =>
    sorted_by(Wrap^[Path-keyed_by(Goal, sort_by(Goal), Wrap)], sort_by(Goal), Run, Path, Input,
              Branches).
wide(local(Op), Run, Path, [Input], Branches) =>
    top(Op, local, Run, Path, Input, Branches).
wide(sample(Fraction, Seed), Run, Path, [Input], Branches) =>
    Op = sample(Fraction, Seed),
    new_store(Run, spill, Store),
    maplist(held_in_order(Run, Store, Op), Input, BlockLists),
    append(BlockLists, Blocks),
    blocks_parts(Store, Blocks, from(0), Parts),
    Branches = [ branch(Op, parts(Parts), position, [Path-sampled(Fraction, Seed)],
                        [prolog_mr_run:close_store(Store)])
               ].
wide(take(N), Run, _, [Input], Branches) =>
    Size is max(1, min(N, 1 << 18)),
    open_cursor(Run, take(N), Input, Size, Cursor),
    first_items(N, Run, Cursor, Items),
    close_cursor(Run, Cursor),
    Branches = [branch(take(N), Items, position, [], [])].
wide(Op, Run, Path, [Input], Branches) =>
    top(Op, whole, Run, Path, Input, Branches).

is_join(join).
is_join(left_join).

then(Ops, Branch0, [Branch]) :-
    add_ops(Ops, Branch0, Branch).

grouped(Run, Path, Op, Input, Groups) :-
    order_wraps(Input, Kind, Wraps),
    maplist(as_pairs(Path, Op), Wraps, Input, Pairs),
    shuffled(Run, Op, [], Pairs, Groups0),
    restored(Kind, Groups0, Groups).

combined(none, Run, Path, Op, Input, Groups) =>
    grouped(Run, Path, Op, Input, Groups).
combined(Combiner, Run, Path, Op, Input, Groups) =>
    maplist(as_pairs(Path, Op, plain), Input, Pairs),
    shuffled(Run, Op, [combiner(Combiner)], Pairs, Groups).

cogrouped(Run, Path, Op, [Left, Right], Groups) :-
    one_side(l, Path, Op, Left, LeftKind, Lefts),
    one_side(r, Path, Op, Right, RightKind, Rights),
    append(Lefts, Rights, Both),
    shuffled(Run, Op, [], Both, Groups0),
    add_ops([Path-sides(LeftKind, RightKind)], Groups0, Groups).

one_side(Side, Path, Op, Input, Kind, Pairs) :-
    order_wraps(Input, Kind, Wraps0),
    findall(side(Side, Wrap), member(Wrap, Wraps0), Wraps),
    maplist(as_pairs(Path, Op), Wraps, Input, Pairs).

as_pairs(Path, Op, Wrap, Branch0, Branch) :-
    add_ops([Path-pair(Op, Wrap)], Branch0, Branch).

%!  sorted_by(+KeyOps, +Op, +Run, +Path, +Input, -Branches) is det.
%!  top_by(+KeyOps, +Op, +N, +Where, +Run, +Input, -Branches) is det.
%
%   KeyOps is Wrap^Ops, where Ops pair each item's key with the item as Wrap has it.

sorted_by(KeyOps, Op, Run, Path, Input, Branches) :-
    order_wraps(Input, Kind, Wraps),
    maplist(with_key(KeyOps), Wraps, Input, Keyed0),
    (   Kind == tagged
    ->  maplist(add_ops([Path-tag_into_key]), Keyed0, Keyed)
    ;   Keyed = Keyed0
    ),
    sorted(Run, Op, Keyed, Pairs),
    then([Path-second], Pairs, Branches).

top_by(KeyOps, Op, N, Where, Run, Input, [branch(Op, Items, position, [], [])]) :-
    foldl(with_rank(KeyOps), Input, Keyed, 1, _),
    greatest_of(key, N, Where, Run, Op, Keyed, Ranked),
    pairs_values(Ranked, Tagged),
    pairs_values(Tagged, Items).

with_key(KeyOps, Wrap, Branch0, Branch) :-
    copy_term(KeyOps, Wrap^Ops),
    add_ops(Ops, Branch0, Branch).

restored(plain, Groups, Groups).
restored(tagged, Groups0, Groups) :-
    add_ops([[]-restore], Groups0, Groups).

distinct_keys(Run, Path, Combiner, Input, Branches) :-
    maplist(add_ops([Path-as_key([])]), Input, Keyed),
    shuffled(Run, distinct, [combiner(Combiner)], Keyed, Groups),
    then([Path-first], Groups, Branches).

top(top(N), Where, Run, _, Input, Branches) =>
    greatest_of(item, N, Where, Run, top(N), Input, Items),
    Branches = [branch(top(N), Items, position, [], [])].
top(top_by(Goal, N), Where, Run, Path, Input, Branches) =>
    Op = top_by(Goal, N),
    top_by(Wrap^[Path-keyed_by(Goal, Op, Wrap)], Op, N, Where, Run, Input, Branches).

with_rank(KeyOps, Branch0, Branch, Number, Next) :-
    with_key(KeyOps, tagged(Number), Branch0, Branch),
    Next is Number + 1.

greatest_of(By, N, Where, Run, Op, Input, Greatest) :-
    (   Where == local
    ->  Sink = top(By, N)
    ;   Sink = items
    ),
    maplist(run_stage(Run, Op, Sink), Input, Lists),
    append(Lists, Candidates),
    greatest(By, N, Candidates, Greatest).

held_in_order(Run, Store, Op, Branch0, Blocks) :-
    in_order(Run, Branch0, Branch),
    hold(Run, Store, Branch, Op, none, Blocks),
    branch_closes(Branch0, Borrowed),
    branch_closes(Branch, All),
    subtract(All, Borrowed, Own),
    release(Run, Own).

first_items(N, Run, Cursor, Items) :-
    (   N > 0,
        cursor_items(Run, Cursor, Batch)
    ->  data_window(Batch, N, Front, _),
        length(Front, Count),
        Left is N - Count,
        append(Front, Rest, Items),
        first_items(Left, Run, Cursor, Rest)
    ;   Items = []
    ).
