:- module(prolog_mr_ilp_python, []).
:- use_module(library(apply), [foldl/5, maplist/3, maplist/4]).
:- use_module(library(lists), [append/3, member/2, nth1/3]).
:- use_module('../ilp').
:- use_module('../ilp/learn/speculation', []).
:- use_module('../ilp/study/assessment', []).
:- use_module('../ilp/coverage/plain', [clause_literals/3]).
:- use_module('../ilp/problem/problem',
              [problem_file/3, problem_module/2, problem_stem/2, text_setting/2]).

/** <module> The Prolog half of prolog_mr.ilp

Clauses and examples go to Python as text, and come back as text or terms.
*/

:- public
    open_problem/3, close_problem/2, contents/2, examples/3, covers/4, learned/3, tried/4,
    predicted/5, feature_digits/5, explained/5.

open_problem(Stem, Given, Problem) :-
    maplist(setting, Given, Settings),
    load_problem(Stem, Problem, Settings).

setting(Name-text(Text), Setting) =>
    text_setting(Name-Text, Setting).
setting(Name-(@(Boolean)), Setting) =>
    Setting = (Name = Boolean).
setting(Name-Value, Setting) =>
    Setting = (Name = Value).

close_problem(Problem, true) :-
    unload_problem(Problem).

contents(Problem, [Pos, Neg, Files]) :-
    problem_size(Problem, pos, Pos),
    problem_size(Problem, neg, Neg),
    findall(Role-File, problem_file(Problem, Role, File), Files).

examples(Problem, Type, Texts) :-
    problem_stem(Problem, _),
    problem_module(Problem, Module),
    Style = [quoted(true), spacing(next_argument), module(Module)],
    findall(Text,
            ( problem_example(Problem, Type, _, Example),
              format(string(Text), '~W', [Example, Style])
            ),
            Texts).

covers(Problem, Given, Options, Rows) :-
    terms(Problem, Given, Clauses),
    coverage(Problem, Clauses, Covers, Options),
    maplist(cover_row(Problem), Clauses, Covers, Rows).

cover_row(Problem, Clause, cover(Pos, Neg), Row) :-
    rule_row(Problem, rule{clause: Clause, pos: Pos, neg: Neg}, Row).

learned(Problem, Options, Interrupted-Converted) :-
    learn(Problem, _, [report(Report), interrupted(Interrupted)|Options]),
    converted(Problem, Report, Converted).

%   A row of Rows has the values of one trial's settings, and a report for each of its folds.

tried(Problem, Given, Options, Rows) :-
    maplist(axis, Given, Grid),
    grid(Problem, Grid, Trials, Options),
    maplist(trial_row(Problem), Trials, Rows).

axis(Name-Given, Name=Values) :-
    findall(Value, ( member(One, Given), setting(Name-One, _=Value) ), Values).

trial_row(Problem, Settings-Report, Values-Converted) :-
    findall(Value, member(_=Value, Settings), Values),
    (   get_dict(folds, Report, Reports)
    ->  true
    ;   Reports = [Report]
    ),
    maplist(converted(Problem), Reports, Converted).

predicted(Problem, Theory, Given, Options, Booleans) :-
    terms(Problem, Theory, Clauses),
    terms(Problem, Given, Examples),
    predict(Problem, Clauses, Examples, Booleans, Options).

feature_digits(Problem, Theory, Given, Options, Digits) :-
    terms(Problem, Theory, Clauses),
    terms(Problem, Given, Examples),
    features(Problem, Clauses, Examples, Rows, Options),
    maplist(atomics_to_string, Rows, Digits).

%   Answer is [] if Given is not proved, and else [Index, Instance, Bindings].

explained(Problem, Theory, Given, Options, Answer) :-
    terms(Problem, Theory, Clauses),
    terms(Problem, [Given], [Example]),
    problem_module(Problem, Module),
    (   explain(Problem, Clauses, Example, Explanation, Options)
    ->  (   Explanation = rule(N, Instance)
        ->  Index is N - 1,
            nth1(N, Theory, Rule),
            term_string(Instance, Rule, [module(Module), variable_names(Names)])
        ;   Index-Instance-Names = (@(none))-Example-[]
        ),
        clause_text(Module, Instance, Text),
        findall(Name-Value, member(Name=Value, Names), Bindings),
        Answer = [Index, Text, Bindings]
    ;   Answer = []
    ).

converted(Problem, Report, [Rows, TrainCounts, TestCounts, Uncovered, Built, Complete]) :-
    report{rules: Rules, train: Train, test: Test, uncovered: Uncovered, clauses_built: Built,
           complete: Complete} :< Report,
    maplist(rule_row(Problem), Rules, Rows),
    maplist(counts, [Train, Test], [TrainCounts, TestCounts]).

counts(none, Counts) =>
    Counts = [].
counts(Confusion, Counts) =>
    confusion{tp: TP, fp: FP, fn: FN, tn: TN} :< Confusion,
    Counts = [TP, FP, FN, TN].

rule_row(Problem, rule{clause: Clause, pos: Pos, neg: Neg}, [Text, Pos, Neg]) :-
    problem_module(Problem, Module),
    clause_text(Module, Clause, Text).

terms(Problem, Given, Terms) :-
    problem_module(Problem, Module),
    maplist(given_term(Module), Given, Terms).

%   One text must be one term, so that nothing after a full stop is dropped unseen.

given_term(Module, Given, Term) :-
    (   atom(Given)
    ->  term_string(Term, Given, [module(Module), subterm_positions(Positions)]),
        arg(2, Positions, End),
        (   sub_string(Given, End, _, 0, Rest),
            split_string(Rest, "", ". \t\r\n", [Left]),
            Left \== "",
            \+ sub_string(Left, 0, _, _, "%")
        ->  throw(error(ilp(several_terms(Given)), _))
        ;   true
        )
    ;   Term = Given
    ).

%   One literal on each line. portray_clause/1 would take longer to load than many
%   problems take to learn.

clause_text(Module, Clause, Text) :-
    term_variables(Clause, Variables),
    term_singletons(Clause, Singletons),
    foldl(variable_name(Singletons), Variables, Names, 0, _),
    Style = [quoted(true), spacing(next_argument), variable_names(Names), module(Module)],
    clause_literals(Clause, Head, Literals),
    with_output_to(string(Text), write_clause(Literals, Head, Style)).

variable_name(Singletons, Variable, Name=Variable, Count0, Count) :-
    (   member(Singleton, Singletons),
        Singleton == Variable
    ->  Name = '_',
        Count = Count0
    ;   format(atom(Name), '~W', ['$VAR'(Count0), [numbervars(true)]]),
        Count is Count0 + 1
    ).

write_clause([], Head, Style) =>
    write_last(Head, Style).
write_clause(Literals, Head, Style) =>
    format('~W :-', [Head, [priority(999)|Style]]),
    once(append(Earlier, [Last], Literals)),
    forall(member(Literal, Earlier), format('~n    ~W,', [Literal, [priority(999)|Style]])),
    format('~n    '),
    write_last(Last, Style).

write_last(Term, Style) :-
    write_term(Term, [priority(999), fullstop(true), nl(true)|Style]).

:- multifile prolog:error_message//1.

prolog:error_message(ilp(several_terms(Text))) -->
    [ 'Expected one clause or example in ~q. Pass a list for several.'-[Text] ].
