:- module(prolog_mr_csv,
          [ csv_spans/4,                % +Files, +Options, +Bytes, -Spans
            csv_block/3                 % +Dialect, +Span, -Rows
          ]).
:- autoload(library(apply), [maplist/3]).
:- autoload(library(lists), [append/2, nth0/3]).
:- use_module(csv_dialect, [file_dialect/5]).
:- use_module(csv_plain, [field_value/2, plain_rows/7]).
:- use_module(csv_rows, [lines_records/5, ends_outside_quotes/4]).
:- use_module(text, [span_block/3, block_lines/3, malformed/3]).

:- set_prolog_flag(optimise, true).

/** <module> CSV files in parts

A part must begin with a record, and a newline within quotes begins none. So the caller skims a
large file, a block at a time, for line ends that are certainly outside quotes.
*/

%!  csv_spans(+Files, +Options, +Bytes:positive_integer, -Spans:list(pair)) is det.
%
%   Spans has `Dialect-Span` for runs of whole records, of about Bytes each, that cover Files.

csv_spans(Files, Options, Bytes, Spans) :-
    files_spans(Files, Options, Bytes, _First, Nested),
    append(Nested, Spans).

files_spans([], _, _, _, []).
files_spans([File|Files], Options, Bytes, First, [Spans|More]) :-
    file_dialect(File, Options, First, Dialect, Skip),
    record_starts(File, Dialect, Skip, Bytes, Starts),
    starts_spans(Starts, 0, Skip, File, Dialect, Spans),
    files_spans(Files, Options, Bytes, First, More).

starts_spans([], From, Skip, File, Dialect, [Dialect-skip(Skip, span(File, From, inf))]).
starts_spans([To|Starts], From, Skip, File, Dialect,
             [Dialect-skip(Skip, span(File, From, To))|Spans]) :-
    starts_spans(Starts, To, 0, File, Dialect, Spans).

record_starts(File, dialect(Syntax, _, _), Skip, Bytes, Starts) :-
    (   File = file(Path, plain, _),
        size_file(Path, Size),
        Size > Bytes
    ->  State = scan(false, Bytes, Skip),
        findall(Start, record_start(File, Syntax, Bytes, State, Start), Starts)
    ;   Starts = []
    ).

% State is scan(Outside, EarliestStart, LinesToSkip). The first part keeps all the lines to skip.
record_start(File, syntax(Separator, Quotes), Bytes, State, Start) :-
    span_block(span(File, 0, inf), Place, Block),
    Place = place(_, Start),
    State = scan(Outside0, Earliest, Skip0),
    (   Start =< 3                      % The first block, perhaps after a byte order mark.
    ->  Outside1 = true
    ;   Outside1 = Outside0
    ),
    (   Quotes == true
    ->  ends_outside_quotes(Block, Separator, Outside1, Outside)
    ;   Outside = true
    ),
    nb_setarg(1, State, Outside),
    (   Skip0 > 0
    ->  block_lines(Block, Place, Lines),
        skip_lines(Skip0, Lines, Skip, _),
        nb_setarg(3, State, Skip),
        fail
    ;   Outside0 == true,
        Start >= Earliest,
        Next is Start + Bytes,
        nb_setarg(2, State, Next)
    ).

%!  csv_block(+Dialect, +Span, -Rows:list) is nondet.
%
%   Rows are the records that end in each block of Span in turn.

csv_block(dialect(Syntax, Width, Conversion), skip(Skip, Span), Rows) :-
    State = state(Skip, closed, none),
    (   span_block(Span, Place, Block),
        block_rows(Block, Place, dialect(Syntax, Width, Conversion), State, Rows),
        Rows \== []
    ;   State = state(_, open(Back, _, _), Place-Count),
        Index is Count + Back,
        malformed(Place, Index, unclosed_quote)
    ).

% State is state(LinesToSkip, OpenRecord, LastPlace-LinesThere). Records count from line Offset.
block_rows(Block, Place, dialect(syntax(Separator, Quotes0), Width, Conversion), State, Rows) :-
    State = state(Skip0, Open0, _),
    block_lines(Block, Place, All),
    skip_lines(Skip0, All, Skip, Lines),
    (   split_string(Block, "\"", "", [Whole]),
        Whole = Block
    ->  Quotes = false
    ;   refuse_nul(Block, Place),
        Quotes = Quotes0
    ),
    (   Quotes-Open0 == false-closed,
        Conversion = conversion(Name, false, true),
        integer(Width),
        between(1, 100, Width)
    ->  plain_rows(Name, Width, Separator, Lines, Rows, Tail, Rest)
    ;   Rows-Rest = Tail-Lines
    ),
    length(All, Count),
    length(Rest, Left),
    Offset is Count - Left,
    lines_records(Rest, syntax(Separator, Quotes), Open0, Open, Records),
    records_rows(Records, Place-Offset, Width, Conversion, Tail),
    nb_setarg(1, State, Skip),
    nb_setarg(2, State, Open),
    (   Open == closed                  % Storing a compound would keep the block from being freed.
    ->  true
    ;   nb_setarg(3, State, Place-Count)
    ).

refuse_nul(Block, Place) :-
    (   split_string(Block, "", "", [Whole]),
        Whole = Block
    ->  true
    ;   block_lines(Block, Place, Lines),
        once(( nth0(Index, Lines, Line), sub_string(Line, _, _, _, "\0\") )),
        malformed(Place, Index, nul)
    ).

skip_lines(Skip0, [_|Lines0], Skip, Lines), Skip0 > 0 =>
    Skip1 is Skip0 - 1,
    skip_lines(Skip1, Lines0, Skip, Lines).
skip_lines(Skip0, Lines0, Skip, Lines) =>
    Skip = Skip0,
    Lines = Lines0.

records_rows([], _, _, _, []).
records_rows([Index-Fields|Records], Where, Width, Conversion, [Row|Rows]) :-
    (   fields_row(Conversion, Fields, Row),
        (   Width == any
        ->  true
        ;   functor(Row, _, Width)
        )
    ->  records_rows(Records, Where, Width, Conversion, Rows)
    ;   Where = Place-Offset,
        Line is Offset + Index,
        (   Fields = bad(Why)
        ->  malformed(Place, Line, Why)
        ;   length(Fields, Found),
            malformed(Place, Line, width(Found, Width))
        )
    ).

fields_row(conversion(Name, Strip, Convert), Fields0, Row) :-
    (   Strip == true
    ->  maplist(stripped, Fields0, Fields)
    ;   Fields = Fields0
    ),
    (   Convert == true
    ->  maplist(field_value, Fields, Values)
    ;   maplist(atom_string, Values, Fields)
    ),
    Row =.. [Name|Values].

stripped(Field, Stripped) :-
    split_string(Field, "", " \t", [Stripped]).

:- multifile prolog_mr_text:reason//1.

prolog_mr_text:reason(width(Found, Width)) -->
    [ 'This row has ~d field(s), but the first has ~d.'-[Found, Width], nl,
      'Pass match_arity(false) to accept rows of any width, skip_lines(N) to leave out a title, ',
      'or separator(Char) if fields are separated otherwise.'
    ].
prolog_mr_text:reason(unclosed_quote) -->
    [ 'A quoted field in this row is never closed.' ],
    quote_advice.
prolog_mr_text:reason(text_after_quote) -->
    [ 'Text follows the closing quote of a field in this row.' ],
    quote_advice.
prolog_mr_text:reason(nul) -->
    [ 'This line holds a NUL byte. If the file is UTF-16, save it as UTF-8.' ].

quote_advice -->
    [ nl, 'Double each quote in a field, or pass ignore_quotes(true) if quotes are plain text.' ].
