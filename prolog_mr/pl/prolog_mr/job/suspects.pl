:- module(prolog_mr_suspects,
          [ careful_attempt/7,          % +Suspects, +Chunks, +Missing, +Order0, -Selected,
                                        %   -Order, -Alone
            after_loss/6                % +Suspects0, +Cause, +Missing, +Lent, +Started, -Suspects
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [append/3]).
:- use_module('../team/chunks', [chunks_within/3]).
:- use_module(ledger).

/** <module> Finding an item that kills its process

What a job has learnt from losing its processes is

    suspects(Losses, Tainted, Running)

Tainted ranges were unfinished in another process at a loss. They never run
in the caller's. After the first loss workers announce each slice, so the
second tells which slices were Running. Those then run alone, item by item,
and a third loss names the item.
*/

%!  careful_attempt(+Suspects, +Chunks, +Missing, +Order0, -Selected, -Order, -Alone) is det.
%
%   Selected is what the next attempt runs of the Missing ranges of Chunks.
%   Alone tells whether that is a range that was running.

careful_attempt(suspects(_, Tainted, Running), Chunks, Missing, Order0, Selected, Order, Alone) :-
    (   ranges_intersection(Missing, Running, [Range|_])
    ->  kept_away(Chunks, [Range], [First|_]),
        Selected = [First],
        put_dict(_{grain:1, announces:true, shares:false}, Order0, Order),
        Alone = true
    ;   ranges_intersection(Missing, Tainted, Doubtful),
        ranges_subtract(Missing, Tainted, Clean),
        kept_away(Chunks, Doubtful, Away),
        chunks_within(Chunks, Clean, Anywhere),
        append(Away, Anywhere, Selected),
        put_dict(announces, Order0, true, Order),
        Alone = false
    ).

kept_away(Chunks, Ranges, Away) :-
    chunks_within(Chunks, Ranges, Selected),
    maplist(away, Selected, Away).

away(chunk(From, To, any, Payload), Chunk) => Chunk = chunk(From, To, away, Payload).
away(Pinned, Chunk) => Chunk = Pinned.

%!  after_loss(+Suspects0, +Cause, +Missing, +Lent, +Started, -Suspects) is det.
%
%   Suspects0 is `none` at the first loss.
%
%   @error processes_lost(Cause) once a job has lost them twenty times.

after_loss(none, Cause, Missing, Lent, Started, Suspects) :-
    after_loss(suspects(0, [], []), Cause, Missing, Lent, Started, Suspects).
after_loss(suspects(Losses0, Tainted0, _), Cause, Missing, Lent, Started,
           suspects(Losses, Tainted, Running)) :-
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
    ranges_intersection(Begun, Missing, Running).
