:- module(prolog_mr_python_keys,
          [ python_key/3,               % +Purpose, +Term, -Key
            rekeyed/2,                  % +Pair, -Rekeyed
            given_pair/2,               % +Rekeyed, -Pair
            given_group/2,              % +Rekeyed, -Group
            combined_groups/3           % +Combiner, +Groups, -Pairs
          ]).
:- autoload(library(apply), [maplist/2, maplist/3, maplist/5]).
:- autoload(library(pairs), [pairs_values/2]).
:- autoload('../team/batches', [batch_values/3]).
:- autoload(callables, [python_answer/2]).
:- autoload(seals, [opened_closure/2]).
:- autoload(values, [to_python/2]).
:- set_prolog_flag(optimise, true).

/** <module> Keys that are equal as Python's `==` says, and ordered as its `<` says

Shuffles and sorts know only the standard order of terms. So each key is replaced by a
term for which that order gives Python's answers. Sealed values that do not show their
key are first replaced by plain ones, in prolog_mr.views.

In a _rekeyed_ pair, a given key that differs from the one in its place goes along with the
value, as '$keyed'(Given, Value). A group gets the first of its keys back, as in a dict.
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

%!  rekeyed(+Pair:pair, -Rekeyed:pair) is det.
%!  given_pair(+Rekeyed:pair, -Pair:pair) is det.
%!  given_group(+Rekeyed:pair, -Group:pair) is semidet.
%
%   The last two undo the first, for one value and for a key's values, which must not be [].

rekeyed(Pair, Rekeyed) :-
    Pair = Given-Value,
    (   ( atom(Given) ; integer(Given) )
    ->  Rekeyed = Pair
    ;   python_key(equality, Given, Key),
        carried(Key, Given, Value, Rekeyed)
    ).

carried(Key, Given, Value, Key-Carried) :-
    (   Key == Given
    ->  Carried = Value
    ;   Carried = '$keyed'(Given, Value)
    ).

given_pair(_-'$keyed'(Given, Value), Pair) => Pair = Given-Value.
given_pair(Rekeyed, Pair) => Pair = Rekeyed.

given_group(Key-Carried, Given-Values) :-
    Carried = [First|_],
    given_pair(Key-First, Given-_),
    (   \+ memberchk('$keyed'(_, _), Carried)
    ->  Values = Carried
    ;   maplist(bare_value, Carried, Values)
    ).

bare_value(Carried, Value) :-
    given_pair(_-Carried, _-Value).

%!  combined_groups(+Combiner, +Groups:list(pair), -Pairs:list(pair)) is det.
%
%   Each of the rekeyed Pairs stands for one of Groups, which are one slice's. Combiner is as in
%   shuffle/combiner.pl.
%
%   @throws prolog_mr(inexact(Combiner)) if that might change the result.

combined_groups(Combiner, Groups, Pairs) :-
    maplist(given_group, Groups, Given),
    pairs_values(Given, Lists),
    combined_values(Combiner, Lists, Values),
    maplist(combined_pair, Groups, Given, Values, Pairs).

combined_pair(Key-_, Given-_, Value, Pair) :-
    carried(Key, Given, Value, Pair).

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
