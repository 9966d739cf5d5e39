:- module(prolog_mr_csv_dialect,
          [ file_dialect/5              % +File, +Options, ?Width, -Dialect, -Skip
          ]).
:- autoload(library(apply), [maplist/2]).
:- autoload(library(error), [domain_error/2, must_be/2]).
:- autoload(library(lists), [append/3, member/2]).
:- autoload(library(option), [option/2, option/3]).
:- autoload(library(solution_sequences), [limit/2, offset/2]).
:- use_module(csv_rows, [lines_records/5]).
:- use_module(text, [span_lines/3, blank/1, malformed/3]).

/** <module> How to read a CSV file, from its options and first lines

Nothing is guessed. The first lines serve to find the width and the end of the header, and to refuse
a file that would otherwise be misread in silence.
*/

%!  file_dialect(+File, +Options, ?Width, -Dialect, -Skip:nonneg) is det.
%
%   Dialect is `dialect(Syntax, RowWidth, conversion(Functor, Strip, Convert))`, and the data
%   start after Skip lines. Width is that of the first row of a source: the first file that has a
%   row binds it.

file_dialect(File, Options, Width, dialect(Syntax, RowWidth, Conversion), Skip) :-
    must_be(list, Options),
    maplist(check_option, Options),
    option(skip_lines(Title), Options, 0),
    first_lines(File, Title, Lines0),
    separator(File, Options, Lines0, Separator, Declared),
    length(Declaration, Declared),
    append(Declaration, Lines, Lines0),
    Top is Title + Declared,
    (   option(ignore_quotes(true), Options)
    ->  Syntax = syntax(Separator, false)
    ;   Syntax = syntax(Separator, true)
    ),
    lines_records(Lines, Syntax, closed, _, Records),
    (   misreading(Lines, Syntax, Records, Options, Index, Why)
    ->  Line is Top + Index,
        malformed(place(File, 0), Line, Why)
    ;   true
    ),
    row_width(Records, Options, Width, RowWidth),
    header_lines(Lines, Syntax, Options, HeaderLines),
    Skip is Top + HeaderLines,
    option(functor(Name), Options, row),
    option(strip(Strip), Options, false),
    option(convert(Convert), Options, true),
    Conversion = conversion(Name, Strip, Convert).

check_option(Option) :-
    must_be(compound, Option),
    (   ( Option = (Name = Value) ; Option =.. [Name, Value] ),
        option_type(Name, Type)
    ->  must_be(Type, Value)
    ;   domain_error(csv_option, Option)
    ).

option_type(header, boolean).
option_type(separator, atomic).
option_type(skip_lines, nonneg).
option_type(match_arity, boolean).
option_type(ignore_quotes, boolean).
option_type(strip, boolean).
option_type(convert, boolean).
option_type(functor, atom).

first_lines(File, Skip, Lines) :-
    findall(Line, limit(200, offset(Skip, file_line(File, Line))), Lines).

file_line(File, Line) :-
    span_lines(span(File, 0, inf), _, Lines),
    member(Line, Lines).

%   separator(+File, +Options, +Lines, -Separator, -Declared)
%
%   Declared is 1 if the first line is a spreadsheet's "sep=;", and otherwise 0.

separator(file(Path, _, _), Options, Lines, Separator, Declared) :-
    (   Lines = [First|_],
        string_concat("sep=", Default, First),
        string_length(Default, 1)
    ->  Declared = 1
    ;   Declared = 0,
        (   wildcard_match('*.{tsv,tsv.gz}', Path, [case_sensitive(false)])
        ->  Default = "\t"
        ;   Default = ","
        )
    ),
    option(separator(Given), Options, Default),
    (   (   integer(Given)
        ->  string_codes(Separator, [Given])
        ;   atom_string(Given, Separator)
        ),
        string_code(1, Separator, Code),
        string_length(Separator, 1),
        Code < 0x80,
        \+ memberchk(Code, `"\r\n\0\`)
    ->  true
    ;   domain_error(csv_separator, Given)
    ).

row_width(Records, Options, Width, RowWidth) :-
    (   var(Width),
        Records = [_-Fields|_],
        is_list(Fields)
    ->  length(Fields, Width)
    ;   true
    ),
    (   ( var(Width) ; option(match_arity(false), Options) )
    ->  RowWidth = any
    ;   RowWidth = Width
    ).

header_lines(Lines, Syntax, Options, Count) :-
    (   option(header(true), Options),
        append(Header, _, Lines),
        lines_records(Header, Syntax, closed, closed, [_])
    ->  length(Header, Count)
    ;   Count = 0
    ).

%   misreading(+Lines, +Syntax, +Records, +Options, -Index, -Why) is nondet.

misreading(Lines, syntax(Separator, Quotes), Records, Options, Index, separator(Other)) :-
    member(Other, [",", ";", "\t", "|"]),
    Other \== Separator,
    lines_records(Lines, syntax(Other, Quotes), closed, _, Rival),
    common_width(Rival, Width),
    Width > 1,
    Rival = [Index-_|_],
    (   Records = [_-First|_],
        First \= [_, _|_]
    ->  \+ ( option(match_arity(false), Options), option(separator(_), Options) )
    ;   \+ option(separator(_), Options),
        Separator == ",",
        Other \== "|",
        forall(( member(_-Fields, Rival), member(Field, Fields) ), no_separating_comma(Field))
    ).
misreading(_, _, [Index-[Title|Rest]|Records], Options, Index, title) :-
    option(header(true), Options),
    \+ option(skip_lines(_), Options),
    Records \== [],
    Rest \== [],
    \+ blank(Title),
    maplist(blank, Rest).
misreading(_, _, [Index-bad(Why)|_], _, Index, Why).
misreading([Line|_], _, _, _, 0, nul) :-
    sub_string(Line, _, _, _, "\0\").

common_width([_-First|Records], Width) :-
    is_list(First),
    length(First, Width),
    forall(member(_-Fields, Records), ( is_list(Fields), length(Fields, Width) )).

% As in a file with decimal commas: the field has none, or is a number such as 3,14.
no_separating_comma(Field) :-
    split_string(Field, ",", "0123456789.+-% ", Pieces),
    (   Pieces = [_]
    ->  true
    ;   Pieces = ["", ""]
    ).

:- multifile prolog_mr_text:reason//1.

prolog_mr_text:reason(separator(Other)) -->
    { atom_string(Char, Other) },
    [ 'Fields seem to be separated by ~q. Pass separator(~q).'-[Other, Char], nl,
      'To read the file with another one all the same, pass that and match_arity(false).'
    ].
prolog_mr_text:reason(title) -->
    [ 'This row looks like a title, not a header.', nl,
      'Pass skip_lines(N) with the number of lines above the header, or 0 if this is the header.'
    ].
