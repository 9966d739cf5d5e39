:- module(prolog_mr_cursor,
          [ open_cursor/5,              % +Run, +To, +Branches, +Size, -Cursor
            cursor_items/3,             % +Run, +Cursor, -Items
            cursor_is_whole/1,          % +Cursor
            close_cursor/2              % +Run, +Cursor
          ]).
:- use_module(library(lists), [member/2]).
:- use_module('../../base/origin', [throw_from/2]).
:- use_module(resident, [fetch_part/2, store_is_whole/1]).
:- use_module(run).
:- use_module(window, [data_before/3, data_window/4]).
:- autoload(exchange, [in_order/3]).

/** <module> Reading branches in order, a little at a time

A cursor computes growing windows of its input, one job each, and brings the
result to the caller part by part. So it does little more work than is asked of
it, and the caller never holds much. An item's error is raised only once all
that comes before it has been read.
*/

:- dynamic pending/2.                   % StoreId, Work

%!  open_cursor(+Run, +To, +Branches, +Size:positive_integer, -Cursor) is det.
%
%   The first window of each branch has about Size items.

open_cursor(Run, To, Branches, Size, cursor(Store, To)) :-
    new_store(Run, spill, Store),
    arg(1, Store, Id),
    acquire(Run, true, retractall(pending(Id, _))),
    forall(member(Branch, Branches), assertz(pending(Id, compute(Branch, Size)))).

%!  close_cursor(+Run, +Cursor) is det.

close_cursor(Run, cursor(Store, _)) :-
    arg(1, Store, Id),
    release(Run, [prolog_mr_run:close_store(Store), prolog_mr_cursor:retractall(pending(Id, _))]).

%!  cursor_is_whole(+Cursor) is semidet.
%
%   No worker process was lost since Cursor was opened.

cursor_is_whole(cursor(Store, _)) :-
    store_is_whole(Store).

%!  cursor_items(+Run, +Cursor, -Items:list) is semidet.
%
%   Items are the next ones, at least one. Fails at the end.

cursor_items(Run, Cursor, Items) :-
    Cursor = cursor(store(Id, _, _), _),
    once(retract(pending(Id, Work))),
    (   Work = fetch(Part)
    ->  fetch_part(Part, Items)
    ;   advance(Work, Run, Cursor, Next),
        push(Next, Id),
        cursor_items(Run, Cursor, Items)
    ).

push([], _).
push([Work|Later], Id) :-
    push(Later, Id),
    asserta(pending(Id, Work)).

advance(compute(Branch0, Size), Run, _, Next), \+ branch_order(Branch0, position) =>
    in_order(Run, Branch0, Branch),
    Next = [compute(Branch, Size)].
advance(compute(branch(From, Module:Facts, _, Ops, _), Size), Run, Cursor, Next) =>
    Cursor = cursor(Store, _),
    held_branch(Run, Store, held, branch(From, Module:Facts, position, [], []), Held, _),
    add_ops(Ops, Held, Branch),
    Next = [compute(Branch, Size)].
advance(compute(branch(From, Data, _, Ops, _), Size), Run, Cursor, Next) =>
    (   data_window(Data, Size, Front, Back)
    ->  Larger is min(8 * Size, 1 << 18),
        Later = compute(branch(From, Back, position, Ops, []), Larger),
        Window = branch(From, Front, position, Ops, []),
        catch(window(Run, Cursor, Window, Next, [Later]),
              Error,
              up_to_error(Error, Run, Cursor, Window, Next))
    ;   Next = []
    ).
advance(as_list(Part, Ops), _, _, Next) =>
    fetch_part(Part, Items),
    length(Items, Size),
    Next = [compute(branch(held, Items, position, Ops, []), Size)].
advance(raise(Error, Origin), _, _, _) =>
    throw_from(Error, Origin).

window(Run, cursor(Store, To), Branch, Fetches, Tail) :-
    held_branch(Run, Store, To, Branch, branch(_, parts(Parts), _, _, _), _),
    findall(fetch(Part), member(Part, Parts), Fetches, Tail).

up_to_error(Error, Run, Cursor, Window, Next) :-
    (   item_error(Error, Origin),
        Origin = origin(item(_), Number, _, _, _)
    ->  before_item(Number, Run, Cursor, Window, Next, [raise(Error, Origin)])
    ;   throw(Error)
    ).

%   An item of a part has no number, so those run again as lists.
before_item(none, Run, cursor(Store, _), branch(From, Data, _, Ops, _), Next, Tail) =>
    held_branch(Run, Store, held, branch(From, Data, position, [], []), Held, _),
    branch_data(Held, parts(Parts)),
    findall(as_list(Part, Ops), member(Part, Parts), Next, Tail).
before_item(Number, Run, Cursor, branch(From, Data, _, Ops, _), Next, Tail) =>
    Count is Number - 1,
    data_before(Data, Count, Front),
    window(Run, Cursor, branch(From, Front, position, Ops, []), Next, Tail).
