:- module(prolog_mr_coverage_builtins,
          [ builtin_effect/3,           % +Goal, +Numbers, -Effect
            builtin_goals/4,            % +Goal, -Effect, -Levels, -Goals
            number_guard/2              % +Goal, -Variable
          ]).
:- autoload(library(lists), [member/2]).
:- use_module('../../program/effects', [arithmetic/2, risky/2, safe/2, varying/1]).

/** <module> What built-in predicates can do

An _effect_ says what calling a goal can do besides succeeding or failing:

  - `safe`: nothing. It ends, and its answers depend only on its arguments.
  - `risky`: its answers depend only on its arguments, but it may raise an
    error or never end.
  - `impure`: anything. A built-in that is not listed is impure.
*/

%!  builtin_effect(+Goal, +Numbers:list(var), -Effect) is semidet.
%
%   Goal is a pure built-in that calls no other goal. The variables in Numbers
%   are known to be numbers when it is called.

builtin_effect(Goal, Numbers, Effect) :-
    functor(Goal, Name, Arity),
    (   safe(Name, Arity)
    ->  Effect = safe
    ;   arithmetic(Name, Arity)
    ->  arithmetic_effect(Goal, Numbers, Effect)
    ;   risky(Name, Arity)
    ->  Effect = risky
    ).

arithmetic_effect(Goal, Numbers, Effect) :-
    (   varying(Goal)
    ->  Effect = impure
    ;   forall(arg(_, Goal, Operand), known_number(Operand, Numbers))
    ->  Effect = safe
    ;   Effect = risky
    ).

known_number(Operand, _) :-
    number(Operand),
    !.
known_number(Operand, Numbers) :-
    member(Number, Numbers),
    Number == Operand,
    !.

%!  number_guard(+Goal, -Variable) is semidet.
%
%   After Goal has succeeded, Variable is a number.

number_guard(number(X), X).
number_guard(integer(X), X).
number_guard(float(X), X).
number_guard(X is _, X).

%!  builtin_goals(+Goal, -Effect, -Levels, -Goals:list) is semidet.
%
%   Goal is a pure built-in that calls Goals, at most Levels deeper than it
%   stands itself. Levels is `inf` where that depends on the library's code.

builtin_goals((A ; B), safe, 0, [A, B]).
builtin_goals((A -> B), safe, 0, [(A, B)]).
builtin_goals((A *-> B), safe, 0, [(A, B)]).
builtin_goals(\+ A, safe, 0, [A]).
builtin_goals(not(A), safe, 3, [A]).
builtin_goals(once(A), safe, 3, [A]).
builtin_goals(ignore(A), safe, 3, [A]).
builtin_goals(call(A), safe, 3, [A]).
builtin_goals(forall(A, B), safe, inf, [A, B]).
builtin_goals(_^A, safe, inf, [A]).
builtin_goals(findall(_, A, _), risky, inf, [A]).
builtin_goals(findall(_, A, _, _), risky, inf, [A]).
builtin_goals(bagof(_, A, _), risky, inf, [A]).
builtin_goals(setof(_, A, _), risky, inf, [A]).
builtin_goals(aggregate_all(Total, A, _), risky, inf, [A]) :-
    arithmetic_effect(total(Total), [], Effect),
    Effect \== impure.
