:- module(prolog_mr_libraries,
          [ library_state/3,            % +Library, +Called, -Use
            loaded_by/2,                % +Module, -Loaded
            library_hook/2,             % +Library, -Predicate
            foreign_use/3,              % +Module, +Called, -Use
            store_goal/3                % +Module, +Role, -Closure
          ]).
:- use_module('../base/ownership', [our_module/1]).
:- use_module('../base/swi', [bookkeeping_name/1, module_predicate/1, predicate_attribute/3]).
:- use_module(effects, [known_library/1]).
:- autoload(library(lists), [append/3, member/2]).

/** <module> The state that libraries hold

A library that effects.pl does not list may keep anything. What it keeps in Prolog is in the dynamic
and multifile predicates of its module, and of those that it has loaded. What it keeps in C can only
be had through the hook prolog_mr:store/4, which docs/prolog.md describes.
*/

:- multifile prolog_mr:store/4.         % Module, Version, Save, Restore

%!  library_state(+Library:atom, +Called, -Use) is nondet.
%
%   Use is as in uses.pl, and stands for a part of the state of Library. Called is the
%   indicator of the predicate that leads there.

library_state(Library, Called, Use) :-
    unknown_below([Library], [], Modules),
    member(Module, Modules),
    (   Use = library(Module)
    ;   state_predicate(Module, Predicate),
        Use = possible(Predicate)
    ;   once(( own(Module, Head), predicate_attribute(Module:Head, foreign, 1) )),
        foreign_use(Module, Called, Use)
    ).

unknown_below([], Modules, Modules).
unknown_below([Module|Pending], Seen, Modules) :-
    (   ( memberchk(Module, Seen) ; known_library(Module) ; our_module(Module) )
    ->  unknown_below(Pending, Seen, Modules)
    ;   findall(Loaded, loaded_by(Module, Loaded), Below),
        append(Below, Pending, More),
        unknown_below(More, [Module|Seen], Modules)
    ).

state_predicate(Module, Module:Name/Arity) :-
    own(Module, Head),
    predicate_attribute(Module:Head, (dynamic), 1),
    \+ predicate_attribute(Module:Head, multifile, 1),
    functor(Head, Name, Arity).

own(Module, Head) :-
    module_predicate(Module:Head),
    \+ predicate_attribute(Module:Head, imported, _),
    functor(Head, Name, _),
    \+ bookkeeping_name(Name).

%!  loaded_by(+Module:atom, -Loaded:atom) is nondet.

loaded_by(Module, Loaded) :-
    source_file_property(File, load_context(Module, _, _)),
    source_file_property(File, module(Loaded)).

%!  library_hook(+Library:atom, -Predicate) is nondet.
%
%   Predicate is a multifile one of Library, to which the user may add at any time.

library_hook(Module, Module:Name/Arity) :-
    own(Module, Head),
    predicate_attribute(Module:Head, multifile, 1),
    functor(Head, Name, Arity).

%!  foreign_use(+Module:atom, +Called, -Use) is det.
%
%   Use is what a call of C code in Module amounts to.

foreign_use(Module, Called, Use) :-
    (   prolog_mr:store(Module, _, _, _)
    ->  Use = store(Module)
    ;   stateless_foreign(Module)
    ->  Use = library(Module)
    ;   Use = local(Module, Called)
    ).

% These have settings and hooks in Prolog, and nothing that lasts in C.
stateless_foreign(Module) :-
    memberchk(Module, [json, yaml, sgml, turtle, rdf_ntriples, websocket, clib_rlimit, uid]).

%!  store_goal(+Module:atom, +Role:oneof([version,save,restore]), -Closure) is semidet.

store_goal(Module, Role, user:Closure) :-
    once(prolog_mr:store(Module, Version, Save, Restore)),
    memberchk(Role-Closure, [version-Version, save-Save, restore-Restore]).

prolog_mr:store(rdf_db, prolog_mr_libraries:rdf_version,
                prolog_mr_libraries:save_rdf, prolog_mr_libraries:restore_rdf).

:- public rdf_version/1, save_rdf/1, restore_rdf/1.

% The module is a variable, as library(semweb/rdf_db) is only there if the user has loaded it.
rdf_version(Generation-Properties) :-
    rdf_module(Rdf),
    Rdf:rdf_generation(Generation),
    rdf_properties(Properties).

save_rdf(rdf(Graphs, Triples, Properties)) :-
    rdf_module(Rdf),
    findall(Graph, Rdf:rdf_graph(Graph), Graphs),
    findall(rdf_assert(S, P, O, Graph), Rdf:rdf(S, P, O, Graph), Triples),
    rdf_properties(Properties).

rdf_properties(Properties) :-
    rdf_module(Rdf),
    findall(rdf_set_predicate(P, Property),
            (   Rdf:rdf_current_predicate(P),
                member(Property, [symmetric(true), transitive(true), inverse_of(_)]),
                Rdf:rdf_predicate_property(P, Property)
            ),
            Properties).

restore_rdf(rdf(Graphs, Triples, Properties)) :-
    rdf_module(Rdf),
    Rdf:rdf_reset_db,
    forall(member(Graph, Graphs), Rdf:rdf_create_graph(Graph)),
    forall(( member(Goal, Triples) ; member(Goal, Properties) ), Rdf:Goal).

rdf_module(rdf_db).
