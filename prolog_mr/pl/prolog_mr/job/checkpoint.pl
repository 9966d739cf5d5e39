:- module(prolog_mr_checkpoint,
          [ with_checkpoint/5,          % +Directory, +Identity, -Journal, -Saved, :Goal
            checkpoint_append/2,        % +Journal, +Term
            checkpoint_record/2,        % +In, -Term
            open_private/2              % +File, -Out
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(filesex), [chmod/2, directory_file_path/3, make_directory_path/1]).
:- use_module(library(lists), [member/2]).
:- use_module(library(sha), [hash_atom/2, sha_hash/3]).
:- use_module('../base/wire', [pack/2, unpack/2]).
:- use_module('../base/digest', [term_digest/2]).

:- meta_predicate with_checkpoint(+, +, -, -, 0).

/** <module> Work that outlives the main process

A checkpoint is the file `prolog_mr.checkpoint` in the user's directory. Its
first line is `prolog_mr checkpoint 2`, the number being the format. Records
follow, each a line `Length SHA1` and then Length bytes: a term as in
wire.pl. The first record is the identity of the work. Format 1 differs only in
how that was hashed, and such a file is carried on as it is.

A kill can cut the last record short. Reading stops at the first record
that is not whole, and that work is done again.
*/

first_line(1, "prolog_mr checkpoint 1").
first_line(2, "prolog_mr checkpoint 2").

:- dynamic in_use/1.                    % File

%!  with_checkpoint(+Directory, +Identity:list(pair), -Journal, -Saved:list, :Goal) is semidet.
%
%   Runs Goal once. Saved are the terms that earlier runs with the same
%   Identity, a list of `Name-Term`, appended. The checkpoint is removed
%   when Goal has succeeded. If format 1 had another identity for this work,
%   Identity also holds `format_1-Closure`, and call(Closure, Old) gives
%   each one that it may have had.
%
%   @error checkpoint(Directory, Cause) if it belongs to other work, has
%   another format, or is in use.

with_checkpoint(Directory, Identity, Journal, Saved, Goal) :-
    make_directory_path(Directory),
    directory_file_path(Directory, 'prolog_mr.checkpoint', Relative),
    absolute_file_name(Relative, File),
    setup_call_cleanup(
        claim(File, Directory, Journal, In),
        (   resume(In, Journal, Directory, Identity, Saved),
            once(Goal),
            delete_file(File)
        ),
        release(File, Journal, In)).

hashes(2, Identity, Hashes) :-
    findall(Name-Hash, ( member(Name-Term, Identity), Name \== format_1, term_digest(Term, Hash) ),
            Hashes).
hashes(1, Identity, Hashes) :-
    (   memberchk(format_1-Closure, Identity)
    ->  call(Closure, Old)
    ;   Old = Identity
    ),
    maplist(format_1_hash, Old, Hashes).

format_1_hash(Name-Term, Name-Hash) :-
    copy_term_nat(Term, Plain),
    (   acyclic_term(Plain)
    ->  variant_sha1(Plain, Hash)
    ;   pack(Plain, Bytes),
        variant_sha1(Bytes, Hash)
    ).

% Closing any stream on the file drops the lock, so In stays open to the end.
claim(File, Directory, Out, In) :-
    with_mutex(prolog_mr_checkpoint,
               (   \+ in_use(File),
                   catch(open_private(File, Out), error(permission_error(lock, _, _), _), fail)
               ->  assertz(in_use(File))
               ;   throw(error(checkpoint(Directory, in_use), _))
               )),
    open(File, read, In, [type(binary)]).

%!  open_private(+File, -Out) is det.
%
%   A new file starts without any permission, so nobody else can open it meanwhile.

open_private(File, Out) :-
    (   exists_file(File)
    ->  chmod(File, 0o600)
    ;   true
    ),
    open(File, update, Out, [type(binary), create([]), lock(write), wait(false)]),
    chmod(File, 0o600).

release(File, Out, In) :-
    close(In),
    close(Out, [force(true)]),
    retractall(in_use(File)).

resume(In, Out, Directory, Identity, Saved) :-
    first_line(2, Newest),
    read_string(In, "\n", "", Separator, Line),
    (   Separator == -1,
        first_line(_, Whole),
        sub_string(Whole, 0, _, _, Line)
    ->  Records = []
    ;   first_line(Format, Line)
    ->  read_records(In, Records, End)
    ;   throw(error(checkpoint(Directory, format), _))
    ),
    (   Records = [Stored|Saved]
    ->  findall(Hashes, hashes(Format, Identity, Hashes), Candidates),
        forall(( member(Name-Hash, Stored),
                 \+ ( member(Hashes, Candidates), memberchk(Name-Hash, Hashes) )
               ),
               throw(error(checkpoint(Directory, changed(Name)), _))),
        seek(Out, End, bof, _),
        set_end_of_stream(Out)
    ;   Saved = [],
        hashes(2, Identity, Hashes),
        set_end_of_stream(Out),
        format(Out, '~s~n', [Newest]),
        checkpoint_append(Out, Hashes)
    ).

read_records(In, Records, End) :-
    byte_count(In, Start),
    (   checkpoint_record(In, Record)
    ->  Records = [Record|Rest],
        read_records(In, Rest, End)
    ;   Records = [],
        End = Start
    ).

%!  checkpoint_record(+In, -Term) is semidet.
%
%   Fails unless a whole record is next. Decoding damaged bytes would abort the process, so the
%   checksum comes first.

checkpoint_record(In, Term) :-
    read_string(In, "\n", "", 0'\n, Line),
    split_string(Line, " ", "", [Digits, Checksum]),
    number_string(Length, Digits),
    integer(Length),
    between(0, 1_000_000_000_000, Length),
    read_string(In, Length, Bytes),
    checksum(Bytes, Checksum),
    unpack(Bytes, Term).

checksum(Bytes, Checksum) :-
    sha_hash(Bytes, Hash, [encoding(octet)]),
    hash_atom(Hash, Atom),
    atom_string(Atom, Checksum).

%!  checkpoint_append(+Journal, +Term) is det.

checkpoint_append(Out, Term) :-
    pack(Term, Bytes),
    string_length(Bytes, Length),
    checksum(Bytes, Checksum),
    format(Out, '~d ~s~n~s', [Length, Checksum, Bytes]),
    flush_output(Out).
