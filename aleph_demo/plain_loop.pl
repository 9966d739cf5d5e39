:- module(aleph_demo_plain_loop, []).
:- use_module(library(aggregate), [aggregate_all/3]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(prolog_mr/ilp/problem/problem), [problem_module/2]).

/** <module> Coverage as one would write it by hand, to compare with
*/

:- public plain_covers/3.

%!  plain_covers(+Problem, +Texts:list, -Covers:list(pair)) is det.

plain_covers(Problem, Texts, Covers) :-
    problem_module(Problem, Module),
    maplist(plain_cover(Module), Texts, Covers).

plain_cover(Module, Text, Pos-Neg) :-
    term_string(Clause, Text),
    covered(Module, Clause, pos, Pos),
    covered(Module, Clause, neg, Neg).

covered(Module, (Head :- Body), Type, Count) :-
    aggregate_all(count,
                  ( Module:example(_, Type, Head),
                    once(( call_with_depth_limit(Module:Body, 10, Depth),
                           Depth \== depth_limit_exceeded
                         ))
                  ),
                  Count).
