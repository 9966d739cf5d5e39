:- module(prolog_mr_aleph_loader,
          [ load_aleph_problem/4        % +Where, +Stem, +Settings, -Aleph
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(broadcast), [listen/3, unlisten/1]).
:- use_module(library(error), [existence_error/2]).
:- use_module(library(lists), [member/2]).
:- autoload('../ilp/problem/settings', [known_setting/1]).
:- use_module('../ilp/problem/source', [main_file/2]).
:- use_module(dialect, [aleph_call/2, aleph_data/2, loaded_aleph/1]).
:- use_module(hooks, [install_hooks/1]).

/** <module> Loading the user's Aleph, and a problem into it
*/

:- thread_local given/1.                % Name of a setting that the problem made

%!  load_aleph_problem(+Where, +Stem, +Settings:list(pair), -Aleph) is det.
%
%   Load and accelerate the Aleph at Where: one of its two files, a directory of
%   its pack, or '' for the installed pack. Then load the problem Stem into
%   `user`, and go to its directory. Three files go to `aleph_orig.pl`, and a
%   single `.pl` file goes to the module `aleph.pl`. Settings are Name-Text, and
%   override the problem's own.

load_aleph_problem(Where, Stem, Texts, Aleph) :-
    main_file(Stem, File),
    file_name_extension(Base, Extension, File),
    (   Extension == b
    ->  Form = aleph_orig
    ;   Form = aleph
    ),
    aleph_file(Where, Form, Source),
    load_aleph(Source, Aleph),
    maplist(read_setting(Aleph), Texts, Settings),
    file_directory_name(File, Directory),
    working_directory(_, Directory),
    setup_call_cleanup(
        (   listen(prolog_mr_aleph_loader, set(Name, _), assertz(given(Name))),
            asserta((user:thread_message_hook(Message, _, _) :-
                         prolog_mr_aleph_loader:intercept(Message)), Hook)
        ),
        read_problem(Aleph, File, Base, Settings),
        (   erase(Hook),
            unlisten(prolog_mr_aleph_loader)
        )),
    check_problem(Aleph, Base).

aleph_file('', Form, Source) :-
    !,
    (   prolog_file(library(Form), Source)
    ->  true
    ;   throw(error(aleph_not_found, _))
    ).
aleph_file(Where, Form, Source) :-
    (   exists_directory(Where)
    ->  Places = [Where/Form, Where/prolog/Form]
    ;   exists_file(Where)
    ->  file_directory_name(Where, Directory),
        (   is_module_file(Where)
        ->  Own = aleph
        ;   Own = aleph_orig
        ),
        (   Own == Form
        ->  Places = [Where]
        ;   Places = [Directory/Form]
        )
    ;   existence_error(source_sink, Where)
    ),
    (   member(Place, Places),
        prolog_file(Place, Source)
    ->  true
    ;   throw(error(aleph_not_found(Where, Form), _))
    ).

prolog_file(Spec, File) :-
    absolute_file_name(Spec, File, [file_type(prolog), access(read), file_errors(fail)]).

is_module_file(File) :-
    setup_call_cleanup(open(File, read, Stream), read(Stream, First), close(Stream)),
    subsumes_term((:- module(_, _)), First).

load_aleph(Source, Aleph) :-
    setup_call_cleanup(
        asserta(user:thread_message_hook(_, warning, _), Hook),
        load_files(user:Source, [optimise(true)]),
        erase(Hook)),
    (   loaded_aleph(Aleph)
    ->  install_hooks(Aleph),
        aleph_data(Aleph, user)
    ;   throw(error(unknown_aleph(user, aleph_version/1), _))
    ).

read_setting(Aleph, Name-Text, Name-Value) :-
    (   aleph_call(Aleph, set_def(Name, _, _, Known, _, _))
    ->  Domain = Known
    ;   Domain = prolog_term
    ),
    (   catch(( setting_value(Domain, Text, Value),
                aleph_call(Aleph, check_legal(Domain, Value))
              ),
              error(_, _), fail)
    ->  true
    ;   throw(error(bad_aleph_setting(Name, Text, Domain), _))
    ).

setting_value(Domain, Text, Value) :-
    (   memberchk(Domain, [read(filename), write(filename)])
    ->  absolute_file_name(Text, Value)
    ;   term_to_atom(Value, Text),
        nonvar(Value)
    ).

read_problem(Aleph, _, Base, Settings) :-
    Aleph = classic(Module),
    listen(prolog_mr_aleph_loader, background(loaded), end_background(Aleph, Settings)),
    file_base_name(Base, Name),
    Module:read_all(Name).
read_problem(Aleph, File, _, Settings) :-
    Aleph = modular(Code, Module),
    module_property(Code, file(Source)),
    file_directory_name(Source, Directory),
    asserta(user:file_search_path(library, Directory)),     % File asks for library(aleph).
    load_files(Module:File, []),
    end_background(Aleph, Settings).

:- public intercept/1.

intercept(Message) :-
    functor(Message, Name, _),
    memberchk(Name, [discontiguous, singletons, compiler_warnings, ignored_weak_import]).
intercept(Error) :-
    Error = error(syntax_error(_), _),
    print_message(warning, ilp_skipped_term(Error)).

end_background(Aleph, Settings) :-
    forall(member(Name-Value, Settings), aleph_call(Aleph, set(Name, Value))),
    findall(Name, retract(given(Name)), Given),
    sort(Given, Names),
    forall(( member(Name, Names),
             \+ aleph_call(Aleph, set_def(Name, _, _, _, _, _)),
             \+ known_setting(Name)
           ),
           print_message(warning, aleph_problem(unknown_setting(Name)))).

check_problem(Aleph, Base) :-
    aleph_data(Aleph, Module),
    (   Module:'$aleph_global'(train_pos, set(_, ?))
    ->  file_name_extension(Base, f, Missing),
        existence_error(source_sink, Missing)
    ;   true
    ),
    (   setof(Predicate, undefined_mode(Module, Predicate), Undefined)
    ->  print_message(warning, aleph_problem(undefined(Undefined)))
    ;   true
    ).

undefined_mode(Module, Name/Arity) :-
    Module:'$aleph_global'(modeb, modeb(_, Mode)),
    functor(Mode, Name, Arity),
    functor(Head, Name, Arity),
    \+ Module:'$aleph_global'(modeh, modeh(_, Head)),
    \+ predicate_property(Module:Head, defined).

:- multifile
    prolog:message//1,
    prolog:error_message//1.

prolog:message(aleph_problem(unknown_setting(Name))) -->
    [ 'Aleph has no setting called ~q'-[Name] ].
prolog:message(aleph_problem(undefined(Predicates))) -->
    [ 'Aleph will not use the modes of these undefined predicates: ~q'-[Predicates] ].

prolog:error_message(bad_aleph_setting(Name, Text, Domain)) -->
    [ 'Aleph does not take ~w for the setting ~w. It takes ~q.'-[Text, Name, Domain] ].
prolog:error_message(aleph_not_found) -->
    [ 'Aleph was not found. Install it with `swipl pack install aleph`, or name your copy', nl,
      'with --aleph PATH or the ALEPH variable. `prolog-mr learn` needs no Aleph.'
    ].
prolog:error_message(aleph_not_found(Where, Form)) -->
    [ 'This problem needs ~w.pl of Aleph''s pack, which is not at ~w.'-[Form, Where], nl,
      'Install the pack with `swipl pack install aleph`.'
    ].
