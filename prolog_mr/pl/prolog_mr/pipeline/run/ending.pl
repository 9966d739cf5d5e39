:- module(prolog_mr_ending,
          [ ending/6                    % +Op, +Run, +Path, +Branches, -Result, -Digest
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [append/2, member/2, sum_list/2]).
:- use_module(library(pairs), [pairs_values/2]).
:- use_module('../../base/digest', [digest_add/3, digest_end/2, digest_start/1]).
:- use_module(run).
:- use_module('../plan/wording', [step_failed/2]).
:- autoload('../../files/output', [with_output_directory/4, write_part/3, write_table/4]).
:- autoload('../../shuffle/combiner', [with_combiner/5]).
:- autoload('../../python/seals', [simplified/2]).
:- autoload(cursor, [cursor_items/3, open_cursor/5]).

/** <module> The operations that give a pipeline its result
*/

%!  ending(+Op, +Run, +Path, +Branches, -Result, -Digest) is det.
%
%   Binds Digest only where the items, and not Result, are what counts.

ending(collect, Run, _, Branches, Items, _) =>
    collected(Run, collect, Branches, Items).
ending(count, Run, _, Branches, Count, _) =>
    maplist(run_stage(Run, count, count), Branches, Counts),
    sum_list(Counts, Count).
ending(reduce(Goal, Partial), Run, Path, Branches, Value, _) =>
    reduced(none, Goal, Run, Path-reduce(Goal, Partial), Branches, Value).
ending(local(reduce(Goal, Partial)), Run, Path, Branches, Value, _) =>
    with_combiner(Goal, Partial, Combiner, Finish,
                  reduced(Combiner, Finish, Run, Path-reduce(Goal, Partial), Branches, Value)).
ending(save(Directory), Run, _, Branches, Files, Digest) =>
    saved(save(Directory), Staging, write_part(Staging, 0), Run, Branches, Files, Digest).
ending(Op, Run, _, Branches, Files, Digest), Op = save(_, Format, Columns) =>
    saved(Op, Staging, write_table(Staging, Format, Columns), Run, Branches, Files, Digest).

saved(Op, Staging, Write, Run, Branches, Files, Digest) :-
    arg(1, Op, Directory),
    open_cursor(Run, Op, Branches, 0x40000, Cursor),
    digest_start(Empty),
    Sum = sum(Empty),
    with_output_directory(Directory, Staging, call(Write, next_items(Run, Op, Cursor, Sum)), Files),
    arg(1, Sum, Whole),
    digest_end(Whole, Digest).

collected(Run, To, Branches, Items) :-
    maplist(branch_items(Run, To), Branches, Lists),
    (   Lists = [Only]
    ->  Items = Only
    ;   append(Lists, Items)
    ).

branch_items(Run, To, Branch, Items), branch_order(Branch, position) =>
    run_stage(Run, To, items, Branch, Items).
branch_items(Run, To, Branch0, Items) =>
    add_ops([[]-wrap(tagged)], Branch0, Branch),
    run_stage(Run, To, items, Branch, Tagged),
    keysort(Tagged, Sorted),
    pairs_values(Sorted, Items).

reduced(Combiner, Finish, Run, Path-Op, Branches, Value) :-
    arg(1, Op, Goal),
    (   slice_reducer(Combiner, Branches, Needs)
    ->  opened_goal(Run, Goal, Opened),
        maplist(run_stage(Run, Op, partial(Opened, Needs)), Branches, Lists),
        append(Lists, Values),
        Last = Finish
    ;   collected(Run, Op, Branches, Values),
        Last = Goal
    ),
    opened_goal(Run, Last, Final),
    copy_term(Final, Copy),
    (   call(Copy, Values, Result)
    ->  Value = Result
    ;   step_failed(at(Path, Op), Values)
    ).

%   A partial reducer need not be commutative, so it cannot take slices that
%   are out of order.
slice_reducer(count, _, any).
slice_reducer(sum(any), _, any).
slice_reducer(sum(exact), _, integers).
slice_reducer(exact(_), _, integers).
slice_reducer(partial(_), Branches, any) :-
    forall(member(Branch, Branches), branch_order(Branch, position)).

next_items(Run, Op, Cursor, Sum, Terms) :-
    repeat,
    (   cursor_items(Run, Cursor, Items)
    ->  arg(1, Sum, Digest0),
        digest_add(Items, Digest0, Digest),
        nb_setarg(1, Sum, Digest),
        (   Op = save(_),
            run_options(Run, [sealed(true)|_])
        ->  maplist(simplified, Items, Terms)
        ;   Terms = Items
        )
    ;   !,
        fail
    ).
