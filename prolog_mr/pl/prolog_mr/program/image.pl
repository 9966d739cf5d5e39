:- module(prolog_mr_image,
          [ use_parts/2,                % +Uses, -Parts
            part_image/2,               % +Part, -Image
            predicate_clause/2          % +Head, -Clause
          ]).
:- use_module(library(apply), [maplist/2]).
:- use_module(library(lists), [member/2]).
:- use_module('../base/ownership', [our_module/1, user_clause/2, user_module/1]).
:- use_module('../base/swi').
:- reexport(install, [install_image/1]).
:- use_module(reach, [predicate_version/2]).
:- autoload(library(prolog_wrap), [current_predicate_wrapper/4]).

/** <module> The user's program as a term

An _image_ is a list of these parts, in this order:

  - library(Module, File): File is library(Path), a path, a list of those to load in turn, or
    `ours`
  - module(Module, Bases, Settings): those are op/3 terms, and flag(unknown, fail)
  - predicate(Module:Name/Arity, Declarations, Clauses): Declarations are `static`, `dynamic`,
    `thread_local`, `multifile`, `transparent`, `optimised`, meta_predicate(Spec),
    attribute(Name, Value), table(Options, Variant, Moded, Updates) and
    wrapper(Name, Head, Wrapped, Body)
  - import(Module, Definer:Name/Arity)

Between processes there are a few more (see update.pl).
*/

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
use_part(undefined(Module:_), Part) :- user_module(Module), module_part(Module, Part).
use_part(module(Module), Part) :- module_part(Module, Part).
use_part(import(Module, _), Part) :- module_part(Module, Part).
use_part(import(Module, Definer:Indicator), 4-import(Module, Definer:Indicator)) :-
    \+ module_property(Definer, class(system)).

predicate_part(Predicate, 3-predicate(Predicate)) :-
    \+ predicate_version(Predicate, undefined),
    \+ unused_hook(Predicate).
predicate_part(Module:_, Part) :-
    module_part(Module, Part).

unused_hook(Module:Name/Arity) :-
    functor(Head, Name, Arity),
    \+ user_module(Module),
    \+ predicate_attribute(Module:Head, (dynamic), 1),
    \+ user_clause(Module:Head, _).

module_part(Module, Part) :-
    default_module(Module, Default),
    (   user_module(Default)
    ->  Part = 2-module(Default)
    ;   \+ module_property(Default, class(system)),
        Part = 1-library(Default)
    ).

%!  part_image(+Part, -Image) is det.

part_image(library(Module), library(Module, File)) :-
    (   our_module(Module)
    ->  File = ours
    ;   module_property(Module, file(Path))
    ->  library_files(Path, [], File)
    ;   File = none
    ).
part_image(module(Module), module(Module, Bases, Operators)) :-
    findall(Base, import_module(Module, Base), Bases),
    findall(Operator, local_operator(Module, Operator), Operators, Flags),
    findall(flag(unknown, fail), current_prolog_flag(Module:unknown, fail), Flags).
part_image(import(Module, Predicate), import(Module, Predicate)).
part_image(predicate(Module:Name/Arity), predicate(Module:Name/Arity, Declarations, Clauses)) :-
    functor(Head, Name, Arity),
    findall(Declaration, declaration(Module:Head, Declaration), Declarations),
    (   ( memberchk(thread_local, Declarations) ; predicate_property(Module:Head, volatile) )
    ->  Clauses = []
    ;   findall(Clause, predicate_clause(Module:Head, Clause), Clauses)
    ).

% A file in a library's own folder may only work when that library loads it.
library_files(Path, Later, Files) :-
    (   file_name_on_path(Path, library(Relative))
    ->  File = library(Relative)
    ;   File = Path
    ),
    (   File = library(Relative),
        sub_atom(Relative, _, _, _, /),
        once(source_file_property(Path, load_context(Loader, _, _))),
        module_property(Loader, class(library)),
        module_property(Loader, file(Above)),
        \+ length(Later, 8)
    ->  library_files(Above, [File|Later], Files)
    ;   Files = [File|Later]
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
declaration(Head, optimised) :-
    \+ predicate_attribute(Head, number_of_rules, 0),
    once(( user_clause(Head, Reference), optimised_clause(Reference) )).
declaration(Head, Table) :-
    table_declaration(Head, Table).
declaration(Head, attribute(Name, true)) :-
    member(Name, [incremental, opaque, monotonic, lazy, det]),
    predicate_attribute(Head, Name, 1).
declaration(Head, attribute(abstract, Level)) :-
    predicate_attribute(Head, abstract, Level).
declaration(Module:Head, wrapper(Name, Head, Wrapped, Context:Body)) :-
    users_wrapper(Module:Head, Name, Reference),
    clause_property(Reference, module(Context)),
    once(current_predicate_wrapper(Module:Head, Name, Wrapped, Body)).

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

%   reference_clause(+Head, +Reference, -Clause)
%
%   The compiler moves a leading `Arg = Term` into the head, and rule/3
%   may then show a later use of Arg as a fresh variable. The clause's own
%   numbering of its variables tells which argument that is.

reference_clause(Module:Head0, Reference, Clause) :-
    functor(Head0, Name, Arity),
    functor(Head, Name, Arity),
    rule(Module:Head, Clause, Reference),
    (   \+ clause_property(Reference, fact),
        compiled_clause(Module:Twin, Body, Reference, Slots),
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
