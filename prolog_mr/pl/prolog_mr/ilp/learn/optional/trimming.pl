:- module(prolog_mr_trimming,
          [ trimmed_bottom/4,           % +Task, +Derivations, -Bottom, -Ranked
            holds_redundant/2           % +Task, +Clause
          ]).
:- use_module(library(apply), [exclude/3, foldl/4, include/3, maplist/3]).
:- use_module(library(assoc), [empty_assoc/1, get_assoc/3, put_assoc/4]).
:- use_module(library(lists), [append/2, last/2, member/2, reverse/2, selectchk/3, selectchk/4]).
:- use_module(library(ordsets), [ord_intersect/2, ord_subset/2, ord_union/2, ord_union/3]).
:- use_module(library(pairs), [pairs_keys/2, pairs_values/2]).
:- use_module('../redundancy', [after_removal/3, ranked_body/4, ranked_literals/4]).
:- use_module('../task', [task_module/2, task_setting/3]).
:- use_module('../../coverage/plain', [clause_literals/3]).
:- autoload(splitting, [split_variables/2]).

/** <module> Literals that `check_useless` and `check_redundant` rule out
*/

%!  trimmed_bottom(+Task, +Derivations, -Bottom, -Ranked:list) is semidet.
%
%   Bottom is what the settings make of the Derivations of saturation, and Ranked
%   has its head and body literals by rank. With `check_useless`, literals gain the trait
%   distance(Distance). Fails if the head itself is ruled out.

trimmed_bottom(Task, Derivations, bottom(Head, Body, Free, Count), Ranked) :-
    (   task_setting(Task, splitvars, true)
    ->  split_variables(Derivations, derivations(Given, Derived, Count))
    ;   Derivations = derivations(Given, Derived, Count)
    ),
    Given = literal(Atom, Inputs, Outputs, Traits),
    ranked_literals([0-literal(Atom, [], Inputs, Traits)], Derived, All, Survivors),
    selectchk(0-_, Survivors, 0-Given, Distinct),
    (   task_setting(Task, check_useless, true),
        Outputs \== []
    ->  selectchk(0-_, Distinct, Others),
        distances(Given, Others, Distances),
        include(has_distance(Distances), Distinct, Kept),
        after_removal(Distinct, Kept, Reordered),
        maplist(with_distance(Distances), Reordered, Useful)
    ;   Useful = Distinct
    ),
    (   task_setting(Task, check_redundant, true)
    ->  exclude(redundant_in_bottom(Task), Useful, Needed),
        reverse(Needed, Left)            % Even if none has gone.
    ;   Left = Useful
    ),
    selectchk(0-Head, Left, Literals),
    ranked_body(All, Literals, Body, Free),
    pairs_values(Left, Ranked).

%   A literal is useful if it leads to an output of the head, and its _distance_ is
%   the number of literals still to follow. So is one that depends on a useful literal
%   and that nothing depends on. The head, at position 0, supplies its inputs.

distances(literal(Atom, Inputs, Outputs, Traits), Body, Distances) :-
    variables(0-literal(Atom, Inputs, Outputs, Traits), Given, Wanted),
    Literals = [0-literal(Atom, [], Inputs, Traits)|Body],
    include(supplies(Wanted), Literals, Suppliers),
    findall(In, ( member(Literal, Body), variables(Literal, In, _) ), Ins),
    ord_union(Ins, Used),
    exclude(supplies(Used), Body, Leaves),
    empty_assoc(Empty),
    levels(Suppliers, 0, Literals-Leaves, Given, Empty, Distances).

levels([], _, _, _, Distances, Distances) :-
    !.
levels(Level, Distance, Literals-Leaves, Known0, Distances0, Distances) :-
    foldl(mark(Distance, Leaves), Level, Known0-Distances0, Known-Distances1),
    findall(In, ( member(Literal, Level), variables(Literal, In, _) ), Ins),
    ord_union(Ins, Needed),
    include(supplies(Needed), Literals, Suppliers),
    exclude(has_distance(Distances1), Suppliers, Next),
    Further is Distance + 1,
    levels(Next, Further, Literals-Leaves, Known, Distances1, Distances).

mark(Distance, Leaves, Literal, Known0-Distances0, Known-Distances) :-
    variables(Literal, _, Out),
    ord_union(Known0, Out, Known),
    include(depends(Literal, Known), Leaves, Found),
    exclude(has_distance(Distances0), Found, Dependents),
    foldl(put_distance(Distance), [Literal|Dependents], Distances0, Distances).

depends(Position-Supplier, Known, Literal) :-
    variables(Literal, In, _),
    (   In == []
    ->  Position =:= 0
    ;   supplies(In, Position-Supplier),
        ord_subset(In, Known)
    ).

supplies(Needed, Literal) :-
    variables(Literal, _, Out),
    ord_intersect(Out, Needed).

put_distance(Distance, Position-_, Distances0, Distances) :-
    put_assoc(Position, Distances0, Distance, Distances).

has_distance(Distances, Position-_) :-
    get_assoc(Position, Distances, _).

with_distance(Distances, Position-literal(Atom, In, Out, traits(Mode, Traits)),
              Position-literal(Atom, In, Out, traits(Mode, [distance(Distance)|Traits]))) :-
    get_assoc(Position, Distances, Distance).

variables(_-literal(_, Inputs, Outputs, _), In, Out) :-
    pairs_keys(Inputs, InList),
    sort(InList, In),
    pairs_keys(Outputs, OutList),
    sort(OutList, Out).

redundant_in_bottom(Task, _-Literal) :-
    task_module(Task, Module),
    copy_term(Literal, literal(Atom, Inputs, Outputs, _)),
    append([Inputs, Outputs], Slots),
    shared_slots(Slots),
    \+ \+ Module:redundant(bottom, Atom).

shared_slots([]).
shared_slots([Number-Slot|Slots]) :-
    ignore(memberchk(Number-Slot, Slots)),
    shared_slots(Slots).

%!  holds_redundant(+Task, +Clause) is semidet.
%
%   With `check_redundant`, the problem's redundant/2 objects to the last literal of Clause.
%   Only the default operator asks.

holds_redundant(Task, Clause) :-
    task_setting(Task, refine, false),
    task_setting(Task, check_redundant, true),
    task_module(Task, Module),
    clause_literals(Clause, Head, Atoms),
    last([Head|Atoms], Last),
    \+ \+ Module:redundant(Clause, Last).
