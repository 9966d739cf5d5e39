:- module(prolog_mr_install,
          [ install_image/1             % +Image
          ]).
:- use_module(library(apply), [maplist/2]).
:- use_module(library(lists), [member/2]).
:- use_module('../base/ownership', [library_directory/1, system_key/1, user_clause/2]).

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
    ;   File = ours(Relative)
    ->  library_directory(Directory),
        atom_concat(Directory, Relative, Path),
        use_module(Path, [])
    ;   use_module(File, [])
    ).
install(module(Module, Bases, Operators)) :-
    (   findall(Base, import_module(Module, Base), Bases)
    ->  true
    ;   forall(member(Base, Bases), add_import_module(Module, Base, end)),
        forall(( import_module(Module, Old), \+ memberchk(Old, Bases) ),
               delete_import_module(Module, Old))
    ),
    forall(member(op(Priority, Type, Name), Operators), op(Priority, Type, Module:Name)).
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
    (   '$c_current_predicate'(_, Module:Head)
    ->  abolish(Module:Name/Arity)
    ;   true
    ).
install(predicate(Module:Name/Arity, Declarations, Clauses)) :-
    functor(Head, Name, Arity),
    make_own(Module, Head, Declarations),
    maplist(declare(Module, Head), Declarations),
    (   memberchk(thread_local, Declarations)
    ->  true
    ;   predicate_property(Module:Head, number_of_clauses(0))
    ->  add_clauses(Clauses, Module)
    ;   transaction(( remove_clauses(Module:Head), add_clauses(Clauses, Module) ))
    ).
install(directory(Directory)) :-
    (   exists_directory(Directory)
    ->  working_directory(_, Directory)
    ;   true
    ).
install(flags(Flags)) :-
    forall(member(Key-Value, Flags), set_flag(Key, Value)).
install(records(Records)) :-
    forall(( recorded(Key, _, Reference), \+ system_key(Key) ), erase(Reference)),
    forall(member(Key-Value, Records), recordz(Key, Value)).
install(extend(Module:_, Before, After)) :-
    transaction(( add_first(Before, Module), add_clauses(After, Module) )).

make_own(Module, Head, Declarations) :-
    functor(Head, Name, Arity),
    (   '$c_current_predicate'(_, Module:Head),
        must_go(Module:Head, Declarations)
    ->  abolish(Module:Name/Arity)
    ;   '$c_current_predicate'(_, system:Head)
    ->  redefine_once(Module, Head)
    ;   true
    ),
    (   '$c_current_predicate'(_, Module:Head),
        '$get_predicate_attribute'(Module:Head, tabled, 1)
    ->  untable(Module:Name/Arity)
    ;   true
    ).

must_go(Head, _) :-
    '$get_predicate_attribute'(Head, imported, _).
must_go(Head, Declarations) :-
    memberchk(thread_local, Declarations),
    \+ '$get_predicate_attribute'(Head, thread_local, 1).

redefine_once(Module, Head) :-
    (   '$c_current_predicate'(_, Module:Head)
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
declare(table(Options0, Head-Variant, Moded, Updates), Module, _, _:Name/Arity) :-
    dict_create(Options, #, Options0),
    memberchk(mode=Mode, Options0),
    table(Module:(Name/Arity as Mode)),
    (   Moded == none
    ->  '$wrap_tabled'(Module:Head, Options)
    ;   dynamic(Module:'$table_update'/4),
        retractall(Module:'$table_mode'(Head, _, _)),
        assertz(Module:'$table_mode'(Head, Variant, Moded)),
        retractall(Module:'$table_update'(Head, _, _, _)),
        add_clauses(Updates, Module),
        '$tabling':mode_check(Moded, Test),
        '$moded_wrap_tabled'(Module:Head, Options, Test, Module:Variant, Moded)
    ).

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

add_first([], _).
add_first([Clause|Clauses], Module) :-
    add_first(Clauses, Module),
    assertable(Clause, Assertable),
    asserta(Module:Assertable).

assertable(((Head, Guard) => Body), Clause) => Clause = ?=>(Head, (Guard, !, Body)).
assertable(Clause0, Clause) => Clause = Clause0.
