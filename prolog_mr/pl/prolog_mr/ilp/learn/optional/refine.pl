:- module(prolog_mr_refine,
          [ refine_start/6              % +Task, +Seed, +Pos, -Operator, -Criteria, -Roots
          ]).
:- use_module(library(apply), [convlist/3, foldl/4, maplist/3]).
:- use_module(library(lists), [append/3, select/3]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module('../acceptance', [new_criteria/4]).
:- use_module('../bottom', [ranked_bottom/4, seed_example/3]).
:- use_module('../modes', [flat_template/1, template_mode/5]).
:- use_module('../refinement', [atoms_clause/3, bottom_lattice/3]).
:- use_module('../task', [task_module/2, task_neg/2, task_setting/3]).
:- use_module('../../coverage/plain', [clause_literals/3]).
:- use_module('../../problem/vocabulary', [declaration/2, publish/2]).
:- use_module(children, [make_child/2]).
:- use_module(covers, [reference_positives/3, task_cover/6]).
:- autoload(growing_bottom, [grown_atoms/3, new_growing_bottom/3]).
:- autoload(lazy, [lazy_atoms/6]).
:- autoload(mode_refinement, [mode_refinement/5]).

:- public children/5.

/** <module> Refinement by the problem's refine/2, or by its modes

The first clauses are the refinements of `false`. Unless `construct_bottom` is
`false`, a refinement counts once for each way in which its literals match
different literals of the bottom clause, and takes their form. The bottom clause
is `none`, growing(Bottom) as in growing_bottom.pl, or bottom(Atoms) by rank.
As in Aleph, a body literal of that one matches nothing if a variable lies
inside one of its arguments.
*/

%!  refine_start(+Task, +Seed, +Pos, -Operator, -Criteria, -Roots:list) is semidet.

refine_start(Task, Seed, Pos, prolog_mr_refine:children(Operator), Criteria, Roots) :-
    seed_example(Task, Seed, Example),
    publish(seed, Example),
    bottom(Task, Seed, Bottom),
    task_neg(Task, Neg),
    trie_new(Met),
    reference_positives(Task, Pos, Reference),
    Operator = refine(Task, Example, Bottom, Criteria, Reference-Neg, Met),
    task_setting(Task, nodes, Nodes),
    Room is ceiling(min(max(Nodes, 1), 1.0e15)),
    new_criteria(Task, 0, Reference-Neg, Criteria),
    children(Operator, node(_, Pos, Neg, 0, false), [], Room, Roots).

bottom(Task, _, none) :-
    task_setting(Task, construct_bottom, false),
    !.
bottom(Task, Seed, growing(Bottom)) :-
    task_setting(Task, construct_bottom, reduction),
    !,
    new_growing_bottom(Task, Seed, Bottom).
bottom(Task, Seed, bottom(Atoms)) :-
    ranked_bottom(Task, Seed, Bottom, Ranked),
    bottom_lattice(Bottom, _, _),       % This joins the variables of the literals.
    Bottom = bottom(Head, _, _, _),
    convlist(flat_atom(Head), Ranked, Atoms).

flat_atom(Head, Literal, Atom) :-
    Literal = literal(Atom, _, _, traits(Template-_, _)),
    once(( Literal == Head ; flat_template(Template) )).

%   The modes only add literals, but the problem's own refinements may cover more, and
%   so may a lazy literal's new constants. A cover that is not proved in full depends on
%   the examples that it starts from.

children(Operator, node(_, ParentPos, ParentNeg, _, Parent), _, Room, Children) :-
    Operator = refine(Task, _, _, _, All, _),
    (   (   Parent == false
        ;   task_setting(Task, refine, auto),
            task_setting(Task, lazy_negs, false),
            task_setting(Task, lazy_on_contradiction, false),
            \+ lazy(Task, _)
        )
    ->  Pos-Neg = ParentPos-ParentNeg
    ;   Pos-Neg = All
    ),
    findall(Clause-Length, limit(Room, refinement(Operator, Pos-Neg, Parent, Clause, Length)),
            Found),
    maplist(new_child(Operator, Pos-Neg), Found, Children).

%   With `caching`, the search drops a short clause that it has Met before.

new_child(refine(Task, _, _, _, All, Met), Pos-Neg, Clause-Length, Child) :-
    (   task_setting(Task, caching, true),
        task_setting(Task, cache_clauselength, Longest),
        Length =< Longest,
        \+ trie_insert(Met, Clause)
    ->  Child = dropped
    ;   head_criteria(Task, All, Clause, Criteria),
        make_child([clause(Clause), length(Length), pos(Pos), neg(Neg), criteria(Criteria)], Child)
    ).

%   `minposfrac` and `wracc` are relative to what the clause's own head covers.

head_criteria(Task, AllPos-AllNeg, Clause, Criteria) :-
    (   (   task_setting(Task, evalfn, wracc)
        ;   task_setting(Task, minposfrac, Fraction),
            Fraction > 0
        )
    ->  clause_literals(Clause, Head, _),
        task_cover(Task, pos, Head, AllPos, inf, Pos),
        task_cover(Task, neg, Head, AllNeg, inf, Neg),
        new_criteria(Task, 0, Pos-Neg, Criteria)
    ;   Criteria = usual
    ).

%   A bare head is as long as a clause with one literal.

refinement(refine(Task, Example, Bottom, Criteria, _, _), Cover, Parent, Clause, Length) :-
    (   task_setting(Task, refine, auto)
    ->  mode_refinement(Task, Criteria, Example, Parent, Proposed)
    ;   task_module(Task, Module),
        user_refinement(Module, Parent, Proposed)
    ),
    clause_literals(Proposed, _, Atoms),
    length(Atoms, Count),
    Length is 1 + max(1, Count),
    task_setting(Task, clauselength, Longest),
    Length =< Longest,
    matched(Bottom, Proposed, Matched),
    (   lazy(Task, _),
        evaluated(Task, Bottom, Cover, Matched, Evaluated)
    ->  Clause = Evaluated
    ;   Clause = Matched
    ).

lazy(Task, Indicator) :-
    task_module(Task, Module),
    declaration(Module, lazy_evaluate(Indicator)).

%   The lazy literals of a clause get new constants, if each has exactly one choice.
%   Without a bottom clause no recall limits the choices, and a bare head gets a body.

evaluated(Task, Bottom, Cover, Clause0, Clause) :-
    clause_literals(Clause0, Head, Atoms0),
    foldl(evaluated_atom(Task, Bottom, Cover, Head), Atoms0, [], Atoms),
    (   Bottom-Atoms == none-[]
    ->  Clause = (Head :- true)
    ;   atoms_clause(Head, Atoms, Clause)
    ).

evaluated_atom(Task, Bottom, Cover, Head, Atom0, Before, Atoms) :-
    functor(Atom0, Name, Arity),
    (   lazy(Task, Name/Arity)
    ->  task_module(Task, Module),
        once(( declaration(Module, mode(body, Declared, Template)),
               template_mode(Template, _, Atom0, Inputs, Outputs)
             )),
        (   Bottom == none
        ->  Recall = (*)
        ;   Recall = Declared
        ),
        append(Inputs, Outputs, Places),
        maplist(arg(3), Places, Variables),
        atoms_clause(Head, Before, Prefix),
        lazy_atoms(Task, Prefix, Cover, Template-Recall, Variables, [Atom])
    ;   Atom = Atom0
    ),
    append(Before, [Atom], Atoms).

%   The one-file form spells the empty clause `aleph_false`.

user_refinement(Module, Parent, Proposed) :-
    (   Module:refine(Parent, Proposed)
    *-> true
    ;   Parent == false,
        Module:refine(aleph_false, Proposed)
    ).

matched(none, Clause, Clause).
matched(growing(Bottom), Proposed, Clause) :-
    grown_atoms(Bottom, Proposed, Specific),
    matched(bottom(Specific), Proposed, Clause).
matched(bottom(Specific), Proposed, Clause) :-
    clause_literals(Proposed, Head, Atoms),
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
