:- module(prolog_mr_isolation,
          [ isolated/3,                 % +Closure, +Extra, -Isolated
            unchanging/3                % +Closure, +Extra, -Isolated
          ]).
:- use_module('../base/swi', [term_cells/2]).
:- use_module(reach, [reach_has/2, reachable/2]).

/** <module> Keeping one call of a closure from affecting the next

This is for steps and reducers. A plain job's Map may affect the next item, as in maplist/3.
*/

%!  isolated(+Closure, +Extra:nonneg, -Isolated) is det.
%!  unchanging(+Closure, +Extra:nonneg, -Isolated) is det.
%
%   Isolated is the qualified Closure if no call of it can change it or its arguments. Otherwise
%   each call works as if on copies, so that an item's value does not depend on which items ran
%   before it on the same worker. unchanging/3 is for a caller that backtracks after each call.

isolated(Closure, Extra, Isolated) :-
    unchanging(Closure, Extra, Unchanging),
    term_variables(Closure, Variables),
    (   ( Unchanging \== Closure ; Variables == [] )
    ->  Isolated = Unchanging
    ;   term_cells(Closure, Cells),
        length(Variables, Count),
        Cells > 100 + 10 * Count,
        term_attvars(Variables, [])
    ->  copy_term(Closure-Variables, Copy),
        Isolated = prolog_mr_isolation:reused(spare(Closure, Copy))
    ;   Isolated = prolog_mr_isolation:copied(Closure)
    ).

unchanging(Closure, Extra, Isolated) :-
    reachable([closure(Closure, Extra)], Reach),
    (   reach_has(Reach, mutation)
    ->  Isolated = prolog_mr_isolation:duplicated(Closure)
    ;   Isolated = Closure
    ).

:- public copied/2, copied/3, duplicated/2, duplicated/3, reused/2, reused/3.

copied(Closure, In) :- copy_term(Closure, Copy), call(Copy, In).
copied(Closure, In, Out) :- copy_term(Closure, Copy), call(Copy, In, Out).

duplicated(Closure, In) :- duplicate_term(Closure-In, Copy-In1), call(Copy, In1).
duplicated(Closure, In, Out) :- duplicate_term(Closure-In, Copy-In1), call(Copy, In1, Out).

% A large closure, such as a red-black tree, is copied only after a call has bound a variable in it.
reused(Spare, In) :-
    unbound_copy(Spare, In, Copy),
    call(Copy, In).
reused(Spare, In, Out) :-
    unbound_copy(Spare, In, Copy),
    call(Copy, In, Value),
    (   ground(In)
    ->  copy_term(Value, Out)
    ;   Out = Value
    ).

unbound_copy(spare(Closure, _), In, Copy), \+ ground(In) =>
    copy_term(Closure, Copy).
unbound_copy(spare(_, Last-Variables), _, Copy),
        term_variables(Variables, Free),
        Free == Variables,
        term_attvars(Variables, []) =>
    Copy = Last.
unbound_copy(Spare, _, Copy) =>
    arg(1, Spare, Closure),
    copy_term(Closure, Copy),
    term_variables(Copy, Variables),
    setarg(2, Spare, Copy-Variables).
