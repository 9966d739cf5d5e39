:- module(prolog_mr_versions,
          [ graph_program/3,            % +Nodes, +Purpose, -Program
            predicate_name/2,           % +Predicate, -Name
            stored_module/3             % +CodeHash, +Original, -Module
          ]).
:- use_module(library(apply), [exclude/3]).
:- use_module(library(lists), [member/2]).
:- use_module('../../base/ownership', [user_module/1]).
:- use_module('../../program/fingerprint', [code_hash/2]).
:- use_module('../../program/image', [use_parts/2]).
:- use_module('../../program/reach', [reach_uses/2, reachable/2]).
:- use_module('../plan/graph', [op_goal/3]).

/** <module> The code that is stored with a graph, and its names
*/

has_property(Module:Name/Arity, Property) :-
    functor(Head, Name, Arity),
    predicate_property(Module:Head, Property).

%!  graph_program(+Nodes, +Purpose, -Program) is det.
%
%   Program is a dict. Its `parts` name the code that the graph
%   can reach, as in use_parts/2, and its `hash` is the same in any process
%   for the same code. Purpose is `save`, or `record` to have its `tables` list the
%   predicates that are data and not code: those that the graph reads as a
%   source, and tables of more than 10,000 facts.

graph_program(Nodes, Purpose, program{hash: Hash, parts: Parts, tables: Tables}) :-
    findall(closure(Goal, Extra),
            ( member(node(_, Op, _, _), Nodes), op_goal(Op, Goal, Extra) ),
            Needs),
    reachable(Needs, Reach),
    reach_uses(Reach, Uses),
    use_parts(Uses, Reached),
    exclude(library_state, Reached, All),
    findall(Table,
            ( Purpose == record, member(predicate(Table), All), is_data(Nodes, Table) ),
            Tables),
    exclude(table_part(Tables), All, Parts),
    code_hash(Parts, Hash).

% Stored code runs in modules of its own, and must not replace what a library holds now.
library_state(predicate(Predicate)) :-
    Predicate = Module:_,
    \+ user_module(Module),
    has_property(Predicate, dynamic).

is_data(Nodes, _:Indicator) :-
    memberchk(node(_, source(facts(_:Indicator, _)), _, _), Nodes),
    !.
is_data(_, Predicate) :-
    has_property(Predicate, number_of_rules(0)),
    has_property(Predicate, number_of_clauses(Count)),
    Count > 10_000.

table_part(Tables, predicate(Predicate)) :-
    memberchk(Predicate, Tables).

%!  stored_module(+CodeHash, +Original:atom, -Module:atom) is det.
%
%   Module takes the place of Original in the stored code with that hash.

stored_module(Hash, Original, Module) :-
    sub_atom(Hash, 0, 12, _, Short),
    atomic_list_concat([stored, Short, Original], ' ', Module).

%!  predicate_name(+Predicate, -Name:atom) is det.
%
%   Name is the indicator as its author knows it, even if it came from the store.

predicate_name(Module:Indicator, Name),
        atomic_list_concat(Words, ' ', Module),
        Words = [stored, _, First|More] =>
    atomic_list_concat([First|More], ' ', Original),
    predicate_name(Original:Indicator, Name).
predicate_name(user:Indicator, Name) =>
    format(atom(Name), '~q', [Indicator]).
predicate_name(Predicate, Name) =>
    format(atom(Name), '~q', [Predicate]).
