:- module(prolog_mr_lattice,
          [ lattice_start/6             % +Task, +Seed, +Pos, -Operator, -Criteria, -Roots
          ]).
:- use_module(library(apply), [convlist/3, foldl/4, maplist/3]).
:- use_module(library(lists), [append/3]).
:- use_module('../acceptance', [new_criteria/4]).
:- use_module('../bottom', [seed_bottom/3]).
:- use_module('../refinement',
              [atoms_clause/3, body_literal_data/3, bottom_lattice/3, dependents/3]).
:- use_module('../task', [task_neg/2, task_setting/3]).
:- use_module('../../coverage/plain', [clause_literals/3]).
:- use_module(children, [child_data/3, make_child/2, set_child_fields/3]).
:- use_module(covers, [common_negatives/3, reference_positives/3, task_cover/6]).
:- use_module(lazy, [is_lazy/1, lazy_literals/5]).

:- public children/5.

/** <module> The default refinement operator, for the general search

The children are those that search.pl describes. The form of a clause is

    form(Last, Numbers, Unknown, Outputs, Distance)

with its last literal, the numbers of all its literals, and masks of the
variables that cannot be inputs yet and that some literal has as an output. It
takes at least Distance more literals to supply the head's outputs.
*/

%!  lattice_start(+Task, +Seed, +Pos, -Operator, -Criteria, -Roots:list) is semidet.
%
%   The only root is the bare head. Fails if there is nothing to search.

lattice_start(Task, Seed, Left, prolog_mr_lattice:children(Operator), Criteria, [Root]) :-
    seed_bottom(Task, Seed, Bottom),
    bottom_lattice(Bottom, Lattice, root(Head, Literal, Bare, Wanted)),
    Bare = clause(_, _, Unknown, _, _, _, _, _),
    task_neg(Task, AllNeg),
    reference_positives(Task, Left, Reference),
    task_cover(Task, pos, Head, Reference, inf, Pos),
    task_cover(Task, neg, Head, AllNeg, inf, Neg),
    new_criteria(Task, Wanted, Pos-Neg, Criteria),
    Operator = lattice(Task, Lattice, Wanted),
    Bottom = bottom(Source, _, _, _),
    distance(Source, Distance),
    Form = form(Literal, [], Unknown, 0, Distance),
    new_child(Operator, Head, 1, Form, unknown, Left-AllNeg, Root).

children(Operator, Node, Siblings, _, Children) :-
    Operator = lattice(Task, Lattice, _),
    Node = node(form(Last, _, _, _, _), _, _, _, Parent),
    dependents(Lattice, Last, Dependents),
    foldl(dependent_additions(Operator, Node), Dependents, Additions, Later),
    convlist(sibling_addition(Operator, Node), Siblings, Later),
    convlist(extended(Operator, Node), Additions, Extended),
    (   task_setting(Task, earlier_features, _)
    ->  copy_term(Parent, Shared),
        maplist(detached(Parent, Shared), Extended, Children)
    ;   Children = Extended
    ).

%   features.pl may bind variables of a child, which only its siblings must see.

detached(Parent, Shared, Child0, Child) :-
    child_data(clause, Child0, Clause),
    copy_term(Parent-Clause, Shared-Copy),
    set_child_fields([clause(Copy), original(Clause)], Child0, Child).

%   An addition is addition(Literal, Cover, Pos-Neg), as in children.pl.

dependent_additions(lattice(Task, _, _), Node, Literal, Additions, Tail) :-
    Node = node(form(_, Numbers, Unknown, _, _), Pos, Neg, _, Clause),
    body_literal_data(number, Literal, Number),
    body_literal_data(inputs, Literal, In),
    (   ( In /\ Unknown =\= 0 ; memberchk(Number, Numbers) )
    ->  Literals = []
    ;   is_lazy(Literal)
    ->  lazy_literals(Task, Clause, Pos-Neg, Literal, Literals)
    ;   Literals = [Literal]
    ),
    foldl(unproved(Pos-Neg), Literals, Additions, Tail).

unproved(Cover, Literal, [addition(Literal, unknown, Cover)|Tail], Tail).

%   A lazy sibling is computed anew, and counts only if that gives one literal.

sibling_addition(lattice(Task, _, _), Node, _-Sibling, addition(Literal, Cover, Pos-Neg)) :-
    Node = node(form(Last, _, _, Outputs, _), Pos0, Neg0, _, Clause),
    Sibling = node(form(Given, _, _, _, _), SiblingPos, SiblingNeg, _, _),
    body_literal_data(number, Given, Number),
    body_literal_data(inputs, Given, In),
    body_literal_data(outputs, Given, Out),
    body_literal_data(outputs, Last, LastOut),
    \+ ( Number > 0, In /\ LastOut =\= 0 ),     % It was a dependent.
    (   is_lazy(Given)
    ->  lazy_literals(Task, Clause, Pos0-Neg0, Given, [Literal]),
        Pos-Neg = Pos0-Neg0
    ;   Literal = Given,
        Pos is Pos0 /\ SiblingPos,
        common_negatives(Neg0, SiblingNeg, Neg)
    ),
    (   (In \/ Out) /\ Outputs =:= 0
    ->  Cover = known
    ;   Cover = unknown
    ).

extended(Operator, Node, addition(Literal, Cover, Examples), Child) :-
    Node = node(form(_, Numbers, Unknown0, Outputs0, Distance0), _, _, Length0, Parent),
    body_literal_data(number, Literal, Number),
    body_literal_data(atom, Literal, Atom),
    body_literal_data(outputs, Literal, Out),
    body_literal_data(weight, Literal, Weight),
    clause_literals(Parent, Head, Atoms0),
    append(Atoms0, [Atom], Atoms),
    atoms_clause(Head, Atoms, Clause),
    Operator = lattice(Task, _, _),
    \+ repeats_by_equality(Task, Head, Atoms0, Atom),
    Length is Length0 + Weight,
    Unknown is Unknown0 /\ \Out,
    Outputs is Outputs0 \/ Out,
    body_literal_data(source, Literal, Source),
    distance(Source, Own),
    Distance is min(Distance0, Own),
    Form = form(Literal, [Number|Numbers], Unknown, Outputs, Distance),
    new_child(Operator, Clause, Length, Form, Cover, Examples, Child).

distance(literal(_, _, _, traits(_, Traits)), Distance) :-
    (   memberchk(distance(Known), Traits)
    ->  Distance = Known
    ;   Distance = 0
    ).

%   With split variables, the equalities of a clause can make a literal a repeat.

repeats_by_equality(Task, Head, Atoms, Atom) :-
    task_setting(Task, splitvars, true),
    task_setting(Task, search, bf),
    Atom \= (_ = _),
    repeats([Head|Atoms], Atom).

repeats([Earlier|Atoms], Atom) :-
    (   Earlier == Atom
    ->  true
    ;   (   Earlier = (Left = Right)
        ->  Left = Right
        ;   true
        ),
        repeats(Atoms, Atom)
    ).

new_child(lattice(Task, _, Wanted), Clause, Length, Form, Cover, Pos-Neg, Child) :-
    Form = form(_, _, Unknown, _, Distance),
    task_setting(Task, clauselength, Longest),
    Length + Distance =< Longest,
    truth(Wanted /\ Unknown =:= 0, Complete),
    truth(Length < Longest, Refinable),
    make_child([ clause(Clause), length(Length), pos(Pos), neg(Neg), cover(Cover),
                 complete(Complete), refinable(Refinable), form(Form) ], Child).

truth(Test, Boolean) :-
    (   call(Test)
    ->  Boolean = true
    ;   Boolean = false
    ).
