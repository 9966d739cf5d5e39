:- module(prolog_mr_attempt,
          [ attempt/5                   % +Run, +Chunks, +Books0, -Books, -Outcome
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(lists), [member/2]).
:- use_module('../team/chunks').
:- use_module('../cluster/communicator', [tally/4]).
:- use_module(ledger, [commit/4, ledger_width/2]).
:- use_module('../base/process').
:- use_module('../base/progress', [progress/4]).
:- use_module('../team/slices', [end_shift/1, run_chunk/2, start_shift/3]).
:- use_module('../team/team').
:- autoload('../cluster/link', [begin_job/6, end_job/1]).
:- autoload('../base/wire', [unpack/2]).

/** <module> One attempt at some of a job's chunks

Run is

    run(Name, Teams, Spec, Merge, Record, Bar, Total)

with Spec as in link.pl. Teams is `in_place` for the calling thread alone.
call(Record, Entries) hears of each batch for the ledger. Books is

    books(Ledger, Items-BusyTime, Trace, Lent, Started)

Trace is `none` or a list of events. Lent are the ranges that went to another
process, and Started those that a watched worker there began.
*/

%!  attempt(+Run, +Chunks:list, +Books0, -Books, -Outcome) is det.
%
%   Outcome is `finished`, lost(Cause), or the first failure to arrive:
%   failed(Position, Error, Item, Rank, Backtrace). No worker of this
%   process is still running the attempt afterwards.

attempt(Run, Chunks, Books0, Books, Outcome) :-
    Run = run(_, Teams, _, _, _, _, _),
    setup_call_cleanup(
        message_queue_create(Inbox),
        attempt(Teams, Run, Inbox, Chunks, Books0, Books, Outcome),
        message_queue_destroy(Inbox)).

attempt(in_place, Run, Inbox, Chunks, Books0, Books, Outcome) =>
    Run = run(_, _, spec(Task, _, settings(Grain, _, _, _), _, _), _, _, _, _),
    Order = order(Task, _, settings(Grain, false, false, false), prolog_mr_attempt:tell(Inbox)),
    catch(\+ \+ work_here(Order, Chunks), prolog_mr(reported), true),
    chunks_width(Chunks, Credit),
    collect(Inbox, none, Credit, Run, Books0, Books, Outcome).
attempt([0-Workers], Run, Inbox, Chunks, Books0, Books, Outcome) =>
    Run = run(Name, _, spec(Task, Environment, Settings, Limit, _), _, _, _, _),
    shares(Chunks, [0-Workers], Settings, [0-Own]),
    chunks_width(Chunks, Credit),
    next_id(Job),
    Order = order(Task, Environment, Settings, prolog_mr_attempt:tell(Inbox)),
    setup_call_cleanup(
        open_job(Name, Job, Order, Limit),
        (   give(Job, Own),
            collect(Inbox, Job, Credit, Run, Books0, Books, Outcome)
        ),
        ( close_job(Job), stop_unless(Outcome, Job) )).
attempt(Teams, Run, Inbox, Chunks, books(Ledger, Items, Trace, _, _), Books, Outcome) =>
    Run = run(Name, _, Spec, _, _, _, _),
    arg(3, Spec, Settings),
    shares(Chunks, Teams, Settings, Shares),
    findall(Range,
            (   member(Rank-Share, Shares),
                Rank > 0,
                member(Chunk, Share),
                chunk_range(Chunk, Range)
            ),
            Lent),
    setup_call_cleanup(
        begin_job(Name, Teams, Spec, Shares, Inbox, Job),
        collect(Inbox, none, snapshot, Run, books(Ledger, Items, Trace, Lent, []), Books, Outcome),
        ( end_job(Job), stop_unless(Outcome, Job) )).

work_here(Order, Chunks) :-
    start_shift(none, Order, Shift),
    run_chunks(Chunks, Shift),
    end_shift(Shift).

run_chunks([], _).
run_chunks([Chunk|Chunks], Shift) :-
    run_chunk(Chunk, Shift),
    run_chunks(Chunks, Shift).

% Chunks that may not be shared are not cut either.
shares(Chunks, Teams, settings(Grain0, _, _, Shared), Shares) :-
    (   Shared == false
    ->  chunks_width(Chunks, Grain)
    ;   integer(Grain0)
    ->  Grain = Grain0
    ;   Grain = 1
    ),
    deal(Chunks, Teams, Grain, Shares).

stop_unless(Outcome, Job) :-
    (   Outcome == finished
    ->  true
    ;   stop_workers(Job)
    ).

:- public tell/3.

% The owner of a job in one process. It may have gone.
tell(Inbox, Event, Credit) :-
    catch(thread_send_message(Inbox, here(Event, Credit)), error(existence_error(_, _), _), true).

%   collect(+Inbox, +Job, +Credit, +Run, +Books0, -Books, -Outcome)
%
%   In one process the attempt ends when all Credit has come back. Across
%   processes it is `snapshot`, and the controllers decide.

collect(_, _, 0, _, Books, Books, finished) :-
    !.
collect(Inbox, Job, Credit0, Run, Books0, Books, Outcome) :-
    (   thread_get_message(Inbox, Message, [timeout(0.1)])
    ->  message_event(Message, Rank, Event, Credit0, Credit),
        event(Event, Rank, Run, Books0, Books1, Outcome)
    ;   (   Job == none
        ->  true
        ;   nudge(Job)
        ),
        Credit = Credit0,
        Books1 = Books0
    ),
    (   nonvar(Outcome)
    ->  Books = Books1
    ;   show_progress(Run, Books1),
        collect(Inbox, Job, Credit, Run, Books1, Books, Outcome)
    ).

message_event(here(Event0, Returned), Rank, Event, Credit0, Credit) =>
    this_rank(Rank),
    Event = Event0,
    Credit is Credit0 - Returned.
message_event(from(Sender, Bytes), Rank, Event, Credit0, Credit) =>
    Rank = Sender,
    unpack(Bytes, Event),
    Credit = Credit0.
message_event(Verdict, _, Event, Credit0, Credit) =>
    Event = verdict(Verdict),
    Credit = Credit0.

event(done(Slices), Rank, Run, books(Ledger0, Items0-Time0, Trace0, Lent, Started), Books, _) =>
    Run = run(Name, _, _, Merge, Record, _, _),
    slices_entries(Slices, Entries, 0, Count, 0, Busy),
    call(Record, Entries),
    commit(Entries, Merge, Ledger0, Ledger),
    Microseconds is round(Busy * 1.0e6),
    tally(Name, Rank, items, Count),
    tally(Name, Rank, busy, Microseconds),
    Items is Items0 + Count,
    Time is Time0 + Busy,
    (   Trace0 == none
    ->  Trace = none
    ;   foldl(trace_slice(Rank), Slices, Trace0, Trace)
    ),
    Books = books(Ledger, Items-Time, Trace, Lent, Started).
event(failed(From, Position, Error, Item, Backtrace), Rank, _,
      books(Ledger0, Items, Trace, Lent, Started), Books, Outcome) =>
    (   From < Position
    ->  commit([(From-Position)-[]], none, Ledger0, Ledger)
    ;   Ledger = Ledger0
    ),
    Books = books(Ledger, Items, Trace, Lent, Started),
    Outcome = failed(Position, Error, Item, Rank, Backtrace).
event(stolen(Thief, Ranges), Victim, Run, books(Ledger, Items, Trace0, Lent0, Started), Books, _) =>
    arg(1, Run, Name),
    tally(Name, Thief, steals, 1),
    (   Trace0 == none
    ->  Trace = none
    ;   get_time(Now),
        Trace = [steal(Thief, Victim, Now)|Trace0]
    ),
    (   Victim =:= 0
    ->  foldl(push, Ranges, Lent0, Lent)
    ;   Lent = Lent0
    ),
    Books = books(Ledger, Items, Trace, Lent, Started).
event(starting(From, To), _, _, books(Ledger, Items, Trace, Lent, Started), Books, _) =>
    Books = books(Ledger, Items, Trace, Lent, [From-To|Started]).
event(verdict(Verdict), _, _, Books0, Books, Outcome) =>
    Books = Books0,
    Outcome = Verdict.

push(Element, List, [Element|List]).

slices_entries([], [], Count, Count, Busy, Busy).
slices_entries([slice(From, To, Values, Items, Start, End, _)|Slices],
               [(From-To)-Values|Entries], Count0, Count, Busy0, Busy) :-
    Count1 is Count0 + Items,
    Busy1 is Busy0 + End - Start,
    slices_entries(Slices, Entries, Count1, Count, Busy1, Busy).

trace_slice(Rank, slice(_, _, _, Items, Start, End, Worker), Trace0, Trace) :-
    (   Items =:= 0
    ->  Trace = Trace0
    ;   Trace = [slice(Rank, Worker, Start, End, Items)|Trace0]
    ).

show_progress(run(_, _, _, _, _, Bar, Total), books(Ledger, Items-_, _, _, _)) :-
    (   arg(1, Bar, none)
    ->  true
    ;   ledger_width(Ledger, Done),
        format(string(Note), '~D items', [Items]),
        progress(Bar, Done, Total, Note)
    ).
