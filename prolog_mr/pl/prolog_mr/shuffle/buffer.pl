:- module(prolog_mr_buffer,
          [ shuffle_buffer/3,           % +Shuffle, +Position, -Buffer
            shuffle_reached/2,          % +Buffer, +Position
            shuffle_emit/2,             % +Buffer, +Pair
            shuffle_emit/3,             % +Buffer, +Key, +Value
            emit_goal/5,                % +Shuffle, ?Buffer, ?Key, ?Value, -Goal
            shuffle_add/3,              % +Shuffle, +Position, +Pairs
            shuffle_flush/1,            % +Shuffle
            drop_buffers/1              % +Id
          ]).
:- use_module(library(error), [must_be/2, type_error/2]).
:- use_module('../team/worker', [current_job/1]).
:- use_module(batch, [send_entries/2]).
:- use_module(combiner, [combiner_mode/2, chain_payload/4]).
:- use_module(gauge, [first_fuel/2, gauge_held/2, more_fuel/6]).
:- use_module(settings,
              [shuffle_id/2, shuffle_combiner/2, shuffle_capacity/2, shuffle_buffer_bytes/2]).

:- set_prolog_flag(optimise, true).

/** <module> What a worker has emitted and not yet sent

Every pair of a keyed job passes through shuffle_emit/3, so this is where its time goes. The buffers
of all reducers share one hash table on the worker's own stack, which is quicker than a trie and
much quicker than collecting and sorting. It is changed destructively, and so outlives backtracking
into Map. A key is assigned to its reducer once per table, not once per pair.

    buffer(Mode, Table, Size, Position, Fuel, Newest, Gauge, Shuffle, Reached)

A slot of Table is unbound or `entry(Key, Sum, NextInSlot, Older)`, and Newest leads through Older
to all entries. In mode `chain`, Sum is `value(Position, Value, Earlier)` or `[]`; in the others it
is a number. Fuel counts down for each thing held: a value in a chain, or a key with a number. When
it runs out, Gauge says whether there is room for more. Reached is where the last slice ended.

A table holds at most Size things. It starts small, for the sake of small jobs, and grows up to the
shuffle's threshold.
*/

:- dynamic holder/2.                    % Id, Thread: has Job-Buffer in the global variable Id

% term_hash/4 would save the division, but crashes on a string with a character above U+00FF.
goal_expansion(key_slot(Key, Size, Slot),
               (   term_hash(Key, Hash),
                   (   nonvar(Hash)
                   ->  Slot is Hash mod Size + 1
                   ;   key_not_ground(Key)
                   )
               )).

%!  shuffle_buffer(+Shuffle, +Position, -Buffer) is det.
%
%   Buffer is this thread's, for pairs from the slice at Position, until the next call or
%   shuffle_flush/1. Position is any ground term; integers are quickest.

shuffle_buffer(Shuffle, Position, Buffer) :-
    shuffle_id(Shuffle, Id),
    this_job(Job),
    (   nb_current(Id, Job-Buffer)
    ->  true
    ;   shuffle_combiner(Shuffle, Combiner),
        combiner_mode(Combiner, Mode),
        thread_self(Me),
        assertz(holder(Id, Me)),
        nb_setval(Id, Job-buffer(Mode, [], 0, 0, 0, [], [], Shuffle, _)),
        nb_getval(Id, _-Buffer),
        table_size(Shuffle, 1024, Size),
        start_table(Buffer, Size)
    ),
    (   arg(9, Buffer, Reached),
        Reached == Position
    ->  true
    ;   nb_setarg(4, Buffer, Position)
    ),
    nb_setarg(9, Buffer, _).

% A buffer that an earlier job left was interrupted, perhaps halfway through a change.
this_job(Job) :-
    (   current_job(Current)
    ->  Job = Current
    ;   Job = none
    ).

%!  shuffle_reached(+Buffer, +Position) is det.
%
%   The slice ended just before Position. If this thread's next slice starts there, the two count as
%   one, which leaves reducers fewer pieces to put in order.

shuffle_reached(Buffer, Position) :-
    nb_setarg(9, Buffer, Position).

start_table(Buffer, Size) :-
    empty_table(Buffer, Size),
    first_fuel(Gauge, Fuel),
    nb_setarg(5, Buffer, Fuel),
    nb_setarg(7, Buffer, Gauge).

empty_table(Buffer, Size) :-
    functor(Table, table, Size),
    nb_linkarg(2, Buffer, Table),
    nb_setarg(3, Buffer, Size),
    nb_setarg(6, Buffer, []).

table_size(Shuffle, Wanted, Size) :-
    shuffle_capacity(Shuffle, Capacity),
    shuffle_buffer_bytes(Shuffle, Bytes),
    Size is min(Wanted, min(Capacity, Bytes // 96)).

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
    Buffer = buffer(Mode, Table, Size, Position, Fuel, _, _, _, _),
    key_slot(Key, Size, Slot),
    arg(Slot, Table, First),
    (   nonvar(First),
        First = entry(Key, Old, _, _)
    ->  Entry = First
    ;   other_entry(First, Slot, Table, Key, Buffer, Entry),
        arg(2, Entry, Old)
    ),
    (   Mode == sum,
        integer(Value)
    ->  New is Old + Value,
        nb_linkarg(2, Entry, New)
    ;   Mode == chain
    ->  (   number(Value)
        ->  nb_linkarg(2, Entry, value(Position, Value, Old))
        ;   lasting(Value, Copy),
            nb_linkarg(2, Entry, value(Position, Copy, Old))
        ),
        Left is Fuel - 1,
        nb_linkarg(5, Buffer, Left)
    ;   add_other(Mode, Value, Old, New, Buffer),
        nb_linkarg(2, Entry, New)
    ),
    (   arg(5, Buffer, Now),
        Now == 0
    ->  refuel(Buffer, Key-Value)
    ;   true
    ).

%!  emit_goal(+Shuffle, ?Buffer, ?Key, ?Value, -Goal) is det.
%
%   Goal is shuffle_emit/3, for compiling into a task's step. For sums and counts it handles the
%   commonest pair, one whose key is first in its slot, without a call.

emit_goal(Shuffle, Buffer, Key, Value, Goal) :-
    shuffle_combiner(Shuffle, Combiner),
    combiner_mode(Combiner, Mode),
    Emit = prolog_mr_buffer:shuffle_emit(Buffer, Key, Value),
    (   increment(Mode, Value, Applies, Increment)
    ->  Goal = (   atomic(Key),
                   Applies,
                   Buffer = buffer(_, Table, Size, _, _, _, _, _, _),
                   term_hash(Key, Hash),
                   Slot is Hash mod Size + 1,
                   arg(Slot, Table, First),
                   nonvar(First),
                   First = entry(Key, Old, _, _)
               ->  New is Old + Increment,
                   nb_linkarg(2, First, New)
               ;   Emit
               )
    ;   Goal = Emit
    ).

increment(sum, Value, integer(Value), Value).
increment(count, _, true, 1).

key_not_ground(Key) :-
    format(atom(Message), 'the key ~W is not ground', [Key, [quoted(true), max_depth(8)]]),
    throw(error(instantiation_error, context(_, Message))).

%   other_entry(+Candidate, +Argument, +Owner, +Key, +Buffer, -Entry)
%
%   Candidate is that Argument of Owner. Entry is Key's, there or further down, and new if need be.

other_entry(Candidate, Argument, Owner, Key, Buffer, Entry) :-
    (   var(Candidate)
    ->  new_entry(Key, Buffer, Entry),
        nb_linkarg(Argument, Owner, Entry)
    ;   Candidate = entry(Key, _, _, _)
    ->  Entry = Candidate
    ;   arg(3, Candidate, Next),
        other_entry(Next, 3, Candidate, Key, Buffer, Entry)
    ).

new_entry(Key, Buffer, Entry) :-
    Buffer = buffer(Mode, _, _, _, Fuel, Newest, _, _, _),
    (   ( atomic(Key) ; acyclic_term(Key) )
    ->  lasting(Key, Copy)
    ;   type_error(acyclic_term, Key)
    ),
    (   Mode == chain
    ->  Empty = []
    ;   Empty = 0,
        Left is Fuel - 1,
        nb_linkarg(5, Buffer, Left)
    ),
    link_newest(Buffer, entry(Copy, Empty, _, Newest), Entry).

%   lasting(+Term, -Copy)
%
%   Copy may be linked into the table. An atom collection that is under way does not look at the new
%   top of this stack, and backtracking may wipe Term before it gets there. It would then free the
%   atoms of Copy, unless they pass through something that tells it: these two do.

lasting(Term, Copy) :-
    (   atomic(Term)
    ->  (   atom(Term)
        ->  nb_linkval(prolog_mr_atom, Term)
        ;   true
        ),
        Copy = Term
    ;   findall(Term, true, [Copy])
    ).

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

%   refuel(+Buffer, +Pair)
%
%   Go on after the fuel ran out at Pair: with a larger table, with the same, or by sending it.

refuel(Buffer, Pair) :-
    Buffer = buffer(Mode, _, Size0, _, _, Newest, Gauge0, Shuffle, _),
    (   gauge_held(Gauge0, Size0)
    ->  table_size(Shuffle, 16 * Size0, Size)
    ;   Size = Size0
    ),
    shuffle_buffer_bytes(Shuffle, Bytes),
    (   more_fuel(Gauge0, Newest, Pair, Size-Bytes, Gauge, Fuel)
    ->  (   Size > Size0
        ->  empty_table(Buffer, Size),
            insert_again(Newest, Buffer)
        ;   true
        ),
        nb_setarg(5, Buffer, Fuel),
        nb_setarg(7, Buffer, Gauge)
    ;   start_table(Buffer, Size0),
        send(Newest, Mode, Shuffle),
        collect_garbage(Size0)
    ).

% After a send next to nothing is live, so a collection is cheap, and keeps the stack small.
collect_garbage(Size) :-
    (   Size > 10 000
    ->  garbage_collect
    ;   true
    ).

% Oldest first: frequent keys tend to come early, and the first in a slot is the quickest to find.
insert_again([], _).
insert_again(entry(Key, Sum, _, Older), Buffer) :-
    insert_again(Older, Buffer),
    Buffer = buffer(_, Table, Size, _, _, _, _, _, _),
    key_slot(Key, Size, Slot),
    arg(Slot, Table, First),
    other_entry(First, Slot, Table, Key, Buffer, Entry),
    nb_linkarg(2, Entry, Sum).

%!  shuffle_flush(+Shuffle) is det.
%
%   Send whatever this thread holds.

shuffle_flush(Shuffle) :-
    shuffle_id(Shuffle, Id),
    this_job(Job),
    (   nb_current(Id, Job-buffer(Mode, _, _, _, _, Newest, _, _, _))
    ->  drop_buffer(Id),
        send(Newest, Mode, Shuffle)
    ;   true
    ).

send(Newest, Mode, Shuffle) :-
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
