:- module(prolog_mr_records,
          [ terms_block/2,              % +File, -Terms
            jsonl_block/3               % +Form, +Span, -Values
          ]).
:- use_module(library(http/json), [json_read/3, json_read_dict/3]).
:- autoload(library(apply), [maplist/3, maplist/4]).
:- use_module(text, [span_lines/3, open_bytes/2, blank/1, malformed/3]).

:- set_prolog_flag(optimise, true).

/** <module> Files of Prolog terms, and of one JSON value per line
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

%!  jsonl_block(+Form, +Span, -Values:list) is nondet.
%
%   Values are those of the next lines of Span that are not blank. With Form `prolog` they are as
%   json_read_dict/2 gives them. With `sealed` they are as Python wants them: the constants are
%   `@(true)`, `@(false)` and `@(none)`, and a dict keeps the order of its keys.

jsonl_block(Form, Span, Values) :-
    span_lines(Span, Place, Lines),
    json_values(Lines, Form, Place, 0, Values),
    Values \== [].

json_values([], _, _, _, []).
json_values([Line|Lines], Form, Place, Index, Values) :-
    (   blank(Line)
    ->  Values = More
    ;   catch(line_json(Form, Line, Value), error(Formal, Context),
              json_error(Formal, Context, Place, Index)),
        Values = [Value|More]
    ),
    Next is Index + 1,
    json_values(Lines, Form, Place, Next, More).

line_json(Form, Line, Value) :-
    setup_call_cleanup(
        open_string(Line, In),
        ( read_json(Form, In, Value), read_string(In, _, Rest) ),
        close(In)),
    (   blank(Rest)
    ->  true
    ;   throw(error(syntax_error(json(text_after_the_value)), _))
    ).

read_json(prolog, In, Value) =>
    json_read_dict(In, Value, []).
read_json(sealed, In, Value) =>
    python_constants(Options),
    json_read(In, Term, Options),
    json_value(Term, Value).

% The first option is SWI-Prolog 10's name for the second.
python_constants([string(string), value_string_as(string), null(@(none))]).

json_value(json(Members), Value) =>
    maplist(json_member, Members, Keys, Pairs),
    dict_pairs(Dict, py, Pairs),
    Value = '$python'(keys(Keys), Dict).
json_value([Term|Terms], Values) =>
    maplist(json_value, [Term|Terms], Values).
json_value(Term, Value) =>
    Value = Term.

json_member(Key=Term, Key, Key-Value) :-
    json_value(Term, Value).

json_error(syntax_error(json(Why)), _, Place, Index) =>
    malformed(Place, Index, json(Why)).
json_error(syntax_error(Why), _, Place, Index) =>
    malformed(Place, Index, json(Why)).
json_error(duplicate_key(Key), _, Place, Index) =>
    malformed(Place, Index, json(duplicate_key(Key))).
json_error(Formal, Context, _, _) =>
    throw(error(Formal, Context)).

:- multifile prolog_mr_text:reason//1.

prolog_mr_text:reason(json(Why)) -->
    [ 'This line is not one complete JSON value (~w).'-[Why] ].
prolog_mr_text:reason(carriage_returns) -->
    [ 'Lines end in a carriage return alone. Save the file with LF or CRLF line ends.' ].
