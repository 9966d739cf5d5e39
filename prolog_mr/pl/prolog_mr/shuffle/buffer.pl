:- module(prolog_mr_buffer,
          [ shuffle_buffer/3,           % +Shuffle, +Position, -Buffer
            emit_goal/5,                % +Shuffle, ?Buffer, ?Key, ?Value, -Goal
            shuffle_add/3,              % +Shuffle, +Position, +Pairs
            shuffle_flush/1,            % +Shuffle
            drop_buffers/1              % +Id
          ]).
:- use_module(library(error), [type_error/2]).
:- use_module('../base/swi', [term_cells/2]).
:- use_module('../base/wire', [pack/2]).
:- use_module('../team/worker', [current_job/1]).
:- use_module(batch, [send_entries/2]).
:- use_module(combiner, [combiner_mode/2, page_payload/4]).
:- use_module(pages, [new_page/5]).
:- use_module(settings,
              [shuffle_id/2, shuffle_combiner/2, shuffle_capacity/2, shuffle_buffer_bytes/2]).

:- set_prolog_flag(optimise, true).

/** <module> What a worker has emitted and not yet sent

The buffers of all reducers share one hash table on the worker's own stack, which is quicker than a
trie and much quicker than collecting and sorting. It is changed destructively, and so outlives
backtracking into Map. All that is slow, such as choosing a reducer, sorting and sending, is done
once for each key of a table, and not for each pair.

| Field of a buffer | Value |
|-------------------|-------|
| `table`, `mask`   | a term whose slots are unbound or hold an entry, and its arity, 2^N - 1 |
| `position`        | where in the input the pairs come from |
| `mode`            | as combiner_mode/2 has it |
| `newest`, `keys`  | the last entry made, and how many there are |
| `pairs`, `cells`  | the room that is left. When either runs out, the table is sent |
| `due`             | the number of cells left at which audit/3 is next called |

| Field of an entry  | Value |
|--------------------|-------|
| `key`              | the key |
| `number`           | its sum or count. In mode `pages`, the first free argument of its page |
| `next`, `older`    | the next entry in the slot, and the one made before; or `[]` |
| `page`, `position` | in mode `pages`, the newest page and the position of its last segment |
*/

:- dynamic holder/2.                    % Id, Thread: has Job-Buffer in the global variable Id

fields(buffer, [table, mask, position, mode, newest, keys, pairs, cells, due, shuffle]).
fields(entry, [key, number, next, older, page, position]).

field(Type:Name, Argument) :-
    fields(Type, Names),
    Record =.. [Type|Names],
    once(arg(Argument, Record, Name)).

goal_expansion(get(Field, Record, Value), arg(Argument, Record, Value)) :-
    field(Field, Argument).
goal_expansion(set(Field, Record, Value), nb_linkarg(Argument, Record, Value)) :-
    field(Field, Argument).

%!  shuffle_buffer(+Shuffle, +Position:integer, -Buffer) is det.
%
%   Buffer is this thread's, for pairs from the slice at Position, until the next call or
%   shuffle_flush/1.

shuffle_buffer(Shuffle, Position, Buffer) :-
    shuffle_id(Shuffle, Id),
    this_job(Job),
    (   nb_current(Id, Job-Buffer)
    ->  true
    ;   shuffle_combiner(Shuffle, Combiner),
        combiner_mode(Combiner, Mode),
        thread_self(Me),
        assertz(holder(Id, Me)),
        nb_setval(Id, Job-buffer([], 0, 0, Mode, [], 0, 0, 0, 0, Shuffle)),
        nb_getval(Id, _-Buffer),
        empty_buffer(Buffer, 255)
    ),
    set(buffer:position, Buffer, Position).

% A buffer that an earlier job left was interrupted, perhaps halfway through a change.
this_job(Job) :-
    (   current_job(Current)
    ->  Job = Current
    ;   Job = none
    ).

empty_buffer(Buffer, Mask) :-
    get(buffer:shuffle, Buffer, Shuffle),
    shuffle_capacity(Shuffle, Pairs),
    shuffle_buffer_bytes(Shuffle, Bytes),
    set(buffer:pairs, Buffer, Pairs),
    Cells is Bytes // 8,
    set(buffer:cells, Buffer, Cells),
    set(buffer:due, Buffer, Cells),
    set(buffer:newest, Buffer, []),
    set(buffer:keys, Buffer, 0),
    fill_table(Buffer, Mask).

fill_table(Buffer, Mask) :-
    functor(Table, table, Mask),
    set(buffer:(table), Buffer, Table),
    set(buffer:mask, Buffer, Mask),
    get(buffer:newest, Buffer, Newest),
    insert_entries(Newest, Table, Mask).

% The oldest ends up first in its slot, where it is found quickest. Frequent keys come early.
insert_entries([], _, _) =>
    true.
insert_entries(Entry, Table, Mask) =>
    get(entry:key, Entry, Key),
    term_hash(Key, Hash),
    Slot is max(1, Hash /\ Mask),
    arg(Slot, Table, First),
    (   var(First)
    ->  set(entry:next, Entry, [])
    ;   set(entry:next, Entry, First)
    ),
    nb_linkarg(Slot, Table, Entry),
    get(entry:older, Entry, Older),
    insert_entries(Older, Table, Mask).

                 /*******************************
                 *           EMITTING           *
                 *******************************/

%!  emit_goal(+Shuffle, ?Buffer, ?Key, ?Value, -Goal) is det.
%
%   Goal, for compiling into a task's step, adds a copy of the pair for good. If that fills the
%   buffer it is sent, which waits only if the reducers are too far behind. Goal handles the
%   commonest pair without a call: a number for a key that is first in its slot.
%
%   @error instantiation_error from Goal if Key is not ground.
%   @throws prolog_mr(inexact(_)) from Goal if the combiner is exact only for integers, and Value is
%   not one.

% term_hash/4 would give the slot at once, but crashes on a string with a character above U+00FF.
emit_goal(Shuffle, Buffer, Key, Value, Goal) :-
    shuffle_combiner(Shuffle, Combiner),
    combiner_mode(Combiner, Mode),
    add_goal(Mode, Buffer-Position, Entry, Key, Value, Shape, Add),
    Goal = (   term_hash(Key, Hash),
               (   integer(Hash),
                   Buffer = buffer(Table, Mask, Position, _, _, _, _, _, _, _),
                   Slot is Hash /\ Mask,
                   arg(Slot, Table, Entry),
                   nonvar(Entry),
                   Entry = Shape
               ->  Add
               ;   prolog_mr_buffer:emit(Buffer, Hash, Key, Value)
               )
           ).

add_goal(count, _, Entry, Key, _, entry(Key, Old, _, _),
         ( New is Old + 1, nb_linkarg(2, Entry, New) )).
add_goal(sum, Buffer-_, Entry, Key, Value, entry(Key, Old, _, _),
         (   integer(Value)
         ->  New is Old + Value,
             nb_linkarg(2, Entry, New)
         ;   prolog_mr_buffer:add_value(sum, Entry, Value, Buffer)
         )).
add_goal(pages, Buffer-Position, Entry, Key, Value, entry(Key, Free, _, _, Page, Last),
         (   number(Value),
             Position == Last,
             nb_linkarg(Free, Page, Value)
         ->  Next is Free + 1,
             nb_linkarg(2, Entry, Next)
         ;   prolog_mr_buffer:add_value(pages, Entry, Value, Buffer)
         )).

%!  shuffle_add(+Shuffle, +Position:integer, +Pairs:list(pair)) is det.

shuffle_add(_, _, []) =>
    true.
shuffle_add(Shuffle, Position, Pairs) =>
    shuffle_buffer(Shuffle, Position, Buffer),
    emit_pairs(Pairs, Buffer).

emit_pairs([], _).
emit_pairs([Key-Value|Pairs], Buffer) :-
    term_hash(Key, Hash),
    emit(Buffer, Hash, Key, Value),
    emit_pairs(Pairs, Buffer).

emit(Buffer, Hash, Key, Value) :-
    (   var(Hash)
    ->  format(atom(Message), 'the key ~W is not ground', [Key, [quoted(true), max_depth(8)]]),
        throw(error(instantiation_error, context(_, Message)))
    ;   Buffer = buffer(Table, Mask, _, Mode, _, _, _, _, _, _),
        Slot is max(1, Hash /\ Mask),
        arg(Slot, Table, First),
        (   var(First)
        ->  add_key(Mode, Key, Value, Slot, Table, Buffer)
        ;   emit_in_slot(First, Mode, Key, Value, Buffer)
        )
    ).

emit_in_slot(Entry, Mode, Key, Value, Buffer) :-
    get(entry:key, Entry, Other),
    (   Other == Key
    ->  add_value(Mode, Entry, Value, Buffer)
    ;   get(entry:next, Entry, Next),
        (   Next == []
        ->  add_key(Mode, Key, Value, 3, Entry, Buffer)
        ;   emit_in_slot(Next, Mode, Key, Value, Buffer)
        )
    ).

%   add_key(+Mode, +Key, +Value, +Argument, +Owner, +Buffer): the entry becomes Owner's Argument.

add_key(Mode, Key, Value, Argument, Owner, Buffer) :-
    (   ( atomic(Key) ; acyclic_term(Key) )
    ->  lasting(Key, Copy)
    ;   type_error(acyclic_term, Key)
    ),
    Buffer = buffer(_, Mask, Position, _, Older, Keys0, _, _, _, _),
    (   Mode == pages
    ->  lasting(Value, First),
        new_page([], Position, First, Page, _),
        set(buffer:newest, Buffer, entry(Copy, 4, [], Older, Page, Position)),
        Sample = Copy-First
    ;   plus_value(Mode, 0, Value, Buffer, Number),
        set(buffer:newest, Buffer, entry(Copy, Number, [], Older)),
        Sample = Copy
    ),
    get(buffer:newest, Buffer, Entry),
    nb_linkarg(Argument, Owner, Entry),
    Keys is Keys0 + 1,
    set(buffer:keys, Buffer, Keys),
    (   2 * Keys > Mask
    ->  Larger is 4 * Mask + 3,
        fill_table(Buffer, Larger)
    ;   true
    ),
    term_cells(Sample, Own),
    Cells is Own + 11,                  % The entry, its first page and its share of the table.
    use_room(Buffer, 1, Cells, Sample).

add_value(Mode, Entry, Value, Buffer) :-
    (   Mode \== pages
    ->  get(entry:number, Entry, Old),
        plus_value(Mode, Old, Value, Buffer, New),
        set(entry:number, Entry, New)
    ;   number(Value)
    ->  add_to_page(Entry, Value, Buffer)
    ;   lasting(Value, Copy),
        add_to_page(Entry, Copy, Buffer),
        (   atom(Copy)
        ->  true
        ;   term_cells(Copy, Cells),
            use_cells(Buffer, Cells, Copy)
        )
    ).

plus_value(count, Old, _, _, New) :-
    New is Old + 1.
plus_value(sum, Old, Value, Buffer, New) :-
    (   (   integer(Value)
        ;   get(buffer:shuffle, Buffer, Shuffle),
            shuffle_combiner(Shuffle, sum(any))
        )
    ->  New is Old + Value
    ;   throw(prolog_mr(inexact(sum_list)))
    ).

% nb_linkarg/3 fails beyond the end of the page.
add_to_page(Entry, Value, Buffer) :-
    Entry = entry(_, Free, _, _, Page, Last),
    get(buffer:position, Buffer, Position),
    (   nonvar(Value),
        (   Position == Last
        ->  nb_linkarg(Free, Page, Value),
            Next is Free + 1
        ;   Cell is Free + 2,
            nb_linkarg(Cell, Page, Value),
            Header is Free + 1,
            nb_linkarg(Header, Page, Position),
            set(entry:position, Entry, Position),
            Next is Free + 3
        )
    ->  set(entry:number, Entry, Next)
    ;   new_page(Page, Position, Value, New, Size),
        set(entry:page, Entry, New),
        set(entry:number, Entry, 4),
        set(entry:position, Entry, Position),
        (   number(Value)               % These are not measured singly, so one stands for all.
        ->  term_cells(Value, Each)
        ;   Each = 0
        ),
        Cells is 3 + Size * (1 + Each),
        use_room(Buffer, Size, Cells, Value)
    ).

%   lasting(+Term, -Copy)
%
%   Copy may be linked into the table. An atom collection that is under way does not look at the new
%   top of this stack, and backtracking may wipe Term before it gets there. It would then free the
%   atoms of Copy, unless they pass through something that tells it: nb_linkval/2 and findall/3 do.

lasting(Term, Copy) :-
    (   atomic(Term)
    ->  (   atom(Term)
        ->  nb_linkval(prolog_mr_atom, Term)
        ;   true
        ),
        Copy = Term
    ;   findall(Term, true, [Copy])
    ).

                 /*******************************
                 *            SENDING           *
                 *******************************/

%   use_room(+Buffer, +Pairs, +Cells, +Sample): Sample is one of the terms that take the room.

use_room(Buffer, Pairs, Cells, Sample) :-
    get(buffer:pairs, Buffer, Before),
    Left is Before - Pairs,
    (   Left > 0
    ->  set(buffer:pairs, Buffer, Left),
        use_cells(Buffer, Cells, Sample)
    ;   send_and_go_on(Buffer)
    ).

use_cells(Buffer, Cells, Sample) :-
    get(buffer:cells, Buffer, Before),
    get(buffer:due, Buffer, Due),
    Left is Before - Cells,
    set(buffer:cells, Buffer, Left),
    (   Left > Due
    ->  true
    ;   audit(Buffer, Cells, Sample)
    ).

% The text of atoms is not on the stack, but it will be in a batch. So once in 512 cells Sample is
% packed, and stands for them all. If it cannot travel, a combiner may yet reduce it to what can.
audit(Buffer, Cells, Sample) :-
    catch(pack(Sample, Bytes), error(cannot_travel(_), _), Bytes = ""),
    string_length(Bytes, Packed),
    term_cells(Sample, Own),
    Hidden is max(0, Packed // 8 - Own - 8),
    get(buffer:cells, Buffer, Before),
    Left is Before - Hidden * max(512, Cells) // (Own + 1),
    set(buffer:cells, Buffer, Left),
    (   Left > 0
    ->  Due is max(0, Left - 512),
        set(buffer:due, Buffer, Due)
    ;   send_and_go_on(Buffer)
    ).

% After a send next to nothing is live, so a collection is cheap, and keeps the stack small.
send_and_go_on(Buffer) :-
    Buffer = buffer(_, Mask, _, _, _, _, _, Left, _, Shuffle),
    send(Buffer),
    empty_buffer(Buffer, Mask),
    shuffle_buffer_bytes(Shuffle, Bytes),
    (   Bytes - 8 * Left > 1 << 20
    ->  garbage_collect
    ;   true
    ).

%!  shuffle_flush(+Shuffle) is det.
%
%   Send whatever this thread holds.

shuffle_flush(Shuffle) :-
    shuffle_id(Shuffle, Id),
    this_job(Job),
    (   nb_current(Id, Job-Buffer)
    ->  drop_buffer(Id),
        send(Buffer)
    ;   true
    ).

send(Buffer) :-
    get(buffer:newest, Buffer, Newest),
    get(buffer:shuffle, Buffer, Shuffle),
    shuffle_combiner(Shuffle, Combiner),
    flag(prolog_mr_batch, Batch, Batch + 1),
    \+ \+ ( entry_pairs(Newest, Combiner, Batch, Pairs), send_entries(Shuffle, Pairs) ).

entry_pairs([], _, _, []).
entry_pairs(entry(Key, Number, _, Older), Combiner, Batch, [Key-Number|Pairs]) :-
    entry_pairs(Older, Combiner, Batch, Pairs).
entry_pairs(entry(Key, _, _, Older, Page, _), Combiner, Batch, [Key-Payload|Pairs]) :-
    page_payload(Combiner, Batch, Page, Payload),
    entry_pairs(Older, Combiner, Batch, Pairs).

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
