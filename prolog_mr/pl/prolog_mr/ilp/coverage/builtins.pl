:- module(prolog_mr_coverage_builtins,
          [ builtin_effect/3,           % +Goal, +Numbers, -Effect
            builtin_goals/4,            % +Module:Goal, -Effect, -Levels, -Goals
            number_guard/2              % +Goal, -Variable
          ]).
:- autoload(library(apply), [foldl/5]).
:- autoload(library(lists), [append/3, member/2]).
:- use_module('../../program/effects',
              [arithmetic/2, plain_caller/2, pure_goal/2, risky/2, safe/2, varying/1]).

/** <module> What built-in predicates can do

This reads the table in program/effects.pl for proofs under a depth bound. An
_effect_ says what calling a goal can do besides succeeding or failing:

  - `safe`: nothing. It ends, and its answers depend only on its arguments.
  - `risky`: its answers depend only on its arguments, but it may raise an
    error or never end.
  - `impure`: anything. So is a built-in whose depth the table does not tell.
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

%!  builtin_goals(+Qualified, -Effect, -Levels, -Goals:list) is semidet.
%
%   Qualified is Module:Goal, for a pure built-in that calls Goals, at most Levels
%   deeper than it stands itself. Levels is `inf` where that depends on the
%   library's code.

builtin_goals(_:(A ; B), Effect, Levels, Goals) => Effect-Levels-Goals = safe-0-[A, B].
builtin_goals(_:(A -> B), Effect, Levels, Goals) => Effect-Levels-Goals = safe-0-[(A, B)].
builtin_goals(_:(A *-> B), Effect, Levels, Goals) => Effect-Levels-Goals = safe-0-[(A, B)].
builtin_goals(_:(\+ A), Effect, Levels, Goals) => Effect-Levels-Goals = safe-0-[A].
builtin_goals(Module:Goal, Effect, Levels, Goals) =>
    functor(Goal, Name, Arity, _),
    once(plain_caller(Name, Effect)),
    predicate_property(Module:Goal, meta_predicate(Declaration)),
    predicate_property(Module:Goal, implementation_module(Definer)),
    pure_goal(Definer, Goal),
    Goal =.. [_|Arguments],
    Declaration =.. [_|Modes],
    foldl(called, Modes, Arguments, Goals, []),
    (   Arity =:= 1
    ->  Levels = 3
    ;   Levels = inf
    ).

called(Mode, Closure, [Goal|Goals], Goals) :-
    integer(Mode),
    !,
    length(Extra, Mode),
    extended(Closure, Extra, Goal).
called(^, Quantified, [Goal|Goals], Goals) :-
    !,
    unquantified(Quantified, Goal).
called(_, _, Goals, Goals).

unquantified(_^Quantified, Goal) => unquantified(Quantified, Goal).
unquantified(Quantified, Goal) => Goal = Quantified.

extended(Module:Closure, Extra, Goal) =>
    Goal = Module:Inner,
    extended(Closure, Extra, Inner).
extended(Closure, Extra, Goal), callable(Closure), Extra \== [] =>
    Closure =.. Given,
    append(Given, Extra, Whole),
    Goal =.. Whole.
extended(Closure, _, Goal) =>
    Goal = Closure.
