:- module(prolog_mr_mode_refinement,
          [ mode_refinement/5           % +Task, +Criteria, +Example, +Clause, -Refined
          ]).
:- use_module(library(apply), [foldl/4, maplist/2]).
:- use_module(library(lists), [append/3, member/2, reverse/2]).
:- use_module(library(solution_sequences), [distinct/2]).
:- use_module('../acceptance', [pruned/2]).
:- use_module('../modes', [template_places/3]).
:- use_module('../refinement', [atoms_clause/3]).
:- use_module('../task', [task_language/2, task_module/2, task_setting/3]).
:- use_module('../../coverage/plain', [clause_literals/3]).
:- use_module('../../problem/vocabulary', [declaration/2]).

/** <module> The clauses that the modes allow, for `refine=auto`
*/

%!  mode_refinement(+Task, +Criteria, +Example, +Clause, -Refined) is nondet.
%
%   Refined is Clause with up to `lookahead` more literals. The first literal of
%   the clause `false` is a head.

mode_refinement(Task, Criteria, Example, Clause, Refined) :-
    task_setting(Task, lookahead, Steps),
    steps(Steps, step(Task, Criteria, Example), Clause, Refined).

steps(Steps, Step, Clause, Refined) :-
    (   Steps > 1
    ->  Fewer is Steps - 1,
        steps(Fewer, Step, Clause, Between),
        (   Refined = Between
        ;   call(Step, Between, Refined)
        )
    ;   call(Step, Clause, Refined)
    ).

%   Aleph offers the heads of the seed's predicate first, and then all heads.

step(Task, _, Example, false, Head) =>
    task_language(Task, Language),
    (   functor(Example, Name, Arity)
    ;   true
    ),
    member(head(Mode, _), Language),
    mode_template(Mode, Template),
    functor(Template, Name, Arity),
    open_places(Template, Head, Places),
    maplist(constant(Task), Places).
step(Task, Criteria, _, Clause, Refined) =>
    clause_literals(Clause, Head, Atoms),
    length([Head|Atoms], Length),
    task_setting(Task, clauselength, Longest),
    Length < Longest,
    task_language(Task, Language),
    once(( member(head(HeadMode, Modes), Language),
           typed_places(HeadMode, Head, _)
         )),
    known_variables(HeadMode, Modes, Head, Atoms, Known),
    member(Mode, Modes),
    offered(Task, Mode, Template),
    open_places(Template, Atom, Places),
    maplist(constant(Task), Places),
    maplist(input(Known), Places),
    maplist(output(Known), Places),
    \+ ( member(Earlier, [Head|Atoms]), Earlier == Atom ),
    append(Atoms, [Atom], Longer),
    atoms_clause(Head, Longer, Refined),
    \+ pruned(Criteria, Refined).

%   Aleph offers a body mode once for each declaration that has its template.

offered(Task, Mode, Template) :-
    mode_template(Mode, Template),
    task_module(Task, Module),
    distinct(Recall, declaration(Module, mode(_, Recall, Template))).

%   The first place varies fastest.

open_places(Template, Atom, LastFirst) :-
    template_places(Template, Atom, Places),
    reverse(Places, LastFirst).

mode_template(mode(_, _, _, _, traits(Template-_, _)), Template).

typed_places(Mode, Atom, Places) :-
    mode_template(Mode, Template),
    template_places(Template, General, Places),
    subsumes_term(General, Atom),
    General = Atom.

%   Known has Type-Variable for the variables of a clause, in order.

known_variables(HeadMode, Modes, Head, Atoms, Known) :-
    typed_places(HeadMode, Head, HeadPlaces),
    foldl(atom_places(Modes), Atoms, BodyPlaces, []),
    append(HeadPlaces, BodyPlaces, Places),
    foldl(add_variable, Places, [], Known).

atom_places(Modes, Atom, Places, Tail) :-
    foldl(mode_places(Atom), Modes, Places, Tail).

mode_places(Atom, Mode, Places, Tail) :-
    (   typed_places(Mode, Atom, Own)
    ->  append(Own, Tail, Places)
    ;   Places = Tail
    ).

add_variable(place(_, Type, Variable), Known0, Known) :-
    (   var(Variable),
        \+ ( member(Other, Known0), Other == Type-Variable )
    ->  append(Known0, [Type-Variable], Known)
    ;   Known = Known0
    ).

constant(Task, place(constant, Type, Value)) =>
    task_module(Task, Module),
    call(Module:Type, Value).
constant(_, _) => true.

input(Known, place(input, Type, Variable)) =>
    member(Type-Variable, Known).
input(_, _) => true.

output(Known, place(output, Type, Variable)) =>
    (   member(Type-Variable, Known)
    ;   true
    ).
output(_, _) => true.
