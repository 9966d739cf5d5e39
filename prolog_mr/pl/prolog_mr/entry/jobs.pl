:- module(prolog_mr_python_api, []).
:- use_module('../../prolog_mr').
:- use_module('../job/map', [map/5, prepare_map/5, run_map/2]).
:- use_module('../base/process', [process_count/1]).
:- use_module('../team/team', [in_place/0]).

/** <module> The public predicates in the shape that prolog_mr.bridge calls

The result comes last. Goals and data are relative to module `user`.
*/

:- public
    init/2, end/1, create/4, delete/2, cancel/2, script/3, properties/2, job/5, by_key/5,
    prepare/5, run/2, discard/2, in_job/1.

init(Options, Count) :-
    init_interface(Options),
    process_count(Count).

end(true) :- end_interface.
create(Name, Resources, Files, true) :- create_communicator(Name, Resources, user:Files).
delete(Name, true) :- delete_communicator(Name).
cancel(Name, true) :- map_reduce_cancel(Name).
script(Name, Goal, true) :- send_script(Name, user:Goal).

properties(Name, Properties) :-
    findall(Property, communicator_property(Name, Property), Properties).

job(Map, Reduce, Data, Options, Result) :-
    map(Map, Reduce, user:Data, Options, Result).

by_key(Map, Reduce, Data, Options, Pairs) :-
    map_reduce_by_key(Map, Reduce, user:Data, Pairs, user:Options).

% A submitted job is prepared at once, and waits in the database for its turn.
prepare(Map, Reduce, Data, Options, Reference) :-
    prepare_map(Map, Reduce, user:Data, Options, Prepared),
    recordz(prolog_mr_submitted, Prepared, Reference).

run(Reference, Result) :-
    instance(Reference, Prepared),
    run_map(Prepared, Result).

discard(Reference, true) :-
    erase(Reference).

in_job(@(Inside)) :-
    (   in_place
    ->  Inside = true
    ;   Inside = false
    ).
