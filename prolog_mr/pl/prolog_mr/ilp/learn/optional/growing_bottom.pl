:- module(prolog_mr_growing_bottom,
          [ new_growing_bottom/3,       % +Task, +Seed, -Bottom
            grown_atoms/3               % +Bottom, +Clause, -Atoms
          ]).
:- use_module(library(apply), [convlist/3, foldl/4, foldl/5, maplist/3, partition/4]).
:- use_module(library(lists), [append/3, list_to_set/2, member/2]).
:- use_module(library(occurs), [contains_var/2]).
:- use_module('../bottom', [seed_example/3, with_other_seeds/3]).
:- use_module('../modes', [flat_template/1, template_places/3]).
:- use_module('../saturation', [bounded_solution/2]).
:- use_module('../task', [task_depth/2, task_module/2]).
:- use_module('../../coverage/plain', [clause_literals/3]).
:- use_module('../../problem/vocabulary', [declaration/2]).

/** <module> A bottom clause that grows during the search, for `construct_bottom=reduction`

Each proposed clause is run on the seed, and the literals of its proofs join the
bottom clause. Neither `i` nor a mode's recall limits them.

What has grown outlives backtracking, as grown(Terms, Literals). Terms has
term(Type, Value, Variable), latest first. Literals has

    literal(Number, Atom, Template, Supplied)

in the order in which they are matched, where Supplied are the variables that the
literal makes available. A new literal goes last, and brings those that supply its
inputs to the front. The trie Seen has the instances that have been taken in.
*/

%!  new_growing_bottom(+Task, +Seed, -Bottom) is semidet.
%
%   Fails if no head mode fits the seed.

new_growing_bottom(Task, Seed, growing(Task, Seed, Seen, Grown)) :-
    seed_example(Task, Seed, Example),
    trie_new(Seen),
    findall(Instance, instance(Task, head, Example, Instance), Heads),
    Heads \== [],
    foldl(take_in(Seen), Heads, grown([], []), Grown).

instance(Task, Place, Atom, instance(Place, Template, Places)) :-
    task_module(Task, Module),
    declaration(Module, mode(Place, _, Template)),
    template_places(Template, Atom, Places).

%!  grown_atoms(+Bottom, +Clause, -Atoms:list) is semidet.
%
%   Atoms are the bottom clause's, once it has grown by the proofs of Clause. Fails if
%   the head of Clause does not fit the seed.

grown_atoms(Bottom, Clause, Atoms) :-
    Bottom = growing(Task, Seed, Seen, Grown0),
    seed_example(Task, Seed, Example),
    clause_literals(Clause, Head, Body),
    \+ Head \= Example,
    with_other_seeds(Task, Seed,
                     findall(Instance,
                             ( Head = Example,
                               proved_instance(Task, Body, Instance),
                               \+ trie_lookup(Seen, Instance, _)
                             ),
                             Instances)),
    (   Instances == []
    ->  true
    ;   foldl(take_in(Seen), Instances, Grown0, Grown),
        nb_setarg(4, Bottom, Grown)
    ),
    arg(4, Bottom, grown(_, Literals)),
    convlist(flat_atom, Literals, Atoms).

proved_instance(Task, Body, Instance) :-
    task_module(Task, Module),
    task_depth(Task, Depth),
    foldl(proved(Module), Body, Depth, _),
    member(Atom, Body),
    instance(Task, body, Atom, Instance).

proved(Module, Atom, Depth, Depth) :-
    bounded_solution(Module:Atom, Depth).

flat_atom(literal(_, Atom, Template, _), Atom) :-
    flat_template(Template).

%   An instance with an input that nothing has returned yet is tried again later.

take_in(Seen, Instance, grown(Terms0, Literals0), grown(Terms, Literals)) :-
    copy_term(Instance, instance(Place, Template, Places)),
    memberchk(Place-Needed-Supplied, [body-input-output, head-output-input]),
    foldl(note_term(Place), Places, Terms0, Terms),
    template_places(Template, Atom, Slots),
    (   maplist(fill_slot(Terms), Places, Slots),
        trie_insert(Seen, Instance, true),
        \+ ( member(literal(_, Known, Same, _), Literals0), Known-Same == Atom-Template )
    ->  variables(Needed, Slots, Inputs),
        variables(Supplied, Slots, Outputs),
        foldl(suppliers_first, Inputs, Literals0, Reordered),
        length(Literals0, Number),
        append(Reordered, [literal(Number, Atom, Template, Outputs)], Literals)
    ;   Literals = Literals0
    ).

note_term(Place, place(Role, Type, Value), Terms0, Terms) :-
    (   ( Place-Role == body-input ; term_variable(Terms0, Type, Value, _) )
    ->  Terms = Terms0
    ;   Terms = [term(Type, Value, _)|Terms0]
    ).

fill_slot(_, place(constant, _, Value), place(_, _, Slot)) => Slot = Value.
fill_slot(Terms, place(_, Type, Value), place(_, _, Slot)) =>
    term_variable(Terms, Type, Value, Slot).

term_variable(Terms, Type, Value, Variable) :-
    member(term(Type, Known, Variable), Terms),
    copy_term(Known, Value),
    !.

variables(Role, Slots, Variables) :-
    convlist(slot(Role), Slots, Repeated),
    list_to_set(Repeated, Variables).

slot(Role, place(Role, _, Slot), Slot).

suppliers_first(Variable, Literals0, Literals) :-
    partition(supplies(Variable), Literals0, Suppliers, Others),
    sort(1, @>=, Suppliers, LatestFirst),
    append(LatestFirst, Others, Literals).

supplies(Variable, literal(_, _, _, Supplied)) :-
    contains_var(Variable, Supplied).
