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
%   Leaves a `.qlf` file beside each source file that the library loads,
%   SWI-Prolog's own too, wherever it may write. Those load twice as fast.

precompile :-
    set_prolog_flag(qcompile, auto),
    load_everything,
    forall(( member(Library, [janus, time, thread, yall, aggregate, readutil, apply_macros]),
             exists_source(library(Library))
           ),
           use_module(library(Library), [])).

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
