:- module(prolog_mr_values,
          [ from_python/2,              % +Wrapped, -Term
            to_python/2                 % +Term, -Convertible
          ]).
:- use_module(library(apply), [maplist/2, maplist/3]).
:- use_module('../base/python', [python_call/2, python_call/3]).
:- autoload(seals, [unsealed_rows/3]).
:- autoload(columns, [columns_rows/3]).
:- autoload(library(pairs), [pairs_keys/2]).
:- autoload(library(prolog_code), [comma_list/2]).
:- set_prolog_flag(optimise, true).

/** <module> Values between Python and Prolog

Janus converts most values. For the others, prolog_mr.values wraps what it
sends as `Form-Value`. Where Form is `marked`, a tuple that starts with `$` is
one of these:

  - -($, term, Name, Arguments): a compound
  - -($, goal, Text): a closure, read in module `user`
  - -($, var, Key): a variable

A Python value that Prolog has no exact form for is sealed: see seals.pl.
*/

%!  from_python(+Wrapped, -Term) is det.

from_python(plain-Term, Term).
from_python(marked-Marked, Term) :-
    unmark(_Variables, Marked, Term).
from_python(rows-(-(Kind, Argument, Rows)), Sealed) :-
    Seal =.. [Kind, Argument],
    sealed_rows(Rows, Seal, Sealed).
from_python(columns-Columns, Rows) :-
    columns_rows(Columns, row, Rows).
from_python(blocks-(Count-Key), '$blocks'(Count, Blocks)) :-   % As atoms they would pile up.
    python_call('prolog_mr.bridge':handed:pop(Key), Blocks, [py_string_as(string)]).

sealed_rows([], _, []).
sealed_rows([Row|Rows], Seal, ['$python'(Seal, Row)|Sealed]) :-
    sealed_rows(Rows, Seal, Sealed).

unmark(_, Marked, Term), atomic(Marked) =>
    Term = Marked.
unmark(Variables, -($, term, Name, Marked), Term) =>
    maplist(unmark(Variables), Marked, Arguments),
    compound_name_arguments(Term, Name, Arguments).
unmark(_, -($, goal, Text), Term) =>
    term_string(Goal, Text, [module(user)]),
    Term = user:Goal.
unmark(Variables, -($, var, Key), Term) =>
    memberchk(Key-Term, Variables).
unmark(Variables, [Head|Tail], Term) =>
    maplist(unmark(Variables), [Head|Tail], Term).
unmark(Variables, Marked, Term) =>
    compound_name_arguments(Marked, Name, Parts),
    maplist(unmark(Variables), Parts, Arguments),
    compound_name_arguments(Term, Name, Arguments).

%!  to_python(+Term, -Convertible) is det.
%
%   Janus turns Convertible into the Python value for Term. Left to itself
%   it would refuse most compounds, take eval/1 for Python code to run, and
%   never free the members of the tuples that it makes.
%
%   @error too_deep_for_python(Levels), where Janus would overflow the C stack.

to_python(Term, Convertible) :-
    deepest(Levels),
    (   ( number(Term) ; string(Term) ; is_list(Term), scalars(Term) )
    ->  Convertible = Term
    ;   ground(Term),
        acyclic_term(Term)
    ->  convertible(Term, Levels, Convertible)
    ;   acyclic_term(Term)
    ->  copy_term_nat(Term, Copy),
        numbervars(Copy, 0, _, [functor_name('$prolog_mr_variable')]),
        convertible(Copy, Levels, Convertible)
    ;   Convertible = prolog(Term)
    ).

deepest(1000).

scalars([]).
scalars([Term|Terms]) :-
    (   ( number(Term) ; atom(Term) ; string(Term) )
    ->  scalars(Terms)
    ).

convertible(Term, _, Value), atomic(Term) =>
    (   blob(Term, Type),
        \+ memberchk(Type, [text, ucs_text, reserved_symbol, 'PyObject'])
    ->  Value = prolog(Term)
    ;   Value = Term
    ).
convertible(@(Constant), _, Value), memberchk(Constant, [none, true, false]) =>
    Value = @(Constant).
convertible(Term, Room0, Value) =>
    (   Room0 < 0
    ->  deepest(Levels),
        throw(error(too_deep_for_python(Levels), _))
    ;   Room is Room0 - 1,
        (   is_list(Term)
        ->  list_convertible(Term, Room, Value)
        ;   python_form(Term, Room, Call)
        ->  Value = eval('prolog_mr.values':Call)
        ;   compound_name_arguments(Term, -, Arguments)
        ->  convertibles(Arguments, Room, List),
            Value = eval(builtins:tuple(List))
        ;   compound_name_arguments(Term, Name, Arguments),
            convertibles(Arguments, Room, List),
            atom_string(Name, Text),
            Value = eval('prolog_mr.values':'Term'(Text, List))
        )
    ).

list_convertible(List, _, Value), scalars(List) =>
    Value = List.
% Rows go as columns, which costs one call into Python and not one for each.
list_convertible(List, Room, Value), List = [First, _|_], row_shape(First, Shape) =>
    (   Shape = named(Class),
        unsealed_rows(List, class(Class), Rows),
        Rows = [Tuple|_],
        row_shape(Tuple, _/Arity)
    ->  Inside is Room - 1,
        columns(Arity, Rows, Inside, [], Columns),
        Value = eval('prolog_mr.values':named_rows(Class, Columns))
    ;   Shape = keys(Keys),
        unsealed_rows(List, Shape, Dicts),
        Room > 0
    ->  Inside is Room - 1,
        maplist(dict_column(Dicts, Inside), Keys, Columns),
        Value = eval('prolog_mr.values':dictionaries(Keys, Columns))
    ;   Shape == restored,
        pickles(List, Pickles)
    ->  Value = eval('prolog_mr.values':all_unsealed(Pickles))
    ;   Shape = Name/Arity,
        same_shape(List, Name, Arity)
    ->  Inside is Room - 1,
        columns(Arity, List, Inside, [], Columns),
        atom_string(Name, Text),
        Value = eval('prolog_mr.values':rows(Text, Columns))
    ;   convertibles(List, Room, Value)
    ).
list_convertible(List, Room, Value) =>
    convertibles(List, Room, Value).

row_shape('$python'(class(Class), _), Shape) =>
    Shape = named(Class).
row_shape('$python'(restored('', _), _), Shape) =>
    Shape = restored.
row_shape('$python'(keys([Key|Keys]), _), Shape) =>
    Shape = keys([Key|Keys]).
row_shape(Term, Shape) =>
    Shape = Name/Arity,
    compound(Term),
    \+ is_dict(Term),
    compound_name_arity(Term, Name, Arity),
    Arity > 0,
    \+ memberchk(Name, ['[|]', @, {}, py, py_set]),
    \+ sub_atom(Name, 0, _, _, $).

pickles([], []).
pickles(['$python'(restored('', Pickle), _)|Sealed], [Pickle|Pickles]) :-
    pickles(Sealed, Pickles).

dict_column(Dicts, Room, Key, Column) :-
    maplist(get_dict(Key), Dicts, Terms),
    list_convertible(Terms, Room, Column).

same_shape([], _, _).
same_shape([Row|Rows], Name, Arity) :-
    compound(Row),
    compound_name_arity(Row, Name, Arity),
    same_shape(Rows, Name, Arity).

columns(0, _, _, Columns0, Columns) =>
    Columns = Columns0.
columns(N, Rows, Room, Later, Columns) =>
    column(Rows, N, Terms),
    (   Room < 0
    ->  convertibles(Terms, Room, Column)
    ;   list_convertible(Terms, Room, Column)
    ),
    Before is N - 1,
    columns(Before, Rows, Room, [Column|Later], Columns).

column([], _, []).
column([Row|Rows], N, [Term|Terms]) :-
    arg(N, Row, Term),
    column(Rows, N, Terms).

convertibles([], _, []).
convertibles([Term|Terms], Room, [Value|Values]) :-
    (   ( number(Term) ; atom(Term) ; string(Term) )
    ->  Value = Term
    ;   convertible(Term, Room, Value)
    ),
    convertibles(Terms, Room, Values).

%   python_form(+Term, +Room, -Call) is semidet: prolog_mr.values makes Term's value with Call.

python_form(Dict, Room, Call), is_dict(Dict) =>
    dict_pairs(Dict, _, Pairs),
    pairs_keys(Pairs, Keys),
    dictionary(Keys, Dict, Room, Call).
python_form('$python'(keys(Keys), Dict), Room, Call) =>
    dictionary(Keys, Dict, Room, Call).
python_form('$python'(class(Class), Row), Room, Call) =>
    convertible(Row, Room, Tuple),
    Call = named_row(Class, Tuple).
python_form('$python'(Seal, _), _, Call), Seal =.. [_, Classes, Pickle] =>
    Call = unsealed(Classes, Pickle).
python_form('$python'(Pickle), _, Call), atom(Pickle) =>
    Call = unpickle(Pickle).
python_form('$element'(Block, Index), _, Call) =>
    Call = element(Block, Index).
python_form('$prolog_mr_variable'(Number), _, Call) =>
    Call = 'Variable'(Number).
python_form(py_set(Members), Room, Call), is_list(Members) =>
    convertibles(Members, Room, List),
    Call = as_set(List).
python_form(Term, Room, Call) =>
    dictionary_pairs(Term, Pairs),
    convertibles(Pairs, Room, List),
    Call = as_dict(List).

dictionary(Keys, Dict, Room, dictionary(Keys, Values)) :-
    maplist(field(Dict), Keys, Terms),
    convertibles(Terms, Room, Values).

field(Dict, Key, Term) :-
    get_dict(Key, Dict, Term).

dictionary_pairs(py({}), Pairs) =>
    Pairs = [].
dictionary_pairs({Entries}, Pairs) =>
    comma_list(Entries, List),
    maplist(entry_pair, List, Pairs).
dictionary_pairs(_, _) =>
    fail.

entry_pair(Key:Value, Key-Value).

:- multifile prolog:error_message//1, user:portray/1.
:- dynamic user:portray/1.

prolog:error_message(too_deep_for_python(Levels)) -->
    [ 'A term that is nested more than ~D levels deep cannot go to Python'-[Levels] ].

% In a message, an item is what Python would show, and not its pickle.
user:portray(Term) :-
    compound(Term),
    ( Term = '$python'(_, _) ; Term = '$element'(_, _) ),
    catch(( to_python(Term, Value), python_call('prolog_mr.values':shown(Value), Text) ),
          error(_, _),
          fail),
    write(Text).
