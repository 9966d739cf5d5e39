:- module(prolog_mr_lazy,
          [ is_lazy/1,                  % +Literal
            lazy_literals/5,            % +Task, +Clause, +Cover, +Literal, -Literals
            lazy_atoms/6                % +Task, +Clause, +Cover, +Mode, +Variables, -Atoms
          ]).
:- use_module(library(apply), [foldl/5, maplist/2, maplist/3]).
:- use_module(library(lists), [append/3, reverse/2]).
:- use_module(library(pairs), [pairs_keys_values/3, pairs_values/2]).
:- use_module(library(solution_sequences), [distinct/2, limit/2]).
:- use_module('../../coverage/bitset', [bitset_member/2]).
:- use_module('../../coverage/plain', [clause_literals/3, proving/3]).
:- use_module('../../problem/vocabulary', [declaration/2]).
:- use_module('../modes', [template_mode/5]).
:- use_module('../saturation', [bounded_solution/2]).
:- use_module('../refinement', [body_literal_data/3, set_body_literal_fields/3]).
:- use_module('../task', [task_depth/2, task_module/2, task_neg/2, task_setting/3, task_types/2]).
:- use_module(covers, [possible_negatives/2]).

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

lazy_literals(Task, Clause, Cover, Literal, Literals) :-
    body_literal_data(source, Literal, Source),
    Source = literal(_, Inputs, Outputs, traits(Mode, _)),
    append(Inputs, Outputs, Numbered),
    pairs_values(Numbered, Variables),
    lazy_atoms(Task, Clause, Cover, Mode, Variables, Atoms),
    reverse(Atoms, LastFirst),
    maplist(derived(Literal), LastFirst, Literals).

%!  lazy_atoms(+Task, +Clause, +Cover:pair, +Mode:pair, +Variables:list, -Atoms:list) is det.
%
%   Atoms are the instances of the Template-Recall Mode that could follow Clause, with
%   Variables for their inputs and then their outputs.

lazy_atoms(Task, Clause, Pos-Neg, Template-Recall, Variables, Atoms) :-
    task_module(Task, Module),
    task_types(Task, PosType-_),
    substitutions(Task, PosType, Pos, Clause, Variables, Positive),
    functor(Template, Name, Arity),
    (   declaration(Module, positive_only(Name/Arity))
    ->  Negative = []
    ;   seen_negatives(Task, Neg, NegType, Seen),
        substitutions(Task, NegType, Seen, Clause, Variables, Negative)
    ),
    template_mode(Template, Call, Atom, InputPlaces, OutputPlaces),
    append(InputPlaces, OutputPlaces, Places),
    foldl(pass_values, Places, Slots, Positive-Negative, _),
    (   Recall == (*)
    ->  Most = 100
    ;   Most = Recall
    ),
    findall(Slots-Atom, limit(Most, distinct(Atom, Module:Call)), Solutions),
    pairs_keys_values(Solutions, Filled, Atoms),
    maplist(=(Variables), Filled).

%   Under `posonly`, Aleph takes the negative examples that have the numbers of the
%   random ones covered. With `lazy_negs` it takes them all.

seen_negatives(Task, Covered, Type, Seen) :-
    (   task_setting(Task, negatives, Type-All)
    ->  true
    ;   task_types(Task, _-Type),
        task_neg(Task, All)
    ),
    (   task_setting(Task, lazy_negs, true)
    ->  Seen = All
    ;   possible_negatives(Covered, Possible),
        Seen is All /\ Possible
    ).

derived(Lazy, Atom, Literal) :-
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
