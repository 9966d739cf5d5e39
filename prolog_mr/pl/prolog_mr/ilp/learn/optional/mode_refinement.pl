:- module(prolog_mr_mode_refinement,
          [ mode_refinement/5           % +Task, +Criteria, +Example, +Clause, -Refined
          ]).
:- use_module(library(apply), [convlist/3, foldl/4, include/3, maplist/2, maplist/3]).
:- use_module(library(lists), [append/3, member/2, nth1/3, reverse/2]).
:- use_module(library(pairs), [map_list_to_pairs/3, pairs_values/2]).
:- use_module(library(solution_sequences), [distinct/2]).
:- use_module(library(terms), [same_functor/2]).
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
    findall(Clause-Known, known_terms(Task, Head, Atoms, Known), Readings),
    offered(Task, Head, Atom, Places),
    outputs(Places, Task, Atom, Outputs),
    member(Clause-Known, Readings),
    maplist(constant(Task), Places),
    maplist(input(Known), Places),
    maplist(output(Known), Outputs),
    \+ ( member(Earlier, [Head|Atoms]), Earlier == Atom ),
    append(Atoms, [Atom], Longer),
    atoms_clause(Head, Longer, Refined),
    \+ pruned(Criteria, Refined).

%   Body modes whose literals unify all take the shape of the first. Aleph offers each
%   once for every declaration that has its template.

offered(Task, Head, Atom, Places) :-
    task_language(Task, Language),
    once(( member(head(HeadMode, Modes), Language),
           mode_template(HeadMode, HeadTemplate),
           same_functor(HeadTemplate, Head)
         )),
    maplist(mode_template, Modes, Templates),
    append(Before, [First|_], Templates),
    template_places(First, Atom, _),
    \+ ( member(Other, Before), template_places(Other, Atom, _) ),
    member(Template, Templates),
    task_module(Task, Module),
    distinct(Recall, declaration(Module, mode(_, Recall, Template))),
    open_places(Template, Atom, Places).

%   The first place varies fastest.

open_places(Template, Atom, LastFirst) :-
    template_places(Template, Atom, Places),
    reverse(Places, LastFirst).

mode_template(mode(_, _, _, _, traits(Template-_, _)), Template).

%   Known has Term-Type for what the next literal may use: the variables of the clause
%   in order, and then any constants that one of its modes takes for outputs. There is
%   a solution for each way to read the clause by its modes.

known_terms(Task, Head, Atoms, Known) :-
    reading(Task, Head, Inputs, Outputs),
    append(Inputs, Outputs, Given),
    foldl(linked(Task), Atoms, Given, Typed),
    term_variables(Head-Atoms, Variables),
    map_list_to_pairs(age(Variables), Typed, Keyed),
    sort(Keyed, Sorted),
    pairs_values(Sorted, Known).

linked(Task, Atom, Typed0, Typed) :-
    reading(Task, Atom, Inputs, Outputs),
    forall(member(Input, Inputs), ( member(Other, Typed0), Other == Input )),
    \+ ( member(Term-Type, Outputs),
         member(Same-OtherType, Typed0),
         Same == Term,
         OtherType \== Type
       ),
    append(Typed0, Outputs, Typed).

age(Variables, Term-_, Age) :-
    (   nth1(Place, Variables, Variable),
        Variable == Term
    ->  Age = Place
    ;   Age = constant
    ).

%   Modes with the same types of inputs and of outputs count as one reading.

reading(Task, Atom, Inputs, Outputs) :-
    distinct(InTypes-OutTypes,
             ( mode_places(Task, Atom, Places),
               convlist(typed(input), Places, Inputs),
               convlist(typed(output), Places, Outputs),
               pairs_values(Inputs, InTypes),
               pairs_values(Outputs, OutTypes)
             )).

mode_places(Task, Atom, Places) :-
    task_module(Task, Module),
    member(Place, [body, head]),
    same_functor(Atom, Template),
    declaration(Module, mode(Place, _, Template)),
    template_places(Template, Atom, Places).

typed(Role, place(Role, Type, Term), Term-Type).

constant(Task, place(constant, Type, Value)) =>
    task_module(Task, Module),
    call(Module:Type, Value).
constant(_, _) => true.

input(Known, place(input, Type, Variable)) =>
    member(Variable-Type, Known).
input(_, _) => true.

%   An output is a known term, a new variable, or one of its Twins: the earlier places
%   that some mode has as outputs of that type.

outputs([], _, _, []).
outputs([place(Role, Type, Variable)|Earlier], Task, Atom, Outputs) :-
    (   Role == output
    ->  reverse(Earlier, Places),
        maplist(arg(3), Places, Slots),
        include(returns(Task, Atom, Type), Slots, Twins),
        Outputs = [output(Type, Variable, Twins)|Others]
    ;   Outputs = Others
    ),
    outputs(Earlier, Task, Atom, Others).

returns(Task, Atom, Type, Slot) :-
    \+ \+ ( mode_places(Task, Atom, Places),
            member(place(output, Type, Other), Places),
            Other == Slot
          ).

output(Known, output(Type, Variable, Twins)) :-
    (   member(Variable-Type, Known)
    ;   true
    ;   member(Variable, Twins)
    ).
