:- module(prolog_mr_seals,
          [ opened_closure/2,           % +Closure, -Opened
            as_pair/3,                  % +Term, -Key, -Value
            unsealed_rows/3,            % +Sealed, ?Seal, -Rows
            viewed/2,                   % +Term, -View
            simplified/2                % +Term, -Simplified
          ]).
:- autoload(library(apply), [foldl/5, maplist/3]).
:- autoload(library(assoc), [get_assoc/3, ord_list_to_assoc/2]).
:- autoload(callables, [python_answer/2, python_function/2]).
:- autoload(values, [to_python/2]).
:- set_prolog_flag(optimise, true).

:- meta_predicate
    opened(1, +),
    opened(2, +, -),
    viewing(2, +, -).

/** <module> Python's values inside Prolog

A value that Prolog has no exact form for travels as '$python'(Seal, Inner), from
which Python can make it again. A user's goal gets its _view_ instead.

| Seal                        | Value                                | View |
|-----------------------------|--------------------------------------|------|
| keys(Keys)                  | a dict, with its keys in that order  | Inner, a dict |
| class(Classes)              | a named tuple                        | Inner, a tuple |
| restored(Classes, Pickle)   | a date, a time or a Decimal          | Inner |
| number(Classes, Pickle)     | NumPy's number, or a whole Fraction  | Inner |
| scalar(Classes, Pickle)     | a path, a null, a subclass of `str`  | Inner |
| bulky(Classes, Pickle)      | an array, a set, bytes               | what Python says |
| opaque(Classes, Pickle)     | anything else                        | the sealed term |

Classes defines the user's classes that Pickle names. The first three are sealed
again where a goal passes their views on. The first release wrote '$python'(Pickle).
*/

%!  opened_closure(+Closure, -Opened) is det.
%
%   Opened calls the qualified Closure on the view of its first argument.

opened_closure(Closure, Opened) :-
    (   python_function(Closure, _)
    ->  Opened = Closure
    ;   Opened = prolog_mr_seals:opened(Closure)
    ).

:- public opened/2, opened/3, viewing/3.

opened(Goal, Item) :-
    viewed(Item, View),
    call(Goal, View).

opened(Goal, Item, Value), Item = '$python'(keys(_), Dict), flat(Dict) =>
    call(Goal, Dict, Result),
    (   compound(Result)
    ->  resealed(Result, Dict, Item, [Dict-Item], Value)
    ;   Value = Result
    ).
opened(Goal, Item, Value), has_seal(Item) =>
    open_term(all, Item, View, Seals, []),
    call(Goal, View, Result),
    resealed(Result, View, Item, Seals, Value).
opened(Goal, Item, Value) =>
    call(Goal, Item, Value).

resealed(Result, View, Item, Seals, Value) :-
    (   Result == View,
        memberchk(_-Sealed, Seals),
        same_term(Sealed, Item)
    ->  Value = Item
    ;   Seals \== [],
        restorable(Result),
        acyclic_term(Result)
    ->  sort(1, @<, Seals, Sorted),
        ord_list_to_assoc(Sorted, Table),
        sealed_again(Table, Result, Value)
    ;   Value = Result
    ).

% For a library reducer, which cannot be wrapped without losing what is known of it.
viewing(Goal, Item, View) :-
    opened(Goal, Item, Value),
    viewed(Value, View).

%!  as_pair(+Term, -Key, -Value) is semidet.
%
%   Term is a pair, or a named tuple of two.

as_pair(Key0-Value0, Key, Value) => Key-Value = Key0-Value0.
as_pair('$python'(class(_), Tuple), Key, Value) => Tuple = Key-Value.
as_pair(_, _, _) => fail.

%!  unsealed_rows(+Sealed:list, ?Seal, -Rows:list) is semidet.
%
%   All of Sealed have the one Seal, around Rows.

unsealed_rows([], _, []).
unsealed_rows(['$python'(Seal, Row)|Sealed], Seal, [Row|Rows]) :-
    unsealed_rows(Sealed, Seal, Rows).

%!  viewed(+Term, -View) is det.
%!  simplified(+Term, -Simplified) is det.
%
%   The first opens all seals. The second opens those of dicts and numbers, for a file or a
%   caller in Prolog.

viewed(Term, View) :-
    open_if_sealed(all, Term, View).

simplified(Term, Simplified) :-
    open_if_sealed(simple, Term, Simplified).

open_if_sealed(Which, Term, Opened) :-
    (   has_seal(Term)
    ->  open_term(Which, Term, Opened, _, [])
    ;   Opened = Term
    ).

has_seal(Term) :-
    compound(Term),
    acyclic_term(Term),
    holds_seal(Term).

% Its arguments are the tag, and then each value and its key.
flat(Dict) :-
    compound_name_arguments(Dict, _, [_|Entries]),
    flat_entries(Entries).

flat_entries([]).
flat_entries([Value, _|Entries]) :-
    (   compound(Value)
    ->  Value = @(Constant),
        atom(Constant)
    ;   true
    ),
    flat_entries(Entries).

holds_seal('$python'(_, _)) =>
    true.
holds_seal([Head|Tail]) =>
    (   compound(Head),
        holds_seal(Head)
    ->  true
    ;   compound(Tail),
        holds_seal(Tail)
    ).
holds_seal(Term) =>
    arg(_, Term, Argument),
    compound(Argument),
    holds_seal(Argument),
    !.

%   open_term(+Which, +Term, -View, -Seals, ?Tail): Seals are the `View-Sealed` to be restored.

open_term(_, Term, View, Seals, Tail), \+ compound(Term) =>
    View = Term,
    Seals = Tail.
open_term(_, Sealed, View, Seals, Tail), Sealed = '$python'(keys(_), Dict), flat(Dict) =>
    View = Dict,
    Seals = [Dict-Sealed|Tail].
open_term(Which, Sealed, View, Seals, Tail), Sealed = '$python'(Seal, Inner), nonvar(Seal) =>
    functor(Seal, Kind, _),
    (   ( Kind == opaque ; Which == simple, \+ memberchk(Kind, [keys, number]) )
    ->  View = Sealed,
        Seals = Tail
    ;   Kind == bulky
    ->  to_python(Sealed, Value),
        python_answer(view(Value), View),
        Seals = Tail
    ;   memberchk(Kind, [keys, class, restored])
    ->  Seals = [View-Sealed|Inside],
        open_term(Which, Inner, View, Inside, Tail)
    ;   View = Inner,
        Seals = Tail
    ).
open_term(Which, [Head0|Tail0], View, Seals0, Seals) =>
    View = [Head|Tail],
    open_term(Which, Head0, Head, Seals0, Seals1),
    open_term(Which, Tail0, Tail, Seals1, Seals).
open_term(Which, Term, View, Seals, Tail) =>
    compound_name_arguments(Term, Name, Arguments),
    foldl(open_term(Which), Arguments, Views, Seals, Tail),
    compound_name_arguments(View, Name, Views).

% A whole number may be the goal's own, whatever Decimal the item had.
restorable(Term) :-
    (   compound(Term)
    ->  true
    ;   rational(Term),
        \+ integer(Term)
    ).

sealed_again(Table, Term, Sealed),
        restorable(Term),
        get_assoc(Term, Table, Found) =>
    Sealed = Found.
sealed_again(Table, [Head0|Tail0], Sealed) =>
    Sealed = [Head|Tail],
    sealed_again(Table, Head0, Head),
    sealed_again(Table, Tail0, Tail).
sealed_again(Table, Term, Sealed), compound(Term), Term \= '$python'(_, _) =>
    compound_name_arguments(Term, Name, Arguments),
    maplist(sealed_again(Table), Arguments, Parts),
    compound_name_arguments(Sealed, Name, Parts).
sealed_again(_, Term, Sealed) =>
    Sealed = Term.
