:- module(prolog_mr_branch,
          [ root_branch/3,              % +Template, +Goal, -Branch
            branch_events/5             % +Round, +Index, +Branch, +Bound, -Events
          ]).
:- use_module(library(aggregate), [aggregate_all/3]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module('../program/reach', [reach_uses/2, reachable/2]).
:- use_module(choices).
:- use_module(harvest, [error_event/3, final/2, harvest/5, packed_events/3]).
:- use_module(unfold).
:- use_module(walk).
:- use_module(watchdog, [interruptible/3]).
:- autoload('../base/wire', [pack/2, unpack/2]).
:- set_prolog_flag(optimise, true).

/** <module> Running a branch of a search so that it can be split at any time

A branch is

    branch(Template, First, Goals, Counts, Levels)

Its solutions are those of First and then the list of qualified Goals. First is `true`, or
stretch(Choices, Measure): some of a goal's solutions (see choices.pl). Measure is `whole` if they
are not to be cut up, or measure(Taken, Each, Floor): so many came before, the last of them
took Each seconds, and a piece must last longer than Floor. Counts are as in unfold.pl, and Levels
is where its walk starts (see walk.pl). Constraints are slow to copy, so a branch that has some may
wait as bytes: First is then sealed(Bytes), and stands for all of it.

The top of the branch is interpreted, with Prolog's own backtracking. So when the walk hands back,
each open choice turns into a branch as backtracking passes it, in the order of the search.

A _place_ is `Depth-Counts`. Depth counts the choices that may be open. Only at depth 0 may a goal
take any time: elsewhere it would keep those choices from the other workers.
*/

%!  root_branch(+Template, +Goal, -Branch) is det.
%
%   A long list with which Goal begins stays with the caller, who cuts it up on a guess.

root_branch(Template, Qualified, branch(Template, First, Goals, [], 4)) :-
    strip_module(Qualified, Module, Goal),
    (   leading_goals(Module:call(Goal), [Leading|Later], []),
        goal_choices(Leading, Choices, Then),
        Choices = elements(_, _),
        choices_count(Choices, Count),
        Count > 1000
    ->  First = stretch(Choices, measure(4, 0.001, 0)),
        append(Then, Later, Goals)
    ;   First = true,
        Goals = [Module:call(Goal)]
    ).

%!  branch_events(+Round:dict, +Index:positive_integer, +Branch, +Bound, -Events:list) is det.
%
%   Events are those of harvest.pl, and then the branches that were not tried, in order.

branch_events(Round, Index, branch(_, sealed(Bytes), _, _, _), Bound, Events) =>
    unpack(Bytes, Branch),
    branch_events(Round, Index, Branch, Bound, Events).
branch_events(Round, Index, Branch, Bound, Events) =>
    with_walk(Round, Index, Branch, Bound, Walk,
              findall(Event, event(Branch, Walk, Event), Events)).

event(Branch, Walk, Event) :-
    Kind = Walk.round.kind,
    catch(start(Branch, Walk, Event), Error, error_event(Kind, Error, Event)),
    (   final(Kind, Event)
    ->  !,
        hand_back(Walk)
    ;   true
    ).

start(branch(_, true, Goals, Counts, _), Walk, Event) =>
    solve(Goals, 0-Counts, Walk, Event).
start(branch(_, stretch(Choices, measure(Taken, Each, Floor)), Goals, Counts, _), Walk, Event),
        Seconds is Taken * Each, quick(Taken, Seconds, Walk) =>
    stretch_walk(Walk, Floor),
    walk_seconds(Walk, block, Block),
    First is min(4 * Taken, truncate(Block / Each)),
    blocks(Choices, First, 8, Taken, Goals, 0-Counts, Walk, Event).
start(branch(_, stretch(Choices, _), Goals, Counts, _), Walk, Event) =>
    singly(Choices, Goals, 0-Counts, Walk, Event).

%   solve(+Goals, +Place, !Walk, -Event) is nondet.

solve([], _, Walk, Event) :-
    leaf([], unlimited, Walk, Events),
    member(Event, Events).
solve([Qualified|Goals], Depth-Counts, Walk, Event) :-
    strip_module(Qualified, Module, Goal0),
    (   Goals == [],
        Walk.round.kind == first,
        uncommitted(Goal0, Freed)
    ->  Goal = Freed
    ;   Goal = Goal0
    ),
    goal_step(Module, Goal, Counts, Step),
    step(Step, Goals, Depth-Counts, Walk, Event).

step(goals(First, Counts), Later, Depth-_, Walk, Event) :-
    append(First, Later, Goals),
    solve(Goals, Depth-Counts, Walk, Event).
step(test(Goal), Goals, Place, Walk, Event) :-
    call(Goal),
    solve(Goals, Place, Walk, Event).
step(call(Goal), Later, Place, Walk, Event) :-
    goal_choices(Goal, Choices, Then),
    append(Then, Later, Goals),
    singly(Choices, Goals, Place, Walk, Event).
step(worn(Goal), Goals, Place, Walk, Event) :-
    (   Place = 0-_                     % It got there without a choice, so it is no search.
    ->  keep_closed(Goal)
    ;   true
    ),
    step(call(Goal), Goals, Place, Walk, Event).
step(or(Left, Right), Goals, Place, Walk, Event) :-
    (   \+ viable(Left)
    ->  solve([Right|Goals], Place, Walk, Event)
    ;   \+ viable(Right)
    ->  solve([Left|Goals], Place, Walk, Event)
    ;   statistics(cputime, Start),
        (   alternative([Left|Goals], Place, Walk, Event)
        ;   otherwise(Right, Start, Goals, Place, Walk, Event)
        )
    ).

% Right stays at the depth of the choice if it holds more alternatives, or the first came to little.
% A loop that is handed back is slow enough to stay open, so its turns are counted afresh.
otherwise(Right, Start, Goals, Depth-Counts, Walk, Event) :-
    (   \+ more_alternatives(Right),
        statistics(cputime, Now),
        walk_seconds(Walk, leaf, Seconds),
        Now - Start > Seconds / 32
    ->  alternative([Right|Goals], Depth-Counts, Walk, Event)
    ;   handing_back(Walk),
        \+ ( Depth =:= 0, look_ahead(Walk) )
    ->  untried(true, [Right|Goals], Depth-[], Walk, Event)
    ;   solve([Right|Goals], Depth-Counts, Walk, Event)
    ).

%   alternative(+Goals, +PlaceOfChoice, !Walk, -Event) is nondet.

alternative(Goals, Above-Counts, Walk, Event) :-
    Depth is Above + 1,
    (   handing_back(Walk)
    ->  untried(true, Goals, Depth-Counts, Walk, Event)
    ;   pass_choice(Walk, Mark),
        (   subtree(Goals, Depth-Counts, Walk, Event)
        ;   get_dict(handing_back, Walk, false),
            note_subtree(Walk, Depth, Mark),
            fail
        )
    ).

subtree(Goals, Depth-Counts, Walk, Event) :-
    (   Depth < Walk.levels
    ->  solve(Goals, Depth-Counts, Walk, Event)
    ;   leaf(Goals, leaf_limit, Walk, Events)
    ->  member(Event, Events)
    ;   note_overrun(Walk, Depth),
        solve(Goals, Depth-Counts, Walk, Event)
    ).

untried(First, Goals, Depth-Counts, Walk, Branch) :-
    Levels is max(2, Walk.levels - Depth),
    Open = branch(Walk.template, First, Goals, Counts, Levels),
    (   First == true,
        \+ term_attvars(Open, []),
        catch(pack(Open, Bytes), error(cannot_travel(_), _), fail)
    ->  Branch = branch(none, sealed(Bytes), [], [], Levels)
    ;   Branch = Open
    ).

%   leaf(+Goals, +Limit, !Walk, -Events) is semidet.
%
%   Runs Goals at full speed. Fails if they outlast the span Limit.

leaf(Goals, Limit, Walk, Events) :-
    conjunction(Goals, Goal),
    nb_getval(prolog_mr_bound, Bound),
    Kind = Walk.round.kind,
    Harvest = harvest(Kind, Walk.template, Goal, Bound, Found),
    allow(Walk, Limit),
    once(interruptible(Walk.watch, Harvest, Outcome)),
    Outcome \== overran,
    packed_events(Kind, Found, Events),
    note_events(Walk, Events).

conjunction([], true).
conjunction([Goal|Goals], (Goal, Rest)) :-
    conjunction(Goals, Rest).

%   singly(+Choices, +Goals, +Place, !Walk, -Event) is nondet.
%
%   Takes Choices one at a time, until they prove quick or the walk hands back. The mutable
%
%       progress(Next, Taken, Start, Resumed, Own)
%
%   keeps which of these happened, and the time that went into Choices themselves.

singly(Choices, Goals, Place, Walk, Event) :-
    statistics(cputime, Start),
    Progress = progress(end, 0, Start, Start, 0),
    (   each_choice(Choices, Goals, Place, Walk, Progress, Event)
    ;   Progress = progress(Next, Taken, _, _, Own),
        Next \== end,
        choices_split(Choices, Taken, _, Back),
        Back \== none,
        (   Next == blocks
        ->  blocks(Back, Taken, 8, Taken, Goals, Place, Walk, Event)
        ;   statistics(cputime, Now),
            Each is (Now - Start) / max(1, Taken),
            untried_choices(Back, Taken, Each, Own, Goals, Place, Walk, Event)
        )
    ).

each_choice(Choices, Goals, Place, Walk, Progress, Event) :-
    Place = Depth-_,
    new_tally(Tally),
    choices_goal(Choices, Tally, Goal),
    allow_goal(Depth, Walk),
    interruptible(Walk.watch, Goal, Outcome),
    (   Outcome == overran
    ->  hand_back(Walk),
        nb_setarg(1, Progress, hand_back),
        fail
    ;   Outcome == last,
        arg(2, Progress, 0)
    ->  solve(Goals, Place, Walk, Event)
    ;   count_choice(Progress, Tally, Walk),
        (   alternative(Goals, Place, Walk, Event)
        ;   Outcome == more,
            leaves_off(Progress, Depth, Walk, Next),
            !,
            nb_setarg(1, Progress, Next),
            fail
        )
    ).

allow_goal(Depth, Walk) :-
    (   Depth =:= 0,
        get_dict(handing_back, Walk, false)
    ->  allow(Walk, unlimited)
    ;   allow(Walk, leaf_limit)
    ).

count_choice(Progress, Tally, Walk) :-
    Progress = progress(_, Before, _, Resumed, Own0),
    statistics(cputime, Now),
    Taken is Before + 1,
    Own is Own0 + Now - Resumed,
    nb_setarg(2, Progress, Taken),
    nb_setarg(5, Progress, Own),
    note_skip(Tally, Walk, _).

note_skip(Tally, Walk, Skip) :-
    tally_skip(Tally, Skip),
    Floor is 10 * Skip,
    stretch_walk(Walk, Floor).

% A goal that does most of the work itself would only have to do it again. So would a slow one that
% has merely left a choice point behind, which is why that is asked for a second solution first.
leaves_off(Progress, Depth, Walk, Next) :-
    Progress = progress(_, Taken, Start, _, Own),
    statistics(cputime, Now),
    Elapsed is Now - Start,
    (   (   get_dict(handing_back, Walk, true)
        ;   ( Depth > 0 ; 10 * Own < Elapsed ),
            handing_back(Walk)
        ),
        \+ ( Taken =:= 1, walk_seconds(Walk, leaf, Leaf), Own > Leaf / 8, stretch_walk(Walk, Own) )
    ->  Next = hand_back
    ;   quick(Taken, Elapsed, Walk)
    ->  Next = blocks
    ;   nb_setarg(4, Progress, Now),
        allow_goal(Depth, Walk),
        fail
    ).

quick(Count, Seconds, Walk) :-
    Count >= 16,
    walk_seconds(Walk, leaf, Leaf),
    Seconds < Count * Leaf / 4.

%   blocks(+Choices, +Size, +Growth, +Before, +Goals, +Place, !Walk, -Event) is nondet.
%
%   Takes Size of Choices as one leaf, and more next time if they were quick. Before
%   were taken already. A block that had to skip for long is never taken back.

blocks(Choices, Size, _, _, Goals, Place, Walk, Event), Size < 2 =>
    singly(Choices, Goals, Place, Walk, Event).
blocks(Choices, Size, Growth, Before, Goals, Place, Walk, Event) =>
    numbered_alike(Choices, Walk),
    choices_split(Choices, Size, Front, Back),
    new_tally(Tally),
    choices_goal(Front, Tally, Goal),
    refresh_bound(Walk),
    (   Walk.floor > 0.1
    ->  Limit = unlimited
    ;   Limit = block_limit
    ),
    statistics(cputime, Start),
    (   leaf([Goal|Goals], Limit, Walk, Events)
    ->  statistics(cputime, End),
        Elapsed is max(1.0e-6, End - Start),
        Taken is Before + Size,
        note_skip(Tally, Walk, Skip),
        (   member(Event, Events)
        ;   Back \== none,
            \+ tally_ended(Tally, Front),
            (   generator_is_all(Back, Elapsed, Size, Skip, Walk)
            ->  new_tally(Unused),
                choices_goal(Back, Unused, Rest),
                leaf([Rest|Goals], unlimited, Walk, Last),
                member(Event, Last)
            ;   handing_back(Walk)
            ->  Each is (Elapsed - Skip) / Size,
                untried_choices(Back, Taken, Each, Skip, Goals, Place, Walk, Event)
            ;   walk_seconds(Walk, block, Seconds),
                Next is truncate(Size * min(Growth, Seconds / Elapsed)),
                blocks(Back, Next, Growth, Taken, Goals, Place, Walk, Event)
            )
        )
    ;   Smaller is Size // 8,
        blocks(Choices, Smaller, 2, Before, Goals, Place, Walk, Event)
    ).

% For a long time now, what follows has cost less than counting the solutions. A list of
% all of them must still come in parts, as it may have no end.
generator_is_all(solutions(_, From, inf), Elapsed, Size, Skip, Walk) :-
    From - Size > 5000,
    Skip / (From - Size) > (Elapsed - Skip) / Size / 2,
    memberchk(Walk.round.kind, [first, fold]).

%   untried_choices(+Choices, +Taken, +Each, +Skip, +Goals, +Place, +Walk, -Branch) is semidet.
%
%   The last of the Taken choices took Each seconds, and getting past all earlier ones takes Skip.
%   Fails if none is left.

untried_choices(Choices, Taken, Measured, Skip, Goals, Place, Walk, Branch) :-
    Each is max(1.0e-8, Measured),
    numbered_alike(Choices, Walk),
    (   table_rows(Choices, Each, Rows, Match, EachRow)
    ->  untried(stretch(Rows, measure(Taken, EachRow, 0)), [Match|Goals], Place, Walk, Branch)
    ;   Choices = solutions(_, From, _)
    ->  (   ( Taken =:= 0 ; 10 * Skip >= Each * From )
        ->  Stretch = stretch(Choices, whole)
        ;   counted_ahead(Choices, Skip, Walk, Counted),
            Before is From - 1,
            Floor is max(Walk.floor, 10 * Skip),
            Stretch = stretch(Counted, measure(Before, Each, Floor))
        ),
        untried(Stretch, Goals, Place, Walk, Branch)
    ;   untried(stretch(Choices, measure(Taken, Each, 0)), Goals, Place, Walk, Branch)
    ).

% Most generators have only a few solutions, and pieces beyond the last one would be empty.
counted_ahead(solutions(Goal, From, To), Skip, Walk, solutions(Goal, From, Last)) :-
    Most = 200,
    (   To == inf,
        From < Most,
        walk_seconds(Walk, leaf, Leaf),
        Skip < Leaf / 8,
        allow(Walk, leaf),
        Counting = aggregate_all(count, limit(Most, Goal), Count),
        once(interruptible(Walk.watch, catch(Counting, Error, not_counted(Error)), Outcome)),
        Outcome \== overran,
        Count < Most
    ->  Count >= From,
        Last = Count
    ;   Last = To
    ).

not_counted(Error) :-
    error_event(all, Error, _),
    fail.

% A goal that reads the bound has other solutions each time.
numbered_alike(Choices, Walk) :-
    (   Choices = solutions(Goal, From, _),
        From > 1,
        Walk.round.kind == minimum,
        reachable([Goal], Reach),
        reach_uses(Reach, Uses),
        member(Use, [global(prolog_mr_bound), library(prolog_mr)]),
        memberchk(Use, Uses)
    ->  throw(prolog_mr(unsplit(reads_bound(Goal))))
    ;   true
    ).
