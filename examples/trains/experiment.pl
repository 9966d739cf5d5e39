% A script for Aleph, in which only the line that loads Aleph has changed.
%
%     swipl examples/trains/experiment.pl

:- use_module(library(prolog_mr/induce)).       % was: :- consult(aleph).
:- initialization(main, main).

main :-
    source_file(main, Script),
    file_directory_name(Script, Folder),
    directory_file_path(Folder, trains, Stem),
    read_all(Stem),
    set(minpos, 2),
    induce,
    write_rules('theory.pl').
