:- module(prolog_mr_levels,
          [ search_levels/7             % +Open, +Search, +Deadline, +Count0, -Count, +Best0,
          ]).                           % -Best
:- use_module(library(lists), [append/3, reverse/2]).
:- use_module('../acceptance', [best_data/3, criteria_data/3, hopeful/4]).
:- use_module('../task', [in_time/1]).
:- use_module(expansion, [expand/8, search_criteria/2]).
:- use_module(lookahead, [look_ahead/7, new_pace/2, taken_ahead/7]).

:- set_prolog_flag(optimise, true).

/** <module> Breadth-first search, a level at a time

Where every literal makes a clause longer, breadth-first order is level after
level, each sorted by value. Most clauses are built in the level that reaches the
limit on nodes, and none of those is ever refined. So a level that looks like the
last is only _scanned_ for a better clause. If the limit is not reached after all,
the level is done again and its children are kept. That needs a search without effects.

A level is a list of Key-Nodes, where Nodes is a node and its later siblings.
*/

%!  search_levels(+Open:list, +Search, +Deadline, +Count0, -Count, +Best0, -Best) is det.
%
%   Open is one level, in the order of its making. The search ends early at Deadline.

search_levels(Open, Search, Deadline, Count0, Count, Best0, Best) :-
    new_pace(Search, Pace),
    levels(Open, run(Search, Deadline, Pace), Count0, Count, Best0, Best).

levels(Open, Run, Count0, Count, Best0, Best) :-
    keysort(Open, Level),
    Run = run(Search, Deadline, _),
    (   \+ ( Level = [_|_], more(Count0, Best0), in_time(Deadline) )
    ->  Count = Count0,
        Best = Best0
    ;   search_criteria(Search, Criteria),
        criteria_data(longest, Criteria, Longest),
        Level = [_-[_-node(_, _, _, Length, _)|_]|_],
        (   Length + 1 >= Longest
        ->  true
        ;   looks_like_the_last(Level, Search, Count0, Best0)
        ),
        level(Level, [], scan, Run, Count0, Count1, Best0, Best1, [], _),
        \+ ( Length + 1 < Longest, more(Count1, Best1), in_time(Deadline) )
    ->  Count = Count1,
        Best = Best1
    ;   level(Level, [], keep, Run, Count0, Count1, Best0, Best1, [], Reversed),
        reverse(Reversed, Next),
        levels(Next, Run, Count1, Count, Best1, Best)
    ).

more(Count, best(_, _, Limit, _, _)) :-
    Count < Limit.

% A needless scan costs less than needless keeping, so the estimate gets a margin.
looks_like_the_last(Level, Search, Count, Best) :-
    length(Level, Size),
    Step is 1 + Size // 32,
    best_data(limit, Best, Limit),
    sampled_children(Level, Step, Search, 0, Children),
    Count + 1.2 * Step * Children >= Limit.

% Children are counted but not proved against a best that no clause can beat.
sampled_children(Level, Step, Search, Children0, Children) :-
    Skip is Step // 2,
    (   length(Skipped, Skip),
        append(Skipped, [_-Nodes|_], Level)
    ->  Unbeatable = best(0, 1 000 000 000 000, inf, none, none),
        expand(scan, Nodes, Search, Children0, Children1, Unbeatable, _, _),
        (   length(Stride, Step),
            append(Stride, Later, Level)
        ->  sampled_children(Later, Step, Search, Children1, Children)
        ;   Children = Children1
        )
    ;   Children = Children0
    ).

%   level(+Level, +Ahead, +Mode, +Run, +Count0, -Count, +Best0, -Best, +Next0, -Next)
%
%   Ahead is what workers have found for the first few of Level, while the best was
%   Best0. Next is the next level, last first.

level(Level, Ahead0, Mode, Run, Count0, Count, Best0, Best, Next0, Next) :-
    Run = run(Search, Deadline, Pace),
    (   Level = [_-Nodes|Later0],
        more(Count0, Best0),
        in_time(Deadline)
    ->  (   Ahead0 == []
        ->  look_ahead(Pace, Level, Mode, Search, Count0, Best0, [Found|Ahead1])
        ;   Ahead0 = [Found|Ahead1]
        ),
        (   taken_ahead(Found, Nodes, Search, Best0, Count0, Count1, Kept)
        ->  Best1 = Best0
        ;   expand(Mode, Nodes, Search, Count0, Count1, Best0, Best1, Kept)
        ),
        add_nodes(Kept, Next0, Next1),
        (   same_term(Best0, Best1)
        ->  level(Later0, Ahead1, Mode, Run, Count1, Count, Best1, Best, Next1, Next)
        ;   search_criteria(Search, Criteria),
            hopeful(Criteria, Best0-Best1, Later0, Later),
            hopeful(Criteria, Best0-Best1, Next1, Next2),
            level(Later, [], Mode, Run, Count1, Count, Best1, Best, Next2, Next)
        )
    ;   Count = Count0,
        Best = Best0,
        Next = Next0
    ).

add_nodes([], Level, Level).
add_nodes([Node|Nodes], Level0, Level) :-
    Node = key(_, Cost, _)-_,
    add_nodes(Nodes, [Cost-[Node|Nodes]|Level0], Level).
