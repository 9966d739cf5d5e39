:- module(prolog_mr_purity,
          [ pure_closure/2,             % +Closure, +Extra
            ignores/3                   % +Closure, +Argument, +Part
          ]).
:- use_module('../core/reach', [reach_has/2, reachable/2]).
:- autoload(library(occurs), [occurrences_of_var/3]).
:- autoload(library(prolog_code), [extend_goal/3]).

/** <module> What can be proved about a user's goal
*/

%!  pure_closure(+Closure, +Extra:nonneg) is semidet.
%
%   The answers of Closure depend only on its arguments and on clauses, and it
%   changes nothing, so the optimiser may call it more or less often than the
%   pipeline says. A goal built at run time or a Python callable is not pure.

pure_closure(Closure, Extra) :-
    reachable([closure(Closure, Extra)], Reach),
    forall(reach_has(Reach, Trait), Trait == tabled).

%!  ignores(+Closure, +Argument, +Part) is semidet.
%
%   call(Closure, Argument) never looks at the variable Part of Argument: each
%   clause head has a variable there that occurs nowhere else.

ignores(Module:Closure, Argument, Part) :-
    extend_goal(Closure, [Argument], Goal),
    forall(entry(Module, Goal, Rest), unseen(Part, Goal, Rest)).

%   entry(+Module, +Goal, -Rest) unifies Goal with each head that it can enter.
%   Rest is what runs then. A goal whose clauses are unknown sees everything.
entry(_, Goal, Rest), Goal = >>(Head, Body, Argument) =>
    (   subsumes_term([_], Head)
    ->  copy_term(Head-Body, [Argument]-Rest)
    ;   Rest = Goal
    ).
entry(Module, Goal, Rest) =>
    (   predicate_property(Module:Goal, implementation_module(Owner)),
        module_property(Owner, class(user)),
        \+ predicate_property(Owner:Goal, ssu)
    ->  clause(Owner:Goal, Rest)
    ;   Rest = Goal
    ).

unseen(Part, Goal, Rest) :-
    var(Part),
    (   Goal = >>(_, _, Argument)
    ->  occurrences_of_var(Part, Argument-Rest, 1)
    ;   occurrences_of_var(Part, Goal-Rest, 1)
    ).
