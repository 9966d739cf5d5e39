:- module(prolog_mr_table_facts,
          [ table_facts/2               % +Name, +Source
          ]).
:- use_module(library(error), [must_be/2]).
:- use_module(library(lists), [member/2]).
:- use_module('../python/columns', [columns_rows/3]).
:- use_module(parts, [source_readers/4]).

/** <module> The rows of a table as facts
*/

:- dynamic loaded/2.                    % Module:Name, Arity

%!  table_facts(+Name, +Source) is det.
%
%   The facts of the qualified Name become the rows of Source, which is table(Files, Options) or
%   frame(Width, Blocks). They replace those of an earlier call, unless there is an error.

table_facts(Qualified, Source) :-
    strip_module(Qualified, Module, Name),
    must_be(atom, Name),
    readers(Source, Name, Width, Readers),
    transaction(( forall(( loaded(Module:Name, Arity) ; Arity = Width ),
                         ( functor(Old, Name, Arity), retractall(Module:Old) )),
                  forall(( member(Reader, Readers), call(Reader, Facts) ),
                         assert_all(Facts, Module))
                )),
    retractall(loaded(Module:Name, _)),
    assertz(loaded(Module:Name, Width)).

readers(table(Files, Options), Name, Width, Readers) :-
    must_be(list, Options),
    source_readers(table(Files, [functor(Name)|Options]), 1, Width, Pairs),
    findall(Reader, member(_-Reader, Pairs), Readers).
readers(frame(Width, Blocks), Name, Width, [frame_block(Blocks, Name)]).

frame_block(Blocks, Name, Facts) :-
    member(Columns, Blocks),
    columns_rows(Columns, Name, Facts).

assert_all([], _).
assert_all([Fact|Facts], Module) :-
    assertz(Module:Fact),
    assert_all(Facts, Module).
