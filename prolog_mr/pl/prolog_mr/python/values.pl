:- module(prolog_mr_values,
          [ from_python/2,              % +Wrapped, -Term
            to_python/2                 % +Term, -Convertible
          ]).
:- use_module(library(apply), [maplist/3]).
:- autoload(library(prolog_code), [comma_list/2]).
:- set_prolog_flag(optimise, true).

/** <module> Values between Python and Prolog

Janus converts most values. For the others, prolog_mr.values wraps what it
sends as `plain-Value` or `marked-Value`. Inside the latter, a tuple that
starts with `$` is one of these:

  - -($, term, Name, Arguments): a compound
  - -($, goal, Text): a closure, read in module `user`
  - -($, var, Key): a variable

A Python object that Prolog has no form for is '$python'(Pickle).
*/

%!  from_python(+Wrapped, -Term) is det.

from_python(plain-Term, Term).
from_python(marked-Marked, Term) :-
    unmark(_Variables, Marked, Term).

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

to_python(Term, Convertible) :-
    (   ( number(Term) ; string(Term) )
    ->  Convertible = Term
    ;   ground(Term),
        acyclic_term(Term)
    ->  convertible(Term, Convertible)
    ;   acyclic_term(Term)
    ->  copy_term_nat(Term, Copy),
        numbervars(Copy, 0, _, [functor_name('$prolog_mr_variable')]),
        convertible(Copy, Convertible)
    ;   Convertible = prolog(Term)
    ).

convertible(Term, Value), atomic(Term) =>
    (   blob(Term, Type),
        \+ memberchk(Type, [text, ucs_text, reserved_symbol, 'PyObject'])
    ->  Value = prolog(Term)
    ;   Value = Term
    ).
convertible(Dict, Value), is_dict(Dict) =>
    dict_pairs(Dict, _, Pairs),
    pair_columns(Pairs, Keys, Terms),
    convertibles(Terms, Values),
    Value = eval('prolog_mr.values':dictionary(Keys, Values)).
convertible(List, Value), List = [_,_|_], pair_columns(List, Keys, Values) =>
    convertibles(Keys, Firsts),
    convertibles(Values, Seconds),
    Value = eval('prolog_mr.values':pairs(Firsts, Seconds)).
convertible(List, Value), is_list(List) =>
    convertibles(List, Value).
convertible(@(Constant), Value), memberchk(Constant, [none, true, false]) =>
    Value = @(Constant).
convertible('$prolog_mr_variable'(Number), Value) =>
    Value = eval('prolog_mr.values':'Variable'(Number)).
convertible('$python'(Pickle), Value), atom(Pickle) =>
    Value = eval('prolog_mr.values':unpickle(Pickle)).
convertible(py_set(Members), Value), is_list(Members) =>
    convertibles(Members, List),
    Value = eval('prolog_mr.values':as_set(List)).
convertible(Term, Value), dictionary_pairs(Term, Pairs) =>
    convertibles(Pairs, List),
    Value = eval('prolog_mr.values':as_dict(List)).
convertible(Term, Value) =>
    compound_name_arguments(Term, Name, Arguments),
    convertibles(Arguments, List),
    (   Name == (-)
    ->  Value = eval(builtins:tuple(List))
    ;   atom_string(Name, Text),
        Value = eval('prolog_mr.values':'Term'(Text, List))
    ).

convertibles([], []).
convertibles([Term|Terms], [Value|Values]) :-
    (   ( number(Term) ; atom(Term), blob(Term, text) ; string(Term) )
    ->  Value = Term
    ;   convertible(Term, Value)
    ),
    convertibles(Terms, Values).

pair_columns([], [], []).
pair_columns([Key-Value|Pairs], [Key|Keys], [Value|Values]) :-
    pair_columns(Pairs, Keys, Values).

dictionary_pairs(py({}), Pairs) =>
    Pairs = [].
dictionary_pairs({Entries}, Pairs) =>
    comma_list(Entries, List),
    maplist(entry_pair, List, Pairs).
dictionary_pairs(_, _) =>
    fail.

entry_pair(Key:Value, Key-Value).
