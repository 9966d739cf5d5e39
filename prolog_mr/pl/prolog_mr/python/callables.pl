:- module(prolog_mr_python,
          [ call_functions/8,           % +Functions, +Turn, +Items, +Places, +Form, -Count,
                                        %   -Results, -Error
            python_function/2,          % +Closure, -Function
            new_turn/1,                 % -Turn
            python_answer/2             % +Call, -Term
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [append/3, member/2, numlist/3]).
:- use_module('../base/process', [this_rank/1]).
:- use_module('../base/python', [python_call/2, python_call/3, python_is_host/0]).
:- use_module('../team/batches', [slice_prefix/2]).
:- use_module('../team/slices', [after_work/1]).
:- use_module('../team/worker', [current_job/1]).
:- use_module(serving, [with_pythons_signals/1]).
:- use_module(values, [from_python/2, to_python/2]).

/** <module> Python callables as goals

This is the other half of prolog_mr.callables. A callable is the closure

    prolog_mr_python:python(Key, Text, Use, Form)

Text is its pickle, and Key a hash of that. Use is `value`, or `solutions` if
it returns an iterable of them. Form says how its results arrive: as a Form of
prolog_mr.values, or as one `block` for each slice. With combined(Closure), that
block holds what Closure gives for the slice's results.
*/

:- public python/5, python/6, batch/3, slice_batch/7, solution/2.

%   python(+Key, +Text, +Use, +Form, +Item)
%   python(+Key, +Text, +Use, +Form, +Item, -Value)
%
%   A callable on one item, where there is no slice of them.

python(Key, Text, _, Form, Item) :-
    call_once(function(truth, Key, Text), Form, Item, @(true)).

python(Key, Text, Use, Form, Item, Value) :-
    call_once(function(Use, Key, Text), Form, Item, Result),
    (   Use == solutions
    ->  member(Value, Result)
    ;   Value = Result
    ).

call_once(Function, Form, Item, Value) :-
    new_turn(Turn),
    call_functions([Function], Turn, [Item], none, Form, _, Results, Error),
    (   Error == none
    ->  Results = [Value]
    ;   throw(Error)
    ).

%   batch(+Closure, -Batch, -Then): see closure_batch/3.

batch(python(Key, Text, Use, Given), prolog_mr_python:slice_batch(Functions, Form, Turn), Then) :-
    new_turn(Turn),
    (   Given = combined(_:python(ReduceKey, ReduceText, _, _))
    ->  Functions = [function(Use, Key, Text), function(combine, ReduceKey, ReduceText)],
        Form = block
    ;   Functions = [function(Use, Key, Text)],
        Form = Given
    ),
    (   Use == solutions
    ->  Then = prolog_mr_python:solution
    ;   Then = system:(=)
    ).

solution(Solutions, Solution) :-
    member(Solution, Solutions).

slice_batch(Functions, Form, Turn, Slice, Results, same, End) :-
    Slice = slice(All, From, Stop),
    (   All = [First|_],
        subsumes_term('$element'(_, _), First)
    ->  First = '$element'(Block, Index),
        Most is Stop - From,
        Items = block(Block, Index, Most)
    ;   slice_prefix(Slice, Items)
    ),
    call_functions(Functions, Turn, Items, from(From, Stop), Form, Count, Results, Error),
    To is From + Count,
    (   Error \== none
    ->  End = raised(To, Error)
    ;   Items = block(_, _, _)
    ->  End = reached(To, [])
    ;   length(Done, Count),
        append(Done, Rest, All),
        End = reached(To, Rest)
    ).

%!  python_function(+Closure, -Function) is semidet.
%
%   Closure is a Python callable: function(Use, Key, Text)-Form.

python_function(Qualified, function(Use, Key, Text)-Form) :-
    strip_module(Qualified, prolog_mr_python, Closure),
    subsumes_term(python(_, _, _, _), Closure),
    Closure = python(Key, Text, Use, Form).

%!  new_turn(-Turn:integer) is det.
%
%   Calls with one Turn share their copies of functions, as do those of one job.

new_turn(Turn) :-
    flag(prolog_mr_python_turn, Turn, Turn + 1).

%!  call_functions(+Functions, +Turn, +Items, +Places, +Form, -Count, -Results, -Error) is det.
%
%   Passes the first Count of Items through Functions, in one call of Python. That
%   is all of them, unless time was up or the next one raised Error, which is else
%   `none`. Items is a list, or block(Block, First, Most). Places seeds random
%   generators, and is from(First, Stop), Salt-Positions or `none`.

call_functions(Functions, Turn, Items, Places, Form, Count, Results, Error) :-
    hold_thread_state,
    thread_self(Me),
    thread_property(Me, id(Worker)),
    selected(Functions, Turn, Worker, State),
    (   State == seeded
    ->  places(Places, Seeds)
    ;   Seeds = @(none)
    ),
    (   Items = block(Block, First, Most)
    ->  Arguments = py{block: Block, first: First, most: Most}
    ;   to_python(Items, Arguments)
    ),
    maplist(arg(1), Functions, Uses),
    (   Form == block
    ->  Options = [py_string_as(string)]
    ;   Options = []
    ),
    call_python(run(Worker, Uses, Arguments, Seeds, Form), Answer, Options),
    Answer = -(Count, Wrapped, Failure, Printed),
    forall(Printed \== @(none), write(Printed)),
    (   Form == block
    ->  Results = Wrapped
    ;   from_python(Wrapped, Results)
    ),
    (   python_error(Failure, Raised)
    ->  Error = Raised
    ;   Error = none
    ).

% A function's text is only sent when Python has no copy for this job.
selected(Functions, Turn, Worker, State) :-
    (   current_job(Job)
    ->  true
    ;   Job = @(none)
    ),
    this_rank(Rank),
    maplist(arg(2), Functions, Keys),
    call_python(select(Job, Turn, Worker, Rank, Keys, []), Answer0, []),
    (   Answer0 == send
    ->  maplist(arg(3), Functions, Texts),
        call_python(select(Job, Turn, Worker, Rank, Keys, Texts), Answer, [])
    ;   Answer = Answer0
    ),
    (   python_error(Answer, Error)
    ->  throw(Error)
    ;   State = Answer
    ).

places(none, @(none)).
places(from(First, Stop), [[], Positions]) :-
    numlist(First, Stop, Positions).
places(Salt-Positions, [Salt, Positions]).

python_error(-(_, Told, Classes0, Pickle0), error(python_exception(Text, Exception), _)) :-
    maplist(atom_string, [Text, Classes, Pickle], [Told, Classes0, Pickle0]),
    Exception = '$python'(opaque(Classes, Pickle), []).

%!  python_answer(+Call, -Term) is det.
%
%   Call a function of prolog_mr.callables that gives a wrapped value, or what it raised.

python_answer(Call, Term) :-
    hold_thread_state,
    call_python(Call, Answer, []),
    (   python_error(Answer, Error)
    ->  throw(Error)
    ;   from_python(Answer, Term)
    ).

% Python makes and frees a state for each call from a worker, which costs many times the call.
hold_thread_state :-
    Release = prolog_mr_python:release_thread_state,
    (   after_work(Release)
    ->  true
    ;   current_job(_),
        python_is_host
    ->  sig_atomic(( python_call('prolog_mr.callables':hold_thread_state(), _),
                     assertz(after_work(Release))
                   ))
    ;   true
    ).

:- public release_thread_state/0.

release_thread_state :-
    python_call('prolog_mr.callables':release_thread_state(), _).

call_python(Call, Answer, Options) :-
    with_pythons_signals(python_call('prolog_mr.callables':Call, Answer, Options)).

:- multifile prolog:error_message//1.

prolog:error_message(python_exception(Text, _)) -->
    [ '~w'-[Text] ].
