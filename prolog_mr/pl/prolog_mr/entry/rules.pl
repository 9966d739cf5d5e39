:- module(prolog_mr_rules, []).
:- use_module(library(lists), [member/2]).
:- use_module(library(solution_sequences), [distinct/2]).
:- use_module('../cluster/loading', [load_checked/4]).

/** <module> Rules that Python loads, and loads again: prolog_mr.consult

They go into module `user`, from where jobs take them like the rest of the program.
*/

:- public consult_file/2, consult_text/2.

:- dynamic text/1.                      % Source
:- thread_local problem/1.              % Message

consult_file(File, true) :-
    absolute_file_name(File, Path, [file_type(prolog), access(read)]),
    load_checked(user:Path, [], _, _).

% A text is known by what it defines. Its directives find files in the working directory.
consult_text(Text, true) :-
    findall(Head, distinct(Head, defined_in(Text, Head)), Heads),
    forall(( member(Head, Heads), source_file(user:Head, Old), retract(text(Old)) ),
           unload_file(Old)),
    flag(prolog_mr_texts, Count, Count + 1),
    Number is Count + 1,
    working_directory(Here, Here),
    format(atom(Source), '~w<text ~d>', [Here, Number]),
    setup_call_cleanup(
        ( open_string(Text, In),
          asserta((user:thread_message_hook(Term, Kind, _) :- noted(Term, Kind)), Hook)
        ),
        load_files(user:Source, [stream(In)]),
        ( erase(Hook), close(In) )),
    (   findall(Problem, retract(problem(Problem)), [First|_])
    ->  unload_file(Source),
        throw(First)
    ;   assertz(text(Source))
    ).

:- public noted/2.

noted(Message, Kind) :-
    (   Kind == error
    ;   Kind == warning,
        ( Message = error(_, _) ; Message = goal_failed(_, _) )
    ),
    assertz(problem(Message)).

defined_in(Text, Head) :-
    setup_call_cleanup(open_string(Text, In), read_head(In, Head), close(In)).

read_head(In, Head) :-
    repeat,
    read_term(In, Term, [module(user), syntax_errors(quiet)]),
    (   Term == end_of_file
    ->  !,
        fail
    ;   term_head(Term, Head),
        \+ predicate_property(user:Head, multifile)
    ).

term_head((Left --> _), Head) =>
    catch(dcg_translate_rule((Left --> []), Clause), error(_, _), fail),
    term_head(Clause, Head).
term_head((Left :- _), Head) => term_head(Left, Head).
term_head((Left => _), Head) => term_head(Left, Head).
term_head((Left, _), Head) => term_head(Left, Head).
term_head(Term, Head) =>
    callable(Term),
    functor(Term, Name, Arity),
    functor(Head, Name, Arity).
