:- module(prolog_mr_lazy,
          [ is_lazy/1,                  % +Literal
            lazy_literals/5             % +Task, +Clause, +Cover, +Literal, -Literals
          ]).
:- use_module(library(apply), [foldl/5, maplist/2, maplist/3]).
:- use_module(library(lists), [append/3, reverse/2]).
:- use_module(library(pairs), [pairs_values/2]).
:- use_module(library(solution_sequences), [distinct/2, limit/2]).
:- use_module('../../coverage/bitset', [bitset_member/2]).
:- use_module('../../coverage/plain', [clause_literals/3, proving/3]).
:- use_module('../modes', [template_mode/5]).
:- use_module('../saturation', [bounded_solution/2]).
:- use_module('../refinement', [body_literal_data/3, set_body_literal_fields/3]).
:- use_module('../task', [task_depth/2, task_module/2, task_types/2]).

/** <module> Literals whose constants are computed during the search

The predicate is called with `[Positive, Negative]` for each input and output:
the lists of values that the clause so far gives it on the examples it covers.
Each solution supplies the constants of one literal.
*/

%!  is_lazy(+Literal) is semidet.

is_lazy(Literal) :-
    body_literal_data(source, Literal, literal(_, _, _, traits(_, Traits))),
    memberchk(lazy_evaluate, Traits).

%!  lazy_literals(+Task, +Clause, +Cover:pair, +Literal, -Literals:list) is det.
%
%   Literals replace the lazy Literal as refinements of Clause. One that differs
%   from the bottom clause's has its number negated.

lazy_literals(Task, Clause, Pos-Neg, Literal, Literals) :-
    body_literal_data(source, Literal, Source),
    Source = literal(_, Inputs, Outputs, traits(Template-Recall, Traits)),
    append(Inputs, Outputs, Numbered),
    pairs_values(Numbered, Variables),
    task_types(Task, PosType-NegType),
    substitutions(Task, PosType, Pos, Clause, Variables, Positive),
    (   memberchk(positive_only, Traits)
    ->  Negative = []
    ;   substitutions(Task, NegType, Neg, Clause, Variables, Negative)
    ),
    template_mode(Template, Call, Atom, InputPlaces, OutputPlaces),
    append(InputPlaces, OutputPlaces, Places),
    foldl(pass_values, Places, Slots, Positive-Negative, _),
    task_module(Task, Module),
    (   Recall == (*)
    ->  Most = 100
    ;   Most = Recall
    ),
    findall(Slots-Atom, limit(Most, distinct(Atom, Module:Call)), Solutions),
    reverse(Solutions, LastFirst),
    maplist(derived(Variables, Literal), LastFirst, Literals).

derived(Variables, Lazy, Variables-Atom, Literal) :-
    body_literal_data(number, Lazy, Given),
    body_literal_data(source, Lazy, literal(Saturated, _, _, _)),
    (   Saturated == Atom
    ->  Number is abs(Given)
    ;   Number is -abs(Given)
    ),
    set_body_literal_fields([number(Number), atom(Atom)], Lazy, Literal).

pass_values(place(_, [Positive, Negative], Slot), Slot, PosRows0-NegRows0, PosRows-NegRows) :-
    first_column(PosRows0, Positive, PosRows),
    first_column(NegRows0, Negative, NegRows).

first_column([], [], []).
first_column([[Value|Row]|Rows0], [Value|Values], [Row|Rows]) :-
    first_column(Rows0, Values, Rows).

substitutions(Task, Type, Set, Clause, Variables, Rows) :-
    task_module(Task, Module),
    task_depth(Task, Depth),
    clause_literals(Clause, Head, Atoms),
    findall(Variables,
            distinct(Variables,
                     ( bitset_member(Set, N),
                       Module:example(N, Type, Head),
                       proving(Clause, Head, maplist(bounded(Module, Depth), Atoms))
                     )),
            InOrder),
    reverse(InOrder, Rows).

bounded(Module, Depth, Atom) :-
    bounded_solution(Module:Atom, Depth).
