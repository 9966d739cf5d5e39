:- module(prolog_mr_aleph_command,
          [ run_aleph/5,                % +Where, +Stem, +Settings, +Options, -Result
            induced/6                   % +Where, +Stem, +Settings, +Options, -Aleph, -Outcome
          ]).
:- use_module(library(apply), [exclude/3, foldl/4, maplist/2]).
:- use_module(library(option), [option/2, option/3]).
:- autoload(library(readutil), [read_file_to_terms/3]).
:- use_module(library(prolog_wrap), [wrap_predicate/4]).
:- use_module('../base/progress', [progress/4, with_progress/3]).
:- use_module('../aleph/dialect', [aleph_call/2, aleph_data/2, aleph_goal/3]).
:- use_module('../aleph/intervals', [cover_count/2]).
:- use_module('../aleph/loader', [load_aleph_problem/4]).
:- use_module('../ilp/coverage/engine', [example_set/3, new_engine/4, not_covered/5]).
:- use_module('../ilp/coverage/plain', [clause_literals/3]).

:- public show_progress/1.

/** <module> The command `prolog-mr aleph`
*/

%!  run_aleph(+Where, +Stem, +Settings:list, +Options, -Result:list) is det.
%
%   Load the Aleph at Where and the problem Stem (see load_aleph_problem/4), and
%   run `induce`. Result is [Status, Text, Uncovered, Positives]. Text is the
%   theory, and Status is `finished`, or `interrupted` if it holds only the
%   clauses found so far. No rule covers Uncovered of the Positives. What Aleph
%   prints goes to standard error with the option verbose(true), and else nowhere.
%   The option seed(Integer) seeds Aleph's random choices.

run_aleph(Where, Stem, Settings, Options, [Status, Text, Uncovered, Positives]) :-
    induced(Where, Stem, Settings, Options, _, outcome(Status, Clauses, Uncovered, Positives)),
    with_output_to(string(Text), maplist(portray_clause, Clauses)).

%!  induced(+Where, +Stem, +Settings, +Options, -Aleph, -Outcome) is det.
%
%   As run_aleph/5, with Outcome = outcome(Status, Clauses, Uncovered, Positives).

induced(Where, Stem, Settings, Options, Aleph, outcome(Status, Clauses, Uncovered, Positives)) :-
    option(verbose(Verbose), Options, false),
    working_directory(Here, Here),
    call_cleanup(
        (   with_output(Verbose, load_aleph_problem(Where, Stem, Settings, Aleph)),
            forall(option(seed(Seed), Options), set_random(seed(Seed))),
            induce(Aleph, Verbose, Status)
        ),
        working_directory(_, Here)),
    with_output(false, written_rules(Aleph, Clauses)),
    uncovered(Aleph, Clauses, Uncovered, Positives).

% The theory is what write_rules/1 says that it is.
written_rules(Aleph, Clauses) :-
    general_head(Aleph, pp_dclause(_), Printer),
    ignore(unwrap_predicate(Printer, prolog_mr)),
    aleph_call(Aleph, set(portray_literals, false)),
    setup_call_cleanup(
        ( tmp_file_stream(text, File, Stream), close(Stream) ),
        (   ignore(aleph_call(Aleph, write_rules(File))),
            read_file_to_terms(File, Clauses, [])
        ),
        delete_file(File)).

uncovered(Aleph, Clauses, Uncovered, Positives) :-
    aleph_data(Aleph, Module),
    aleph_call(Aleph, setting(depth, Given)),
    Depth is floor(min(Given, 1 000 000 000)),
    new_engine(Module, Module:example, [depth(Depth)], Engine),
    example_set(Engine, pos, All),
    exclude(seed_fact, Clauses, Rules),
    foldl(left_by_rule(Engine), Rules, All, Left),
    Uncovered is popcount(Left),
    Positives is popcount(All).

seed_fact(Clause) :-
    ground(Clause),
    Clause \= (_ :- _).

left_by_rule(Engine, Rule, Left0, Left) :-
    clause_literals(Rule, Head, Literals),
    not_covered(Engine, pos, Head-Literals, Left0, Left).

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
