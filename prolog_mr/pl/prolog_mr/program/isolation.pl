:- module(prolog_mr_isolation,
          [ isolated/3                  % +Closure, +Extra, -Isolated
          ]).
:- use_module(reach, [reach_has/2, reachable/2]).

/** <module> Keeping one call of a closure from affecting the next
*/

%!  isolated(+Closure, +Extra:nonneg, -Isolated) is det.
%
%   Isolated is the qualified Closure if no call of it can change it or its
%   arguments. Otherwise each call works on copies, so that an item's value
%   does not depend on which items ran before it on the same worker.

isolated(Closure, Extra, Isolated) :-
    reachable([closure(Closure, Extra)], Reach),
    (   reach_has(Reach, mutation)
    ->  Isolated = prolog_mr_isolation:duplicated(Closure)
    ;   ground(Closure)
    ->  Isolated = Closure
    ;   Isolated = prolog_mr_isolation:copied(Closure)
    ).

:- public copied/2, copied/3, duplicated/2, duplicated/3.

copied(Closure, In) :- copy_term(Closure, Copy), call(Copy, In).
copied(Closure, In, Out) :- copy_term(Closure, Copy), call(Copy, In, Out).

duplicated(Closure, In) :- duplicate_term(Closure-In, Copy-In1), call(Copy, In1).
duplicated(Closure, In, Out) :- duplicate_term(Closure-In, Copy-In1), call(Copy, In1, Out).
