:- module(prolog_mr_inputs,
          [ graph_inputs/2,             % +Nodes, -Inputs
            node_inputs/2               % +Node, -Inputs
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module('../core/program', [program_hash/2]).
:- use_module(digest, [file_digest/2]).
:- autoload('../files/parts', [source_files/2]).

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
    program_hash([closure(Module:Functor, Arity)], Hash),
    format(atom(Name), 'the facts ~q', [Functor/Arity]),
    Inputs = [-(facts, Name, Hash)].
node_inputs(_, Inputs) =>
    Inputs = [].

file_input(Path, -(file, Path, Hash)) :-
    file_digest(Path, Hash).
