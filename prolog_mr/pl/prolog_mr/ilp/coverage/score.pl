:- module(prolog_mr_coverage_score,
          [ score_clauses/4             % +Engine, +Clauses, -Covers, :Options
          ]).
:- use_module(library(apply), [maplist/2, maplist/3, maplist/4]).
:- use_module(library(error), [must_be/2]).
:- use_module(library(option), [meta_options/3, select_option/4]).
:- autoload('../../../prolog_mr', [map_reduce_maplist/4]).
:- use_module(engine,
              [clause_cover/7, engine_needs/2, example_set/3, pure_cover/7, refresh_engine/1]).
:- use_module(fields, [engine_workers/2, set_workers_of_engine/3]).
:- use_module(plain, [clause_literals/3]).

:- meta_predicate
    score_clauses(+, +, -, :).

/** <module> The covers of many clauses, as one job
*/

%!  score_clauses(+Engine, +Clauses:list, -Covers:list(pair), :Options) is det.
%
%   Covers has Pos-Neg for each of Clauses: the sets of examples that it covers.
%   Options are those of map_reduce/5, and:
%
%     - around(:Closure)
%       An impure clause is proved as call(Closure, Clause, Goal). This is the
%       place to let a recursive clause call itself.
%
%   The workers take the pure clauses. The calling thread proves the others, and
%   any that raised an error, in their order.

score_clauses(Engine, Clauses, Covers, Qualified) :-
    must_be(list, Clauses),
    maplist(must_be_clause, Clauses),
    meta_options(==(around), Qualified, Options0),
    select_option(around(Around), Options0, Options, prolog_mr_coverage_score:directly),
    engine_needs(Engine, Needs),
    worker_engine(Engine, Clauses, Options, Worker),
    (   engine_workers(Worker, parallel(_))
    ->  maplist(pure_covers(Worker), Clauses, Outcomes)
    ;   map_reduce_maplist(pure_covers(Worker), Clauses, Outcomes, [needs(Needs)|Options])
    ),
    maplist(covers(Engine, Around), Clauses, Outcomes, Covers).

must_be_clause(Clause) :-
    clause_literals(Clause, Head, _),
    must_be(callable, Head).

% A few clauses cannot keep the workers busy, so their examples are spread instead.
worker_engine(Engine0, Clauses, Options, Engine) :-
    length(Clauses, Count),
    (   Count < 8
    ->  set_workers_of_engine(parallel(Options), Engine0, Engine)
    ;   set_workers_of_engine(sequential, Engine0, Engine)
    ).

pure_covers(Engine, Clause, Outcome) :-
    refresh_engine(Engine),
    clause_literals(Clause, Head, Literals),
    (   maplist(whole_pure_cover(Engine, Head, Literals), [pos, neg], [Pos, Neg])
    ->  Outcome = Pos-Neg
    ;   Outcome = plain
    ).

whole_pure_cover(Engine, Head, Literals, Type, Covered) :-
    example_set(Engine, Type, All),
    pure_cover(Engine, Type, Head, Literals, All, inf, Outcome),
    Outcome = covered(Covered).

covers(Engine, Around, Clause, Outcome, Pos-Neg) :-
    (   Outcome = Pos-Neg
    ->  true
    ;   clause_literals(Clause, Head, Literals),
        Goal = maplist(whole_cover(Engine, Head, Literals), [pos, neg], [Pos, Neg]),
        call(Around, Clause, prolog_mr_coverage_score:Goal)
    ).

whole_cover(Engine, Head, Literals, Type, Covered) :-
    example_set(Engine, Type, All),
    clause_cover(Engine, Type, Head, Literals, All, inf, Covered).

:- public directly/2, whole_cover/5.

directly(_, Goal) :-
    call(Goal).
