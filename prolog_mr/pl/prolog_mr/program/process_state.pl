:- module(prolog_mr_process_state,
          [ state_part/2,               % +Reach, -Part
            state_version/2,            % +Part, -Version
            saved_state/2,              % +Part, -State
            install_state/2             % +Part, +State
          ]).
:- use_module(library(lists), [member/2]).
:- use_module('../base/ownership', [system_key/1]).
:- use_module(libraries, [store_goal/3]).
:- use_module(reach, [reach_has/2]).
:- autoload(library(unix), [environ/1]).

/** <module> What the threads of a process share, other than clauses

Its parts are `directory`, locale(Category), `environment`, shared(flags), shared(records) and
store(Module). environment.pl has what belongs to one thread.
*/

%!  state_part(+Reach, -Part) is nondet.

state_part(_, directory).
state_part(Reach, Part) :-
    member(Part, [environment, locale(_), shared(_), store(_)]),
    reach_has(Reach, Part).

%!  state_version(+Part, -Version) is det.
%!  saved_state(+Part, -State) is det.
%
%   A small state is its own version.

state_version(environment, Version) =>
    environ(Version).
state_version(store(Module), Version) =>
    call_store(Module, version, Version).
state_version(Part, Version) =>
    saved_state(Part, Version).

saved_state(directory, State) =>
    working_directory(State, State).
saved_state(locale(Category), State) =>
    setlocale(Category, State, _).      % Even this rebuilds the default locale, under any reader.
saved_state(environment, State) =>
    environ(Undecoded),
    findall(Name=Value, ( member(Name=_, Undecoded), getenv(Name, Value) ), State).
saved_state(shared(flags), State) =>
    findall(Key-Value,
            ( current_flag(Key), \+ system_key(Key), get_flag(Key, Value), Value \== 0 ),
            Flags),
    msort(Flags, State).
saved_state(shared(records), State) =>
    findall(Key-Value, ( current_key(Key), \+ system_key(Key), recorded(Key, Value) ), Records),
    keysort(Records, State).
saved_state(store(Module), State) =>
    call_store(Module, save, State).

call_store(Module, Role, Argument) :-
    store_goal(Module, Role, Closure),
    (   call(Closure, Argument)
    ->  true
    ;   throw(error(determinism_error(Closure, det, fail, guard), _))
    ).

% These tell a rank who and where it is.
launchers(Variable) :-
    member(Prefix, ['PMI', 'OMPI_', 'MPI', 'HYDRA_', 'SLURM', 'UCX_', 'FI_', 'HOSTNAME']),
    sub_atom(Variable, 0, _, _, Prefix),
    !.

%!  install_state(+Part, +State) is det.

install_state(directory, Directory) =>
    (   exists_directory(Directory)
    ->  working_directory(_, Directory)
    ;   true
    ).
install_state(locale(Category), Locale) =>
    (   setlocale(Category, Locale, _)
    ->  true
    ;   catch(setlocale(Category, _, Locale), error(_, _), fail)
    ->  true
    ;   throw(error(cannot_travel(locale(Locale)), _))
    ).
install_state(environment, Variables) =>
    environ(Own),
    forall(( member(Name=_, Own), \+ memberchk(Name=_, Variables), \+ launchers(Name) ),
           unsetenv(Name)),
    forall(( member(Name=Value, Variables), \+ getenv(Name, Value), \+ launchers(Name) ),
           setenv(Name, Value)).
install_state(shared(flags), Flags) =>
    forall(( current_flag(Key), \+ system_key(Key) ), set_flag(Key, 0)),
    forall(member(Key-Value, Flags), set_flag(Key, Value)).
install_state(shared(records), Records) =>
    forall(( recorded(Key, _, Reference), \+ system_key(Key) ), erase(Reference)),
    forall(member(Key-Value, Records), recordz(Key, Value)).
install_state(store(Module), State) =>
    call_store(Module, restore, State).
