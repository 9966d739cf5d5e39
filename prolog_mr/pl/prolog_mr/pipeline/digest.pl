:- module(prolog_mr_digest,
          [ term_digest/2,              % +Term, -Hash
            digest_start/1,             % -Digest
            digest_add/3,               % +Items, +Digest0, -Digest
            digest_end/2,               % +Digest, -Hash
            file_digest/2               % +Path, -Hash
          ]).
:- use_module(library(lists), [append/3]).
:- autoload(library(crypto), [crypto_file_hash/3]).
:- autoload(library(filesex), [set_time_file/3]).
:- autoload(library(terms), [mapsubterms/3, term_factorized/3]).

:- set_prolog_flag(optimise, true).

/** <module> Hashes that are the same in every process
*/

%!  term_digest(+Term, -Hash:atom) is det.
%
%   Hash is equal for terms that are variants. Unlike variant_sha1/2 it accepts
%   cycles and attributes, and does not depend on the order in which this
%   process happens to hold the keys of a dict.

term_digest(Term, Hash), cyclic_term(Term) =>
    term_factorized(Term, Skeleton, Bindings),
    term_digest(cyclic(Skeleton, Bindings), Hash).
term_digest(Term, Hash), term_attvars(Term, [_|_]) =>
    copy_term(Term, Plain, Constraints),
    term_digest(constrained(Plain, Constraints), Hash).
term_digest(Term, Hash), without_dicts(Term) =>
    variant_sha1(Term, Hash).
term_digest(Term, Hash) =>
    mapsubterms(sorted_dict, Term, Sorted),
    variant_sha1(Sorted, Hash).

sorted_dict(Dict, '$dict'(Tag, Pairs)) :-
    is_dict(Dict),
    dict_pairs(Dict, Tag, Pairs0),
    mapsubterms(sorted_dict, Pairs0, Pairs).

without_dicts(Term) :-
    (   compound(Term)
    ->  compound_without_dicts(Term)
    ;   true
    ).

compound_without_dicts([Head|Tail]) =>
    (   compound(Head)
    ->  compound_without_dicts(Head)
    ;   true
    ),
    (   compound(Tail)
    ->  compound_without_dicts(Tail)
    ;   true
    ).
compound_without_dicts(Term) =>
    \+ is_dict(Term),
    \+ ( arg(_, Term, Argument),
         compound(Argument),
         \+ compound_without_dicts(Argument)
       ).

%!  digest_start(-Digest) is det.
%!  digest_add(+Items:list, +Digest0, -Digest) is det.
%!  digest_end(+Digest, -Hash:atom) is det.
%
%   Hash depends on a sequence of items, but not on the batches that it came in.

digest_start(digest(start, [])).

digest_add(Items, digest(Hash0, Waiting0), Digest) :-
    append(Waiting0, Items, Waiting),
    digest_hundreds(Waiting, Hash0, Digest).

digest_hundreds(Items, Hash0, Digest) :-
    length(Hundred, 100),
    (   append(Hundred, Rest, Items)
    ->  term_digest(Hash0-Hundred, Hash),
        digest_hundreds(Rest, Hash, Digest)
    ;   Digest = digest(Hash0, Items)
    ).

digest_end(Digest, Hash) :-
    term_digest(Digest, Hash).

:- dynamic known_file/3.                % Path, Stamp, Hash

%!  file_digest(+Path, -Hash:atom) is det.
%
%   Hash is the SHA-256 of the file. It is remembered while the file's size and
%   times stay the same, but not for a file so fresh that another write could
%   still get the same times.

file_digest(Path, Hash) :-
    size_file(Path, Size),
    time_file(Path, Modified),
    set_time_file(Path, [changed(Changed)], []),
    Stamp = stamp(Size, Modified, Changed),
    (   known_file(Path, Stamp, Known)
    ->  Hash = Known
    ;   get_time(Now),
        crypto_file_hash(Path, Hash, [algorithm(sha256), encoding(octet)]),
        retractall(known_file(Path, _, _)),
        (   Now - Changed > 2
        ->  assertz(known_file(Path, Stamp, Hash))
        ;   true
        )
    ).
