:- module(prolog_mr_refinement,
          [ bottom_lattice/3,           % +Bottom, -Lattice, -Root
            add_literal/4,              % +Method, +Literal, +Clause0, -Clause
            dependents/3,               % +Lattice, +Literal, -Literals
            clause_atoms/3,             % +Clause, +Literal, -Atoms
            relevant_atoms/3,           % +Clause, +Literal, -Atoms
            atoms_clause/3,             % +Head, +Atoms, -Clause
            lattice_classes/2,          % +Lattice, -Classes
            numbered_literal/3,         % +Lattice, +Number, -Literal
            body_literal_data/3,        % ?Field, +Literal, -Value
            set_body_literal_fields/3   % +Fields, +Literal0, -Literal
          ]).
:- use_module(library(lists), [append/3]).
:- use_module(library(record), [(record)/1, op(_, _, record)]).

:- set_prolog_flag(optimise, true).

/** <module> The clauses between a head and its bottom clause

All these clauses share the bottom clause's variables, which are never bound.
Sets of variables are bit masks. A literal is

    body_literal(Number, Atom, In, Out, Weight, Source, Variables)

with the masks of its inputs, its outputs and both. Variables are numbered from
1, and the last mask also has bit 0 if the literal calls a target. Weight is what it adds to a clause's
length, and Source is the literal as saturation made it. A clause is

    clause(Steps, Numbers, Unknown, Outputs, Loose, Reach, Anchored, Islands)

  - Steps and Numbers are its literals and their numbers, last first.
  - Unknown masks the variables that cannot be inputs yet, and Outputs those
    that a literal has as an output.
  - Loose masks the variables for which one example can have several values.
    The others are in the head, or come from a functional literal.
  - Reach masks the variables through which the last literal can affect another.
    If a literal has none of them, the cover of the two together is the
    intersection of their covers.
  - Anchored masks the variables that a chain of literals links to the head, and
    Islands has a mask for each linked set of the others.

Reach and Anchored hold bit 0 too. If nothing may be assumed about the clause,
Anchored is -1 and Reach has every output.

A step is step(Atom, Variables, Reach), with the Reach of that literal.
*/

:- record body_literal(number, atom, inputs, outputs, weight, source, variables).
:- record lattice(users, first, literals, classes).

%!  bottom_lattice(+Bottom, -Lattice, -Root) is det.
%
%   Root is root(Head, Literal, Clause, Wanted). Literal stands for the head,
%   Clause has no body, and Wanted masks the outputs that a body must supply.

bottom_lattice(bottom(Head, Body, Free, Count), lattice(Users, First, Table, Classes), Root) :-
    functor(Variables, variables, Count),
    Head = literal(Atom, Inputs, Outputs, _),
    share(Inputs, Variables, 0, In),
    share(Outputs, Variables, 0, Out),
    literals(Body, 1, Variables, Literals, Uses, Repeated),
    sort(Repeated, Classes),
    Table =.. [literals|Literals],
    keysort(Uses, Sorted),
    functor(Users, users, Count),
    index_users(Sorted, Users),
    users(Inputs, Users, Consumers),
    sort(1, @<, Consumers, Ordered),
    pick(Free, Table, First, Ordered),
    Unknown is \In,
    Wanted is Out /\ Unknown,
    Anchored is In \/ Out \/ 1,
    Bare = clause([], [], Unknown, 0, 0, 1, Anchored, []),
    Root = root(Atom, body_literal(0, true, 0, 0, 1, head, 0), Bare, Wanted).

share([], _, Mask, Mask).
share([Number-Slot|Slots], Variables, Mask0, Mask) :-
    arg(Number, Variables, Slot),
    Mask1 is Mask0 \/ (1 << Number),
    share(Slots, Variables, Mask1, Mask).

literals([], _, _, [], [], []).
literals([Source|Sources], Number, Variables, [Literal|Literals], Uses0, [Class|Classes]) :-
    Source = literal(Atom, Inputs, Outputs, traits(_, Traits)),
    share(Inputs, Variables, 0, In),
    share(Outputs, Variables, 0, Out),
    (   Atom = (_ = _)
    ->  Weight = 0,
        Class = equality
    ;   Weight = 1,
        memberchk(class(Class), Traits)
    ),
    (   ( Class == recursive ; Class == tabled )
    ->  Both is In \/ Out \/ 1
    ;   Both is In \/ Out
    ),
    Literal = body_literal(Number, Atom, In, Out, Weight, Source, Both),
    uses(In, Literal, Uses0, Uses),
    Next is Number + 1,
    literals(Sources, Next, Variables, Literals, Uses, Classes).

uses(In, Literal, Uses0, Uses) :-
    (   In == 0
    ->  Uses0 = Uses
    ;   Variable is lsb(In),
        Others is In /\ (In - 1),
        Uses0 = [Variable-Literal|Uses1],
        uses(Others, Literal, Uses1, Uses)
    ).

index_users([], _).
index_users([Variable-Literal|Uses], Users) :-
    same_variable(Uses, Variable, Literals, Others),
    arg(Variable, Users, [Literal|Literals]),
    index_users(Others, Users).

same_variable(Uses, Variable, Literals, Others) :-
    (   Uses = [Variable-Literal|More]
    ->  Literals = [Literal|Rest],
        same_variable(More, Variable, Rest, Others)
    ;   Literals = [],
        Others = Uses
    ).

users([], _, []).
users([Variable-_|Slots], Users, Literals) :-
    arg(Variable, Users, Own),
    (   var(Own)
    ->  users(Slots, Users, Literals)
    ;   Slots == []
    ->  Literals = Own
    ;   append(Own, Others, Literals),
        users(Slots, Users, Others)
    ).

pick([], _, Literals, Literals).
pick([Position|Positions], Table, [Literal|Literals], Tail) :-
    arg(Position, Table, Literal),
    pick(Positions, Table, Literals, Tail).

%!  lattice_classes(+Lattice, -Classes:list) is det.
%
%   Classes are those of its literals, as in traits.pl, and `equality` if one of
%   them adds nothing to a clause's length.

%!  numbered_literal(+Lattice, +Number:positive_integer, -Literal) is det.

numbered_literal(Lattice, Number, Literal) :-
    lattice_literals(Lattice, Table),
    arg(Number, Table, Literal).

%!  dependents(+Lattice, +Literal, -Literals:list) is det.
%
%   Literals take an output of Literal as input, and are in the order to try
%   them: the earlier ones output by output, then the later ones.

dependents(lattice(Users, First, _, _), body_literal(Number, _, _, _, _, Source, _), Literals) :-
    (   Source = literal(_, _, Outputs, _)
    ->  users(Outputs, Users, All),
        (   Outputs = [_, _|_]
        ->  split_at(All, Number, [], Literals, Ordered, Later),
            sort(1, @<, Later, Ordered)
        ;   Literals = All
        )
    ;   Literals = First
    ).

split_at([], _, _, Tail, Tail, []).
split_at([Literal|Literals], Number, Taken, Earlier, Tail, Later) :-
    Literal = body_literal(Other, _, _, _, _, _, _),
    (   Other > abs(Number)
    ->  Later = [Literal|Later1],
        split_at(Literals, Number, Taken, Earlier, Tail, Later1)
    ;   memberchk(Other, Taken)
    ->  split_at(Literals, Number, Taken, Earlier, Tail, Later)
    ;   Earlier = [Literal|Earlier1],
        split_at(Literals, Number, [Other|Taken], Earlier1, Tail, Later)
    ).

%!  add_literal(+Method, +Literal, +Clause0, -Clause) is det.
%
%   Nothing is assumed about a clause if Method is `whole`, or if it calls a target.

add_literal(Method, body_literal(Number, Atom, _, Out, _, Source, Variables), Clause0, Clause) :-
    Clause0 = clause(Steps0, Numbers, Unknown0, Outputs0, Loose0, _, Anchored0, Islands0),
    (   Source = literal(_, _, _, traits(_, Traits))
    ->  Unknown is Unknown0 /\ \Out,
        Outputs is Outputs0 \/ Out,
        (   ( Method == whole ; Anchored0 == -1 ; getbit(Variables, 0) =:= 1 )
        ->  Clause = clause([step(Atom, Variables, Outputs)|Steps0], [Number|Numbers],
                            Unknown, Outputs, Outputs, Outputs, -1, [])
        ;   New is Out /\ Unknown0,
            (   Variables /\ Loose0 =:= 0
            ->  Own = New,
                Steps = Steps0,
                (   memberchk(functional, Traits)
                ->  Loose = Loose0
                ;   Loose is Loose0 \/ New
                )
            ;   Loose is Loose0 \/ New,
                Shared is Variables /\ Loose,
                join(Steps0, Shared, Shared, Own, Steps)
            ),
            Reach is Own \/ 1,
            link(Islands0, Variables, Anchored0, Anchored, Islands),
            Clause = clause([step(Atom, Variables, Own)|Steps], [Number|Numbers],
                            Unknown, Outputs, Loose, Reach, Anchored, Islands)
        )
    ;   Method == whole
    ->  Clause = clause([], [], Unknown0, 0, 0, 0, -1, [])
    ;   Clause = Clause0
    ).

%   The variables Linked absorb every island that they touch, and then are anchored
%   or an island themselves.

link([], Linked, Anchored0, Anchored, Islands) :-
    (   Linked /\ Anchored0 =:= 0
    ->  Anchored = Anchored0,
        Islands = [Linked]
    ;   Anchored is Anchored0 \/ Linked,
        Islands = []
    ).
link([Island|Others], Linked0, Anchored0, Anchored, Islands) :-
    (   Island /\ Linked0 =:= 0
    ->  Islands = [Island|Rest],
        link(Others, Linked0, Anchored0, Anchored, Rest)
    ;   Linked is Linked0 \/ Island,
        link(Others, Linked, Anchored0, Anchored, Islands)
    ).

%   All literals that are linked by loose variables get the same Reach.

join([], _, Reach, Reach, []).
join([Step0|Steps0], Own, Reach0, Reach, [Step|Steps]) :-
    Step0 = step(Atom, Variables, Other),
    (   Other /\ Own =:= 0
    ->  Step = Step0,
        join(Steps0, Own, Reach0, Reach, Steps)
    ;   Step = step(Atom, Variables, Reach),
        Reach1 is Reach0 \/ Other,
        join(Steps0, Own, Reach1, Reach, Steps)
    ).

%!  clause_atoms(+Clause, +Literal, -Atoms:list) is det.
%
%   Atoms is the body of Clause with Literal added.

clause_atoms(Clause, body_literal(_, Atom, _, _, _, Source, _), Atoms) :-
    arg(1, Clause, Steps),
    (   Source == head
    ->  Atoms = []
    ;   all_atoms(Steps, [Atom], Atoms)
    ).

all_atoms([], Atoms, Atoms).
all_atoms([step(Atom, _, _)|Steps], Atoms0, Atoms) :-
    all_atoms(Steps, [Atom|Atoms0], Atoms).

%!  relevant_atoms(+Clause, +Literal, -Atoms:list) is det.
%
%   As clause_atoms/3, without the literals that cannot affect Literal. A
%   conjunction stays one, since it takes a level of the depth bound.

relevant_atoms(clause(Steps, _, _, _, _, _, _, _), body_literal(_, Atom, _, _, _, _, Variables),
               Atoms) :-
    needed_atoms(Steps, Variables, [Atom], Found),
    (   Found = [_],
        Steps \== []
    ->  Atoms = [true|Found]
    ;   Atoms = Found
    ).

needed_atoms([], _, Atoms, Atoms).
needed_atoms([step(Atom, Variables, Reach)|Steps], Needed, Atoms0, Atoms) :-
    (   Reach /\ Needed =:= 0
    ->  needed_atoms(Steps, Needed, Atoms0, Atoms)
    ;   More is Needed \/ Variables,
        needed_atoms(Steps, More, [Atom|Atoms0], Atoms)
    ).

%!  atoms_clause(+Head, +Atoms:list, -Clause) is det.

atoms_clause(Head, [], Clause) =>
    Clause = Head.
atoms_clause(Head, [Atom|Atoms], Clause) =>
    Clause = (Head :- Body),
    joined(Atoms, Atom, Body).

joined([], Atom, Atom).
joined([Next|Atoms], Atom, (Atom, Body)) :-
    joined(Atoms, Next, Body).
