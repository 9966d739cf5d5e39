:- module(prolog_mr_saved,
          [ save_graph/3,               % +Name, +Nodes, -Version
            saved_graph/3,              % +Name, +Version, -Nodes
            stored_graph/3,             % +PlanHash, +CodeHash, -Nodes
            saved_version/2             % ?Name, ?Version
          ]).
:- use_module(library(error), [existence_error/2, must_be/2]).
:- use_module(library(lists), [member/2]).
:- use_module(code, [graph_text/2, program_text/3, revive_graph/4]).
:- use_module('../plan/describe', [describe_plan/3]).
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
    Program = program(Code, _, _),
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
    ->  stored_graph(Plan, Code, Nodes)
    ;   existence_error(saved_pipeline, Culprit)
    ).

%!  stored_graph(+PlanHash:string, +CodeHash:string, -Nodes) is det.
%
%   Nodes is a graph from the store, with its code installed.

stored_graph(Plan, Code, Nodes) :-
    store_call(program, [Plan, Code], Graph-Text),
    revive_graph(Graph, Code, Text, Nodes).

%!  saved_version(?Name:atom, ?Version:positive_integer) is nondet.

saved_version(Name, Version) :-
    store_call(versions, [], Versions),
    member(Text-Version, Versions),
    atom_string(Found, Text),
    Name = Found.
