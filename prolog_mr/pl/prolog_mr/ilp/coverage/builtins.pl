:- module(prolog_mr_coverage_builtins,
          [ builtin_effect/3,           % +Goal, +Numbers, -Effect
            builtin_goals/4,            % +Goal, -Effect, -Levels, -Goals
            number_guard/2              % +Goal, -Variable
          ]).
:- autoload(library(lists), [member/2]).
:- autoload(library(occurs), [sub_term/2]).

/** <module> What built-in predicates can do

An _effect_ says what calling a goal can do besides succeeding or failing:

  - `safe`: nothing. It ends, and its answers depend only on its arguments.
  - `risky`: its answers depend only on its arguments, but it may raise an
    error or never end.
  - `impure`: anything. A built-in that is not listed here is impure.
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
    (   sub_term(Function, Goal),
        callable(Function),
        functor(Function, Name, Arity, _),
        varying_function(Name, Arity)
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

safe(true, 0).
safe(otherwise, 0).
safe(fail, 0).
safe(false, 0).
safe(!, 0).
safe(=, 2).
safe(\=, 2).
safe(==, 2).
safe(\==, 2).
safe(=@=, 2).
safe(\=@=, 2).
safe(@<, 2).
safe(@>, 2).
safe(@=<, 2).
safe(@>=, 2).
safe(var, 1).
safe(nonvar, 1).
safe(atom, 1).
safe(number, 1).
safe(integer, 1).
safe(float, 1).
safe(rational, 1).
safe(string, 1).
safe(atomic, 1).
safe(compound, 1).
safe(callable, 1).
safe(is_list, 1).
safe(ground, 1).
safe(copy_term, 2).
safe(subsumes_term, 2).
safe(unify_with_occurs_check, 2).

arithmetic(is, 2).
arithmetic(<, 2).
arithmetic(>, 2).
arithmetic(=<, 2).
arithmetic(>=, 2).
arithmetic(=:=, 2).
arithmetic(=\=, 2).

varying_function(random, 0).
varying_function(random, 1).
varying_function(random_float, 0).
varying_function(cputime, 0).
varying_function(realtime, 0).

risky(compare, 3).
risky(functor, 3).
risky(arg, 3).
risky(=.., 2).
risky(term_variables, 2).
risky(between, 3).
risky(succ, 2).
risky(plus, 3).
risky(length, 2).
risky(memberchk, 2).
risky(msort, 2).
risky(sort, 2).
risky(sort, 4).
risky(keysort, 2).
risky(name, 2).
risky(atom_codes, 2).
risky(atom_chars, 2).
risky(char_code, 2).
risky(atom_length, 2).
risky(atom_number, 2).
risky(number_codes, 2).
risky(number_chars, 2).
risky(atom_string, 2).
risky(atom_concat, 3).
risky(sub_atom, 5).
risky(atomic_list_concat, 2).
risky(atomic_list_concat, 3).
risky(upcase_atom, 2).
risky(downcase_atom, 2).
risky(char_type, 2).
risky(code_type, 2).
risky(string_concat, 3).
risky(string_length, 2).
risky(string_chars, 2).
risky(string_codes, 2).
risky(sub_string, 5).
risky(split_string, 4).
