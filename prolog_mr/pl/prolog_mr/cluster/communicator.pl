:- module(prolog_mr_communicator,
          [ start_interface/1,          % +Options
            stop_interface/0,
            create/3,                   % +Name, +Resources, :DataFiles
            delete/1,                   % +Name
            communicator/3,             % ?Name, -Teams, -Turn
            existing/3,                 % +Name, -Teams, -Turn
            property/2,                 % ?Name, ?Property
            tally/4                     % +Name, +Rank, +Counter, +Amount
          ]).
:- use_module('../base/swi', []).                % First, as it expands what is loaded after it.
:- use_module(library(apply), [foldl/4, maplist/2]).
:- use_module(library(error),
              [domain_error/2, existence_error/2, must_be/2, permission_error/3]).
:- use_module(library(lists), [clumped/2, member/2]).
:- use_module(library(option), [option/3]).
:- use_module('../team/placement', [auto_workers/3]).
:- use_module(launcher, [launched/0]).
:- use_module('../base/process').
:- use_module('../team/team', [create_team/3, delete_team/1, team_sockets/2]).
:- autoload(library(pairs), [pairs_keys/2]).
:- autoload(cluster, [join_cluster/2, leave_cluster/0]).
:- autoload(data_files, [load_data_files/4]).
:- autoload(setup_log, [forget_setup/2, log_setup/3]).
:- use_module(ranks, [on_ranks/3]).
:- autoload(recovery, [with_cluster/1]).
:- use_module('../base/options', [check_options/2, within_limit/2]).

:- meta_predicate create(+, +, :).

/** <module> The interface and its communicators

A communicator is a list of teams, `Rank-Workers`. Its jobs take turns
through a mutex. The one called `default` is made on first use.
*/

:- dynamic
    interface/1,                        % Workers
    registered/4,                       % Name, Teams, Turn, Counters
    files/2,                            % Name, DataFiles
    sockets/3.                          % Name, Rank, Sockets

%!  start_interface(+Options:list) is det.
%
%   Returns on rank 0 only. A default communicator that was made before the
%   call gives way.

start_interface(Options) :-
    check_options(init_interface, Options),
    option(workers(Workers), Options, auto),
    option(hosts(Hosts), Options, []),
    option(processes(Processes), Options, auto),
    maplist(auto_or_positive, [Workers, Processes]),
    must_be(list(text), Hosts),
    (   \+ process_count(1)
    ->  (   Hosts == [],
            ( Processes == auto ; process_count(Processes) ; \+ restartable )
        ->  true
        ;   permission_error(restart, interface, Options)
        )
    ;   join(Processes, Hosts)
    ),
    with_mutex(prolog_mr_communicators,
               (   (   registered(default, _, _, _)
                   ->  delete(default)
                   ;   true
                   ),
                   retractall(interface(_)),
                   assertz(interface(Workers))
               )).

auto_or_positive(Count) :-
    (   Count == auto
    ->  true
    ;   must_be(positive_integer, Count)
    ).

join(Processes, Hosts) :-
    (   launched
    ->  join_cluster(launched, [])
    ;   Hosts == [],
        memberchk(Processes, [auto, 1])
    ->  true
    ;   most_on_a_host(Processes, Hosts, Most),
        within_limit(processes, Most),
        join_cluster(Processes, Hosts)
    ).

% Processes go to the entries of Hosts in turn, and a host may have several.
most_on_a_host(Processes, [], Most) =>
    Most = Processes.
most_on_a_host(Processes, Hosts, Most) =>
    length(Hosts, Entries),
    (   Processes == auto
    ->  Count = Entries
    ;   Count = Processes
    ),
    msort(Hosts, Sorted),
    clumped(Sorted, Shares),
    sort(2, @>=, Shares, [_-Share|_]),
    Most is (Count * Share + Entries - 1) // Entries.

ensure_interface :-
    (   interface(_)
    ->  true
    ;   start_interface([])
    ).

%!  stop_interface is det.

stop_interface :-
    \+ this_rank(0),
    !.
stop_interface :-
    with_mutex(prolog_mr_communicators,
               (   forall(registered(Name, _, _, _), ( forget(Name), delete_team(Name) )),
                   retractall(interface(_)),
                   (   process_count(1)
                   ->  true
                   ;   leave_cluster
                   )
               )).

%!  create(+Name:atom, +Resources, :DataFiles) is det.

create(Name, Resources, DataFiles) :-
    must_be(atom, Name),
    with_mutex(prolog_mr_communicators, create_new(Name, Resources, DataFiles)).

create_new(Name, _, _) :-
    \+ this_rank(0),
    !,
    throw(error(permission_error(create, communicator, Name),
                context(_, 'only rank 0 has communicators'))).
create_new(Name, Resources, DataFiles) :-
    ensure_interface,
    (   registered(Name, _, _, _)
    ->  permission_error(create, communicator, Name)
    ;   true
    ),
    resources_teams(Resources, Wishes),
    (   strip_module(DataFiles, _, Files),
        Files == []
    ->  Loaded = []
    ;   pairs_keys(Wishes, Ranks),
        findall(Other-Theirs, files(Other, Theirs), InUse),
        load_data_files(DataFiles, Ranks, InUse, Loaded)
    ),
    catch(start_teams(Name, Wishes, Teams), Error, ( stop_teams(Name, Wishes), throw(Error) )),
    mutex_create(Turn),
    trie_new(Counters),
    assertz(files(Name, Loaded)),
    assertz(registered(Name, Teams, Turn, Counters)).

resources_teams(Resources, Teams), Resources == auto =>
    once(interface(Workers)),
    process_count(Count),
    Last is Count - 1,
    findall(Rank-Workers, between(0, Last, Rank), Teams).
resources_teams(Resources, Teams) =>
    must_be(list, Resources),
    maplist(must_be_team, Resources),
    sort(1, @<, Resources, Teams),
    (   Teams \== [],
        msort(Resources, Teams)
    ->  true
    ;   domain_error(distinct_ranks, Resources)
    ).

must_be_team(Team) :-
    must_be(pair, Team),
    Team = Rank-Workers,
    must_be(nonneg, Rank),
    auto_or_positive(Workers),
    forall(integer(Workers), within_limit(workers, Workers)),
    process_count(Count),
    (   Rank < Count
    ->  true
    ;   Last is Count - 1,
        format(atom(Hint), 'the ranks are 0..~d', [Last]),
        throw(error(existence_error(rank, Rank), context(_, Hint)))
    ).

start_teams(Name, Wishes, Teams) :-
    (   Wishes = [Me-_],
        this_rank(Me)
    ->  start_team(Name, Wishes, Answer),
        Answers = [Answer]
    ;   pairs_keys(Wishes, Ranks),
        with_cluster(( on_ranks(Ranks, start_team(Name, Wishes), Answers),
                       log_teams(Name, Answers)
                     ))
    ),
    findall(Rank-Workers, member(team(Rank, Workers, _), Answers), Teams),
    forall(member(team(Rank, _, Sockets), Answers), assertz(sockets(Name, Rank, Sockets))).

log_teams(Name, Answers) :-
    forall(( member(team(Rank, Workers, _), Answers), Rank > 0 ),
           log_setup(Rank, team(Name), start_team(Name, [Rank-Workers]))).

start_team(Name, Wishes, team(Me, Workers, Sockets)) :-
    this_rank(Me),
    memberchk(Me-Wish, Wishes),
    this_host(Index-Ranks),
    (   Wish == auto
    ->  auto_workers(Ranks, Index, Workers)
    ;   Workers = Wish
    ),
    delete_team(Name),
    catch(create_team(Name, Workers, Index-Ranks),
          error(resource_error(_), _),
          throw(error(cannot_start_workers(Workers), _))),
    team_sockets(Name, Sockets).

%!  delete(+Name:atom) is det.
%
%   Waits for the job whose turn it is.

delete(Name) :-
    registered_as(Name, Teams, Turn),
    with_mutex(Turn, ( forget(Name), stop_teams(Name, Teams) )).

forget(Name) :-
    retractall(registered(Name, _, _, _)),
    retractall(files(Name, _)),
    retractall(sockets(Name, _, _)).

% Lost processes have no teams left to stop.
stop_teams(Name, Teams) :-
    delete_team(Name),
    findall(Rank, ( member(Rank-_, Teams), \+ this_rank(Rank) ), Others),
    (   Others == []
    ->  true
    ;   forget_setup(_, team(Name)),
        catch(on_ranks(Others, stop_team(Name), _), prolog_mr(lost(_)), true)
    ).

stop_team(Name, true) :-
    delete_team(Name).

%!  communicator(?Name:atom, -Teams:list(pair), -Turn) is nondet.
%!  existing(+Name:atom, -Teams:list(pair), -Turn) is det.
%
%   @error existence_error(communicator, Name)

communicator(Name, Teams, Turn) :-
    registered(Name, Teams, Turn, _).

existing(Name, Teams, Turn) :-
    (   Name == default,
        \+ registered(default, _, _, _)
    ->  with_mutex(prolog_mr_communicators,
                   (   registered(default, _, _, _)
                   ->  true
                   ;   create_new(default, auto, [])
                   ))
    ;   true
    ),
    registered_as(Name, Teams, Turn).

registered_as(Name, Teams, Turn) :-
    must_be(atom, Name),
    (   registered(Name, Teams0, Turn0, _)
    ->  Teams = Teams0,
        Turn = Turn0
    ;   existence_error(communicator, Name)
    ).

%!  tally(+Name:atom, +Rank:nonneg, +Counter:atom, +Amount:integer) is det.

tally(Name, Rank, Counter, Amount) :-
    (   registered(Name, _, _, Counters)
    ->  with_mutex(prolog_mr_tally, add(Counters, Rank-Counter, Amount))
    ;   true
    ).

add(Counters, Key, Amount) :-
    count(Counters, Key, Old),
    New is Old + Amount,
    trie_update(Counters, Key, New).

count(Counters, Key, Count) :-
    (   trie_lookup(Counters, Key, Count0)
    ->  Count = Count0
    ;   Count = 0
    ).

%!  property(?Name:atom, ?Property) is nondet.
%
%   Jobs that start on another rank run in place, so there any communicator
%   is one worker.

property(Name, Property) :-
    this_rank(Me),
    Me > 0,
    !,
    atom(Name),
    member(Property, [teams([Me-1]), workers(1)]).
property(Name, Property) :-
    (   var(Name)
    ->  true
    ;   existing(Name, _, _)
    ),
    (   atom(Name),
        nonvar(Property),
        functor(Property, _, 1)
    ->  once(registered_property(Name, Property))
    ;   registered_property(Name, Property)
    ).

registered_property(Name, Property) :-
    registered(Name, Teams, _, Counters),
    property(Property, Name, Teams, Counters).

property(teams(Teams), _, Teams, _).
property(workers(Total), _, Teams, _) :-
    foldl(add_workers, Teams, 0, Total).
property(data_files(Files), Name, _, _) :-
    files(Name, Files).
property(sockets(Rank, Sockets), Name, _, _) :-
    sockets(Name, Rank, Sockets).
property(items(Rank, Count), _, Teams, Counters) :-
    team_count(Teams, Counters, Rank-items, Count).
property(busy_time(Rank, Seconds), _, Teams, Counters) :-
    team_count(Teams, Counters, Rank-busy, Microseconds),
    Seconds is Microseconds / 1.0e6.
property(steals(Rank, Count), _, Teams, Counters) :-
    team_count(Teams, Counters, Rank-steals, Count).

add_workers(_-Workers, Total0, Total) :-
    Total is Total0 + Workers.

team_count(Teams, Counters, Rank-Counter, Count) :-
    member(Rank-_, Teams),
    count(Counters, Rank-Counter, Count).
