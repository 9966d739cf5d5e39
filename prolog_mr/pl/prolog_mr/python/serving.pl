:- module(prolog_mr_serving,
          [ with_pythons_signals/1      % :Goal
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [append/3]).
:- use_module('../base/origin', [error_origin/2, throw_from/2]).
:- use_module('../base/ownership', [library_directory/1]).
:- use_module('../base/process', [this_rank/1]).
:- use_module('../base/python', [python_call/2]).
:- use_module('../base/signals', [outside_autoload/1]).
:- use_module('../team/team', [in_place/0, run_in_place/0]).
:- use_module(values, [from_python/2, to_python/2]).
:- autoload(library(prolog_stream), [open_prolog_stream/4]).

:- meta_predicate with_pythons_signals(0).

/** <module> Calls from Python: the other half of prolog_mr.bridge
*/

:- public serve/5, load/2, stream_write/2, stream_close/1.

:- dynamic output/1.                    % Stream

%   serve(+Module, +Name, +Inputs, +Caller, -Answer)
%
%   Caller is the tuple (Directory, Interruptible, Kind). Python's own SIGINT handler
%   would only run once the call is over. Kind is `call`, `job`, or `nested` for a job
%   that must run in place.

serve(Module, Name, Inputs, -(Directory, @(Interruptible), Kind), Answer) :-
    Call = ( follow(Directory), as_kind(Kind, answer(Module, Name, Inputs, Answer)) ),
    (   Interruptible == true
    ->  Goal = setup_call_cleanup(take_interrupts, Call, leave_interrupts)
    ;   Goal = Call
    ),
    catch(Goal, Error, error_answer(Error, Answer)).

% Prolog remembers the directory, and does not see os.chdir.
follow(@(none)) => true.
follow(Directory), working_directory(Known, Known), atom_concat(Directory, /, Known) => true.
follow(Directory) => working_directory(_, Directory).

as_kind(nested, Goal), \+ in_place =>
    setup_call_cleanup(run_in_place,
                       as_kind(job, Goal),
                       set_prolog_flag(prolog_mr_in_place, false)).
as_kind(job, Goal), this_rank(0) =>
    pythons_output(Stream),
    current_output(Old),
    setup_call_cleanup(set_output(Stream), Goal, ( set_output(Old), flush_output(Stream) )).
as_kind(_, Goal) =>
    call(Goal).

% What a job prints goes to sys.stdout, which a notebook or redirect_stdout may have replaced.
pythons_output(Stream) :-
    (   output(Open),
        is_stream(Open)
    ->  Stream = Open
    ;   open_prolog_stream(prolog_mr_serving, write, Stream, []),
        asserta(output(Stream))
    ).

stream_write(_, Text) :-
    python_call('prolog_mr.calls':write_output(Text), _).

stream_close(_).

%!  with_pythons_signals(:Goal) is semidet.
%
%   Goal calls Python, which then sees Ctrl-C itself if this is its main thread.

with_pythons_signals(Goal) :-
    (   nb_current(prolog_mr_interrupts, true)
    ->  setup_call_cleanup(leave_interrupts, Goal, take_interrupts)
    ;   call(Goal)
    ).

take_interrupts :-
    nb_setval(prolog_mr_interrupts, true),
    on_signal(int, _, interrupted).

leave_interrupts :-
    on_signal(int, _, default),
    nb_setval(prolog_mr_interrupts, false).

:- public interrupted/1.

interrupted(_) :-
    outside_autoload(throw(prolog_mr(interrupted))).

answer(Module, Name, Inputs, Answer) :-
    maplist(from_python, Inputs, Arguments0),
    append(Arguments0, [Output], Arguments),
    Goal =.. [Name|Arguments],
    (   call(Module:Goal)
    ->  to_python(Output, Value),
        Answer = [value, Value]
    ;   functor(Goal, Name, Arity),
        throw(error(determinism_error(Module:Name/Arity, det, fail, guard), _))
    ).

error_answer(prolog_mr(interrupted), Answer) =>
    Answer = [interrupted, @(none)].
error_answer(Error, Answer),
        subsumes_term(error(python_exception(_, _), _), Error),
        error_origin(Error, origin(Item, Position, Rank, Name, [_|_])) =>  % Those frames are ours.
    catch(throw_from(Error, origin(Item, Position, Rank, Name, [])), _, true),
    error_answer(Error, Answer).
error_answer(Error, Answer) =>
    message_text(Error, Text),
    (   error_origin(Error, origin(Item, _, Rank, _, _))
    ->  true
    ;   Item-Rank = none-none
    ),
    catch(to_python([Error, Text, Item, Rank], Details),
          error(too_deep_for_python(_), _),
          Details = [@(none), Text, none, Rank]),
    Answer = [error, Details].

message_text(Error, Text) :-
    prolog:translate_message(Error, Lines, []),
    with_output_to(string(Printed), print_message_lines(current_output, '', Lines)),
    split_string(Printed, "", "\n", [Text]).

load(Name, true) :-
    library_directory(Directory),
    atomic_list_concat([Directory, prolog_mr, Name], /, File),
    use_module(File, []).
