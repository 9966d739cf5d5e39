:- module(prolog_mr_reader,
          [ read_program/3              % +File, +Module, -Sections
          ]).
:- use_module('../../base/swi', [in_source_module/2]).
:- use_module(driver, [aleph_name/1, aleph_source/1, driver_command/1]).
:- use_module(source, [ module_header/2, must_be_example/2, open_text/2, place/2,
                        program_syntax/1, throw_at/2, warn_at/2 ]).
:- autoload(library(apply), [foldl/4]).
:- autoload(library(lists), [member/2, reverse/2]).

:- set_prolog_flag(optimise, true).

/** <module> Reading the files of a problem into its module

The result is what consulting would give, but a fact costs one read and one
assert, nothing is said about style, and the same file can be read into any
number of modules. A faulty term or directive is skipped with a warning, since Aleph goes
on without it, but a missing file is an error. Both name the file and line.

Every predicate stays dynamic. On SWI-Prolog 10, compile_predicates/1 loses the
first-argument index, and unloading the problem then frees an index twice.
*/

%!  read_program(+File, +Module, -Sections:list(pair)) is det.
%
%   Read File, and the files that it consults, into Module. Sections holds
%   `pos-Example` and `neg-Example` for the examples of the one-file form.
%   Module also gets these facts:
%
%     - '$file'(program, File) for each file read
%     - '$defined'(Name, Arity), so that a later reading replaces the predicate
%     - '$table_directive'(Spec) for each `:- table Spec`
%
%   If it has the fact '$root'(Directory), absolute names are taken from there. If it
%   has the fact '$strict', a fault is raised and not skipped.

read_program(File, Module, Sections) :-
    dynamic([ Module:'$file'/2, Module:'$defined'/2, Module:'$table_directive'/1,
              Module:'$root'/1, Module:'$strict'/0 ]),
    setup_call_cleanup(
        trie_new(Known),
        in_source_module(Module, consult_file(load(Module, Known), File, [], Reversed)),
        trie_destroy(Known)),
    reverse(Reversed, Sections).

%   A load is load(Module, Known). The trie Known holds file(File) for each
%   file read, and defines(File, Name, Arity).
%
%   A source is source(Load, Stream, File, Owner). Owner differs from File in
%   an included file. The state of a source is state(Section, Conditions,
%   Goals, Examples): the section is `bg`, `pos` or `neg`, Conditions is the
%   stack of open if/1 directives, and Goals run when the file ends.

consult_file(Load, File, Examples0, Examples) :-
    Load = load(Module, Known),
    (   trie_insert(Known, file(File))
    ->  read_source(Load, File, File, state(bg, [], [], Examples0), state(_, _, Goals, Examples)),
        reverse(Goals, InOrder),
        forall(member(Goal-Place, InOrder), run_directive(Module:Goal, Place))
    ;   Examples = Examples0
    ).

read_source(Load, File, Owner, State0, State) :-
    Load = load(Module, _),
    assertz(Module:'$file'(program, File)),
    setup_call_cleanup(
        open_text(File, Stream),
        read_terms(source(Load, Stream, File, Owner), State0, State),
        close(Stream)).

read_terms(Source, State0, State) :-
    Source = source(load(Module, _), Stream, _, _),
    past_syntax_errors(Source, read_term(Stream, Term, [module(Module)])),
    take_terms(Term, Source, State0, State).

%   A syntax error leaves the stream after the faulty term, where Read starts again.

past_syntax_errors(Source, Read) :-
    Source = source(load(Module, _), _, _, _),
    Error = error(syntax_error(Cause), file(_, _, _, _)),
    catch(Read, Error, true),
    (   var(Cause)
    ->  true
    ;   skip_fault(Module, Error),
        past_syntax_errors(Source, Read)
    ).

skip_fault(Module, Error) :-
    (   (   Module:'$strict'
        ;   Error = error(existence_error(source_sink, File), _),
            File \= library(_)
        )
    ->  throw(Error)
    ;   print_message(warning, ilp_skipped_term(Error))
    ).

skip_fault_here(Source, Formal) :-
    Source = source(load(Module, _), _, _, _),
    place(Source, Place),
    skip_fault(Module, error(Formal, Place)).

take_terms(Term, Source, State0, State) :-
    (   Term == end_of_file
    ->  State = State0
    ;   State0 = state(bg, [], _, _),
        plain_fact(Term, Source),
        add_clause(Term, Source)
    ->  Source = source(load(Module, Known), Stream, _, Owner),
        past_syntax_errors(Source, assert_facts(Stream, Module, Known, Owner, Next)),
        take_terms(Next, Source, State0, State)
    ;   take_term(Term, Source, State0, State1),
        read_terms(Source, State1, State)
    ).

plain_fact(Term, source(load(Module, _), _, _, _)) :-
    callable(Term),
    \+ program_syntax(Term),
    \+ ( predicate_property(Module:term_expansion(_, _), implementation_module(Module)),
         \+ predicate_property(Module:term_expansion(_, _), number_of_clauses(0))
       ).

%   Assert the facts that follow, as long as this file already defines their
%   predicates. Next is the first other term.

assert_facts(Stream, Module, Known, Owner, Next) :-
    Options = [module(Module)],
    repeat,
    read_term(Stream, Next, Options),
    (   nonvar(Next),
        functor(Next, Name, Arity),
        trie_lookup(Known, defines(Owner, Name, Arity), _)
    ->  assertz(Module:Next),
        fail
    ;   !
    ).

take_term(Term, Source, State0, State) :-
    State0 = state(Section, Conditions0, Goals, Examples),
    (   var(Term)
    ->  skip_fault_here(Source, instantiation_error),
        State = State0
    ;   Term = (:- Directive),
        nonvar(Directive),
        condition(Directive, Source, Conditions0, Conditions)
    ->  State = state(Section, Conditions, Goals, Examples)
    ;   Conditions0 = [Condition|_],
        Condition \== taken
    ->  State = State0
    ;   Section \== bg,
        Term \= (:- _)
    ->  must_be_example(Term, Source),
        State = state(Section, Conditions0, Goals, [Section-Term|Examples])
    ;   Term = (:- table(Spec))         % Its expansion works only inside load_files/2.
    ->  Source = source(load(Module, _), _, _, _),
        assertz(Module:'$table_directive'(Spec)),
        take_expanded(Source, Term, State0, State)
    ;   expand_term(Term, Expanded),
        (   is_list(Expanded)
        ->  foldl(take_expanded(Source), Expanded, State0, State)
        ;   take_expanded(Source, Expanded, State0, State)
        )
    ).

take_expanded(Source, Term, State0, State) :-
    (   ( Term = (:- Directive) ; Term = (?- Directive) )
    ->  directive(Directive, Source, State0, State)
    ;   State = State0,
        constraint_renamed(Term, Clause),
        (   add_clause(Clause, Source)
        ->  true
        ;   clause_head(Clause, Head),
            strip_module(Head, _, Plain),
            functor(Plain, Name, Arity),
            warn_at(Source, built_in(Name/Arity))
        )
    ).

%   A branch is `taken`, `waiting` for a condition that holds, or `done`.

condition(if(Goal), Source, Conditions, [Branch|Conditions]) :-
    (   Conditions = [Outer|_],
        Outer \== taken
    ->  Branch = done
    ;   branch(Goal, Source, Branch)
    ).
condition(elif(Goal), Source, [Branch0|Conditions], [Branch|Conditions]) :-
    (   Branch0 == waiting
    ->  branch(Goal, Source, Branch)
    ;   Branch = done
    ).
condition(else, Source, Conditions0, Conditions) :-
    condition(elif(true), Source, Conditions0, Conditions).
condition(endif, _, [_|Conditions], Conditions).

branch(Goal, source(load(Module, _), _, _, _), Branch) :-
    (   Module:Goal
    ->  Branch = taken
    ;   Branch = waiting
    ).

                 /*******************************
                 *            CLAUSES           *
                 *******************************/

%   false/0 is built in, so constraints take the name that the one-file form uses.

constraint_renamed((Head :- Body), Clause), Head == false => Clause = (aleph_false :- Body).
constraint_renamed(false, Clause) => Clause = aleph_false.
constraint_renamed(Term, Clause) => Clause = Term.

clause_head((Head0 :- _), Head) => Head = Head0.
clause_head((Head0, _ => _), Head) => Head = Head0.
clause_head((Head0 => _), Head) => Head = Head0.
clause_head(?=>(Head0, _), Head) => Head = Head0.
clause_head(Fact, Head) => Head = Fact.

%   Fails for a clause of a built-in predicate that cannot be redefined.

add_clause(Clause, Source) :-
    Source = source(load(Module, _), _, _, _),
    clause_head(Clause, Head),
    catch(( claim(Head, Source),
            assertz(Module:Clause)
          ),
          error(Error, _),
          ( Error \= permission_error(_, _, _),
            skip_fault_here(Source, Error)
          )).

%   As in consult/1, a second file that defines a predicate replaces it.

claim(Module:Head, _) :-
    !,
    (   predicate_property(Module:Head, multifile)
    ->  functor(Head, Name, Arity),
        dynamic(Module:Name/Arity)
    ;   true
    ).
claim(Head, Source) :-
    Source = source(load(Module, Known), _, _, Owner),
    functor(Head, Name, Arity),
    (   trie_lookup(Known, defines(Owner, Name, Arity), _)
    ->  true
    ;   functor(Any, Name, Arity),
        dynamic(Module:Name/Arity),
        (   \+ Module:'$defined'(Name, Arity)
        ->  assertz(Module:'$defined'(Name, Arity))
        ;   \+ trie_gen(Known, defines(_, Name, Arity))
        ->  retractall(Module:Any)
        ;   predicate_property(Module:Any, multifile)
        ->  true
        ;   once(trie_gen(Known, defines(Earlier, Name, Arity))),
            warn_at(Source, redefined(Name/Arity, Earlier)),
            retractall(Module:Any)
        ),
        trie_insert(Known, defines(Owner, Name, Arity))
    ).

                 /*******************************
                 *          DIRECTIVES          *
                 *******************************/

directive(Goal, Source, State0, State), \+ callable(Goal), Goal \== [] =>
    skip_fault_here(Source, type_error(callable, Goal)),
    State = State0.
directive((First, Second), Source, State0, State), needs_reader((First, Second)) =>
    directive(First, Source, State0, State1),
    directive(Second, Source, State1, State).
directive(Goal, Source, State0, State), consulted(Goal, Specs) =>
    (   is_list(Specs)
    ->  foldl(consult_spec(Source), Specs, State0, State)
    ;   consult_spec(Source, Specs, State0, State)
    ).
directive(include(Spec), Source, State0, State) =>
    Source = source(Load, _, _, Owner),
    (   users_file(Spec, Source, File)
    ->  read_source(Load, File, Owner, State0, State)
    ;   State = State0
    ).
directive(Goal, _, state(_, Conditions, Goals, Examples), State), section(Goal, Section) =>
    State = state(Section, Conditions, Goals, Examples).
directive(initialization(Goal), Source, state(Section, Conditions, Goals, Examples), State),
        \+ needs_reader(Goal) =>
    place(Source, Place),
    State = state(Section, Conditions, [Goal-Place|Goals], Examples).
directive(initialization(Goal), Source, State0, State) =>
    directive(Goal, Source, State0, State).
directive(aleph, source(load(Module, _), _, _, _), state(Section, Conditions, Goals, _), State) =>
    retractall(Module:'$setting'(_, _)),        % Aleph starts afresh each time.
    retractall(Module:'$declaration'(_)),
    State = state(Section, Conditions, Goals, []).
directive(set_random(seed(Seed)), Source, State0, State), integer(Seed) =>
    run_here(( set_random(seed(Seed)), aleph_set(seed, Seed) ), Source),
    State = State0.
directive(encoding(Encoding), source(_, Stream, _, _), State0, State) =>
    set_stream(Stream, encoding(Encoding)),
    State = State0.
directive(Goal, _, State0, State), needless(Goal) =>
    State = State0.
directive(Goal, Source, State0, State), Goal =.. [use_module, Specs|Imports] =>
    forall(( is_list(Specs) -> member(Spec, Specs) ; Spec = Specs ),
           (   Spec = library(_)
           ->  (   aleph_name(Spec)
               ->  true
               ;   import_file(Spec, Imports, Source)
               )
           ;   users_file(Spec, Source, File)
           ->  import_file(File, Imports, Source)
           ;   true
           )),
    State = State0.
directive(aleph:Goal, Source, State0, State) =>
    directive(Goal, Source, State0, State).
directive(Goal, Source, State0, State) =>
    run_here(Goal, Source),
    State = State0.

needs_reader(Goal), var(Goal) => fail.
needs_reader((First, Second)) => once(( needs_reader(First) ; needs_reader(Second) )).
needs_reader(Goal) => once(( consulted(Goal, _) ; needless(Goal) ; Goal = use_module(_) )).

consulted([Spec|Specs], [Spec|Specs]).
consulted(consult(Specs), Specs).
consulted(reconsult(Specs), Specs).
consulted(ensure_loaded(Specs), Specs).
consulted(load_files(Specs), Specs).
consulted(load_files(Specs, _), Specs).

section(begin_bg, bg).
section(end_bg, bg).
section(begin_in_pos, pos).
section(end_in_pos, bg).
section(begin_in_neg, neg).
section(end_in_neg, bg).

needless(discontiguous(_)).
needless(style_check(_)).
needless(module(_, _)).
needless(initialization(_, main)).
needless(Goal) :-
    driver_command(Goal).

consult_spec(Source, Spec, state(Section, Conditions, Goals, Examples0),
             state(Section, Conditions, Goals, Examples)) :-
    Source = source(Load, _, _, _),
    (   users_file(Spec, Source, File)
    ->  (   module_header(File, _)
        ->  import_file(File, [], Source),
            Examples = Examples0
        ;   consult_file(Load, File, Examples0, Examples)
        )
    ;   Examples = Examples0
    ).

import_file(File, Imports, Source) :-
    Source = source(load(Module, _), _, _, _),
    Goal =.. [use_module, File|Imports],
    run_here(Goal, Source),
    (   atom(File),
        module_property(Used, file(File)),
        module_property(Used, class(user))
    ->  assertz(Module:'$file'(program, File))
    ;   true
    ).

%   Fails if Spec is Aleph, whether or not this machine has that copy. A problem
%   that is itself called aleph.pl does not mean itself.

users_file(Spec, Source, File) :-
    (   find_file(Spec, Source, File)
    ->  \+ aleph_source(File),
        \+ ( aleph_name(Spec), ( Spec = library(_) ; arg(3, Source, File) ) )
    ;   \+ aleph_name(Spec),
        throw_at(Source, existence_error(source_sink, Spec))
    ).

find_file(-Spec, Source, File) =>
    find_file(Spec, Source, File).
find_file(Spec, source(load(Module, _), _, From, _), File) =>
    (   Module:'$root'(Root),
        atomic(Spec),
        is_absolute_file_name(Spec)
    ->  atom_concat(Root, Spec, Name)
    ;   Name = Spec
    ),
    absolute_file_name(Name, File, [ extensions([pl, prolog, '']), access(read),
                                     relative_to(From), file_errors(fail) ]).

run_here(Goal, Source) :-
    Source = source(load(Module, _), _, _, _),
    place(Source, Place),
    run_directive(Module:Goal, Place).

%   Published problems hold directives meant for other Prolog systems.

run_directive(Module:Goal, Place) :-
    catch(( Module:Goal
          ->  true
          ;   print_message(warning, ilp_file(Place, failed(Goal)))
          ),
          error(Error, _),
          (   Error = existence_error(procedure, _)
          ->  print_message(warning, ilp_file(Place, skipped(Goal)))
          ;   skip_fault(Module, error(Error, Place))
          )).
