:- module(prolog_mr_types,
          [ item_types/1,               % :Declaration
            declared_types/3,           % +Goal, +Extra, -Types
            type_fits/2                 % +Given, ?Wanted
          ]).
:- use_module(library(apply), [maplist/2, maplist/3]).
:- use_module(library(error), [must_be/2]).
:- use_module(library(lists), [append/3]).

:- meta_predicate item_types(:).

/** <module> Declared item types

A type is `any`, a type of library(error) such as `integer` or `list(atom)`,
`Key-Value`, or any other term, which fits only a term of the same name whose
arguments fit. A variable stands for whatever arrives in its place. Types are
compared with each other before a run; items are never tested against them.
*/

:- dynamic declaration/2.               % Module, Head

%!  item_types(:Declaration) is det.
%
%   Declare the types of a predicate's arguments, in the manner of
%   meta_predicate/1: `:- item_types(square(integer, integer)).`
%   Declaration may also be a list.

item_types(Module:Heads), is_list(Heads) =>
    maplist(declare(Module), Heads).
item_types(Module:Head) =>
    declare(Module, Head).

declare(Module, Head) :-
    must_be(compound, Head),
    functor(Head, Name, Arity),
    functor(Earlier, Name, Arity),
    retractall(declaration(Module, Earlier)),
    assertz(declaration(Module, Head)).

%!  declared_types(+Goal, +Extra:nonneg, -Types:list) is det.
%
%   Types are those of the Extra arguments that a step adds to the closure
%   Goal, each `any` unless it is declared.

declared_types(Module:Closure, Extra, Types) :-
    functor(Closure, Name, Given),
    Arity is Given + Extra,
    functor(Head, Name, Arity),
    length(Types, Extra),
    (   (   Owner = Module
        ;   predicate_property(Module:Head, imported_from(Owner))
        ),
        declaration(Owner, Head)
    ->  Head =.. [_|Arguments],
        once(append(_, Types, Arguments))
    ;   maplist(=(any), Types)
    ).

%!  type_fits(+Given, ?Wanted) is semidet.
%
%   Items of type Given are acceptable where Wanted is declared. Binds the
%   variables of Wanted.

type_fits(Given, Wanted), var(Wanted) =>
    Wanted = Given.
type_fits(Given, Wanted), unknown(Given) =>
    term_variables(Wanted, Variables),
    maplist(=(any), Variables).
type_fits(_, any) =>
    true.
type_fits(Given, Wanted), synonym(Given, Plain) =>
    type_fits(Plain, Wanted).
type_fits(Given, Wanted), synonym(Wanted, Plain) =>
    type_fits(Given, Plain).
type_fits(row, Wanted), compound(Wanted), functor(Wanted, row, _) =>
    type_fits(any, Wanted).
type_fits(Given, row), functor(Given, row, _) =>
    true.
type_fits(Given, Wanted), functor(Given, Name, Arity), functor(Wanted, Name, Arity) =>
    Given =.. [_|Parts],
    Wanted =.. [_|WantedParts],
    maplist(type_fits, Parts, WantedParts).
type_fits(Given, Wanted) =>
    wider(Given, Wider),
    type_fits(Wider, Wanted),
    !.

unknown(Type) :-
    (   var(Type)
    ->  true
    ;   Type == any
    ).

synonym(list, list(any)).
synonym(pair, any-any).

wider(positive_integer, nonneg).
wider(nonneg, integer).
wider(negative_integer, integer).
wider(integer, rational).
wider(rational, number).
wider(float, number).
wider(number, atomic).
wider(boolean, atom).
wider(atom, text).
wider(atom, atomic).
wider(string, text).
wider(string, atomic).
wider(row, compound).
wider(Type, compound) :-
    compound(Type),
    Type \= list(_).
