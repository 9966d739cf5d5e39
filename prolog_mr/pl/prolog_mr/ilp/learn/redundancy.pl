:- module(prolog_mr_redundancy,
          [ drop_redundant/3,           % +Derived, -Body, -Free
            ranked_literals/3,          % +Derived, -All, -Ranked
            after_removal/3,            % +Before, +After, -Ranked
            ranked_body/4               % +All, +Ranked, -Body, -Free
          ]).
:- use_module(library(apply), [exclude/3, foldl/4]).
:- use_module(library(assoc), [empty_assoc/1, get_assoc/3, put_assoc/4]).
:- use_module(library(lists), [append/3, max_member/2, member/2, nth1/3, reverse/2,
                                  same_length/2]).
:- use_module(library(pairs), [group_pairs_by_key/2, pairs_keys/2, pairs_values/2]).

/** <module> Redundant literals of a bottom clause

Literals of a commutative predicate count as one if they have the same set of
inputs, and outputs of the same types in the same places. Literals of a symmetric
predicate that have the same set of inputs and the same constants all go, as they
do in Aleph.

Which commutative literal stays, and in what order the search tries literals
without inputs, follows a _ranking_ that reproduces Aleph's runs. First come the
literals whose outputs are used later, the most recently used first, and then the
others as they were derived. Each removal of literals reverses the ranking.
*/

%!  drop_redundant(+Derived, -Body, -Free) is det.
%
%   Derived holds literals and repeat(Literal) terms. Free lists the positions
%   in Body of the literals that have no inputs, by rank.

drop_redundant(Derived, Body, Free) :-
    ranked_literals(Derived, All, Ranked),
    ranked_body(All, Ranked, Body, Free).

%!  ranked_literals(+Derived, -All:list(pair), -Ranked:list(pair)) is det.
%!  ranked_body(+All, +Ranked, -Body, -Free) is det.
%
%   The two halves of drop_redundant/3. All has Position-Literal for all of
%   Derived, by rank, and Ranked for those that stay.

ranked_literals(Derived, All, Ranked) :-
    findall(N-Literal, nth1(N, Derived, Literal), Numbered),
    ranking(Numbered, All),
    exclude(repeated, All, Distinct),
    after_removal(All, Distinct, Ranked1),
    survivors(commutative, Ranked1, Ranked2),
    survivors(symmetric, Ranked2, Ranked).

ranked_body(All, Ranked, Body, Free) :-
    keysort(Ranked, Ordered),
    pairs_values(Ordered, Body),
    findall(N-Position, nth1(Position, Ordered, N-literal(_, [], _, _)), Positions),
    findall(Position, ( member(N-literal(_, [], _, _), All), memberchk(N-Position, Positions) ),
            Free).

repeated(_-repeat(_)).

%!  after_removal(+Before, +After, -Ranked) is det.

after_removal(Before, After, Ranked) :-
    (   Before == After
    ->  Ranked = After
    ;   reverse(After, Ranked)
    ).

ranking(Numbered, Ranked) :-
    empty_assoc(Unused),
    foldl(note_uses, Numbered, Unused, LastUses),
    findall(Key-Entry, ( member(Entry, Numbered), rank(LastUses, Entry, Key) ), Keyed),
    sort(1, @>=, Keyed, Sorted),
    pairs_values(Sorted, Ranked).

note_uses(N-Derived, LastUses0, LastUses) :-
    ( Derived = repeat(literal(_, Inputs, _, _)) ; Derived = literal(_, Inputs, _, _) ),
    !,
    foldl(note_use, Inputs, (N-1)-LastUses0, _-LastUses).

note_use(Variable-_, (N-Place)-LastUses0, (N-Next)-LastUses) :-
    Next is Place + 1,
    put_assoc(Variable, LastUses0, N-Place, LastUses).

rank(LastUses, N-Derived, Key) :-
    findall(Use,
            ( Derived = literal(_, _, Outputs, _),
              member(Variable-_, Outputs),
              get_assoc(Variable, LastUses, Use),
              Use @> N-last
            ),
            Uses),
    (   Uses == []
    ->  Key = (0-0)-0
    ;   max_member(Last, Uses),
        Key = Last-N
    ).

survivors(Trait, Ranked0, Ranked) :-
    findall(Key-(Rank-Entry), ( nth1(Rank, Ranked0, Entry), group_key(Trait, Entry, Key) ), Keyed),
    keysort(Keyed, Sorted),
    group_pairs_by_key(Sorted, Groups),
    findall(Survivor, ( member(_-Group, Groups), survivor(Trait, Group, Survivor) ), Survivors),
    keysort(Survivors, InOrder),
    pairs_values(InOrder, Kept),
    (   same_length(Kept, Ranked0)
    ->  Ranked = Kept
    ;   reverse(Kept, Ranked)
    ).

survivor(commutative, [First|_], First).
survivor(symmetric, [Only], Only).

group_key(Trait, N-Literal, Key) :-
    copy_term(Literal, literal(Atom, Inputs, Outputs, traits(Template-_, Traits))),
    (   memberchk(Trait, Traits),
        Inputs \== []
    ->  pairs_keys(Inputs, Numbers),
        sort(Numbers, Set),
        (   Trait == commutative
        ->  functor(Atom, Name, Arity),
            findall(Path-Type, output_place(Template, Path, Type), Places),
            Key = Name/Arity-Places-Set
        ;   append(Inputs, Outputs, Slots),
            blank(Slots),
            Key = Atom-Set
        )
    ;   Key = N
    ).

output_place(-Output, Path, Type) =>
    Path-Type = []-Output.
output_place(Template, Path, Type) =>
    compound(Template),
    arg(Position, Template, Argument),
    Path = [Position|Rest],
    output_place(Argument, Rest, Type).

blank([]).
blank([_-slot|Slots]) :-
    blank(Slots).
