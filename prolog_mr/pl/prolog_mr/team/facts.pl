:- module(prolog_mr_facts,
          [ facts_at/3                  % +Predicate, +Indices, -Facts
          ]).
:- use_module(library(error), [existence_error/2]).
:- use_module(library(apply), [maplist/3]).
:- set_prolog_flag(optimise, true).

/** <module> A predicate's facts as an array

The array is a table of blocks, which all threads of a process share. It
is built on first use, and again after the predicate has changed.
*/

:- dynamic
    array/3,                            % Predicate, Generation, Array
    block/3.                            % Number, Array, Facts

%!  facts_at(+Predicate, +Indices:list(positive_integer), -Facts:list) is det.
%
%   Predicate is `Module:Name/Arity`.

facts_at(Module:Name/Arity, Indices, Facts) :-
    functor(Head, Name, Arity),
    predicate_property(Module:Head, last_modified_generation(Generation)),
    (   array(Module:Name/Arity, Generation, Array)
    ->  true
    ;   with_mutex(prolog_mr_facts, build(Module:Name/Arity, Head, Generation, Array))
    ),
    lookup(Indices, Array, -1, _, Module:Name/Arity, Shared),
    (   ground(Shared)
    ->  Facts = Shared
    ;   maplist(copy_term, Shared, Facts)
    ).

lookup([], _, _, _, _, []).
lookup([Index|Indices], Array, Number0, Block0, Predicate, [Fact|Facts]) :-
    Number is (Index - 1) >> 5,
    Offset is (Index - 1) /\ 31 + 1,
    (   (   Number =:= Number0
        ->  Block = Block0
        ;   block(Number, Array, Block)
        ),
        arg(Offset, Block, Fact)
    ->  lookup(Indices, Array, Number, Block, Predicate, Facts)
    ;   existence_error(fact, Predicate-Index)
    ).

build(Predicate, _, Generation, Array) :-
    array(Predicate, Generation, Array),
    !.
build(Predicate, Head, Generation, Array) :-
    Predicate = Module:_,
    variant_sha1(Predicate, Array),
    retractall(array(Predicate, _, _)),
    retractall(block(_, Array, _)),
    Count = count(0),
    forall(findnsols(32, Head, Module:Head, Facts),
           (   arg(1, Count, Number),
               Next is Number + 1,
               nb_setarg(1, Count, Next),
               compound_name_arguments(Block, facts, Facts),
               assertz(block(Number, Array, Block))
           )),
    assertz(array(Predicate, Generation, Array)).
