:- module(prolog_mr_python_calls,
          [ python_call/2,              % +Call, -Result
            python_call/3,              % +Call, -Result, +Options
            python_tell/1,              % +Call
            python_is_host/0,
            start_python/0
          ]).
:- autoload(companion, [companion_call/3, companion_tell/1, start_companion/0]).

/** <module> Calling Python, whichever of the two was started first

If Python is the host, a call goes straight through Janus. If `swipl` is, the
call goes to the _companion_: the Python that the package is installed in, as
a child process. The Janus that comes with `swipl` is never used, since it
embeds whichever Python it was built against.
*/

%!  python_is_host is semidet.
%
%   Python is in this process, as prolog_mr.bridge has said.

python_is_host :-
    get_flag('$prolog_mr_python_is_host', true).

%!  start_python is det.
%
%   Lets Python get ready in the background, for calls that are to come.
%   What goes wrong is left for those to raise.

start_python :-
    (   python_is_host
    ->  true
    ;   catch(start_companion, error(python_unavailable(_), _), true)
    ).

%!  python_call(+Call, -Result) is semidet.
%!  python_call(+Call, -Result, +Options) is semidet.
%
%   As py_call/2,3, from any thread. Call and Result must be plain data:
%   no streams, and no references to Python objects.
%
%   @error python_raised(Type, Text) for an exception in Python.
%   @error python_unavailable(Why) if the companion does not start, or dies.

python_call(Call, Result) :-
    python_call(Call, Result, []).

python_call(Call, Result, Options) :-
    (   python_is_host
    ->  catch(janus_call(Call, Result, Options),
              error(python_error(Type, Exception), _),
              python_raised(Type, Exception))
    ;   companion_call(Call, Result, Options)
    ).

python_raised(Type, Exception) :-
    janus_call(str(Exception), Text, [py_string_as(string)]),
    throw(error(python_raised(Type, Text), _)).

% Tools that walk code must not see the module, or they would load the Janus of `swipl`.
janus_call(Call, Result, Options) :-
    janus_module(Janus),
    Janus:py_call(Call, Result, Options).

janus_module(janus).

%!  python_tell(+Call) is det.
%
%   Makes a call without waiting for its end. Later calls wait for it, so
%   it must be quick, and it must not raise.

python_tell(Call) :-
    (   python_is_host
    ->  janus_call(Call, _, [])
    ;   companion_tell(Call)
    ).

                 /*******************************
                 *       CALLED BY PYTHON       *
                 *******************************/

:- public tell/2, ask/2.

%   relay(+Wanted, +Goal) is semidet.
%
%   Defined in a companion, where goals are meant for its `swipl`.

:- multifile relay/2.

tell(Key, true) :-
    handed(Key, Goal),
    (   relay(nothing, Goal)
    ->  true
    ;   call(Goal)
    ).

ask(Key, Answer) :-
    handed(Key, Goal),
    (   relay(answer(Answer), Goal)
    ->  true
    ;   call(Goal, Answer)
    ).

% Texts are fetched by key. Passed as arguments they would become atoms, and pile up.
handed(Key, Module:Goal) :-
    janus_call('prolog_mr.bridge':handed:pop(Key), [ModuleText, NameText|Arguments],
               [py_string_as(string)]),
    atom_string(Module, ModuleText),
    atom_string(Name, NameText),
    Goal =.. [Name|Arguments].

:- multifile prolog:error_message//1.

prolog:error_message(python_raised(Type, Text)) -->
    [ 'Python raised ~w: ~w'-[Type, Text] ].
