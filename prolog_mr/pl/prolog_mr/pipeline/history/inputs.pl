:- module(prolog_mr_inputs,
          [ graph_inputs/2,             % +Nodes, -Inputs
            node_inputs/2,              % +Node, -Inputs
            table_input/2               % +Predicate, -Input
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module('../../base/digest', [file_digest/2, term_digest/2]).
:- use_module(versions, [predicate_name/2]).
:- autoload('../../files/parts', [source_files/2]).
:- use_module('../../program/fingerprint', [predicate_hash/2]).

/** <module> The hashes of what a plan reads
*/

%!  graph_inputs(+Nodes, -Inputs:list(pair)) is det.
%
%   Inputs pairs the Id of each source with its node_inputs/2.

graph_inputs(Nodes, Inputs) :-
    findall(Id-Own,
            ( member(Node, Nodes), Node = node(Id, source(_), _, _), node_inputs(Node, Own) ),
            Inputs).

%!  node_inputs(+Node, -Inputs:list) is det.
%
%   Inputs are tuples -(Kind, Name, Hash), Kind being `file`, `list` or `facts`.

node_inputs(node(_, source(files(Source)), _, _), Inputs) =>
    source_files(Source, Paths),
    maplist(file_input, Paths, Inputs).
node_inputs(node(_, source(list(Hash, _)), _, step(Path, _, _)), Inputs) =>
    (   Path == []
    ->  Name = 'the source list'
    ;   atomic_list_concat(Path, '.', Number),
        atom_concat('the list in step ', Number, Name)
    ),
    Inputs = [-(list, Name, Hash)].
node_inputs(node(_, source(facts(Module:Functor/Arity, _)), _, _), Inputs) =>
    functor(Head, Functor, Arity),
    predicate_property(Module:Head, implementation_module(Owner)),
    (   predicate_property(Owner:Head, thread_local)
    ->  findall(Head, Owner:Head, Facts),
        term_digest(Facts, Hash),
        named_table(Owner:Functor/Arity, Hash, Input)
    ;   table_input(Owner:Functor/Arity, Input)
    ),
    Inputs = [Input].
node_inputs(_, Inputs) =>
    Inputs = [].

%!  table_input(+Predicate, -Input) is det.

table_input(Predicate, Input) :-
    predicate_hash(Predicate, Hash),
    named_table(Predicate, Hash, Input).

named_table(Predicate, Hash, -(facts, Name, Hash)) :-
    predicate_name(Predicate, Indicator),
    atom_concat('the table ', Indicator, Name).

file_input(Path, -(file, Path, Hash)) :-
    file_digest(Path, Hash).
