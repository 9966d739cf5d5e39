:- module(prolog_mr_keeper,
          [ keep_program/2,             % +Needs, -Keeper
            must_be_kept/1,             % +Keeper
            release_program/1           % +Keeper
          ]).
:- use_module(library(apply), [partition/4]).
:- use_module(library(lists), [member/2]).
:- use_module('../base/process', [next_id/1, this_rank/1]).
:- use_module('../base/swi', [predicate_attribute/3]).
:- use_module('../program/image', [predicate_clause/2]).
:- use_module('../program/reach', [predicate_version/2, reach_uses/2, reachable/2]).
:- use_module('../team/team', [in_place/0]).
:- use_module('../cluster/ranks', [on_ranks/3]).

/** <module> The program as it was at the call, for a job whose caller goes on

Nothing is copied at the call. A thread enters snapshot/1, and so goes on seeing the dynamic
predicates as they were. Each worker enters a snapshot of its own, and then asks that thread for
the clauses of whatever has been edited by then.

No snapshot holds static code, so reloading a file waits for the jobs that use it.

Keeper is keeper(Id, Edited), with Edited as in scratch.pl, or `none` without dynamic predicates.
*/

:- dynamic kept/4.                      % Id, Queue, DynamicVersions, StaticVersions

%!  keep_program(+Needs:list, -Keeper) is det.

keep_program(Needs, keeper(Id, Edited)) :-
    reachable(Needs, Reach),
    reach_uses(Reach, Uses),
    findall(Predicate-Version,
            (   ( member(predicate(Predicate), Uses) ; member(possible(Predicate), Uses) ),
                \+ has(Predicate, thread_local),
                predicate_version(Predicate, Version)
            ),
            Versions),
    partition(is_dynamic, Versions, Dynamic, Static),
    next_id(Id),
    (   Dynamic == []
    ->  Edited = none,
        Queue = none
    ;   Edited = prolog_mr_keeper:edited(Id),
        message_queue_create(Queue),
        thread_create(snapshot(serve(Queue)), _, [detached(true)]),
        ask(Queue, [], _)
    ),
    assertz(kept(Id, Queue, Dynamic, Static)).

is_dynamic(Predicate-_) :-
    has(Predicate, dynamic).

has(Predicate, Attribute) :-
    predicate_head(Predicate, Head),
    predicate_attribute(Head, Attribute, 1).

predicate_head(Module:Name/Arity, Module:Head) :-
    functor(Head, Name, Arity).

serve(Queue) :-
    repeat,
    thread_get_message(Queue, Message),
    (   Message = clauses(Predicates, Reply)
    ->  findall(Head-Clauses,
                (   member(Predicate, Predicates),
                    predicate_head(Predicate, Head),
                    findall(Clause, predicate_clause(Head, Clause), Clauses)
                ),
                Tables),
        thread_send_message(Reply, Tables),
        fail
    ;   !
    ).

ask(Queue, Predicates, Tables) :-
    message_queue_create(Reply),
    thread_send_message(Queue, clauses(Predicates, Reply)),
    thread_get_message(Reply, Tables).

:- public edited/2.

edited(Id, Tables) :-
    (   this_rank(0)
    ->  with_mutex(prolog_mr_keeper, edited_here(Id, Tables))
    ;   on_ranks([0], edited(Id), [Tables])
    ).

edited_here(Id, Tables) :-
    findall(Predicate, ( kept(Id, _, Versions, _), changed(Versions, Predicate) ), Predicates),
    (   Predicates == []
    ->  Tables = []
    ;   kept(Id, Queue, _, _),
        ask(Queue, Predicates, Tables)
    ).

changed(Versions, Predicate) :-
    member(Predicate-Version, Versions),
    \+ predicate_version(Predicate, Version).

%!  must_be_kept(+Keeper) is det.
%
%   @error program_changed(Predicate) if static code was changed in some way that could not wait.

must_be_kept(keeper(Id, _)) :-
    forall(( kept(Id, _, _, Versions), changed(Versions, Predicate) ),
           throw(error(program_changed(Predicate), _))).

%!  release_program(+Keeper) is det.

release_program(keeper(Id, _)) :-
    with_mutex(prolog_mr_keeper,
               forall(( retract(kept(Id, Queue, _, _)), Queue \== none ),
                      thread_send_message(Queue, stop))).

:- multifile user:prolog_load_file/2.
:- dynamic user:prolog_load_file/2.

user:prolog_load_file(_:Spec, Options) :-
    \+ \+ kept(_, _, _, _),
    \+ memberchk(if(not_loaded), Options),
    \+ in_place,
    \+ current_transaction(_),
    absolute_file_name(Spec, File, [file_type(prolog), access(read), file_errors(fail)]),
    repeat,
    (   in_use(File)
    ->  sleep(0.01),
        fail
    ;   !,
        fail
    ).

in_use(File) :-
    kept(_, _, _, Versions),
    member(Predicate-_, Versions),
    predicate_head(Predicate, Head),
    source_file(Head, File),
    !.
