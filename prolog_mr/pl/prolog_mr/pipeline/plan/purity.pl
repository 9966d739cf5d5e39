:- module(prolog_mr_purity,
          [ pure_closure/2,             % +Closure, +Extra
            without_recursion/2,        % +Closure, +Extra
            without_generators/2,       % +Closure, +Extra
            ignores/3                   % +Closure, +Argument, +Part
          ]).
:- use_module('../../program/reach', [reach_has/2, reach_uses/2, reachable/2]).
:- use_module('../../program/uses', [predicate_uses/2]).
:- autoload(library(lists), [member/2]).
:- autoload(library(ugraphs), [top_sort/2, vertices_edges_to_ugraph/3]).
:- autoload(library(occurs), [occurrences_of_var/3, sub_term/2]).
:- autoload(library(prolog_code), [extend_goal/3]).

/** <module> What can be proved about a user's goal
*/

%!  pure_closure(+Closure, +Extra:nonneg) is semidet.
%
%   The answers of Closure depend only on its arguments and fingerprint, and it
%   changes nothing, so the optimiser may call it more or less often than the
%   pipeline says. A goal built at run time or a Python callable is not pure.

pure_closure(Closure, Extra) :-
    reachable([closure(Closure, Extra)], Reach),
    \+ reach_has(Reach, impure).

%!  without_recursion(+Closure, +Extra:nonneg) is semidet.
%
%   No predicate of the user's that Closure reaches can reach itself.

without_recursion(Closure, Extra) :-
    closure_uses(Closure, Extra, Uses),
    findall(Caller-Callee,
            ( member(predicate(Caller), Uses),
              predicate_uses(Caller, Direct),
              member(predicate(Callee), Direct)
            ),
            Calls),
    vertices_edges_to_ugraph([], Calls, Graph),
    top_sort(Graph, _).

%!  without_generators(+Closure, +Extra:nonneg) is semidet.
%
%   Closure reaches nothing that may have endless solutions: between/3, length/2
%   or a library. If it is also pure and without recursion, every call ends.

without_generators(Closure, Extra) :-
    closure_uses(Closure, Extra, Uses),
    forall(member(library(Library), Uses), Library == yall),
    \+ ( ( Code = Closure ; member(predicate(Predicate), Uses), rule_body(Predicate, Code) ),
         sub_term(Term, Code),
         callable(Term),
         functor(Term, Name, _, _),
         memberchk(Name, [between, length, repeat])
       ).

closure_uses(Closure, Extra, Uses) :-
    reachable([closure(Closure, Extra)], Reach),
    reach_uses(Reach, Uses).

rule_body(Module:Name/Arity, Body) :-
    functor(Head, Name, Arity),
    \+ predicate_property(Module:Head, number_of_rules(0)),
    clause(Module:Head, Body).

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
