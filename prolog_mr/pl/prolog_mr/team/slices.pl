:- module(prolog_mr_slices,
          [ start_work/3,               % +Job, +Order, -Work
            run_chunk/2,                % +Chunk, !Work
            settle_work/1,              % !Work
            after_work/1,              % ?Goal
            running/4                   % ?Job, ?Since, ?Position, ?Item
          ]).
:- use_module(library(lists), [nth0/3]).
:- use_module('../base/origin', [catch_traced/3]).
:- use_module('../base/swi', [seed_random/1]).
:- use_module(chunks).
:- use_module(kernel, [task_kernel/3]).
:- use_module(wishes, [grant_wishes/3, wanted/3]).
:- autoload(library(time), [call_with_time_limit/2]).
:- set_prolog_flag(optimise, true).

/** <module> One thread's work on one job, slice by slice

The job is given as an _order_, a dict with these keys:

| Key             | Value |
|-----------------|-------|
| `task`          | what to fold over the items, as in job.pl |
| `environment`   | the caller's, as in environment.pl |
| `grain`         | the items in a slice. With `auto` the first slice has one, and later ones take |
| `slice_seconds` | about this long |
| `shares`        | whether to give up a part of a chunk, after any item, to someone who is idle |
| `announces`     | whether to send `starting` events |
| `item_limit`    | the seconds that an item may take, or `none` |
| `seed`          | what each slice's random numbers are derived from, or `none` |
| `captures`      | whether output goes to the owner |
| `posts`         | whether the task uses post/2 |
| `isolation`     | as in scratch.pl |
| `owner`         | call(Owner, Event, Credit) tells the job's owner what happened |

Credit is the number of positions that are finished with, buffers and all. Event is:

  - done(Slices): each is slice(From, To, Values, Items, Start, End, Thread, Output).
    Values is `[Value]`, or `[]` for the unused positions of a reader
  - failed(From, Position, Error, Item, Backtrace): the items from From up
    to Position gave no error. Item is item(Term) or `none`
  - printed(From, Output): the output of a slice that is about to be reported as failed
  - starting(From, To): a slice is about to run

Work is a mutable dict. Its `slices` are those not yet reported; the other fields survive
backtracking, by which a reader gives its blocks. This thread has done all the positions from
`stretch` up to `reached`.
*/

%!  running(?Job, ?Since:float, ?Position, ?Item) is nondet.

:- dynamic running/4.

%!  after_work(?Goal) is nondet.
%
%   This thread will run the qualified Goal once, at its next settle_work/1.

:- thread_local after_work/1.

report_seconds(0.05).

%!  start_work(+Job, +Order:dict, -Work:dict) is det.

start_work(Job, Order, Work) :-
    get_dict(task, Order, Task),
    task_kernel(Task, Kernel, Parameters),
    get_time(Now),
    Work = work{ job:Job, order:Order, kernel:Kernel, parameters:Parameters, slices:[], size:1,
                 reported:Now, credit:0, stretch:0, reached:0 }.

%!  settle_work(!Work:dict) is det.
%
%   Empties the task's buffers and settles with the owner. The work may go on afterwards.

settle_work(Work) :-
    get_dict(credit, Work, Credit),
    (   Credit =:= 0
    ->  true
    ;   ordered(Work, task, Module:Task),
        once(Module:task_flush(Task)),
        forall(after_work(Goal), sig_atomic(( retract(after_work(Goal)), Goal ))),
        nb_set_dict(credit, Work, 0),
        report(Work, Credit)
    ).

ordered(Work, Key, Value) :-
    get_dict(order, Work, Order),
    get_dict(Key, Order, Value).

tell_owner(Work, Event, Credit) :-
    ordered(Work, owner, Owner),
    call(Owner, Event, Credit).

report(Work, Credit) :-
    get_dict(slices, Work, Slices),
    (   Slices == [],
        Credit =:= 0
    ->  true
    ;   tell_owner(Work, done(Slices), Credit),
        b_set_dict(slices, Work, []),
        get_time(Now),
        nb_set_dict(reported, Work, Now)
    ).

note_slice(Work, Slice) :-
    _{slices:Slices, reported:Reported, credit:Credit0} :< Work,
    Slice = slice(From, To, _, _, _, End, _, _),
    b_set_dict(slices, Work, [Slice|Slices]),
    Credit is Credit0 + To - From,
    nb_set_dict(credit, Work, Credit),
    stretch_start(Work, From, Stretch),
    nb_set_dict(stretch, Work, Stretch),
    nb_set_dict(reached, Work, To),
    report_seconds(Seconds),
    (   End - Reported > Seconds
    ->  report(Work, 0)
    ;   true
    ).

stretch_start(Work, From, Stretch) :-
    (   get_dict(reached, Work, From)
    ->  get_dict(stretch, Work, Stretch)
    ;   Stretch = From
    ).

report_failure(Work, Failure) :-
    report(Work, 0),
    tell_owner(Work, Failure, 0),
    throw(prolog_mr(reported)).

%!  run_chunk(+Chunk, !Work:dict) is det.
%
%   @throws prolog_mr(reported) once the owner knows of an error.

run_chunk(Packed, Work) :-
    unpack_chunk(Packed, Chunk),
    (   Chunk = chunk(_, _, _, reader(_, _))
    ->  report(Work, 0),
        run_reader(Chunk, Work)
    ;   nb_set_dict(size, Work, 1),
        run_slices(Chunk, Work)
    ).

run_reader(chunk(From, To, Where, reader(Reader, Base)), Work) :-
    Cursor = cursor(Base),
    (   catch(call(Reader, Block), Error, reader_failed(Work, Cursor, From, Error)),
        arg(1, Cursor, Start),
        length(Block, Count),
        End is Start + Count,
        nb_setarg(1, Cursor, End),
        Count > 0,
        chunks_within([chunk(Start, End, Where, list(Block))], [From-To], [Own]),
        unpack_chunk(Own, Chunk),
        run_slices(Chunk, Work),
        report(Work, 0),
        End >= To
    ->  true
    ;   arg(1, Cursor, Last),
        Unused is max(From, Last),
        get_time(Now),
        note_slice(Work, slice(Unused, To, [], 0, Now, Now, none, ""))
    ).

reader_failed(Work, cursor(Next), From, Error) :-
    Position is max(From, Next),
    report_failure(Work, failed(Position, Position, Error, none, [])).

run_slices(Chunk, Work) :-
    Chunk = chunk(From, To, _, _),
    (   From >= To
    ->  true
    ;   run_slice(Chunk, Work, Rest),
        share(Rest, Work, Kept),
        run_slices(Kept, Work)
    ).

run_slice(Chunk, Work, Rest) :-
    _{job:Job, order:Order, kernel:(Module:Name), parameters:Parameters} :< Work,
    Chunk = chunk(From, To, _, _),
    slice_size(Work, Order, Size),
    Stop is min(To, From + Size),
    get_time(Start),
    slice_items(Chunk, Stop, Items),
    (   _{grain:auto, shares:true} :< Order
    ->  Polled = Job
    ;   Polled = none
    ),
    Mark = mark(From),
    Loop =.. [Name, Items, From, Stop, Polled, Mark, S0, S, RestItems, Reached|Parameters],
    timed(Order, Job, From, Items, Module:Loop, Timed),
    begin_slice(Work, Order, From, Stop),
    stretch_start(Work, From, Stretch),
    Fold = catch_traced(fold(Order, Stretch, S0, Timed, Mark, S, Value), Error, Backtrace),
    (   get_dict(captures, Order, true)
    ->  with_output_to(string(Output), Fold)
    ;   once(Fold),
        Output = ""
    ),
    (   var(Error)
    ->  true
    ;   slice_failed(Work, From, Mark, Items, Error, Backtrace, Output)
    ),
    chunk_after(Chunk, Reached, RestItems, Rest),
    get_time(End),
    Count is Reached - From,
    resize(Work, Order, Count, End - Start),
    thread_self(Me),
    thread_property(Me, id(Thread)),
    note_slice(Work, slice(From, Reached, [Value], Count, Start, End, Thread, Output)).

begin_slice(Work, Order, From, Stop) :-
    _{announces:Announces, seed:Seed} :< Order,
    (   Announces == true
    ->  tell_owner(Work, starting(From, Stop), 0)
    ;   true
    ),
    (   Seed == none
    ->  true
    ;   Own is (Seed << 96) + From,
        seed_random(Own)
    ).

fold(Order, Stretch, S0, Loop, Mark, S, Value) :-
    get_dict(task, Order, Module:Task),
    once(Module:task_open(Task, Stretch, S0)),
    call(Loop),
    nb_setarg(1, Mark, none),
    once(Module:task_close(Task, S, Value)).

% A worker is watched from outside, which also catches an item that swallows exceptions.
timed(Order, Job, From, Items, Loop, Timed) :-
    get_dict(item_limit, Order, Limit),
    (   Limit == none
    ->  Timed = Loop
    ;   Job == none
    ->  Timed = call_with_time_limit(Limit, Loop)
    ;   Items = [Item|_],
        get_time(Now),
        copy_term_nat(Item, Plain),
        Timed = setup_call_cleanup(assertz(running(Job, Now, From, Plain), Running),
                                   Loop,
                                   erase(Running))
    ).

% A signal of our own has the whole slice done again in another way, so its output is dropped.
slice_failed(Work, From, mark(Position), Items, Error, Backtrace, Output) :-
    (   Error = unwind(_)
    ->  throw(Error)
    ;   ( Position == none ; Error = prolog_mr(Signal), Signal \== step_failed )
    ->  report_failure(Work, failed(From, From, Error, none, Backtrace))
    ;   Offset is Position - From,
        nth0(Offset, Items, Item),
        (   Output == ""
        ->  true
        ;   tell_owner(Work, printed(From, Output), 0)
        ),
        report_failure(Work, failed(From, Position, Error, item(Item), Backtrace))
    ).

slice_size(Work, Order, Size) :-
    _{grain:Grain, item_limit:Limit, announces:Announces} :< Order,
    get_dict(size, Work, Measured),
    (   Limit \== none
    ->  Size = 1
    ;   integer(Grain)
    ->  Size = Grain
    ;   Announces == true
    ->  Size is min(Measured, 1024)
    ;   Size = Measured
    ).

resize(Work, Order, Count, Elapsed) :-
    get_dict(slice_seconds, Order, Target),
    Size is max(1, min(16384, truncate(Count * Target / max(Elapsed, 1.0e-6)))),
    nb_set_dict(size, Work, Size).

% Gives each idle worker an equal part of Chunk.
share(Chunk, Work, Kept) :-
    get_dict(job, Work, Job),
    (   wanted(Job, _, _),
        ordered(Work, shares, true)
    ->  (   ordered(Work, grain, Grain),
            integer(Grain)
        ->  true
        ;   Grain = 1
        ),
        chunk_width(Chunk, Width),
        Spare is (Width - 1) // Grain,
        grant_wishes(Job, Spare, Queues),
        length([_|Queues], Count),
        chunk_pieces(Chunk, Count, Grain, [Kept|Shares]),
        hand_over(Shares, Queues, Job)
    ;   Kept = Chunk
    ).

hand_over([], _, _).
hand_over([Share|Shares], [Queue|Queues], Job) :-
    thread_send_message(Queue, job(Job, Share)),
    hand_over(Shares, Queues, Job).
