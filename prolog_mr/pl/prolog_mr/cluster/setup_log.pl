:- module(prolog_mr_setup_log,
          [ journal_add/3,              % +Rank, +Label, :Goal
            journal_remove/2,           % ?Rank, ?Label
            replay_journal/1            % +Rank
          ]).
:- use_module(library(lists), [member/2]).
:- use_module(ranks, [on_ranks/3]).
:- use_module('../base/process', [restartable/0]).
:- use_module('../base/wire', [pack/2, unpack/2]).

:- meta_predicate journal_add(+, +, 1).

/** <module> What a replacement process must do to take a rank's place
*/

:- dynamic entry/3.                     % Rank, Label, Bytes

%!  journal_add(+Rank:nonneg, +Label, :Goal) is det.
%!  journal_remove(?Rank, ?Label) is det.

journal_add(Rank, Label, Goal) :-
    (   restartable
    ->  pack(Goal, Bytes),
        assertz(entry(Rank, Label, Bytes))
    ;   true
    ).

journal_remove(Rank, Label) :-
    retractall(entry(Rank, Label, _)).

%!  replay_journal(+Rank:nonneg) is det.

replay_journal(Rank) :-
    findall(Bytes, entry(Rank, _, Bytes), Entries),
    on_ranks([Rank], replay(Entries), _).

replay(Entries, true) :-
    forall(member(Bytes, Entries), ( unpack(Bytes, Goal), call(Goal, _) )).
