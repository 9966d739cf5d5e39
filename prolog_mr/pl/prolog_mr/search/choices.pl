:- module(prolog_mr_choices,
          [ goal_choices/3,             % +Goal, -Choices, -Then
            choices_goal/3,             % +Choices, !Tally, -Goal
            choices_split/4,            % +Choices, +Count, -Front, -Back
            choices_count/2,            % +Choices, -Count
            new_tally/1,                % -Tally
            tally_ended/2,              % +Tally, +Choices
            tally_skip/2,               % +Tally, -Seconds
            table_rows/5                % +Choices, +Each, -Rows, -Match, -EachRow
          ]).
:- use_module(library(aggregate), [aggregate_all/3]).
:- use_module(library(lists), [append/3, member/2, numlist/3]).
:- autoload('../team/facts', [facts_at/3]).
:- set_prolog_flag(optimise, true).

/** <module> A stretch of one goal's solutions

Choices is one of these. To may be `inf`.

  - integers(X, From, To): X is each of those
  - elements(X, List)
  - rows(Module:Fact, From, To): Fact is each of the facts with those numbers
  - solutions(Goal, From, To): the solutions of Goal with those numbers. To get to the first,
    Goal has to find the earlier ones again, which is called _skipping_
*/

%!  goal_choices(+Goal, -Choices, -Then:list) is det.
%
%   The qualified Goal is Choices and then the goals Then. Every element or integer must be a
%   solution, or they could not be counted, so a pattern is matched afterwards.

goal_choices(Module:between(From, High, X), Choices, Then),
        var(X), integer(From), highest(High, To), From =< To,
        predicate_property(Module:between(_, _, _), built_in) =>
    Choices = integers(Each, From, To),
    matching(X, Each, Then).
goal_choices(Module:member(X, List), Choices, Then),
        is_list(List), length(List, Length), ( Length > 16 ; attvar(X), Length > 0 ),
        predicate_property(Module:member(_, _), implementation_module(lists)) =>
    Choices = elements(Each, List),
    Then = [X = Each].
goal_choices(Goal, Choices, Then) =>
    Choices = solutions(Goal, 1, inf),
    Then = [].

matching(X, Each, Then), attvar(X) => Then = [X = Each].
matching(X, Each, Then) => X = Each, Then = [].

highest(High, To) :-
    (   integer(High)
    ->  To = High
    ;   ( High == inf ; High == infinite )
    ->  To = inf
    ).

%!  choices_count(+Choices, -Count) is det.
%
%   Choices has at most Count solutions, which may be `inf`.

choices_count(elements(_, List), Count) =>
    length(List, Count).
choices_count(Choices, Count), arg(3, Choices, inf) =>
    Count = inf.
choices_count(Choices, Count) =>
    Choices =.. [_, _, From, To],
    Count is To - From + 1.

%!  choices_split(+Choices, +Count:nonneg, -Front, -Back) is det.
%
%   Front has the first Count of Choices. Back has the others, or is `none`.

choices_split(elements(X, List), Count, Front, Back) =>
    (   length(First, Count),
        append(First, Later, List),
        Later \== []
    ->  Front = elements(X, First),
        Back = elements(X, Later)
    ;   Front = elements(X, List),
        Back = none
    ).
choices_split(Choices, Count, Front, Back) =>
    Choices =.. [Kind, Subject, From, To],
    Next is From + Count,
    (   ( To == inf ; Next =< To )
    ->  Last is Next - 1,
        Front =.. [Kind, Subject, From, Last],
        Back =.. [Kind, Subject, Next, To]
    ;   Front = Choices,
        Back = none
    ).

%!  choices_goal(+Choices, !Tally, -Goal) is det.
%!  new_tally(-Tally) is det.
%!  tally_ended(+Tally, +Choices) is semidet.
%!  tally_skip(+Tally, -Seconds:number) is det.
%
%   Goal enumerates Choices. Afterwards Tally knows whether they ended short of their
%   last number, and how long the skipping took.

choices_goal(integers(X, From, To), _, Goal) => Goal = between(From, To, X).
choices_goal(elements(X, List), _, Goal) => Goal = lists:member(X, List).
choices_goal(rows(Fact, From, To), _, Goal) => Goal = prolog_mr_choices:row(Fact, From, To).
choices_goal(solutions(All, 1, inf), _, Goal) => Goal = All.
choices_goal(solutions(All, From, To), Tally, Goal) =>
    Goal = prolog_mr_choices:numbered(All, From, To, Tally).

new_tally(tally(0, 0)).

tally_ended(tally(Found, _), solutions(_, _, To)) :-
    ( To == inf -> true ; Found < To ).

tally_skip(tally(_, Seconds), Seconds).

:- public row/3, numbered/4.

row(Module:Fact, From, To) :-
    functor(Fact, Name, Arity),
    Last is min(To, From + 255),
    (   numlist(From, Last, Numbers),
        facts_at(Module:Name/Arity, Numbers, Facts),
        member(Fact, Facts)
    ;   Last < To,
        Next is Last + 1,
        row(Module:Fact, Next, To)
    ).

numbered(Goal, From, To, Tally) :-
    statistics(cputime, Start),
    call(Goal),
    Tally = tally(Before, _),
    (   To == inf,
        Before >= From
    ->  true
    ;   Number is Before + 1,
        nb_linkarg(1, Tally, Number),
        Number >= From,
        (   Number == From,
            From > 1
        ->  statistics(cputime, Now),
            Seconds is Now - Start,
            nb_setarg(2, Tally, Seconds)
        ;   true
        ),
        (   Number == To
        ->  !
        ;   true
        )
    ).

%!  table_rows(+Choices, +Each:number, -Rows, -Match, -EachRow:number) is semidet.
%
%   Choices are the remaining solutions of a large table of facts, and take Each seconds. They are
%   also Rows and then the goal Match, which need no skipping. Fails unless passing
%   over the rows that do not match costs little beside that.

table_rows(solutions(Goal, From, inf), Each, rows(Module:Row, First, Size), Row = Fact, EachRow) :-
    Each > 2.0e-6,
    predicate_property(Goal, number_of_rules(0)),
    predicate_property(Goal, number_of_clauses(Size)),
    Size > 1000,
    \+ ( member(Property, [thread_local, ssu, wrapped(_)]), predicate_property(Goal, Property) ),
    term_attvars(Goal, []),
    strip_module(Goal, Module, Fact),
    functor(Fact, Name, Arity),
    functor(Row, Name, Arity),
    (   Fact =@= Row
    ->  First = From,
        EachRow = Each
    ;   aggregate_all(count, Goal, Count),
        EachRow is Each * Count / Size,
        EachRow > 2.0e-6,
        catch(findall(Reference, numbered(clause(Goal, true, Reference), From, From, tally(0, 0)),
                      [Next]),
              error(permission_error(_, _, _), _),
              fail),
        nth_clause(_, First, Next)
    ),
    First =< Size.
