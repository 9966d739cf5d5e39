:- module(prolog_mr_text,
          [ text_file/2,                % +Path, -File
            file_spans/3,               % +File, +Bytes, -Spans
            span_lines/3,               % +Span, -Place, -Lines
            open_bytes/2,               % +File, -In
            malformed/3                 % +Place, +Index, +Why
          ]).
:- autoload(library(aggregate), [aggregate_all/3]).
:- autoload(library(apply), [maplist/3]).
:- autoload(library(lists), [member/2, nth0/3]).
:- autoload(library(memfile),
            [ free_memory_file/1, insert_memory_file/3, memory_file_to_string/3,
              new_memory_file/1, open_memory_file/4
            ]).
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
longest_line(0x4000000).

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

span_block(span(File, From, To), Place, Block) :-
    File = file(Path, _, Newline),
    Place = place(File, _),
    setup_call_cleanup(
        open_bytes(File, In),
        reading(Path, ( skip_to_line(In, Newline, From, To), next_blocks(In, To, Place, Block) )),
        close(In, [force(true)])).

skip_to_line(In, _, 0, _) =>
    (   peek_string(In, 3, "\xef\\xbb\\xbf\")
    ->  read_string(In, 3, _)
    ;   true
    ).
skip_to_line(In, Newline, From, To) =>
    Before is From - 1,
    seek(In, 0, eof, Size),
    seek(In, Before, bof, _),
    Most is min(To, Size) - From,
    line_length(In, Newline, Most, Length),
    Start is From + Length,
    seek(In, Start, bof, _).

next_blocks(In, To, Place, Block) :-
    Place = place(file(_, Packing, _), Start),
    block_bytes(Most),
    repeat,
    byte_count(In, Start),
    (   Start < To,
        \+ at_end_of_stream(In)
    ->  Size is min(Start + Most, To) - Start,
        block_length(In, Size, Place, Length),
        take_block(Packing, In, Length, Block)
    ;   !,
        fail
    ).

% The lines that end within Size bytes, or else the one that begins here.
block_length(In, Size, Place, Length) :-
    Place = place(file(_, _, Newline), _),
    peek_string(In, Size, Head),
    longest_line(Longest),
    (   last_newline(Head, Newline, Last)
    ->  Length = Last
    ;   line_length(In, Newline, Longest, Own)
    ->  Length = Own
    ;   malformed(Place, 0, too_long)
    ).

last_newline(Text, Newline, Before) :-
    string_length(Text, Length),
    between(1, Length, Back),
    Before is Length - Back,
    sub_string(Text, Before, 1, _, Newline),
    !.

%   line_length(+In, +Newline, +Most, -Length) is semidet.
%
%   The line ends after Length =< Most bytes. Nothing is taken from In.

line_length(In, Newline, Most, Length) :-
    member(Window, [0x400, 0x20000, 0x400000, Most]),
    Size is min(Window, Most) + 1,
    peek_string(In, Size, Bytes),
    (   sub_atom_icasechk(Bytes, Length, Newline)
    ->  true
    ;   string_length(Bytes, Length),
        Length < Size
    ),
    !.

% Peeking copies a block in one go, whereas reading handles each byte.
take_block(plain, In, Length, Block), Length > 0 =>
    peek_string(In, Length, Block),
    byte_count(In, Start),
    Next is Start + Length + 1,
    seek(In, Next, bof, _).
take_block(_, In, Length, Block) =>
    read_string(In, Length, Block),
    get_byte(In, _).

%!  block_lines(+Block, +Place, -Lines:list(string)) is det.
%
%   Lines are the decoded lines of Block, without carriage returns.

block_lines(Block, _, Lines), verbatim_lines(Block, Verbatim) =>
    Lines = Verbatim.
block_lines(Block, Place, Lines), Place = place(file(_, _, Newline), _) =>
    (   findall(Own, ( decoded(Block, Text), text_lines(Block, Text, Newline, Own) ), [Decoded])
    ->  Lines = Decoded                 % A keyed job would keep Text until the next collection.
    ;   atomic_list_concat(Raw, Newline, Block),
        nth0(Index, Raw, Atom),
        atom_string(Atom, Line),
        \+ decoded(Line, _)
    ->  malformed(Place, Index, not_utf8)
    ).

% One scan both splits and checks: only if every split was at a newline do the pieces join up again.
% A long line, or text that is not Latin, would fall into too many pieces.
verbatim_lines(Block, Lines) :-
    block_bytes(Most),
    string_length(Block, Length),
    Length =< Most,
    Probed is min(Length, 512),
    sub_string(Block, 0, Probed, _, Start),
    ascii_lines(Start, _),
    ascii_lines(Block, Lines).

ascii_lines(Bytes, Lines) :-
    special_bytes(Special),
    split_string(Bytes, Special, "", Lines),
    \+ \+ atomics_to_string(Lines, "\n", Bytes).

% split_string/4 splits and strips at NUL too. Searching Block is far quicker than searching Text.
text_lines(Block, Text, "\n", Lines), split_string(Block, "\r", "", [Whole]), Whole == Block =>
    split_string(Text, "\n", "", Lines).
text_lines(Block, Text, "\n", Lines),
        \+ sub_atom_icasechk(Block, _, '\0\'),
        split_string(Block, "\n", "\r", Raw),
        \+ ( member(Line, Raw), sub_atom_icasechk(Line, _, '\r') ) =>
    split_string(Text, "\n", "\r", Lines).
text_lines(_, Text, Newline, Lines) =>
    atomic_list_concat(Atoms, Newline, Text),
    maplist(without_returns, Atoms, Lines).

without_returns(Atom, Line) :-
    atomic_list_concat(Pieces, '\r', Atom),
    atomics_to_string(Pieces, Line).

% Decoding lets any byte through, so only the way back shows that they were UTF-8.
decoded(Bytes, Text) :-
    catch(recoded(Bytes, octet, utf8, Text), error(representation_error(_), _), fail),
    \+ \+ recoded(Text, utf8, octet, Bytes).

recoded(Text, From, To, Recoded) :-
    setup_call_cleanup(new_memory_file(Memory),
                       (   open_memory_file(Memory, write, Out, [encoding(From)]),
                           close(Out),
                           insert_memory_file(Memory, 0, Text),
                           memory_file_to_string(Memory, Recoded, To)
                       ),
                       free_memory_file(Memory)).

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

reason(too_long) -->
    [ 'This line is longer than the limit of 64 MB.' ].
reason(not_utf8) -->
    [ 'This line is not UTF-8 text. Save the file as UTF-8, or convert it with iconv.' ].
