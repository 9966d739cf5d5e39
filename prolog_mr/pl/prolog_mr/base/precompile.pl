:- module(prolog_mr_precompile,
          [ load_everything/0,
            precompile/0
          ]).
:- use_module(library(filesex), [directory_member/3]).
:- use_module(library(lists), [member/2]).

/** <module> Loading all of the library, to check or to compile it
*/

%!  precompile is det.
%
%   Leaves a `.qlf` file beside each of our source files, and beside the
%   libraries that start-up loads, wherever it may write.

precompile :-
    set_prolog_flag(qcompile, auto),
    load_everything,
    forall(( own_source(Base), lacks_quick_file(Base) ), qcompile(Base, [imports([])])),
    forall(( start_up_library(Library),
             exists_source(library(Library), File),
             file_directory_name(File, Directory),
             access_file(Directory, write)
           ),
           qcompile(library(Library), [imports([])])).

% The flag does not reach a file that is first loaded by reexport/1,2.
lacks_quick_file(Base) :-
    file_name_extension(Base, qlf, File),
    \+ exists_file(File),
    access_file(File, write).

% Nor does it reach SWI-Prolog's own files. These are the ones that we and Janus load.
start_up_library(Library) :-
    member(Library, [ aggregate, apply, apply_macros, assoc, debug, dialect/swi/syspred_options,
                      error, filesex, heaps, lists, nb_set, occurs, option, ordsets, pairs,
                      predicate_options, process, prolog_code, prolog_wrap, record, sha, shlib,
                      solution_sequences, terms, unix, yall
                    ]).

%!  load_everything is det.
%
%   Loads every file but library(prolog_mr/aleph), which needs an Aleph.

load_everything :-
    forall(own_source(Base), use_module(Base, [])).

% base/swi comes first, as it expands what is loaded after it.
own_source(Base) :-
    module_property(prolog_mr_precompile, file(Here)),
    file_directory_name(Here, Folder),
    (   atom_concat(Folder, '/swi', Base)
    ;   absolute_file_name('../..', Library, [relative_to(Here), file_type(directory)]),
        directory_member(Library, File, [recursive(true), extensions([pl])]),
        File \== Here,
        \+ sub_atom(File, _, _, 0, '/prolog_mr/aleph.pl'),
        file_name_extension(Base, _, File)
    ).
