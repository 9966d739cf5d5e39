:- module(prolog_mr_splitting,
          [ split_variables/2           % +Derivations0, -Derivations
          ]).
:- use_module(library(apply), [foldl/4, foldl/5, maplist/3]).
:- use_module(library(assoc), [empty_assoc/1, get_assoc/3, put_assoc/4]).
:- use_module(library(lists), [append/3, list_to_set/2, member/2]).
:- use_module(library(pairs), [pairs_keys/2]).

/** <module> Bottom clauses under `splitvars`

Where a literal has a variable twice, its outputs get _copies_ of that variable.
In the head it is the inputs that do. Equalities tie the copies together, and each
literal of a later layer comes in a variant for every copy.

The state is split(Count, Copies): the number of variables, and for each split in
turn copies(Layer, Variable, Equals), where Equals ends with Variable itself.
*/

%!  split_variables(+Derivations0, -Derivations) is det.
%
%   Both are as from derivations/5.

split_variables(derivations(literal(Atom, Given, Outputs, Traits), Derived0, Count0),
                derivations(literal(Atom, Inputs, Outputs, Traits), Derived, Count)) :-
    split_places(Given, Outputs, head-0, Inputs, Equalities, split(Count0, []), State),
    append(Equalities, Body, Derived),
    empty_assoc(Empty),
    foldl(found_in(0), Given, Empty, Layers0),
    foldl(layered, Derived0, Layered, 1-Layers0, _),
    foldl(add_variants, Layered, State-Body, split(Count, _)-[]).

%   A literal comes after the layers that found its inputs, and layers come in order.

layered(Derived, Layer-Derived, Latest-Layers0, Layer-Layers) :-
    derived_literal(Derived, literal(_, Inputs, Outputs, _)),
    foldl(after(Layers0), Inputs, Latest, Layer),
    foldl(found_in(Layer), Outputs, Layers0, Layers).

derived_literal(repeat(Repeated), Literal) => Literal = Repeated.
derived_literal(Derived, Literal) => Literal = Derived.

after(Layers, Variable-_, Layer0, Layer) :-
    get_assoc(Variable, Layers, Found),
    Layer is max(Layer0, Found + 1).

found_in(Layer, Variable-_, Layers0, Layers) :-
    (   get_assoc(Variable, Layers0, _)
    ->  Layers = Layers0
    ;   put_assoc(Variable, Layers0, Layer, Layers)
    ).

add_variants(Layer-Derived, State0-Body, State-Tail) :-
    State0 = split(_, Copies),
    derived_literal(Derived, literal(Atom, Inputs0, Outputs0, Traits)),
    findall(literal(Atom, Inputs, Outputs, Traits),
            ( renamed(Outputs0, Layer, Copies, Outputs),
              renamed(Inputs0, Layer, Copies, Inputs)
            ),
            Variants),
    foldl(add_variant(Layer, Derived), Variants, State0-Body, State-Tail).

%   The first place varies fastest.

renamed([], _, _, []).
renamed([Variable-Slot|Places0], Layer, Copies, [Copy-Slot|Places]) :-
    renamed(Places0, Layer, Copies, Places),
    findall(Equal,
            (   member(copies(Since, Variable, Equals), Copies),
                Since < Layer,
                member(Equal, Equals)
            ;   Equal = Variable
            ),
            All),
    list_to_set(All, Distinct),
    member(Copy, Distinct).

add_variant(Layer, Derived, literal(Atom, Inputs, Given, Traits),
            State0-[Variant|Body], State-Tail) :-
    split_places(Given, Inputs, body-Layer, Outputs, Equalities, State0, State),
    Literal = literal(Atom, Inputs, Outputs, Traits),
    (   Equalities == [],
        Derived = repeat(_)
    ->  Variant = repeat(Literal)
    ;   Variant = Literal
    ),
    append(Equalities, Tail, Body).

%   Each of Places0 gets a copy if its variable is also in Others, or twice in Places0.

split_places(Places0, Others, Place-Layer, Places, Equalities,
             split(Count0, Copies0), split(Count, Copies)) :-
    pairs_keys(Places0, Own),
    pairs_keys(Others, Taken),
    append(Own, Taken, Used),
    foldl(split_place(Used), Places0, Places, Count0-[], Count-Made),
    pairs_keys(Made, Repeated),
    sort(0, @>, Repeated, Variables),
    maplist(copies(Layer, Made), Variables, New),
    findall(Equality, ( member(Split, New), equality(Place, Split, Equality) ), Equalities),
    append(Copies0, New, Copies).

split_place(Used, Variable-Slot, Number-Slot, Count0-Made0, Count-Made) :-
    (   append(_, [Variable|Later], Used),
        memberchk(Variable, Later)
    ->  Count is Count0 + 1,
        Number = Count,
        Made = [Variable-Number|Made0]
    ;   Number = Variable,
        Count-Made = Count0-Made0
    ).

copies(Layer, Made, Variable, copies(Layer, Variable, Equals)) :-
    findall(Copy, ( member(Variable-Copy, Made) ; Copy = Variable ), Equals).

%   An equality of the head can supply its right side. One of the body only tests.

equality(Place, copies(_, _, Equals), literal(X = Y, Inputs, Outputs, traits((_ = _)-1, []))) :-
    append(_, [Left|Later], Equals),
    member(Right, Later),
    (   Place == head
    ->  Inputs-Outputs = [Left-X]-[Right-Y]
    ;   Inputs-Outputs = [Left-X, Right-Y]-[]
    ).
