:- module(prolog_mr_coverage_join,
          [ joined_body/5,              % +Goals, +Head, +N, +Seen, -Body
            among/2                     % +Variables, +Variable
          ]).
:- autoload(library(apply), [exclude/3, include/3]).

/** <module> A conjunction as a join, with no state explored twice

Plain backtracking repeats the rest of a conjunction for every way to reach it.
But the rest depends only on the _live_ variables: those that are bound by now,
and that a later goal reads. Only the first solution matters, so when the same
values reach the same place again, the rest has failed with them before.

So after each goal the live variables are looked up in a trie, and a repeat
fails. The time is then bounded by the number of distinct states, not of paths.
Goals stay in their order, and only calls that repeat an earlier one are left
out, so a pure body raises the same errors as before.
*/

%!  joined_body(+Goals:list, +Head, +N, +Seen, -Body) is det.
%
%   Body succeeds if the conjunction of the pure Goals does, once Head is bound to
%   the ground example N. Seen is a trie, empty at first, that all examples share.

joined_body(Goals, Head, N, Seen, Body) :-
    term_variables(Head, Given),
    steps(Goals, 1, Given, [], N, Seen, Body).

steps([], _, _, _, _, _, true).
steps([Goal|Goals], Place, Given, Live0, N, Seen, (Step, Body)) :-
    term_variables(Live0-Goal, Variables),
    exclude(among(Given), Variables, Bound),
    term_variables(Goals, Later),
    include(among(Later), Bound, Live),
    (   Goals \= [_, _|_]               % A look-up costs as much as one goal.
    ->  Step = Goal
    ;   State =.. [state, N, Place|Live],
        Step = ( Goal, trie_insert(Seen, State) )
    ),
    Next is Place + 1,
    steps(Goals, Next, Given, Live, N, Seen, Body).

%!  among(+Variables:list, +Variable) is semidet.

among([Other|Others], Variable) :-
    (   Other == Variable
    ->  true
    ;   among(Others, Variable)
    ).
