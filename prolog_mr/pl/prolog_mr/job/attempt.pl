:- module(prolog_mr_attempt,
          [ attempt/6                   % +Job, +Order, +Chunks, +Account0, -Account, -Outcome
          ]).
:- use_module('../base/process', [next_id/1, this_rank/1]).
:- use_module('../team/chunks').
:- use_module('../team/slices', [run_chunk/2, settle_work/1, start_work/3]).
:- use_module('../team/team').
:- use_module(account, [account_event/6, account_lent/3, has_enough/2, show_progress/2]).
:- use_module(plan, [as_called/2]).
:- use_module(reservation, [comm_in_place/1, comm_teams/2]).
:- autoload('../base/wire', [unpack/2]).
:- autoload('../cluster/link', [begin_job/6, end_job/1]).

/** <module> One attempt at some of a job's chunks

Job is described in job.pl, Order in slices.pl and Account in account.pl.
*/

%!  attempt(+Job:dict, +Order:dict, +Chunks:list, +Account0:dict, -Account:dict, -Outcome) is det.
%
%   Outcome is `finished`, `enough` by the option until/1, lost(Cause), or the first failure to
%   arrive: failed(Position, Error, Item, Rank, Backtrace). No worker of this process is still
%   running the attempt afterwards.

attempt(Job, Order, Chunks, Account0, Account, Outcome) :-
    get_dict(comm, Job, Comm),
    (   comm_in_place(Comm)
    ->  Teams = in_place
    ;   comm_teams(Comm, Teams)
    ),
    setup_call_cleanup(
        message_queue_create(Inbox),
        attempt(Teams, Job, Order, Inbox, Chunks, Account0, Account, Outcome),
        message_queue_destroy(Inbox)).

attempt(in_place, Job, Order0, Inbox, Chunks, Account0, Account, Outcome) =>
    put_dict(_{ owner:(prolog_mr_attempt:tell(Inbox)), shares:false, announces:false, seed:none,
                captures:false },
             Order0, Order),
    Work = catch(\+ \+ work_here(Order, Chunks), prolog_mr(reported), true),
    get_dict(plan, Job, Plan),
    as_called(Plan, Work),
    chunks_width(Chunks, Credit),
    collect(Inbox, none, Credit, Job, Account0, Account, Outcome).
attempt([0-Workers], Job, Order0, Inbox, Chunks, Account0, Account, Outcome) =>
    get_dict(name, Job, Name),
    shares(Chunks, [0-Workers], Order0, [0-Own]),
    chunks_width(Chunks, Credit),
    next_id(Id),
    put_dict(owner, Order0, prolog_mr_attempt:tell(Inbox), Order),
    setup_call_cleanup(
        open_job(Name, Id, Order),
        (   give(Id, Own),
            collect(Inbox, Id, Credit, Job, Account0, Account, Outcome)
        ),
        ( close_job(Id), stop_unless(Outcome, Id) )).
attempt(Teams, Job, Order, Inbox, Chunks, Account0, Account, Outcome) =>
    get_dict(name, Job, Name),
    shares(Chunks, Teams, Order, Shares),
    account_lent(Shares, Account0, Account1),
    setup_call_cleanup(
        begin_job(Name, Teams, Order, Shares, Inbox, Id),
        collect(Inbox, none, snapshot, Job, Account1, Account, Outcome),
        ( end_job(Id), close_job(Id), stop_unless(Outcome, Id) )).

work_here(Order, Chunks) :-
    start_work(none, Order, Work),
    run_chunks(Chunks, Work),
    settle_work(Work).

run_chunks([], _).
run_chunks([Chunk|Chunks], Work) :-
    run_chunk(Chunk, Work),
    run_chunks(Chunks, Work).

% Chunks that may not be shared are not cut either.
shares(Chunks, Teams, Order, Shares) :-
    (   get_dict(shares, Order, false)
    ->  chunks_width(Chunks, Grain)
    ;   get_dict(grain, Order, Grain),
        integer(Grain)
    ->  true
    ;   Grain = 1
    ),
    deal(Chunks, Teams, Grain, Shares).

stop_unless(Outcome, Id) :-
    (   Outcome == finished
    ->  true
    ;   stop_workers(Id)
    ).

:- public tell/3.

% The owner of a job in one process. It may have gone.
tell(Inbox, Event, Credit) :-
    catch(thread_send_message(Inbox, here(Event, Credit)), error(existence_error(_, _), _), true).

%   collect(+Inbox, +Id, +Credit, +Job, +Account0, -Account, -Outcome)
%
%   In one process the attempt ends when all Credit has come back. Across
%   processes it is `snapshot`, and the controllers decide.

collect(_, _, 0, _, Account, Account, finished) :-
    !.
collect(Inbox, Id, Credit0, Job, Account0, Account, Outcome) :-
    (   thread_get_message(Inbox, Message, [timeout(0.1)])
    ->  message_event(Message, Rank, Event, Credit0, Credit),
        account_event(Event, Rank, Job, Account0, Account1, Outcome)
    ;   (   Id == none
        ->  true
        ;   nudge(Id)
        ),
        Credit = Credit0,
        Account1 = Account0
    ),
    (   nonvar(Outcome)
    ->  Account = Account1
    ;   has_enough(Job, Account1)
    ->  Outcome = enough,
        Account = Account1
    ;   show_progress(Job, Account1),
        collect(Inbox, Id, Credit, Job, Account1, Account, Outcome)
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
