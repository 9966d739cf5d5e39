:- module(prolog_mr_trimming,
          [ trimmed_bottom/4,           % +Task, +Derivations, -Bottom, -Ranked
            holds_redundant/2           % +Task, +Clause
          ]).
:- use_module(library(apply), [exclude/3, include/3]).
:- use_module(library(lists), [append/2, last/2, member/2]).
:- use_module(library(ordsets), [ord_intersect/2, ord_subset/2, ord_union/2]).
:- use_module(library(pairs), [pairs_keys/2, pairs_values/2]).
:- use_module('../redundancy', [after_removal/3, ranked_body/4, ranked_literals/3]).
:- use_module('../task', [task_module/2, task_setting/3]).
:- use_module('../../coverage/plain', [clause_literals/3]).
:- autoload(splitting, [split_variables/2]).

/** <module> Literals that `check_useless` and `check_redundant` rule out
*/

%!  trimmed_bottom(+Task, +Derivations, -Bottom, -Ranked:list) is semidet.
%
%   Bottom is what the settings make of the Derivations of saturation, and Ranked
%   has its body's literals by rank. Fails if the head itself is ruled out.

trimmed_bottom(Task, Derivations, bottom(Head, Body, Free, Count), Ranked) :-
    (   task_setting(Task, splitvars, true)
    ->  split_variables(Derivations, derivations(Head, Derived, Count))
    ;   Derivations = derivations(Head, Derived, Count)
    ),
    ranked_literals(Derived, All, Distinct),
    (   task_setting(Task, check_useless, true),
        Head = literal(_, _, [_|_], _)
    ->  useful(Head, Distinct, Kept),
        after_removal(Distinct, Kept, Useful)
    ;   Useful = Distinct
    ),
    (   task_setting(Task, check_redundant, true)
    ->  \+ redundant_in_bottom(Task, 0-Head),
        exclude(redundant_in_bottom(Task), Useful, Needed),
        after_removal(Useful, Needed, Left)
    ;   Left = Useful
    ),
    ranked_body(All, Left, Body, Free),
    pairs_values(Left, Ranked).

%   The useful literals lead to an output of the head, or add no variable to those
%   that do.

useful(Head, Literals, Useful) :-
    variables(0-Head, Given, Wanted),
    suppliers(Wanted, Literals, Suppliers),
    Suppliers \== [],
    findall(Out, ( member(Supplier, Suppliers), variables(Supplier, _, Out) ), Outs),
    ord_union([Given|Outs], Known),
    include(within(Known, Suppliers), Literals, Useful).

suppliers(Needed, Literals, Suppliers) :-
    include(supplies(Needed), Literals, Found),
    findall(In, ( member(Literal, Found), variables(Literal, In, _) ), Ins),
    ord_union([Needed|Ins], More),
    (   More == Needed
    ->  Suppliers = Found
    ;   suppliers(More, Literals, Suppliers)
    ).

supplies(Needed, Literal) :-
    variables(Literal, _, Out),
    ord_intersect(Out, Needed).

within(Known, Suppliers, Literal) :-
    variables(Literal, In, Out),
    (   In \== []
    ->  ord_subset(In, Known),
        ord_subset(Out, Known)
    ;   Literal = Position-_,
        memberchk(Position-_, Suppliers)
    ).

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

holds_redundant(Task, Clause) :-
    task_setting(Task, check_redundant, true),
    task_module(Task, Module),
    clause_literals(Clause, Head, Atoms),
    last([Head|Atoms], Last),
    \+ \+ Module:redundant(Clause, Last).
