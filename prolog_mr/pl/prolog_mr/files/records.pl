:- module(prolog_mr_records,
          [ terms_block/2,              % +File, -Terms
            write_terms/2               % +Terms, +Out
          ]).
:- autoload(library(error), [type_error/2]).
:- autoload(library(lists), [member/2]).
:- autoload(library(terms), [term_size/2]).
:- use_module('../base/wire', [can_travel/1]).
:- use_module(text, [span_lines/3, open_bytes/2, malformed/3]).

:- set_prolog_flag(optimise, true).

/** <module> Files of Prolog terms

SWI-Prolog reads and writes terms by recursion in C. Inside Python it cannot catch an overflow of
that stack, so both ways have a limit on depth.
*/

deepest(10_000).

%!  terms_block(+File, -Terms:list) is nondet.
%
%   Terms are the next terms of File, read with the operators and flags of module `user`.

terms_block(File, _) :-
    File = file(_, _, "\r"),            % The reader would take a comment to the end of the file.
    malformed(place(File, 0), 0, carriage_returns).
terms_block(File, Terms) :-
    Open = open(0),
    forall(span_lines(span(File, 0, inf), Place, Lines),  % The reader only warns about bad UTF-8.
           (   arg(1, Open, Depth0),
               lines_depth(Lines, 0, Place, Depth0, Depth),
               nb_setarg(1, Open, Depth)
           )),
    setup_call_cleanup(open_bytes(File, In), stream_terms(In, Terms), close(In)).

% Open brackets are counted every 500 characters, those in quotes too, until a line ends a term.
lines_depth([], _, _, Depth, Depth).
lines_depth([Line|Lines], Index, Place, Depth0, Depth) :-
    (   line_depth(Line, 0, Depth0, Depth1)
    ->  Next is Index + 1,
        lines_depth(Lines, Next, Place, Depth1, Depth)
    ;   deepest(Levels),
        malformed(Place, Index, too_deep(Levels))
    ).

line_depth(Line, Start, Depth0, Depth) :-
    string_length(Line, Length),
    Size is min(500, Length - Start),
    End is Start + Size,
    (   End =:= Length,
        ends_term(Line)
    ->  Depth = 0
    ;   sub_string(Line, Start, Size, _, Piece),
        pieces(Piece, "([{", Opening),
        pieces(Piece, ")]}", Closing),
        Depth1 is max(0, Depth0 + Opening - Closing),
        deepest(Levels),
        Depth1 =< Levels,
        (   End =:= Length
        ->  Depth = Depth1
        ;   line_depth(Line, End, Depth1, Depth)
        )
    ).

% Spaces and a comment may follow the full stop.
ends_term(Line) :-
    (   Code = Line
    ;   split_string(Line, "%", " \t", Parts),
        member(Code, Parts)
    ),
    string_length(Code, Length),
    string_code(Length, Code, 0'.),
    !.

pieces(Text, Separators, Count) :-
    split_string(Text, Separators, "", Pieces),
    length(Pieces, Count).

stream_terms(In, Terms) :-
    set_stream(In, encoding(utf8)),
    set_stream(In, newline(dos)),
    (   peek_char(In, '\uFEFF')
    ->  get_char(In, _)
    ;   true
    ),
    repeat,
    (   at_end_of_stream(In)
    ->  !,
        fail
    ;   byte_count(In, Start),
        Limit is Start + 0x10000,
        read_terms(In, Limit, Terms),
        Terms \== []
    ).

read_terms(In, Limit, Terms) :-
    read_term(In, Term, [module(user)]),
    (   Term == end_of_file,
        at_end_of_stream(In)
    ->  Terms = []
    ;   Terms = [Term|More],
        (   byte_count(In, Bytes),
            Bytes < Limit
        ->  read_terms(In, Limit, More)
        ;   More = []
        )
    ).

%!  write_terms(+Terms:list, +Out:stream) is det.
%
%   Each goes on a line of its own, and reads back the same whatever operators are defined.

write_terms(Terms, Out) :-
    (   \+ readable(Terms),
        member(Term, Terms),
        \+ readable(Term)
    ->  type_error(term_without_handles_or_constraints, Term)
    ;   deepest(Levels),
        write_each(Terms, Levels, Out)
    ).

readable(Term) :-
    term_attvars(Term, []),
    can_travel(Term).

% With nl(true), write_term/3 hides that a term was too deep to write, and succeeds.
write_each([], _, _).
write_each([Term|Terms], Levels, Out) :-
    (   term_size(Term, Cells),
        Cells > Levels,
        acyclic_term(Term),
        deeper(Term, Levels)
    ->  throw(error(too_deep_to_save(Levels), _))
    ;   write_term(Out, Term, [quoted(true), module(system), cycles(true)]),
        write_term(Out, '.', [partial(true)]),
        nl(Out),
        write_each(Terms, Levels, Out)
    ).

deeper([Head|Tail], Levels), Levels > 0 =>
    Inside is Levels - 1,
    ( deeper(Head, Inside) -> true ; deeper(Tail, Levels) ).
deeper(Term, Levels) =>
    compound(Term),
    Inside is Levels - 1,
    ( Inside < 0 -> true ; arg(_, Term, Argument), deeper(Argument, Inside) -> true ).

:- multifile prolog:error_message//1, prolog_mr_text:reason//1.

prolog:error_message(too_deep_to_save(Levels)) -->
    [ 'An item is nested more than ~D levels deep, which is the limit for a file'-[Levels] ].

prolog_mr_text:reason(too_deep(Levels)) -->
    [ 'This term is nested more than ~D levels deep, which is the limit.'-[Levels] ].
prolog_mr_text:reason(carriage_returns) -->
    [ 'Lines end in a carriage return alone. Save the file with LF or CRLF line ends.' ].
