:- module(prolog_mr_store,
          [ store_open/2,               % +Id, +MemoryBytes
            store_close/1,              % +Id
            store_put/3,                % +Id, +Bytes, -Ref
            store_get/3,                % +Id, +Ref, -Bytes
            store_drop/2                % +Id, +Ref
          ]).
:- autoload(library(error), [existence_error/2]).

:- set_prolog_flag(optimise, true).

/** <module> Strings of bytes, in memory up to a limit and then on disk

A store belongs to one process, and any of its threads may use it. What does not fit in memory goes
to one file that only this user can open and that loses its name at once, so the operating system
removes it however the process ends.

The state is a trie, which unlike a dynamic predicate frees an entry on the spot. It maps each
number to its bytes, `counts` to `counts(NextNumber, FreeBytes)` and `file` to `file(Out, In)`.
*/

:- dynamic store/3.                     % Id, Mutex, Trie

%!  store_open(+Id:atomic, +MemoryBytes:nonneg) is det.

store_open(Id, Memory) :-
    trie_new(Trie),
    trie_insert(Trie, counts, counts(0, Memory)),
    mutex_create(Mutex),
    assertz(store(Id, Mutex, Trie)).

%!  store_close(+Id) is det.
%
%   Free the memory and the file of the store, if it is open.

store_close(Id) :-
    forall(store(Id, Mutex, _), with_mutex(Mutex, sig_atomic(destroy(Id)))).

destroy(Id) :-
    forall(retract(store(Id, _, Trie)),
           (   forall(trie_lookup(Trie, file, file(Out, In)),
                      ( close(Out, [force(true)]), close(In, [force(true)]) )),
               trie_destroy(Trie)
           )).

:- meta_predicate with_store(+, -, 0).

% A cancelled job's worker may still come by while the store is being closed.
with_store(Id, Trie, Goal) :-
    (   store(Id, Mutex, Trie),
        with_mutex(Mutex, sig_atomic(( store(Id, _, _), Goal )))
    ->  true
    ;   existence_error(store, Id)
    ).

%!  store_put(+Id, +Bytes:string, -Ref) is det.

store_put(Id, Bytes, Ref) :-
    string_length(Bytes, Size),
    with_store(Id, Trie, put(Trie, Bytes, Size, Ref)).

put(Trie, Bytes, Size, Ref) :-
    trie_lookup(Trie, counts, counts(Number, Free0)),
    (   Size =< Free0
    ->  Next is Number + 1,
        Free is Free0 - Size,
        trie_update(Trie, counts, counts(Next, Free)),
        trie_insert(Trie, Number, Bytes),
        Ref = memory(Number, Size)
    ;   spill_file(Trie, Out, _),
        byte_count(Out, Offset),
        catch(( fast_write(Out, Bytes), flush_output(Out) ),
              error(io_error(write, _), Context),
              spill_error(Context)),
        byte_count(Out, End),
        Length is End - Offset,
        Ref = disk(Offset, Length)
    ).

spill_file(Trie, Out, In) :-
    trie_lookup(Trie, file, file(Out, In)),
    !.
spill_file(Trie, Out, In) :-
    spill_directory(Directory),
    current_prolog_flag(tmp_dir, Usual),
    setup_call_cleanup(set_prolog_flag(tmp_dir, Directory),
                       tmp_file_stream(binary, File, Out),
                       set_prolog_flag(tmp_dir, Usual)),
    call_cleanup(open(File, read, In, [type(binary), eof_action(reset)]), delete_file(File)),
    trie_insert(Trie, file, file(Out, In)).

% SWI-Prolog itself looks at TMP and TEMP only.
spill_directory(Directory) :-
    (   getenv('TMPDIR', Directory),
        Directory \== ''
    ->  true
    ;   current_prolog_flag(tmp_dir, Directory)
    ).

spill_error(Context) :-
    spill_directory(Directory),
    throw(error(io_error(write, spill_file_in(Directory)), Context)).

%!  store_get(+Id, +Ref, -Bytes:string) is det.

store_get(Id, memory(Number, _), Bytes) =>
    with_store(Id, Trie, trie_lookup(Trie, Number, Bytes)).
store_get(Id, disk(Offset, Size), Bytes) =>
    with_store(Id, Trie, read_back(Trie, Offset, Size, Bytes)).

read_back(Trie, Offset, Size, Bytes) :-
    spill_file(Trie, _, In),
    seek(In, Offset, bof, _),
    peek_string(In, Size, Record),
    string_length(Record, Size),
    fast_term_serialized(Bytes, Record).

%!  store_drop(+Id, +Ref) is det.
%
%   Ref will not be read again. Its memory is reused; its room on disk only goes with the store.

store_drop(Id, memory(Number, Size)) =>
    with_store(Id, Trie, drop(Trie, Number, Size)).
store_drop(_, disk(_, _)) =>
    true.

drop(Trie, Number, Size) :-
    trie_delete(Trie, Number, _),
    trie_lookup(Trie, counts, counts(Next, Free0)),
    Free is Free0 + Size,
    trie_update(Trie, counts, counts(Next, Free)).
