:- module(prolog_mr_kernel,
          [ task_kernel/3,              % +Task, -Kernel, -Parameters
            closure_call/4              % +Closure, +Extra, -Bindings, -Goal
          ]).
:- use_module(library(lists), [append/2, append/3]).
:- use_module(batches, [batch_task/3]).
:- use_module(wishes, [wanted/3]).
:- use_module('../base/swi', [set_predicate_attribute/3]).

/** <module> The loop that a worker runs over a slice

Each kind of step gets a loop of its own, compiled once, that calls the
step's goals directly. Constants are parameters of the loop, so there are
no more loops than the program has shapes of step.
*/

:- dynamic compiled/2.                  % VariantHash, Kernel

%!  task_kernel(+Task, -Kernel:atom, -Parameters:list) is det.
%
%   The loop is called as
%
%       Kernel(Items, From, Stop, Job, Mark, S0, S, Rest, To, Parameters...)
%
%   It folds the step over Items, whose first has position From, until
%   position Stop or until wanted/3 holds. Mark is a term whose argument
%   keeps the position of the running item through an exception.

task_kernel(Task, prolog_mr_batches:batch_loop, [Batch, Kernel, Parameters]) :-
    batch_task(Task, Batch, Then),
    !,
    task_kernel(Then, Kernel, Parameters).
task_kernel(Module:Task, prolog_mr_kernel:Kernel, Parameters) :-
    Module:task_step(Task, Bindings, Item, S0, S, Body),
    !,
    bindings_variables_values(Bindings, Variables, Parameters),
    Step = step(Variables, Item, S0, S, Module:Body),
    variant_sha1(Step, Hash),
    (   compiled(Hash, Kernel)
    ->  true
    ;   with_mutex(prolog_mr_kernel, sig_atomic(compile(Hash, Step, Kernel)))
    ).

bindings_variables_values([], [], []).
bindings_variables_values([Variable=Value|Bindings], [Variable|Variables], [Value|Values]) :-
    bindings_variables_values(Bindings, Variables, Values).

compile(Hash, _, Kernel) :-
    compiled(Hash, Kernel),
    !.
compile(Hash, step(Variables, Item, S0, S1, Body), Kernel) :-
    atom_concat('slice ', Hash, Kernel),
    End  =.. [Kernel, [], N, _, _, _, S, S, [], N|Variables],
    Head =.. [Kernel, [Item|Items], N, Stop, Job, Mark, S0, S, Rest, To|Variables],
    Next =.. [Kernel, Items, N1, Stop, Job, Mark, S1, S, Rest, To|Variables],
    Loop = ( Head :-
                 nb_linkarg(1, Mark, N),
                 (   Body
                 ->  true
                 ;   throw(prolog_mr(step_failed))
                 ),
                 N1 is N+1,
                 (   N1 < Stop,
                     \+ wanted(Job, _, _)
                 ->  Next
                 ;   S = S1,
                     Rest = Items,
                     To = N1
                 )
           ),
    functor(Head, _, Arity),
    dynamic(Kernel/Arity),
    set_predicate_attribute(prolog_mr_kernel:Head, transact, false),
    current_prolog_flag(optimise, Optimise),
    setup_call_cleanup(
        set_prolog_flag(optimise, true),
        assertz(Loop),
        set_prolog_flag(optimise, Optimise)),
    asserta(End),
    compile_predicates([Kernel/Arity]),
    assertz(compiled(Hash, Kernel)).

%!  closure_call(+Closure, +Extra:list, -Bindings:list, -Goal) is det.
%
%   Goal is call(Closure, Extra...) as a direct call, for the body of a
%   step. Bindings pairs its variables with the arguments of Closure, as
%   `Variable=Value`. Closure must be module-qualified.

closure_call(Closure, Extra, Bindings, Goal) :-
    strip_module(Closure, Module, Plain),
    (   callable(Plain),
        \+ is_dict(Plain),
        name_arguments(Plain, Name, Values),
        same_length_bindings(Values, Variables, Bindings0),
        append(Variables, Extra, Arguments),
        Direct =.. [Name|Arguments],
        \+ inlined(Direct)
    ->  Bindings = Bindings0,
        Goal = Module:Direct
    ;   Bindings = [Variable=Closure],
        append([[call, Variable], Extra], List),
        Goal =.. List
    ).

name_arguments(Term, Name, Arguments) :-
    (   compound(Term)
    ->  compound_name_arguments(Term, Name, Arguments)
    ;   Name = Term,
        Arguments = []
    ).

same_length_bindings([], [], []).
same_length_bindings([Value|Values], [Variable|Variables], [Variable=Value|Bindings]) :-
    same_length_bindings(Values, Variables, Bindings).

% The compiler would inline these, and reject a fresh variable as their argument.
inlined(Goal) :-
    functor(Goal, Name, 2),
    memberchk(Name, [is, <, >, =<, >=, =:=, =\=, ',', ;, ->, *->, :, @]).
