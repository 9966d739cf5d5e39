:- module(prolog_mr_by_python_key,
          [ python_wide/5               % +Op, +Run, +Path, +Inputs, -Branches
          ]).
:- use_module(library(apply), [maplist/3, maplist/4]).
:- use_module(library(lists), [member/2]).
:- use_module(library(pairs), [pairs_keys_values/3]).
:- use_module('../../python/keys',
              [combined_groups/3, given_group/2, given_pair/2, python_key/3, rekeyed/2]).
:- use_module('../../shuffle/combiner', [with_combiner/5]).
:- use_module('../plan/graph', [op_goal/3]).
:- use_module(exchange, [order_wraps/3, shuffled/5]).
:- use_module(run, [add_ops/3]).
:- use_module(wide, [sorted_by/6, top_by/7, wide/5]).
:- set_prolog_flag(optimise, true).

/** <module> The wide operations, with Python's idea of a key

They run as in wide.pl, on the rekeyed pairs of python/keys.pl.
*/

%!  python_wide(+Op, +Run, +Path, +Inputs:list(list), -Branches) is det.

python_wide(local(Op), Run, Path, [Input], Branches), may_try_plain(Op, Input, Check) =>
    then([own(Check)], Path, Input, Checked),
    catch(wide(local(Op), Run, Path, [Checked], Branches),
          prolog_mr(not_plain),
          python_wide(Op, local, Run, Path, [Input], Branches)).
python_wide(local(Op), Run, Path, Inputs, Branches) =>
    python_wide(Op, local, Run, Path, Inputs, Branches).
python_wide(Op, Run, Path, Inputs, Branches) =>
    python_wide(Op, whole, Run, Path, Inputs, Branches).

% Atoms and integers are their own keys, and then a shuffle's combiner is much faster. The first
% other key starts the stage again, which a Python function must not notice.
may_try_plain(Op, Input, Check) :-
    memberchk(Op-Check, [distinct-plain_item, reduce_by_key(_, _)-plain_pair]),
    \+ ( member(branch(_, _, Order, Ops, _), Input), calls_python(Order, Ops) ).

calls_python(_, Ops) :-
    member(_-Step, Ops),
    op_goal(Step, prolog_mr_python:_, _).
calls_python(joined(Order, Before), _) :-
    calls_python(Order, Before).

python_wide(group_by_key, _, Run, Path, [Input], Branches) =>
    grouped(none, [pair(group_by_key, plain)], group_by_key, Run, Path, Input, Branches).
python_wide(reduce_by_key(Goal, Partial), Where, Run, Path, [Input], Branches) =>
    Op = reduce_by_key(Goal, Partial),
    Grouping = grouped(Combiner, [pair(Op, plain)], Op, Run, Path, Input, Groups),
    (   Where == local
    ->  with_combiner(Goal, Partial, Combiner, Counted, Grouping)
    ;   Combiner = none,
        call(Grouping)
    ),
    (   Combiner == count
    ->  then([finish(Counted, Op)], Path, Groups, Branches)
    ;   then([finish(Goal, Op)], Path, Groups, Branches)
    ).
python_wide(distinct, Where, Run, Path, [Input], Branches) =>
    memberchk(Where-Combiner, [local-count, whole-none]),
    grouped(Combiner, [as_key([])], distinct, Run, Path, Input, Groups),
    then([first], Path, Groups, Branches).
python_wide(cogroup, _, Run, Path, Inputs, Branches) =>
    cogrouped([pair(cogroup, plain)], Run, Path, Inputs, Branches).
python_wide(intersection, _, Run, Path, Inputs, Branches) =>
    cogrouped([as_key([])], Run, Path, Inputs, Groups),
    then([own(in_both)], Path, Groups, Branches).
python_wide(Op, Where, Run, Path, [Left0, Right0], Branches) =>      % join or left_join
    then([pair(Op, plain), own(rekeyed)], Path, Left0, Left),
    then([pair(Op, plain), own(with_key(equality))], Path, Right0, Right),
    memberchk(Where-Join, [local-local(Op), whole-Op]),
    wide(Join, Run, Path, [Left, Right], Matches),
    then([own(rejoined)], Path, Matches, Branches).
python_wide(Op, Where, Run, Path, [Input], Branches) =>
    (   ( Op = sort_by(Goal) ; Op = top_by(Goal, _) )
    ->  Keyed = keyed_by(Goal, Op, Wrap)
    ;   Keyed = own_key(Wrap)
    ),
    links([Keyed, own(with_key(order))], Path, Links),
    (   ( Op = top(N) ; Op = top_by(_, N) )
    ->  top_by(Wrap^Links, Op, N, Where, Run, Input, Branches)
    ;   sorted_by(Wrap^Links, Op, Run, Path, Input, Branches)
    ).

grouped(Combiner, AsPairs, Op, Run, Path, Input, Branches) :-
    order_wraps(Input, Kind, Wraps),
    then(AsPairs, Path, Input, Pairs),
    maplist(keyed_branch(Op, Path), Wraps, Pairs, Keyed),
    (   Combiner == none
    ->  Options = []
    ;   Options = [slices(prolog_mr_by_python_key:combined(Kind, Combiner))]
    ),
    shuffled(Run, Op, Options, Keyed, Groups),
    (   Kind == tagged
    ->  then([restore, own(given_group)], Path, [Groups], Branches)
    ;   then([own(given_group)], Path, [Groups], Branches)
    ).

keyed_branch(Op, Path, Wrap, Branch0, Branch) :-
    then([own(rekeyed), pair(Op, Wrap)], Path, [Branch0], [Branch]).

cogrouped(AsPairs, Run, Path, Inputs, Branches) :-
    maplist(then(AsPairs, Path), Inputs, Pairs),
    maplist(then([own(rekeyed)], Path), Pairs, Keyed),
    wide(cogroup, Run, Path, Keyed, Groups),
    then([own(sides_regrouped)], Path, Groups, Branches).

then(Ops, Path, Branches0, Branches) :-
    links(Ops, Path, Links),
    maplist(add_ops(Links), Branches0, Branches).

links(Ops, Path, Links) :-
    maplist(link(Path), Ops, Links).

link(Path, own(Goal), Link) => Link = Path-own(prolog_mr_by_python_key:Goal).
link(Path, Op, Link) => Link = Path-Op.

                 /*******************************
                 *     CALLED BY THE CHAINS     *
                 *******************************/

:- public
    plain_item/2, plain_pair/2, with_key/3, sides_regrouped/2, rejoined/2, in_both/2, combined/4.

plain_item(Item, Item) :-
    (   ( atom(Item) ; integer(Item) )
    ->  true
    ;   throw(prolog_mr(not_plain))
    ).

plain_pair(Pair, Pair) :-
    (   nonvar(Pair),
        Pair = Key-Value,
        number(Value)
    ->  plain_item(Key, _)
    ;   throw(prolog_mr(not_plain))
    ).

with_key(Purpose, Given-Value, Key-Value) :-
    python_key(Purpose, Given, Key).

sides_regrouped(Key-(Lefts0-Rights0), Given-(Lefts-Rights)) :-
    side_regrouped(Key-Lefts0, Given, Lefts),
    side_regrouped(Key-Rights0, Given, Rights).

side_regrouped(Group, First, Values) :-
    (   given_group(Group, Given-Values)
    ->  ignore(First = Given)
    ;   Values = []
    ).

rejoined(Key-(Carried-Right), Given-(Left-Right)) :-
    given_pair(Key-Carried, Given-Left).

in_both(Key-([_|_]-[_|_]), Key).

%   combined(+Kind, +Combiner, +Groups, -Pairs): one value for each key of a slice, in the
%   place of its first.

combined(plain, Combiner, Groups, Pairs) :-
    combined_groups(Combiner, Groups, Pairs).
combined(tagged, Combiner, Tagged, Pairs) :-
    maplist(first_tag, Tagged, Tags, Groups),
    combined_groups(Combiner, Groups, Untagged),
    maplist(with_tag, Tags, Untagged, Pairs).

first_tag(Key-Tagged, Tag, Key-Values) :-
    keysort(Tagged, Sorted),
    pairs_keys_values(Sorted, [Tag|_], Values).

with_tag(Tag, Key-Value, Key-(Tag-Value)).
