:- module(prolog_mr_pieces,
          [ branch_pieces/5,            % +Branch, +Round, +Parts, -Pieces, -Left
            remeasured/4                % +Left0, +Piece, +Seconds, -Left
          ]).
:- use_module('../base/swi', [term_cells/2]).
:- use_module(choices, [choices_count/2, choices_split/4]).
:- set_prolog_flag(optimise, true).

/** <module> Cutting a stretch of choices into the items of a round

Branches and their measures are described in branch.pl, and Round in round.pl.
*/

%!  branch_pieces(+Branch, +Round:dict, +Parts:positive_integer, -Pieces:list, -Left:list) is det.
%
%   Pieces and Left cover Branch. The short pieces fill a round, and a last one has all that comes
%   after them. Only the far end of a list is Left, as it would travel there and back. Unless it
%   would be too short, a piece has at most one of so many Parts of what is still uncut.

branch_pieces(branch(Template, stretch(Choices, Measure), Goals, Counts, Levels), Round, Parts,
              Pieces, Left), Measure = measure(Taken, Each, Floor) =>
    copy_seconds(Choices, Template-Goals, Copying),
    Least is max(1, truncate(max(max(Round.leaf_seconds, 2 * Floor), 10 * Copying) / Each)),
    Most is min(4 * Taken, truncate(Round.seconds / 8 / Each)),
    Room is 8 * Round.workers,
    choices_count(Choices, Count),
    cut(Choices, Count, Room, sizes(Least, Most, Parts), Fronts, Back),
    Evidence is Taken + Room * max(Least, Most),
    Shape = branch(Template, _, Goals, Counts, Levels),
    remainder(Back, Shape, measure(Evidence, Each, Floor), Last, Left),
    pieces(Fronts, Shape, Measure, Pieces, Last).
branch_pieces(Branch, _, _, Pieces, Left) =>
    Pieces = [Branch],
    Left = [].

% Every piece has its own copy of all but its elements.
copy_seconds(Choices, Rest, Seconds) :-
    (   Choices = elements(_, _)
    ->  term_cells(Rest, Cells)
    ;   term_cells(Choices-Rest, Cells)
    ),
    Seconds is Cells * 5.0e-8.

% A generator may have ended already, so its remainder is not cut again before it has run.
remainder(none, _, _, Last, Left) =>
    Last-Left = []-[].
remainder(elements(X, List), Shape, Measure, Last, Left) =>
    Last-Left = []-[Rest],
    with_stretch(Shape, Measure, elements(X, List), Rest).
remainder(Choices, Shape, Measure, Last, Left) =>
    Last-Left = [Rest]-[],
    (   Choices = solutions(_, _, inf)
    ->  with_stretch(Shape, whole, Choices, Rest)
    ;   with_stretch(Shape, Measure, Choices, Rest)
    ).

cut(Choices, _, Room, _, Fronts, Back), ( Choices == none ; Room =:= 0 ) =>
    Fronts = [],
    Back = Choices.
cut(Choices, Count, Room, Sizes, Fronts, Back) =>
    Sizes = sizes(Least, Most, Parts),
    (   Count == inf
    ->  Size is max(Least, Most),
        Remaining = inf
    ;   Size is max(Least, min(Most, Count // Parts)),
        Remaining is Count - Size
    ),
    choices_split(Choices, Size, Front, Later),
    Fronts = [Front|More],
    Fewer is Room - 1,
    cut(Later, Remaining, Fewer, Sizes, More, Back).

pieces([], _, _, Last, Last).
pieces([Front|Fronts], Shape, Measure, [Piece|Pieces], Last) :-
    with_stretch(Shape, Measure, Front, Piece),
    pieces(Fronts, Shape, Measure, Pieces, Last).

with_stretch(branch(Template, _, Goals, Counts, Levels), Measure, Choices,
             branch(Template, stretch(Choices, Measure), Goals, Counts, Levels)).

%!  remeasured(+Left0, +Piece, +Seconds:number, -Left) is det.
%
%   Left0 comes right after Piece, all of which took Seconds.

remeasured(Left0, branch(_, stretch(Done, _), _, _, _), Seconds, Left) :-
    Left0 = branch(_, stretch(Choices, measure(Taken, _, Floor)), _, _, _),
    choices_count(Done, Count),
    Each is max(1.0e-8, Seconds / Count),
    with_stretch(Left0, measure(Taken, Each, Floor), Choices, Left).
