:- module(prolog_mr_folds,
          [ validate/4                  % +Problem, +Folds, -Report, +Options
          ]).
:- use_module(library(apply), [foldl/4, foldl/5, maplist/3, maplist/4]).
:- use_module(library(error), [must_be/2, type_error/2]).
:- use_module(library(lists), [append/2, append/3]).
:- use_module(library(option), [option/2, option/3]).
:- use_module(library(pairs), [group_pairs_by_key/2]).
:- use_module('../../../prolog_mr', [communicator_property/2, map_reduce_maplist/4]).
:- use_module(assessment, [assess/4]).
:- use_module('../coverage/bitset', [list_bitset/2, range_bitset/3]).
:- use_module('../coverage/engine', [engine_needs/2, refresh_engine/1]).
:- use_module(covering, [job_options/2, learn_task/3]).
:- use_module('../problem/problem', [add_examples/3, drop_examples/2, problem_size/3]).
:- use_module(task, [new_task/4, task_engine/2, task_pure/2]).
:- autoload('../../job/checkpoint', [checkpoint_append/2, with_checkpoint/5]).
:- autoload(identity, [task_identity/2]).

/** <module> Cross-validation

A fold is a pair of sets over one table of examples, so all folds share what the
coverage engine remembers. Each is learned as if the others, in their order in
the table, were the whole problem.
*/

:- public fold_report/2.

%!  validate(+Problem, +Folds, -Report:dict, +Options) is det.
%
%   See cross_validate/4.

validate(Problem, Count, Report, Options), integer(Count) =>
    problem_size(Problem, pos, Positives),
    problem_size(Problem, neg, Negatives),
    must_be_folds(Count, Positives),
    option(seed(Seed), Options, 0),
    must_be(integer, Seed),
    deal(Seed-pos, Positives, Count, 0, PosSets),
    deal(Seed-neg, Negatives, Count, Positives, NegSets),
    run_folds(Problem, pos-neg, PosSets, NegSets, Report, Options).
validate(Problem, Files, Report, Options), is_list(Files) =>
    length(Files, Count),
    must_be_folds(Count, inf),
    flag(prolog_mr_fold_tables, Table, Table + 1),
    atom_concat(fold_pos_, Table, PosType),
    atom_concat(fold_neg_, Table, NegType),
    call_cleanup(
        ( maplist(read_fold(Problem, PosType-NegType), Files, PosSets, NegSets),
          run_folds(Problem, PosType-NegType, PosSets, NegSets, Report, Options)
        ),
        ( drop_examples(Problem, PosType),
          drop_examples(Problem, NegType)
        )).
validate(_, Folds, _, _) =>
    type_error(folds, Folds).

must_be_folds(Count, Most) :-
    (   Count >= 2,
        Count =< Most
    ->  true
    ;   throw(error(ilp(fold_count(Count, Most)), _))
    ).

%   Shuffle by a hash, which leaves the session's random state alone, and deal
%   from the fold at which the previous class stopped.

deal(Seed, Size, Count, Offset, Sets) :-
    findall(Hash-N, ( between(1, Size, N), variant_sha1(Seed-N, Hash) ), Hashed),
    keysort(Hashed, Shuffled),
    foldl(to_fold(Count), Shuffled, Dealt, Offset, _),
    keysort(Dealt, Sorted),
    group_pairs_by_key(Sorted, Groups),
    findall(Set,
            ( between(1, Count, Fold),
              ( memberchk(Fold-Ns, Groups) -> list_bitset(Ns, Set) ; Set = 0 )
            ),
            Sets).

to_fold(Count, _-N, Fold-N, Place, Next) :-
    Fold is Place mod Count + 1,
    Next is Place + 1.

read_fold(Problem, PosType-NegType, Fold, Pos, Neg) :-
    (   Fold = PosFile-NegFile
    ->  read_set(Problem, PosType, [PosFile], Pos),
        read_set(Problem, NegType, [NegFile], Neg)
    ;   atom_concat(Fold, '.f', PosFile),
        atom_concat(Fold, '.n', NegFile),
        read_set(Problem, PosType, [PosFile], Pos),
        findall(NegFile, exists_file(NegFile), NegFiles),
        read_set(Problem, NegType, NegFiles, Neg)
    ).

read_set(Problem, Type, Files, Set) :-
    problem_size(Problem, Type, Before),
    add_examples(Problem, Type, Files),
    problem_size(Problem, Type, Last),
    First is Before + 1,
    range_bitset(First, Last, Set).

run_folds(Problem, Types, PosSets, NegSets, report{folds: Reports, test: Total}, Options) :-
    foldl(union, PosSets, 0, AllPos),
    foldl(union, NegSets, 0, AllNeg),
    job_options(Options, JobOptions),
    maplist(fold(Problem, examples(Types, AllPos, AllNeg), JobOptions), PosSets, NegSets, Folds),
    (   option(checkpoint(Directory), Options)
    ->  new_task(Problem, examples(Types, AllPos, AllNeg), JobOptions, Whole),
        task_identity(Whole, Identity),
        with_checkpoint(Directory, [folds-(PosSets-NegSets)|Identity], Journal, Saved,
                        resume(Folds, Saved, Journal, JobOptions, Reports))
    ;   fold_reports(Folds, JobOptions, Reports)
    ),
    foldl(add_test, Reports, confusion{tp: 0, fp: 0, fn: 0, tn: 0}, Total).

union(Set, Union0, Union) :-
    Union is Union0 \/ Set.

fold(Problem, examples(Types, AllPos, AllNeg), JobOptions, Pos, Neg,
     fold(Task, examples(Types, Pos, Neg))) :-
    TrainPos is AllPos xor Pos,
    TrainNeg is AllNeg xor Neg,
    new_task(Problem, examples(Types, TrainPos, TrainNeg), JobOptions, Task).

%   With a checkpoint, folds run in waves of one for each worker.

resume(Folds, Saved, Journal, JobOptions, Reports) :-
    append(Saved, Done),
    length(Done, Count),
    length(Skipped, Count),
    append(Skipped, Left, Folds),
    option(communicator(Name), JobOptions, default),
    communicator_property(Name, workers(Workers)),
    waves(Left, Workers, Journal, JobOptions, New),
    append(Done, New, Reports).

waves([], _, _, _, []) :-
    !.
waves(Folds, Workers, Journal, JobOptions, Reports) :-
    length(Folds, Count),
    Size is min(Count, Workers),
    length(Wave, Size),
    append(Wave, Later, Folds),
    fold_reports(Wave, JobOptions, Own),
    checkpoint_append(Journal, Own),
    append(Own, Rest, Reports),
    waves(Later, Workers, Journal, JobOptions, Rest).

%   Folds whose searches have effects, or depend on their theory, take turns.

fold_reports(Folds, JobOptions, Reports) :-
    Folds = [fold(Task, _)|_],
    (   task_pure(Task, true)
    ->  task_engine(Task, Engine),
        engine_needs(Engine, Needs),
        map_reduce_maplist(fold_report, Folds, Reports, [needs(Needs), chunk_size(1)|JobOptions])
    ;   maplist(fold_report, Folds, Reports)
    ).

fold_report(fold(Task, Test), Report) :-
    task_engine(Task, Engine),
    refresh_engine(Engine),
    learn_task(Task, [sequential(true)], Learned),
    (   Learned = learned(_, _, interrupted)
    ->  throw(prolog_mr(interrupted))
    ;   assess(Task, Learned, Test, Report)
    ).

add_test(Report, confusion{tp: TP0, fp: FP0, fn: FN0, tn: TN0},
         confusion{tp: TP, fp: FP, fn: FN, tn: TN}) :-
    get_dict(test, Report, confusion{tp: TP1, fp: FP1, fn: FN1, tn: TN1}),
    maplist(plus, [TP0, FP0, FN0, TN0], [TP1, FP1, FN1, TN1], [TP, FP, FN, TN]).

:- multifile prolog:error_message//1.

prolog:error_message(ilp(fold_count(Count, Most))) -->
    (   { Count < 2 }
    ->  [ 'Cross-validation needs at least 2 folds, not ~d'-[Count] ]
    ;   [ 'Cannot make ~d folds of ~d positive examples'-[Count, Most] ]
    ).
