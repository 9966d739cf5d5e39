:- module(prolog_mr_python, []).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module('../base/origin', [error_origin/2]).
:- use_module('../team/slices', [after_shift/1]).
:- use_module('../base/signals', [outside_autoload/1]).
:- use_module('../base/ownership', [library_directory/1]).
:- use_module('../base/python', [python_call/2, python_is_host/0]).
:- use_module(values, [from_python/2, to_python/2]).
:- use_module('../team/worker', [current_job/1]).

/** <module> Calls from Python, and Python callables as goals

This is the other half of prolog_mr.bridge.
*/

:- public serve/5, load/2, python/3, python/4, python_each/4.

%   serve(+Module, +Name, +Inputs, +Interruptible, -Answer)
%
%   Python's own SIGINT handler would only run once the call is over.

serve(Module, Name, Inputs, @(Interruptible), Answer) :-
    (   Interruptible == true
    ->  Goal = setup_call_cleanup(take_interrupts, Call, leave_interrupts)
    ;   Goal = Call
    ),
    Call = answer(Module, Name, Inputs, Answer),
    catch(Goal, Error, error_answer(Error, Answer)).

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
error_answer(Error, Answer) =>
    message_text(Error, Text),
    (   error_origin(Error, origin(Item, _, Rank, _, _))
    ->  true
    ;   Item-Rank = none-none
    ),
    to_python([Error, Text, Item, Rank], Details),
    Answer = [error, Details].

message_text(Error, Text) :-
    prolog:translate_message(Error, Lines, []),
    with_output_to(string(Printed), print_message_lines(current_output, '', Lines)),
    split_string(Printed, "", "\n", [Text]).

load(Name, true) :-
    library_directory(Directory),
    atomic_list_concat([Directory, prolog_mr, Name], /, File),
    use_module(File, []).

%   python(+Key, +Pickle, +Item)
%   python(+Key, +Pickle, +Item, -Value)
%   python_each(+Key, +Pickle, +Item, -Value)
%
%   A Python callable as a test, as a function, and as a generator.

python(Key, Pickle, Item) :-
    invoke(Key, Pickle, truth, Item, @(true)).

python(Key, Pickle, Item, Value) :-
    invoke(Key, Pickle, value, Item, Value).

python_each(Key, Pickle, Item, Value) :-
    invoke(Key, Pickle, solutions, Item, Values),
    member(Value, Values).

invoke(Key, Pickle, Use, Item, Value) :-
    hold_thread_state,
    to_python(Item, Argument),
    call_python(invoke(Key, Use, Argument), Answer0),
    (   Answer0 == @(none)
    ->  call_python(invoke(Key, Use, Argument, Pickle), Answer)
    ;   Answer = Answer0
    ),
    (   Answer = -(raised, Text, Exception)
    ->  throw(error(python_exception(Text, '$python'(Exception)), _))
    ;   from_python(Answer, Value)
    ).

% Python makes and frees a state for each call from a worker, which costs many times the call.
hold_thread_state :-
    Release = prolog_mr_python:release_thread_state,
    (   after_shift(Release)
    ->  true
    ;   current_job(_),
        python_is_host
    ->  sig_atomic(( python_call('prolog_mr.callables':hold_thread_state(), _),
                     assertz(after_shift(Release))
                   ))
    ;   true
    ).

:- public release_thread_state/0.

release_thread_state :-
    python_call('prolog_mr.callables':release_thread_state(), _).

call_python(Call, Answer) :-
    (   nb_current(prolog_mr_interrupts, true)
    ->  setup_call_cleanup(leave_interrupts,
                           python_call('prolog_mr.callables':Call, Answer),
                           take_interrupts)
    ;   python_call('prolog_mr.callables':Call, Answer)
    ).

:- multifile prolog:error_message//1.

prolog:error_message(python_exception(Text, _)) -->
    [ '~w'-[Text] ].
