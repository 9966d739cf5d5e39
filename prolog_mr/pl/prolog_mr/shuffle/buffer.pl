:- module(prolog_mr_buffer,
          [ shuffle_buffer/3,           % +Shuffle, +Position, -Buffer
            shuffle_emit/2,             % +Buffer, +Pair
            shuffle_emit/3,             % +Buffer, +Key, +Value
            shuffle_add/3,              % +Shuffle, +Position, +Pairs
            shuffle_flush/1,            % +Shuffle
            drop_buffers/1              % +Id
          ]).
:- use_module(library(error), [must_be/2, type_error/2]).
:- use_module(batch, [send_entries/2]).
:- use_module(combiner, [combiner_mode/2, chain_payload/4]).
:- use_module(settings,
              [shuffle_id/2, shuffle_combiner/2, shuffle_capacity/2, shuffle_buffer_bytes/2]).

:- set_prolog_flag(optimise, true).

/** <module> What a worker has emitted and not yet sent

Every pair of a keyed job passes through shuffle_emit/3, so this is where its time goes. The buffers
of all reducers share one hash table on the worker's own stack, which is quicker than a trie and
much quicker than collecting and sorting. It is changed destructively, and so outlives backtracking
into Map. A key is assigned to its reducer once per table, not once per pair.

    buffer(Mode, Table, Size, Position, Fuel, Newest, Gauge, Shuffle)

A slot of Table is unbound or `entry(Key, Sum, NextInSlot, Older)`, and Newest leads through Older
to all entries. In mode `chain`, Sum is `value(Position, Value, Earlier)` or `[]`; in the others it
is a number. Fuel counts down for each thing held: a value in a chain, or a key with a number. When
it runs out, Gauge is consulted:

    gauge(Held, LastFuel, StackUsed, StackGrowth)

A table holds at most Size things. The first is small, for the sake of small jobs, and each one that
fills up is sent and replaced by a larger one.
*/

:- dynamic holder/2.                    % Id, Thread: has a buffer in the global variable Id

%!  shuffle_buffer(+Shuffle, +Position, -Buffer) is det.
%
%   Buffer is this thread's, for pairs from the slice at Position, until the next call or
%   shuffle_flush/1. Position is any ground term; integers are quickest.

shuffle_buffer(Shuffle, Position, Buffer) :-
    shuffle_id(Shuffle, Id),
    (   nb_current(Id, Buffer)
    ->  true
    ;   shuffle_combiner(Shuffle, Combiner),
        combiner_mode(Combiner, Mode),
        thread_self(Me),
        assertz(holder(Id, Me)),
        nb_setval(Id, buffer(Mode, [], 0, 0, 0, [], [], Shuffle)),
        nb_getval(Id, Buffer),
        new_table(Buffer, 1024)
    ),
    nb_setarg(4, Buffer, Position).

new_table(Buffer, Wanted) :-
    arg(8, Buffer, Shuffle),
    shuffle_capacity(Shuffle, Capacity),
    shuffle_buffer_bytes(Shuffle, Bytes),
    Size is min(Wanted, min(Capacity, Bytes // 96)),
    functor(Table, table, Size),
    Fuel is min(Size, 8),
    statistics(globalused, Used),
    nb_linkarg(2, Buffer, Table),
    nb_setarg(3, Buffer, Size),
    nb_setarg(5, Buffer, Fuel),
    nb_setarg(6, Buffer, []),
    nb_setarg(7, Buffer, gauge(Fuel, Fuel, Used, 0)).

%!  shuffle_add(+Shuffle, +Position, +Pairs:list(pair)) is det.

shuffle_add(_, _, []) =>
    true.
shuffle_add(Shuffle, Position, Pairs) =>
    shuffle_buffer(Shuffle, Position, Buffer),
    emit_pairs(Pairs, Buffer).

emit_pairs([], _).
emit_pairs([Pair|Pairs], Buffer) :-
    shuffle_emit(Buffer, Pair),
    emit_pairs(Pairs, Buffer).

%!  shuffle_emit(+Buffer, +Pair) is det.
%!  shuffle_emit(+Buffer, +Key, +Value) is det.
%
%   Add a copy of the pair, for good. If that fills the buffers they are sent, which waits only if
%   the reducers are too far behind.
%
%   @error instantiation_error if Key is not ground.
%   @throws prolog_mr(inexact(_)) if the combiner is exact only for integers and Value is not one.

shuffle_emit(Buffer, Key-Value) =>
    shuffle_emit(Buffer, Key, Value).
shuffle_emit(_, Other) =>
    must_be(pair, Other).

shuffle_emit(Buffer, Key, Value) :-
    Buffer = buffer(Mode, Table, Size, Position, Fuel, _, _, _),
    (   atomic(Key)
    ->  term_hash(Key, 1, Size, Hash)
    ;   compound_hash(Key, Size, Hash)
    ),
    Slot is Hash + 1,
    arg(Slot, Table, First),
    (   nonvar(First),
        First = entry(Found, Old, _, _),
        Found == Key
    ->  Entry = First
    ;   other_entry(First, Slot, Table, Key, Buffer, Entry),
        arg(2, Entry, Old)
    ),
    (   Mode == sum,
        integer(Value)
    ->  New is Old + Value,
        nb_linkarg(2, Entry, New)
    ;   Mode == chain
    ->  (   atomic(Value)
        ->  nb_linkarg(2, Entry, value(Position, Value, Old))
        ;   duplicate_term(Value, Copy),
            nb_linkarg(2, Entry, value(Position, Copy, Old))
        ),
        Left is Fuel - 1,
        nb_linkarg(5, Buffer, Left)
    ;   add_other(Mode, Value, Old, New, Buffer),
        nb_linkarg(2, Entry, New)
    ),
    (   arg(5, Buffer, Now),
        Now == 0
    ->  refuel(Buffer)
    ;   true
    ).

compound_hash(Key, Size, Hash) :-
    term_hash(Key, Whole),
    (   nonvar(Whole)
    ->  Hash is Whole mod Size
    ;   format(atom(Message), 'the key ~W is not ground', [Key, [quoted(true), max_depth(8)]]),
        throw(error(instantiation_error, context(_, Message)))
    ).

%   other_entry(+Candidate, +Argument, +Owner, +Key, +Buffer, -Entry)
%
%   Candidate is that Argument of Owner. Entry is Key's, there or further down, and new if need be.

other_entry(Candidate, Argument, Owner, Key, Buffer, Entry) :-
    (   var(Candidate)
    ->  new_entry(Key, Buffer, Entry),
        nb_linkarg(Argument, Owner, Entry)
    ;   Candidate = entry(Found, _, Next, _),
        (   Found == Key
        ->  Entry = Candidate
        ;   other_entry(Next, 3, Candidate, Key, Buffer, Entry)
        )
    ).

new_entry(Key, Buffer, Entry) :-
    Buffer = buffer(Mode, _, _, _, Fuel, Newest, _, _),
    (   atomic(Key)
    ->  Copy = Key
    ;   acyclic_term(Key)
    ->  duplicate_term(Key, Copy)
    ;   type_error(acyclic_term, Key)
    ),
    (   Mode == chain
    ->  Empty = []
    ;   Empty = 0,
        Left is Fuel - 1,
        nb_linkarg(5, Buffer, Left)
    ),
    link_newest(Buffer, entry(Copy, Empty, _, Newest), Entry).

% As an argument the entry is built from values, not from bindings that backtracking would undo.
link_newest(Buffer, Entry, Entry) :-
    nb_linkarg(6, Buffer, Entry).

add_other(count, _, Old, New, _) :-
    New is Old + 1.
add_other(sum, Value, Old, New, Buffer) :-
    arg(8, Buffer, Shuffle),
    (   shuffle_combiner(Shuffle, sum(any))
    ->  New is Old + Value
    ;   throw(prolog_mr(inexact(sum_list)))
    ).

%   refuel(+Buffer)
%
%   Send the table if it is full, or else grant as much fuel as seems to fit. The stack's growth
%   is a cheap upper bound on the table's, so the table is measured only when that passes the limit.

refuel(Buffer) :-
    Buffer = buffer(_, _, Size, _, _, Newest, gauge(Held, LastFuel, Before, Growth0), Shuffle),
    shuffle_buffer_bytes(Shuffle, Most),
    statistics(globalused, Used),
    Step is max(0, Used - Before),
    (   Held >= Size
    ->  Larger is Size * 16,
        send(Buffer),
        new_table(Buffer, Larger)
    ;   table_bytes(Newest, Growth0, Step, Most, Growth)
    ->  Fits is Most * LastFuel // (4 * Step + 1),
        Fuel is max(1, min(min(Fits, Size - Held), min(2 * LastFuel, 512))),
        Granted is Held + Fuel,
        nb_setarg(5, Buffer, Fuel),
        nb_setarg(7, Buffer, gauge(Granted, Fuel, Used, Growth))
    ;   send(Buffer),
        new_table(Buffer, Size)
    ).

% Bytes is at least the size of the entries. Fails if they are too many to keep.
table_bytes(Newest, Bytes0, Step, Most, Bytes) :-
    (   Bytes0 + Step =< Most
    ->  Bytes is Bytes0 + Step
    ;   '$term_size'(Newest, _, Cells),
        Bytes is 8 * Cells,
        Bytes < Most // 2
    ).

%!  shuffle_flush(+Shuffle) is det.
%
%   Send whatever this thread holds.

shuffle_flush(Shuffle) :-
    shuffle_id(Shuffle, Id),
    (   nb_current(Id, Buffer)
    ->  drop_buffer(Id),
        send(Buffer)
    ;   true
    ).

send(Buffer) :-
    Buffer = buffer(Mode, _, _, _, _, Newest, _, Shuffle),
    nb_setarg(2, Buffer, []),
    nb_setarg(6, Buffer, []),
    \+ \+ (   (   Mode == chain
              ->  shuffle_combiner(Shuffle, Combiner),
                  flag(prolog_mr_batch, Batch, Batch + 1),
                  chain_entries(Newest, Combiner, Batch, Entries)
              ;   number_entries(Newest, Entries)
              ),
              send_entries(Shuffle, Entries)
          ).

number_entries([], []).
number_entries(entry(Key, Number, _, Older), [Key-Number|Entries]) :-
    number_entries(Older, Entries).

chain_entries([], _, _, []).
chain_entries(entry(Key, Chain, _, Older), Combiner, Batch, [Key-Payload|Entries]) :-
    chain_payload(Combiner, Batch, Chain, Payload),
    chain_entries(Older, Combiner, Batch, Entries).

%!  drop_buffers(+Id) is det.
%
%   Have the threads of this process forget what a failed job left in their buffers.

drop_buffers(Id) :-
    forall(retract(holder(Id, Thread)),
           catch(thread_signal(Thread, drop_buffer(Id)), error(existence_error(_, _), _), true)).

drop_buffer(Id) :-
    nb_delete(Id),
    thread_self(Me),
    retractall(holder(Id, Me)).
