:- module(prolog_mr_induce_input,
          [ read_problem/4,             % +Module, +Backgrounds, +Positives, +Negatives
            begin_examples/1,           % +Type
            end_examples/0,
            file_examples/2             % +Files, -Examples
          ]).
:- use_module(library(apply), [include/3, maplist/3]).
:- use_module(library(error), [must_be/2]).
:- use_module(library(lists), [flatten/2, member/2]).
:- use_module('../ilp/problem/problem', [append_example/3, load_examples/2]).
:- use_module('../ilp/problem/reader', [read_program/3]).
:- use_module('../ilp/problem/source', [open_text/2, program_syntax/1]).
:- use_module('../ilp/problem/vocabulary', [give_setting/3, given_setting/3]).
:- use_module(session, [session_module/1, session_problem/1, start_session/1]).

/** <module> How a script's examples come in: from files, or from sections of the script
*/

:- dynamic section_hook/1.              % ClauseReference
:- public section_term/4.

%!  read_problem(+Module, +Backgrounds, +Positives, +Negatives) is det.
%
%   Start a session in Module. The other arguments are each a stem or a list of
%   them. A background's own `train_pos` and `train_neg` come before the stems.

read_problem(Module, Backgrounds, Positives, Negatives) :-
    maplist(stem_files, [b, f, n], [Backgrounds, Positives, Negatives], [Programs, Pos, Neg]),
    start_session(Module),
    forall(member(Program, Programs),
           ( absolute_file_name(Program, File, [access(read)]),
             read_program(File, Module, _)
           )),
    include(exists_file, Neg, Existing),
    read_examples(Module, train_pos, pos, Pos),
    read_examples(Module, train_neg, neg, Existing).

stem_files(Extension, Given, Files) :-
    flatten(Given, Stems),
    must_be(list(atomic), Stems),
    findall(File,
            ( member(Stem, Stems), atomic_list_concat([Stem, Extension], '.', File) ),
            Files).

read_examples(Module, Setting, Type, Files) :-
    (   given_setting(Module, Setting, _)
    ->  true
    ;   Files = [File]
    ->  give_setting(Module, Setting, File)
    ;   give_setting(Module, Setting, Files)
    ),
    session_problem(Problem),
    load_examples(Problem, Type).

%!  begin_examples(+Type) is det.
%!  end_examples is det.
%
%   Between these, or until its end, the facts of the file being loaded are
%   examples of Type.

begin_examples(Type) :-
    end_examples,
    prolog_load_context(source, File),
    asserta((user:term_expansion(Term, Expanded) :-
                 prolog_mr_induce_input:section_term(Term, Type, File, Expanded)),
            Hook),
    assertz(section_hook(Hook)).

end_examples :-
    forall(retract(section_hook(Hook)), erase(Hook)).

section_term(Term, Type, File, []) :-
    (   Term == end_of_file
    ->  prolog_load_context(source, File),
        end_examples,
        fail
    ;   Term \== begin_of_file,
        Term \= (:- _),
        \+ ( prolog_load_context(module, Module), module_property(Module, class(library)) ),
        (   callable(Term),
            \+ program_syntax(Term)
        ->  session_problem(Problem),
            append_example(Problem, Type, Term)
        ;   throw(error(ilp(not_an_example(Term)), _))
        )
    ).

%!  file_examples(+Files, -Examples:list) is det.
%
%   Examples are the terms in a file, or a list of files. As in Aleph, a file
%   that is missing has none, but it gets a warning.

file_examples(Given, Examples) :-
    flatten(Given, Files),
    session_module(Module),
    findall(Example, ( member(File, Files), file_example(File, Module, Example) ), Examples).

file_example(File, Module, Example) :-
    (   exists_file(File)
    ->  setup_call_cleanup(open_text(File, Stream),
                           stream_term(Stream, Module, Example),
                           close(Stream))
    ;   print_message(warning, ilp_problem(no_test_file(File))),
        fail
    ).

stream_term(Stream, Module, Term) :-
    repeat,
    read_term(Stream, Term, [module(Module)]),
    (   Term == end_of_file
    ->  !,
        fail
    ;   true
    ).
