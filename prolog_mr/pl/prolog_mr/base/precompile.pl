:- module(prolog_mr_precompile,
          [ load_everything/0,
            precompile/0
          ]).
:- use_module(swi, []).                  % First, as it expands what is loaded after it.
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
    forall(( start_up_library(Library),
             exists_source(library(Library), File),
             file_directory_name(File, Directory),
             access_file(Directory, write)
           ),
           qcompile(library(Library), [imports([])])).

% The flag does not reach SWI-Prolog's own files. These are the ones that we and Janus always load.
start_up_library(Library) :-
    member(Library, [ aggregate, apply, apply_macros, assoc, debug, dialect/swi/syspred_options,
                      error, hash_stream, heaps, lists, occurs, option, pairs, predicate_options,
                      process, shlib, terms, unix, yall
                    ]).

%!  load_everything is det.
%
%   Loads every file but library(prolog_mr/aleph), which needs an Aleph.

load_everything :-
    module_property(prolog_mr_precompile, file(Here)),
    absolute_file_name('../..', Library, [relative_to(Here), file_type(directory)]),
    forall(( directory_member(Library, File, [recursive(true), extensions([pl])]),
             \+ sub_atom(File, _, _, 0, '/prolog_mr/aleph.pl'),
             file_name_extension(Base, _, File)
           ),
           use_module(Base, [])).
