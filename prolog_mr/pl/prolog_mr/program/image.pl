:- module(prolog_mr_image,
          [ program_image/2,            % +Needs, -Image
            program_hash/2,             % +Needs, -Hash
            use_parts/2,                % +Uses, -Parts
            part_image/2,               % +Part, -Image
            predicate_clause/2,         % +Head, -Clause
            reference_clause/3          % +Head, +Reference, -Clause
          ]).
:- use_module(library(apply), [maplist/2, maplist/3]).
:- use_module(library(lists), [member/2]).
:- reexport(install, [install_image/1]).
:- use_module(reach).
:- use_module('../base/ownership', [library_directory/1, user_clause/2, user_module/1]).

/** <module> The user's program as a term

An _image_ is a list of these parts, in this order:

  - library(Module, File): File is library(Path), ours(Path), or a path
  - module(Module, Bases, Operators)
  - predicate(Module:Name/Arity, Declarations, Clauses): Declarations are
    `static`, `dynamic`, `thread_local`, `multifile`, `transparent`,
    meta_predicate(Spec) and table(Options, Variant, Moded, Updates)
  - import(Module, Definer:Name/Arity)

Between processes there are a few more (see update.pl).
*/

:- dynamic hashed/3.                    % ReachKey, ReachVersion, Hash

%!  program_image(+Needs:list, -Image:list) is det.
%
%   Image is all the code that Needs can reach (see reach.pl).

program_image(Needs, Image) :-
    reachable(Needs, Reach),
    reach_uses(Reach, Uses),
    use_parts(Uses, Parts),
    maplist(part_image, Parts, Image).

%!  program_hash(+Needs:list, -Hash:atom) is det.
%
%   Hash is the same, in any process, for the same reachable predicates.

program_hash(Needs, Hash) :-
    reachable(Needs, Reach),
    reach_key(Reach, Key),
    reach_version(Reach, Version),
    (   hashed(Key, Version, Hash0)
    ->  Hash = Hash0
    ;   program_image(Needs, Image),
        findall(Predicate-Clauses,
                ( member(predicate(Predicate, _, Clauses), Image), Clauses \== [] ),
                Code),
        variant_sha1(Code, Hash),
        retractall(hashed(Key, _, _)),
        assertz(hashed(Key, Version, Hash))
    ).

%!  use_parts(+Uses:list, -Parts:list) is det.
%
%   Parts name what the image for Uses holds: library(M), module(M),
%   predicate(P) and import(M, P).

use_parts(Uses, Parts) :-
    findall(Part, ( member(Use, Uses), use_part(Use, Part) ), Keyed),
    sort(Keyed, Sorted),
    findall(Part, member(_-Part, Sorted), Parts).

use_part(library(Module), 1-library(Module)).
use_part(predicate(Predicate), Part) :- predicate_part(Predicate, Part).
use_part(possible(Predicate), Part) :- predicate_part(Predicate, Part).
use_part(module(Module), Part) :- module_part(Module, Part).
use_part(import(Module, _), Part) :- module_part(Module, Part).
use_part(import(Module, Predicate), 4-import(Module, Predicate)).

predicate_part(Predicate, 3-predicate(Predicate)) :-
    \+ predicate_version(Predicate, undefined).
predicate_part(Module:_, Part) :-
    module_part(Module, Part).

module_part(Module, Part) :-
    default_module(Module, Default),
    (   user_module(Default)
    ->  Part = 2-module(Default)
    ;   \+ module_property(Default, class(system)),
        Part = 1-library(Default)
    ).

%!  part_image(+Part, -Image) is det.

part_image(library(Module), library(Module, File)) :-
    (   module_property(Module, file(Path))
    ->  portable_path(Path, File)
    ;   File = none
    ).
part_image(module(Module), module(Module, Bases, Operators)) :-
    findall(Base, import_module(Module, Base), Bases),
    findall(op(Priority, Type, Name), '$local_op'(Priority, Type, Module:Name), Operators).
part_image(import(Module, Predicate), import(Module, Predicate)).
part_image(predicate(Module:Name/Arity), predicate(Module:Name/Arity, Declarations, Clauses)) :-
    functor(Head, Name, Arity),
    findall(Declaration, declaration(Module:Head, Declaration), Declarations),
    (   ( memberchk(thread_local, Declarations) ; predicate_property(Module:Head, volatile) )
    ->  Clauses = []
    ;   findall(Clause, predicate_clause(Module:Head, Clause), Clauses)
    ).

portable_path(Path, File) :-
    library_directory(Directory),
    file_name_extension(Base, _, Path),
    (   atom_concat(Directory, Relative, Base)
    ->  File = ours(Relative)
    ;   file_name_on_path(Path, library(Relative))
    ->  File = library(Relative)
    ;   File = Path
    ).

declaration(Head, Kind) :-
    (   predicate_property(Head, thread_local)
    ->  Kind = (thread_local)
    ;   predicate_property(Head, dynamic)
    ->  Kind = (dynamic)
    ;   Kind = static
    ).
declaration(Head, Property) :-
    member(Property, [multifile, transparent, meta_predicate(_)]),
    predicate_property(Head, Property).
declaration(Module:Head, table([mode=Mode|Options], Head-Variant, Moded, Updates)) :-
    predicate_property(Module:Head, tabled),
    once(Module:'$tabled'(Head, Mode)),
    once(Module:'$table_mode'(Head, Variant, Moded0)),
    (   Head == Variant
    ->  Moded = none
    ;   Moded = Moded0
    ),
    findall(Name=Value,
            (   member(Name, [max_answers, subgoal_abstract, answer_abstract]),
                '$get_predicate_attribute'(Module:Head, Name, Value)
            ),
            Options),
    Update = '$table_update'(Head, _, _, _),
    findall((Update :- Body),
            ( current_predicate(Module:'$table_update'/4), clause(Module:Update, Body) ),
            Updates).

%!  predicate_clause(+Head, -Clause) is nondet.
%
%   Clause is a clause of the user's for the most general, qualified Head.

predicate_clause(Module:Head, Clause) :-
    (   predicate_property(Module:Head, number_of_rules(0)),
        \+ predicate_property(Module:Head, multifile),
        \+ predicate_property(Module:Head, ssu)
    ->  clause(Module:Head, true),
        Clause = Head
    ;   user_clause(Module:Head, Reference),
        reference_clause(Module:Head, Reference, Clause)
    ).

%!  reference_clause(+Head, +Reference, -Clause) is det.
%
%   The compiler moves a leading `Arg = Term` into the head, and rule/3
%   may then show a later use of Arg as a fresh variable. The clause's own
%   numbering of its variables tells which argument that is.

reference_clause(Module:Head0, Reference, Clause) :-
    functor(Head0, Name, Arity),
    functor(Head, Name, Arity),
    rule(Module:Head, Clause, Reference),
    (   \+ clause_property(Reference, fact),
        '$clause'(Module:Twin, Body, Reference, Slots),
        term_variables(Clause, Variables),
        term_variables(Twin-Body, Variables)
    ->  maplist(bind_argument(Twin), Slots)
    ;   true
    ).

bind_argument(Head, Slot = Variable) :-
    Position is Slot + 1,
    (   compound(Head),
        arg(Position, Head, Argument)
    ->  ignore(unify_with_occurs_check(Variable, Argument))
    ;   true
    ).
