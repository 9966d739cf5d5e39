:- module(prolog_mr_aleph_folds,
          [ write_folds/6,              % +Stem, +Settings, +Count, +Seed, +Directory, -Folds
            run_fold/6                  % +Where, +Stem, +Settings, +Options, +Fold, -Result
          ]).
:- use_module(library(apply), [foldl/5, maplist/3]).
:- use_module(library(lists), [append/3]).
:- use_module(library(prolog_wrap), [wrap_predicate/4]).
:- use_module('../aleph/dialect', [aleph_call/2]).
:- use_module('../ilp/coverage/bitset', [bitset_member/2]).
:- use_module('../ilp/problem/problem',
              [load_problem/3, problem_example/4, text_setting/2, unload_problem/1]).
:- use_module('../ilp/problem/source', [main_file/2]).
:- use_module('../ilp/study/folds', [with_splits/5]).
:- use_module(aleph_command, [induced/6]).

/** <module> The command `prolog-mr aleph --folds`

The folds are those that the learner makes. A fold is [Training, Test, PosSet,
NegSet]: two lists [PosFile, NegFile], and the numbers of the examples held out.
*/

:- public held_out/3.

%!  write_folds(+Stem, +Settings:list(pair), +Count, +Seed, +Directory, -Folds) is det.

write_folds(Stem, Texts, Count, Seed, Directory, Folds) :-
    maplist(text_setting, Texts, Settings),
    setup_call_cleanup(
        load_problem(Stem, Problem, Settings),
        with_splits(Problem, Count, [seed(Seed)], Splits,
                    foldl(write_fold(Problem, Directory), Splits, Folds, 1, _)),
        unload_problem(Problem)).

write_fold(Problem, Directory, Training-Test, [TrainingFiles, TestFiles, Pos, Neg], N, Next) :-
    Next is N + 1,
    Test = examples(_, Pos, Neg),
    write_examples(Problem, [Directory, /, train, N], Training, TrainingFiles),
    write_examples(Problem, [Directory, /, test, N], Test, TestFiles).

write_examples(Problem, Parts, examples(_, Pos, Neg), [PosFile, NegFile]) :-
    atomic_list_concat(Parts, Stem),
    file_name_extension(Stem, f, PosFile),
    file_name_extension(Stem, n, NegFile),
    write_set(Problem, pos, Pos, PosFile),
    write_set(Problem, neg, Neg, NegFile).

write_set(Problem, Type, Set, File) :-
    setup_call_cleanup(
        open(File, write, Stream, [encoding(utf8), bom(true)]),
        forall(( bitset_member(Set, N), problem_example(Problem, Type, N, Example) ),
               format(Stream, '~k .~n', [Example])),
        close(Stream)).

%!  run_fold(+Where, +Stem, +Settings, +Options, +Fold, -Result:list) is det.
%
%   Run Aleph as run_aleph/5 does, without the examples that Fold holds out, in a
%   process that does nothing else. Result is [Clauses, Uncovered, Training, Test]:
%   two counts, and two lists [TP, FP, FN, TN].

run_fold(Where, Stem, Given, Options, [Training, Test, Pos, Neg],
         [Count, Uncovered, TrainingCounts, TestCounts]) :-
    main_file(Stem, File),
    (   file_name_extension(_, b, File)
    ->  Training = [PosFile, NegFile],
        append(Given, [train_pos-PosFile, train_neg-NegFile], Settings)
    ;   wrap_predicate(system:term_expansion(Term, Expanded), prolog_mr_folds, Original,
                       (   prolog_mr_aleph_folds:held_out(Term, Pos, Neg)
                       ->  Expanded = []
                       ;   Original
                       )),
        Settings = Given
    ),
    asserta(user:message_hook(_, warning, _)),          % write_folds/6 has given them once.
    induced(Where, Stem, Settings, Options, Aleph, outcome(Status, Clauses, Uncovered, _)),
    (   Status == interrupted
    ->  throw(prolog_mr(interrupted))
    ;   length(Clauses, Count),
        maplist(counts(Aleph), [Training, Test], [TrainingCounts, TestCounts])
    ).

%   The one-file form has no example files to replace, so its examples are counted
%   as they are read, and those held out never reach Aleph's term expansion.

held_out(Term, Pos, Neg) :-
    (   Term = (:- Directive)
    ->  nb_setval(prolog_mr_last_directive, Directive),
        fail
    ;   nb_current(prolog_mr_last_directive, Section),
        memberchk(Section-Set, [begin_in_pos-Pos, begin_in_neg-Neg]),
        flag(Section, Before, Before + 1),
        getbit(Set, Before + 1) =:= 1
    ).

counts(Aleph, [PosFile, NegFile], [TP, FP, FN, TN]) :-
    aleph_call(Aleph, test(PosFile, noshow, TP, Positives)),
    aleph_call(Aleph, test(NegFile, noshow, FP, Negatives)),
    FN is Positives - TP,
    TN is Negatives - FP.
