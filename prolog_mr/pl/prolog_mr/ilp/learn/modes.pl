:- module(prolog_mr_modes,
          [ problem_language/2,         % +Problem, -Language
            template_places/3,          % +Template, -Atom, -Places
            flat_template/1,            % +Template
            template_mode/5             % +Template, -Call, -Literal, -Inputs, -Outputs
          ]).
:- use_module('../problem/problem', [problem_declaration/2, problem_module/2, problem_setting/3]).
:- autoload(library(apply), [convlist/3, foldl/6, include/3, maplist/3]).
:- autoload(library(lists), [list_to_set/2, member/2, reverse/2]).
:- autoload(library(solution_sequences), [distinct/2]).
:- use_module(library(occurs), [sub_term/2]).

/** <module> The hypothesis language of a problem

Mode templates are taken apart once, into

    mode(Recall, Call, Literal, places(Inputs, Outputs, Constants), Traits)

Call is the goal that saturation runs. Literal is the same goal with a separate
variable, a slot, wherever the template has `+Type` or `-Type`; the two share
their constants. Inputs and Outputs list those places from left to right, as
place(Type, ValueInCall, SlotInLiteral). Constants lists Type-Value for the
constants of those types that some mode takes as input. Traits is
traits(Template-Recall, Names), with the names of the declarations that apply,
such as `commutative`.
*/

%!  problem_language(+Problem, -Language) is det.
%
%   Language is a list of head(HeadMode, BodyModes). Body modes come in the
%   order of their determinations, and leave out undefined predicates.

problem_language(Problem, Language) :-
    findall(head(Head, Body),
            ( problem_declaration(Problem, mode(head, Recall, Template)),
              compiled_mode(Problem, Recall, Template, Head),
              functor(Template, Name, Arity),
              findall(Mode, body_mode(Problem, Name/Arity, Mode), Body)
            ),
            Language).

body_mode(Problem, Target, Mode) :-
    problem_module(Problem, Module),
    determined(Problem, Target, Name/Arity),
    functor(Head, Name, Arity),
    predicate_property(Module:Head, defined),
    problem_declaration(Problem, mode(body, Recall, Head)),
    (   Head = not(Negated)
    ->  once(problem_declaration(Problem, mode(body, _, Negated)))
    ;   true
    ),
    compiled_mode(Problem, Recall, Head, Mode).

%   An abducible predicate also takes the determinations of the others, those of the
%   last target first.

determined(Problem, Target, Body) :-
    problem_declaration(Problem, determination(Target, Body)).
determined(Problem, Target, Body) :-
    problem_declaration(Problem, abducible(Target)),
    problem_setting(Problem, abduce, true),
    findall(Other, problem_declaration(Problem, determination(Other, _)), Repeated),
    list_to_set(Repeated, Others),
    reverse(Others, LastFirst),
    distinct(Body, ( member(Other, LastFirst),
                     problem_declaration(Problem, determination(Other, Body)),
                     Body \== Other
                   )),
    \+ problem_declaration(Problem, determination(Target, Body)).

compiled_mode(Problem, Recall, Template,
              mode(Recall, Call, Literal, Places, traits(Template-Recall, Traits))) :-
    compound_places(Template, Call, Literal, All, []),
    convlist(tagged(input), All, Inputs),
    convlist(tagged(output), All, Outputs),
    convlist(tagged(constant), All, AllConstants),
    include(input_type(Problem), AllConstants, Constants),
    Places = places(Inputs, Outputs, Constants),
    functor(Template, Name, Arity),
    findall(Trait,
            ( problem_declaration(Problem, Declaration),
              Declaration =.. [Trait, Name/Arity]
            ),
            Traits).

%!  template_mode(+Template, -Call, -Literal, -Inputs, -Outputs) is det.

template_mode(Template, Call, Literal, Inputs, Outputs) :-
    compound_places(Template, Call, Literal, All, []),
    convlist(tagged(input), All, Inputs),
    convlist(tagged(output), All, Outputs).

%!  template_places(+Template, -Atom, -Places:list) is det.
%
%   Atom is the most general instance of Template. Places has place(Role, Type,
%   Variable) for each of its variables, where Role is `input`, `output` or `constant`.

template_places(Template, Atom, Places) :-
    compound_places(Template, Atom, _, All, []),
    maplist(role_place, All, Places).

%!  flat_template(+Template) is semidet.
%
%   No input or output of Template lies inside an argument.

flat_template(Template) :-
    template_places(Template, Atom, Places),
    forall(( member(place(Role, _, Slot), Places), Role \== constant ),
           ( arg(_, Atom, Argument), Argument == Slot )).

role_place(constant-(Type-Value), Place) => Place = place(constant, Type, Value).
role_place(Role-place(Type, Value, _), Place) => Place = place(Role, Type, Value).

tagged(Tag, Tag-Place, Place).

input_type(Problem, Type-_) :-
    problem_declaration(Problem, mode(body, _, Template)),
    sub_term(Argument, Template),
    Argument == +Type,
    !.

compound_places(Template, Call, Literal) -->
    { Template =.. [Name|Arguments] },
    foldl(argument_places, Arguments, Values, Slots),
    { Call =.. [Name|Values],
      Literal =.. [Name|Slots]
    }.

argument_places(Template, Value, Slot) -->
    (   { var(Template) ; atomic(Template) }
    ->  { Value = Template, Slot = Template }
    ;   { Template = +Type }
    ->  [ input-place(Type, Value, Slot) ]
    ;   { Template = -Type }
    ->  [ output-place(Type, Value, Slot) ]
    ;   { Template = #(Type) }
    ->  { Slot = Value },
        [ constant-(Type-Value) ]
    ;   compound_places(Template, Value, Slot)
    ).
