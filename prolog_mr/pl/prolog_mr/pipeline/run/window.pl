:- module(prolog_mr_window,
          [ data_width/2,               % +Data, -Width
            data_window/4,              % +Data, +Size, -Front, -Back
            data_before/3               % +Data, +Count, -Front
          ]).
:- use_module(library(lists), [append/3]).
:- use_module('../../job/data', [range_count/4]).

/** <module> Stretches of a job's data

Data is a list, range(First, Last, Step) or parts(Parts). The core gives each
part 2^40 positions, however many items it has.
*/

part_width(0x10000000000).

%!  data_width(+Data, -Width:nonneg) is det.
%
%   All positions in Data, which may also be facts, are below Width.

data_width(parts(Parts), Width) =>
    length(Parts, Count),
    part_width(Each),
    Width is Count * Each.
data_width(_, Width) =>
    part_width(Width).

%!  data_window(+Data, +Size:positive_integer, -Front, -Back) is semidet.
%
%   Front has roughly the first Size items. Fails if Data has none left.

data_window(range(First, Last, Step), Size, Front, Back) =>
    range_count(First, Last, Step, All),
    Count is min(Size, All),
    Count > 0,
    Next is First + Count * Step,
    End is Next - Step,
    Front = range(First, End, Step),
    Back = range(Next, Last, Step).
data_window(parts([part(Where, Reader)|Parts]), Size, Front, Back), Size < 4096 =>
    Front = parts([part(Where, prolog_mr_window:first_items(Reader, Size))]),
    Back = parts([part(Where, prolog_mr_window:later_items(Reader, Size))|Parts]).
data_window(parts(Parts), Size, Front, Back) =>
    Count is Size // 4096,
    data_window(Parts, Count, First, Later),
    Front = parts(First),
    Back = parts(Later).
data_window(Items, Size, Front, Back) =>
    Items \== [],
    split(Size, Items, Front, Back).

split(Size, Items, Front, Back) :-
    length(Items, Length),
    Count is min(Size, Length),
    length(Front, Count),
    append(Front, Back, Items).

%!  data_before(+Data, +Count:nonneg, -Front) is det.
%
%   Front has the first Count items of a list or range.

data_before(range(First, _, Step), Count, Front) =>
    Last is First + (Count - 1) * Step,
    Front = range(First, Last, Step).
data_before(Items, Count, Front) =>
    split(Count, Items, Front, _).

:- public first_items/3, later_items/3.

%   Readers of the first Count items of Reader, and of all the others.
first_items(Reader, Count, Items) :-
    Count > 0,
    divided_block(Reader, Count, Items, _, Left),
    (   Left =:= 0
    ->  !
    ;   true
    ).

later_items(Reader, Count, Items) :-
    divided_block(Reader, Count, _, Items, _).

divided_block(Reader, Count, Front, Back, Left) :-
    State = left(Count),
    call(Reader, Block),
    arg(1, State, Wanted),
    split(Wanted, Block, Front, Back),
    length(Front, Taken),
    Left is Wanted - Taken,
    nb_setarg(1, State, Left).
