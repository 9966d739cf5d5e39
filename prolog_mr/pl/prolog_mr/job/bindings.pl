:- module(prolog_mr_bindings,
          [ watch_map/6,                % +Map, +Mutates, +Data0, -Call, -Data, -Bindings
            bindings_watch/2,           % +Bindings, -Watch
            checked_slice/3,            % +Watch, +Slice0, -Slice
            adopt_slice/3,              % +Bindings, +Slice0, -Slice
            adopt_values/3              % +Bindings, +Values0, -Values
          ]).
:- use_module(library(apply), [foldl/4, foldl/5, maplist/2, maplist/3]).
:- use_module('../base/swi', [proper_length/2]).

/** <module> The variables of a Map's closure and items

maplist/3 binds them for its caller, and what one item does to a shared variable the next one sees.
Workers have copies, so:

  - A worker has one copy of the closure for all its items. After each slice it checks that this
    is as it came.
  - An item with variables is wrapped with the list of them, which comes back beside its value. If
    items share variables, a worker checks that they stay unbound.
  - If Map may change terms in place, a worker checks that it leaves the items of a list alone.

Where a check fails, the job is _entangled_: from that slice on, only the caller's own terms give
the right answer. Bindings is bindings(Watch, Variables, ItemVariables), with the caller's variables
of the closure, and an array of those of each item or `none`.
*/

%!  watch_map(+Map, +Mutates:boolean, +Data0, -Call, -Data, -Bindings) is semidet.
%
%   Mapping Call over Data does so for the qualified Map and Data0. Mutates tells whether Map may
%   change terms in place. Fails if the job is entangled from the start.

watch_map(Map, Mutates, Data0, Call, Data, bindings(Watch, Variables, ItemVariables)) :-
    all_variables(Map, Variables),
    watch(Mutates, Map, Variables, Copy, Watch),
    strip_module(Data0, _, Items),
    (   Mutates == false
    ->  Guarded = Copy
    ;   proper_length(Items, _)
    ->  Guarded = prolog_mr_bindings:on_duplicate(compared, Copy)
    ;   Guarded = prolog_mr_bindings:on_duplicate(dropped, Copy)
    ),
    (   \+ ground(Items),
        proper_length(Items, _)
    ->  maplist(all_variables, Items, Lists),
        sharing(Variables, Lists, Sharing),
        foldl(wrap_item, Items, Lists, Data, 1, _),
        compound_name_arguments(ItemVariables, items, Lists),
        Call = prolog_mr_bindings:on_wrapped(Sharing, Guarded)
    ;   Data = Data0,
        ItemVariables = none,
        Call = Guarded
    ).

% Watch is watch(Subject, Original, Variables), the first and last being part of Copy.
watch(false, Map, [], Copy, Watch) =>
    Copy = Map,
    Watch = none.
watch(false, Map, Variables, Copy, Watch) =>
    Copy = Map,
    duplicate_term(Variables, Original),
    Watch = watch(Variables, Original, Variables).
watch(true, Map, Variables, Copy, Watch) =>
    duplicate_term(Map-Variables, Copy-Theirs),
    Watch = watch(Copy, Map, Theirs).

% Constraints may lead to variables that the term does not show.
all_variables(Term, Variables) :-
    term_attvars(Term, Constrained),
    maplist(get_attrs, Constrained, Attributes),
    term_variables(Term-Attributes, Variables).

sharing(ClosureVariables, Lists, Sharing) :-
    term_variables(Lists, OfItems),
    term_variables(ClosureVariables-OfItems, All),
    foldl(add_length, [ClosureVariables, OfItems], 0, Apart),
    length(All, Apart),
    foldl(add_length, Lists, 0, Total),
    (   length(OfItems, Total)
    ->  Sharing = own
    ;   Sharing = shared
    ).

add_length(List, Total0, Total) :-
    length(List, Length),
    Total is Total0 + Length.

wrap_item(Item, Variables, '$prolog_mr_item'(Index, Variables, Item), Index, Next) :-
    Next is Index + 1.

:- public on_duplicate/4, on_wrapped/4.

% Items may share a part, which one of them must not change for the others. The duplicate shares
% only its variables with Item, so bindings show in both.
on_duplicate(Fate, Map, Item, Value) :-
    term_variables(Item, Variables),
    copy_term_nat(Variables-Item, Plain),
    duplicate_term(Plain, Variables-Duplicate),
    call(Map, Duplicate, Value),
    (   ( Fate == dropped ; Duplicate == Item )
    ->  true
    ;   throw(prolog_mr(entangled))
    ).

on_wrapped(Sharing, Map, '$prolog_mr_item'(Index, Variables, Item),
           '$prolog_mr_item'(Index, Variables, Value)) :-
    (   Sharing == own
    ->  call(Map, Item, Value)
    ;   duplicate_term(Variables, Original),
        call(Map, Item, Value),
        must_be_as_it_came(Variables, Original)
    ).

must_be_as_it_came(Term, Original) :-
    (   Term =@= Original
    ->  true
    ;   throw(prolog_mr(entangled))
    ).

%!  bindings_watch(+Bindings, -Watch) is det.
%!  checked_slice(+Watch, +Slice0, -Slice) is det.
%
%   On a worker: Slice is what to report for Slice0.
%
%   @throws prolog_mr(entangled)

bindings_watch(bindings(Watch, _, _), Watch).

checked_slice(none, Slice, Slice).
checked_slice(watch(Subject, Original, Variables), Slice0, Slice) :-
    must_be_as_it_came(Subject, Original),
    (   ( Variables == [] ; ground(Slice0) )
    ->  Slice = Slice0
    ;   Slice = with(Variables, Slice0)
    ).

%!  adopt_slice(+Bindings, +Slice0, -Slice) is det.
%!  adopt_values(+Bindings, +Values0:list, -Values:list) is det.
%
%   In the caller: binds its variables to what came back.

adopt_slice(bindings(_, Own, _), with(Theirs, Slice0), Slice) =>
    adopt(Own, Theirs),
    Slice = Slice0.
adopt_slice(_, Slice0, Slice) =>
    Slice = Slice0.

adopt_values(bindings(_, _, none), Values0, Values) =>
    Values = Values0.
adopt_values(bindings(_, _, ItemVariables), Values0, Values) =>
    maplist(adopt_value(ItemVariables), Values0, Values).

adopt_value(ItemVariables, '$prolog_mr_item'(Index, Theirs, Value), Value) :-
    arg(Index, ItemVariables, Own),
    adopt(Own, Theirs).

% The worker's copy has all the constraints, and has run the goals that binding it woke.
adopt(Own, Theirs) :-
    maplist(del_attrs, Own),
    Own = Theirs.
