:- module(prolog_mr_aleph_command,
          [ run_aleph/5                 % +Where, +Stem, +Settings, +Verbose, -Result
          ]).
:- use_module(library(prolog_wrap), [wrap_predicate/4]).
:- use_module('../base/progress', [progress/4, with_progress/3]).
:- use_module('../aleph/dialect', [aleph_call/2, aleph_data/2, aleph_goal/3]).
:- use_module('../aleph/intervals', [cover_count/2]).
:- use_module('../aleph/loader', [load_aleph_problem/4]).

:- public show_progress/1.

/** <module> The command `prolog-mr aleph`
*/

%!  run_aleph(+Where, +Stem, +Settings:list, +Verbose:boolean, -Result:pair) is det.
%
%   Load the Aleph at Where and the problem Stem (see load_aleph_problem/4), and
%   run `induce`. Result is Status-Text: Text is the theory, and Status is
%   `finished`, or `interrupted` if it holds only the clauses found so far. What
%   Aleph prints goes to standard error if Verbose, and else nowhere.

run_aleph(Where, Stem, Settings, Verbose, Status-Text) :-
    working_directory(Here, Here),
    call_cleanup(
        (   with_output(Verbose, load_aleph_problem(Where, Stem, Settings, Aleph)),
            induce(Aleph, Verbose, Status)
        ),
        working_directory(_, Here)),
    aleph_data(Aleph, Module),
    with_output_to(string(Text),
                   forall(Module:'$aleph_global'(theory, theory(_, _, Clause, _, _)),
                          portray_clause(Clause))).

induce(Aleph, Verbose, Status) :-
    aleph_data(Aleph, Module),
    (   (   Verbose == true
        ;   aleph_call(Aleph, setting(interactive, true))
        )
    ->  Goal = with_output(true, Module:induce)
    ;   stay_silent(Aleph),
        Goal = with_output(false, with_progress(aleph, Bar, induce_with_bar(Aleph, Bar)))
    ),
    catch(( Goal, Status = finished ), prolog_mr(interrupted), Status = interrupted).

% Printing clauses is wasted, unless they go to a file or through the user's code.
stay_silent(Aleph) :-
    (   (   aleph_call(Aleph, setting(recordfile_stream, _))
        ;   aleph_call(Aleph, setting(portray_literals, true))
        )
    ->  true
    ;   general_head(Aleph, pp_dclause(_), Head),
        wrap_predicate(Head, prolog_mr, _, true)
    ).

general_head(Aleph, Plain, Module:Head) :-
    aleph_goal(Aleph, Plain, Module:Goal),
    functor(Goal, Name, Arity),
    functor(Head, Name, Arity).

induce_with_bar(Aleph, Bar) :-
    aleph_data(Aleph, Module),
    general_head(Aleph, show_atoms_left, Head),
    b_setval(prolog_mr_aleph_bar, Bar),
    wrap_predicate(Head, prolog_mr, Original,
                   ( prolog_mr_aleph_command:show_progress(Module), Original )),
    Module:induce.

show_progress(Module) :-
    b_getval(prolog_mr_aleph_bar, Bar),
    once(Module:'$aleph_global'(size, size(pos, Total))),
    once(Module:'$aleph_global'(atoms_left, atoms_left(pos, Cover))),
    cover_count(Cover, Left),
    Done is Total - Left,
    format(string(Note), '~D positives left', [Left]),
    progress(Bar, Done, Total, Note).

:- meta_predicate with_output(+, 0).

% Aleph also selects user_output by name, so the alias itself must move.
with_output(Verbose, Goal) :-
    stream_property(Saved, alias(user_output)),
    setup_call_cleanup(
        (   log_stream(Verbose, Log, Close),
            select_output(Log)
        ),
        once(Goal),
        (   select_output(Saved),
            Close
        )).

log_stream(true, Log, flush_output(Log)) :-
    stream_property(Log, alias(user_error)),
    !.
log_stream(false, Log, close(Log)) :-
    open_null_stream(Log).

select_output(Stream) :-
    set_stream(Stream, alias(user_output)),
    set_output(Stream).
