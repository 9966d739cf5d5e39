:- module(prolog_mr_csv_rows,
          [ lines_records/5,            % +Lines, +Syntax, +Open0, -Open, -Records
            ends_outside_quotes/4       % +Block, +Separator, +Outside0, -Outside
          ]).
:- autoload(library(lists), [reverse/2]).
:- use_module(text, [blank/1]).

:- set_prolog_flag(optimise, true).

/** <module> The syntax of CSV records

This is RFC 4180, except that a quote inside a field that does not begin with one is plain text, as
in `5" disk`. library(csv) works a character at a time, which is several times slower than
splitting whole lines, and cannot resume a record in the next block.
*/

%!  lines_records(+Lines, +Syntax, +Open0, -Open, -Records:list(pair)) is det.
%
%   Records has `Index-Fields` for each record that ends in Lines, where Index counts from their
%   first to the line on which it starts. Fields is a list of strings, or `bad(Why)`. Empty lines
%   and lines of nothing but separators give no record.
%
%   Syntax is `syntax(Separator, Quotes)`, where Quotes is `false` if quotes are plain text. Open0
%   and Open are `closed`, or `open(Index, Fields, Pieces)` within a quoted field: the fields before
%   it and its text so far, both reversed. Open's Index counts from the line after Lines.

lines_records(Lines, syntax(Separator, Quotes), Open0, Open, Records) :-
    records(Open0, Lines, Separator, Quotes, 0, Open, Records).

records(closed, Lines, Separator, Quotes, Index, Open, Records) :-
    new_records(Lines, Separator, Quotes, Index, Open, Records).
records(open(Start, Fields, Text), Lines0, Separator, Quotes, Index, Open, Records) :-
    (   Lines0 = [Line|Lines]
    ->  split_string(Line, "\"", "", Pieces),
        quoted(Pieces, Separator, Fields, ["\n"|Text], Outcome),
        outcome_records(Outcome, Start, Lines, Separator, Quotes, Index, Open, Records)
    ;   Back is Start - Index,
        short_pieces(Text, [], Short, Long),
        atomics_to_string(Short, Joined),
        Open = open(Back, Fields, [Joined|Long]),
        Records = []
    ).

% The open record is copied for each block, so a quote that never closes must not leave a long list.
short_pieces([Piece|Pieces], Short0, Short, Long), string_length(Piece, Length), Length < 0x8000 =>
    short_pieces(Pieces, [Piece|Short0], Short, Long).
short_pieces(Pieces, Short0, Short, Long) =>
    Short = Short0,
    Long = Pieces.

new_records([], _, _, _, closed, []).
new_records([Line|Lines], Separator, Quotes, Index, Open, Records) :-
    (   Quotes == true,
        split_string(Line, "\"", "", [First|Pieces]),
        Pieces \== []
    ->  unquoted(First, Pieces, Separator, [], Outcome),
        outcome_records(Outcome, Index, Lines, Separator, Quotes, Index, Open, Records)
    ;   split_string(Line, Separator, "", Fields),
        (   empty_row(Fields)
        ->  Records = More
        ;   Records = [Index-Fields|More]
        ),
        Next is Index + 1,
        new_records(Lines, Separator, Quotes, Next, Open, More)
    ).

empty_row([]).
empty_row([Field|Fields]) :-
    (   Field == ""
    ->  true
    ;   string_code(1, Field, Code),
        Code =< 0'\s,
        blank(Field)
    ),
    empty_row(Fields).

outcome_records(done(Fields), Start, Lines, Separator, Quotes, Index, Open, [Start-Fields|More]) :-
    Next is Index + 1,
    new_records(Lines, Separator, Quotes, Next, Open, More).
outcome_records(open(Fields, Text), Start, Lines, Separator, Quotes, Index, Open, Records) :-
    Next is Index + 1,
    records(open(Start, Fields, Text), Lines, Separator, Quotes, Next, Open, Records).

%   unquoted(+Text, +Pieces, +Separator, +Fields, -Outcome)
%
%   Text starts a field. Each of Pieces is the text after a further quote on this line.

unquoted(Text, Pieces, Separator, Fields, Outcome) :-
    split_string(Text, Separator, "", [First|Rest]),
    plain_fields(Rest, First, Pieces, Separator, Fields, Outcome).

plain_fields([Next|Rest], Field, Pieces, Separator, Fields, Outcome) :-
    plain_fields(Rest, Next, Pieces, Separator, [Field|Fields], Outcome).
plain_fields([], Last, Pieces, Separator, Fields, Outcome) :-
    (   Pieces == []
    ->  reverse([Last|Fields], InOrder),
        Outcome = done(InOrder)
    ;   Last == ""
    ->  quoted(Pieces, Separator, Fields, [], Outcome)
    ;   Pieces = [Piece|More],
        split_string(Piece, Separator, "", [Tail|Rest]),
        atomics_to_string([Last, "\"", Tail], Field),
        plain_fields(Rest, Field, More, Separator, Fields, Outcome)
    ).

%   quoted(+Pieces, +Separator, +Fields, +Text, -Outcome): the first of Pieces is within quotes.

quoted([Piece|Pieces], Separator, Fields, Text, Outcome) :-
    (   Pieces == []
    ->  Outcome = open(Fields, [Piece|Text])
    ;   Pieces = [""|More],
        More \== []
    ->  quoted(More, Separator, Fields, ["\"", Piece|Text], Outcome)
    ;   Pieces = [After|More],
        field_text(Text, Piece, Field),
        split_string(After, Separator, "", [Gap|Rest]),
        (   ( Gap == "" ; blank(Gap) ),
            ( Rest \== [] ; More == [] )
        ->  plain_fields(Rest, Field, More, Separator, Fields, Outcome)
        ;   Outcome = done(bad(text_after_quote))
        )
    ).

field_text([], Field, Field).
field_text([Piece|Pieces], Last, Field) :-
    reverse([Last, Piece|Pieces], InOrder),
    atomics_to_string(InOrder, Field).

%!  ends_outside_quotes(+Block, +Separator, +Outside0:boolean, -Outside:boolean) is det.
%
%   Outside is `true` only if a record ends with Block for certain, and Outside0 says the same of
%   the block before. This needs no parse. A quoted field is opened by a run of an odd number of
%   quotes at the start of a field, and holds only even runs. So no field is open if the last odd
%   run is anywhere else.

ends_outside_quotes(Block, Separator, Outside0, Outside) :-
    (   sub_string(Block, _, 1000, 0, Tail),
        before_last_odd_run(Tail, Before),
        Before \== ""
    ->  inside_field(Before, Separator, Outside)
    ;   before_last_odd_run(Block, Before)
    ->  inside_field(Before, Separator, Outside)
    ;   Outside = Outside0
    ).

before_last_odd_run(Text, Before) :-
    split_string(Text, "\"", "", Pieces),
    reverse(Pieces, [_|Reversed]),
    odd_run(Reversed, Before).

% A quote follows each of these reversed pieces, and an empty one lies between a pair of quotes.
odd_run(["", _|Pieces], Before) =>
    odd_run(Pieces, Before).
odd_run(Pieces, Before) =>
    Pieces = [Before|_].

inside_field(Before, Separator, Inside) :-
    (   sub_string(Before, _, 1, 0, Char),
        \+ memberchk(Char, [Separator, "\n", "\r"])
    ->  Inside = true
    ;   Inside = false
    ).
