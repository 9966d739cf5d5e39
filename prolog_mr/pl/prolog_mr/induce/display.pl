:- module(prolog_mr_induce_display,
          [ display_topic/1,            % +Topic
            test_files/4                % +Files, +Flag, -Covered, -Total
          ]).
:- use_module(library(apply), [foldl/4, include/3]).
:- use_module(library(error), [domain_error/2, must_be/2]).
:- use_module(library(lists), [member/2, nth1/3]).
:- use_module('../ilp/coverage/bitset', [bitset_member/2]).
:- use_module('../ilp/coverage/plain', [proving/3]).
:- use_module('../ilp/learn/covering', [rule_clause/2]).
:- use_module('../ilp/learn/saturation', [bounded_solution/2]).
:- use_module('../ilp/problem/problem',
              [depth_bound/2, problem_declaration/2, problem_example/4, problem_size/3]).
:- use_module('../ilp/problem/vocabulary', [current_setting/3]).
:- use_module('../ilp/study/assessment', [assess/4]).
:- use_module(input, [file_examples/2]).
:- use_module(layout, [print_clause/1, print_feature/2, print_performance/2, print_term/1]).
:- use_module(session).

/** <module> What show/1 and test/4 print
*/

%!  display_topic(+Topic) is det.
%
%   @error domain_error(topic_of_show, Topic) if there is nothing of that name.

display_topic(theory) =>
    session_rules(Rules),
    include(is_shown, Rules, Shown),
    without_theory(with_task(all, Task, assess(Task, learned(Shown, 0, complete), none, Report))),
    report{rules: Rows, train: Train} :< Report,
    format('~n[theory]~n~n'),
    print_rules(Rules, 1, Rows),
    confusion{tp: TP, fp: FP, fn: FN, tn: TN} :< Train,
    performance('Training', [TP, FP, FN, TN]),
    test_setting(test_pos, TestTP, TestFN),
    test_setting(test_neg, TestFP, TestTN),
    performance('Test', [TestTP, TestFP, TestFN, TestTN]).
display_topic(features) =>
    format('[features from good clauses]~n'),
    forall(( recall(features, Features), nth1(Number, Features, Feature) ),
           print_feature(Number, Feature)).
display_topic(hypothesis) =>
    forall(recall(hypothesis, Clause), ( format('[hypothesis]~n'), print_clause(Clause) )).
display_topic(settings) =>
    session_module(Module),
    findall(Name=Value, current_setting(Module, Name, Value), Settings),
    msort(Settings, Sorted),
    format('~n[settings]~n'),
    forall(member(Setting, Sorted), format('        ~w~n', [Setting])).
display_topic(Topic), memberchk(Topic, [train_pos, train_neg, test_pos, test_neg]) =>
    session_module(Module),
    (   session_setting(portray_examples, true),
        current_predicate(Module:aleph_portray/1),
        Module:aleph_portray(Topic)
    ->  true
    ;   forall(set_example(Topic, Example), print_clause(Example))
    ).
display_topic(Name/Arity) =>
    session_module(Module),
    functor(Head, Name, Arity),
    format('~n[definition] [~q]~n', [Name/Arity]),
    forall(clause(Module:Head, Body), print_clause((Head :- Body))).
display_topic(Topic), heading(Topic, Heading) =>
    session_problem(Problem),
    format('~n[~w]~n', [Heading]),
    forall(listed(Topic, Problem, Clause), print_clause(Clause)).
display_topic(Topic) =>
    domain_error(topic_of_show, Topic).

is_shown(Rule) :-
    rule_clause(Rule, _).

print_rules([], _, _).
print_rules([Rule|Rules], Number, Rows0) :-
    (   is_shown(Rule)
    ->  Rows0 = [rule{clause: Clause, pos: Pos, neg: Neg}|Rows],
        format('[Rule ~d] [Pos cover = ~d Neg cover = ~d]~n', [Number, Pos, Neg]),
        print_clause(Clause),
        nl
    ;   Rows = Rows0
    ),
    Next is Number + 1,
    print_rules(Rules, Next, Rows).

performance(Name, Counts) :-
    (   Counts == [0, 0, 0, 0]
    ->  true
    ;   print_performance(Name, Counts)
    ).

test_setting(Setting, Covered, Others) :-
    findall(Files, session_setting(Setting, Files), Given),
    test_files(Given, noshow, Covered, Total),
    Others is Total - Covered.

set_example(Topic, Example) :-
    (   session_setting(Topic, Files)
    ->  file_examples(Files, Examples),
        member(Example, Examples)
    ;   atom_concat(train_, Type, Topic),
        session_problem(Problem),
        problem_example(Problem, Type, _, Example)
    ).

heading(modes,          modes).
heading(modehs,         modehs).
heading(modebs,         modebs).
heading(determinations, determinations).
heading(pos,            positives).
heading(neg,            negatives).
heading(posleft,        'positives left').
heading(sizes,          sizes).
heading(bottom,         'bottom clause').

listed(modes, Problem, mode(Recall, Mode)) :-
    problem_declaration(Problem, mode(Place, Recall, Mode)),
    \+ ( Place == body, problem_declaration(Problem, mode(head, Recall, Mode)) ).
listed(modehs, Problem, modeh(Recall, Mode)) :-
    problem_declaration(Problem, mode(head, Recall, Mode)).
listed(modebs, Problem, modeb(Recall, Mode)) :-
    problem_declaration(Problem, mode(body, Recall, Mode)).
listed(determinations, Problem, determination(Target, Body)) :-
    problem_declaration(Problem, determination(Target, Body)).
listed(pos, Problem, Example) :-
    problem_example(Problem, pos, _, Example).
listed(neg, Problem, Example) :-
    problem_example(Problem, neg, _, Example).
listed(posleft, Problem, Example) :-
    positives_left(Left),
    bitset_member(Left, Number),
    problem_example(Problem, pos, Number, Example).
listed(sizes, Problem, size(Type, Count)) :-
    member(Type, [neg, pos]),
    problem_size(Problem, Type, Count).
listed(bottom, _, Clause) :-
    recall(bottom, Clause).

%!  test_files(+Files, +Flag, -Covered, -Total) is det.
%
%   See test/4.

test_files(Files, Flag, Covered, Total) :-
    must_be(nonvar, Files),
    file_examples(Files, Examples),
    length(Examples, Total),
    session_problem(Problem),
    session_module(Module),
    depth_bound(Problem, Depth),
    foldl(test_example(Module, Depth, Flag), Examples, 0, Covered).

test_example(Module, Depth, Flag, Example, Count0, Count) :-
    (   predicate_property(Module:Example, defined),
        \+ \+ proving(Example, Example, bounded_solution(Module:Example, Depth))
    ->  Count is Count0 + 1,
        Verdict = covered
    ;   Count = Count0,
        Verdict = 'not covered'
    ),
    (   Flag == show
    ->  format('[~w] ', [Verdict]),
        print_term(Example),
        nl
    ;   true
    ).
