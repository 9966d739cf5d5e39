:- module(prolog_mr_growing_bottom,
          [ new_growing_bottom/3,       % +Task, +Seed, -Bottom
            grown_instance/5            % +Bottom, +Head0, +Atoms0, -Head, -Atoms
          ]).
:- use_module(library(apply), [foldl/5]).
:- use_module(library(lists), [max_member/2, member/2]).
:- use_module(library(pairs), [pairs_values/2]).
:- use_module('../bottom', [seed_example/3, with_other_seeds/3]).
:- use_module('../modes', [template_places/3]).
:- use_module('../saturation', [bounded_solution/2]).
:- use_module('../task', [task_depth/2, task_module/2]).
:- use_module('../../problem/vocabulary', [declaration/2]).

/** <module> A bottom clause that grows during the search, for `construct_bottom=reduction`

Each proposed clause is run on the seed, and the literals that succeed join the
bottom clause. Neither `i` nor a mode's recall limits them.

The bottom clause is a trie, which outlives backtracking. It maps `size` to the
number of literals, literal(Instance, Template) to the number of one, and
used(Type, Term) to the number of the latest that takes Term as an input.
*/

%!  new_growing_bottom(+Task, +Seed, -Bottom) is semidet.
%
%   Fails if no head mode fits the seed.

new_growing_bottom(Task, Seed, growing(Task, Seed, Example, Trie)) :-
    seed_example(Task, Seed, Example),
    task_module(Task, Module),
    once(fitting_mode(Module, head, Example, Template, _)),
    trie_new(Trie),
    trie_insert(Trie, size, 1),
    trie_insert(Trie, literal(Example, Template), 1).

fitting_mode(Module, Place, Instance, Template, Places) :-
    declaration(Module, mode(Place, _, Template)),
    template_places(Template, Instance, Places).

%!  grown_instance(+Bottom, +Head0, +Atoms0:list, -Head, -Atoms:list) is nondet.
%
%   Head and Atoms are different literals of the bottom clause that Head0 and
%   Atoms0 match, once it has grown by their solutions.

grown_instance(growing(Task, Seed, Example, Trie), Head0, Atoms0, Head, Atoms) :-
    with_other_seeds(Task, Seed, \+ ( Head0 = Example, grow(Atoms0, Task, Trie), fail )),
    foldl(matched(Trie), [Head0|Atoms0], [Head|Atoms], []-[], _).

grow([], _, _).
grow([Atom|Atoms], Task, Trie) :-
    task_module(Task, Module),
    task_depth(Task, Depth),
    bounded_solution(Module:Atom, Depth),
    forall(fitting_mode(Module, body, Atom, Template, Places), add(Trie, Atom, Template, Places)),
    grow(Atoms, Task, Trie).

add(Trie, Atom, Template, Places) :-
    (   trie_lookup(Trie, literal(Atom, Template), _)
    ->  true
    ;   trie_lookup(Trie, size, Size),
        Number is Size + 1,
        trie_update(Trie, size, Number),
        trie_insert(Trie, literal(Atom, Template), Number),
        forall(member(place(input, Type, Term), Places),
               trie_update(Trie, used(Type, Term), Number))
    ).

%   Literals are tried by rank, as in redundancy.pl. Variables has a
%   Type-Term-Variable for each term so far.

matched(Trie, Atom, General, Taken-Variables0, [Number|Taken]-Variables) :-
    findall(Rank-found(Atom, Template, Number),
            ( trie_gen(Trie, literal(Atom, Template), Number),
              \+ memberchk(Number, Taken),
              rank(Trie, Atom, Template, Number, Rank)
            ),
            Keyed),
    sort(1, @>=, Keyed, Sorted),
    pairs_values(Sorted, Found),
    member(found(Atom, Template, Number), Found),
    template_places(Template, Atom, Places),
    template_places(Template, General, Slots),
    foldl(generalised, Places, Slots, Variables0, Variables).

rank(Trie, Atom, Template, Number, Rank) :-
    template_places(Template, Atom, Places),
    Earlier is -Number,
    findall(Use-Number,
            ( member(place(output, Type, Term), Places),
              trie_lookup(Trie, used(Type, Term), Use),
              Use > Number
            ),
            Uses),
    max_member(Rank, [0-Earlier|Uses]).

generalised(place(Role, Type, Term), place(_, _, Slot), Variables0, Variables) :-
    (   Role == constant
    ->  Slot = Term,
        Variables = Variables0
    ;   memberchk(Type-Term-Slot, Variables0)
    ->  Variables = Variables0
    ;   Variables = [Type-Term-Slot|Variables0]
    ).
