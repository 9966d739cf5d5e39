:- module(prolog_mr_searches, []).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(error), [syntax_error/1]).
:- use_module(library(lists), [member/2]).
:- use_module('../../prolog_mr').

/** <module> Searches in the shape that prolog_mr.search calls
*/

:- public search/6.

%   search(+Kind, +Text, +Given, +Values, +Options, -Answer)
%
%   The variables of Text with the names Given have Values. Answer is
%   `[Names, Rows]`, with a row of the other variables for each solution.

search(Kind, Text, Given, Values, Options, [Names, Rows]) :-
    read_goal(Text, Goal, Variables),
    maplist(named(Variables), Given, Values),
    findall(Name,
            (   member(Name = _, Variables),
                \+ memberchk(Name, Given),
                \+ sub_atom(Name, 0, _, _, '_')
            ),
            Names),
    maplist(named(Variables), Names, Cells),
    compound_name_arguments(Row, -, Cells),         % Tuples go to Python by column.
    rows(Kind, user:Goal, Variables, Row, Options, Rows).

rows(findall, Goal, _, Row, Options, Rows) =>
    map_reduce_findall(Row, Goal, Rows, Options).
rows(once, Goal, _, Row, Options, Rows) =>
    findall(Row, map_reduce_once(Goal, Options), Rows).
rows([CostName], Goal, Variables, Row, Options, Rows) =>
    named(Variables, CostName, Cost),
    findall(Row, map_reduce_minimum(Cost, Goal, Options), Rows).

% The final full stop is optional, and nothing may follow it.
read_goal(Text, Goal, Variables) :-
    term_string(Goal, Text, [module(user), variable_names(Variables), subterm_positions(Place)]),
    arg(2, Place, End),
    (   sub_string(Text, End, _, 0, After),
        split_string(After, "", ". \t\r\n", [Rest]),
        ( Rest == "" ; term_string(end_of_file, Rest) ),
        Goal \== end_of_file
    ->  true
    ;   syntax_error(one_goal_expected)
    ).

named(Variables, Name, Variable) :-
    (   memberchk(Name = Found, Variables)
    ->  Variable = Found
    ;   throw(error(existence_error(variable, Name), context(_, 'the goal does not mention it')))
    ).
