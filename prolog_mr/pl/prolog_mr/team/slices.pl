:- module(prolog_mr_slices,
          [ start_shift/3,              % +Job, +Order, -Shift
            run_chunk/2,                % +Chunk, !Shift
            end_shift/1,                % !Shift
            after_shift/1,              % ?Goal
            running/4                   % ?Job, ?Since, ?Position, ?Item
          ]).
:- use_module(library(lists), [nth0/3]).
:- use_module(chunks).
:- use_module(kernel, [task_kernel/3, wanted/3]).
:- use_module('../base/origin', [take_backtrace/1]).
:- set_prolog_flag(optimise, true).

/** <module> A shift: one thread's work on one job

The job is given as

    order(Task, Environment, settings(Grain, Timed, Watched, Shared), Owner)

A chunk runs in _slices_. With Grain `auto` the first slice has one item,
and later ones are sized by measured cost. After any item, if Shared is
true and someone is idle, the thread gives up a share of what is left.
Timed asks for running/4, and Watched for `starting` events.

call(Owner, Event, Credit) tells the job's owner what happened. Credit is
the number of positions that are finished with, buffers and all. Event is:

  - done(Slices): each is slice(From, To, Values, Items, Start, End, Thread).
    Values is `[Value]`, or `[]` for the unused positions of a reader
  - failed(From, Position, Error, Item, Backtrace): the items from From up
    to Position gave no error. Item is item(Term) or `none`
  - starting(From, To): a slice is about to run

Shift is a mutable term. Its slices are those not yet reported; the other
fields survive backtracking, by which a reader gives its blocks.
*/

%!  running(?Job, ?Since:float, ?Position, ?Item) is nondet.

:- dynamic running/4.

%!  after_shift(?Goal) is nondet.
%
%   This thread will run the qualified Goal once, at its next end_shift/1.

:- thread_local after_shift/1.

slice_seconds(0.01).
report_seconds(0.05).

%!  start_shift(+Job, +Order, -Shift) is det.

start_shift(Job, order(Task, _, Settings, Owner), Shift) :-
    task_kernel(Task, Kernel, Parameters),
    get_time(Now),
    Shift = shift(fixed(Job, Task, Kernel, Parameters, Settings, Owner), [], 1, Now, 0).

%!  end_shift(!Shift) is det.
%
%   Empties the task's buffers and settles with the owner. The shift may
%   go on afterwards.

end_shift(Shift) :-
    Shift = shift(fixed(_, Module:Task, _, _, _, _), _, _, _, Credit),
    (   Credit =:= 0
    ->  true
    ;   once(Module:task_flush(Task)),
        forall(after_shift(Goal), sig_atomic(( retract(after_shift(Goal)), Goal ))),
        nb_setarg(5, Shift, 0),
        report(Shift, Credit)
    ).

report(Shift, Credit) :-
    Shift = shift(fixed(_, _, _, _, _, Owner), Slices, _, _, _),
    (   Slices == [],
        Credit =:= 0
    ->  true
    ;   call(Owner, done(Slices), Credit),
        setarg(2, Shift, []),
        get_time(Now),
        nb_setarg(4, Shift, Now)
    ).

note_slice(Shift, Slice) :-
    Shift = shift(_, Slices, _, Reported, Credit0),
    Slice = slice(From, To, _, _, _, End, _),
    setarg(2, Shift, [Slice|Slices]),
    Credit is Credit0 + To - From,
    nb_setarg(5, Shift, Credit),
    report_seconds(Seconds),
    (   End - Reported > Seconds
    ->  report(Shift, 0)
    ;   true
    ).

report_failure(Shift, From, Position, Error, Item) :-
    Shift = shift(fixed(_, _, _, _, _, Owner), _, _, _, _),
    take_backtrace(Backtrace),
    report(Shift, 0),
    call(Owner, failed(From, Position, Error, Item, Backtrace), 0),
    throw(prolog_mr(reported)).

%!  run_chunk(+Chunk, !Shift) is det.
%
%   @throws prolog_mr(reported) once the owner knows of an error.

run_chunk(Packed, Shift) :-
    unpack_chunk(Packed, Chunk),
    (   Chunk = chunk(_, _, _, reader(_, _))
    ->  report(Shift, 0),
        run_reader(Chunk, Shift)
    ;   nb_setarg(3, Shift, 1),
        run_slices(Chunk, Shift)
    ).

run_reader(chunk(From, To, Where, reader(Reader, Base)), Shift) :-
    Cursor = cursor(Base),
    (   catch(call(Reader, Block), Error, reader_failed(Shift, Cursor, From, Error)),
        arg(1, Cursor, Start),
        length(Block, Count),
        End is Start + Count,
        nb_setarg(1, Cursor, End),
        Count > 0,
        chunks_within([chunk(Start, End, Where, list(Block))], [From-To], [Own]),
        unpack_chunk(Own, Chunk),
        run_slices(Chunk, Shift),
        report(Shift, 0),
        End >= To
    ->  true
    ;   arg(1, Cursor, Last),
        Unused is max(From, Last),
        get_time(Now),
        note_slice(Shift, slice(Unused, To, [], 0, Now, Now, none))
    ).

% A reader is our own code, whose backtrace would tell the user nothing.
reader_failed(Shift, cursor(Next), From, Error) :-
    take_backtrace(_),
    Position is max(From, Next),
    report_failure(Shift, Position, Position, Error, none).

run_slices(Chunk, Shift) :-
    Chunk = chunk(From, To, _, _),
    (   From >= To
    ->  true
    ;   run_slice(Chunk, Shift, Rest),
        share(Rest, Shift, Kept),
        run_slices(Kept, Shift)
    ).

run_slice(Chunk, Shift, Rest) :-
    Shift = shift(fixed(Job, Module:Task, Kernel, Parameters, Settings, _), _, _, _, _),
    Chunk = chunk(From, To, _, _),
    slice_size(Shift, Size),
    Stop is min(To, From + Size),
    get_time(Start),
    slice_items(Chunk, Stop, Items),
    (   Settings = settings(auto, _, _, true)
    ->  Polled = Job
    ;   Polled = none
    ),
    Mark = mark(From),
    Kernel = KernelModule:Name,
    Loop =.. [Name, Items, From, Stop, Polled, Mark, S0, S, RestItems, Reached|Parameters],
    once(Module:task_open(Task, From, S0)),
    announce(Shift, From, Stop),
    run_loop(Shift, KernelModule:Loop, From, Mark, Items),
    once(Module:task_close(Task, S, Value)),
    chunk_after(Chunk, Reached, RestItems, Rest),
    get_time(End),
    Count is Reached - From,
    resize(Shift, Count, End - Start),
    thread_self(Me),
    thread_property(Me, id(Thread)),
    note_slice(Shift, slice(From, Reached, [Value], Count, Start, End, Thread)).

run_loop(Shift, Loop, From, Mark, Items) :-
    (   Shift = shift(fixed(Job, _, _, _, settings(_, true, _, _), _), _, _, _, _)
    ->  Items = [Item|_],
        get_time(Now),
        copy_term_nat(Item, Plain),
        Goal = setup_call_cleanup(assertz(running(Job, Now, From, Plain), Running),
                                  Loop,
                                  erase(Running))
    ;   Goal = Loop
    ),
    catch(Goal, Error, item_failed(Shift, From, Mark, Items, Error)).

item_failed(Shift, From, mark(Position), Items, Error) :-
    Offset is Position - From,
    nth0(Offset, Items, Item),
    report_failure(Shift, From, Position, Error, item(Item)).

announce(Shift, From, To) :-
    (   Shift = shift(fixed(_, _, _, _, settings(_, _, true, _), Owner), _, _, _, _)
    ->  call(Owner, starting(From, To), 0)
    ;   true
    ).

slice_size(shift(fixed(_, _, _, _, Settings, _), _, Measured, _, _), Size) :-
    (   Settings = settings(_, true, _, _)
    ->  Size = 1
    ;   Settings = settings(Grain, _, _, _),
        integer(Grain)
    ->  Size = Grain
    ;   Settings = settings(_, _, true, _)
    ->  Size is min(Measured, 1024)
    ;   Size = Measured
    ).

resize(Shift, Count, Elapsed) :-
    slice_seconds(Target),
    Size is max(1, min(16384, truncate(Count * Target / max(Elapsed, 1.0e-6)))),
    nb_setarg(3, Shift, Size).

%   share(+Chunk, +Shift, -Kept)
%
%   Gives each idle worker an equal part of Chunk. A wish with no queue
%   only asks the loop to look up and report.

share(Chunk, Shift, Kept) :-
    Shift = shift(fixed(Job, _, _, _, settings(Grain0, _, _, Shared), _), _, _, _, _),
    (   Shared == true,
        wanted(Job, _, _)
    ->  retractall(wanted(Job, none, _)),
        (   integer(Grain0)
        ->  Grain = Grain0
        ;   Grain = 1
        ),
        chunk_width(Chunk, Width),
        Spare is (Width - 1) // Grain,
        claim_wishes(Spare, Job, Queues),
        length([_|Queues], Count),
        chunk_pieces(Chunk, Count, Grain, [Kept|Shares]),
        hand_over(Shares, Queues, Job)
    ;   Kept = Chunk
    ).

claim_wishes(Spare, Job, Queues) :-
    (   Spare > 0,
        retract(wanted(Job, Queue, _)),
        Queue \== none
    ->  Queues = [Queue|Rest],
        Left is Spare - 1,
        claim_wishes(Left, Job, Rest)
    ;   Queues = []
    ).

hand_over([], _, _).
hand_over([Share|Shares], [Queue|Queues], Job) :-
    thread_send_message(Queue, job(Job, Share)),
    hand_over(Shares, Queues, Job).
