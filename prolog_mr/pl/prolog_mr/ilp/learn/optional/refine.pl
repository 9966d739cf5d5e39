:- module(prolog_mr_refine,
          [ refine_start/6              % +Task, +Seed, +Pos, -Operator, -Criteria, -Roots
          ]).
:- use_module(library(apply), [exclude/3, foldl/4, maplist/3]).
:- use_module(library(lists), [member/2, select/3]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module('../acceptance', [new_criteria/4]).
:- use_module('../bottom', [ranked_bottom/4, seed_example/3]).
:- use_module('../refinement', [atoms_clause/3, bottom_lattice/3]).
:- use_module('../task', [task_module/2, task_neg/2, task_setting/3]).
:- use_module('../../coverage/plain', [clause_literals/3]).
:- use_module('../../problem/vocabulary', [publish/2]).
:- use_module(children, [make_child/2]).
:- autoload(growing_bottom, [grown_instance/5, new_growing_bottom/3]).
:- autoload(mode_refinement, [mode_refinement/5]).

:- public children/5.

/** <module> Refinement by the problem's refine/2, or by its modes

The first clauses are the refinements of `false`. Unless `construct_bottom` is
`false`, a refinement counts once for each way in which its literals match
different literals of the bottom clause, and takes their form. The bottom clause
is `none`, growing(Bottom) as in growing_bottom.pl, or bottom(Atoms) with the head
first. As in Aleph, a literal of that one matches nothing if a variable lies
inside one of its arguments.
*/

%!  refine_start(+Task, +Seed, +Pos, -Operator, -Criteria, -Roots:list) is semidet.

refine_start(Task, Seed, Pos, prolog_mr_refine:children(Operator), Criteria, Roots) :-
    seed_example(Task, Seed, Example),
    publish(seed, Example),
    bottom(Task, Seed, Bottom),
    task_neg(Task, Neg),
    Operator = refine(Task, Example, Bottom, Criteria, Pos-Neg),
    task_setting(Task, nodes, Nodes),
    Room is ceiling(min(max(Nodes, 1), 1.0e15)),
    new_criteria(Task, 0, Pos-Neg, Criteria),
    children(Operator, node(_, Pos, Neg, 0, false), [], Room, Roots).

bottom(Task, _, none) :-
    task_setting(Task, construct_bottom, false),
    !.
bottom(Task, Seed, growing(Bottom)) :-
    task_setting(Task, construct_bottom, reduction),
    !,
    new_growing_bottom(Task, Seed, Bottom).
bottom(Task, Seed, bottom([Head|Atoms])) :-
    ranked_bottom(Task, Seed, Bottom, Ranked),
    bottom_lattice(Bottom, _, _),       % This joins the variables of the literals.
    Bottom = bottom(literal(Head, _, _, _), _, _, _),
    exclude(structured, Ranked, Flat),
    maplist(arg(1), Flat, Atoms).

structured(literal(Atom, Inputs, Outputs, _)) :-
    ( member(_-Slot, Inputs) ; member(_-Slot, Outputs) ),
    \+ ( arg(_, Atom, Argument), Argument == Slot ).

%   The modes only add literals, but the problem's own refinements may cover more.

children(Operator, node(_, ParentPos, ParentNeg, _, Parent), _, Room, Children) :-
    Operator = refine(Task, _, _, _, All),
    (   task_setting(Task, refine, auto)
    ->  Pos-Neg = ParentPos-ParentNeg
    ;   Pos-Neg = All
    ),
    findall(Clause-Length, limit(Room, refinement(Operator, Parent, Clause, Length)), Found),
    maplist(new_child(Pos, Neg), Found, Children).

new_child(Pos, Neg, Clause-Length, Child) :-
    make_child([clause(Clause), length(Length), pos(Pos), neg(Neg)], Child).

%   A bare head is as long as a clause with one literal.

refinement(refine(Task, Example, Bottom, Criteria, _), Parent, Clause, Length) :-
    (   task_setting(Task, refine, auto)
    ->  mode_refinement(Task, Criteria, Example, Parent, Proposed)
    ;   task_module(Task, Module),
        user_refinement(Module, Parent, Proposed)
    ),
    clause_literals(Proposed, Head, Atoms),
    length(Atoms, Count),
    Length is 1 + max(1, Count),
    task_setting(Task, clauselength, Longest),
    Length =< Longest,
    matched(Bottom, Head, Atoms, Clause).

%   The one-file form spells the empty clause `aleph_false`.

user_refinement(Module, Parent, Proposed) :-
    (   Module:refine(Parent, Proposed)
    *-> true
    ;   Parent == false,
        Module:refine(aleph_false, Proposed)
    ).

matched(none, Head, Atoms, Clause) :-
    atoms_clause(Head, Atoms, Clause).
matched(growing(Bottom), Head0, Atoms0, Clause) :-
    grown_instance(Bottom, Head0, Atoms0, Head, Atoms),
    atoms_clause(Head, Atoms, Clause).
matched(bottom(Specific), Head, Atoms, Clause) :-
    foldl(matching_atom, [Head|Atoms], Specific-[], _),
    atoms_clause(Head, Atoms, Clause).

matching_atom(Atom, Unused0-Done0, Unused-Done) :-
    select(Specific, Unused0, Unused),
    subsumes(Atom, Specific, Done0, Done).

%   General becomes Specific. The variables of the terms Done are the bottom
%   clause's already, and so must stay as they are.

subsumes(General, Specific, Done, [Specific|Done]) :-
    subsumes_term(General-Done, Specific-Done),
    General = Specific.
