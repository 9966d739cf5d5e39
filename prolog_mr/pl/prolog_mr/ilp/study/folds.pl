:- module(prolog_mr_folds,
          [ with_splits/5               % +Problem, +Folds, +Options, -Splits, :Goal
          ]).
:- use_module(library(apply), [foldl/4, foldl/5, maplist/3, maplist/4]).
:- use_module(library(error), [must_be/2, type_error/2]).
:- use_module(library(option), [option/3]).
:- use_module(library(pairs), [group_pairs_by_key/2]).
:- use_module('../coverage/bitset', [list_bitset/2, range_bitset/3]).
:- use_module('../problem/problem',
              [add_examples/3, drop_examples/2, problem_set/3, problem_size/3]).
:- use_module(assessment, [test_examples/2]).

:- meta_predicate with_splits(+, +, +, -, 0).

/** <module> Dividing the examples into those to learn from and those to test on

A fold is a pair of sets over one table of examples, so all folds share what the
coverage engine remembers. Each is learned as if the others, in their order in
the table, were the whole problem.
*/

%!  with_splits(+Problem, +Folds, +Options, -Splits:list(pair), :Goal) is semidet.
%
%   Run Goal once, while Splits has a Training-Test for each fold, both in the
%   form examples(PosType-NegType, PosSet, NegSet). Folds is as in
%   cross_validate/4, or `none` for the problem's own training and test examples.

with_splits(Problem, none, _, Splits, Goal) =>
    maplist(problem_set(Problem), [pos, neg], [Pos, Neg]),
    test_examples(Problem, Test),
    Splits = [examples(pos-neg, Pos, Neg)-Test],
    once(Goal).
with_splits(Problem, Count, Options, Splits, Goal), integer(Count) =>
    problem_size(Problem, pos, Positives),
    problem_size(Problem, neg, Negatives),
    must_be_folds(Count, Positives),
    option(seed(Seed), Options, 0),
    must_be(integer, Seed),
    deal(Seed-pos, Positives, Count, 0, PosSets),
    deal(Seed-neg, Negatives, Count, Positives, NegSets),
    splits(pos-neg, PosSets, NegSets, Splits),
    once(Goal).
with_splits(Problem, Files, _, Splits, Goal), is_list(Files) =>
    length(Files, Count),
    must_be_folds(Count, inf),
    flag(prolog_mr_fold_tables, Table, Table + 1),
    atom_concat(fold_pos_, Table, PosType),
    atom_concat(fold_neg_, Table, NegType),
    call_cleanup(
        ( maplist(read_fold(Problem, PosType-NegType), Files, PosSets, NegSets),
          splits(PosType-NegType, PosSets, NegSets, Splits),
          once(Goal)
        ),
        ( drop_examples(Problem, PosType),
          drop_examples(Problem, NegType)
        )).
with_splits(_, Folds, _, _, _) =>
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

splits(Types, PosSets, NegSets, Splits) :-
    foldl(union, PosSets, 0, AllPos),
    foldl(union, NegSets, 0, AllNeg),
    maplist(split(examples(Types, AllPos, AllNeg)), PosSets, NegSets, Splits).

union(Set, Union0, Union) :-
    Union is Union0 \/ Set.

split(examples(Types, AllPos, AllNeg), Pos, Neg,
      examples(Types, TrainPos, TrainNeg)-examples(Types, Pos, Neg)) :-
    TrainPos is AllPos xor Pos,
    TrainNeg is AllNeg xor Neg.

:- multifile prolog:error_message//1.

prolog:error_message(ilp(fold_count(Count, Most))) -->
    (   { Count < 2 }
    ->  [ 'Cross-validation needs at least 2 folds, not ~d'-[Count] ]
    ;   [ 'Cannot make ~d folds of ~d positive examples'-[Count, Most] ]
    ).
