:- module(generated,
          [ random_problem/1,           % +Module
            random_clause/2,            % -Head, -Literals
            random_chain/2,             % -Head, -Literals
            naive_outcome/7             % +Module, +Depth, +Head, +Literals, +Ns, +Max, -Outcome
          ]).
:- encoding(utf8).
:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(prolog_code), [comma_list/2]).
:- use_module(library(random)).

/** <module> Random programs and clauses, and a naive prover to judge them by

The programs mix all that makes a shortcut unsound: recursion and chains of
rules around the depth bound, negation, cuts, tests of instantiation, facts with
variables, and arithmetic that raises an error on some values.
*/

value(Value) :-
    random_member(Value, [1, 2, 3, 4, 5, 6, 1, 2, 3, 4, 5, 6, '名😀', f(1)]).

random_problem(Module) :-
    forall(predicate(Name, Arity), dynamic(Module:Name/Arity)),
    dynamic(Module:example/3),
    forall(background(Clause), assertz(Module:Clause)),
    random_between(1, 90, Count),
    forall(between(1, Count, N),
           ( value(A),
             value(B),
             (   maybe(0.05)
             ->  assertz(Module:example(N, pos, other(A)))
             ;   assertz(Module:example(N, pos, t(A, B)))
             )
           )).

predicate(Name, 1) :- member(Name, [u, big, unbound, r1]).
predicate(Name, 2) :-
    member(Name, [e, g, next, pair, any, path, deep0, deep2, first, less, sum, wide, r2, r3]).

background(u(A)) :- between(1, 4, _), value(A).
background(e(A, B)) :- between(1, 9, _), value(A), value(B).
background(g(A, B)) :- between(1, 14, _), value(A), value(B).
background(next(A, B)) :- member(A, [1, 2, 3, 4, 5, '名😀']), value(B).
background(pair(A, f(B))) :- between(1, 6, A), value(B).
background(any(_, B)) :- value(B).
background(any(A, A)).
background((path(A, B) :- e(A, B))).
background((path(A, C) :- next(A, B), path(B, C))).
background((deep0(A, B) :- deep1(A, B))).
background((deep1(A, B) :- deep2(A, B))).
background((deep2(A, B) :- g(A, B), \+ u(B))).
background((first(A, B) :- g(A, B), !)).
background((unbound(A) :- var(A))).
background((big(A) :- A > 3)).
background((less(A, B) :- number(A), number(B), A < B)).
background((sum(A, N) :- findall(B, g(A, B), Bs), length(Bs, N))).
background((wide(A, B) :- Body)) :-
    between(1, 7, _),
    maplist(literal([u/1, e/2, g/2, next/2, path/2, less/2, deep0/2], [A, B, _]), [L1, L2, L3]),
    Body = (L1, L2, L3).
background((Head :- Body)) :-
    member(Head, [r1(_), r2(_, _), r2(_, _), r3(_, _)]),
    term_variables(Head, Variables),
    findall(Name/Arity, ( predicate(Name, Arity), Name \== wide ), Predicates),
    maplist(literal(Predicates, [_|Variables]), [L1, L2]),
    random_member(Body, [L1, (L1, L2), (L1 ; L2), (L1, !, L2), (L1, not(L2))]).

literal(Predicates, Variables, Literal) :-
    random_member(Name/Arity, Predicates),
    length(Arguments, Arity),
    maplist(argument(Variables), Arguments),
    Literal =.. [Name|Arguments].

argument(Variables, Argument) :-
    random_member(Variable, Variables),
    (   maybe(0.9)
    ->  Argument = Variable
    ;   maybe(0.3)
    ->  Argument = f(Variable)
    ;   value(Argument)
    ).

random_clause(Head, Literals) :-
    random_member(Head, [t(A, B), t(A, B), t(A, B), t(A, B), t(A, A), t(A, 2), t(f(A), B),
                         t(f(A), A), other(A)]),
    random_between(0, 4, Length),
    length(Literals, Length),
    maplist(body_literal([A, B, A, B, _, _, _]), Literals).

random_chain(t(A, B), Literals) :-
    length(Joins, 4),
    maplist(literal([e/2, g/2, g/2, any/2], [A, B, C, D, E, _]), Joins),
    literal([less/2, pair/2, big/1, unbound/1], [C, D, E], Test),
    append(Joins, [Test], Literals).

body_literal(Variables, Literal) :-
    findall(Name/Arity, predicate(Name, Arity), Own),
    append(Own, [e/2, g/2, next/2, next/2, next/2, pair/2, wide/2, (=)/2, (\==)/2, (=<)/2],
           Predicates),
    maplist(literal(Predicates, Variables), [L1, L2]),
    (   maybe(0.88)
    ->  Literal = L1
    ;   random_member(Literal, [\+ L1, not(L1), (L1 ; L2), (L1 -> L2), once(L1), !, true])
    ).

%!  naive_outcome(+Module, +Depth, +Head, +Literals, +Ns, +Max, -Outcome) is det.
%
%   Outcome is covered(Ns), `too_many` or raised(Formal, Example).

naive_outcome(Module, Depth, Head, Literals, Ns, Max, Outcome) :-
    (   Literals == []
    ->  Body = true
    ;   comma_list(Body, Literals)
    ),
    naive(Ns, Module, Depth, (Head :- Body), Max, [], Outcome).

naive(_, _, _, _, Max, Covered, too_many) :-
    length(Covered, Count),
    Count > Max,
    !.
naive([], _, _, _, _, Reversed, covered(Covered)) :-
    reverse(Reversed, Covered).
naive([N|Ns], Module, Depth, Clause, Max, Covered, Outcome) :-
    once(Module:example(N, pos, Example)),
    copy_term(Clause, (Head :- Body)),
    (   Head = Example,
        catch(call_with_depth_limit(Module:Body, Depth, Reached), error(Formal, _), true),
        Reached \== depth_limit_exceeded
    ->  (   nonvar(Formal)
        ->  Outcome = raised(Formal, Example)
        ;   naive(Ns, Module, Depth, Clause, Max, [N|Covered], Outcome)
        )
    ;   naive(Ns, Module, Depth, Clause, Max, Covered, Outcome)
    ).
