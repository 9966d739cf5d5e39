:- module(prolog_mr_coverage_join,
          [ joined_body/6,              % +Goals, +Head, +N, +Memo, +Seen, -Body
            repeats_a_fact/2,           % +Memo, +Goal
            among/2                     % +Variables, +Variable
          ]).
:- autoload(library(apply), [exclude/3, include/3]).
:- use_module(memo, [memoised/4]).

:- public claim/3.

/** <module> A conjunction as a join, with no state explored twice

Plain backtracking repeats the rest of a conjunction for every way to reach it.
But the rest depends only on the _live_ variables: those that are bound by now,
and that a later goal reads. Only the first solution matters, so when the same
values reach the same place again, the rest has failed with them before.

That can happen after a goal that leaves a variable dead, or that has the same
fact twice. There the live variables go into a trie, and a repeat fails. Where
the rest reads nothing of the head, examples share their dead ends too. The time is
then bounded by the number of distinct states, not of paths. Goals stay in their
order, and only calls that repeat an earlier one are left out, so a pure body
raises the same errors as before.
*/

%!  joined_body(+Goals:list, +Head, +N, +Memo, +Seen, -Body) is det.
%
%   Body succeeds if the conjunction of the pure, module-qualified Goals does, once Head
%   is bound to the ground example N. All examples share the trie Seen, empty at first.

joined_body(Goals, Head, N, Memo, Seen, Body) :-
    term_variables(Head, Given),
    steps(Goals, 1, [], join(Given, N, Memo, Seen), Body).

steps([], _, _, join(_, N, _, Seen), trie_insert(Seen, covered(N), true)).
steps([Goal|Goals], Place, Live0, Join, (Step, Body)) :-
    Join = join(Given, N, Memo, Seen),
    term_variables(Live0-Goal, Variables),
    exclude(among(Given), Variables, Bound),
    term_variables(Goals, Later),
    include(among(Later), Bound, Live),
    (   Goals = [_, _|_],               % A look-up costs as much as one goal.
        (   Live \== Bound
        ;   repeats_a_fact(Memo, Goal)
        )
    ->  (   include(among(Given), Later, [])
        ->  State =.. [shared, Place|Live],
            Step = ( Goal, prolog_mr_coverage_join:claim(Seen, State, N) )
        ;   State =.. [own, N, Place|Live],
            Step = ( Goal, trie_insert(Seen, State, N) )
        )
    ;   Step = Goal
    ),
    Next is Place + 1,
    steps(Goals, Next, Live, Join, Body).

% Every state that an uncovered example has reached is a dead end.
claim(Seen, State, N) :-
    (   trie_lookup(Seen, State, Last)
    ->  trie_lookup(Seen, covered(Last), _),
        trie_update(Seen, State, N)
    ;   trie_insert(Seen, State, N)
    ).

%!  repeats_a_fact(+Memo, +Goal) is semidet.
%
%   The module-qualified Goal has only facts, and one of them more than once.

repeats_a_fact(Memo, Module:Goal) :-
    functor(Goal, Name, Arity),
    functor(Fact, Name, Arity),
    memoised(Memo, repeats(Name, Arity), Answer, scan_for_repeats(Module:Fact, Answer)),
    Answer == true.

scan_for_repeats(Fact, Answer) :-
    (   predicate_property(Fact, number_of_rules(0)),
        \+ predicate_property(Fact, built_in),
        setup_call_cleanup(trie_new(Seen),
                           once(( Fact, \+ trie_insert(Seen, Fact) )),
                           trie_destroy(Seen))
    ->  Answer = true
    ;   Answer = false
    ).

%!  among(+Variables:list, +Variable) is semidet.

among([Other|Others], Variable) :-
    (   Other == Variable
    ->  true
    ;   among(Others, Variable)
    ).
