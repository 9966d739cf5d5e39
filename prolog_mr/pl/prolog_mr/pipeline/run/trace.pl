:- module(prolog_mr_trace,
          [ job_stage/7                 % +From, +Ops, +To, +RowsOut, +Times, +Events, -Stage
          ]).
:- use_module(library(apply), [convlist/3, foldl/4, maplist/3]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module('../plan/graph', [op_kind/2]).
:- use_module('../plan/wording', [op_label/2]).

:- set_prolog_flag(optimise, true).

/** <module> What is remembered of a job
*/

%!  job_stage(+From, +Ops, +To, +RowsOut, +Times:pair, +Events, -Stage) is det.
%
%   Stage is stage(Label, RowsIn, RowsOut, Start, End, Slices, Steals), the last
%   two being lists of tuples for Python. However many slices the job had, a
%   worker keeps at most about 50.

job_stage(From, Ops, To, RowsOut, Start-End, Events,
          stage(Label, RowsIn, RowsOut, Start, End, Slices, Steals)) :-
    convlist(shown, Ops, Steps),
    (   memberchk(_-matches(From), Ops)
    ->  append(Steps, [To], Shown)
    ;   append([From|Steps], [To], Shown)
    ),
    maplist(op_label, Shown, Labels),
    atomic_list_concat(Labels, ' -> ', Atom),
    atom_string(Atom, Label),
    findall(-(Rank, Worker, Began, Ended, Items),
            ( member(slice(Rank, Worker, Began, Ended, Items), Events), Items > 0 ),
            Unsorted),
    msort(Unsorted, Sorted),
    Grain is (End - Start) / 50,
    coalesce(Sorted, Grain, Slices),
    foldl(add_items, Slices, 0, RowsIn),
    findall(-(Thief, Victim, Time), member(steal(Thief, Victim, Time), Events), Steals).

shown(_-probe(Join, _, _), Step) => Step =.. [Join, broadcast].
shown(_-matches(Join), Step) => Step =.. [Join, shuffle].
shown(_-Op, Step) => op_kind(Op, narrow), Step = Op.

add_items(-(_, _, _, _, Items), Rows0, Rows) :-
    Rows is Rows0 + Items.

coalesce([-(Rank, Worker, Start, End0, Items0), -(Rank, Worker, Next, End, More)|Later],
         Grain, Slices),
        Next - End0 < Grain =>
    Items is Items0 + More,
    coalesce([-(Rank, Worker, Start, End, Items)|Later], Grain, Slices).
coalesce([Slice|Later], Grain, Slices) =>
    Slices = [Slice|Rest],
    coalesce(Later, Grain, Rest).
coalesce([], _, Slices) =>
    Slices = [].
