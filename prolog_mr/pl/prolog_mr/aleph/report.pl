:- module(prolog_mr_aleph_report,
          [ test_files/6                % +Aleph, :Original, +Files, +Flag, -Covered, -Total
          ]).
:- use_module(library(apply), [foldl/4, maplist/2]).
:- use_module(dialect, [aleph_goal/3]).
:- set_prolog_flag(optimise, true).

:- meta_predicate
    test_files(+, 0, +, +, -, -).

/** <module> The counts behind Aleph's confusion matrices

Aleph keeps these counts in the database, which takes longer than the proofs.
*/

%!  test_files(+Aleph, :Original, +Files, +Flag, -Covered, -Total) is semidet.
%
%   The background proves Covered of the Total terms in Files, one file or a list.
%   Original does the job if there is anything to print.

test_files(Aleph, Original, Files, Flag, Covered, Total) :-
    (   is_list(Files)
    ->  Paths = Files
    ;   Paths = [Files]
    ),
    (   Flag == noshow,
        Paths \== [],
        maplist(exists_file, Paths)
    ->  aleph_goal(Aleph, depth_bound_call(Example), Proof),
        foldl(test_file(Example, Proof), Paths, 0-0, Covered-Total)
    ;   call(Original)
    ).

test_file(Example, Proof, Path, Counts0, Counts) :-
    setup_call_cleanup(
        open(Path, read, Stream),
        test_terms(Stream, Example, Proof, Counts0, Counts),
        close(Stream)).

test_terms(Stream, Example, Proof, Covered0-Total0, Counts) :-
    read(Stream, Term),
    (   Term = end_of_file
    ->  Counts = Covered0-Total0
    ;   (   \+ ( Example = Term, Proof )
        ->  Covered = Covered0
        ;   Covered is Covered0 + 1
        ),
        Total is Total0 + 1,
        test_terms(Stream, Example, Proof, Covered-Total, Counts)
    ).
