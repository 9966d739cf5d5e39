:- module(prolog_mr_lazy,
          [ lazy_dependents/4,          % +Lazy, +Clause, +Literals0, -Literals
            lazy_siblings/4             % +Lazy, +LastOut, +Siblings0, -Siblings
          ]).
:- use_module(library(apply), [foldl/4, foldl/5, maplist/2, maplist/3]).
:- use_module(library(lists), [append/3, member/2, reverse/2]).
:- use_module(library(pairs), [pairs_values/2]).
:- use_module(library(prolog_code), [comma_list/2]).
:- use_module(library(solution_sequences), [distinct/2, limit/2]).
:- use_module('../coverage/bitset', [bitset_member/2]).
:- use_module('../coverage/plain', [proving/3]).
:- use_module(modes, [template_mode/5]).
:- use_module(saturation, [bounded_solution/2]).
:- use_module(task, [task_depth/2, task_module/2, task_types/2]).

/** <module> Literals whose constants are computed during the search

The predicate is called with `[Positive, Negative]` for each input and output:
the lists of values that the clause so far gives it on the examples it covers.
Each solution supplies the constants of one literal.
*/

%!  lazy_dependents(+Lazy, +Clause, +Literals0, -Literals) is det.
%!  lazy_siblings(+Lazy, +LastOut, +Siblings0, -Siblings) is det.
%
%   Replace the lazy ones among the dependents and siblings with which Clause is
%   refined. Lazy is lazy(Task, Head-Atoms, Cover) for that clause. Siblings also
%   leaves out those that take one of the variables LastOut, being dependents.

lazy_dependents(Lazy, Clause, Literals0, Literals) :-
    foldl(lazy_dependent(Lazy, Clause), Literals0, Literals, []).

lazy_siblings(Lazy, LastOut, Siblings0, Siblings) :-
    foldl(lazy_sibling(Lazy, LastOut), Siblings0, Siblings, []).

lazy_dependent(lazy(Task, Body, Cover), clause(_, Numbers, Unknown, _, _, _), Literal,
               Literals, Tail) :-
    Literal = l(Number, _, In, _, _, _),
    (   In /\ Unknown =:= 0,
        \+ memberchk(Number, Numbers),
        is_lazy(Literal)
    ->  lazy_literals(Task, Body, Cover, Literal, Derived),
        append(Derived, Tail, Literals)
    ;   Literals = [Literal|Tail]
    ).

%   A lazy sibling is computed anew, and counts only if that gives one literal.

lazy_sibling(lazy(Task, Body, Pos-Neg), LastOut, Key-Node, Siblings, Tail) :-
    Node = node(Literal, _, _, Length, Parent),
    Literal = l(Number, _, In, _, _, _),
    (   Number > 0,
        In /\ LastOut =\= 0
    ->  Siblings = Tail
    ;   \+ is_lazy(Literal)
    ->  Siblings = [Key-Node|Tail]
    ;   lazy_literals(Task, Body, Pos-Neg, Literal, [Derived])
    ->  Siblings = [Key-node(Derived, Pos, Neg, Length, Parent)|Tail]
    ;   Siblings = Tail
    ).

is_lazy(l(_, _, _, _, _, literal(_, _, _, traits(_, Traits)))) :-
    memberchk(lazy_evaluate, Traits).

%!  lazy_literals(+Task, +Clause, +Cover:pair, +Literal, -Literals:list) is det.
%
%   Literals replace the lazy Literal as refinements of Clause, which is
%   Head-Atoms. One that differs from the bottom clause's has its number negated.

lazy_literals(Task, Head-Atoms, Pos-Neg, l(Number, _, In, Out, Weight, Source), Literals) :-
    Source = literal(_, Inputs, Outputs, traits(Template-Recall, Traits)),
    append(Inputs, Outputs, Numbered),
    pairs_values(Numbered, Variables),
    task_types(Task, PosType-NegType),
    substitutions(Task, PosType, Pos, Head-Atoms, Variables, Positive),
    (   memberchk(positive_only, Traits)
    ->  Negative = []
    ;   substitutions(Task, NegType, Neg, Head-Atoms, Variables, Negative)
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
    maplist(derived(Variables, l(Number, In, Out, Weight, Source)), LastFirst, Literals).

derived(Variables, l(Given, In, Out, Weight, Source), Variables-Atom,
        l(Number, Atom, In, Out, Weight, Source)) :-
    (   arg(1, Source, Saturated),
        Saturated == Atom
    ->  Number is abs(Given)
    ;   Number is -abs(Given)
    ).

pass_values(place(_, [Positive, Negative], Slot), Slot, PosRows0-NegRows0, PosRows-NegRows) :-
    first_column(PosRows0, Positive, PosRows),
    first_column(NegRows0, Negative, NegRows).

first_column([], [], []).
first_column([[Value|Row]|Rows0], [Value|Values], [Row|Rows]) :-
    first_column(Rows0, Values, Rows).

substitutions(Task, Type, Set, Head-Atoms, Variables, Rows) :-
    task_module(Task, Module),
    task_depth(Task, Depth),
    (   Atoms == []
    ->  Body = true
    ;   comma_list(Body, Atoms)
    ),
    findall(Variables,
            distinct(Variables,
                     ( bitset_member(Set, N),
                       Module:example(N, Type, Head),
                       proving((Head :- Body), Head, maplist(bounded(Module, Depth), Atoms))
                     )),
            InOrder),
    reverse(InOrder, Rows).

bounded(Module, Depth, Atom) :-
    bounded_solution(Module:Atom, Depth).
