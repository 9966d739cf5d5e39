:- module(prolog_mr_csv_layout,
          [ layout/5,                   % +Lines, +Stated, +Options, -Syntax, -TitleLines
            spaced/2,                   % +Records, -Spaced
            may_have_title/1,           % +Options
            title/1,                    % +Record
            decimal_comma/1,            % +Field
            common_width/2,             % +Records, -Width
            usual_separator/1           % ?Separator
          ]).
:- autoload(library(apply), [maplist/2]).
:- autoload(library(lists), [append/3, member/2]).
:- autoload(library(option), [option/2]).
:- use_module(csv_rows, [lines_records/5]).
:- use_module(text, [blank/1]).

/** <module> What the first lines of a CSV file show beyond doubt

Lines and Records are as in csv_rows.pl. An option always wins over what is seen here.
*/

%!  layout(+Lines, +Stated, +Options, -Syntax, -TitleLines:nonneg) is det.
%
%   Syntax is Stated, unless that gives no table and just one other separator does.
%   TitleLines stand above the header.

layout(Lines, Stated, Options, Syntax, TitleLines) :-
    (   option(match_arity(false), Options)
    ->  Syntax-TitleLines = Stated-0
    ;   table(Lines, Stated, Options, TitleLines, _)
    ->  Syntax = Stated
    ;   \+ option(separator(_), Options),
        findall(Other-Above, other_table(Lines, Stated, Options, Other, Above), [Syntax-TitleLines])
    ->  true
    ;   Syntax-TitleLines = Stated-0
    ).

other_table(Lines, syntax(Stated, Quotes), Options, syntax(Other, Quotes), Above) :-
    usual_separator(Other),
    Other \== Stated,
    table(Lines, syntax(Other, Quotes), Options, Above, Records),
    \+ ( member(_-Fields, Records), member(Field, Fields), decimal_comma(Field) ).

table(Lines, Syntax, Options, Above, Table) :-
    lines_records(Lines, Syntax, closed, _, Records),
    (   may_have_title(Options),
        below_title(Records, Table)
    ->  Table = [Above-_|_]
    ;   Table-Above = Records-0
    ),
    common_width(Table, Width),
    Width > 1.

% A title that is padded with separators might be a header that names one column, unless names
% follow it, and numbers follow those.
below_title(Records, Table) :-
    append([First|Titles], Table, Records),
    Table = [_-Header|Rows],
    \+ title(_-Header),
    !,
    maplist(title, [First|Titles]),
    is_list(Header),
    \+ ( member(Name, Header), numeric(Name) ),
    (   First = _-[_]
    ->  true
    ;   \+ ( member(Name, Header), blank(Name) ),
        once(( member(_-Row, Rows), member(Field, Row), numeric(Field) ))
    ).

numeric(Field) :-
    number_string(_, Field).

%!  may_have_title(+Options) is semidet.
%!  title(+Record) is semidet.
%
%   Options leave open where the header is; and Record has nothing past its first field.

may_have_title(Options) :-
    option(header(true), Options),
    \+ option(skip_lines(_), Options).

title(_-[_|Rest]) :-
    maplist(blank, Rest).

%!  decimal_comma(+Field:string) is semidet.

decimal_comma(Field) :-
    split_string(Field, ",", "0123456789.+-% ", ["", ""]).

%!  spaced(+Records, -Spaced:boolean) is det.
%
%   Spaced is `true` if a space follows every separator of the first record.

spaced(Records, Spaced) :-
    (   Records = [_-[_, Second|Others]|_],
        forall(member(Field, [Second|Others]), string_code(1, Field, 0'\s))
    ->  Spaced = true
    ;   Spaced = false
    ).

%!  common_width(+Records, -Width:positive_integer) is semidet.

common_width([_-First|Records], Width) :-
    is_list(First),
    length(First, Width),
    forall(member(_-Fields, Records), ( is_list(Fields), length(Fields, Width) )).

%!  usual_separator(?Separator:string) is nondet.

usual_separator(Separator) :-
    member(Separator, [",", ";", "\t", "|"]).
