:- module(prolog_mr_columns,
          [ columns_rows/3,             % +Columns, +Name, -Rows
            column_values/3             % +Column, +Form, -Values
          ]).
:- use_module(library(apply), [foldl/4, foldl/5, maplist/3]).
:- autoload(library(lists), [append/2, append/3]).
:- autoload(library(pairs), [pairs_keys_values/3, pairs_values/2]).
:- use_module(values, [from_python/2]).
:- set_prolog_flag(optimise, true).

/** <module> Many values that arrive from Python as a few flat lists

The other half is prolog_mr.tables.columns. A _column_ is one of these tuples, whose first
member may be an atom or a string:

  - plain-Values
  - constants-Values: some are `@(none)`, `@(true)` or `@(false)`
  - wrapped-Wrapped: for from_python/2
  - -(coded, Column, Indices): the values of Column at those indices, from 1
  - -(lists, Lengths, Column): Column has the elements of them all
  - -(dicts, Count, Keys, Columns)
  - -(mixed, Places, Columns): the values of Columns, in turn, belong at Places
*/

%!  columns_rows(+Columns:list, +Name:atom, -Rows:list(compound)) is det.

columns_rows(Columns, Name, Rows) :-
    maplist(column(sealed), Columns, Lists),
    Lists = [First|_],
    length(Lists, Width),
    blank_rows(First, Name, Width, Rows),
    foldl(fill_next(Rows), Lists, 1, _).

blank_rows([], _, _, []).
blank_rows([_|Values], Name, Width, [Row|Rows]) :-
    functor(Row, Name, Width),
    blank_rows(Values, Name, Width, Rows).

fill_next(Rows, Values, Place, Next) :-
    fill(Values, Place, Rows),
    Next is Place + 1.

fill([], _, []).
fill([Value|Values], Place, [Row|Rows]) :-
    arg(Place, Row, Cell),
    Cell = Value,
    fill(Values, Place, Rows).

%!  column_values(+Column, +Form:oneof([prolog,sealed]), -Values:list) is det.
%
%   With Form `prolog`, constants and dicts are as json_read_dict/2 gives them. With `sealed`
%   they are as in seals.pl.

column_values(Column, Form, Values) :-
    column(Form, Column, Values).

column(Form, Tuple, Values) :-
    compound_name_arguments(Tuple, -, [Text|Parts]),
    atom_string(Kind, Text),
    values(Kind, Parts, Form, Values).

values(plain, [Values], _, Values).
values(constants, [Given], Form, Values) :-
    (   Form == prolog
    ->  maplist(json_constant, Given, Values)
    ;   Values = Given
    ).
values(wrapped, [Wrapped], _, Values) :-
    from_python(Wrapped, Values).
values(coded, [Column, Indices], Form, Values) :-
    column(Form, Column, Distinct),
    compound_name_arguments(Table, values, Distinct),
    looked_up(Indices, Table, Values).
values(lists, [Lengths, Column], Form, Values) :-
    column(Form, Column, Elements),
    foldl(take, Lengths, Values, Elements, []).
values(dicts, [Count, Texts, Columns], Form, Values) :-
    maplist(key(Form), Texts, Keys),
    pairs_keys_values(Pairs, Keys, Holes),
    dict_pairs(Blank, Tag, Pairs),
    (   Form == sealed
    ->  Tag = py
    ;   true
    ),
    findall(Blank, between(1, Count, _), Dicts),
    maplist(fill_field(Form, Blank, Dicts), Holes, Columns),
    (   Form == sealed
    ->  maplist(sealed_dict(keys(Keys)), Dicts, Values)
    ;   Values = Dicts
    ).
values(mixed, [Places, Columns], Form, Values) :-
    maplist(column(Form), Columns, Lists),
    append(Lists, Grouped),
    pairs_keys_values(Pairs, Places, Grouped),
    keysort(Pairs, InOrder),
    pairs_values(InOrder, Values).

json_constant(@(none), Value) => Value = null.
json_constant(@(Truth), Value) => Value = Truth.
json_constant(Other, Value) => Value = Other.

looked_up([], _, []).
looked_up([Index|Indices], Table, [Value|Values]) :-
    arg(Index, Table, Found),
    Value = Found,
    looked_up(Indices, Table, Values).

take(Length, List, Elements, Rest) :-
    length(List, Length),
    append(List, Rest, Elements).

key(Form, Text, Key) :-
    (   Form == prolog,
        string_length(Text, Length),
        Length < 17,
        number_string(Number, Text),
        integer(Number),
        number_string(Number, Written),
        Written == Text
    ->  Key = Number
    ;   atom_string(Key, Text)
    ).

fill_field(Form, Blank, Dicts, Hole, Column) :-
    once(( arg(Place, Blank, Argument), Argument == Hole )),
    column(Form, Column, Values),
    fill(Values, Place, Dicts).

sealed_dict(Seal, Dict, '$python'(Seal, Dict)).
