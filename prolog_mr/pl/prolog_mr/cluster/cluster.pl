:- module(prolog_mr_cluster,
          [ join_cluster/2,             % +Processes, +Hosts
            leave_cluster/0
          ]).
:- use_module(library(lists), [member/2]).
:- use_module(data_files, [forget_remote_files/0]).
:- use_module(setup_log, [forget_setup/2]).
:- use_module(link, [node/2]).
:- use_module('../base/process').
:- use_module(shipping, [forget_shipped/0]).

/** <module> Joining and leaving the other processes
*/

% A hook that is added at run time comes before that of the companion, which this one needs.
:- initialization(at_halt(( process_count(1) -> true ; stop_processes ))).

%!  join_cluster(+Processes, +Hosts:list(text)) is det.
%
%   Processes is a count, `auto`, or `launched` under an outside launcher.
%   There the other ranks serve until rank 0 leaves, and never return.

join_cluster(Processes, Hosts) :-
    findall(Name, ( member(Host, Hosts), text_to_string(Host, Name) ), Names),
    (   Processes == launched
    ->  node(join(), Outcome)
    ;   Processes == auto
    ->  node(launch(@(none), Names), Outcome)
    ;   node(launch(Processes, Names), Outcome)
    ),
    (   string(Outcome)
    ->  throw(error(cannot_start_processes(Outcome), _))
    ;   this_rank(0)
    ->  true
    ;   node(serve(), _),
        halt(0)
    ).

%!  leave_cluster is det.

leave_cluster :-
    stop_processes,
    set_process(0, 1, 0-1, false),
    forget_setup(_, _),
    forget_shipped,
    forget_remote_files.

% A job that is still running must not take this for a loss to recover from.
stop_processes :-
    this_rank(Rank),
    process_count(Count),
    this_host(Host),
    set_process(Rank, Count, Host, false),
    node(stop(), _).
