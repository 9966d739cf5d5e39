:- module(prolog_mr_pages,
          [ new_page/5,                 % +Earlier, +Position, +Value, -Page, -Size
            page_values/2,              % +Page, -Values
            ordered_values/2            % +Pages, -Values
          ]).

:- set_prolog_flag(optimise, true).

/** <module> The values of one key, from a worker's buffer to their list

A list that grows among those of other keys is scattered over the stack, and the garbage collector,
the serialiser and the reducer would each miss the cache at every value. So the values go into the
arguments of _pages_, and become a list once, just before Reduce is called.

    page(Earlier, Position, Cell, ...)

Earlier is the page that was filled before, or `[]`. The cells hold values from the input at
Position, in order. An unbound cell ends them. If the cell after that is bound, it is another
position, and its values follow. Each such stretch is a _segment_.

A value that is itself unbound gets a page of its own, `unbound(Earlier, Position, Value)`.
*/

%!  new_page(+Earlier, +Position:integer, +Value, -Page, -Size:positive_integer) is det.
%
%   Page has Size cells, of which the first holds Value. Most keys are rare, so pages start small.

new_page(Earlier, Position, Value, Page, Size) :-
    (   var(Value)
    ->  Page = unbound(Earlier, Position, Value),
        Size = 1
    ;   Earlier == []
    ->  Page = page([], Position, Value),
        Size = 1
    ;   functor(Earlier, _, Before),
        Arity is min(512, 2 * Before + 4),
        Size is Arity - 2,
        functor(Page, page, Arity),
        nb_linkarg(1, Page, Earlier),
        nb_linkarg(2, Page, Position),
        nb_linkarg(3, Page, Value)
    ).

%!  page_values(+Page, -Values:list) is det.
%
%   Values are those of Page and the pages before it, in the order in which they were added.

page_values(Page, Values) :-
    page_segments(Page, [], Segments),
    joined(Segments, Values).

%!  ordered_values(+Pages:list(pair), -Values:list) is det.
%
%   Values are those of the `Batch-Page` in Pages, in input order. All the values of one position
%   come from one worker, whose Batch numbers rise.

ordered_values([_-page([], _, Only)], Values) =>
    Values = [Only].
ordered_values(Pages, Values) =>
    sort(1, @>=, Pages, LatestFirst),
    batch_segments(LatestFirst, [], Segments),
    keysort(Segments, Ordered),
    joined(Ordered, Values).

batch_segments([], Segments, Segments).
batch_segments([_-Page|Pages], Later, Segments) :-
    page_segments(Page, Later, Own),
    batch_segments(Pages, Own, Segments).

%   page_segments(+Page, +Later, -Segments)
%
%   Segments has a `Position-(Values-Tail)` for each segment up to the end of Page, and then Later.

page_segments([], Later, Segments) =>
    Segments = Later.
page_segments(Page, Later, Segments) =>
    compound_name_arguments(Page, _, [Earlier, Position, First|Cells]),
    cells(Cells, Values, Tail, Later, Others),
    page_segments(Earlier, [Position-([First|Values]-Tail)|Others], Segments).

cells([], Tail, Tail, Later, Later).
cells([Cell|Cells], Values, Tail, Later, Segments) :-
    (   nonvar(Cell)
    ->  Values = [Cell|More],
        cells(Cells, More, Tail, Later, Segments)
    ;   Values = Tail,
        (   Cells = [Position|Rest],
            nonvar(Position)
        ->  Segments = [Position-(Next-End)|Others],
            cells(Rest, Next, End, Later, Others)
        ;   Segments = Later
        )
    ).

joined([], []).
joined([_-(Values-Tail)|Segments], Values) :-
    joined(Segments, Tail).
