:- module(prolog_mr_columns,
          [ columns_rows/3,             % +Columns, +Name, -Rows
            columns_values/2,           % +Columns, -Lists
            column_values/3             % +Column, +Form, -Values
          ]).
:- use_module(library(apply), [foldl/5, maplist/3, maplist/4]).
:- autoload(library(lists), [append/2, append/3, same_length/2]).
:- autoload(library(pairs), [pairs_keys_values/3, pairs_values/2]).
:- use_module('../base/python', [python_call/2]).
:- use_module('../base/swi', [set_predicate_attribute/3]).
:- use_module(values, [from_python/2]).
:- set_prolog_flag(optimise, true).

/** <module> Many values that arrive from Python as a few flat lists

The other half is prolog_mr.tables.columns. A _column_ is one of these tuples, whose first
member may be an atom or a string:

  - plain-Values
  - codes-Text: the values are the codes of its characters
  - constants-Values: some are `@(none)`, `@(true)` or `@(false)`
  - lent-Name: an array that this process's Python holds, and converts when it is asked
  - wrapped-Wrapped: for from_python/2
  - -(coded, Column, Indices): the values of Column at the indices, from 1, in the column Indices
  - -(ratios, Numerators, Denominator)
  - -(terms, Name, Columns, Constants): compounds, whose last arguments are all the Constants
  - -(restored, Pickles, Column): the values of Column in that seal of seals.pl
  - -(lists, Lengths, Column): Column has the elements of them all
  - -(dicts, Count, Keys, Columns)
  - -(mixed, Places, Columns): the values of Columns, in turn, belong at Places
*/

%!  columns_rows(+Columns:list, +Name:atom, -Rows:list(compound)) is det.

columns_rows(Columns, Name, Rows) :-
    columns_values(Columns, Lists),
    same_length(Lists, Holes),
    Row =.. [Name|Holes],
    filled(Row, Holes, Lists, Rows).

%!  columns_values(+Columns:list, -Lists:list(list)) is det.

columns_values(Columns, Lists) :-
    maplist(column(sealed), Columns, Lists).

%   filled(+Blank, +Holes, +Lists, -Terms)
%
%   Each of Terms is a copy of Blank with the next of each of Lists in its Holes. For many, a loop
%   is compiled for that Blank, which is three times as fast.

filled(Blank, Holes, Lists, Terms) :-
    Lists = [First|_],
    length(First, Count),
    (   Count < 200
    ->  copies(Lists, Holes-Blank, Terms)
    ;   variant_sha1(Holes-Blank, Loop),
        with_mutex(prolog_mr_columns, sig_atomic(compiled(Loop, Blank, Holes))),
        Lists = [_|Others],
        Rest =.. [lists|Others],
        call(Loop, First, Rest, Terms)
    ).

copies([[]|_], _, Terms) =>
    Terms = [].
copies(Lists, Template, Terms) =>
    maplist(list_cell, Lists, Heads, Tails),
    copy_term(Template, Heads-Term),
    Terms = [Term|More],
    copies(Tails, Template, More).

list_cell([Head|Tail], Head, Tail).

compiled(Loop, _, _), current_predicate(Loop/3) =>
    true.
compiled(Loop, Blank, Holes) =>
    maplist(list_cell, [First|Lists], Holes, [Tail|Tails]),
    Now =.. [lists|Lists],
    Later =.. [lists|Tails],
    End =.. [Loop, [], _, []],
    Head =.. [Loop, First, Now, [Blank|Terms]],
    Next =.. [Loop, Tail, Later, Terms],
    dynamic(Loop/3),
    set_predicate_attribute(prolog_mr_columns:End, transact, false),
    assertz(End),
    assertz((Head :- Next)).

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
values(codes, [Text], _, Values) :-
    string_codes(Text, Values).
values(constants, [Given], Form, Values) :-
    (   Form == prolog
    ->  maplist(json_constant, Given, Values)
    ;   Values = Given
    ).
values(lent, [Name], Form, Values) :-
    python_call('prolog_mr.tables.columns':lent(Name), Column),
    column(Form, Column, Values).
values(wrapped, [Wrapped], _, Values) :-
    from_python(Wrapped, Values).
values(coded, [Column, Places], Form, Values) :-
    column(Form, Places, Indices),
    column(Form, Column, Distinct),
    compound_name_arguments(Table, values, Distinct),
    looked_up(Indices, Table, Values).
values(ratios, [Numerators, Denominator], _, Values) :-
    ratios(Numerators, Denominator, Values).
values(terms, [Name, Columns, Constants], Form, Values) :-
    maplist(column(Form), Columns, Lists),
    same_length(Lists, Holes),
    append(Holes, Constants, Arguments),
    Blank =.. [Name|Arguments],
    filled(Blank, Holes, Lists, Values).
values(restored, [Pickles, Column], Form, Values) :-
    column(Form, Column, Views),
    filled('$python'(restored('', Pickle), View), [Pickle, View], [Pickles, Views], Values).
values(lists, [Lengths, Column], Form, Values) :-
    column(Form, Column, Elements),
    foldl(take, Lengths, Values, Elements, []).
values(dicts, [Count, Texts, Columns], Form, Values) :-
    maplist(key(Form), Texts, Keys),
    pairs_keys_values(Pairs, Keys, Holes),
    dict_pairs(Blank, Tag, Pairs),
    (   Form == sealed
    ->  Tag = py,
        Whole = '$python'(keys(Keys), Blank)
    ;   Whole = Blank
    ),
    maplist(column(Form), Columns, Lists),
    length(Rows, Count),
    filled(Whole, [_|Holes], [Rows|Lists], Values).
values(mixed, [Places, Columns], Form, Values) :-
    maplist(column(Form), Columns, Lists),
    append(Lists, Grouped),
    pairs_keys_values(Pairs, Places, Grouped),
    keysort(Pairs, InOrder),
    pairs_values(InOrder, Values).

json_constant(@(none), Value) => Value = null.
json_constant(@(Truth), Value) => Value = Truth.
json_constant(Other, Value) => Value = Other.

ratios([], _, []).
ratios([Numerator|Numerators], Denominator, [Ratio|Ratios]) :-
    Ratio is Numerator rdiv Denominator,
    ratios(Numerators, Denominator, Ratios).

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
