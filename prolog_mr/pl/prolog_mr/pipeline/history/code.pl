:- module(prolog_mr_code,
          [ program_text/3,             % +Program, -Predicates, -Text
            graph_text/2,               % +Nodes, -Text
            revive_graph/4              % +GraphText, +CodeHash, +CodeText, -Nodes
          ]).
:- use_module(library(apply), [maplist/2, maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module('../../program/image', [install_image/1, part_image/2]).
:- use_module('../plan/graph', [op_goal/3, op_with_goal/3]).
:- use_module(versions, [predicate_name/2, stored_module/3]).
:- autoload(library(terms), [mapsubterms/3]).
:- use_module('../../program/fingerprint', [predicate_hash/2]).

/** <module> The code that a graph needs, as text and back

Stored code comes back in modules of its own, named after its hash. So it
neither replaces nor sees the predicates of the program that uses it, and two
versions can run side by side.
*/

%!  graph_text(+Nodes, -Text:string) is det.

graph_text(Nodes, Text) :-
    maplist(stored_node, Nodes, Stored),
    canonical_text(Stored, Text).

% A function from a package comes with all its globals, which may be large or secret.
stored_node(node(Id, Op0, Inputs, Step), Node),
        op_goal(Op0, prolog_mr_python:python(Key, Whole, Use, Form), _),
        sub_atom(Whole, 0, 1, _, '2') =>
    sub_atom(Whole, 1, 12, _, Digits),
    atom_number(Digits, Length),
    sub_atom(Whole, 0, Length, _, Text),
    op_with_goal(Op0, prolog_mr_python:python(Key, Text, Use, Form), Op),
    Node = node(Id, Op, Inputs, Step).
stored_node(Node0, Node) =>
    Node = Node0.

canonical_text(Term, Text) :-
    copy_term(Term, Plain, Constraints),
    format(string(Text), '~W',
           [ Plain-Constraints,
             [ quoted(true), ignore_ops(true), dotlists(false), cycles(true),
               numbervars(false), module(system), float_format('~h')
             ]
           ]).

read_canonical(Text, Term) :-
    term_string(Term-Constraints, Text,
                [module(system), double_quotes(string), cycles(true)]),
    maplist(call, Constraints).

%!  program_text(+Program, -Predicates:list(pair), -Text:string) is det.
%
%   Text is the code of graph_program/3, and Predicates pairs the name of each
%   predicate in it with its hash.

program_text(Program, Predicates, Text) :-
    get_dict(parts, Program, Parts),
    findall(Name-Hash,
            ( member(predicate(Predicate), Parts),
              predicate_name(Predicate, Name),
              predicate_hash(Predicate, Hash)
            ),
            Predicates),
    maplist(part_image, Parts, Image),
    canonical_text(Image, Text).

:- dynamic revived/2.                   % CodeHash, Renaming

%!  revive_graph(+GraphText, +CodeHash, +CodeText, -Nodes) is det.
%
%   Install stored code, unless that was done before, and give the graph with
%   its goals pointing there.

revive_graph(GraphText, CodeHash, CodeText, Nodes) :-
    with_mutex(prolog_mr_code, revive_code(CodeHash, CodeText, Renaming)),
    read_canonical(GraphText, Stored),
    maplist(renamed_node(Renaming), Stored, Nodes).

revive_code(Hash, _, Renaming) :-
    revived(Hash, Renaming),
    !.
revive_code(Hash, Text, Renaming) :-
    read_canonical(Text, Stored),
    findall(Old-New, ( member(module(Old, _, _), Stored), stored_module(Hash, Old, New) ), Modules),
    findall(Name, member(predicate(_:Name/_, _, _), Stored), Names0),
    sort(Names0, Names),
    Renaming = renaming(Modules, Names),
    maplist(renamed_part(Renaming), Stored, Image),
    install_image(Image),
    assertz(revived(Hash, Renaming)).

renamed_node(Renaming, node(Id, Op0, Inputs, Step), node(Id, Op, Inputs, Step)) :-
    (   op_goal(Op0, Goal0, _)
    ->  renamed_goal(Renaming, Goal0, Goal),
        op_with_goal(Op0, Goal, Op)
    ;   Op = Op0
    ).

renamed_part(Renaming, module(Old, OldBases, Operators), Part) =>
    maplist(renamed_module(Renaming), [Old|OldBases], [New|Bases]),
    Part = module(New, Bases, Operators).
renamed_part(Renaming, import(Old, OldDefiner:Indicator), Part) =>
    maplist(renamed_module(Renaming), [Old, OldDefiner], [New, Definer]),
    Part = import(New, Definer:Indicator).
renamed_part(Renaming, predicate(Old:Indicator, Declarations, Clauses0), Part) =>
    renamed_module(Renaming, Old, New),
    maplist(renamed_goal(Renaming), Clauses0, Clauses),
    Part = predicate(New:Indicator, Declarations, Clauses).
renamed_part(_, Library, Part) =>
    Part = Library.

renamed_module(renaming(Modules, _), Old, New) :-
    (   atom(Old),
        memberchk(Old-Renamed, Modules)
    ->  New = Renamed
    ;   New = Old
    ).

%   Module:Term is code where a goal stands. Elsewhere it may be data, and is
%   taken for code only if Term has the name of a stored predicate.
renamed_goal(Renaming, Old:Goal0, Goal) =>
    renamed_module(Renaming, Old, New),
    renamed_goal(Renaming, Goal0, Inner),
    Goal = New:Inner.
renamed_goal(Renaming, Goal0, Goal),
        compound(Goal0),
        compound_name_arguments(Goal0, Control, Parts0),
        memberchk(Control, [:-, =>, ?=>, ',', ;, ->, *->, \+]) =>
    maplist(renamed_goal(Renaming), Parts0, Parts),
    compound_name_arguments(Goal, Control, Parts).
renamed_goal(Renaming, Goal0, Goal) =>
    mapsubterms(renamed_closure(Renaming), Goal0, Goal).

renamed_closure(Renaming, Term, Closure) :-
    subsumes_term(_:_, Term),
    Term = _:Goal,
    callable(Goal),
    functor(Goal, Name, _, _),
    Renaming = renaming(_, Names),
    memberchk(Name, [>>|Names]),
    renamed_goal(Renaming, Term, Closure).
