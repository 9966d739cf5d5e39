:- module(prolog_mr_wire,
          [ pack/2,                     % +Term, -Bytes
            unpack/2,                   % +Bytes, -Term
            can_travel/1,               % @Term
            portable/2                  % +Term, -Portable
          ]).
:- autoload(library(apply), [maplist/2]).
:- autoload(library(terms), [mapsubterms/3]).
:- use_module(swi, [cycles_apart/3, record_cells/2]).
:- set_prolog_flag(optimise, true).

/** <module> Terms between processes

A term travels as a string of bytes, which Python passes on unopened.
*/

%!  pack(+Term, -Bytes:string) is det.
%
%   @error cannot_travel(Blob) if Term holds a stream or another handle
%   that has meaning in this process only.

pack(Term, Bytes) :-
    (   serialized(Term, Bytes)
    ->  true
    ;   local_blob(Term, Blob),
        format(atom(Name), '~p', [Blob]),
        throw(error(cannot_travel(Name), _))
    ).

% If a term holds a dict, SWI-Prolog walks all of it after reading it. That walk
% never leaves a cycle, and reads the cell after `f()`, so something must follow.
serialized(Term, Bytes) :-
    (   acyclic_term(Term)
    ->  record(Term, [], Bytes)
    ;   findall(Record,
                ( cycles_apart(Term, Skeleton, Cycles), record(Skeleton, Cycles, Record) ),
                [Bytes])
    ).

% Some handles make it fail, and others raise an error.
record(Term, Cycles, Bytes) :-
    catch(fast_term_serialized(record(Term, Cycles, end(0)), Bytes),
          error(permission_error(_, blob, _), _),
          fail).

local_blob(Term, Blob) :-
    (   acyclic_term(Term),
        found_blob(Term, Found)
    ->  Blob = Found
    ;   Blob = 'a handle in a cyclic term'
    ).

found_blob(Term, Blob), is_local_blob(Term) =>
    Blob = Term.
found_blob(Term, Blob), attvar(Term) =>
    get_attrs(Term, Attributes),
    copy_term_nat(Attributes, Plain),
    found_blob(Plain, Blob).
found_blob(Term, Blob) =>
    compound(Term),
    arg(_, Term, Argument),
    found_blob(Argument, Blob).

is_local_blob(Term) :-
    blob(Term, _),
    \+ can_travel(Term).

%!  unpack(+Bytes:string, -Term) is det.
%
%   Loads the libraries that the attributed variables of Term need.

unpack(Bytes, Term) :-
    clear_stack_for(Bytes),
    fast_term_serialized(Record, Bytes),
    Record = record(Term0, Cycles, _),
    close_cycles(Cycles),
    term_attvars(Term0, Variables),
    (   Variables == []
    ->  true
    ;   maplist(load_attribute_libraries, Variables)
    ),
    Term = Term0.

% The reader takes its stack space first, and fills it later. An atom collection
% that starts meanwhile may take leftovers there for a string, skip it, and free
% atoms that are in use. So wipe the space; twice, as the first time may move it.
% Sizes are rounded up to four bits, because functors are never freed.
clear_stack_for(Bytes) :-
    record_cells(Bytes, Cells),
    Shift is max(4, msb(Cells) - 3),
    Arity is ((Cells >> Shift) + 1) << Shift,
    \+ \+ functor(_, blank, Arity),
    \+ \+ functor(_, blank, Arity).

close_cycles([]).
close_cycles([Term=Term|Cycles]) :-
    close_cycles(Cycles).

load_attribute_libraries(Variable) :-
    get_attrs(Variable, Attributes),
    load_libraries(Attributes).

load_libraries([]).
load_libraries(att(Module, _, Attributes)) :-
    (   \+ current_predicate(Module:attr_unify_hook/2),
        exists_source(library(Module))
    ->  use_module(library(Module), [])
    ;   true
    ),
    load_libraries(Attributes).

%!  can_travel(@Term) is semidet.

can_travel(Term) :-
    serialized(Term, _).

%!  portable(+Term, -Portable) is det.
%
%   Portable is Term with every handle replaced by its name. For error
%   terms, which must arrive whatever they hold.

portable(Term, Portable) :-
    (   can_travel(Term)
    ->  Portable = Term
    ;   acyclic_term(Term)
    ->  copy_term_nat(Term, Plain),
        mapsubterms(blob_name, Plain, Portable)
    ;   format(atom(Portable), '~W', [Term, [max_depth(10)]])
    ).

blob_name(Blob, Name) :-
    is_local_blob(Blob),
    format(atom(Name), '~p', [Blob]).
