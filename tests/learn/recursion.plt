:- encoding(utf8).
:- use_module(library(plunit)).
:- use_module(library(prolog_mr/ilp/coverage/engine)).
:- use_module(library(prolog_mr/ilp/coverage/plain), [plain_cover/7]).
:- use_module(library(prolog_mr/ilp/learn/search/recursion)).
:- use_module(library(prolog_mr/ilp/problem/theory), [prepare_target/2, with_theory/3]).
:- use_module(library(prolog_mr/ilp/problem/vocabulary), [publish_hypothesis/3]).

node(Node) :-
    random_member(Node, [a, b, c, d, 'é', '名', '😀']).

graph(Seed, Depth, Module, Engine) :-
    set_random(seed(Seed)),
    gensym(graph_, Module),
    dynamic([Module:'$target'/2, Module:'$declaration'/1]),
    forall(between(1, 12, _), ( node(A), node(B), assertz(Module:edge(A, B)) )),
    forall(between(1, 8, N), ( node(A), node(B), assertz(Module:example(N, pos, f(A, B))) )),
    prepare_target(Module, f/2),
    new_engine(Module, Module:example, [depth(Depth)], Engine).

random_literal(Variables, Literal) :-
    random_member(Name, [edge, f]),
    random_member(A, Variables),
    random_member(B, Variables),
    Literal =.. [Name, A, B].

cover(Cover, Module, Engine, Head, Literals, Set-Inferences) :-
    example_set(Engine, pos, All),
    statistics(inferences, Before),
    with_theory(Module, [(f(A, B) :- edge(A, B))],
                findall(Found,
                        ( publish_hypothesis(Head, Literals, _),
                          call(Cover, Engine, pos, Head, Literals, All, inf, Found)
                        ),
                        [Set])),
    statistics(inferences, After),
    Inferences is After - Before.

:- begin_tests(recursive_candidates).

test(remembered_calls_change_no_cover, forall(between(1, 24, Seed))) :-
    Depth is 3 + Seed mod 6,
    graph(Seed, Depth, Module, Engine),
    forall(between(1, 25, _),
           ( random_between(1, 3, Length),
             length(Literals, Length),
             maplist(random_literal([A, B, _, _]), Literals),
             cover(plain_cover, Module, Engine, f(A, B), Literals, Expected-_),
             cover(recursive_cover, Module, Engine, f(A, B), Literals, Set-_),
             assertion(Set-Literals == Expected-Literals)
           )).

test(a_call_is_not_proved_again_and_again, true(20*Remembering < Plain)) :-
    graph(1, 10, Module, Engine),
    Literals = [edge(_, C), f(C, D), edge(D, D), edge(D, no_node)],
    cover(plain_cover, Module, Engine, f(_, _), Literals, Set-Plain),
    cover(recursive_cover, Module, Engine, f(_, _), Literals, Set-Remembering).

:- end_tests(recursive_candidates).
