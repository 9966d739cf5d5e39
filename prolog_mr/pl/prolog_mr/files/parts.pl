:- module(prolog_mr_parts,
          [ file_source/1,              % @Term
            source_files/2,             % +Source, -Paths
            file_parts/3,               % +Source, +Workers, -Parts
            source_readers/4            % +Source, +Workers, -Width, -Readers
          ]).
:- autoload(library(apply), [foldl/4, maplist/3]).
:- autoload(library(error), [must_be/2, type_error/2]).
:- autoload(library(lists), [member/2]).
:- autoload(records, [terms_block/2]).
:- autoload(tables, [jsonl_block/3, table_readers/6]).
:- autoload('../base/digest', [file_digest/2]).
:- use_module('../base/process', [several_hosts/0]).
:- use_module(paths, [expand_paths/2]).
:- use_module(text, [text_file/2, file_spans/3, span_lines/3]).

/** <module> Files as the data of a job

The caller only decides where the parts of each file begin. Workers open the files themselves, so
every process must see them under the same absolute paths.
*/

%!  file_source(@Term) is semidet.
%
%   True when Term is data that is read from files.

file_source(Term) :-
    compound(Term),
    source_format(Term, _, _).

source_format(lines(Files), lines, Files).
source_format(terms(Files), terms, Files).
source_format(terms(Files, sealed), terms, Files).
source_format(jsonl(Files), jsonl(prolog), Files).
source_format(jsonl(Files, Form), jsonl(Form), Files).
source_format(csv(Files), table(csv, [], viewed), Files).
source_format(csv(Files, Options), table(csv, Options, viewed), Files).
source_format(csv(Files, Options, sealed), table(csv, Options, sealed), Files).
source_format(table(Files), table(table, [], viewed), Files).
source_format(table(Files, Options), table(table, Options, viewed), Files).
source_format(table(Files, Options, sealed), table(table, Options, sealed), Files).

%!  source_files(+Source, -Paths:list(atom)) is det.
%
%   Paths are the absolute names of the files of Source, in the order in which they are read.
%
%   @error existence_error(file, Spec) if a path, glob or directory gives no file.

source_files(Source, Paths) :-
    source_format_paths(Source, _, Paths).

source_format_paths(Source, Format, Paths) :-
    must_be(nonvar, Source),
    (   source_format(Source, Format, Files)
    ->  expand_paths(Files, Paths)
    ;   type_error(file_source, Source)
    ).

%!  file_parts(+Source, +Workers:positive_integer, -Parts:list) is det.
%
%   Parts are the terms `part(any, Reader)` that hold the items of Source, in order.
%   `call(Reader, Items)` gives a part's items on backtracking, a block at a time. It throws
%   `error(syntax_error(_), file(Path, Line, _, _))` at a malformed record.

file_parts(Source, Workers, Parts) :-
    source_readers(Source, Workers, _, Readers),
    (   several_hosts
    ->  maplist(checked_part, Readers, Parts)
    ;   maplist(plain_part, Readers, Parts)
    ).

plain_part(_-Reader, part(any, Reader)).

% Under the same path, another host may have another file.
checked_part(Path-Reader, part(any, prolog_mr_parts:read_same(Path, Digest, Reader))) :-
    file_digest(Path, Digest).

%!  source_readers(+Source, +Workers:positive_integer, -Width, -Readers:list(pair)) is det.
%
%   Readers has `Path-Reader` for each part. For a table, Width is the number of its columns.

source_readers(Source, Workers, Width, Readers) :-
    source_format_paths(Source, Format, Paths),
    foldl(add_size, Paths, 0, Total),
    Bytes is max(0x10000, min(0x1000000, Total // (16 * Workers))),
    (   Format = table(_, _, _)
    ->  arg(1, Source, Files),
        table_readers(Format, Files, Paths, Bytes, Width, Readers)
    ;   findall(Path-(prolog_mr_parts:read_block(Format, Piece)),
                ( member(Path, Paths), text_file(Path, File), piece(Format, File, Bytes, Piece) ),
                Readers)
    ).

add_size(Path, Total0, Total) :-
    size_file(Path, Size),
    Total is Total0 + Size.

% A Prolog term may hold anything that looks like the end of one, so those files are not divided.
piece(terms, File, _, Piece) =>
    Piece = File.
piece(_, File, Bytes, Span) =>
    file_spans(File, Bytes, Spans),
    member(Span, Spans).

:- public read_block/3, read_same/4.

read_same(Path, Digest, Reader, Items) :-
    (   file_digest(Path, Digest)
    ->  call(Reader, Items)
    ;   throw(error(file_differs(Path), _))
    ).

read_block(lines, Span, Items) :-
    span_lines(Span, _, Items).
read_block(jsonl(Form), Span, Items) :-
    jsonl_block(Form, Span, Items).
read_block(terms, File, Items) :-
    terms_block(File, Items).
