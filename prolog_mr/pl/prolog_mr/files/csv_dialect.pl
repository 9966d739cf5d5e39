:- module(prolog_mr_csv_dialect,
          [ file_dialect/5              % +File, +Options, ?First, -Dialect, -Skip
          ]).
:- autoload(library(apply), [maplist/2, maplist/3]).
:- autoload(library(error), [domain_error/2, must_be/2]).
:- autoload(library(lists), [append/3, member/2, nth1/3]).
:- autoload(library(option), [option/2, option/3]).
:- autoload(library(solution_sequences), [limit/2, offset/2]).
:- use_module(csv_layout).
:- use_module(csv_rows, [lines_records/5]).
:- use_module(text, [span_lines/3, blank/1, malformed/3]).

/** <module> How to read a CSV file, from its options and first lines

The first lines serve to find the layout, the width and the end of the header, and to refuse a file
that would otherwise be misread in silence.
*/

%!  file_dialect(+File, +Options, ?First, -Dialect, -Skip:nonneg) is det.
%
%   Dialect is `dialect(Syntax, RowWidth, conversion(Functor, Strip, Convert))`, and the data
%   start after Skip lines. First is the first row of a source: the first file that has a row
%   binds it.

file_dialect(File, Options, First, dialect(Syntax, RowWidth, Conversion), Skip) :-
    must_be(list, Options),
    maplist(check_option, Options),
    option(skip_lines(Title), Options, 0),
    first_lines(File, Title, Lines0),
    separator(File, Options, Lines0, Separator, Declared),
    (   option(ignore_quotes(true), Options)
    ->  Stated = syntax(Separator, false)
    ;   Stated = syntax(Separator, true)
    ),
    after(Declared, Lines0, Lines1),
    layout(Lines1, Stated, Options, Syntax, Found),
    after(Found, Lines1, Lines),
    Top is Title + Declared + Found,
    lines_records(Lines, Syntax, closed, _, Records),
    (   (   misreading(Lines, Syntax, Records, Options, Index, Why)
        ;   reordered(First, Records, Options, Index, Why)
        )
    ->  Line is Top + Index,
        malformed(place(File, 0), Line, Why)
    ;   true
    ),
    row_width(Records, Options, First, RowWidth),
    header_lines(Lines, Syntax, Options, HeaderLines),
    Skip is Top + HeaderLines,
    option(functor(Name), Options, row),
    spaced(Records, Spaced),
    option(strip(Strip), Options, Spaced),
    option(convert(Convert), Options, true),
    Conversion = conversion(Name, Strip, Convert).

after(Count, List, Rest) :-
    length(Front, Count),
    append(Front, Rest, List).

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

row_width(Records, Options, First, Width) :-
    (   var(First),
        Records = [_-Fields|_],
        is_list(Fields)
    ->  First = Fields
    ;   true
    ),
    (   ( var(First) ; option(match_arity(false), Options) )
    ->  Width = any
    ;   length(First, Width)
    ).

% Headers may differ in spelling, but a name that has moved would mix two columns.
reordered(First, [Index-Header|_], Options, Index, column_moved(Name, Old, New)) :-
    option(header(true), Options),
    nonvar(First),
    is_list(Header),
    maplist(column_name, First, OldNames),
    maplist(column_name, Header, NewNames),
    nth1(New, NewNames, Name),
    Name \== "",
    \+ nth1(New, OldNames, Name),
    nth1(Old, OldNames, Name).

column_name(Field, Name) :-
    normalize_space(string(Trimmed), Field),
    string_lower(Trimmed, Name).

header_lines(Lines, Syntax, Options, Count) :-
    (   option(header(true), Options),
        append(Header, _, Lines),
        lines_records(Header, Syntax, closed, closed, [_])
    ->  length(Header, Count)
    ;   Count = 0
    ).

%   misreading(+Lines, +Syntax, +Records, +Options, -Index, -Why) is nondet.

misreading(Lines, syntax(Separator, Quotes), Records, Options, Index, separator(Other)) :-
    usual_separator(Other),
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
misreading(_, _, [First, _|_], Options, Index, title) :-
    may_have_title(Options),
    First = Index-[Text, _|_],
    \+ blank(Text),
    title(First).
misreading(_, _, [Index-bad(Why)|_], _, Index, Why).
misreading([Line|_], _, _, _, 0, nul) :-
    sub_string(Line, _, _, _, "\0\").

% As in a file with decimal commas: the field has none, or is a number such as 3,14.
no_separating_comma(Field) :-
    (   split_string(Field, ",", "", [_])
    ->  true
    ;   decimal_comma(Field)
    ).

:- multifile prolog_mr_text:reason//1.

prolog_mr_text:reason(separator(Other)) -->
    { atom_string(Char, Other) },
    [ 'Fields seem to be separated by ~q. Pass separator(~q).'-[Other, Char], nl,
      'Numbers with a decimal comma then stay text.', nl,
      'To read the file with another one all the same, pass that and match_arity(false).'
    ].
prolog_mr_text:reason(column_moved(Name, Old, New)) -->
    [ 'Column ~q is number ~d here, but number ~d in the first file.'-[Name, New, Old], nl,
      'Read these files as separate sources.'
    ].
prolog_mr_text:reason(title) -->
    [ 'This row looks like a title, not a header.', nl,
      'Pass skip_lines(N) with the number of lines above the header, or 0 if this is the header.'
    ].
