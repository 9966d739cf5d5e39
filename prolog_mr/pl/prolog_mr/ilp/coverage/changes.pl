:- module(prolog_mr_coverage_changes,
          [ watch/2,                    % +Key, +Predicate
            unwatch/1,                  % +Key
            notice_changes/1,           % +Key
            restless/2                  % +Key, +Predicate
          ]).
:- use_module('../../base/swi', []).           % All threads share these facts, even in snapshots.
:- use_module(memo, [current_memo/2, drop_memo/1]).

/** <module> Noticing that the background has changed

An engine _watches_ every predicate, Module:Name/Arity, that its memo rests on,
and drops the memo when one of them changes. Prolog reports an assert or a
retract at once. It does not report that a file was loaded again, which is what
notice_changes/1 is for.
*/

:- dynamic
    watched/3,                          % Key, Module:Head, Generation
    listening/1,                        % Module:Head
    changed/2.                          % Key, Module:Head: once for each change

%!  watch(+Key, +Predicate) is det.

watch(Key, Module:Name/Arity) :-
    functor(Head, Name, Arity),
    with_mutex(prolog_mr_changes, sig_atomic(add_watch(Key, Module:Head))).

add_watch(Key, Head) :-
    (   watched(Key, Head, _)
    ->  true
    ;   generation(Head, Generation),
        assertz(watched(Key, Head, Generation)),
        listen(Head)
    ).

listen(Module:Head) :-
    (   predicate_property(Module:Head, dynamic),
        \+ listening(Module:Head)
    ->  assertz(listening(Module:Head)),
        functor(Head, Name, Arity),
        prolog_listen(Module:Name/Arity, clause_event(Module:Head))
    ;   true
    ).

generation(Head, Generation) :-
    (   predicate_property(Head, last_modified_generation(Known))
    ->  Generation = Known
    ;   Generation = none
    ).

clause_event(Head, _Action, _Clause) :-
    forall(watched(Key, Head, _), invalidate(Key, Head)).

invalidate(Key, Head) :-
    assertz(changed(Key, Head)),
    retractall(watched(Key, _, _)),
    drop_memo(Key).

%!  notice_changes(+Key) is det.
%
%   Drop the memo of Key if a predicate that it watches has changed.

notice_changes(Key) :-
    (   current_memo(Key, _),
        watched(Key, Head, Generation),
        \+ generation(Head, Generation)
    ->  invalidate(Key, Head)
    ;   true
    ).

%!  restless(+Key, +Predicate) is semidet.
%
%   Predicate has changed so often that it is better treated as state: dropping
%   the memo each time would cost more than the memo saves.

restless(Key, Module:Name/Arity) :-
    functor(Head, Name, Arity),
    predicate_property(Module:Head, dynamic),
    findall(x, changed(Key, Module:Head), [_, _, _, _, _|_]).

%!  unwatch(+Key) is det.
%
%   Forget the engine Key, and stop listening where no other engine is.

unwatch(Key) :-
    with_mutex(prolog_mr_changes, remove_watches(Key)).

remove_watches(Key) :-
    retractall(watched(Key, _, _)),
    retractall(changed(Key, _)),
    forall(( listening(Module:Head),
             \+ watched(_, Module:Head, _)
           ),
           ( retractall(listening(Module:Head)),
             functor(Head, Name, Arity),
             prolog_unlisten(Module:Name/Arity, clause_event(Module:Head))
           )).
