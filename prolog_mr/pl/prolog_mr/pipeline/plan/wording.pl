:- module(prolog_mr_wording,
          [ op_label/2,                 % +Op, -Label
            step_error/2,               % +At, +Formal
            step_failed/2               % +At, +Item
          ]).
:- use_module(graph, [op_goal/3]).
:- autoload(library(terms), [mapsubterms/3]).
:- autoload('../../job/reducers', [closure_indicator/3]).

/** <module> How operations are named, and the wording of a pipeline's errors
*/

%!  step_error(+At, +Formal) is erroneous.
%!  step_failed(+At, +Item) is erroneous.
%
%   Raise an error in the step at(Path, Op).

step_error(at(Path, Op), Formal) :-
    op_step(Op, Written),
    (   acyclic_term(Written)
    ->  mapsubterms(python_name, Written, Step)
    ;   Step = Written
    ),
    throw(error(Formal, pipeline_step(Path, Step))).

% A step within a step still has its function's pickle, with whatever that has captured.
python_name(Goal, Name) :-
    subsumes_term(prolog_mr_python:_, Goal),
    closure_name(Goal, Name).

step_failed(at(Path, python(Op)), Item) =>
    step_failed(at(Path, Op), Item).
step_failed(at(Path, Op), Item) =>
    once(op_goal(Op, Goal, Extra)),
    closure_indicator(Goal, Extra, Indicator),
    (   ( Op = reduce(_, _) ; Op = reduce_by_key(_, _) )
    ->  step_error(at(Path, Op), reduce_failed(Indicator))
    ;   step_error(at(Path, Op), map_failed(Indicator, Item))
    ).

%!  op_label(+Op, -Label:string) is det.
%
%   Label is Op much as a user would write it. It shows no input item.

op_label(source(list(_, Length)), Label) =>
    format(string(Label), 'list of ~D', [Length]).
op_label(source(input), Label) =>
    Label = "input".
op_label(Op, Label) =>
    op_step(Op, Step),
    step_text(Step, Label).

step_text(Step, Text) :-
    copy_term_nat(Step, Copy),
    numbervars(Copy, 0, _),
    format(string(Text), '~W',
           [ Copy,
             [quoted(true), numbervars(true), max_depth(10), spacing(next_argument), module(system)]
           ]).

op_step(Op, Step), var(Op) =>
    Step = Op.
op_step(python(Op), Step) =>
    op_step(Op, Step).
op_step('$python'(Op), Step) =>
    op_step(Op, Step).
op_step(local(Op), Step) =>
    op_step(Op, Step).
op_step(source(range(First, Last, 1)), Step) =>
    Step = range(First, Last).
op_step(source(files(Data)), Step) =>
    Data =.. [Format, Files|_],
    Step =.. [Format, Files].
op_step(source(facts(Predicate, _)), Step) =>
    closure_name(Predicate, Name),
    Step = facts(Name).
op_step(source(Source), Step) =>
    Step = Source.
op_step(save(Directory, Format, _), Step) =>
    Step = save(Directory, [format(Format)]).
op_step(cache(_, _), Step) =>
    Step = cache.
op_step(checkpoint(_), Step) =>
    Step = checkpoint.
op_step(top_by(Goal, N), Step) =>
    closure_name(Goal, Name),
    Step = top(N, [by(Name)]).
op_step(sample(Fraction, Seed), Step), integer(Seed) =>
    Step = sample(Fraction, [seed(Seed)]).
op_step(Op, Step), op_goal(Op, Goal, _), subsumes_term(_:_, Goal) =>
    Op =.. [Name, _|Settings],
    closure_name(Goal, Closure),
    (   step_options(Settings, Options)
    ->  Step =.. [Name, Closure, Options]
    ;   Step =.. [Name, Closure]
    ).
op_step(Op, Step) =>
    Step = Op.

step_options([skip], [on_failure(skip)]).
step_options([[partial(Claim)]], [partial(Claim)]).

closure_name(prolog_mr_python:Closure, Name), arg(1, Closure, Key) =>
    atomic_list_concat([Function|_], ' ', Key),
    Name = python(Function).
closure_name(_:Closure, Name) =>
    Name = Closure.

:- multifile
    prolog:error_message//1,
    prolog:message//1,
    prolog:message_location//1.

prolog:message_location(pipeline_step(Path, Step)) -->
    { step_text(Step, Text),
      atomic_list_concat(Path, '.', Number)
    },
    (   { Path == [] }
    ->  [ 'Pipeline source ~w: '-[Text] ]
    ;   [ 'Pipeline step ~w, ~w: '-[Number, Text] ]
    ).

prolog:error_message(item_type(Wanted, Given)) -->
    { step_text(Wanted, Takes),
      step_text(Given, Gets)
    },
    [ 'it takes ~w, but would be given ~w'-[Takes, Gets] ].
prolog:error_message(pipeline_has_ended(Ending)) -->
    [ 'nothing can follow ~w, which ends a pipeline'-[Ending] ].
prolog:error_message(saved_pipeline_role(Name, source)) -->
    [ 'The saved pipeline ~q has data of its own, so it cannot be a step'-[Name] ].
prolog:error_message(saved_pipeline_role(Name, steps)) -->
    [ 'The saved pipeline ~q has no data of its own; use it as a step'-[Name] ].
prolog:error_message(unsavable_input(Input)) -->
    [ 'The store holds no input data, so a pipeline that reads ~w cannot be saved.'-[Input], nl,
      'Save its steps alone, or have it read a file.' ].
prolog:error_message(pipeline_store(Why)) -->
    [ '~w'-[Why] ].

prolog:message(prolog_mr(not_recorded(Error))) -->
    [ 'Pipeline runs are not being recorded:', nl ],
    prolog:translate_message(Error),
    [ nl, 'Set PROLOG_MR_HOME to another folder, or PROLOG_MR_HISTORY to off.' ].
