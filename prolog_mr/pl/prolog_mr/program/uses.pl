:- module(prolog_mr_uses,
          [ goal_uses//1,               % +Goal
            closure_uses//2,            % +Closure, +Extra
            predicate_uses/2            % +Predicate, -Uses
          ]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(effects, [pure_goal/2]).
:- use_module('../base/ownership', [user_clause/2, user_module/1]).

/** <module> What a goal uses directly

One step of the walk over the user's program. A goal _uses_:

  - predicate(M:Name/Arity): a predicate of the user's
  - import(M, Definer:Name/Arity): which it calls in M, and Definer defines
  - library(M): a module that each rank loads from its own installation
  - undefined(M:Name/Arity)
  - writes(M:Name/Arity), global(Name), flag(Name): with `any` for a name
    that is only known at run time
  - shared(flags), shared(records): the stores of flag/3 and recorded/2
  - open: a goal that is built at run time
  - eager: something that could tell a predicate fetched on first use
  - mutation: setarg/3 and its kin
  - impure: anything else that is more than computing on terms
*/

%!  predicate_uses(+Predicate, -Uses:ordset) is det.
%
%   Uses is what the clauses of `Module:Name/Arity` use.

predicate_uses(Module:Name/Arity, Uses) :-
    functor(Head, Name, Arity),
    findall(Use, ( body(Module:Head, Body), goal_uses(Body, List, []), member(Use, List) ), All),
    sort(All, Uses).

body(Module:Head, Context:Body) :-
    \+ predicate_property(Module:Head, number_of_rules(0)),
    user_clause(Module:Head, Reference),
    \+ clause_property(Reference, fact),
    '$clause'(_, Body, Reference, _),
    clause_property(Reference, module(Context)).
body(Module:Head, Module:Body) :-
    predicate_property(Module:Head, tabled),
    current_predicate(Module:'$table_update'/4),
    clause(Module:'$table_update'(Head, _, _, _), Body).

%!  closure_uses(+Closure, +Extra:nonneg)// is det.
%!  goal_uses(+Goal)// is det.
%
%   Goal and Closure are module-qualified.

closure_uses(Closure, Extra) -->
    { strip_module(Closure, Module, Plain) },
    (   { unknown(Plain) }
    ->  [open]
    ;   { callable(Plain), \+ is_dict(Plain) }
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
    ;   { callable(Goal), \+ is_dict(Goal) }
    ->  call_uses(Module, Goal)
    ;   []
    ).

unknown(Goal) :- var(Goal), !.
unknown(_:_).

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
        (   { Definer == Module ; module_property(Definer, class(system)) ; \+ user_module(Module) }
        ->  []
        ;   [import(Module, Definer:Name/Arity)]
        ),
        (   { user_module(Definer), \+ predicate_property(Definer:Goal, foreign) }
        ->  [predicate(Definer:Name/Arity)],
            meta_uses(Module, Goal)
        ;   library_uses(Module, Definer, Goal)
        )
    ;   [undefined(Module:Name/Arity)]
    ).

library_uses(Module, Definer, Goal) -->
    (   { module_property(Definer, class(system)) }
    ->  []
    ;   [library(Definer)]
    ),
    (   { pure_goal(Definer, Goal) }
    ->  []
    ;   [impure]
    ),
    (   special(Goal, Module)
    ->  []
    ;   meta_uses(Module, Goal)
    ).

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
        goal_uses(Body)
    ;   [open, eager, writes(any)]
    ).
special(Name, Head0, _, Module) -->
    { memberchk(Name, [clause, rule, nth_clause, predicate_property]) },
    (   { clause_head(Module:Head0, Head, _) }
    ->  stored_head(Head, _)
    ;   [open, eager]
    ).
special(Name, Key, _, _) -->
    { memberchk(Name, [b_getval, nb_getval, nb_current]) },
    named(global, Key).
special(current_prolog_flag, Flag, _, _) -->
    named(flag, Flag).
special(Name, _, _, _) -->
    { memberchk(Name, [flag, get_flag]) },
    [shared(flags)].
special(recorded, _, _, _) -->
    [shared(records)].
special(Name, _, _, _) -->
    { memberchk(Name, [setarg, nb_setarg, nb_linkarg, b_set_dict, nb_set_dict, nb_link_dict]) },
    [mutation].
special(Name, Goal, _, Module) -->
    { memberchk(Name, [call_with_depth_limit, call_with_inference_limit]) },
    [eager],
    goal_uses(Module:Goal).
special(Name, _, _, _) -->
    { memberchk(Name, [must_be, is_of_type]) },
    [predicate(error:has_type/2), library(error)].
special(Name, First, Rest, _) -->
    { memberchk(Name, [format, debug]),
      (   Rest = [Format, _]
      ->  true
      ;   Format = First
      ),
      atomic(Format),
      \+ sub_atom(Format, _, _, _, '~@')
    }.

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
