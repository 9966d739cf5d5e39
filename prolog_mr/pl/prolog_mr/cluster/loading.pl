:- module(prolog_mr_loading,
          [ load_checked/4              % +File, +Protected, -Source, -Digests
          ]).
:- use_module(library(lists), [member/2]).
:- use_module('../team/placement', [interleaved/1]).
:- use_module('../base/digest', [file_digest/2]).
:- use_module('../base/process', [this_rank/1]).
:- use_module('../base/ownership', [installed_file/1]).
:- use_module('../base/swi', [module_predicate/1]).

/** <module> Loading a file whole or not at all
*/

:- thread_local
    loading/1,                          % Protected
    problem/1,                          % Error
    read_file/2.                        % Path, Digest

%!  load_checked(+File, +Protected:list(pair), -Source:atom, -Digests:list(pair)) is det.
%
%   Loads `Module:Path`, whose source name is then Source. Digests has the user's
%   files that were read. After an error, none of them stays loaded. Protected
%   are `Source-Communicator` pairs, whose predicates must not be redefined.

load_checked(Module:Path, Protected, Source, Digests) :-
    setup_call_cleanup(
        watch_load(Protected, Hooks),
        (   note_file(Path),
            catch(interleaved(load_into(Module, Path, Source)), Error, note_problem(Error)),
            findall(Problem, problem(Problem), Problems),
            findall(Read-Digest, read_file(Read, Digest), Found)
        ),
        unwatch_load(Hooks)),
    sort(Found, Digests),
    (   Problems = [First|_]
    ->  ignore(Source = Path),
        unload_file(Source),
        forall(( member(Nested-_, Digests), Nested \== Path ), unload_file(Nested)),
        throw(First)
    ;   true
    ).

% One file cannot be consulted into two modules, but a stream can.
load_into(Module, Path, Source) :-
    (   source_file_property(Path, load_context(Other, _, _)),
        Other \== Module,
        \+ source_file_property(Path, module(_))
    ->  atomic_list_concat([Path, Module], #, Source),
        setup_call_cleanup(open(Path, read, In, [encoding(utf8), bom(true)]),
                           load_files(Module:Source, [stream(In)]),
                           close(In))
    ;   Source = Path,
        load_files(Module:Path, [if(true), encoding(utf8)])
    ).

watch_load(Protected, [Messages|Expansion]) :-
    assertz(loading(Protected)),
    asserta((user:thread_message_hook(Term, Kind, _) :- load_message(Term, Kind)), Messages),
    (   Protected == []
    ->  Expansion = []
    ;   asserta((user:term_expansion(Term, []) :- redefines(Term)), Reference),
        Expansion = [Reference]
    ).

unwatch_load(Hooks) :-
    forall(member(Hook, Hooks), erase(Hook)),
    retractall(loading(_)),
    retractall(problem(_)),
    retractall(read_file(_, _)).

:- public load_message/2, redefines/1.

load_message(Message, error) :-
    note_problem(Message).
load_message(Message, warning) :-
    load_failure(Message),
    note_problem(Message).
load_message(Message, _) :-
    (   Message = load_file(start(_, file(_, Path)))
    ;   Message = include_file(start(_, file(_, Path)))
    ),
    exists_file(Path),
    \+ installed_file(Path),
    note_file(Path),
    fail.

load_failure(goal_failed(_, _)).
load_failure(initialization_failure(_, _)).
load_failure(init_goal(failed, _, _)).
load_failure(error(_, _)).

note_file(Path) :-
    (   read_file(Path, _)
    ->  true
    ;   file_digest(Path, Digest),
        assertz(read_file(Path, Digest))
    ).

note_problem(Message) :-
    (   Message = prolog_mr(_)
    ->  Problem = Message
    ;   this_rank(Rank),
        message_location(Message, Location),
        Problem = error(data_file(Location, Rank, Message), _)
    ),
    assertz(problem(Problem)).

message_location(error(syntax_error(_), file(File, Line, _, _)), Location) => Location = File:Line.
message_location(initialization_error(_, _, File:Line), Location) => Location = File:Line.
message_location(initialization_failure(_, File:Line), Location) => Location = File:Line.
message_location(_, Location), source_location(File, Line) => Location = File:Line.
message_location(_, Location) => Location = unknown.

redefines(Term) :-
    loading(Protected),
    prolog_load_context(module, Context),
    defined_head(Term, Context, Module:Head),
    module_predicate(Module:Head),
    \+ predicate_property(Module:Head, multifile),
    source_file(Module:Head, Owner),
    memberchk(Owner-Name, Protected),
    prolog_load_context(source, Path),
    Path \== Owner,
    !,
    functor(Head, Functor, Arity),
    assertz(problem(error(data_file_in_use(Path, Module:Functor/Arity, Name), _))).

defined_head(Term, _, _), var(Term) => fail.
defined_head(Module:Term, _, Head) => defined_head(Term, Module, Head).
defined_head((Left :- _), Module, Head) => defined_head(Left, Module, Head).
defined_head((Left => _), Module, Head) => defined_head(Left, Module, Head).
defined_head((Left, _), Module, Head) => defined_head(Left, Module, Head).
defined_head((Left --> _), Module, Head) =>
    dcg_translate_rule((Left --> []), Clause),
    defined_head(Clause, Module, Head).
defined_head(Term, Module, Head) =>
    callable(Term),
    functor(Term, Name, Arity),
    functor(General, Name, Arity),
    Head = Module:General.
