/** <module> Loads all Prolog source and runs check/0, for `make lint`
*/
:- use_module(library(check), [check/0]).
:- use_module(library(filesex), [directory_member/3]).

main :-
    absolute_file_name(library(prolog_mr), Main, [file_type(prolog), access(read)]),
    file_directory_name(Main, Library),
    forall(( directory_member(Library, File, [recursive(true), extensions([pl])]),
             \+ needs_aleph(File)
           ),
           use_module(File, [])),
    check.

% Loading this file hooks a loaded Aleph, and is an error without one.
needs_aleph(File) :-
    sub_atom(File, _, _, 0, '/prolog_mr/aleph.pl').
