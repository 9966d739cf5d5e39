:- module(prolog_mr_versions,
          [ closure_state/3,            % +Closure, +Extra, -State
            graph_program/3,            % +Nodes, +Purpose, -Program
            predicate_hash/2,           % +Predicate, -Hash
            predicate_name/2,           % +Predicate, -Name
            stored_module/3             % +CodeHash, +Original, -Module
          ]).
:- use_module(library(apply), [exclude/3, include/3, maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module('../../program/environment', [capture_environment/2]).
:- use_module('../../program/image', [part_image/2, use_parts/2]).
:- use_module('../../program/reach',
              [predicate_version/2, reach_has/2, reach_uses/2, reach_version/2, reachable/2]).
:- use_module('../plan/graph', [op_goal/3]).
:- use_module(hashes, [term_digest/2]).

/** <module> Telling whether a graph's code has changed
*/

%!  closure_state(+Closure, +Extra:nonneg, -State:atom) is det.
%
%   State changes, within this process, with whatever Closure can read: clauses,
%   flags, global variables, and what scripts may have left on other ranks.

closure_state(Closure, Extra, State) :-
    reachable([closure(Closure, Extra)], Reach),
    reach_version(Reach, Version),
    capture_environment(Reach, Environment),
    (   get_flag('$prolog_mr_scripts', Scripts),
        Scripts > 0,
        reads_state(Reach)
    ->  true
    ;   Scripts = 0
    ),
    term_digest(state(Version, Environment, Scripts), State).

reads_state(Reach) :-
    reach_has(Reach, global(_)).
reads_state(Reach) :-
    reach_uses(Reach, Uses),
    member(predicate(Predicate), Uses),
    has_property(Predicate, dynamic).

has_property(Module:Name/Arity, Property) :-
    functor(Head, Name, Arity),
    predicate_property(Module:Head, Property).

%!  graph_program(+Nodes, +Purpose, -Program) is det.
%
%   Program is program(Hash, Parts, Tables). Parts name the code that the graph
%   can reach, as in the core's use_parts/2, and Hash is the same in any process
%   for the same code. Purpose is `save`, or `record` to have Tables list the
%   predicates that are data and not code: those that the graph reads as a
%   source, and tables of more than 10,000 facts.

graph_program(Nodes, Purpose, program(Hash, Parts, Tables)) :-
    findall(closure(Goal, Extra),
            ( member(node(_, Op, _, _), Nodes), op_goal(Op, Goal, Extra) ),
            Needs),
    reachable(Needs, Reach),
    reach_uses(Reach, Uses),
    use_parts(Uses, All),
    findall(Table,
            ( Purpose == record, member(predicate(Table), All), is_data(Nodes, Table) ),
            Tables),
    exclude(table_part(Tables), All, Parts),
    include(defines, Parts, Definitions),
    maplist(definition_hash, Definitions, Hashes),
    variant_sha1(Hashes, Hash).

is_data(Nodes, _:Indicator) :-
    memberchk(node(_, source(facts(_:Indicator, _)), _, _), Nodes),
    !.
is_data(_, Predicate) :-
    has_property(Predicate, number_of_rules(0)),
    has_property(Predicate, number_of_clauses(Count)),
    Count > 10_000.

table_part(Tables, predicate(Predicate)) :-
    memberchk(Predicate, Tables).

defines(predicate(_)).
defines(import(_, _)).

definition_hash(predicate(Predicate), Hash) => predicate_hash(Predicate, Hash).
definition_hash(Import, Hash) => Hash = Import.

:- dynamic hashed/4.                    % Name, Predicate, Version, Hash

%!  predicate_hash(+Predicate, -Hash:atom) is det.
%
%   Hash covers the clauses and declarations of Module:Name/Arity.

predicate_hash(Predicate, Hash) :-
    Predicate = _:Name/_,
    predicate_version(Predicate, Version),
    (   hashed(Name, Predicate, Version, Known)
    ->  Hash = Known
    ;   part_image(predicate(Predicate), Image),
        term_digest(Image, Hash),
        retractall(hashed(Name, Predicate, _, _)),
        assertz(hashed(Name, Predicate, Version, Hash))
    ).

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
