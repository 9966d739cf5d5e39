:- module(prolog_mr_environment,
          [ capture_environment/2,      % +Reach, -Environment
            travelling_environment/3,   % +Reach, +Environment, -Travelling
            environment_values/3,       % +Reach, +Environment, -Values
            install_environment/1       % +Environment
          ]).
:- use_module(library(apply), [include/3, maplist/2, maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module('../base/ownership', [system_key/1]).
:- use_module('../base/swi', [writable_flag/1]).
:- use_module(reach, [reach_has/2, reach_version/2]).
:- autoload('../base/wire', [can_travel/1]).

/** <module> What the calling thread has and a worker lacks

Prolog flags, the locale, global variables, thread-local facts and tables belong to one thread. A
job takes along those of the caller that it can reach, as

    environment{flags, locale, globals, unset, locals, tables}

where `unset` names the global variables that the job reads and the caller does not have.
*/

%!  capture_environment(+Reach, -Environment:dict) is det.

capture_environment(Reach, environment{ flags:Flags, locale:Locale, globals:Globals, unset:Unset,
                                        locals:Locals, tables:Tables }) :-
    findall(Flag-Value, ( flag_in(Reach, Flag), current_prolog_flag(Flag, Value) ), Flags),
    (   reach_has(Reach, impure)
    ->  locale_settings(Locale)
    ;   Locale = none
    ),
    globals_in(Reach, Globals, Unset),
    findall(Head-Clauses, local_in(Reach, Head, Clauses), Locals),
    (   \+ reach_has(Reach, tabled)
    ->  Tables = unused
    ;   Globals-Locals == []-[],
        \+ reach_has(Reach, writes(_)),
        \+ reach_has(Reach, shared(_))
    ->  reach_version(Reach, Version),
        get_flag('$prolog_mr_scripts', Scripts),
        Tables = version(Version-Scripts-Flags)
    ;   Tables = stale
    ).

flag_in(_, Flag) :-
    flags(always, Flags),
    member(Flag, Flags).
flag_in(Reach, Flag) :-
    member(Trait, [impure, tabled]),
    once(reach_has(Reach, Trait)),
    flags(Trait, Flags),
    member(Flag, Flags).
flag_in(Reach, Flag) :-
    (   ( reach_has(Reach, flag(any)) ; reach_has(Reach, flag(library)) )
    ->  true
    ;   reach_has(Reach, flag(Flag))
    ),
    writable_flag(Flag),
    \+ system_key(Flag),
    \+ ( flags(never, Flags), memberchk(Flag, Flags) ).

% The flags that built-in predicates obey.
flags(always, [ stack_limit, occurs_check, iso, prefer_rationals, max_rational_size,
                max_rational_size_action, max_integer_size, float_format, float_overflow,
                float_zero_div, float_undefined, float_underflow, float_rounding,
                rational_syntax, determinism_error
              ]).
flags(impure, [ double_quotes, back_quotes, encoding, character_escapes, character_escapes_unicode,
                print_write_options, write_attributes, var_prefix, allow_dot_in_atom,
                allow_variable_name_as_functor, multiline_quoted, cycles, file_name_variables,
                fileerrors, optimise, tmp_dir, posix_shell, stream_type_check
              ]).
flags(tabled, [ table_space, max_answers_for_subgoal, max_answers_for_subgoal_action,
                max_table_answer_size, max_table_answer_size_action, max_table_subgoal_size,
                max_table_subgoal_size_action
              ]).
flags(never, [ heartbeat, debug, debug_on_error, argv, break_level, autoload, gc_thread,
               agc_margin, tty_control, color_term, toplevel_mode, qcompile, cpu_count,
               protect_static_code, sandboxed_load, shared_table_space, executable
             ]).

locale_settings(Settings) :-
    current_locale(Locale),
    !,
    findall(Setting,
            (   member(Setting, [decimal_point(_), thousands_sep(_), grouping(_)]),
                locale_property(Locale, Setting)
            ),
            Settings).

% The values are not copied here, as findall/3 would part those that share a variable.
globals_in(Reach, Globals, Unset) :-
    findall(Name,
            (   reach_has(Reach, global(Read)),
                (   Read == any
                ->  user_global(Name)
                ;   Name = Read
                )
            ),
            Names),
    sort(Names, Distinct),
    global_values(Distinct, Globals, Unset).

global_values([], [], []).
global_values([Name|Names], Globals, Unset) :-
    (   nb_current(Name, Value)
    ->  Globals = [Name-Value|More],
        global_values(Names, More, Unset)
    ;   Unset = [Name|More],
        global_values(Names, Globals, More)
    ).

user_global(Name) :-
    nb_current(Name, _),
    \+ system_key(Name).

local_in(Reach, Module:Head, Clauses) :-
    reach_has(Reach, thread_local(Module:Head)),
    findall(Module:(Head :- Body), clause(Module:Head, Body), Clauses).

%!  environment_values(+Reach, +Environment:dict, -Values) is det.
%
%   Values is the part of Environment on which a result may depend. Limits on memory and the many
%   flags that a library might read are left out, as those differ from one start to the next.

environment_values(Reach, Environment, values(Flags, Locale, Globals, Locals)) :-
    _{flags:All, locale:Locale, globals:Globals, locals:Locals} :< Environment,
    include(decisive(Reach), All, Decisive),
    sort(Decisive, Flags).

decisive(Reach, Flag-_) :-
    (   ( reach_has(Reach, flag(Flag)) ; reach_has(Reach, flag(any)) )
    ->  true
    ;   \+ memberchk(Flag, [stack_limit, table_space, tmp_dir]),
        flags(_, Flags),
        memberchk(Flag, Flags)
    ->  true
    ).

%!  travelling_environment(+Reach, +Environment:dict, -Travelling:dict) is det.
%
%   Travelling is Environment for other processes. It lacks the global variables that hold a
%   handle, and thread-local facts that do are replaced by a clause that holds the job.
%
%   @error cannot_travel(global_variable(Name)) if the job is known to read such a variable.

travelling_environment(Reach, Environment, Travelling) :-
    (   can_travel(Environment)
    ->  Travelling = Environment
    ;   _{flags:Flags0, globals:Globals0, locals:Locals0} :< Environment,
        include(can_travel, Flags0, Flags),
        include(global_travels(Reach), Globals0, Globals),
        maplist(travelling_local, Locals0, Locals),
        put_dict(_{flags:Flags, globals:Globals, locals:Locals}, Environment, Travelling)
    ).

global_travels(Reach, Name-Value) :-
    (   can_travel(Value)
    ->  true
    ;   reach_has(Reach, global(Name))
    ->  throw(error(cannot_travel(global_variable(Name)), _))
    ).

travelling_local((Module:Head)-Clauses, (Module:Head)-Travelling) :-
    (   can_travel(Clauses)
    ->  Travelling = Clauses
    ;   functor(Head, Name, Arity),
        Travelling = [Module:(Head :- prolog_mr_team:hold_job(predicate(Module:Name/Arity)))]
    ).

%!  install_environment(+Environment:dict) is det.
%
%   Makes this thread look like the caller's, whatever earlier jobs left.

install_environment(Environment) :-
    _{flags:Flags, locale:Locale, globals:Globals, unset:Unset, locals:Locals, tables:Tables}
        :< Environment,
    lift_limits(Flags),
    maplist(install_flag, Flags),
    install_locale(Locale),
    findall(Name, user_global(Name), Old, Unset),
    maplist(nb_delete, Old),
    duplicate_term(Globals, Copies),
    maplist(install_global, Copies),
    maplist(install_local, Locals),
    refresh_tables(Tables).

% Such a flag does not exist while there is no limit.
lift_limits(Flags) :-
    forall(( member(Flag, [ max_rational_size, max_answers_for_subgoal, max_table_answer_size,
                            max_table_subgoal_size
                          ]),
             current_prolog_flag(Flag, _),
             \+ memberchk(Flag-_, Flags)
           ),
           set_prolog_flag(Flag, infinite)).

install_flag(Flag-Value) :-
    (   current_prolog_flag(Flag, Old)
    ->  (   Old =@= Value
        ->  true
        ;   set_prolog_flag(Flag, Value)
        )
    ;   flags(_, Flags),
        memberchk(Flag, Flags)
    ->  set_prolog_flag(Flag, Value)
    ;   create_prolog_flag(Flag, Value, [])
    ).

install_locale(Settings) :-
    (   ( Settings == none ; locale_settings(Settings) )
    ->  true
    ;   locale_create(Locale, "C", Settings),
        set_locale(Locale)
    ).

install_global(Name-Value) :-
    nb_linkval(Name, Value).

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
