:- module(prolog_mr_tables,
          [ table_readers/6,            % +Table, +Files, +Paths, +Bytes, -Width, -Readers
            jsonl_block/3,              % +Form, +Span, -Values
            tables_call/3               % +Call, -Result, +Options
          ]).
:- use_module(library(apply), [exclude/3, maplist/3, maplist/4]).
:- use_module(library(error), [domain_error/2, must_be/2]).
:- use_module(library(option), [option/3]).
:- autoload(library(lists), [append/3]).
:- use_module('../base/options', [check_options/2]).
:- use_module('../base/python', [python_call/2, python_call/3]).
:- use_module('../python/columns', [column_values/3, columns_rows/3]).
:- use_module(paths, [partition_folders/3]).

/** <module> Tables and JSON lines, which the package prolog_mr.tables reads

The caller has Python plan the parts of a table, which fixes the type of each column. A worker
then gets the rows of a part from the Python of its own process, a block at a time.
*/

%!  table_readers(+Table, +Files, +Paths, +Bytes, -Width:nonneg, -Readers:list(pair)) is det.
%
%   Table is table(Source, Options, Form), where Source is `table` or `csv`, and Form is a form of
%   prolog_mr.values. Paths are those of Files. Readers has `Path-Reader` for each part.

table_readers(table(Source, Options, Form), Files, Paths, Bytes, Width, Readers) :-
    check_options(Source, Options),
    maplist(python_option, Options, Given),
    sort(1, @<, Given, Firsts),
    exclude(subsumes_term(functor-_), Firsts, Passed),
    option(functor(Name), Options, row),
    (   Source == (table)
    ->  partition_folders(Files, Paths, Folders)
    ;   maplist(no_folders, Paths, Folders)
    ),
    tables_call(reading:plan(Source, Folders, Passed, Bytes), Width-Parts, [py_string_as(string)]),
    maplist(part_reader(Name, Form), Parts, Readers).

no_folders(Path, Path-[]).

part_reader(Name, Form, Text-Part, Path-(prolog_mr_tables:table_block(Part, Name, Form))) :-
    atom_string(Path, Text).

python_option(Option, Name-Passed) :-
    (   Option = (Name = Value)
    ->  true
    ;   Option =.. [Name, Value]
    ),
    must_be(ground, Value),
    option_value(Name, Value, Passed).

option_value(Name, Value, Passed),
        memberchk(Name, [header, match_arity, ignore_quotes, strip, convert]) =>
    must_be(boolean, Value),
    Passed = @(Value).
option_value(separator, Value, Passed) =>
    (   (   integer(Value)
        ->  Code = Value
        ;   atomic(Value),
            atom_codes(Value, [Code])
        ),
        between(1, 0x7f, Code),
        \+ memberchk(Code, `"\r\n`)
    ->  char_code(Passed, Code)
    ;   domain_error(csv_separator, Value)
    ).
option_value(columns, Value, Passed) =>
    must_be(list, Value),
    maplist(column, Value, Passed).
option_value(types, Value, Passed) =>
    must_be(list, Value),
    maplist(column_type, Value, Passed).
option_value(nulls, Value, Passed) =>
    must_be(list(atomic), Value),
    maplist(atom_string, Value, Passed).
option_value(Name, Value, Passed) =>
    option_type(Name, Type),
    must_be(Type, Value),
    Passed = Value.

option_type(skip_lines, nonneg).
option_type(functor, atom).
option_type(encoding, atom).
option_type(decimal, oneof(['.', ','])).
option_type(format, oneof([csv, json, jsonl, parquet])).

column(Column, Passed) :-
    (   integer(Column)
    ->  Passed = Column
    ;   must_be(text, Column),
        text_to_string(Column, Passed)
    ).

column_type(Declared, -(Passed, Name, Pattern)) :-
    (   Declared = (Column = Type),
        type(Type, Name, Pattern)
    ->  column(Column, Passed)
    ;   throw(error(domain_error(column_type, Declared),
                    context(_, 'write Column=Type, with integer, float, text, boolean, date, \c
                                time or timestamp')))
    ).

type(Name, Name, @(none)) :-
    memberchk(Name, [integer, float, text, boolean, date, time, timestamp]).
type(Type, Name, Pattern) :-
    Type =.. [Name, Pattern],
    memberchk(Name, [date, time, timestamp]),
    ( atom(Pattern) ; string(Pattern) ).

:- public table_block/4.

table_block(Part, Name, Form, Rows) :-
    block(open_part(Part, Form), [], Columns-Widths),
    columns_rows(Columns, Name, Whole),
    (   Widths == @(none)
    ->  Rows = Whole
    ;   maplist(narrowed, Widths, Whole, Rows)
    ).

narrowed(Width, Whole, Row) :-
    Whole =.. [Name|Cells],
    length(Own, Width),
    append(Own, _, Cells),
    Row =.. [Name|Own].

%!  jsonl_block(+Form, +Span, -Values:list) is nondet.
%
%   Values are those of the next lines of Span that are not blank, as in column_values/3.

jsonl_block(Form, span(file(Path, _, _), From, To), Values) :-
    (   To == inf
    ->  End = @(none)
    ;   End = To
    ),
    block(open_lines(Path, From, End), [py_string_as(string)], Column),
    column_values(Column, Form, Values).

block(Open, Options, Block) :-
    setup_call_cleanup(
        python_call('prolog_mr.tables.reading':Open, Cursor),
        (   repeat,
            tables_call(reading:next_block(Cursor), Next, Options),
            (   Next == @(none)
            ->  !,
                fail
            ;   Block = Next
            )
        ),
        python_call('prolog_mr.tables.reading':close(Cursor), _)).

%!  tables_call(+Call, -Result, +Options) is det.
%
%   Call is Module:Function(...), for a function of prolog_mr.tables that is `answering`.
%
%   @error syntax_error(malformed(said(Cause))), at file(Path, Line, _, _)
%   @error table_error(Text), for what is not the fault of a line

tables_call(Module:Call, Result, Options) :-
    atom_concat('prolog_mr.tables.', Module, Qualified),
    python_call(Qualified:Call, Answer, Options),
    compound_name_arguments(Answer, -, [Text|Parts]),
    atom_string(Outcome, Text),
    outcome(Outcome, Parts, Result).

outcome(ok, [Result], Result).
outcome(misuse, [Text], _) :-
    throw(error(table_error(Text), _)).
outcome(unreadable, [Text, Line, Cause], _) :-
    atom_string(Path, Text),
    (   integer(Line)
    ->  throw(error(syntax_error(malformed(said(Cause))), file(Path, Line, -1, 0)))
    ;   atomics_to_string([Path, ': ', Cause], Message),
        throw(error(table_error(Message), _))
    ).

:- multifile prolog:error_message//1.

prolog:error_message(syntax_error(malformed(said(Cause)))) -->
    [ '~w'-[Cause] ].
prolog:error_message(table_error(Text)) -->
    [ '~w'-[Text] ].
