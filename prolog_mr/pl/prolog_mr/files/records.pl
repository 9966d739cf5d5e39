:- module(prolog_mr_records,
          [ terms_block/2               % +File, -Terms
          ]).
:- use_module(text, [span_lines/3, open_bytes/2, malformed/3]).

:- set_prolog_flag(optimise, true).

/** <module> Files of Prolog terms
*/

%!  terms_block(+File, -Terms:list) is nondet.
%
%   Terms are the next terms of File, read with the operators and flags of module `user`.

terms_block(File, _) :-
    File = file(_, _, "\r"),            % The reader would take a comment to the end of the file.
    malformed(place(File, 0), 0, carriage_returns).
terms_block(File, Terms) :-
    forall(span_lines(span(File, 0, inf), _, _), true),  % The reader only warns about bad UTF-8.
    setup_call_cleanup(open_bytes(File, In), stream_terms(In, Terms), close(In)).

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

:- multifile prolog_mr_text:reason//1.

prolog_mr_text:reason(carriage_returns) -->
    [ 'Lines end in a carriage return alone. Save the file with LF or CRLF line ends.' ].
