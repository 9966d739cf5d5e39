:- module(prolog_mr_text,
          [ text_file/2,                % +Path, -File
            file_spans/3,               % +File, +Bytes, -Spans
            span_lines/3,               % +Span, -Place, -Lines
            open_bytes/2,               % +File, -In
            malformed/3                 % +Place, +Index, +Why
          ]).
:- autoload(library(aggregate), [aggregate_all/3]).
:- autoload(library(apply), [maplist/3]).
:- autoload(library(zlib), [gzopen/4]).

:- set_prolog_flag(optimise, true).

/** <module> Blocks of lines from any part of a UTF-8 file

  - A _file_ is `file(Path, Packing, Newline)`, where Packing is `plain` or `gzip`.
  - A _span_ is `span(File, From, To)`. It owns the lines that start at a byte From =< B < To, so
    spans may be cut anywhere. To may be `inf`. A span of a gzip file starts at 0.
  - A _block_ is a string of undecoded bytes: whole lines, without the last one's newline.
  - A _place_ is `place(File, Byte)`, the start of a block. Lines are counted only for an error.
*/

block_bytes(0x10000).

%!  text_file(+Path, -File) is det.

text_file(Path, file(Path, Packing, Newline)) :-
    (   first_bytes(file(Path, plain, _), 2, "\x1f\\x8b\")
    ->  Packing = gzip
    ;   Packing = plain
    ),
    block_bytes(Size),
    first_bytes(file(Path, Packing, _), Size, Head),
    (   \+ sub_string(Head, _, _, _, "\n"),
        sub_string(Head, _, _, After, "\r"),
        After > 0
    ->  Newline = "\r"
    ;   Newline = "\n"
    ).

first_bytes(File, Count, Bytes) :-
    File = file(Path, _, _),
    setup_call_cleanup(open_bytes(File, In),
                       reading(Path, peek_string(In, Count, Bytes)),
                       close(In, [force(true)])).

% The stream is closed before the error is printed, so name the file in its place.
reading(Path, Goal) :-
    catch(Goal, error(io_error(read, _), Context), throw(error(io_error(read, Path), Context))).

%!  open_bytes(+File, -In:stream) is det.

open_bytes(file(Path, plain, _), In) =>
    open(Path, read, In, [type(binary)]).
open_bytes(file(Path, gzip, _), In) =>
    gzopen(Path, read, In, [type(binary)]),
    set_stream(In, file_name(Path)).

%!  file_spans(+File, +Bytes:positive_integer, -Spans:list) is det.
%
%   Spans of about Bytes each cover File, or a single one if it is compressed.

file_spans(File, _, Spans), File = file(_, gzip, _) =>
    Spans = [span(File, 0, inf)].
file_spans(File, Bytes, Spans), File = file(Path, plain, _) =>
    size_file(Path, Size),
    Last is max(0, Size - 1) // Bytes,
    findall(span(File, From, To),
            (   between(0, Last, Index),
                From is Index * Bytes,
                (   Index < Last
                ->  To is From + Bytes
                ;   To = inf
                )
            ),
            Spans).

%!  span_lines(+Span, -Place, -Lines:list(string)) is nondet.
%
%   Lines are those of each block of Span in turn.

span_lines(Span, Place, Lines) :-
    span_block(Span, Place, Block),
    block_lines(Block, Place, Lines).

%!  span_block(+Span, -Place, -Block:string) is nondet.

span_block(span(File, From, To), place(File, Start), Block) :-
    File = file(Path, Packing, Newline),
    setup_call_cleanup(
        open_bytes(File, In),
        reading(Path, ( skip_to_line(In, Newline, From),
                        next_blocks(In, Packing, Newline, To, Start, Block)
                      )),
        close(In, [force(true)])).

skip_to_line(In, _, 0) =>
    (   peek_string(In, 3, "\xef\\xbb\\xbf\")
    ->  read_string(In, 3, _)
    ;   true
    ).
skip_to_line(In, Newline, From) =>
    Before is From - 1,
    skip_past(In, Before, Newline).

skip_past(In, Byte, Newline) :-
    seek(In, Byte, bof, _),
    string_code(1, Newline, Code),
    skip(In, Code).

next_blocks(In, Packing, Newline, To, Start, Block) :-
    block_bytes(Most),
    repeat,
    byte_count(In, Start),
    (   Start < To,
        \+ at_end_of_stream(In)
    ->  Last is min(Start + Most, To) - 1,
        read_block(Packing, In, Newline, Start, Last, Block)
    ;   !,
        fail
    ).

%   read_block(+Packing, +In, +Newline, +Start, +Last, -Block)
%
%   Block runs from byte Start to the end of the line that holds byte Last. Where the stream can
%   seek, the end is found first: peeking copies a block in one go, and reading handles each byte.

read_block(plain, In, Newline, Start, Last, Block) =>
    seek(In, 0, eof, Size),
    Within is min(Last, Size - 1),
    skip_past(In, Within, Newline),
    byte_count(In, End),
    Final is End - 1,
    seek(In, Final, bof, _),
    (   peek_string(In, 1, Newline)
    ->  Length is Final - Start
    ;   Length is End - Start
    ),
    seek(In, Start, bof, _),
    (   Length =:= 0
    ->  Block = ""
    ;   peek_string(In, Length, Block)
    ),
    seek(In, End, bof, _).
read_block(gzip, In, Newline, Start, Last, Block) =>
    Length is Last - Start,
    read_string(In, Length, Head),
    rest_of_line(In, Newline, Pieces),
    atomics_to_string([Head|Pieces], Text),
    without_last(Newline, Text, Block).

% read_string/5 also stops at a NUL.
rest_of_line(In, Newline, [Piece|Pieces]) :-
    read_string(In, Newline, "", End, Piece),
    (   End == -1
    ->  Pieces = []
    ;   End == 0
    ->  Pieces = ["\0\"|More],
        rest_of_line(In, Newline, More)
    ;   Pieces = [Newline]
    ).

without_last(Char, Text, Rest) :-
    (   sub_string(Text, Length, 1, 0, Char)
    ->  sub_string(Text, 0, Length, _, Rest)
    ;   Rest = Text
    ).

%!  block_lines(+Block, +Place, -Lines:list(string)) is det.
%
%   Lines are the decoded lines of Block, without carriage returns.

block_lines(Block, _, Lines), verbatim_lines(Block, Verbatim) =>
    Lines = Verbatim.
block_lines(Block, Place, Lines), Place = place(file(_, _, Newline), _) =>
    (   Newline == "\n",
        free_of("", Block)
    ->  split_string(Block, Newline, "\r", Raw)
    ;   atomic_list_concat(Atoms, Newline, Block),
        maplist(atom_string, Atoms, Raw)
    ),
    decode_lines(Raw, Place, 0, Lines).

% One scan both splits and checks: only if every split was at a newline do the pieces join up again.
verbatim_lines(Block, Lines) :-
    special_bytes(Special),
    split_string(Block, Special, "", Lines),
    \+ \+ atomics_to_string(Lines, "\n", Block).

decode_lines([], _, _, []).
decode_lines([Raw|Raws], Place, Index, [Line|Lines]) :-
    (   verbatim(Raw)
    ->  Line = Raw
    ;   decode(Raw, Line)
    ->  true
    ;   malformed(Place, Index, not_utf8)
    ),
    Next is Index + 1,
    decode_lines(Raws, Place, Next, Lines).

% string_bytes/3 lets any byte through, so only the way back shows that they were UTF-8.
decode(Raw, Line) :-
    string_codes(Raw, Bytes),
    catch(string_bytes(Text, Bytes, utf8), error(representation_error(_), _), fail),
    string_bytes(Text, Again, utf8),
    Again == Bytes,
    (   memberchk(0'\r, Bytes)
    ->  atomic_list_concat(Pieces, '\r', Text),
        atomics_to_string(Pieces, Line)
    ;   Line = Text
    ).

% These bytes are their own text: ASCII without LF, CR or NUL.
verbatim(Bytes) :-
    special_bytes(Special),
    free_of(Special, Bytes).

% split_string/4 splits and strips at NUL too, so this also fails if Bytes holds one.
free_of(Chars, Bytes) :-
    split_string(Bytes, Chars, "", [Whole]),
    Whole = Bytes.

term_expansion(special_bytes, special_bytes(Special)) :-
    findall(Code, between(0x80, 0xff, Code), High),
    string_codes(Special, [0'\n, 0'\r|High]).

special_bytes.

%!  malformed(+Place, +Index:nonneg, +Why) is erroneous.
%
%   Throw a syntax error that names the line Index lines after the one at Place.

malformed(place(File, Byte), Index, Why) :-
    File = file(Path, _, Newline),
    aggregate_all(count,
                  (   span_block(span(File, 0, Byte), _, Block),
                      ( true ; sub_string(Block, _, _, _, Newline) )
                  ),
                  Before),
    Line is Before + Index + 1,
    throw(error(syntax_error(malformed(Why)), file(Path, Line, -1, Byte))).

:- multifile prolog:error_message//1, prolog_mr_text:reason//1.

prolog:error_message(syntax_error(malformed(Why))) -->
    reason(Why).

reason(not_utf8) -->
    [ 'This line is not UTF-8 text. Save the file as UTF-8, or convert it with iconv.' ].
