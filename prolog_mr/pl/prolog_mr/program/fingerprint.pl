:- module(prolog_mr_fingerprint,
          [ fingerprint/2,              % +Needs, -Hash
            fingerprint/3,              % +Reach, +Environment, -Hash
            code_hash/2,                % +Parts, -Hash
            predicate_hash/2            % +Predicate, -Hash
          ]).
:- use_module(library(apply), [convlist/3]).
:- use_module('../base/digest', [term_digest/2]).
:- use_module(environment, [capture_environment/2, environment_values/3]).
:- use_module(image, [part_image/2, use_parts/2]).
:- use_module(process_state, [saved_state/2, state_part/2, state_version/2]).
:- use_module(reach).

/** <module> The fingerprint: a hash of all that a job reads

Checkpoints and caches keep a result only while its fingerprint stays the same. It covers what would
be sent to another rank: clauses, declarations, the state of libraries, flags and variables. It does
not cover files that a goal opens by itself. The same program has the same one in every process.
*/

:- meta_predicate remembering(+, +, 1, -).
:- dynamic remembered/3.                % Key, Version, Hash

%!  fingerprint(+Needs:list, -Hash:atom) is det.
%!  fingerprint(+Reach, +Environment:dict, -Hash:atom) is det.

fingerprint(Needs, Hash) :-
    reachable(Needs, Reach),
    capture_environment(Reach, Environment),
    fingerprint(Reach, Environment, Hash).

fingerprint(Reach, Environment, Hash) :-
    reach_key(Reach, Key),
    reach_version(Reach, Version),
    remembering(Key, Version, reach_hash(Reach), Code),
    environment_values(Reach, Environment, Values),
    findall(Part-State, process_value(Reach, Part, State), Shared),
    term_digest(fingerprint(Code, Values, Shared), Hash).

reach_hash(Reach, Hash) :-
    reach_uses(Reach, Uses),
    use_parts(Uses, Parts),
    code_hash(Parts, Hash).

% Most environment variables differ from one start to the next, so only those that it reads count.
process_value(Reach, shared(Store), State) :-
    state_part(Reach, shared(Store)),
    saved_state(shared(Store), State).
process_value(Reach, store(Module), Hash) :-
    state_part(Reach, store(Module)),
    state_version(store(Module), Version),
    remembering(Module, Version, store_hash(Module), Hash).
process_value(Reach, variable(Name), Value) :-
    reach_has(Reach, variable(Name)),
    (   Name == any
    ->  saved_state(environment, Variables),
        msort(Variables, Value)
    ;   getenv(Name, Value)
    ).
process_value(Reach, operators, Operators) :-
    once(reach_has(Reach, impure)),
    part_image(module(user), module(_, _, Unordered)),
    msort(Unordered, Operators).

store_hash(Module, Hash) :-
    saved_state(store(Module), State),
    term_digest(State, Hash).

%!  code_hash(+Parts:list, -Hash:atom) is det.
%!  predicate_hash(+Predicate, -Hash:atom) is det.
%
%   Hash covers the clauses and declarations of Parts, as in image.pl, or of Module:Name/Arity.

code_hash(Parts, Hash) :-
    convlist(definition_hash, Parts, Hashes),
    variant_sha1(Hashes, Hash).

definition_hash(predicate(Predicate), Hash) => predicate_hash(Predicate, Hash).
definition_hash(import(Module, Predicate), Hash) => Hash = import(Module, Predicate).
definition_hash(_, _) => fail.

predicate_hash(Predicate, Hash) :-
    predicate_version(Predicate, Version),
    variant_sha1(Predicate, Key),
    remembering(Key, Version, image_hash(Predicate), Hash).

image_hash(Predicate, Hash) :-
    part_image(predicate(Predicate), Image),
    term_digest(Image, Hash).

% A change inside a transaction has no version yet.
remembering(Key, Version, Compute, Hash) :-
    (   current_transaction(_)
    ->  call(Compute, Hash)
    ;   remembered(Key, Version, Known)
    ->  Hash = Known
    ;   call(Compute, Hash),
        retractall(remembered(Key, _, _)),
        assertz(remembered(Key, Version, Hash))
    ).
