:- module(prolog_mr_digest,
          [ term_digest/2,              % +Term, -Hash
            without_dicts/1,            % @Term
            digest_start/1,             % -Digest
            digest_add/3,               % +Items, +Digest0, -Digest
            digest_end/2,               % +Digest, -Hash
            file_digest/2,              % +Path, -Hash
            file_digest/3               % +Path, +Algorithm, -Hash
          ]).
:- autoload(library(hash_stream), [open_hash_stream/3, stream_hash/2]).
:- autoload(library(lists), [append/3]).
:- autoload(library(terms), [term_factorized/3]).
:- autoload(python, [python_call/2, python_is_host/0]).

:- set_prolog_flag(optimise, true).

/** <module> Hashes of terms and files that are the same in every process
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
    sorted_dicts(Term, Sorted),
    variant_sha1(Sorted, Hash).

% As with mapsubterms/3, which makes a digest take twice as long.
sorted_dicts(Term, Sorted), is_dict(Term) =>
    dict_pairs(Term, Tag, Pairs0),
    Sorted = '$dict'(Tag, Pairs),
    sorted_dicts(Pairs0, Pairs).
sorted_dicts(Key-Value, Sorted), atomic(Key), atomic(Value) =>
    Sorted = Key-Value.
sorted_dicts([Head0|Tail0], Sorted) =>
    Sorted = [Head|Tail],
    sorted_dicts(Head0, Head),
    sorted_dicts(Tail0, Tail).
sorted_dicts(Term, Sorted), compound(Term) =>
    compound_name_arguments(Term, Name, Arguments0),
    sorted_dicts(Arguments0, Arguments),
    compound_name_arguments(Sorted, Name, Arguments).
sorted_dicts(Term, Sorted) =>
    Sorted = Term.

%!  without_dicts(@Term) is semidet.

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
compound_without_dicts(Key-Value), atomic(Key) =>
    without_dicts(Value).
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

%!  file_digest(+Path:atom, ?Hash:atom) is semidet.
%!  file_digest(+Path:atom, +Algorithm:atom, -Hash:atom) is det.
%
%   The usual algorithm is SHA-256. Python reads a large file ten times as fast, and can tell from
%   the time of its last change that it need not read it again. It is not started for that.

file_digest(Path, Hash) :-
    (   size_file(Path, Size),
        Size > 1_000_000,
        ( python_is_host ; current_module(prolog_mr_companion) )
    ->  python_call('prolog_mr.file_versions':file_hash(Path), Found)
    ;   file_digest(Path, sha256, Found)
    ),
    Hash = Found.

file_digest(Path, Algorithm, Hash) :-
    setup_call_cleanup(
        (   open(Path, read, File, [type(binary)]),
            open_hash_stream(File, In, [algorithm(Algorithm)])
        ),
        ( drain(In), stream_hash(In, Hash) ),
        close(In)).

drain(In) :-
    repeat,
    read_string(In, 65536, Block),
    Block == "",
    !.
