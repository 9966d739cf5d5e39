:- module(prolog_mr_suspects,
          [ no_caution/1,               % -Caution
            cautious_attempt/7,         % +Caution, +Chunks, +Missing, +Settings0, -Selected,
                                        %   -Settings, -Alone
            after_loss/6                % +Caution0, +Cause, +Missing, +Lent, +Started, -Caution
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [append/3]).
:- use_module('../team/chunks', [chunks_within/3]).
:- use_module(ledger).

/** <module> Finding an item that kills its process

What a job has learnt from losing its processes is

    caution(Losses, Tainted, Suspects)

Tainted ranges were unfinished in another process at a loss. They never run
in the caller's. After the first loss workers announce each slice, so the
second tells which slices were running: the Suspects. Those then run alone,
item by item, and a third loss names the item.
*/

%!  no_caution(-Caution) is det.

no_caution(caution(0, [], [])).

%!  cautious_attempt(+Caution, +Chunks, +Missing, +Settings0, -Selected, -Settings, -Alone) is det.
%
%   Selected is what the next attempt runs of the Missing ranges of Chunks.
%   Alone tells whether that is a suspect range.

cautious_attempt(caution(0, _, _), Chunks, Missing, Settings0, Selected, Settings, Alone) =>
    chunks_within(Chunks, Missing, Selected),
    Settings = Settings0,
    Alone = false.
cautious_attempt(caution(_, Tainted, Suspects), Chunks, Missing, settings(Grain, Timed, _, Shared),
                 Selected, Settings, Alone) =>
    (   ranges_intersection(Missing, Suspects, [Range|_])
    ->  kept_away(Chunks, [Range], [First|_]),
        Selected = [First],
        Settings = settings(1, Timed, true, false),
        Alone = true
    ;   ranges_intersection(Missing, Tainted, Doubtful),
        ranges_subtract(Missing, Tainted, Clean),
        kept_away(Chunks, Doubtful, Away),
        chunks_within(Chunks, Clean, Anywhere),
        append(Away, Anywhere, Selected),
        Settings = settings(Grain, Timed, true, Shared),
        Alone = false
    ).

kept_away(Chunks, Ranges, Away) :-
    chunks_within(Chunks, Ranges, Selected),
    maplist(away, Selected, Away).

away(chunk(From, To, any, Payload), Chunk) => Chunk = chunk(From, To, away, Payload).
away(Pinned, Chunk) => Chunk = Pinned.

%!  after_loss(+Caution0, +Cause, +Missing, +Lent, +Started, -Caution) is det.
%
%   @error processes_lost(Cause) once a job has lost them twenty times.

after_loss(caution(Losses0, Tainted0, _), Cause, Missing, Lent, Started,
           caution(Losses, Tainted, Suspects)) :-
    Losses is Losses0 + 1,
    (   Losses < 20
    ->  true
    ;   throw(error(processes_lost(Cause), _))
    ),
    ranges_union(Lent, Elsewhere),
    ranges_intersection(Elsewhere, Missing, New),
    append(Tainted0, New, All),
    ranges_union(All, Tainted),
    ranges_union(Started, Begun),
    ranges_intersection(Begun, Missing, Suspects).
