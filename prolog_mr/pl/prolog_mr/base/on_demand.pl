:- module(prolog_mr_on_demand,
          [ load_own_module/1           % +Module
          ]).
:- use_module(library(lists), [member/2]).
:- use_module(process, [this_rank/1]).
:- use_module(ownership, [library_directory/1]).
:- use_module(swi, [predicate_attribute/3]).

/** <module> Our own modules, on a rank that has not loaded them yet

Tasks and readers name modules that the caller loaded on demand. Another
rank loads such a module, from its own installation, when it is first called.
*/

:- multifile user:exception/3.
:- dynamic user:exception/3.

user:exception(undefined_predicate, Module:Name/Arity, retry) :-
    sub_atom(Module, 0, _, _, prolog_mr_),
    \+ this_rank(0),
    load_own_module(Module),
    functor(Head, Name, Arity),
    predicate_attribute(Module:Head, defined, 1).

%!  load_own_module(+Module:atom) is semidet.
%
%   If another thread is loading the file, use_module/2 waits for it.

load_own_module(Module) :-
    (   module_property(Module, file(File))
    ->  use_module(File, [])
    ;   library_directory(Directory),
        findall(Source, source_below(Directory, Source), Sources),
        (   member(File, Sources),
            named_after(Module, File)
        ;   member(File, Sources)
        ),
        declares(File, Module)
    ->  file_name_extension(Base, _, File),
        use_module(Base, [])
    ).

source_below(Directory, File) :-
    directory_files(Directory, Entries),
    member(Entry, Entries),
    \+ sub_atom(Entry, 0, _, _, '.'),
    atomic_list_concat([Directory, Entry], /, Path),
    (   file_name_extension(_, pl, Entry)
    ->  File = Path
    ;   exists_directory(Path),
        source_below(Path, File)
    ).

named_after(Module, File) :-
    file_base_name(File, Name),
    file_name_extension(Base, _, Name),
    sub_atom(Module, _, _, _, Base).

declares(File, Module) :-
    setup_call_cleanup(open(File, read, In),
                       read_term(In, First, [syntax_errors(quiet)]),
                       close(In)),
    subsumes_term((:- module(Module, _)), First).
