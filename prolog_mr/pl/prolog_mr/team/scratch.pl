:- module(prolog_mr_scratch,
          [ restore_program/1,          % +Isolation
            keeping_updates/3,          % +Job, +Isolation, :Goal
            publish_updates/1,          % +Job
            run_isolated/2              % +Isolation, :Goal
          ]).
:- use_module(library(apply), [convlist/3, maplist/2]).
:- use_module(library(lists), [member/2]).
:- use_module('../base/process', [next_id/1]).
:- use_module('../base/swi', [predicate_attribute/3]).
:- use_module('../program/install', [replace_clauses/2]).

:- meta_predicate
    keeping_updates(+, +, 0),
    run_isolated(+, 0).

/** <module> A database of its own for each worker

A worker runs a job inside snapshot/1 if the job takes clauses away, or if its caller may edit them
meanwhile. What the worker changes is kept aside, and made public when the job is over.

The order's Isolation is `none` or isolation(Edited, Consumed). call(Edited, Tables) gives
`Head-Clauses` for what has been edited since the job was called, as it was then. Consumed are
predicates of which no two workers may retract the same clause.
*/

:- dynamic
    kept/2,                             % Job, Updates
    consumed/2.                         % Clause, Job

%!  restore_program(+Isolation) is det.
%
%   For the start of a snapshot: whatever is edited after that is not seen anyway.

restore_program(none).
restore_program(isolation(Edited, _)) :-
    call(Edited, Tables),
    forall(member(Head-Clauses, Tables), replace_clauses(Head, Clauses)),
    abolish_private_tables,
    nb_setval(prolog_mr_tables, stale).

%!  keeping_updates(+Job:integer, +Isolation, :Goal) is semidet.
%
%   Runs Goal once and, however it ends, undoes its changes until publish_updates/1.
%
%   @error items_share_clause(Predicate)

keeping_updates(_, none, Goal) =>
    once(Goal).
keeping_updates(Job, isolation(_, Consumed), Goal) =>
    snapshot(( ( catch(Goal, Error, true) -> Succeeded = true ; Succeeded = false ),
               transaction_updates(Changes),
               convlist(update, Changes, Updates)
             )),
    assertz(kept(Job, Updates)),
    (   nonvar(Error)
    ->  throw(Error)
    ;   with_mutex(prolog_mr_scratch, maplist(consume(Job, Consumed), Updates)),
        Succeeded == true
    ).

update(Change, Update) :-
    arg(1, Change, Reference),
    clause_property(Reference, predicate(Module:Name/Arity)),
    functor(Head, Name, Arity),
    \+ predicate_attribute(Module:Head, thread_local, 1),
    (   Change = erased(_)
    ->  Update = erase(Module:Name/Arity, Reference)
    ;   rule(Module:Head, Clause, Reference),
        (   Change = asserta(_)
        ->  Update = asserta(Module:Clause)
        ;   Update = assertz(Module:Clause)
        )
    ).

consume(Job, Consumed, erase(Predicate, Reference)), memberchk(Predicate, Consumed) =>
    (   consumed(Reference, Job)
    ->  throw(error(items_share_clause(Predicate), _))
    ;   assertz(consumed(Reference, Job))
    ).
consume(_, _, _) =>
    true.

%!  publish_updates(+Job:integer) is det.

publish_updates(Job) :-
    with_mutex(prolog_mr_scratch,
               (   forall(retract(kept(Job, Updates)), maplist(publish, Updates)),
                   retractall(consumed(_, Job))
               )).

publish(erase(_, Reference)) =>
    ignore(catch(erase(Reference), error(existence_error(_, _), _), true)).
publish(Addition) =>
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
