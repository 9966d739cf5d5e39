:- module(prolog_mr_csv_plain,
          [ plain_rows/7,               % +Name, +Width, +Separator, +Lines, -Rows, -Tail, -Rest
            field_value/2               % +Field, -Value
          ]).
:- use_module(library(apply), [foldl/5]).

:- set_prolog_flag(optimise, true).

/** <module> The commonest CSV lines, in one clause

A line with no quote and the right number of fields needs only splitting and converting. A loop
compiled for that number does it without a list, a call or a term in between.
*/

% Prolog's own spellings, such as 1r3 and 1.0Inf, are not numbers in a table.
conversion(Field, Value,
           (   number_string(Number, Field),
               (   integer(Number)
               ->  atom_string(Number, Written),
                   Written == Field
               ;   float(Number),
                   decimal(Field)
               )
           ->  Value = Number
           ;   atom_string(Value, Field)
           )).

%!  field_value(+Field:string, -Value) is det.
%
%   Value is an integer if that would be written back as Field, a float if Field is a decimal, and
%   else an atom.

term_expansion(field_value, (field_value(Field, Value) :- Body)) :-
    conversion(Field, Value, Body).

field_value.

% A leading zero marks a code, and so does a bare exponent, as in 1e5.
decimal(Field) :-
    split_string(Field, "", "0123456789.-", [Rest]),
    (   Rest == ""
    ->  true
    ;   memberchk(Rest, ["e", "E", "e+", "E+"]),
        \+ split_string(Field, "", "0123456789eE", [""])
    ),
    (   string_code(1, Field, 0'0)
    ->  string_code(2, Field, 0'.)
    ;   true
    ).

:- dynamic loop/3.                      % Name, Width, Predicate

%!  plain_rows(+Name, +Width, +Separator, +Lines, -Rows, -Tail, -Rest) is det.
%
%   Rows, up to Tail, are those of the first Lines, which have no quotes. Rest starts with the first
%   line that has another width, or might be empty.

plain_rows(Name, Width, Separator, Lines, Rows, Tail, Rest) :-
    with_mutex(prolog_mr_csv_plain, sig_atomic(compiled(Name, Width, Loop))),
    call(Loop, Lines, Separator, Rows, Tail, Rest).

compiled(Name, Width, Loop) :-
    loop(Name, Width, Loop),
    !.
compiled(Name, Width, Loop) :-
    format(atom(Loop), 'rows of ~q', [Name/Width]),
    length(Fields, Width),
    Fields = [First|_],
    foldl(then_convert, Fields, Values, true, Convert),
    Row =.. [Name|Values],
    Head =.. [Loop, Lines, Separator, Rows, Tail, Rest],
    Next =.. [Loop, Later, Separator, More, Tail, Rest],
    Body = (   Lines = [Line|Later],
               split_string(Line, Separator, "", Fields),
               string_code(1, First, Code),
               Code > 0'\s
           ->  Convert,
               Rows = [Row|More],
               Next
           ;   Rows = Tail,
               Rest = Lines
           ),
    current_prolog_flag(optimise, Optimise),
    setup_call_cleanup(set_prolog_flag(optimise, true),
                       assertz((Head :- Body)),
                       set_prolog_flag(optimise, Optimise)),
    compile_predicates([Loop/5]),
    assertz(loop(Name, Width, Loop)).

then_convert(Field, Value, Before, (Before, Goal)) :-
    conversion(Field, Value, Goal).
