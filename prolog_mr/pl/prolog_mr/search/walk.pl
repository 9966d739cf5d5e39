:- module(prolog_mr_walk,
          [ with_walk/6,                % +Round, +Index, +Branch, +Bound, -Walk, :Goal
            walk_seconds/3,             % +Walk, +Span, -Seconds
            allow/2,                    % !Walk, +Span
            stretch_walk/2,             % !Walk, +Seconds
            pass_choice/2,              % !Walk, +Depth
            deepen/2,                   % !Walk, +Levels
            handing_back/1,             % !Walk
            hand_back/1,                % !Walk
            look_ahead/1,               % !Walk
            note_events/2,              % !Walk, +Events
            refresh_bound/1             % !Walk
          ]).
:- use_module(harvest, [with_bound/2]).
:- use_module(notices).
:- use_module(watchdog, [feed/2, watching/3]).
:- set_prolog_flag(optimise, true).

:- meta_predicate with_walk(+, +, +, +, -, 0).

/** <module> The pace of one worker on one branch

A walk is a dict that survives backtracking:

  - `levels`: how many choices deep the branch is taken apart. Below that, _leaves_ run as they are
  - `handing_back`: whatever has not been tried goes back to the caller
  - `ahead`: how many turns of a loop may still be handed back one by one
  - `floor`: no span is shorter, because getting to this place again would take a tenth of it
  - `depth`: that of the last choice
  - `passed`, `deepest`, `since`: the choices since the levels were last reviewed

Levels go down while choices come in quick succession, and up when a leaf is slow. Both are
judged by the thread's own time, which a busy machine does not stretch.
*/

%!  with_walk(+Round:dict, +Index, +Branch, +Bound, -Walk:dict, :Goal) is semidet.

with_walk(Round, Index, branch(Template, _, _, _, Levels), Bound, Walk, Goal) :-
    get_time(Now),
    statistics(cputime, Used),
    Ahead is 8 * Round.workers,
    Walk = walk{round: Round, index: Index, template: Template, watch: Watch,
                start: Now, levels: Levels, handing_back: false, ahead: Ahead, floor: 0,
                depth: 0, passed: 0, deepest: 0, since: Used},
    walk_seconds(Walk, leaf_limit, Seconds),
    with_bound(Bound, ( refresh_bound(Walk), watching(Seconds, Watch, Goal) )).

%!  walk_seconds(+Walk, +Span:atom, -Seconds:number) is det.
%
%   All spans follow from that of the round, which grows as the search goes on.

walk_seconds(Walk, Span, Seconds) :-
    get_dict(round, Walk, Round),
    get_dict(seconds, Round, Length),
    get_dict(floor, Walk, Floor),
    get_dict(leaf_seconds, Round, Leaf),
    span(Span, Length, Leaf, Floor, Seconds).

span(unlimited, _, _, _, inf).
span(leaf, _, Leaf, _, Leaf).
span(leaf_limit, _, Leaf, Floor, Seconds) :- Seconds is max(12 * Leaf, 4 * Floor).
span(block, _, Leaf, Floor, Seconds) :- Seconds is max(Leaf, Floor).
span(block_limit, _, Leaf, Floor, Seconds) :- Seconds is 8 * max(Leaf, Floor).
span(shortest, Length, _, Floor, Seconds) :- Seconds is max(Length / 16, Floor).
span(piece, Length, _, Floor, Seconds) :- Seconds is max(Length / 4, 2 * Floor).
span(longest, Length, _, Floor, Seconds) :- Seconds is max(Length, 4 * Floor).

%!  allow(!Walk, +Span:atom) is det.
%
%   What is interruptible may take Span from now.

allow(Walk, Span) :-
    walk_seconds(Walk, Span, Seconds),
    get_dict(watch, Walk, Watch),
    feed(Watch, Seconds).

%!  stretch_walk(!Walk, +Seconds:number) is det.
%!  deepen(!Walk, +Levels:positive_integer) is det.
%
%   The floor, or the levels, are at least this much from now on.

stretch_walk(Walk, Seconds) :-
    raise(floor, Walk, Seconds).

deepen(Walk, Levels) :-
    raise(levels, Walk, Levels),
    begin_review(Walk).

raise(Key, Walk, Least) :-
    (   get_dict(Key, Walk, Value),
        Value < Least
    ->  nb_set_dict(Key, Walk, Least)
    ;   true
    ).

%!  pass_choice(!Walk, +Depth:nonneg) is det.

pass_choice(Walk, Depth) :-
    refresh_bound(Walk),
    raise(deepest, Walk, Depth),
    _{passed: Before, depth: Last} :< Walk,
    nb_set_dict(depth, Walk, Depth),
    Passed is Before + 1,
    (   Depth > Last                    % the way down says nothing of what is at the bottom
    ->  true
    ;   Passed < 16
    ->  nb_set_dict(passed, Walk, Passed)
    ;   statistics(cputime, Used),
        walk_seconds(Walk, leaf, Leaf),
        (   Used - Walk.since < Passed * Leaf / 4
        ->  Levels is max(1, min(Walk.levels - 1, max(Walk.deepest, Walk.levels // 2))),
            nb_set_dict(levels, Walk, Levels)
        ;   true
        ),
        begin_review(Walk)
    ).

begin_review(Walk) :-
    statistics(cputime, Used),
    nb_set_dict(passed, Walk, 0),
    nb_set_dict(deepest, Walk, 0),
    nb_set_dict(since, Walk, Used).

%!  handing_back(!Walk) is semidet.
%!  hand_back(!Walk) is det.
%!  look_ahead(!Walk) is semidet.
%
%   A walk hands back once its time is up, or the round ends and it has had a fair start.

handing_back(Walk) :-
    (   get_dict(handing_back, Walk, true)
    ->  true
    ;   get_time(Now),
        (   ending(Walk.round, _)
        ->  walk_seconds(Walk, shortest, Seconds)
        ;   walk_seconds(Walk, longest, Seconds)
        ),
        Now - Walk.start > Seconds,
        hand_back(Walk)
    ).

hand_back(Walk) :-
    nb_set_dict(handing_back, Walk, true),
    ask_to_end(Walk.round, Walk.index).

look_ahead(Walk) :-
    succ(Left, Walk.ahead),
    nb_set_dict(ahead, Walk, Left).

%!  note_events(!Walk, +Events:list) is det.
%
%   A leaf has ended with Events. Only now is its cost a bound: a leaf
%   that is taken back would not find the same solution again.

note_events(Walk, Events) :-
    (   Walk.round.kind == minimum,
        Events = [value(min(Cost, _))]
    ->  nb_setval(prolog_mr_bound, Cost),
        announce_cost(Walk.round, Walk.index, Cost)
    ;   true
    ).

%!  refresh_bound(!Walk) is det.

refresh_bound(Walk) :-
    (   Walk.round.kind == minimum
    ->  nb_getval(prolog_mr_bound, Bound0),
        lowest_bound(Walk.round, Walk.index, Bound0, Bound),
        nb_setval(prolog_mr_bound, Bound)
    ;   true
    ).
