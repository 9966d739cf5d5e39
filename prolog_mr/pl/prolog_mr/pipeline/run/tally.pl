:- module(prolog_mr_tally,
          [ with_tally/4,               % +Options0, -Options, :Goal, -Rows
            restart_tally/1,            % +Options
            tallied_ops/4,              % +Options, +Path, +Op, -Ops
            note_counts/1               % +Counts
          ]).
:- use_module(library(aggregate), [aggregate_all/3]).
:- use_module(library(lists), [member/2]).
:- use_module('../../base/process', [next_id/1]).
:- use_module('../plan/wording', [op_label/2]).

:- meta_predicate with_tally(+, -, 0, -).

/** <module> The number of items after each step, for `explain`

A run with the option tally(Id) has the operation tally(Place, Counter) after each of its steps.
Workers count within a slice, and send the counts with its value, so an item that is run again
after a fault is counted once.
*/

:- dynamic
    place/3,                            % Id, Place, Label
    counted/2.                          % Place, Count

%!  with_tally(+Options0, -Options, :Goal, -Rows:list(pair)) is semidet.
%
%   Goal runs a plan with Options. Rows has `Label-Count` for each step, in the order of running.

with_tally(Options, [tally(Id)|Options], Goal, Rows) :-
    next_id(Id),
    call_cleanup(( once(Goal),
                   findall(Label-Count,
                           (   place(Id, Place, Label),
                               aggregate_all(sum(Some), counted(Place, Some), Count)
                           ),
                           Rows)
                 ),
                 restart_tally([tally(Id)])).

%!  restart_tally(+Options) is det.

restart_tally(Options) :-
    forall(( memberchk(tally(Id), Options), retract(place(Id, Place, _)) ),
           retractall(counted(Place, _))).

%!  tallied_ops(+Options, +Path, +Op, -Ops:list(pair)) is det.
%
%   Ops count the items after the step Op, if the run has a tally.

tallied_ops(Options, Path, Op, Ops) :-
    (   memberchk(tally(Id), Options)
    ->  next_id(Place),
        op_label(Op, Label),
        assertz(place(Id, Place, Label)),
        Ops = [Path-tally(Place, count(0))]
    ;   Ops = []
    ).

%!  note_counts(+Counts:list(pair)) is det.

note_counts(Counts) :-
    forall(member(Place-Count, Counts), assertz(counted(Place, Count))).
