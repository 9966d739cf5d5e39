:- module(prolog_mr_assessment,
          [ assess/4,                   % +Task, +Learned, +Test, -Report
            predictions/4               % +Module, +Clauses, +Examples-Depth, -Booleans
          ]).
:- use_module(library(apply), [foldl/4, maplist/3]).
:- use_module(library(lists), [append/3]).
:- use_module(coverage/bitset, [list_bitset/2]).
:- use_module(coverage/engine, [clause_cover/7]).
:- use_module(coverage/plain, [clause_literals/3, proving/3]).
:- use_module(covering, [admitted_clauses/3]).
:- use_module(saturation, [bounded_solution/2]).
:- use_module(task, [ task_engine/2, task_module/2, task_neg/2, task_pos/2, task_pure/2,
                      task_types/2 ]).
:- use_module(theory, [target_background/2, with_theory/3]).

/** <module> How well a learned theory does
*/

%!  assess(+Task, +Learned, +Test, -Report:dict) is det.
%
%   Test is `none` or examples(PosType-NegType, PosSet, NegSet). Report has
%
%     - rules: rule{clause, pos, neg} for each clause, with its training cover
%     - train, test: confusion{tp, fp, fn, tn}, or `none`
%     - clauses_built: the number of clauses that the searches built

assess(Task, learned(Rules, Built, _), Test,
       report{rules: Rows, train: Train, test: Tested, clauses_built: Built}) :-
    task_types(Task, Types),
    task_pos(Task, Pos),
    task_neg(Task, Neg),
    Training = examples(Types, Pos, Neg),
    admitted_clauses(Task, Rules, Clauses),
    Goal = ( maplist(rule_row(Task, Training), Rules, Rows),
             confusion(Training, Task, Clauses, Train),
             confusion(Test, Task, Clauses, Tested)
           ),
    (   task_pure(Task, true)
    ->  call(Goal)
    ;   task_module(Task, Module),
        with_theory(Module, Clauses, Goal)
    ).

rule_row(Task, examples(PosType-NegType, Pos, Neg), Rule, rule{clause: Clause, pos: P, neg: N}) :-
    arg(1, Rule, Clause),
    clause_literals(Clause, Head, Literals),
    cover(Task, PosType, Head, Literals, Pos, CoveredPos),
    cover(Task, NegType, Head, Literals, Neg, CoveredNeg),
    P is popcount(CoveredPos),
    N is popcount(CoveredNeg).

cover(Task, Type, Head, Literals, Candidates, Covered) :-
    (   Literals == [],
        ground(Head)
    ->  task_module(Task, Module),
        findall(N, Module:example(N, Type, Head), Ns),
        list_bitset(Ns, Equal),
        Covered is Candidates /\ Equal
    ;   task_engine(Task, Engine),
        clause_cover(Engine, Type, Head, Literals, Candidates, inf, Covered)
    ).

confusion(none, _, _, none).
confusion(examples(PosType-NegType, Pos, Neg), Task, Clauses,
          confusion{tp: TP, fp: FP, fn: FN, tn: TN}) :-
    ways(Task, Clauses, Ways),
    foldl(unproved(Task, PosType), Ways, Pos, Missed),
    foldl(unproved(Task, NegType), Ways, Neg, Rejected),
    FN is popcount(Missed),
    TN is popcount(Rejected),
    TP is popcount(Pos) - FN,
    FP is popcount(Neg) - TN.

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

unproved(Task, Type, Head-Literals, Left0, Left) :-
    cover(Task, Type, Head, Literals, Left0, Covered),
    Left is Left0 /\ \Covered.

%!  predictions(+Module, +Clauses, +Examples:pair, -Booleans:list) is det.
%
%   Examples is List-Depth. Each of Booleans tells whether Clauses and the
%   background in Module prove that example within Depth.

predictions(Module, Clauses, Examples-Depth, Booleans) :-
    with_theory(Module, Clauses, maplist(prediction(Module, Clauses, Depth), Examples, Booleans)).

prediction(Module, Clauses, Depth, Example, Boolean) :-
    (   (   \+ \+ Module:'$target'(Example, _)
        ->  \+ \+ proving(Example, Example, bounded_solution(Module:Example, Depth))
        ;   \+ \+ memberchk(Example, Clauses)
        ->  true
        ;   functor(Example, Name, Arity),
            throw(error(ilp(not_a_target(Name/Arity)), _))
        )
    ->  Boolean = true
    ;   Boolean = false
    ).

:- multifile prolog:error_message//1.

prolog:error_message(ilp(not_a_target(Indicator))) -->
    [ '~q is not the predicate that this problem is about'-[Indicator] ].
