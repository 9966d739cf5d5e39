:- module(prolog_mr_coverage_command,
          [ coverage_report/4           % +Stem, +Settings, +File, -Report
          ]).
:- use_module(library(apply), [foldl/4, foldl/5, maplist/2, maplist/3, maplist/4]).
:- use_module('../ilp/problem/problem',
              [load_problem/3, problem_engine/3, problem_module/2, problem_size/3, text_setting/2]).
:- use_module('../ilp/problem/theory', [with_candidate/3, with_theory/3]).
:- use_module('../ilp/coverage/plain', [clause_literals/3]).
:- use_module('../ilp/coverage/program', [pure_goal/2]).
:- use_module('../ilp/coverage/score', [score_clauses/4]).

/** <module> The command `prolog-mr coverage`
*/

%!  coverage_report(+Stem, +Settings:list(pair), +File, -Report:list) is det.
%
%   Score the clauses in File on the problem Stem. Settings are Name-Text.
%   Report is [Sizes, Rows, Theory]. Each of Rows is [Text, Pos, Neg] for one
%   clause, Theory is [Pos, Neg] for all together, and Sizes for the problem.
%
%   A recursive clause can call only itself in its own row, and every clause in
%   the count for the theory.

coverage_report(Stem, Texts, File, [[Positives, Negatives], Rows, [Pos, Neg]]) :-
    maplist(text_setting, Texts, Settings),
    load_problem(Stem, Problem, Settings),
    problem_module(Problem, Module),
    problem_size(Problem, pos, Positives),
    problem_size(Problem, neg, Negatives),
    read_clauses(File, Module, Clauses),
    problem_engine(Problem, [], Engine),
    score_clauses(Engine, Clauses, Covers, [around(with_candidate(Module))]),
    maplist(row(Module), Clauses, Covers, Rows),
    foldl(pure_part(Engine), Clauses, Covers, Impure-(0-0), []-Union0),
    score_clauses(Engine, Impure, Together, [around(in_theory(Module, Clauses))]),
    foldl(union, Together, Union0, PosSet-NegSet),
    Pos is popcount(PosSet),
    Neg is popcount(NegSet).

:- public in_theory/4.

in_theory(Module, Clauses, _, Goal) :-
    with_theory(Module, Clauses, Goal).

% Only the cover of a pure clause is sure to be the same within the theory.
pure_part(Engine, Clause, Cover, Impure0-Union0, Impure-Union) :-
    clause_literals(Clause, _, Literals),
    (   maplist(pure_goal(Engine), Literals)
    ->  Impure0 = Impure,
        union(Cover, Union0, Union)
    ;   Impure0 = [Clause|Impure],
        Union = Union0
    ).

union(Pos1-Neg1, Pos0-Neg0, Pos-Neg) :-
    Pos is Pos0 \/ Pos1,
    Neg is Neg0 \/ Neg1.

row(Module, Clause, PosSet-NegSet, [Text, Pos, Neg]) :-
    Pos is popcount(PosSet),
    Neg is popcount(NegSet),
    copy_term(Clause, Named),
    numbervars(Named, 0, _, [singletons(true)]),
    Style = [quoted(true), numbervars(true), spacing(next_argument), module(Module)],
    Last = [priority(1199), fullstop(true), nl(true)|Style],
    (   Named = (Head :- Body)
    ->  format(string(Line), '~W :- ~W', [Head, [priority(1199)|Style], Body, Last])
    ;   format(string(Line), '~W', [Named, Last])
    ),
    string_concat(Text, "\n", Line).

% Directives are passed over, so that a saved theory can be scored as it is.
read_clauses(File, Module, Clauses) :-
    setup_call_cleanup(
        open(File, read, Stream, [encoding(utf8), bom(true)]),
        read_clauses(Stream, File, Module, Clauses),
        close(Stream)).

read_clauses(Stream, File, Module, Clauses) :-
    read_term(Stream, Term, [module(Module), term_position(Position)]),
    (   Term == end_of_file
    ->  Clauses = []
    ;   subsumes_term((:- _), Term)
    ->  read_clauses(Stream, File, Module, Clauses)
    ;   callable(Term),
        clause_literals(Term, Head, _),
        callable(Head)
    ->  Clauses = [Term|Rest],
        read_clauses(Stream, File, Module, Rest)
    ;   stream_position_data(line_count, Position, Line),
        throw(error(type_error(clause, Term), file(File, Line, -1, 0)))
    ).
