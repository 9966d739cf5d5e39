:- module(prolog_mr_install,
          [ install_image/1,            % +Image
            replace_clauses/2           % +Head, +Clauses
          ]).
:- use_module(library(apply), [maplist/2]).
:- use_module(library(lists), [member/2]).
:- use_module('../base/on_demand', [load_own_module/1]).
:- use_module('../base/ownership', [user_clause/2]).
:- use_module('../base/swi').
:- autoload(library(prolog_wrap), [wrap_predicate/4]).
:- autoload(edits, [apply_edits/2]).
:- autoload(process_state, [install_state/2]).

/** <module> Installing an image of the user's program

See image.pl for what an image holds. Installed predicates are dynamic, so
that they can be replaced, and their tables are private to each worker.
*/

%!  install_image(+Image:list) is det.
%
%   Each predicate of Image replaces this process's own, in one step.

install_image(Image) :-
    maplist(install, Image).

install(library(Module, File)) :-
    (   ( File == none ; module_property(Module, file(_)) )
    ->  true
    ;   ( File = ours ; File = ours(_) )            % Stored code has a path, which may be old.
    ->  ignore(load_own_module(Module))
    ;   is_list(File)
    ->  forall(member(Each, File), use_module(Each, []))
    ;   use_module(File, [])
    ).
install(module(Module, Bases, Operators)) :-
    (   findall(Base, import_module(Module, Base), Bases)
    ->  true
    ;   forall(member(Base, Bases), add_import_module(Module, Base, end)),
        forall(( import_module(Module, Old), \+ memberchk(Old, Bases) ),
               delete_import_module(Module, Old))
    ),
    forall(member(op(Priority, Type, Name), Operators), op(Priority, Type, Module:Name)),
    forall(member(flag(Flag, Value), Operators), set_prolog_flag(Module:Flag, Value)).
install(import(Module, Definer:Name/Arity)) :-
    functor(Head, Name, Arity),
    (   predicate_property(Module:Head, implementation_module(Definer))
    ->  true
    ;   install(abolish(Module:Name/Arity)),
        export(Definer:Name/Arity),
        @(import(Definer:Name/Arity), Module)
    ).
install(abolish(Module:Name/Arity)) :-
    functor(Head, Name, Arity),
    (   module_predicate(Module:Head)
    ->  abolish(Module:Name/Arity)
    ;   true
    ).
install(predicate(Module:Name/Arity, Declarations, Clauses)) :-
    functor(Head, Name, Arity),
    make_own(Module, Head, Declarations),
    maplist(declare(Module, Head), Declarations),
    (   memberchk(attribute(_, _), Declarations)
    ->  refresh_table_wrappers(Module:Head)
    ;   true
    ),
    (   memberchk(thread_local, Declarations)
    ->  true
    ;   memberchk(optimised, Declarations)
    ->  optimising(replace_clauses(Module:Head, Clauses))
    ;   replace_clauses(Module:Head, Clauses)
    ).
install(edits(Module:_, Edits)) :-
    transaction(apply_edits(Edits, Module)).
install(state(Part, State)) :-
    install_state(Part, State).

optimising(Goal) :-
    current_prolog_flag(optimise, Old),
    setup_call_cleanup(set_prolog_flag(optimise, true), Goal, set_prolog_flag(optimise, Old)).

%!  replace_clauses(+Head, +Clauses:list) is det.
%
%   Clauses take the place of the user's clauses for the qualified Head, in one step.

replace_clauses(Module:Head, Clauses) :-
    (   predicate_property(Module:Head, number_of_clauses(0))
    ->  add_clauses(Clauses, Module)
    ;   transaction(( remove_clauses(Module:Head), add_clauses(Clauses, Module) ))
    ).

make_own(Module, Head, Declarations) :-
    functor(Head, Name, Arity),
    (   module_predicate(Module:Head),
        must_go(Module:Head, Declarations)
    ->  abolish(Module:Name/Arity)
    ;   module_predicate(system:Head)
    ->  redefine_once(Module, Head)
    ;   true
    ),
    (   module_predicate(Module:Head)
    ->  undeclare(Module, Head)
    ;   true
    ).

undeclare(Module, Head) :-
    functor(Head, Name, Arity),
    untable(Module:Name/Arity),
    predicate_wrappers(Module:Head, Wrappers),
    forall(member(Wrapper-_, Wrappers), unwrap_predicate(Module:Name/Arity, Wrapper)),
    forall(( member(Attribute, [incremental, opaque, monotonic, lazy, det]),
             predicate_attribute(Module:Head, Attribute, 1)
           ),
           (   set_predicate_attribute(Module:Head, Attribute, false),
               refresh_table_wrappers(Module:Head)
           )).

must_go(Head, _) :-
    predicate_attribute(Head, imported, _).
must_go(Head, Declarations) :-
    memberchk(thread_local, Declarations),
    \+ predicate_attribute(Head, thread_local, 1).

redefine_once(Module, Head) :-
    (   module_predicate(Module:Head)
    ->  true
    ;   redefine_system_predicate(Module:Head)
    ).

declare(Module, Head, Declaration) :-
    functor(Head, Name, Arity),
    declare(Declaration, Module, Head, Module:Name/Arity).

declare(static, _, _, Predicate) :- dynamic(Predicate).
declare((dynamic), _, _, Predicate) :- dynamic(Predicate).
declare((thread_local), _, _, Predicate) :- thread_local(Predicate).
declare((multifile), _, _, Predicate) :- multifile(Predicate).
declare(transparent, _, _, Predicate) :- module_transparent(Predicate).
declare(meta_predicate(Spec), Module, _, _) :- meta_predicate(Module:Spec).
declare(optimised, _, _, _).
declare(attribute(Name, Value), Module, Head, _) :-
    set_predicate_attribute(Module:Head, Name, Value).
declare(table(Options, Variant, Moded, Updates), Module, Head, _) :-
    \+ \+ declare_table(Module:Head, table(Options, Variant, Moded, Updates)).
declare(wrapper(Name, Head, Wrapped, Body), Module, _, _) :-
    \+ \+ wrap_predicate(Module:Head, Name, Wrapped, Body).

remove_clauses(Head) :-
    (   predicate_property(Head, multifile)
    ->  findall(Reference, user_clause(Head, Reference), References),
        maplist(erase, References)
    ;   retractall(Head)
    ).

add_clauses([], _).
add_clauses([Clause|Clauses], Module) :-
    assertable(Clause, Assertable),
    assertz(Module:Assertable),
    add_clauses(Clauses, Module).

assertable(((Head, Guard) => Body), Clause) => Clause = ?=>(Head, (Guard, !, Body)).
assertable(Clause0, Clause) => Clause = Clause0.
