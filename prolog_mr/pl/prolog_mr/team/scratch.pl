:- module(prolog_mr_scratch,
          [ restore_program/1,          % +Isolation
            keeping_updates/3,          % +Job, +Isolation, :Goal
            publish_updates/1,          % +Job
            run_isolated/2              % +Isolation, :Goal
          ]).
:- use_module(library(apply), [convlist/3, maplist/2]).
:- use_module(library(lists), [member/2, selectchk/3]).
:- use_module('../base/process', [next_id/1]).
:- use_module('../base/swi', [predicate_attribute/3]).
:- use_module('../program/install', [replace_clauses/2]).

:- meta_predicate
    keeping_updates(+, +, 0),
    run_isolated(+, 0).

/** <module> A database of its own for each worker

A worker runs a job inside snapshot/1 if the job takes clauses away, or if its caller may edit them
meanwhile. What the worker changes is kept aside, and made public when the job is over.

The order's Isolation is `none` or isolation(Edited, Watched). call(Edited, Tables) gives
`Head-Clauses` for what has been edited since the job was called, as it was then.

Watched has `Predicate-How` for the predicates from which the job may take clauses. A worker makes
sure that those hold scratch facts, and no state that is carried from item to item, such as a
counter. Such state is left changed, and has been read before it was cleared. How is `retract` or
`may_retract` if reading it and taking it away are one step. Otherwise it is `call`, and a first
clause that always fails notes the reading, until it is itself cleared away.
*/

:- dynamic
    kept/2,                             % Job, Updates
    spoiled/1.                          % Job

%!  restore_program(+Isolation) is det.
%
%   For the start of a snapshot: whatever is edited after that is not seen anyway.

restore_program(none).
restore_program(isolation(Edited, Watched)) :-
    call(Edited, Tables),
    forall(member(Head-Clauses, Tables), replace_clauses(Head, Clauses)),
    findall(Tripwire, ( member(Predicate-call, Watched), tripwire(Predicate, Tripwire) ), Tripwires),
    nb_setval(prolog_mr_tripwires, Tripwires),
    abolish_private_tables,
    nb_setval(prolog_mr_tables, stale).

tripwire(Predicate, tripwire(Predicate, Reference, unread)) :-
    Predicate = Module:Name/Arity,
    functor(Head, Name, Arity),
    predicate_attribute(Module:Head, (dynamic), 1),
    \+ predicate_attribute(Module:Head, ssu, 1),
    asserta(Module:(Head :- prolog_mr_scratch:note_reading(Predicate)), Reference).

:- public note_reading/1.

note_reading(Predicate) :-
    nb_getval(prolog_mr_tripwires, Tripwires),
    Tripwire = tripwire(Predicate, _, unread),
    member(Found, Tripwires),
    Found = Tripwire,
    nb_setarg(3, Found, read),
    fail.

%!  keeping_updates(+Job:integer, +Isolation, :Goal) is semidet.
%
%   Runs Goal once and, however it ends, undoes its changes until publish_updates/1.
%
%   @throws prolog_mr(in_order(carries(Predicate))), and then no change of the job is published.

keeping_updates(_, none, Goal) =>
    once(Goal).
keeping_updates(Job, isolation(_, Watched), Goal) =>
    snapshot(( ( catch(Goal, Error, true) -> Succeeded = true ; Succeeded = false ),
               transaction_updates(Changes),
               convlist(update, Changes, Updates)
             )),
    assertz(kept(Job, Updates)),
    (   nonvar(Error)
    ->  throw(Error)
    ;   member(Predicate-How, Watched),
        carried(How, Predicate, Updates)
    ->  assertz(spoiled(Job)),
        throw(prolog_mr(in_order(carries(Predicate))))
    ;   Succeeded == true
    ).

carried(retract, Predicate, Updates) :-
    memberchk(Predicate-_, Updates).
carried(may_retract, Predicate, Updates) :-
    memberchk(Predicate-erase(_), Updates).
carried(call, Predicate, Updates) :-
    nb_getval(prolog_mr_tripwires, Tripwires),
    memberchk(tripwire(Predicate, Reference, read), Tripwires),
    selectchk(Predicate-erase(Reference), Updates, Others),
    memberchk(Predicate-_, Others).

update(Change, (Module:Name/Arity)-Update) :-
    arg(1, Change, Reference),
    clause_property(Reference, predicate(Module:Name/Arity)),
    functor(Head, Name, Arity),
    \+ predicate_attribute(Module:Head, thread_local, 1),
    (   Change = erased(_)
    ->  Update = erase(Reference)
    ;   rule(Module:Head, Clause, Reference),
        (   Change = asserta(_)
        ->  Update = asserta(Module:Clause)
        ;   Update = assertz(Module:Clause)
        )
    ).

%!  publish_updates(+Job:integer) is det.

publish_updates(Job) :-
    with_mutex(prolog_mr_scratch,
               forall(( retract(kept(Job, Updates)), \+ spoiled(Job) ), maplist(publish, Updates))).

publish(_-erase(Reference)) =>
    ignore(catch(erase(Reference), error(existence_error(_, _), _), true)).
publish(_-Addition) =>
    call(Addition).

%!  run_isolated(+Isolation, :Goal) is semidet.
%
%   All of the above, for a part of a job that is not run by a worker.

run_isolated(none, Goal) =>
    once(Goal).
run_isolated(Isolation, Goal) =>
    next_id(Id),
    call_cleanup(snapshot(( restore_program(Isolation), keeping_updates(Id, Isolation, Goal) )),
                 publish_updates(Id)).
