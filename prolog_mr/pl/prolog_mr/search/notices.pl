:- module(prolog_mr_notices,
          [ ask_to_end/1,               % +Round
            ending/2,                   % +Round, -Since
            announce_cost/3,            % +Round, +Index, +Cost
            lowest_bound/4              % +Round, +Index, +Bound0, -Bound
          ]).
:- use_module(library(aggregate), [aggregate_all/3]).
:- use_module(library(lists), [member/2]).
:- use_module('../job/job', [post/2, this_rank/1]).
:- use_module(harvest, [tie_bound/2]).

/** <module> What the items of a round tell each other

Every process of the round gets each notice, sooner or later. Notices only save work: the answer
does not depend on when they arrive. Items are known by their Index in the round.
*/

:- dynamic notice/4.                    % RoundId, Communicator, ending or cost(Index, Cost), Time

%!  ask_to_end(+Round:dict) is det.
%!  ending(+Round:dict, -Since:float) is semidet.
%
%   Running items are to hand back what they have left. This process has known that Since then.

ask_to_end(Round) :-
    (   ending(Round, _)
    ->  true
    ;   announce(Round, ending)
    ).

ending(Round, Since) :-
    get_dict(id, Round, Id),
    notice(Id, _, ending, Since),
    !.

%!  announce_cost(+Round:dict, +Index:positive_integer, +Cost:number) is det.
%!  lowest_bound(+Round:dict, +Index:positive_integer, +Bound0, -Bound) is det.
%
%   Bound is Bound0, lowered by the costs that other items have found. A tie
%   with a later item's solution would still win.

announce_cost(Round, Index, Cost) :-
    announce(Round, cost(Index, Cost)).

lowest_bound(Round, Index, Bound0, Bound) :-
    Id = Round.id,
    (   aggregate_all(min(Lower), bound_below(Id, Index, Bound0, Lower), Lowest)
    ->  Bound = Lowest
    ;   Bound = Bound0
    ).

bound_below(Id, Index, Bound0, Bound) :-
    notice(Id, _, cost(Finder, Cost), _),
    Cost < Bound0,
    (   Finder < Index
    ->  Bound = Cost
    ;   tie_bound(Cost, Bound),
        Bound < Bound0
    ).

announce(Round, Notice) :-
    Goal = take_notice(Round.id, Round.communicator, Notice),
    call(Goal),
    forall(( member(Rank, Round.ranks), \+ this_rank(Rank) ), post(Rank, Goal)).

% The jobs of a communicator take turns, so its other rounds are over.
take_notice(Id, Communicator, Notice) :-
    forall(( notice(Other, Communicator, _, _), Other < Id ), retractall(notice(Other, _, _, _))),
    get_time(Now),
    assertz(notice(Id, Communicator, Notice, Now)).
