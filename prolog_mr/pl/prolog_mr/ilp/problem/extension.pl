:- module(prolog_mr_extension,
          [ with_extension/5            % +Module, +Files, +Theory, -Extended, :Goal
          ]).
:- use_module(library(lists), [member/2]).
:- use_module(problem, [clear_module/1]).
:- use_module(reader, [read_program/3]).
:- use_module(vocabulary, [speak_vocabulary/1]).

:- meta_predicate with_extension(+, +, +, -, 0).

/** <module> A problem's background, with more facts

The problem's own module is never touched, so other threads go on using it and
its memos stay true. A new module inherits from it, and has its own copy of each
predicate that gains clauses, and of each rule, which must call those copies.
*/

%!  with_extension(+Module, +Files:list, +Theory:list, -Extended, :Goal) is semidet.
%
%   Run Goal once, while the module Extended holds the background in Module, the
%   clauses in Files and Theory. A clause that both have counts once.
%
%   @error ilp(defined_in_module(Indicator, Home)) if Files add to a predicate
%          that the background imports from a module of the user's.

with_extension(Module, Files, Theory, Extended, Goal) :-
    flag(prolog_mr_extensions, Count, Count + 1),
    atom_concat(ilp_extension_, Count, Extended),
    call_cleanup(once(( extend(Module, Files, Theory, Extended), Goal )),
                 clear_module(Extended)).

extend(Module, Files, Theory, Extended) :-
    speak_vocabulary(Extended),
    set_module(Extended:base(Module)),
    current_prolog_flag(Module:double_quotes, Quotes),
    set_prolog_flag(Extended:double_quotes, Quotes),
    forall(Module:'$table_directive'(Spec), table(Extended:Spec)),
    assertz(Extended:'$strict'),
    forall(member(File, Files), add_file(Extended, File)),
    findall(Name/Arity, copied(Module, Extended, Name/Arity), Repeated),
    sort(Repeated, Indicators),
    forall(member(Indicator, Indicators), copy_predicate(Module, Extended, Indicator)),
    forall(member(Clause, Theory), assertz(Extended:Clause)).

%   Forgetting what the last file defined makes the next one add to it.

add_file(Extended, Name) :-
    absolute_file_name(Name, File, [access(read)]),
    read_program(File, Extended, _),
    retractall(Extended:'$defined'(_, _)).

copied(Module, _, Name/Arity) :-
    own_predicate(Module, Head),
    (   \+ predicate_property(Module:Head, number_of_rules(0))
    ;   predicate_property(Module:Head, tabled)
    ;   Module:'$target'(Head, _)
    ),
    functor(Head, Name, Arity).
copied(_, Extended, Name/Arity) :-
    own_predicate(Extended, Head),
    functor(Head, Name, Arity).

own_predicate(Module, Head) :-
    current_predicate(Name, Module:Head),
    \+ predicate_property(Module:Head, imported_from(_)),
    (   sub_atom(Name, 0, _, _, $)
    ->  memberchk(Name, ['$setting', '$declaration'])
    ;   true
    ).

copy_predicate(Module, Extended, Name/Arity) :-
    functor(Head, Name, Arity),
    dynamic(Extended:Name/Arity),
    findall((Head :- Body), retract(Extended:(Head :- Body)), New),
    trie_new(Known),
    forall(member(Clause, New), ignore(trie_insert(Known, Clause, new))),
    forall(own_clause(Module, Head, Clause),
           ( assertz(Extended:Clause),
             ignore(trie_delete(Known, Clause, _))
           )),
    forall(( member(Clause, New), trie_lookup(Known, Clause, _) ), assertz(Extended:Clause)),
    trie_destroy(Known).

own_clause(Module, Head, Clause) :-
    (   Module:'$target'(Head, Own)
    ->  member(Clause, Own)
    ;   current_predicate(_, Module:Head),
        predicate_property(Module:Head, implementation_module(Home)),
        (   Home == Module
        ->  rule(Module:Head, Rule),
            (   program_clause(Rule)
            ->  Clause = Rule
            ;   Clause = (Rule :- true)
            )
        ;   module_property(Home, class(user)),
            Home \== prolog_mr_vocabulary,
            functor(Head, Name, Arity),
            throw(error(ilp(defined_in_module(Name/Arity, Home)), _))
        )
    ).

program_clause((_ :- _)).
program_clause((_ => _)).
program_clause(?=>(_, _)).

:- multifile prolog:error_message//1.

prolog:error_message(ilp(defined_in_module(Indicator, Home))) -->
    [ 'Cannot add clauses to ~q, which the background takes from the module ~q'-
      [Indicator, Home] ].
