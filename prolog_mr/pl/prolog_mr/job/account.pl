:- module(prolog_mr_account,
          [ new_account/3,              % +Ledger, +Trace, -Account
            account_event/6,            % +Event, +Rank, +Job, +Account0, -Account, -Outcome
            account_lent/3,             % +Shares, +Account0, -Account
            write_output/4,             % +Job, +Position, +Account0, -Account
            has_enough/2,               % +Job, +Account
            show_progress/2             % +Job, +Account
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module('../base/progress', [progress/4]).
:- use_module('../cluster/communicator', [tally/4]).
:- use_module('../team/chunks', [chunk_range/2]).
:- use_module(ledger, [commit/4, ledger_values/3, ledger_width/2, missing/3]).

/** <module> What the caller has heard of a job so far

An account is a dict with these keys:

| Key             | Value |
|-----------------|-------|
| `ledger`        | the values, as in ledger.pl |
| `items`, `busy` | how many items are done, and the seconds that workers spent on them |
| `trace`         | `none`, or a list of events, latest first |
| `lent`          | the ranges that this attempt has given to other processes |
| `started`       | those that a worker there has announced |
| `output`        | `Position-Text` for output that waits for earlier items |
*/

%!  new_account(+Ledger, +Trace, -Account:dict) is det.

new_account(Ledger, Trace,
            account{ledger:Ledger, items:0, busy:0, trace:Trace, lent:[], started:[], output:[]}).

%!  account_lent(+Shares:list(pair), +Account0:dict, -Account:dict) is det.
%
%   An attempt begins by dealing these `Rank-Chunks`.

account_lent(Shares, Account0, Account) :-
    findall(Range,
            (   member(Rank-Share, Shares),
                Rank > 0,
                member(Chunk, Share),
                chunk_range(Chunk, Range)
            ),
            Lent),
    put_dict(_{lent:Lent, started:[]}, Account0, Account).

%!  account_event(+Event, +Rank:nonneg, +Job:dict, +Account0:dict, -Account:dict, -Outcome) is det.
%
%   Event is one of slices.pl, stolen(Thief, Ranges) or verdict(Outcome). Outcome stays unbound
%   unless it ends the attempt.

account_event(done(Slices), Rank, Job, Account0, Account, _) =>
    _{name:Name, merge:Merge, record:Record, total:Total} :< Job,
    _{ledger:Ledger0, items:Items0, busy:Busy0, trace:Trace0, output:Output0} :< Account0,
    slices_entries(Slices, Entries, 0, Count, 0, Seconds, Output0, Output),
    call(Record, Entries),
    commit(Entries, Merge, Ledger0, Ledger),
    Microseconds is round(Seconds * 1.0e6),
    tally(Name, Rank, items, Count),
    tally(Name, Rank, busy, Microseconds),
    Items is Items0 + Count,
    Busy is Busy0 + Seconds,
    (   Trace0 == none
    ->  Trace = none
    ;   foldl(trace_slice(Rank), Slices, Trace0, Trace)
    ),
    put_dict(_{ledger:Ledger, items:Items, busy:Busy, trace:Trace, output:Output},
             Account0, Account1),
    (   Output \== [],
        missing(Ledger, [0-Total], [First-_|_])
    ->  Last is First - 1,
        write_output(Job, Last, Account1, Account)
    ;   Account = Account1
    ).
account_event(failed(From, Position, Error, Item, Backtrace), Rank, _, Account0, Account,
              Outcome) =>
    (   From < Position
    ->  get_dict(ledger, Account0, Ledger0),
        commit([(From-Position)-[]], none, Ledger0, Ledger),
        put_dict(ledger, Account0, Ledger, Account)
    ;   Account = Account0
    ),
    Outcome = failed(Position, Error, Item, Rank, Backtrace).
account_event(printed(From, Text), _, _, Account0, Account, _) =>
    push(output, [From-Text], Account0, Account).
account_event(stolen(Thief, Ranges), Victim, Job, Account0, Account, _) =>
    get_dict(name, Job, Name),
    tally(Name, Thief, steals, 1),
    (   get_dict(trace, Account0, none)
    ->  Account1 = Account0
    ;   get_time(Now),
        push(trace, [steal(Thief, Victim, Now)], Account0, Account1)
    ),
    (   Victim =:= 0
    ->  push(lent, Ranges, Account1, Account)
    ;   Account = Account1
    ).
account_event(starting(From, To), _, _, Account0, Account, _) =>
    push(started, [From-To], Account0, Account).
account_event(verdict(Verdict), _, _, Account0, Account, Outcome) =>
    Account = Account0,
    Outcome = Verdict.

push(Key, New, Account0, Account) :-
    get_dict(Key, Account0, Old),
    append(New, Old, All),
    put_dict(Key, Account0, All, Account).

slices_entries([], [], Count, Count, Busy, Busy, Output, Output).
slices_entries([slice(From, To, Values, Items, Start, End, _, Text)|Slices],
               [(From-To)-Values|Entries], Count0, Count, Busy0, Busy, Output0, Output) :-
    Count1 is Count0 + Items,
    Busy1 is Busy0 + End - Start,
    (   Text == ""
    ->  Output1 = Output0
    ;   Output1 = [From-Text|Output0]
    ),
    slices_entries(Slices, Entries, Count1, Count, Busy1, Busy, Output1, Output).

trace_slice(Rank, slice(_, _, _, Items, Start, End, Worker, _), Trace0, Trace) :-
    (   Items =:= 0
    ->  Trace = Trace0
    ;   Trace = [slice(Rank, Worker, Start, End, Items)|Trace0]
    ).

%!  write_output(+Job:dict, +Position:integer, +Account0:dict, -Account:dict) is det.
%
%   Writes what the slices that begin at or before Position have printed, in input order. The
%   stream of a call that has returned may have been closed since.

write_output(_, _, Account0, Account), get_dict(output, Account0, []) =>
    Account = Account0.
write_output(Job, Position, Account0, Account) =>
    get_dict(output, Account0, Waiting),
    sort(1, @<, Waiting, Ordered),
    get_dict(output, Job, Stream0),
    (   ( Stream0 == none ; is_stream(Stream0) )
    ->  Stream = Stream0
    ;   Stream = user_output
    ),
    write_up_to(Ordered, Position, Stream, Later),
    put_dict(output, Account0, Later, Account).

write_up_to([From-Text|Output], Position, Stream, Later), From =< Position =>
    (   Stream == none
    ->  true
    ;   write(Stream, Text),
        flush_output(Stream)
    ),
    write_up_to(Output, Position, Stream, Later).
write_up_to(Output, _, _, Later) =>
    Later = Output.

%!  has_enough(+Job:dict, +Account:dict) is semidet.
%!  show_progress(+Job:dict, +Account:dict) is det.

has_enough(Job, Account) :-
    get_dict(until, Job, Until),
    Until \== none,
    get_dict(ledger, Account, Ledger),
    ledger_values(Ledger, inf, Values),
    call(Until, Values).

show_progress(Job, Account) :-
    _{bar:Bar, total:Total} :< Job,
    (   arg(1, Bar, none)
    ->  true
    ;   _{ledger:Ledger, items:Items} :< Account,
        ledger_width(Ledger, Done),
        format(string(Note), '~D items', [Items]),
        progress(Bar, Done, Total, Note)
    ).
