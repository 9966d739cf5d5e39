:- module(prolog_mr_saved,
          [ save_graph/3,               % +Name, +Nodes, -Version
            saved_graph/3,              % +Name, +Version, -Nodes
            stored_graph/4,             % +PlanHash, +CodeHash, +Form, -Nodes
            saved_version/2             % ?Name, ?Version
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(error), [existence_error/2, must_be/2]).
:- use_module(library(lists), [member/2]).
:- use_module('../../python/callables', []).    % A stored graph may call Python functions.
:- use_module(code, [graph_text/2, program_text/3, revive_graph/4]).
:- use_module('../plan/describe', [describe_plan/3]).
:- use_module('../plan/graph', [op_goal/3, op_with_goal/3, python_node/2]).
:- use_module(history, [store_call/3]).
:- use_module(inputs, [node_inputs/2]).
:- use_module(versions, [graph_program/3]).

/** <module> Named pipelines in the store
*/

%!  save_graph(+Name:atom, +Nodes, -Version:positive_integer) is det.
%
%   @error unsavable_input(Input) if the graph reads a list or facts.

save_graph(Name, Nodes, Version) :-
    must_be(atom, Name),
    (   member(Node, Nodes),
        arg(2, Node, source(Source)),
        ( Source = list(_, _) ; Source = facts(_, _) )
    ->  node_inputs(Node, [-(_, Input, _)]),
        throw(error(unsavable_input(Input), _))
    ;   true
    ),
    describe_plan(Nodes, Nodes, Plan),
    graph_text(Nodes, Graph),
    graph_program(Nodes, save, Program),
    get_dict(hash, Program, Code),
    program_text(Program, Predicates, Text),
    store_call(save, [Name, Plan, Graph, Code, Predicates-Text], Version).

%!  saved_graph(+Name:atom, +Version, -Nodes) is det.
%
%   Version is a number or `latest`.

saved_graph(Name, Version, Nodes) :-
    must_be(atom, Name),
    (   Version == latest
    ->  Wanted = @(none),
        Culprit = Name
    ;   must_be(positive_integer, Version),
        Wanted = Version,
        Culprit = Name-Version
    ),
    store_call(find, [Name, Wanted], Found),
    (   Found = Plan-Code
    ->  stored_graph(Plan, Code, sealed, Nodes)
    ;   existence_error(saved_pipeline, Culprit)
    ).

%!  stored_graph(+PlanHash:string, +CodeHash:string, +Form, -Nodes) is det.
%
%   Nodes is a graph from the store, with its code installed. If the first release
%   stored it, its Python functions are upgraded, and give their values in Form:
%   `released` to get the recorded result again, or `sealed` with Python's keys.

stored_graph(Plan, Code, Form, Nodes) :-
    store_call(program, [Plan, Code], Graph-Text),
    revive_graph(Graph, Code, Text, Stored),
    maplist(upgraded_node(Form), Stored, Upgraded),
    (   Form == sealed,
        Upgraded \=@= Stored
    ->  maplist(python_node, Upgraded, Nodes)
    ;   Nodes = Upgraded
    ).

upgraded_node(Form, node(Id, Op0, Inputs, Step), Node),
        op_goal(Op0, prolog_mr_python:Closure, _),
        Closure =.. [Name, Key, Old] =>
    memberchk(Name-Use, [python-value, python_each-solutions]),
    store_call(upgrade, [Key, Old], Answer),
    atom_string(Text, Answer),
    op_with_goal(Op0, prolog_mr_python:python(Key, Text, Use, Form), Op),
    Node = node(Id, Op, Inputs, Step).
upgraded_node(_, Stored, Node) =>
    Node = Stored.

%!  saved_version(?Name:atom, ?Version:positive_integer) is nondet.

saved_version(Name, Version) :-
    store_call(versions, [], Versions),
    member(Text-Version, Versions),
    atom_string(Found, Text),
    Name = Found.
