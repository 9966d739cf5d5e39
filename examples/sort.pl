% The lines of some files in order, with their duplicates. The shuffle does the sorting.
%
%     swipl examples/sort.pl FILE...

:- use_module(library(prolog_mr)).
:- initialization(main, main).

occurrence(Line, Line-seen).

main(Files) :-
    map_reduce_by_key(occurrence, length, lines(Files), Sorted),
    forall(( member(Line-Count, Sorted), between(1, Count, _) ), writeln(Line)).
