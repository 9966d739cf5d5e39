:- module(prolog_mr_aleph_dialect,
          [ loaded_aleph/1,             % -Aleph
            aleph_goal/3,               % +Aleph, +Plain, -Goal
            aleph_call/2,               % +Aleph, +Plain
            aleph_data/2,               % +Aleph, -Module
            must_recognise/1            % +Aleph
          ]).
:- use_module(library(lists), [append/3, member/2]).

/** <module> The two forms of Aleph, and telling them from others

Aleph's SWI-Prolog pack has two files, which we describe by these terms:

  - classic(Module): `aleph_orig.pl`, loaded into Module together with its data.
  - modular(Module, Data): `aleph.pl`, whose predicates in Module take the module
    of the problem, Data, as one more argument.
*/

%!  loaded_aleph(-Aleph) is nondet.
%
%   Aleph is loaded in this process. Data is left unbound.

loaded_aleph(Aleph) :-
    current_predicate(Module:aleph_version/1),
    predicate_property(Module:aleph_version(_), implementation_module(Module)),
    (   current_predicate(Module:aleph_input_mod/1)
    ->  Aleph = modular(Module, _)
    ;   Aleph = classic(Module)
    ).

%!  aleph_goal(+Aleph, +Plain, -Goal) is det.
%
%   Goal is what Aleph calls for the goal Plain of the classic form.

aleph_goal(classic(Module), Plain, Module:Plain).
aleph_goal(modular(Module, Data), Plain, Module:Goal) :-
    Plain =.. [Name|Arguments],
    (   needs_no_data(Name)
    ->  Goal = Plain
    ;   append(Arguments, [Data], Extended),
        Goal =.. [Name|Extended]
    ).

needs_no_data(interval_count).
needs_no_data(intervals_intersection).
needs_no_data(calc_intersection).
needs_no_data(rm_seeds1).
needs_no_data(check_legal).
needs_no_data(set_def).

%!  aleph_call(+Aleph, +Plain) is nondet.

aleph_call(Aleph, Plain) :-
    aleph_goal(Aleph, Plain, Goal),
    call(Goal).

%!  aleph_data(+Aleph, -Module) is det.
%
%   Module holds the background, the examples and Aleph's state.

aleph_data(classic(Module), Module).
aleph_data(modular(_, Module), Module).

%!  must_recognise(+Aleph) is det.
%
%   Check that each predicate that we replace, or that handles the covers of a
%   search, is the one we know. Its _shape_ is a hash of the names of the goals
%   in its clauses. That tells an edit from a change of layout or of compiler.
%
%   @error unknown_aleph(Module, Name/Arity) for the first that differs.

must_recognise(Aleph) :-
    forall(known_shape(Name, Arity, Shapes),
           (   functor(Plain, Name, Arity),
               aleph_goal(Aleph, Plain, Module:Head),
               (   shape(Module:Head, Shape),
                   memberchk(Shape, Shapes)
               ->  true
               ;   functor(Head, Name, Own),
                   throw(error(unknown_aleph(Module, Name/Own), _))
               )
           )).

shape(Module:Head, Shape) :-
    current_predicate(_, Module:Head),
    findall(Name, ( clause(Module:Head, Body), ( Name = (:-) ; goal_name(Body, Name) ) ), Names),
    atomic_list_concat(Names, ' ', Text),
    atom_codes(Text, Codes),
    hash(Codes, 0, Shape).

goal_name(Goal, Name), var(Goal) =>
    Name = call.
goal_name(_:Goal, Name) =>
    goal_name(Goal, Name).
goal_name(Goal, Name) =>
    Goal =.. [Own|Arguments],
    (   memberchk(Own, [',', ;, ->, \+])
    ->  member(Inner, Arguments),
        goal_name(Inner, Name)
    ;   \+ memberchk(Own, [=, true, false, fail, is, inf]),   % The compiler adds or drops these.
        Name = Own
    ).

hash([], Hash, Hash).
hash([Code|Codes], Hash0, Hash) :-
    Hash1 is (Hash0*257 + Code) mod 999 983,
    hash(Codes, Hash1, Hash).

%!  known_shape(?Name, ?Arity, ?Shapes) is nondet.

known_shape(prove, 6, [192708]).
known_shape(prove, 8, [218431]).
known_shape(index_prove, 6, [689390]).
known_shape(index_prove, 8, [689390]).
known_shape(index_prove1, 6, [154307, 831101]).
known_shape(index_prove1, 9, [7953, 86186]).
known_shape(prove1, 4, [720164]).
known_shape(resource_bound_call, 3, [16477]).
known_shape(interval_count, 2, [486700]).
known_shape(intervals_intersection, 3, [627963]).
known_shape(calc_intersection, 3, [924193]).
known_shape(rm_seeds1, 3, [778190]).
known_shape(reduce_prelims, 3, [291451, 310172]).
known_shape(add_hyp, 4, [900083]).
known_shape(search, 2, [983635, 301394]).
known_shape(find_clause, 1, [802020, 354273]).
known_shape(expand, 13, [468625, 1596]).
known_shape(get_sibpncover, 8, [179952, 319767]).
known_shape(get_gain1, 14, [268237, 574597]).
known_shape(prove_examples, 13, [820443]).
known_shape(prove_pos, 9, [240407, 923961]).
known_shape(prove_neg, 9, [887308, 969186]).
known_shape(prove_cache, 8, [256703]).
known_shape(prove_cache, 9, [11237]).
known_shape(update_best, 7, [836207, 913997]).
known_shape(sat, 2, [555424, 972388]).
known_shape(test, 4, [964824]).

:- multifile prolog:error_message//1.

prolog:error_message(unknown_aleph(Module, Predicate)) -->
    [ 'prolog_mr does not recognise the Aleph in module ~q: ~q is missing or has been changed.'-
      [Module, Predicate], nl,
      'It has been left as it is. prolog_mr works with aleph_orig.pl and aleph.pl of the', nl,
      'SWI-Prolog pack, version 5: swipl pack install aleph'
    ].
