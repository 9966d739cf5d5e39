:- module(prolog_mr_table_rules, []).
:- use_module(library(apply), [foldl/4, maplist/3, maplist/4, maplist/5]).
:- use_module(library(lists), [append/2, member/2, nth0/3]).
:- use_module(library(pairs), [pairs_keys_values/3]).
:- use_module('../files/paths', [expand_paths/2, partition_folders/3]).
:- use_module('../python/columns', [column_values/3, columns_rows/3]).
:- autoload('../ilp/coverage/plain', [clause_literals/3]).
:- autoload('../ilp/problem/problem', [problem_declaration/2, problem_module/2]).
:- autoload('../ilp/problem/settings', [known_setting/1]).

/** <module> What the package prolog_mr.rules calls
*/

:- public table_files/2, value_texts/2, is_setting/2, bodies/2, modes/2, answers/3.

%   table_files(+Files, -Placed): each path, with its `name=value` folders.

table_files(Files, Placed) :-
    expand_paths(Files, Paths),
    partition_folders(Files, Paths, Placed).

%   value_texts(+Column, -Texts): each can stand as an argument or an operand.

value_texts(Column, Texts) :-
    column_values(Column, sealed, Values),
    maplist(value_text, Values, Texts).

value_text(Value, Text) :-
    (   number(Value)
    ->  number_string(Value, Text)
    ;   atom(Value),
        ( current_op(_, _, Value) ; Value == (#) )
    ->  format(string(Text), '(~q)', [Value])
    ;   format(string(Text), '~W', [Value, [quoted(true), ignore_ops(true)]])
    ).

is_setting(Name, Boolean) :-
    (   known_setting(Name)
    ->  Boolean = true
    ;   Boolean = false
    ).

%   bodies(+Texts, -Bodies): a literal is Name-Numbers, with variables numbered from 0.

bodies(Texts, Bodies) :-
    maplist(body, Texts, Bodies).

body(Text, Body) :-
    term_string(Clause, Text),
    term_variables(Clause, Variables),
    clause_literals(Clause, _, Literals),
    foldl(numbered, Variables, 0, _),
    maplist(literal, Literals, Body).

numbered(Number, Number, Next) :-
    Next is Number + 1.

literal(Literal, Name-Arguments) :-
    compound_name_arguments(Literal, Name, Arguments).

%   modes(+Problem, -Modes): each is [Name, Recall, Signs, Types].

modes(Problem, Modes) :-
    findall([Name, Recall, Signs, Types], mode(Problem, Name, Recall, Signs, Types), Modes).

mode(Problem, Name, Recall, Signs, Types) :-
    problem_declaration(Problem, mode(body, Recall, Template)),
    Template =.. [Name|Arguments],
    (   maplist(signed_type, Arguments, Signs, Types)
    ->  true
    ;   throw(error(table_rules(mode(Template)), _))
    ).

signed_type(Argument, Sign, Type) :-
    Argument =.. [Sign, Type],
    memberchk(Sign, [+, -, #]),
    atom(Type).

%   answers(+Problem, +Tables, -Answers)
%
%   Tables pairs names with blocks of columns. For each mode, Answers has a column for each
%   argument, in which a row of a table is its number from 0.

answers(Problem, Tables, Answers) :-
    problem_module(Problem, Module),
    maplist(named_rows, Tables, Named),
    modes(Problem, Modes),
    call_cleanup(
        snapshot(( forall(( member(Name-Rows, Named), Name \== row, member(Row, Rows) ),
                          assertz(Module:Row)),
                   maplist(mode_answers(Module, Named), Modes, Answers)
                 )),
        abolish_module_tables(Module)).

named_rows(Text-Blocks, Name-Rows) :-
    atom_string(Name, Text),
    maplist(block_rows(Name), Blocks, Nested),
    append(Nested, Rows).

block_rows(Name, Columns, Rows) :-
    columns_rows(Columns, Name, Rows).

mode_answers(Module, Named, [Name, Recall, Signs, Types], Columns) :-
    maplist(argument(Named, Row-Number), Signs, Types, Places),
    pairs_keys_values(Places, Arguments, Lookups),
    once(( nth0(Input, Signs, +), nth0(Input, Types, Table), memberchk(Table-Rows, Named) )),
    Goal =.. [Name|Arguments],
    findall(Cells,
            (   nth0(Number, Rows, Row),
                (   ( Recall == 1 ; Signs == [+] )
                ->  once(Module:Goal)
                ;   Module:Goal
                ),
                maplist(cell(Name), Lookups, Arguments, Cells)
            ),
            Records),
    findall(Column, ( nth0(N, Signs, _), maplist(nth0(N), Records, Column) ), Columns).

argument(Named, Row-Number, Sign, Type, Argument-Lookup) :-
    (   Sign == (+)
    ->  Argument-Lookup = Row-given(Number)
    ;   memberchk(Type-Rows, Named)
    ->  trie_new(Numbers),
        forall(nth0(N, Rows, Known), trie_update(Numbers, Known, N)),
        Lookup = numbered(Numbers)
    ;   Lookup = value
    ).

cell(_, given(Number), _, Cell) => Cell = Number.
cell(_, numbered(Numbers), Row, Cell), trie_lookup(Numbers, Row, Number) => Cell = Number.
cell(_, value, Value, Cell), ground(Value) => Cell = Value.
cell(Name, _, Value, _) => throw(error(table_rules(answer(Name, Value)), _)).

:- multifile prolog:error_message//1.

prolog:error_message(table_rules(mode(Template))) -->
    [ 'For rules from tables, each argument of the mode ~q must be +Type, -Type or #Type'-
      [Template] ].
prolog:error_message(table_rules(answer(Name, Value))) -->
    [ '~q gave ~p, which is not of the type in its mode'-[Name, Value] ].
