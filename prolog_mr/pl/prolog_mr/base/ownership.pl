:- module(prolog_mr_ownership,
          [ library_directory/1,        % -Directory
            user_module/1,              % ?Module
            our_module/1,               % +Module
            own_predicate/2,            % +Module, ?Head
            installed_file/1,           % +Path
            system_key/1,               % +Key
            user_clause/2               % +Head, -Reference
          ]).
:- use_module(swi, [bookkeeping_name/1, module_predicate/1, predicate_attribute/3]).

/** <module> Which code and state is the user's, and which is ours or SWI-Prolog's
*/

%!  library_directory(-Directory:atom) is det.
%
%   Directory holds library(prolog_mr). A directive could not tell: in a
%   `.qlf` file it sees the load context of whichever file loads this one.

library_directory(Directory) :-
    module_property(prolog_mr_ownership, file(File)),
    atom_concat(Directory, '/prolog_mr/base/ownership.pl', File).

%!  user_module(?Module:atom) is nondet.
%
%   Module holds code of the user's, which other ranks get from the caller.

user_module(Module) :-
    (   var(Module)
    ->  current_module(Module)
    ;   true
    ),
    module_property(Module, class(Class)),
    memberchk(Class, [user, test, temporary]),
    \+ memberchk(Module, [prolog, janus]),
    \+ our_module(Module).

%!  our_module(+Module:atom) is semidet.

our_module(Module) :-
    sub_atom(Module, 0, _, _, prolog_mr),
    module_property(Module, file(_)).

%!  own_predicate(+Module:atom, ?Head) is nondet.
%
%   Module defines Head itself, neither for a library nor as a hook into
%   loading or messages.

own_predicate(Module, Head) :-
    module_predicate(Module:Head),
    \+ predicate_attribute(Module:Head, imported, _),
    predicate_attribute(Module:Head, defined, 1),
    functor(Head, Name, _),
    \+ system_hook(Module, Name, Head),
    (   predicate_property(Module:Head, file(File)),
        installed_file(File)
    ->  once(( predicate_attribute(Module:Head, multifile, 1), user_clause(Module:Head, _) ))
    ;   true
    ).

%!  installed_file(+Path:atom) is semidet.
%
%   Path belongs to SWI-Prolog or to us.

installed_file(Path) :-
    (   current_prolog_flag(home, Directory)
    ;   library_directory(Directory)
    ),
    atom_concat(Directory, /, Prefix),
    sub_atom(Path, 0, _, _, Prefix),
    !.

system_hook(_, Name, _) :-
    bookkeeping_name(Name).
system_hook(user, Name, Head) :-
    Name \== portray,
    predicate_attribute(user:Head, multifile, 1),
    memberchk(Name, [ exception, expand_answer, expand_query, file_search_path, goal_expansion,
                      library_directory, message_hook, message_property, prolog_file_type,
                      prolog_list_goal, prolog_load_file, resource, term_expansion,
                      thread_message_hook
                    ]).

%!  system_key(+Key) is semidet.
%
%   Key names a global variable, flag or record of ours or of the system's.

system_key(Key) :-
    atom(Key),
    (   sub_atom(Key, 0, _, _, $)
    ->  true
    ;   sub_atom(Key, 0, _, _, prolog_mr)
    ).

%!  user_clause(+Head, -Reference) is nondet.
%
%   Reference is a clause of Head that no library contributed.

user_clause(Head, Reference) :-
    (   predicate_attribute(Head, multifile, 1)
    ->  nth_clause(Head, _, Reference),
        \+ ( clause_property(Reference, file(File)), installed_file(File) )
    ;   nth_clause(Head, _, Reference)
    ).
