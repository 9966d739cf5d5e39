:- module(prolog_mr_setup_log,
          [ log_setup/3,                % +Rank, +Label, :Goal
            forget_setup/2,             % ?Rank, ?Label
            replay_setup/1              % +Rank
          ]).
:- use_module(library(lists), [member/2]).
:- use_module(ranks, [on_ranks/3]).
:- use_module('../base/process', [restartable/0]).
:- use_module('../base/wire', [pack/2, unpack/2]).

:- meta_predicate log_setup(+, +, 1).

/** <module> What a replacement process must do to take a rank's place
*/

:- dynamic entry/3.                     % Rank, Label, Bytes

%!  log_setup(+Rank:nonneg, +Label, :Goal) is det.
%!  forget_setup(?Rank, ?Label) is det.

log_setup(Rank, Label, Goal) :-
    (   restartable
    ->  pack(Goal, Bytes),
        assertz(entry(Rank, Label, Bytes))
    ;   true
    ).

forget_setup(Rank, Label) :-
    retractall(entry(Rank, Label, _)).

%!  replay_setup(+Rank:nonneg) is det.

replay_setup(Rank) :-
    findall(Bytes, entry(Rank, _, Bytes), Entries),
    on_ranks([Rank], replay(Entries), _).

replay(Entries, true) :-
    forall(member(Bytes, Entries), ( unpack(Bytes, Goal), call(Goal, _) )).
