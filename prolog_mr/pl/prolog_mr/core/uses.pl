:- module(prolog_mr_uses,
          [ goal_uses//1,               % +Goal
            closure_uses//2,            % +Closure, +Extra
            predicate_uses/2,           % +Predicate, -Uses
            user_module/1,              % ?Module
            own_predicate/2,            % +Module, ?Head
            user_clause/2,              % +Head, -Reference
            installed_file/1,           % +Path
            system_key/1,               % +Key
            library_directory/1         % -Directory
          ]).
:- use_module(library(lists), [append/3, member/2]).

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

%!  library_directory(-Directory:atom) is det.
%
%   Directory holds library(prolog_mr). A directive could not tell: in a
%   `.qlf` file it sees the load context of whichever file loads this one.

library_directory(Directory) :-
    module_property(prolog_mr_uses, file(File)),
    atom_concat(Directory, '/prolog_mr/core/uses.pl', File).

%!  user_module(?Module:atom) is nondet.
%
%   Module holds code of the user's, which other ranks get from the caller.

user_module(Module) :-
    (   var(Module)
    ->  current_module(Module)
    ;   true
    ),
    module_property(Module, class(Class)),
    memberchk(Class, [user, test, temporary]),
    \+ ours(Module).

ours(prolog).
ours(janus).
ours(Module) :-
    sub_atom(Module, 0, _, _, prolog_mr),
    module_property(Module, file(_)).

%!  own_predicate(+Module:atom, ?Head) is nondet.
%
%   Module defines Head itself, neither for a library nor as a hook into
%   loading or messages.

own_predicate(Module, Head) :-
    '$c_current_predicate'(_, Module:Head),
    \+ '$get_predicate_attribute'(Module:Head, imported, _),
    '$get_predicate_attribute'(Module:Head, defined, 1),
    functor(Head, Name, _),
    \+ system_hook(Module, Name, Head),
    (   predicate_property(Module:Head, file(File)),
        installed_file(File)
    ->  once(( '$get_predicate_attribute'(Module:Head, multifile, 1), user_clause(Module:Head, _) ))
    ;   true
    ).

%!  installed_file(+Path:atom) is semidet.
%
%   Path belongs to SWI-Prolog or to us.

installed_file(Path) :-
    (   current_prolog_flag(home, Directory)
    ;   library_directory(Directory)
    ),
    atom_concat(Directory, /, Prefix),
    sub_atom(Path, 0, _, _, Prefix),
    !.

system_hook(_, Name, _) :-
    sub_atom(Name, 0, _, _, $),
    member(Prefix, ['$table', '$wrap$', '$autoload', '$load_context', '$exported_op',
                    '$pldoc', '$mode', '$pred_option']),
    sub_atom(Name, 0, _, _, Prefix).
system_hook(user, Name, Head) :-
    Name \== portray,
    '$get_predicate_attribute'(user:Head, multifile, 1),
    memberchk(Name, [ exception, expand_answer, expand_query, file_search_path, goal_expansion,
                      library_directory, message_hook, message_property, prolog_file_type,
                      prolog_list_goal, prolog_load_file, resource, term_expansion,
                      thread_message_hook
                    ]).

%!  system_key(+Key) is semidet.
%
%   Key names a global variable, flag or record of ours or of the system's.

system_key(Key) :-
    atom(Key),
    (   sub_atom(Key, 0, _, _, $)
    ->  true
    ;   sub_atom(Key, 0, _, _, prolog_mr)
    ).

%!  user_clause(+Head, -Reference) is nondet.
%
%   Reference is a clause of Head that no library contributed.

user_clause(Head, Reference) :-
    (   '$get_predicate_attribute'(Head, multifile, 1)
    ->  nth_clause(Head, _, Reference),
        \+ ( clause_property(Reference, file(File)), installed_file(File) )
    ;   nth_clause(Head, _, Reference)
    ).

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
        ;   library_uses(Module, Definer, Goal, Name)
        )
    ;   [undefined(Module:Name/Arity)]
    ).

library_uses(Module, Definer, Goal, Name) -->
    (   { module_property(Definer, class(system)) }
    ->  []
    ;   [library(Definer)]
    ),
    (   { pure(Definer, Name), \+ varying_arithmetic(Name, Goal) }
    ->  []
    ;   [impure]
    ),
    (   special(Goal, Module)
    ->  []
    ;   meta_uses(Module, Goal)
    ).

varying_arithmetic(Name, Goal) :-
    memberchk(Name, [is, <, >, =<, >=, =:=, =\=]),
    varying(Goal).

varying(Expression) :-
    callable(Expression),
    (   functor(Expression, Function, _, _),
        memberchk(Function, [random, random_float, cputime, realtime])
    ->  true
    ;   compound(Expression),
        arg(_, Expression, Argument),
        varying(Argument)
    ).

pure(Library, _) :-
    memberchk(Library, [lists, apply, pairs, ordsets, assoc, aggregate, yall, dcg_basics, strings]),
    !.
pure(_, Name) :-
    memberchk(Name, [ true, fail, false, !, =, \=, ==, \==, @<, @>, @=<, @>=, compare, is, <, >,
                      =<, >=, =:=, =\=, succ, plus, between, var, nonvar, atom, number, integer,
                      float, atomic, compound, is_list, string, ground, functor, arg, =..,
                      length, msort, sort, keysort, memberchk, findall, forall, once, call,
                      atom_length, atom_codes, atom_chars, atom_concat, atom_number, atom_string,
                      atomic_list_concat, sub_atom, upcase_atom, downcase_atom, string_length,
                      string_codes, string_chars, string_concat, string_lower, string_upper,
                      split_string, sub_string, number_codes, number_string, string_code,
                      char_code, char_type, code_type, text_concat, text_to_string, not, ignore,
                      bagof, setof, phrase, =@=, \=@=, rational, callable, divmod, predsort,
                      compound_name_arguments, copy_term, term_hash, is_dict, get_dict, put_dict,
                      dict_pairs, '.'
                    ]).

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
