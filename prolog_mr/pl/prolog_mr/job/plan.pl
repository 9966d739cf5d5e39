:- module(prolog_mr_job_plan,
          [ prepare_job/5,              % +Teams, :Task, :Data, +Options, -Plan
            plan_order/3,               % +Plan, +Comm, -Order
            as_called/2,                % +Plan, :Goal
            discard_plan/1              % +Plan
          ]).
:- use_module(library(apply), [exclude/3, foldl/4]).
:- use_module(library(error), [must_be/2]).
:- use_module(library(lists), [append/2, member/2]).
:- use_module(library(option), [option/2, option/3]).
:- use_module('../base/process', [this_rank/1]).
:- use_module('../base/swi', [predicate_attribute/3]).
:- use_module('../cluster/recovery', [epoch/1, surviving/1]).
:- use_module('../program/environment', [capture_environment/2, travelling_environment/3]).
:- use_module('../program/reach', [reach_has/2, reachable/2]).
:- use_module('../team/chunks', [chunks_width/2]).
:- use_module('../team/team', [in_place/0]).
:- use_module(data, [data_chunks/4]).
:- use_module(reservation, [comm_in_place/1, comm_teams/2]).
:- autoload('../cluster/shipping', [ship/4]).
:- autoload('../team/scratch', [run_isolated/2]).
:- autoload(keeper, [keep_program/2, release_program/1]).

:- meta_predicate
    prepare_job(+, :, :, +, -),
    as_called(+, 0).

/** <module> All that a job takes from its caller, before it runs

A plan is a dict with these keys:

| Key        | Value |
|------------|-------|
| `order`    | what workers are told, as in slices.pl |
| `chunks`   | the data |
| `reach`    | the code and state that it can reach |
| `others`   | the other ranks that take part |
| `sent`     | sent(Epoch, Environment) once they have the program, or the error that forbids it |
| `in_order` | `none`, or why the items must run one after another |
| `keeper`   | `none`, or what keeps the program as it was at the call (see keeper.pl) |
| `output`   | the caller's current output |
*/

%!  prepare_job(+Teams:list(pair), :Task, :Data, +Options:list, -Plan:dict) is det.
%
%   Takes what the job needs from the calling thread, and sends the program. Any thread may then
%   run Plan. Options are those of run_job/5, and background(Needs) if the caller goes on
%   meanwhile. Those Needs are for what it runs afterwards, and discard_plan/1 must follow.

prepare_job(Teams, Task, Data, Options, Plan) :-
    option(needs(TaskNeeds), Options, []),
    attribute_needs(Task-Data, AttributeNeeds),
    append([TaskNeeds, AttributeNeeds], GoalNeeds),
    reachable(GoalNeeds, GoalReach),
    cutting_workers(Teams, GoalReach, Options, Workers),
    data_chunks(Data, Workers, Chunks, DataNeeds),
    isolation(GoalReach, [DataNeeds, GoalNeeds], Options, Keeper, Isolation),
    (   Isolation == none
    ->  MoreNeeds = DataNeeds
    ;   MoreNeeds = [use(eager)|DataNeeds]      % In a snapshot, nothing fetched would be seen.
    ),
    (   MoreNeeds == []
    ->  Reach = GoalReach
    ;   append([MoreNeeds, GoalNeeds], Needs),
        reachable(Needs, Reach)
    ),
    capture_environment(Reach, Captured),
    without_own_globals(Reach, Options, Captured, Environment),
    order(Task, Environment, Isolation, Reach, Chunks, Options, Order),
    (   users_effect(Reach, Options, Effect),
        in_order(Effect, Reach, Why)
    ->  InOrder = Why,
        Others = []
    ;   InOrder = none,
        findall(Rank, ( member(Rank-_, Teams), \+ this_rank(Rank) ), Others)
    ),
    send_program(Others, Reach, Environment, Sent),
    current_output(Output),
    Plan = plan{ order:Order, chunks:Chunks, reach:Reach, others:Others, sent:Sent,
                 in_order:InOrder, keeper:Keeper, output:Output }.

% Binding a variable of the task or the data may wake goals that no clause mentions.
attribute_needs(Term, Needs) :-
    term_attvars(Term, Variables),
    findall(Need,
            (   member(Variable, Variables),
                get_attrs(Variable, Attributes),
                attribute_need(Attributes, Need)
            ),
            Repeated),
    sort(1, @<, Repeated, Needs).

attribute_need(att(Module, _, Attributes), Need) :-
    (   (   memberchk(Module, [freeze, when])
        ->  Need = use(open)
        ;   Need = Module:attr_unify_hook(_, _)
        )
    ;   attribute_need(Attributes, Need)
    ).

% Positions follow from how files are cut. Checkpoints and random numbers need the same in each run.
cutting_workers(Teams, Reach, Options, Workers) :-
    (   ( option(checkpoint(_), Options) ; users_effect(Reach, Options, random) )
    ->  Workers = 64
    ;   foldl(add_workers, Teams, 0, Workers)
    ).

add_workers(_-Workers, Total0, Total) :-
    Total is Total0 + Workers.

% A job inside a job is simply run. One of our own looks after the effects of what it calls.
users_effect(Reach, Options, Effect) :-
    reach_has(Reach, impure),
    \+ option(trusted(true), Options),
    \+ in_place,
    !,
    reach_has(Reach, Effect).

isolation(Reach, NeedLists, Options, Keeper, Isolation) :-
    (   option(background(Later), Options),
        \+ in_place
    ->  append([Later|NeedLists], Needs),
        keep_program(Needs, Keeper)
    ;   Keeper = none
    ),
    (   (   Keeper = keeper(_, Edited),
            Edited \== none
        ;   users_effect(Reach, Options, removes(Predicate)),
            \+ private(Predicate),
            Edited = (system: =([]))
        )
    ->  findall(Watch, watched(Reach, Watch), Watched),
        Isolation = isolation(Edited, Watched)
    ;   Isolation = none
    ).

watched(Reach, Predicate-How) :-
    Predicate = _:_,
    reach_has(Reach, removes(Predicate)),
    \+ private(Predicate),
    (   reach_has(Reach, consumes(Predicate))
    ->  How = retract
    ;   reach_has(Reach, may_consume(Predicate))
    ->  How = may_retract
    ;   \+ reach_has(Reach, inspects(Predicate)),
        \+ reach_has(Reach, inspects(any)),
        How = call
    ).

% Workers start without the global variables that the job sets. An item that reads one before it
% has set it then raises an error, which retry.pl takes for a sign that items depend on each other.
without_own_globals(Reach, Options, Environment0, Environment) :-
    findall(Name,
            (   users_effect(Reach, Options, sets(Name)),
                \+ reach_has(Reach, probes(Name)),
                \+ reach_has(Reach, catch_all)
            ),
            Names),
    (   Names == []
    ->  Environment = Environment0
    ;   get_dict(globals, Environment0, All),
        exclude(named_in(Names), All, Globals),
        put_dict(globals, Environment0, Globals, Environment)
    ).

named_in(Names, Name-_) :-
    memberchk(Name, Names).

private(Module:Name/Arity) :-
    functor(Head, Name, Arity),
    predicate_attribute(Module:Head, thread_local, 1).

in_order(input(Called), _, reads_input(Called)).
in_order(consumes(Module:Name/Arity), _, retracts(Module:Name/Arity)) :-
    \+ private(Module:Name/Arity),
    functor(Head, Name, Arity),
    predicate_attribute(Module:Head, number_of_clauses, Count),
    Count > 0.
in_order(changes(Store), Reach, changes(Store)) :-
    (   Store == records
    ->  reach_has(Reach, shared(records))
    ;   true
    ).

order(Task, Environment, Isolation, Reach, Chunks, Options,
      order{ task:Task, environment:Environment, grain:Grain, slice_seconds:Seconds, shares:true,
             announces:false, item_limit:Limit, seed:Seed, captures:Captures, posts:Posts,
             isolation:Isolation }) :-
    (   users_effect(Reach, Options, random)
    ->  Seed is 1 + random(1 << 64)
    ;   Seed = none
    ),
    (   option(chunk_size(Grain), Options)
    ->  must_be(positive_integer, Grain)
    ;   Seed == none
    ->  Grain = auto
    ;   fixed_grain(Chunks, Grain)
    ),
    (   option(item_time_limit(Limit), Options)
    ->  must_be(between(0.0, inf), Limit)
    ;   Limit = none
    ),
    (   reach_has(Reach, output)
    ->  Captures = true
    ;   Captures = false
    ),
    option(slice_seconds(Seconds), Options, 0.01),
    option(posts(Posts), Options, false).

% Each slice has random numbers of its own, so slices must not depend on the schedule.
fixed_grain([chunk(_, _, _, reader(_, _))|_], Grain) =>
    Grain = 8.
fixed_grain(Chunks, Grain) =>
    chunks_width(Chunks, Width),
    Grain is max(1, min(16384, Width // 1024)).

send_program([], _, _, Sent) =>
    Sent = none.
send_program(Others, Reach, Environment, Sent) =>
    Refusal = error(cannot_travel(_), _),
    catch(( travelling_environment(Reach, Environment, Travelling),
            surviving(( epoch(Epoch), ship(Reach, Others, job, []) )),
            Sent = sent(Epoch, Travelling)
          ),
          Refusal,
          Sent = Refusal).

%!  plan_order(+Plan:dict, +Comm, -Order:dict) is det.
%
%   Order is for an attempt on the teams of Comm, which now all have the program.
%
%   @error cannot_travel(What)
%   @throws prolog_mr(in_order(Why)). reservation.pl answers both.

plan_order(Plan, Comm, Order) :-
    _{order:Order0, reach:Reach, others:Others, sent:Sent, in_order:Why} :< Plan,
    (   comm_in_place(Comm)
    ->  Order = Order0
    ;   Why \== none
    ->  throw(prolog_mr(in_order(Why)))
    ;   comm_teams(Comm, [0-_])
    ->  Order = Order0
    ;   Sent = sent(Epoch, Travelling)
    ->  (   epoch(Epoch)
        ->  true
        ;   surviving(ship(Reach, Others, job, []))
        ),
        put_dict(environment, Order0, Travelling, Order)
    ;   throw(Sent)
    ).

%!  as_called(+Plan:dict, :Goal) is semidet.
%!  discard_plan(+Plan:dict) is det.
%
%   Runs Goal once in this thread, on the program as it was when Plan was made; and lets go of that.

as_called(Plan, Goal) :-
    (   get_dict(keeper, Plan, keeper(_, Edited)),
        Edited \== none
    ->  run_isolated(isolation(Edited, []), Goal)
    ;   once(Goal)
    ).

discard_plan(Plan) :-
    get_dict(keeper, Plan, Keeper),
    (   Keeper == none
    ->  true
    ;   release_program(Keeper)
    ).
