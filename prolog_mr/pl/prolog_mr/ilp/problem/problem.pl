:- module(prolog_mr_problem,
          [ load_problem/2,             % +Stem, -Problem
            load_problem/3,             % +Stem, -Problem, +Settings
            text_setting/2,             % +Name-Text, -Setting
            unload_problem/1,           % +Problem
            new_problem/3,              % +Module, +Stem, -Problem
            append_example/3,           % +Problem, +Type, +Example
            load_examples/2,            % +Problem, +Type
            prepare_problem/1,          % +Problem
            release_targets/1,          % +Problem
            warn_of_doubts/1,           % +Problem
            with_settings/3,            % +Problem, +Settings, :Goal
            problem_file/3,             % +Problem, ?Role, ?File
            depth_bound/2,              % +Problem, -Depth
            clear_module/1,             % +Module
            problem_module/2,           % +Problem, -Module
            problem_stem/2,             % +Problem, -Stem
            problem_setting/3,          % +Problem, +Name, -Value
            problem_declaration/2,      % +Problem, ?Declaration
            problem_size/3,             % +Problem, +Type, -Count
            problem_set/3,              % +Problem, +Type, -Set
            problem_example/4,          % +Problem, ?Type, ?N, ?Example
            problem_engine/3,           % +Problem, +Options, -Engine
            add_examples/3,             % +Problem, +Type, +Files
            drop_examples/2             % +Problem, +Type
          ]).
:- use_module('../coverage/bitset', [range_bitset/3]).
:- use_module('../coverage/engine',
              [engine_depth/2, free_engine/1, new_engine/4, set_workers_of_engine/3]).
:- use_module(example_files, [add_example/5, read_examples/5]).
:- use_module(reader, [read_program/3]).
:- use_module(settings, [judge_setting/3, known_setting/1]).
:- use_module(source, [main_file/2]).
:- use_module(theory, [prepare_target/2]).
:- use_module(vocabulary,
              [speak_vocabulary/1, declaration/2, given_setting/3, give_setting/3,
               current_setting/3]).
:- autoload(library(apply), [foldl/4, maplist/2, maplist/3]).
:- autoload(library(error), [existence_error/2, must_be/2, type_error/2]).
:- autoload(library(lists), [append/3, flatten/2, member/2, same_length/2]).

:- meta_predicate with_settings(+, +, 0).

/** <module> ILP problems in Aleph's format

A problem is the term problem(Module). Module holds the background knowledge,
the declarations and settings, and the examples as facts

    example(N, Type, Atom)

where Type is `pos`, `neg`, `test_pos` or `test_neg`, and N counts from 1
within each type. It inherits nothing from `user` or from another problem.
*/

% The first clause has no PlDoc. With it, help/1 would read no further in a file that is re-exported.
setting_pair(Setting, Name-Value) :-
    must_be(compound, Setting),
    (   ( Setting = (Name=Given) ; Setting = Name-Given ; Setting =.. [Name, Given] )
    ->  (   file_setting(Name, _)
        ->  working_directory(Here, Here),
            example_files(Given, [Here], Value)
        ;   Value = Given
        )
    ;   type_error(setting, Setting)
    ).

%!  load_problem(+Stem, -Problem) is det.
%!  load_problem(+Stem, -Problem, +Settings:list) is det.
%
%   Read Stem.b, Stem.f and Stem.n. Stem may also name the `.b` file, or a
%   file that holds its examples in begin_in_pos and begin_in_neg sections.
%   Settings is a list of `Name=Value` or `Name(Value)`, and overrides the
%   problem's own. Their values are judged only by learn/3. Stem may be
%   copy(Root, File) if the problem's files were copied to Root, with their
%   absolute paths.
%
%   @error existence_error(source_sink, File) if a file other than Stem.n is
%          missing. Errors in a file carry its name and the line.

load_problem(Stem, Problem) :-
    load_problem(Stem, Problem, []).

load_problem(Spec, Problem, Settings) :-
    must_be(list, Settings),
    maplist(setting_pair, Settings, Overrides),
    flag(prolog_mr_problems, Count, Count + 1),
    atom_concat(ilp_problem_, Count, Module),
    (   subsumes_term(copy(_, _), Spec)
    ->  Spec = copy(Root, Original),
        assertz(Module:'$root'(Root)),
        atom_concat(Root, Original, File)
    ;   main_file(Spec, File)
    ),
    file_name_extension(Stem, _, File),
    new_problem(Module, Stem, New),
    catch(fill(New, File, Overrides),
          Error,
          ( unload_problem(New),
            throw(Error)
          )),
    Problem = New.

%!  text_setting(+Given:pair, -Setting) is det.
%
%   Setting is Name=Value for the Name-Text of a command line. A file name
%   stands for itself, and anything else is read as a term.

text_setting(Name-Text, Name=Value) :-
    (   file_setting(Name, _),
        \+ sub_atom(Text, 0, _, _, '['),
        \+ sub_atom(Text, 0, _, _, '\'')
    ->  Value = Text
    ;   term_to_atom(Term, Text),
        ground(Term)
    ->  Value = Term
    ;   Value = Text
    ).

file_setting(train_pos, pos).
file_setting(train_neg, neg).
file_setting(test_pos, test_pos).
file_setting(test_neg, test_neg).

%!  new_problem(+Module, +Stem, -Problem) is det.
%
%   Problem lives in Module, and has no declarations, settings or examples.

new_problem(Module, Stem, problem(Module)) :-
    speak_vocabulary(Module),
    dynamic([Module:example/3, Module:'$size'/2, Module:'$stem'/1, Module:'$target'/2,
             Module:'$engine'/1, Module:'$example_of'/2, Module:'$file'/2]),
    forall(retract(Module:'$engine'(Engine)), free_engine(Engine)),
    forall(member(Fact, [ example(_, _, _), '$size'(_, _), '$stem'(_), '$example_of'(_, _),
                          '$file'(_, _), '$declaration'(_), '$setting'(_, _) ]),
           retractall(Module:Fact)),
    assertz(Module:'$stem'(Stem)).

fill(Problem, File, Overrides) :-
    Problem = problem(Module),
    read_program(File, Module, Sections),
    forall(member(Name-Value, Overrides), give_setting(Module, Name, Value)),
    forall(file_setting(_, Type), fill_examples(Problem, Type, Sections)),
    prepare_problem(Problem),
    warn_of_doubts(Problem).

%!  prepare_problem(+Problem) is det.
%!  release_targets(+Problem) is det.
%
%   Clauses can be proved on Problem between these two. Afterwards its targets
%   are as the background left them.

prepare_problem(Problem) :-
    problem_module(Problem, Module),
    forall(target(Module, Target), prepare_target(Module, Target)),
    add_engine(Problem).

%   There is an engine for each depth bound that the problem has had.

add_engine(Problem) :-
    problem_module(Problem, Module),
    depth_bound(Problem, Depth),
    (   Module:'$engine'(Known),
        engine_depth(Known, Depth)
    ->  true
    ;   new_engine(Module, Module:example, [depth(Depth)], Engine),
        assertz(Module:'$engine'(Engine))
    ).

%!  depth_bound(+Problem, -Depth:nonneg) is det.

depth_bound(Problem, Depth) :-
    problem_setting(Problem, depth, Given),
    judge_setting(depth, Given, Limit),
    Depth is floor(min(Limit, 1 000 000 000)).

release_targets(Problem) :-
    problem_module(Problem, Module),
    forall(( retract(Module:'$target'(Head, Own)),
             findall(Reference, clause(Module:Head, _, Reference), References),
             same_length(Own, Kept),
             append(Kept, Added, References),
             member(Reference, Added)
           ),
           erase(Reference)).

target(Module, Name/Arity) :-
    (   declaration(Module, determination(Name/Arity, _))
    ;   Module:'$example_of'(pos, Name/Arity)
    ;   declaration(Module, abducible(Name/Arity))
    ).

%!  with_settings(+Problem, +Settings:list, :Goal) is semidet.
%
%   Run Goal once while Settings, a list of Name=Value, override the problem's.
%
%   @error ilp(fixed_at_load(Name)) for a setting that names example files.

with_settings(_, [], Goal) =>
    once(Goal).
with_settings(Problem, [Name=Value|Settings], Goal) =>
    problem_module(Problem, Module),
    (   file_setting(Name, _)
    ->  throw(error(ilp(fixed_at_load(Name)), _))
    ;   findall(Old, given_setting(Module, Name, Old), Before)
    ),
    call_cleanup(
        ( give_setting(Module, Name, Value),
          add_engine(Problem),
          with_settings(Problem, Settings, Goal)
        ),
        ( retractall(Module:'$setting'(Name, _)),
          maplist(give_setting(Module, Name), Before)
        )).

fill_examples(Problem, Type, Sections) :-
    Problem = problem(Module),
    problem_stem(Problem, Stem),
    file_setting(Setting, Type),
    (   given_setting(Module, Setting, _)
    ->  load_examples(Problem, Type)
    ;   Sections \== []
    ->  forall(member(Type-Example, Sections), append_example(Problem, Type, Example))
    ;   stem_file(Type, Stem, File)
    ->  add_own_examples(Problem, Type, [File])
    ;   true
    ).

%!  load_examples(+Problem, +Type) is det.
%
%   The examples of Type become those in the files that its setting names. Test
%   files are often written after the problem, so they may be missing.

load_examples(Problem, Type) :-
    problem_module(Problem, Module),
    problem_stem(Problem, Stem),
    file_directory_name(Stem, Directory),
    working_directory(Here, Here),
    once(file_setting(Setting, Type)),
    findall(Given, given_setting(Module, Setting, Given), Names),
    flatten(Names, Flat),
    (   Setting == Type,
        member(Name, Flat),
        \+ found_file([Directory, Here], Name, _)
    ->  print_message(warning, ilp_problem(no_test_file(Name))),
        Files = []
    ;   example_files(Flat, [Directory, Here], Files)
    ),
    drop_examples(Problem, Type),
    add_own_examples(Problem, Type, Files).

add_own_examples(Problem, Type, Files) :-
    problem_module(Problem, Module),
    add_examples(Problem, Type, Files),
    once(file_setting(Setting, Type)),
    forall(member(File, Files), assertz(Module:'$file'(Setting, File))).

stem_file(pos, Stem, File) :-
    atom_concat(Stem, '.f', File).
stem_file(neg, Stem, File) :-
    atom_concat(Stem, '.n', File),
    exists_file(File).

%!  append_example(+Problem, +Type, +Example) is det.

append_example(Problem, Type, Example) :-
    problem_module(Problem, Module),
    (   retract(Module:'$size'(Type, Before))
    ->  true
    ;   Before = 0
    ),
    add_example(Module, Type, Example, Before, Count),
    assertz(Module:'$size'(Type, Count)).

example_files(Given, Directories, Files) :-
    (   is_list(Given)
    ->  maplist(example_file(Directories), Given, Files)
    ;   example_files([Given], Directories, Files)
    ).

example_file(Directories, Name, File) :-
    (   found_file(Directories, Name, File)
    ->  true
    ;   existence_error(source_sink, Name)
    ).

found_file(Directories, Name, File) :-
    member(Directory, Directories),
    absolute_file_name(Name, File, [relative_to(Directory), access(read), file_errors(fail)]).

%!  add_examples(+Problem, +Type, +Files:list) is det.
%
%   Append the examples in Files to those of Type.

add_examples(Problem, Type, Files) :-
    problem_module(Problem, Module),
    problem_size(Problem, Type, Count0),
    foldl(add_file(Module, Type), Files, Count0, Count),
    retractall(Module:'$size'(Type, _)),
    assertz(Module:'$size'(Type, Count)).

add_file(Module, Type, File, Count0, Count) :-
    read_examples(File, Module, Type, Count0, Count).

%!  drop_examples(+Problem, +Type) is det.

drop_examples(Problem, Type) :-
    problem_module(Problem, Module),
    retractall(Module:example(_, Type, _)),
    retractall(Module:'$example_of'(Type, _)),
    retractall(Module:'$size'(Type, _)).

%!  warn_of_doubts(+Problem) is det.

warn_of_doubts(Problem) :-
    problem_module(Problem, Module),
    forall(doubt(Module, Doubt), print_message(warning, ilp_problem(Doubt))).

doubt(Module, unknown_setting(Name)) :-
    given_setting(Module, Name, _),
    \+ known_setting(Name).
doubt(Module, variable_setting(Name)) :-
    given_setting(Module, Name, Value),
    var(Value).
doubt(Module, no_positives) :-
    \+ Module:'$example_of'(pos, _).
doubt(Module, no_head_mode(Name/Arity)) :-
    once(declaration(Module, mode(_, _, _))),
    Module:'$example_of'(pos, Name/Arity),
    functor(Head, Name, Arity),
    \+ declaration(Module, mode(head, _, Head)).
doubt(Module, undefined(Indicators)) :-
    setof(Indicator, undefined_mode(Module, Indicator), Indicators).

undefined_mode(Module, Name/Arity) :-
    declaration(Module, mode(body, _, Template)),
    functor(Template, Name, Arity),
    functor(Head, Name, Arity),
    \+ declaration(Module, mode(head, _, Head)),
    \+ predicate_property(Module:Head, defined).

%!  unload_problem(+Problem) is det.
%
%   Free the clauses of Problem, which cannot be used afterwards.

unload_problem(Problem) :-
    problem_module(Problem, Module),
    forall(Module:'$engine'(Engine), free_engine(Engine)),
    clear_module(Module).

%!  clear_module(+Module) is det.
%
%   Remove the clauses and the tables of Module's own predicates.

clear_module(Module) :-
    (   current_predicate(Module:'$table_directive'/1),
        Module:'$table_directive'(_)
    ->  abolish_module_tables(Module)
    ;   true
    ),
    forall(( current_predicate(Name, Module:Head),
             \+ sub_atom(Name, 0, _, _, '$wrap$'),      % A table's wrapper would dangle.
             \+ predicate_property(Module:Head, imported_from(_)),
             \+ predicate_property(Module:Head, thread_local),
             functor(Head, Name, Arity)
           ),
           ( dynamic(Module:Name/Arity),
             retractall(Module:Head)
           )).

%!  problem_module(+Problem, -Module) is det.
%
%   @error type_error(problem, Problem) unless load_problem/3 gave Problem.

problem_module(Problem, Module) :-
    (   nonvar(Problem),
        Problem = problem(Module),
        atom(Module)
    ->  true
    ;   type_error(problem, Problem)
    ).

%!  problem_stem(+Problem, -Stem:atom) is det.
%
%   Stem is the absolute path of the problem's main file, without extension.

problem_stem(Problem, Stem) :-
    problem_module(Problem, Module),
    (   current_predicate(Module:'$stem'/1),
        Module:'$stem'(Stem0)
    ->  Stem = Stem0
    ;   existence_error(problem, Problem)
    ).

%!  problem_file(+Problem, ?Role, ?File) is nondet.
%
%   Problem was read from File. Role is `program`, for the main file first, or
%   the setting that names such files, as `train_pos` does.

problem_file(Problem, Role, File) :-
    problem_module(Problem, Module),
    Module:'$file'(Role, File).

%!  problem_engine(+Problem, +Options, -Engine) is det.
%
%   Engine proves clauses on the examples of Problem. All engines of a problem
%   share one memo. Options is [] or [parallel(JobOptions)].

problem_engine(Problem, Options, Engine) :-
    problem_stem(Problem, _),
    problem_module(Problem, Module),
    depth_bound(Problem, Depth),
    once(( Module:'$engine'(Sequential), engine_depth(Sequential, Depth) )),
    (   Options = [Workers]
    ->  set_workers_of_engine(Workers, Sequential, Engine)
    ;   Engine = Sequential
    ).

%!  problem_setting(+Problem, +Name, -Value) is semidet.
%
%   Value is the final value given to Name, or else Aleph's default.

problem_setting(Problem, Name, Value) :-
    problem_module(Problem, Module),
    once(current_setting(Module, Name, Value0)),
    Value = Value0.

%!  problem_declaration(+Problem, ?Declaration) is nondet.
%
%   See declaration/2.

problem_declaration(Problem, Declaration) :-
    problem_module(Problem, Module),
    declaration(Module, Declaration).

%!  problem_size(+Problem, +Type, -Count:nonneg) is det.

problem_size(Problem, Type, Count) :-
    problem_module(Problem, Module),
    (   Module:'$size'(Type, Count0)
    ->  Count = Count0
    ;   Count = 0
    ).

%!  problem_set(+Problem, +Type, -Set:nonneg) is det.

problem_set(Problem, Type, Set) :-
    problem_size(Problem, Type, Count),
    range_bitset(1, Count, Set).

%!  problem_example(+Problem, ?Type, ?N, ?Example) is nondet.

problem_example(Problem, Type, N, Example) :-
    problem_module(Problem, Module),
    Module:example(N, Type, Example).

:- multifile prolog:message//1, prolog:error_message//1.

prolog:error_message(ilp(fixed_at_load(Name))) -->
    [ 'The setting ~q is fixed when the problem is loaded'-[Name] ].

prolog:message(ilp_problem(no_test_file(Name))) -->
    [ 'The test file ~w does not exist, so its examples are not scored'-[Name] ].
prolog:message(ilp_problem(unknown_setting(Name))) -->
    [ 'Aleph has no setting called ~q, so it has no effect'-[Name] ].
prolog:message(ilp_problem(variable_setting(Name))) -->
    [ 'The value of ~q is a variable, which counts as true. Write true or false in lower case'-
      [Name] ].
prolog:message(ilp_problem(no_positives)) -->
    [ 'The problem has no positive examples' ].
prolog:message(ilp_problem(no_head_mode(Indicator))) -->
    [ 'No modeh/2 declares ~q, so its positive examples will stay facts'-[Indicator] ].
prolog:message(ilp_problem(undefined(Indicators))) -->
    [ 'Modes name undefined predicates, which no clause will use: ~q'-[Indicators] ].
