:- module(prolog_mr_environment,
          [ capture_environment/2,      % +Reach, -Environment
            travelling_environment/3,   % +Reach, +Environment, -Travelling
            install_environment/1       % +Environment
          ]).
:- use_module(library(apply), [include/3, maplist/2]).
:- use_module(library(lists), [member/2]).
:- use_module(reach, [reach_has/2, reach_version/2]).
:- use_module('../base/ownership', [system_key/1]).
:- autoload('../base/wire', [can_travel/1]).

/** <module> What the calling thread has and a worker lacks

Prolog flags, global variables, thread-local facts and tables belong to
one thread. A job takes along those of the caller that it can reach.
*/

%!  capture_environment(+Reach, -Environment) is det.

capture_environment(Reach, environment(Flags, Globals, Locals, Tables)) :-
    findall(Flag-Value, ( flag_in(Reach, Flag), current_prolog_flag(Flag, Value) ), Flags),
    findall(Name-Value, global_in(Reach, Name, Value), Globals),
    findall(Head-Clauses, local_in(Reach, Head, Clauses), Locals),
    (   reach_has(Reach, tabled)
    ->  reach_version(Reach, Version),
        (   Globals-Locals == []-[]
        ->  get_flag('$prolog_mr_scripts', Scripts),
            Tables = version(Version-Scripts)
        ;   Tables = stale
        )
    ;   Tables = unused
    ).

flag_in(_, Flag) :-
    member(Flag, [ stack_limit, table_space, occurs_check, iso, prefer_rationals,
                   rational_syntax, double_quotes, back_quotes, float_format, float_overflow,
                   float_zero_div, float_undefined, float_underflow, float_rounding, encoding
                 ]).
flag_in(Reach, Flag) :-
    reach_has(Reach, flag(Name)),
    (   Name == any
    ->  true
    ;   Flag = Name
    ),
    '$current_prolog_flag'(Flag, _, _, write, _),
    \+ system_key(Flag),
    \+ memberchk(Flag, [heartbeat, debug, argv, break_level]).

global_in(Reach, Name, Value) :-
    (   reach_has(Reach, global(any))
    ->  user_global(Name, Value)
    ;   reach_has(Reach, global(Name)),
        nb_current(Name, Value)
    ).

user_global(Name, Value) :-
    nb_current(Name, Value),
    \+ system_key(Name).

local_in(Reach, Module:Head, Clauses) :-
    reach_has(Reach, thread_local(Module:Head)),
    findall(Module:(Head :- Body), clause(Module:Head, Body), Clauses).

%!  travelling_environment(+Reach, +Environment, -Travelling) is det.
%
%   Travelling is Environment for other processes. It lacks the global
%   variables that hold a handle; reading one there is an error that names it.
%
%   @error cannot_travel(Name) if the job is known to read such a variable,
%   or can reach thread-local facts that hold a handle.

travelling_environment(Reach, environment(Flags0, Globals0, Locals, Tables),
                       environment(Flags, Globals, Locals, Tables)) :-
    include(can_travel, Flags0, Flags),
    include(global_travels(Reach), Globals0, Globals),
    maplist(local_travels, Locals).

global_travels(Reach, Name-Value) :-
    (   can_travel(Value)
    ->  true
    ;   reach_has(Reach, global(Name))
    ->  throw(error(cannot_travel(global_variable(Name)), _))
    ).

local_travels((Module:Head)-Clauses) :-
    (   can_travel(Clauses)
    ->  true
    ;   functor(Head, Name, Arity),
        throw(error(cannot_travel(predicate(Module:Name/Arity)), _))
    ).

%!  install_environment(+Environment) is det.
%
%   Makes this thread look like the caller's, whatever earlier jobs left.

install_environment(environment(Flags, Globals, Locals, Tables)) :-
    maplist(install_flag, Flags),
    findall(Name, user_global(Name, _), Old),
    maplist(nb_delete, Old),
    forall(member(Name-Value, Globals), nb_setval(Name, Value)),
    maplist(install_local, Locals),
    refresh_tables(Tables).

install_flag(Flag-Value) :-
    (   current_prolog_flag(Flag, Old)
    ->  (   Old == Value
        ->  true
        ;   set_prolog_flag(Flag, Value)
        )
    ;   create_prolog_flag(Flag, Value, [])
    ).

install_local(Head-Clauses) :-
    retractall(Head),
    maplist(assertz, Clauses).

refresh_tables(unused) =>
    true.
refresh_tables(Tables), Tables = version(_), nb_current(prolog_mr_tables, Tables) =>
    true.
refresh_tables(Tables) =>
    abolish_private_tables,
    nb_setval(prolog_mr_tables, Tables).
