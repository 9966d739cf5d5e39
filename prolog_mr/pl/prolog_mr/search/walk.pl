:- module(prolog_mr_walk,
          [ with_walk/6,                % +Round, +Index, +Branch, +Bound, -Walk, :Goal
            walk_seconds/3,             % +Walk, +Span, -Seconds
            allow/2,                    % !Walk, +Span
            stretch_walk/2,             % !Walk, +Seconds
            pass_choice/2,              % !Walk, -Mark
            note_subtree/3,             % !Walk, +Depth, +Mark
            note_overrun/2,             % !Walk, +Depth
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
  - `leaf`: how long a leaf should take. It grows with the age of the search
  - `floor`: no span is shorter, because getting to this place again would take a tenth of it
  - `packing`: the seconds that went into packing solutions
  - `passed`: the number of choices so far
  - `trust`: for each depth, how much speaks for its subtrees being quick enough to be leaves

Subtrees are judged by the thread's own time, which a busy machine does not stretch.
*/

%!  with_walk(+Round:dict, +Index, +Branch, +Bound, -Walk:dict, :Goal) is semidet.
%
%   The watch starts without a deadline. After a signal, SWI-Prolog takes a slower path for every
%   call until some clause exits, which in a loop may be never.

with_walk(Round, Index, branch(Template, _, _, _, Levels), Bound, Walk, Goal) :-
    get_time(Now),
    functor(Trust, trust, 64),
    Ahead is 8 * Round.workers,
    Walk = walk{round: Round, index: Index, template: Template, watch: Watch,
                start: Now, levels: Levels, handing_back: false, ahead: Ahead, floor: 0,
                leaf: Round.leaf_seconds, packing: 0, passed: 0, trust: Trust},
    with_bound(Bound, ( refresh_bound(Walk), watching(inf, Watch, Goal) )).

%!  walk_seconds(+Walk, +Span:atom, -Seconds:number) is det.

walk_seconds(Walk, Span, Seconds) :-
    get_dict(round, Walk, Round),
    get_dict(floor, Walk, Floor),
    get_dict(leaf, Walk, Leaf),
    span(Span, Round, Leaf, Floor, Seconds).

span(unlimited, _, _, _, inf).
span(leaf, _, Leaf, _, Leaf).
span(leaf_limit, _, Leaf, Floor, Seconds) :- Seconds is max(12 * Leaf, 4 * Floor).
span(block, _, Leaf, Floor, Seconds) :- Seconds is max(Leaf, Floor).
span(block_limit, _, Leaf, Floor, Seconds) :- Seconds is 8 * max(Leaf, Floor).
span(shortest, Round, _, Floor, Seconds) :- Seconds is max(Round.grace, Floor).
span(longest, Round, _, Floor, Seconds) :- Seconds is max(Round.seconds, 4 * Floor).

%!  allow(!Walk, +Span:atom) is det.
%
%   What is interruptible may take Span from now.

allow(Walk, Span) :-
    walk_seconds(Walk, Span, Seconds),
    get_dict(watch, Walk, Watch),
    feed(Watch, Seconds).

%!  stretch_walk(!Walk, +Seconds:number) is det.
%
%   The floor is at least Seconds from now on.

stretch_walk(Walk, Seconds) :-
    raise(floor, Walk, Seconds).

raise(Key, Walk, Least) :-
    (   get_dict(Key, Walk, Value),
        Value < Least
    ->  nb_set_dict(Key, Walk, Least)
    ;   true
    ).

%!  pass_choice(!Walk, -Mark) is det.
%!  note_subtree(!Walk, +Depth:positive_integer, +Mark) is det.
%!  note_overrun(!Walk, +Depth:positive_integer) is det.
%
%   The walk enters a subtree; has been through it; or had to take it back. A few quick
%   subtrees make leaves of the next ones at their depth. One without choices says less, as it may
%   just have failed a test. After a slow one it takes many.

pass_choice(Walk, mark(Passed, Used)) :-
    refresh_bound(Walk),
    get_dict(passed, Walk, Before),
    Passed is Before + 1,
    nb_set_dict(passed, Walk, Passed),
    statistics(cputime, Used).

note_subtree(Walk, Depth, mark(Passed, Start)) :-
    statistics(cputime, End),
    _{leaf: Leaf, levels: Levels, passed: Now} :< Walk,
    (   End - Start > 6 * Leaf
    ->  Deeper is Depth + 1,
        distrust(Walk, Depth, Deeper)
    ;   Depth >= Levels
    ->  true
    ;   trust(Walk, Depth, Slot, Before),
        (   Now > Passed
        ->  Trust is Before + 8
        ;   Trust is Before + 1
        ),
        nb_setarg(Slot, Walk.trust, Trust),
        (   Trust >= 16
        ->  nb_set_dict(levels, Walk, Depth)
        ;   true
        )
    ).

note_overrun(Walk, Depth) :-
    Levels is 4 * Depth + 4,
    distrust(Walk, Depth, Levels).

distrust(Walk, Depth, Levels) :-
    trust(Walk, Depth, Slot, _),
    nb_setarg(Slot, Walk.trust, -48),
    raise(levels, Walk, Levels).

trust(Walk, Depth, Slot, Trust) :-
    Slot is Depth mod 64 + 1,
    arg(Slot, Walk.trust, Known),
    (   var(Known)
    ->  Trust = 0
    ;   Trust = Known
    ).

%!  handing_back(!Walk) is semidet.
%!  hand_back(!Walk) is det.
%!  look_ahead(!Walk) is semidet.
%
%   A walk hands back once its time is up, or the round ends and it has had a fair start.

handing_back(Walk) :-
    (   get_dict(handing_back, Walk, true)
    ->  true
    ;   get_time(Now),
        Age is Now - Walk.start,
        Leaf is min(Walk.round.longest_leaf, Age / 8),
        raise(leaf, Walk, Leaf),
        (   ending(Walk.round, _)
        ->  walk_seconds(Walk, shortest, Seconds)
        ;   walk_seconds(Walk, longest, Seconds)
        ),
        Age > Seconds,
        hand_back(Walk)
    ).

hand_back(Walk) :-
    nb_set_dict(handing_back, Walk, true),
    ask_to_end(Walk.round).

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
    ;   Walk.round.kind == all,
        Events = [value(packed(_, Seconds))|_]
    ->  Packing is Walk.packing + Seconds,
        nb_set_dict(packing, Walk, Packing),
        (   Packing > Walk.round.packing
        ->  hand_back(Walk)
        ;   true
        )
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
