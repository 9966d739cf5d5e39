:- module(prolog_mr_python_keys,
          [ python_key/3,               % +Purpose, +Term, -Key
            combined_values/3           % +Combiner, +Lists, -Values
          ]).
:- autoload(library(apply), [maplist/2, maplist/3]).
:- autoload('../team/batches', [batch_values/3]).
:- autoload(callables, [python_answer/2]).
:- autoload(seals, [opened_closure/2]).
:- autoload(values, [to_python/2]).
:- set_prolog_flag(optimise, true).

/** <module> Keys that are equal as Python's `==` says, and ordered as its `<` says

Shuffles and sorts know only the standard order of terms. So each key is replaced by a
term for which that order gives Python's answers. Sealed values that do not show their
key are first replaced by plain ones, in prolog_mr.views.
*/

:- thread_local known/3.                % Pickle, Question, Key

%!  python_key(+Purpose:oneof([equality,order]), +Term, -Key) is det.
%
%   @error Python's TypeError, for a value whose comparison cannot be followed.

python_key(Purpose, Term, Key) :-
    (   ( atom(Term) ; integer(Term) )
    ->  Key = Term
    ;   acyclic_term(Term)
    ->  key(Purpose, false, Term, Key)
    ;   Key = Term
    ).

%   key(+Purpose, +Nested:boolean, +Term, -Key)

key(_, _, Term, Key), ( atom(Term) ; integer(Term) ; var(Term) ) =>
    Key = Term.
key(_, _, Text, Key), string(Text) =>
    atom_string(Key, Text).
key(Purpose, Nested, Float, Key), float(Float) =>
    float_class(Float, Class),
    (   Class == nan
    ->  asked(Purpose, Nested, Float, Key)
    ;   Class \== infinite,
        float_fractional_part(Float) =:= 0
    ->  Key is integer(Float)
    ;   Key = Float
    ).
key(_, _, Rational, Key), rational(Rational) =>
    (   catch(Float is float(Rational), error(evaluation_error(_), _), fail),
        Rational =:= rational(Float)
    ->  Key = Float
    ;   Key = Rational
    ).
key(_, _, @(true), Key) =>
    Key = 1.
key(_, _, @(false), Key) =>
    Key = 0.
key(Purpose, _, List, Key), is_list(List) =>
    keys(List, Purpose, Keys),
    Key = list(Keys).
key(Purpose, Nested, '$python'(Seal, Inner), Key),
        memberchk(Seal, [keys(_), class(_), number(_, _), restored(_, _)]) =>
    key(Purpose, Nested, Inner, Own),
    (   Own = term(Time)
    ->  Key = term('$time'(term(Time)))
    ;   Key = Own
    ).
key(Purpose, Nested, Sealed, Key), ( Sealed = '$python'(Pickle) ; Sealed = '$python'(Seal, _) ) =>
    (   var(Pickle)
    ->  Seal =.. [_, Classes, Pickle]
    ;   Classes = ''
    ),
    (   known(Pickle, Purpose-Nested-Classes, Known)
    ->  Key = Known
    ;   asked(Purpose, Nested, Sealed, Key),
        remember(Pickle, Purpose-Nested-Classes, Key)
    ).
key(order, Nested, Term, Key), ( is_dict(Term) ; Term = py_set(_) ) =>
    (   is_dict(Term),
        Nested == true
    ->  Key = term('$unordered'(0))
    ;   asked(order, Nested, Term, Key)
    ).
key(Purpose, _, Dict, Key), is_dict(Dict) =>
    dict_pairs(Dict, _, Pairs),
    key(Purpose, true, '$dict'(py_set(Pairs)), Key).
key(Purpose, _, py_set(Members), Key), is_list(Members) =>
    keys(Members, Purpose, Keys),
    sort(Keys, Sorted),
    Key = set(Sorted).
key(Purpose, _, Term, Key), compound(Term) =>
    compound_name_arguments(Term, Name, Arguments),
    keys(Arguments, Purpose, Keys),
    (   Name == (-)
    ->  Key = tuple(Keys)
    ;   compound_name_arguments(Compound, Name, Keys),
        Key = term(Compound)
    ).
key(_, _, Blob, Key) =>
    Key = Blob.

keys([], _, []).
keys([Term|Terms], Purpose, [Key|Keys]) :-
    (   ( atom(Term) ; integer(Term) )
    ->  Key = Term
    ;   key(Purpose, true, Term, Key)
    ),
    keys(Terms, Purpose, Keys).

asked(Purpose, Nested, Term, Key) :-
    to_python(Term, Value),
    python_answer(key(Value, Purpose, @(Nested)), Plain),
    key(Purpose, Nested, Plain, Key).

% Keys recur, and a look-up costs a fiftieth of the question.
remember(Pickle, Question, Key) :-
    (   predicate_property(known(_, _, _), number_of_clauses(Count)),
        Count >= 10_000
    ->  retractall(known(_, _, _))
    ;   true
    ),
    (   atom_length(Pickle, Length),
        Length < 1000
    ->  assertz(known(Pickle, Question, Key))
    ;   true
    ).

%!  combined_values(+Combiner, +Lists:list(list), -Values:list) is det.
%
%   Each of Values stands for one of Lists, which are one slice's values for each key.
%   Combiner is as in shuffle/combiner.pl.
%
%   @throws prolog_mr(inexact(Combiner)) if that might change the result.

combined_values(count, Lists, Values) =>
    maplist(length, Lists, Values).
combined_values(sum(any), Lists, Values) =>
    combined_values(partial(lists:sum_list), Lists, Values).
combined_values(sum(exact), Lists, Values) =>
    combined_values(exact(lists:sum_list), Lists, Values).
combined_values(exact(Reduce), Lists, Values) =>
    (   maplist(maplist(integer), Lists)
    ->  maplist(Reduce, Lists, Values)
    ;   throw(prolog_mr(inexact(Reduce)))
    ).
combined_values(partial(Reduce), Lists, Values) =>
    opened_closure(Reduce, Opened),
    (   batch_values(Opened, Lists, Reduced)
    ->  Values = Reduced
    ;   strip_module(Reduce, Module, Closure),
        functor(Closure, Name, Given),
        Arity is Given + 2,
        throw(error(reduce_failed(Module:Name/Arity), _))
    ).
