:- module(prolog_mr_format_1,
          [ format_1_identity/5         % +Plan, +Goals, +Data, +Options, -Identity
          ]).
:- use_module(library(apply), [include/3, maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module(library(option), [option/2]).
:- use_module('../base/digest', [file_digest/3]).
:- use_module('../base/ownership', [own_predicate/2, user_module/1]).
:- use_module('../program/environment', [capture_environment/2]).
:- use_module('../program/image', [part_image/2]).
:- use_module('../program/reach', [reach_has/2, reach_uses/2, reachable/2]).
:- autoload('../files/parts', [source_files/2]).

/** <module> The identity that a checkpoint of format 1 has

That format hashed the task, and the user's clauses and variables as far as the job was then found
to reach. Where that finding could have gone either way, each way is offered.
*/

%!  format_1_identity(+Plan, +Goals, +Data, +Options:list, -Identity:list(pair)) is multi.

format_1_identity(_, Goals, _, _, [goals-Old]) :-
    old_goals(Goals, Old).
format_1_identity(_, _, _, Options, [program-(Code-Globals-Locals)]) :-
    option(needs(Needs), Options),
    member(Reached-Kinds, [Needs-[predicate], [use(open)|Needs]-[predicate, possible]]),
    reachable(Reached, Reach),
    clauses_hash(Reach, Kinds, Code),
    capture_environment(Reach, Environment),
    _{globals:AllGlobals, locals:AllLocals} :< Environment,
    ( Globals = AllGlobals ; include(named_global(Reach), AllGlobals, Globals) ),
    ( include(users_local, AllLocals, Locals) ; Locals = [] ).
format_1_identity(Plan, _, Data, _, [data-Old]) :-
    get_dict(chunks, Plan, Chunks),
    old_data(Chunks, Data, Old).

old_goals(map(Map, OnFailure, Kind, Reduce), Task-Reduce) :-
    old_closure(Map, Call),
    (   Kind == partial
    ->  old_closure(Reduce, Partial)
    ;   Partial = none
    ),
    Task = prolog_mr_map:map(Call, OnFailure, Kind, Partial).
old_goals(by_key(Map), (prolog_mr_checkpointed:save(Call))-by_key) :-
    old_closure(Map, Call).

old_closure(Closure, Closure).
old_closure(Closure, prolog_mr_isolation:copied(Closure)).
old_closure(Closure, prolog_mr_isolation:duplicated(Closure)).

named_global(Reach, Name-_) :-
    reach_has(Reach, global(Name)).

users_local((Module:_)-_) :-
    user_module(Module).

clauses_hash(Reach, Kinds, Hash) :-
    reach_uses(Reach, Uses),
    findall(Predicate,
            (   member(Kind, Kinds),
                Use =.. [Kind, Predicate],
                member(Use, Uses),
                hashed(Predicate)
            ),
            Unordered),
    sort(Unordered, Predicates),
    findall(Predicate-Clauses,
            (   member(Predicate, Predicates),
                part_image(predicate(Predicate), predicate(_, _, Clauses)),
                Clauses \== []
            ),
            Code),
    variant_sha1(Code, Hash).

hashed(error:has_type/2).
hashed(Module:Name/Arity) :-
    user_module(Module),
    functor(Head, Name, Arity),
    once(own_predicate(Module, Head)).

old_data(Chunks, _, Old), Chunks = [chunk(_, _, _, facts(Module:Name/Arity, _))] =>
    functor(Head, Name, Arity),
    reachable([Module:Head], Reach),
    clauses_hash(Reach, [predicate], Hash),
    Old = Chunks-Hash.
old_data(Chunks, Data, Old), Chunks = [chunk(_, _, _, reader(_, _))|_] =>
    strip_module(Data, _, Source),
    source_files(Source, Paths),
    maplist(sha1, Paths, Digests),
    length(Chunks, Count),
    Old = files(Source, Count, Digests).
old_data(Chunks, _, Old) =>
    Old = Chunks.

sha1(Path, Digest) :-
    file_digest(Path, sha1, Digest).
