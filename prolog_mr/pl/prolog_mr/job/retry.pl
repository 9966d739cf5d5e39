:- module(prolog_mr_retry,
          [ attempts/5                  % +Job, +Suspects, +Account0, -Account, -End
          ]).
:- use_module(library(lists), [member/2]).
:- use_module(library(option), [option/2, option/3]).
:- use_module('../base/origin', [throw_from/2]).
:- use_module('../base/ownership', [our_module/1]).
:- use_module('../program/reach', [reach_has/2]).
:- use_module('../team/chunks', [chunk_range/2, chunks_within/3, slice_items/3]).
:- use_module(account, [write_output/4]).
:- use_module(attempt, [attempt/6]).
:- use_module(ledger, [missing/3]).
:- use_module(plan, [plan_order/3]).
:- use_module(reservation, [comm_current/1, comm_in_place/1, comm_recover/2, comm_set_suspects/3]).
:- autoload(library(solution_sequences), [call_nth/2]).
:- autoload(suspects, [after_loss/6, careful_attempt/7]).

/** <module> Attempting a job until nothing is missing

An attempt ends with success, an error or a lost process. The next one runs what the ledger still
lacks. After an error only the items before it matter, as one of them may raise an earlier error.
Later ones are stopped, since they might never end.
*/

%!  attempts(+Job:dict, +Suspects, +Account0:dict, -Account:dict, -End:nonneg) is det.
%
%   The values before position End are the job's. Suspects is as in suspects.pl, or `none`.

attempts(Job, Suspects, Account0, Account, End) :-
    attempts(Job, Suspects, none, Account0, Account1, Failure),
    horizon(Failure, Job, End),
    get_dict(options, Job, Options),
    (   Failure == none
    ->  write_output(Job, End, Account1, Account)
    ;   Failure = failed(_, Error, _, _, _),
        option(stop_on(Signal, End), Options),
        Signal == Error
    ->  Last is End - 1,
        write_output(Job, Last, Account1, Account)
    ;   write_output(Job, End, Account1, _),
        raise(Failure, Job)
    ).

horizon(none, Job, Total) :- get_dict(total, Job, Total).
horizon(failed(Position, _, _, _, _), _, Position).

attempts(Job, Suspects0, Failure0, Account0, Account, Failure) :-
    horizon(Failure0, Job, Horizon),
    get_dict(ledger, Account0, Ledger),
    (   Horizon > 0,
        missing(Ledger, [0-Horizon], Missing),
        Missing \== []
    ->  next_attempt(Job, Suspects0, Missing, Selected, Alone, Account0, Account1, Outcome),
        (   Outcome == enough
        ->  Account = Account1,
            Failure = none
        ;   after_attempt(Outcome, Job, Selected, Alone, Account1, Suspects0-Failure0,
                          Suspects-Failure1),
            attempts(Job, Suspects, Failure1, Account1, Account, Failure)
        )
    ;   Account = Account0,
        Failure = Failure0
    ).

next_attempt(Job, Suspects, Missing, Selected, Alone, Account0, Account, Outcome) :-
    _{comm:Comm, plan:Plan, options:Options} :< Job,
    get_dict(chunks, Plan, Chunks),
    plan_order(Plan, Comm, Usual),
    (   Suspects == none
    ->  chunks_within(Chunks, Missing, Selected),
        Order = Usual,
        Alone = false
    ;   careful_attempt(Suspects, Chunks, Missing, Usual, Selected, Order, Alone)
    ),
    (   option(resumable(true), Options)
    ->  catch(comm_current(Comm), prolog_mr(lost(Cause)), comm_recover(Comm, Cause))
    ;   comm_current(Comm)
    ),
    attempt(Job, Order, Selected, Account0, Account, Outcome).

after_attempt(finished, _, Selected, _, Account, State0, State) =>
    findall(Range, ( member(Chunk, Selected), chunk_range(Chunk, Range) ), Ranges0),
    msort(Ranges0, Ranges),
    get_dict(ledger, Account, Ledger),
    (   missing(Ledger, Ranges, [Range|_])
    ->  throw(error(ended_early(Range), _))
    ;   State = State0
    ).
after_attempt(failed(_, error(existence_error(variable, Name), _), _, _, _), Job, _, _, _, _, _),
        _{comm:Comm, plan:Plan} :< Job,
        \+ comm_in_place(Comm),
        get_dict(reach, Plan, Reach),
        reach_has(Reach, sets(Name)) =>
    throw(prolog_mr(in_order(carries(global(Name))))).
after_attempt(failed(_, prolog_mr(in_order(Why)), _, _, _), _, _, _, _, _, _) =>
    throw(prolog_mr(in_order(Why))).
after_attempt(failed(_, error(existence_error(Kind, Alias), _), _, Rank, _), Job, _, _, _, _, _),
        Rank > 0,
        only_here(Kind, Alias) =>
    raise(failed(0, error(cannot_travel(alias(Alias)), _), none, Rank, []), Job).
after_attempt(failed(Position, Error, Item, Rank, Backtrace), _, _, _, _, Suspects-_, State) =>
    State = Suspects-failed(Position, Error, Item, Rank, Backtrace).
after_attempt(lost(Cause), Job, Selected, Alone, Account, Suspects0-Failure, State) =>
    _{comm:Comm, number:Number, options:Options, total:Total} :< Job,
    _{ledger:Ledger, lent:Lent, started:Started} :< Account,
    (   Alone == true,
        Started = [Position-_|_]
    ->  position_item(Selected, Position, Held),
        users_item(Held, Item),
        throw_from(error(item_kills_process(Item, Cause), _), origin(none, none, none, none, []))
    ;   true
    ),
    missing(Ledger, [0-Total], Missing),
    after_loss(Suspects0, Cause, Missing, Lent, Started, Suspects),
    (   option(resumable(true), Options)
    ->  comm_recover(Comm, Cause),
        State = Suspects-Failure
    ;   comm_set_suspects(Comm, Number, Suspects),
        throw(prolog_mr(lost(Cause)))
    ).

% What another rank did not find under that name, this one has.
only_here(stream, Alias) => is_stream(Alias).
only_here(engine, Alias) => is_engine(Alias).
only_here(variable, Name) => atom(Name), nb_current(Name, _).
only_here(_, _) => fail.

% The items of a pinned reader were held by the lost process.
position_item(Chunks, Position, Item) :-
    Next is Position + 1,
    chunks_within(Chunks, [Position-Next], [Chunk]),
    (   Chunk = chunk(_, _, Where, reader(Reader, Base))
    ->  Offset is Position - Base,
        (   Where \= rank(_),
            call_nth(( call(Reader, Block), member(Found, Block) ), Nth),
            Nth > Offset
        ->  Item = Found
        ;   Item = unknown
        )
    ;   slice_items(Chunk, Next, [Item|_])
    ).

% bindings.pl wraps an item that has variables.
users_item('$prolog_mr_item'(_, _, Item0), Item) => Item = Item0.
users_item(Item0, Item) => Item = Item0.

raise(failed(Position, Error0, Held, Rank, Backtrace), Job) :-
    _{name:Name, plan:Plan, options:Options} :< Job,
    (   Held = item(Wrapped)
    ->  users_item(Wrapped, Term),
        Item = item(Term)
    ;   Item = none
    ),
    (   Error0 == prolog_mr(step_failed),
        Item \== none
    ->  option(map(Map), Options, step),
        Error = error(map_failed(Map, Term), _)
    ;   subsumes_term(error(_, context(_:_, _)), Error0),
        Error0 = error(Formal, context(Module:_, Message)),
        atom(Module),
        our_module(Module)
    ->  Error = error(Formal, context(_, Message))
    ;   Error = Error0
    ),
    (   get_dict(chunks, Plan, [chunk(_, _, _, reader(_, _))|_])
    ->  Number = none
    ;   Number is Position + 1
    ),
    throw_from(Error, origin(Item, Number, Rank, Name, Backtrace)).
