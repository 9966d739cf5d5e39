:- module(prolog_mr_induce_layout,
          [ print_clause/1,             % +Clause
            print_term/1,               % +Term
            print_performance/2,        % +Name, +Counts
            print_feature/2,            % +Number, +Feature
            print_feature_facts/1       % +Features
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(lists), [nth1/3]).
:- use_module('../ilp/coverage/plain', [clause_literals/3]).
:- use_module('../ilp/problem/helpers', [split_clause/3]).
:- use_module(session, [session_module/1, session_setting/2]).

/** <module> Clauses and tables as Aleph prints them

Other programs parse this output, so every space in it is Aleph's.
*/

%!  print_clause(+Clause) is det.
%
%   The setting `print` is the number of literals on a line.

print_clause(Clause) :-
    \+ \+ ( numbervars(Clause, 0, _),
            clause_literals(Clause, Head, Literals),
            print_term(Head),
            (   Literals == []
            ->  true
            ;   write(' :-'),
                (   session_setting(print, Given)
                ->  Width = Given
                ;   Width = 4
                ),
                foldl(print_literal(Width), Literals, 0, _)
            ),
            write('.\n')
          ).

print_literal(Width, Literal, Before, Count) :-
    Count is Before + 1,
    (   Before > 0
    ->  write(', ')
    ;   true
    ),
    (   Before mod Width =:= 0
    ->  write('\n   ')
    ;   true
    ),
    print_term(Literal).

%!  print_term(+Term) is det.

print_term(Term) :-
    session_module(Module),
    write_term(Term, [quoted(true), numbervars(true), priority(999), module(Module)]).

%!  print_performance(+Name, +Counts:list) is det.
%
%   Name is 'Training' or 'Test', and Counts is [TP, FP, FN, TN], not all 0.

print_performance(Name, [TP, FP, FN, TN]) :-
    Total is TP + FP + FN + TN,
    Accuracy is (TP + TN) / Total,
    atom_length(Total, Width),
    Indent is Width + 8,
    format('[~w set performance]~n~*cActual~n', [Name, Indent, 0'\s]),
    print_row('', [+, -], Width),
    print_sums(+, TP, FP, Width),
    format('Pred ~n'),
    print_sums(-, FN, TN, Width),
    nl,
    Positives is TP + FN,
    Negatives is FP + TN,
    print_sums('', Positives, Negatives, Width),
    format('~nAccuracy = ~w~n[~w set summary] [~w]~n', [Accuracy, Name, [TP, FP, FN, TN]]).

print_sums(Sign, Left, Right, Width) :-
    Sum is Left + Right,
    print_row(Sign, [Left, Right, Sum], Width).

print_row(Sign, Cells, Width) :-
    format('~t~w~6|', [Sign]),
    foldl(print_cell(Width), Cells, 1, _),
    nl.

print_cell(Width, Cell, Gap, 7) :-
    atom_length(Cell, Length),
    Margin is (Width + 1 - Length) // 2,
    format('~*c~*c~w~*c ', [Gap, 0'\s, Margin, 0'\s, Cell, Margin, 0'\s]).

%!  print_feature(+Number, +Feature) is det.
%!  print_feature_facts(+Features:list) is det.
%
%   A feature is feature([Pos, Neg, Length, Score], Clause). The facts are the
%   file that write_features/1 makes.

print_feature(Number, feature([Pos, Neg, _, Score], Clause)) :-
    session_setting(evalfn, Evalfn),
    (   score_name(Evalfn, Name, Sign)
    ->  true
    ;   Name-Sign = Evalfn-(+)
    ),
    Signed =.. [Sign, Score],
    Shown is Signed,
    format('[pos cover = ~d neg cover = ~d] [~w] [~w]~n', [Pos, Neg, Name, Shown]),
    print_clause(feature(Number, Clause)).

score_name(coverage,  'pos-neg',          +).
score_name(laplace,   'laplace estimate', +).
score_name(mestimate, 'm estimate',       +).
score_name(auto_m,    'm estimate',       +).
score_name(wracc,     novelty,            +).
score_name(entropy,   entropy,            -).
score_name(gini,      'gini value',       -).

print_feature_facts(Features) :-
    length(Features, Count),
    format(':- dynamic\'$aleph_feature\'/2.~n~n'),
    (   Count > 0
    ->  print_fact('$aleph_feature'(last_feature, Count))
    ;   true
    ),
    forall(( nth1(Number, Features, feature(Label, Clause)),
             split_clause(Clause, Head, Body)
           ),
           print_fact('$aleph_feature'(feature, feature(Number, Label, _, Head, Body)))),
    nl.

print_fact(Fact) :-
    numbervars(Fact, 0, _, [singletons(true)]),
    format('~W.~n', [Fact, [quoted(true), numbervars(true), spacing(next_argument)]]).
