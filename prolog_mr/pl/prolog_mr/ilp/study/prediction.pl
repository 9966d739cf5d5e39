:- module(prolog_mr_prediction,
          [ predictions/5,              % +Problem, +Theory, +Examples, +Options, -Booleans
            feature_rows/5,             % +Problem, +Theory, +Examples, +Options, -Rows
            explanation/5               % +Problem, +Theory, +Example, +Options, -Explanation
          ]).
:- use_module(library(apply), [maplist/2, maplist/3]).
:- use_module(library(error), [must_be/2]).
:- use_module(library(lists), [flatten/2, nth1/3]).
:- use_module(library(option), [option/3]).
:- use_module('../../base/options', [check_options/2]).
:- use_module('../coverage/engine', [engine_depth/2]).
:- use_module('../coverage/plain', [proving/3]).
:- use_module('../learn/saturation', [bounded_solution/2]).
:- use_module('../problem/problem', [problem_engine/3, problem_module/2]).
:- use_module('../problem/theory', [with_theory/3]).
:- autoload('../problem/extension', [with_extension/5]).

/** <module> Applying a theory to examples

Proofs run in a scope(Module, Depth): the module that holds the background and
the theory, and the problem's depth bound.
*/

%!  predictions(+Problem, +Theory, +Examples, +Options, -Booleans) is det.
%
%   See predict/5.

predictions(Problem, Theory, Examples, Options, Booleans) :-
    in_scope(Problem, Theory, Examples, Options, Scope,
             maplist(prediction(Scope), Examples, Booleans)).

prediction(scope(Module, Depth), Example, Boolean) :-
    (   proving(Example, Example, bounded_solution(Module:Example, Depth))
    ->  Boolean = true
    ;   Boolean = false
    ).

%!  feature_rows(+Problem, +Theory, +Examples, +Options, -Rows) is det.
%
%   See features/5.

feature_rows(Problem, Theory, Examples, Options, Rows) :-
    in_scope(Problem, Theory, Examples, Options, Scope,
             maplist(feature_row(Scope, Theory), Examples, Rows)).

feature_row(Scope, Theory, Example, Row) :-
    maplist(feature(Scope, Example), Theory, Row).

feature(Scope, Example, Clause, Bit) :-
    (   \+ fires(Scope, Example, Clause)
    ->  Bit = 0
    ;   Bit = 1
    ).

%   With `true`, even a single literal is on the second level, as in a call to the target.

fires(scope(Module, Depth), Example, Clause) :-
    (   Clause = (Head :- Body)
    ->  Head = Example,
        proving(Clause, Example, bounded_solution(Module:(true, Body), Depth))
    ;   Clause = Example
    ).

%!  explanation(+Problem, +Theory, +Example, +Options, -Explanation) is semidet.
%
%   See explain/5.

explanation(Problem, Theory, Example, Options, Explanation) :-
    in_scope(Problem, Theory, [Example], Options, Scope,
             (   nth1(N, Theory, Clause),
                 copy_term(Clause, Instance),
                 fires(Scope, Example, Instance)
             ->  Explanation = rule(N, Instance)
             ;   prediction(Scope, Example, true),
                 Explanation = background
             )).

in_scope(Problem, Theory, Examples, Options, scope(Scope, Depth), Goal) :-
    must_be(list(callable), Theory),
    must_be(list(callable), Examples),
    check_options(predict, Options),
    problem_engine(Problem, [], Engine),
    engine_depth(Engine, Depth),
    problem_module(Problem, Module),
    maplist(must_be_query(Module), Examples),
    option(background(Given), Options, []),
    flatten(Given, Files),
    (   Files == []
    ->  Scope = Module,
        with_theory(Module, Theory, Goal)
    ;   with_extension(Module, Files, Theory, Scope, Goal)
    ).

must_be_query(Module, Example) :-
    (   \+ ground(Example)
    ->  throw(error(ilp(variable_in_query(Example)), _))
    ;   Module:'$target'(Example, _)
    ->  true
    ;   functor(Example, Name, Arity),
        throw(error(ilp(not_a_target(Name/Arity)), _))
    ).

:- multifile prolog:error_message//1.

prolog:error_message(ilp(not_a_target(Indicator))) -->
    [ '~q is not the predicate that this problem is about'-[Indicator] ].
prolog:error_message(ilp(variable_in_query(Example))) -->
    { copy_term_nat(Example, Named),
      numbervars(Named, 0, _, [singletons(true)])
    },
    [ 'The example ~p holds a variable. Quote a name that starts with a capital or _.'-[Named] ].
