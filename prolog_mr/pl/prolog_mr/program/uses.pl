:- module(prolog_mr_uses,
          [ goal_uses//1,               % +Goal
            closure_uses//2,            % +Closure, +Extra
            predicate_uses/2            % +Predicate, -Uses
          ]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module('../base/ownership', [our_module/1, system_key/1, user_clause/2, user_module/1]).
:- use_module('../base/swi',
              [compiled_clause/4, predicate_attribute/3, table_update/2, users_wrapper/3]).
:- use_module(effects, [goal_effects/3, varying/2]).
:- use_module(libraries, [foreign_use/3]).

/** <module> What a goal uses directly

One step of the walk over the user's program. A goal _uses_:

  - predicate(M:Name/Arity): a predicate of the user's, or a library's hook
  - import(M, Definer:Name/Arity): which it calls in M, and Definer defines
  - undefined(M:Name/Arity)
  - library(M): a module that each rank loads from its own installation
  - library_state(M, Called): such a module, with whatever state it may have (see libraries.pl)
  - store(M): state in C, which a hook can save and restore
  - open: a goal that is built at run time
  - eager: something that could tell a predicate fetched on first use
  - writes(M:Name/Arity): it changes that predicate. With removes/1 it takes clauses away, and
    with consumes/1 it looks at them as it does so
  - inspects(M:Name/Arity): it looks at the clauses of that predicate
  - sets(Name), probes(Name): it calls nb_setval/2 or nb_current/2 on that global variable
  - global(Name), flag(Name), variable(Name): a global variable, Prolog flag or environment
    variable. In these and in writes/1, `any` stands for a name that is only known at run time
  - local(Where, Called): that predicate depends on something that only this process has. Where is
    the module that has it
  - input(Called): that predicate reads the current input
  - the other effects of effects.pl
*/

%!  predicate_uses(+Predicate, -Uses:ordset) is det.
%
%   Uses is what the clauses and wrappers of `Module:Name/Arity` use.

predicate_uses(Module:Name/Arity, Uses) :-
    functor(Head, Name, Arity),
    findall(Use, ( body(Module:Head, Body), goal_uses(Body, List, []), member(Use, List) ), All),
    sort(All, Uses).

body(Module:Head, Context:Body) :-
    \+ predicate_attribute(Module:Head, number_of_rules, 0),
    user_clause(Module:Head, Reference),
    \+ clause_property(Reference, fact),
    compiled_clause(Own, Body, Reference, _),
    bind_fresh(Body, Own),
    clause_property(Reference, module(Context)).
body(Module:Head, Module:Body) :-
    predicate_attribute(Module:Head, tabled, 1),
    table_update(Module:Head, (_ :- Body)).
body(Module:Head, Context:Body) :-
    users_wrapper(Module:Head, _, Reference),
    compiled_clause(_, Body, Reference, _),
    clause_property(Reference, module(Context)).

% After `New = f(X)`, later goals are known to have a term of this clause's making in New.
bind_fresh(Body, Before) :-
    (   nonvar(Body),
        Body = (Goal, Later)
    ->  (   subsumes_term(_ = _, Goal),
            Goal = (New = Term),
            var(New),
            term_variables(Before-Term, Known),
            \+ ( member(Variable, Known), Variable == New )
        ->  New = Term
        ;   true
        ),
        bind_fresh(Later, Before-Goal)
    ;   true
    ).

%!  closure_uses(+Closure, +Extra:nonneg)// is det.
%!  goal_uses(+Goal)// is det.
%
%   Goal and Closure are module-qualified.

closure_uses(Closure, Extra) -->
    { strip_module(Closure, Module, Plain) },
    (   { unknown(Plain) }
    ->  [open]
    ;   { goal_term(Plain) }
    ->  { length(More, Extra),
          name_arguments(Plain, Name, Arguments0),
          append(Arguments0, More, Arguments),
          Goal =.. [Name|Arguments]
        },
        goal_uses(Module:Goal)
    ;   []
    ).

goal_uses(Qualified) -->
    { strip_module(Qualified, Module, Goal) },
    (   { unknown(Goal) }
    ->  [open]
    ;   { control(Goal, Left, Right) }
    ->  goal_uses(Module:Left),
        goal_uses(Module:Right)
    ;   { goal_term(Goal) }
    ->  call_uses(Module, Goal)
    ;   []
    ).

unknown(Goal) :- var(Goal), !.
unknown(_:_).

% Neither a dict, nor the closure by which a wrapper calls what it wraps.
goal_term(Term) :-
    callable(Term),
    functor(Term, Name, _, _),
    atom(Name).

control((A,B), A, B).
control((A;B), A, B).
control((A->B), A, B).
control((A*->B), A, B).
control(\+ A, A, true).

name_arguments(Term, Name, Arguments) :-
    (   compound(Term)
    ->  compound_name_arguments(Term, Name, Arguments)
    ;   Name = Term,
        Arguments = []
    ).

call_uses(Module, Goal) -->
    { functor(Goal, Name, Arity, _) },
    (   { predicate_property(Module:Goal, defined) }
    ->  { predicate_property(Module:Goal, implementation_module(Definer)) },
        (   { Definer == Module ; \+ user_module(Module) }
        ->  []
        ;   [import(Module, Definer:Name/Arity)]
        ),
        (   { \+ user_module(Definer) }
        ->  library_uses(Definer, Goal)
        ;   { predicate_attribute(Definer:Goal, foreign, 1) }
        ->  { foreign_use(Definer, Name/Arity, Use) },
            [Use, impure]
        ;   [predicate(Definer:Name/Arity)],
            expression_uses(Goal)
        ),
        (   { \+ user_module(Definer) },
            special(Goal, Module)
        ->  []
        ;   meta_uses(Module, Goal)
        )
    ;   [undefined(Module:Name/Arity)]
    ).

% The predicate may evaluate its argument.
expression_uses(Goal) -->
    (   { compound(Goal), arg(_, Goal, Argument), varying(Argument, Effect) }
    ->  [impure, Effect]
    ;   []
    ).

library_uses(Definer, Goal) -->
    (   { module_property(Definer, class(system)) }
    ->  []
    ;   [library(Definer)]
    ),
    (   { predicate_attribute(Definer:Goal, (dynamic), 1), \+ our_module(Definer) }
    ->  { functor(Goal, Name, Arity, _) },
        [predicate(Definer:Name/Arity), impure]
    ;   { users_wrapper(Definer:Goal, _, _) }
    ->  { indicator(Goal, Indicator) },
        [local(Definer, Indicator), impure]
    ;   { goal_effects(Definer, Goal, Effects) },
        effects_use(Effects, Definer, Goal)
    ).

effects_use([], _, _) -->
    [].
effects_use([Effect|Effects], Definer, Goal) -->
    effect_uses(Effect, Definer, Goal),
    !,
    effects_use(Effects, Definer, Goal).

effect_uses(unknown, Definer, Goal) -->
    { indicator(Goal, Indicator) },
    [library_state(Definer, Indicator), open, mutation].
effect_uses(hook(Predicate), _, _) -->
    [predicate(Predicate)].
effect_uses(local, _, Goal) -->
    { indicator(Goal, Indicator) },
    [local(system, Indicator)].
effect_uses(input, _, Goal) -->
    (   { names_stream(Goal), \+ ( arg(1, Goal, Stream), Stream == user_input ) }
    ->  []
    ;   { indicator(Goal, Indicator) },
        [input(Indicator)]
    ).
effect_uses(mutation, _, Goal) -->
    (   { compound(Goal),
          compound_name_arguments(Goal, Name, [_, Term, _]),
          memberchk(Name, [setarg, nb_setarg, nb_linkarg]),
          nonvar(Term)
        }
    ->  []
    ;   [mutation]
    ).
effect_uses(Effect, _, _) -->
    [Effect].

names_stream(Goal) :-
    functor(Goal, Name, Arity, _),
    (   Name == read_term
    ->  Arity > 2
    ;   Name == at_end_of_stream
    ->  Arity > 0
    ;   Arity > 1
    ).

indicator(Goal, Name/Arity) :-
    functor(Goal, Name, Arity, _).

meta_uses(Module, Goal) -->
    (   { predicate_property(Module:Goal, meta_predicate(Spec)) }
    ->  { Spec =.. [_|Kinds],
          Goal =.. [_|Arguments]
        },
        arguments_use(Kinds, Arguments, Module)
    ;   []
    ).

arguments_use([], [], _) -->
    [].
arguments_use([Kind|Kinds], [Argument|Arguments], Module) -->
    argument_uses(Kind, Module:Argument),
    arguments_use(Kinds, Arguments, Module).

argument_uses(Extra, Closure) -->
    { integer(Extra) },
    !,
    closure_uses(Closure, Extra).
argument_uses(^, Qualified) -->
    !,
    { strip_module(Qualified, Module, Goal) },
    (   { nonvar(Goal), Goal = _^Inner }
    ->  argument_uses(^, Module:Inner)
    ;   goal_uses(Qualified)
    ).
argument_uses(//, Qualified) -->
    !,
    { strip_module(Qualified, Module, Grammar) },
    (   { nonvar(Grammar),
          catch(dcg_translate_rule((start --> Grammar), (_ :- Goal)), error(_, _), fail),
          \+ Goal = phrase(_, _, _)
        }
    ->  goal_uses(Module:Goal)
    ;   [open]
    ).
argument_uses(:, _) -->
    !,
    [open].
argument_uses(_, _) -->
    [].

%   special(+Goal, +Module)// is semidet.
%
%   Library predicates that use more, or less, than their declaration says.

special(Goal, Module) -->
    { compound(Goal),
      compound_name_arguments(Goal, Name, [First|Rest])
    },
    special(Name, First, Rest, Module).

special(>>, Parameters0, [Body|Arguments], Module) -->
    { nonvar(Parameters0),
      (   Parameters0 = _/Parameters
      ->  true
      ;   Parameters = Parameters0
      ),
      is_list(Parameters),
      length(Parameters, Bound),
      length(Arguments, Given),
      Extra is max(0, Given - Bound)
    },
    closure_uses(Module:Body, Extra).
special(Name, Clause, _, Module) -->
    { memberchk(Name, [assert, asserta, assertz, retract, retractall]) },
    (   { clause_head(Module:Clause, Head, Body) }
    ->  stored_head(Head, Predicate),
        [writes(Predicate)],
        static_write(Head, Name),
        removal(Name, Predicate),
        goal_uses(Body)
    ;   [open, eager, writes(any)],
        removal(Name, any)
    ).
special(predicate_property, _, [Property], _) -->
    { \+ ( callable(Property), functor(Property, Name, _), same_on_all_ranks(Name) ) },
    [local(system, predicate_property/2)].
special(Name, Head0, _, Module) -->
    { memberchk(Name, [clause, rule, nth_clause, predicate_property]) },
    (   { clause_head(Module:Head0, Head, _) }
    ->  stored_head(Head, Predicate),
        [inspects(Predicate)]
    ;   [open, eager, inspects(any)]
    ).
special(Name, Key, _, _) -->
    { memberchk(Name, [b_getval, nb_getval]) },
    named(global, Key).
special(nb_current, Key, _, _) -->
    named(global, Key),
    named(probes, Key).
special(nb_setval, Key, _, _) -->
    { atom(Key), \+ system_key(Key) },
    [sets(Key)].
special(current_prolog_flag, Flag, _, _) -->
    named(flag, Flag).
special(getenv, Name, _, _) -->
    named(variable, Name).
special(erase, _, _, _) -->
    [writes(any), removes(any)].
special('.', _, [Function, _], _) -->
    { \+ atomic(Function),
      \+ ( nonvar(Function), functor(Function, Name, _, _), memberchk(Name, [get, put]) )
    },
    [open].
special(Name, Goal, _, Module) -->
    { memberchk(Name, [call_with_depth_limit, call_with_inference_limit]) },
    [eager],
    goal_uses(Module:Goal).
special(Name, Goal, _, Module) -->
    { memberchk(Name, [snapshot, transaction]) },
    [eager],
    goal_uses(Module:Goal).
special(Name, First, Rest, _) -->
    { memberchk(Name, [format, debug]),
      (   Rest = [Format, _]
      ->  true
      ;   Format = First
      ),
      atomic(Format),
      \+ sub_atom(Format, _, _, _, '~@')
    }.

% Other ranks hold every predicate as a dynamic one without a source.
same_on_all_ranks(Property) :-
    memberchk(Property, [ defined, visible, built_in, system, iso, foreign, tabled, thread_local,
                          number_of_clauses, number_of_rules, meta_predicate, imported_from,
                          implementation_module, interpreted, multifile, transparent
                        ]).

static_write(Module:Head, Called) -->
    (   { predicate_attribute(Module:Head, defined, 1),
          \+ predicate_attribute(Module:Head, (dynamic), 1)
        }
    ->  [local(system, Called/1)]
    ;   []
    ).

removal(retract, Predicate) --> !, [removes(Predicate), consumes(Predicate)].
removal(retractall, Predicate) --> !, [removes(Predicate)].
removal(_, _) --> [].

named(Kind, Key) -->
    (   { atom(Key) }
    ->  { Use =.. [Kind, Key] }
    ;   { Use =.. [Kind, any] }
    ),
    [Use].

clause_head(Qualified, HeadModule:Head, Module:Body) :-
    strip_module(Qualified, Module, Clause),
    \+ unknown(Clause),
    (   Clause = (Head0 :- Body)
    ->  true
    ;   Head0 = Clause,
        Body = true
    ),
    strip_module(Module:Head0, HeadModule, Head),
    \+ unknown(Head),
    callable(Head).

% Unlike a call, this must not load a library predicate of the same name.
stored_head(Module:Head, Definer:Name/Arity) -->
    { functor(Head, Name, Arity, _) },
    (   { current_predicate(Module:Name/Arity) }
    ->  { predicate_property(Module:Head, implementation_module(Definer)) },
        call_uses(Module, Head)
    ;   { Definer = Module },
        [undefined(Module:Name/Arity)]
    ).
