:- module(prolog_mr_assessment,
          [ learn_rules/3,              % +Task, +Options, -Learned
            assess/4,                   % +Task, +Learned, +Test, -Report
            confusion_dict/2,           % +Counts, -Confusion
            test_examples/2             % +Problem, -Test
          ]).
:- use_module(library(apply), [foldl/4, foldl/5, maplist/3, maplist/4, partition/4]).
:- use_module(library(assoc), [get_assoc/3, ord_list_to_assoc/2]).
:- use_module(library(lists), [append/3, clumped/2, member/2]).
:- use_module(library(option), [option/2]).
:- use_module(library(pairs), [pairs_keys/2, pairs_values/2]).
:- use_module('../coverage/bitset', [list_bitset/2]).
:- use_module('../coverage/engine', [clause_cover/7, not_covered/5]).
:- use_module('../coverage/plain', [clause_literals/3]).
:- use_module('../learn/covering', [learn_task/3, rule_clause/2]).
:- use_module('../learn/task', [ task_engine/2, task_module/2, task_neg/2, task_pos/2,
                                 task_pure/2, task_setting/3, task_types/2 ]).
:- use_module('../problem/problem', [problem_set/3]).
:- use_module('../problem/theory', [target_background/2, with_theory/3]).

/** <module> How well a learned theory does
*/

%!  learn_rules(+Task, +Options, -Learned) is det.
%
%   As learn_task/3, but under strategy(features) the features are the rules.

learn_rules(Task, Options, learned(Rules, Built, Status)) :-
    learn_task(Task, Options, learned(Found, Built, Status)),
    (   option(strategy(features), Options)
    ->  findall(rule(Clause), member(feature(_, Clause), Found), Rules)
    ;   Rules = Found
    ).

%!  assess(+Task, +Learned, +Test, -Report:dict) is det.
%
%   Test is `none` or examples(PosType-NegType, PosSet, NegSet). Report has
%
%     - rules: rule{clause, pos, neg} for each clause, with its training cover
%     - train, test: see confusion_dict/2, or `none`
%     - uncovered: the number of training positives that no rule covers. A seed
%       that the theory only lists as a fact is one of them.
%     - clauses_built: the number of clauses that the searches built
%     - complete: `false` if the learner was stopped before its end

assess(Task, learned(Rules, Built, Status), Test,
       report{rules: Rows, train: Train, test: Tested, uncovered: Uncovered,
              clauses_built: Built, complete: Complete}) :-
    (   Status == complete
    ->  Complete = true
    ;   Complete = false
    ),
    task_types(Task, Types),
    task_pos(Task, Pos),
    task_neg(Task, Neg),
    Training = examples(Types, Pos, Neg),
    maplist(rule_clause, Rules, Clauses),
    Goal = ( rule_rows(Task, Training, Rules, Rows, Uncovered),
             confusion(Training, Task, Clauses, Train),
             confusion(Test, Task, Clauses, Tested)
           ),
    (   task_pure(Task, true)
    ->  call(Goal)
    ;   task_module(Task, Module),
        with_theory(Module, Clauses, Goal)
    ).

rule_rows(Task, examples(PosType-NegType, Pos, Neg), Rules, Rows, Uncovered) :-
    findall(Fact, member(fact(Fact), Rules), Facts),
    maplist(fact_counts(Task, Facts), [PosType, NegType], [Pos, Neg], [PosCounts, NegCounts]),
    foldl(rule_row(Task, side(PosType, Pos, PosCounts), side(NegType, Neg, NegCounts)),
          Rules, Rows, Pos, Left),
    (   task_setting(Task, abduce, true)        % Its rules prove examples through the background.
    ->  ways(Task, [], Ways),
        unproved(Task, Ways, PosType, Left, Missed),
        listed(Task, Facts, PosType, Left, Listed),
        Uncovered is popcount(Missed \/ Listed)
    ;   Uncovered is popcount(Left)
    ).

rule_row(Task, Positive, Negative, Rule, rule{clause: Clause, pos: P, neg: N}, Left0, Left) :-
    rule_clause(Rule, Clause),
    covered_count(Rule, Task, Positive, P, Generalised),
    covered_count(Rule, Task, Negative, N, _),
    Left is Left0 /\ \Generalised.

covered_count(fact(Fact), _, side(_, _, Counts), Count, 0) :-
    (   get_assoc(Fact, Counts, Found)
    ->  Count = Found
    ;   Count = 0
    ).
covered_count(rule(Clause), Task, side(Type, Candidates, _), Count, Covered) :-
    clause_literals(Clause, Head, Literals),
    task_engine(Task, Engine),
    clause_cover(Engine, Type, Head, Literals, Candidates, inf, Covered),
    Count is popcount(Covered).

fact_counts(Task, Facts, Type, Candidates, Counts) :-
    fact_matches(Task, Facts, Type, Candidates, Matches),
    pairs_keys(Matches, Matched),
    msort(Matched, Sorted),
    clumped(Sorted, Pairs),
    ord_list_to_assoc(Pairs, Counts).

%   Matches has Fact-N for each of the ground Facts that is candidate N. A noisy
%   problem has many such facts, so one pass over the examples serves them all.

fact_matches(_, [], _, _, Matches) =>
    Matches = [].
fact_matches(Task, Facts, Type, Candidates, Matches) =>
    task_module(Task, Module),
    trie_new(Known),
    forall(member(Fact, Facts), ignore(trie_insert(Known, Fact))),
    findall(Example-N,
            (   Module:example(N, Type, Example),
                trie_gen(Known, Example),
                getbit(Candidates, N) =:= 1
            ),
            Matches),
    trie_destroy(Known).

confusion(none, _, _, none).
confusion(examples(PosType-NegType, Pos, Neg), Task, Clauses, Confusion) :-
    ways(Task, Clauses, Ways),
    unproved(Task, Ways, PosType, Pos, Missed),
    unproved(Task, Ways, NegType, Neg, Rejected),
    FN is popcount(Missed),
    TN is popcount(Rejected),
    TP is popcount(Pos) - FN,
    FP is popcount(Neg) - TN,
    confusion_dict([TP, FP, FN, TN], Confusion).

%!  confusion_dict(+Counts:list, -Confusion:dict) is det.
%
%   Confusion has the Counts [TP, FP, FN, TN], and the shares that follow from
%   them. A share of nothing is 0.

confusion_dict([TP, FP, FN, TN],
               confusion{tp: TP, fp: FP, fn: FN, tn: TN, accuracy: Accuracy,
                         precision: Precision, recall: Recall, f1: F1}) :-
    maplist(share, [ (TP + TN)/(TP + FP + FN + TN), TP/(TP + FP), TP/(TP + FN),
                     (2*TP)/(2*TP + FP + FN) ],
            [Accuracy, Precision, Recall, F1]).

share(Part/Whole, Share) :-
    Share is float(Part) / max(1, Whole).

%!  test_examples(+Problem, -Test) is det.
%
%   Test stands for the problem's own test examples in assess/4.

test_examples(Problem, Test) :-
    problem_set(Problem, test_pos, Pos),
    problem_set(Problem, test_neg, Neg),
    (   Pos-Neg == 0-0
    ->  Test = none
    ;   Test = examples(test_pos-test_neg, Pos, Neg)
    ).

%   The ways to prove an example, as Head-Literals. Where clauses can call each
%   other, the one way is to call the target.

ways(Task, Clauses, Ways) :-
    task_module(Task, Module),
    (   task_pure(Task, true)
    ->  target_background(Module, Background),
        append(Background, Clauses, All),
        maplist(called_clause, All, Ways)
    ;   findall(Head-[Head], Module:'$target'(Head, _), Ways)
    ).

%   A call to the target puts even a single literal on the second level.

called_clause(Clause, Head-Literals) :-
    clause_literals(Clause, Head, Body),
    (   Body = [Only]
    ->  Literals = [true, Only]
    ;   Literals = Body
    ).

unproved(Task, Ways, Type, Candidates, Left) :-
    partition(ground_fact, Ways, Plain, Others),
    pairs_keys(Plain, Facts),
    listed(Task, Facts, Type, Candidates, Listed),
    Open is Candidates /\ \Listed,
    task_engine(Task, Engine),
    foldl(not_covered(Engine, Type), Others, Open, Left).

listed(Task, Facts, Type, Candidates, Listed) :-
    fact_matches(Task, Facts, Type, Candidates, Matches),
    pairs_values(Matches, Ns),
    list_bitset(Ns, Listed).

ground_fact(Head-[]) :-
    ground(Head).
