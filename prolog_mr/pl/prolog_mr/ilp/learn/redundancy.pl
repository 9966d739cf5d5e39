:- module(prolog_mr_redundancy,
          [ drop_redundant/3,           % +Derived, -Body, -Free
            ranked_literals/4,          % +Head, +Derived, -All, -Ranked
            after_removal/3,            % +Before, +After, -Ranked
            ranked_body/4               % +All, +Ranked, -Body, -Free
          ]).
:- use_module(library(apply), [convlist/3, exclude/3, foldl/4, foldl/5, maplist/3]).
:- use_module(library(assoc), [get_assoc/3, ord_list_to_assoc/2]).
:- use_module(library(lists), [append/3, member/2, nth1/3, reverse/2, same_length/2, selectchk/3]).
:- use_module(library(pairs), [group_pairs_by_key/2, pairs_keys/2, pairs_values/2]).

:- set_prolog_flag(optimise, true).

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
    ranked_literals([], Derived, All, Ranked),
    ranked_body(All, Ranked, Body, Free).

%!  ranked_literals(+Head:list(pair), +Derived, -All:list(pair), -Ranked:list(pair)) is det.
%!  ranked_body(+All, +Ranked, -Body, -Free) is det.
%
%   The two halves of drop_redundant/3. All has Position-Literal for all of
%   Derived, by rank, and Ranked for those that stay. Head is empty, or has the head
%   at position 0 as a literal whose outputs are its inputs. Then that is ranked too:
%   like the others, or first if one of them has no inputs.

ranked_literals(Head, Derived, All, Ranked) :-
    foldl(numbered, Derived, Numbered, 1, _),
    append(Head, Numbered, Entries),
    ranking(Entries, ByUse),
    (   Head = [Entry],
        memberchk(literal(_, [], _, _), Derived)
    ->  selectchk(0-_, ByUse, Body),
        All = [Entry|Body]
    ;   All = ByUse
    ),
    exclude(repeated, All, Distinct),
    after_removal(All, Distinct, Ranked1),
    survivors(commutative, Ranked1, Ranked2),
    survivors(symmetric, Ranked2, Ranked).

ranked_body(All, Ranked, Body, Free) :-
    keysort(Ranked, Ordered),
    pairs_values(Ordered, Body),
    length(All, Count),
    functor(Positions, positions, Count),
    foldl(note_position(Positions), Ordered, 1, _),
    convlist(free_position(Positions), All, Free).

numbered(Literal, N-Literal, N, Next) :-
    Next is N + 1.

note_position(Positions, N-_, Position, Next) :-
    arg(N, Positions, Position),
    Next is Position + 1.

free_position(Positions, N-literal(_, [], _, _), Position) :-
    arg(N, Positions, Position),
    nonvar(Position).

repeated(_-repeat(_)).

%!  after_removal(+Before, +After, -Ranked) is det.

after_removal(Before, After, Ranked) :-
    (   same_length(Before, After)
    ->  Ranked = After
    ;   reverse(After, Ranked)
    ).

%   LastUses has N-Place for each variable that is an input: of literal N, at the latest.

ranking(Numbered, Ranked) :-
    phrase(uses(Numbered), Uses),
    sort(0, @>=, Uses, LatestFirst),
    sort(1, @<, LatestFirst, Latest),
    ord_list_to_assoc(Latest, LastUses),
    maplist(keyed_by_rank(LastUses), Numbered, Keyed),
    sort(1, @>=, Keyed, Sorted),
    pairs_values(Sorted, Ranked).

uses([]) --> [].
uses([N-Derived|Later]) -->
    (   { Derived = repeat(literal(_, Inputs, _, _)) }
    ->  []
    ;   { Derived = literal(_, Inputs, _, _) }
    ),
    input_uses(Inputs, N, 1),
    uses(Later).

input_uses([], _, _) --> [].
input_uses([Variable-_|Inputs], N, Place) -->
    [ Variable-(N-Place) ],
    { Next is Place + 1 },
    input_uses(Inputs, N, Next).

keyed_by_rank(LastUses, N-Derived, Key-(N-Derived)) :-
    (   Derived = literal(_, _, Outputs, _),
        latest_use(Outputs, LastUses, N-last, Last),
        Last \== N-last
    ->  Key = Last-N
    ;   Key = (0-0)-0
    ).

latest_use([], _, Last, Last).
latest_use([Variable-_|Outputs], LastUses, Last0, Last) :-
    (   get_assoc(Variable, LastUses, Use),
        Use @> Last0
    ->  latest_use(Outputs, LastUses, Use, Last)
    ;   latest_use(Outputs, LastUses, Last0, Last)
    ).

survivors(Trait, Ranked, Ranked) :-
    \+ ( member(_-literal(_, [_|_], _, traits(_, Traits)), Ranked), memberchk(Trait, Traits) ),
    !.
survivors(Trait, Ranked0, Ranked) :-
    findall(Key-(Rank-Entry), ( nth1(Rank, Ranked0, Entry), group_key(Trait, Entry, Key) ), Keyed),
    keysort(Keyed, Sorted),
    group_pairs_by_key(Sorted, Groups),
    findall(Survivor, ( member(_-Group, Groups), survivor(Trait, Group, Survivor) ), Survivors),
    keysort(Survivors, InOrder),
    pairs_values(InOrder, Kept),
    after_removal(Ranked0, Kept, Ranked).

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
