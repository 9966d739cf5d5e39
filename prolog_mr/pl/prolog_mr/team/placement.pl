:- module(prolog_mr_placement,
          [ auto_workers/3,             % +RanksOnHost, +IndexOnHost, -Workers
            place_worker/4,             % +Index, +Workers, +IndexOnHost-RanksOnHost, -Socket
            interleaved/1,              % :Goal
            allowed_cpus/1,             % -Cpus
            host_sockets/1,             % -Sockets
            cpu_quota/1,                % -Cpus
            core_count/2                % +Cpus, -Cores
          ]).
:- autoload('../base/python', [python_call/2, python_is_host/0]).

:- meta_predicate interleaved(0).

/** <module> How many workers a process gets, and where they run

The layout comes from Linux's /proc and /sys. A _socket_ is a memory node with the CPUs next to
it, and only the CPUs in this process's affinity mask count. The environment variable
`PROLOG_MR_FSROOT` names a directory to read in place of `/`, so that any host can be described.

RanksOnHost is either the number of processes on this host, which are then taken to share one
affinity mask, or the list of their allowed_cpus/1. IndexOnHost counts from 0.

Every first job loads this file, so on a one-socket host it calls built-in predicates only.
*/

%!  auto_workers(+RanksOnHost, +IndexOnHost:nonneg, -Workers:positive_integer) is det.
%
%   Workers is this process's share of the CPUs and of the CPU quota, and at least one.

auto_workers(Ranks, Index, Workers) :-
    allowed_cpus(Cpus),
    cpu_share(Cpus, Ranks, Index, From, To),
    (   cpu_quota(Quota)
    ->  rank_count(Ranks, Count),
        Whole is floor(Quota),
        even_share(Whole, Count, Index, QuotaFrom, QuotaTo),
        Workers is max(1, min(To - From, QuotaTo - QuotaFrom))
    ;   Workers is max(1, To - From)
    ).

rank_count(Ranks, Count), integer(Ranks) => Count = Ranks.
rank_count(Masks, Count) => length(Masks, Count).

%   cpu_share(+Cpus, +RanksOnHost, +Index, -From, -To)
%
%   Positions From..To-1 of Cpus are ours, once the ranks that may run on them have their share.

cpu_share(Cpus, Ranks, Index, From, To), integer(Ranks) =>
    length(Cpus, Count),
    even_share(Count, Ranks, Index, From, To).
cpu_share(Cpus, Masks, Index, From, To) =>
    findall(Rival, ( element(Masks, 0, Rival, Mask), common_cpus(Mask, Cpus, [_|_]) ), Rivals),
    length(Rivals, Ranks),
    (   element(Rivals, 0, Place, Index)
    ->  cpu_share(Cpus, Ranks, Place, From, To)
    ;   cpu_share(Cpus, 1, 0, From, To)
    ).

even_share(Total, Shares, Index, From, To) :-
    From is Total * Index // Shares,
    To is Total * (Index + 1) // Shares.

%!  place_worker(+Index:nonneg, +Workers, +Host:pair, -Socket:nonneg) is det.
%
%   Bind the calling thread, worker Index of a team of Workers, to a socket within this process's
%   share of the host, and have its stacks and buffers allocated there. Host is
%   `IndexOnHost-RanksOnHost`. With one socket nothing is bound.

place_worker(Index, Workers, RankIndex-Ranks, Socket) :-
    host_sockets(Sockets),
    (   Sockets = [Socket-_]
    ->  true
    ;   findall(Cpu, ( element(Sockets, _-Cpus), element(Cpus, Cpu) ), BySocket),
        cpu_share(BySocket, Ranks, RankIndex, From, To),
        Position is From + (To - From) * (Index mod Workers) // Workers,
        once(element(BySocket, 0, Position, Home)),
        once(( element(Sockets, Socket-Near), memberchk(Home, Near) )),
        bind_thread(Near),
        ignore(memory_policy(keep_local()))
    ).

% Placement only buys speed, so a worker that the system will not move runs where it is.
bind_thread(Cpus) :-
    thread_self(Me),
    catch(thread_affinity(Me, _, Cpus), error(_, _), true).

%!  interleaved(:Goal) is semidet.
%
%   Call Goal once, spreading the memory that it allocates over all sockets. This is for loading
%   data that every worker reads. A policy that the user chose, as with `numactl`, is kept.

interleaved(Goal) :-
    host_sockets(Sockets),
    (   Sockets = [_, _|_],
        findall(Socket, element(Sockets, Socket-_), Nodes),
        memory_policy(interleave(Nodes))
    ->  call_cleanup(once(Goal), ignore(memory_policy(keep_local())))
    ;   once(Goal)
    ).

% Prolog has no call for set_mempolicy(2), and only the thread itself can make it. Without Python
% in this process, pages stay where they are first touched.
memory_policy(Change) :-
    python_is_host,
    python_call('prolog_mr.cluster.linux':Change, @(true)).

%!  allowed_cpus(-Cpus:list(nonneg)) is det.
%
%   Cpus is the affinity mask of this process, in ascending order.

allowed_cpus(Cpus) :-
    system_lines('/proc/self/status', Lines),
    element(Lines, Line),
    string_concat("Cpus_allowed_list:", Text, Line),
    !,
    cpu_list(Text, Allowed),
    (   system_lines('/sys/devices/system/cpu/online', [OnlineText])
    ->  cpu_list(OnlineText, Online),
        common_cpus(Allowed, Online, Cpus)
    ;   Cpus = Allowed
    ).
allowed_cpus(Cpus) :-
    current_prolog_flag(cpu_count, Count),
    Last is Count - 1,
    findall(Cpu, between(0, Last, Cpu), Cpus).

%!  host_sockets(-Sockets:list(pair)) is det.
%
%   Sockets has a pair `Socket-Cpus` for each socket on which this process may run.

host_sockets(Sockets) :-
    allowed_cpus(Allowed),
    findall(Socket-Cpus, socket_cpus(Allowed, Socket, Cpus), Found),
    (   Found == []
    ->  Sockets = [0-Allowed]
    ;   Sockets = Found
    ).

socket_cpus(Allowed, Socket, Cpus) :-
    system_lines('/sys/devices/system/node/online', [Online]),
    cpu_list(Online, Nodes),
    element(Nodes, Socket),
    format(atom(File), '/sys/devices/system/node/node~d/cpulist', [Socket]),
    system_lines(File, [Text]),
    cpu_list(Text, Near),
    common_cpus(Near, Allowed, Cpus),
    Cpus \== [].

%!  core_count(+Cpus:list(nonneg), -Cores:nonneg) is det.
%
%   Cpus are hardware threads of this many physical cores.

core_count(Cpus, Cores) :-
    findall(Core, ( element(Cpus, Cpu), cpu_core(Cpu, Core) ), All),
    sort(All, Distinct),
    length(Distinct, Cores).

cpu_core(Cpu, Core) :-
    format(atom(File), '/sys/devices/system/cpu/cpu~d/topology/thread_siblings_list', [Cpu]),
    (   system_lines(File, [Siblings])
    ->  Core = Siblings
    ;   Core = Cpu
    ).

%!  cpu_quota(-Cpus:number) is semidet.
%
%   Cpus is the tightest CPU quota on this process's control group and those above it, in version
%   1 or 2 of cgroups. Fails if there is none.

cpu_quota(Cpus) :-
    findall(Quota, ( cgroup_directory(Directory), directory_quota(Directory, Quota) ), Quotas),
    msort(Quotas, [Cpus|_]).

% A container mounts its own group at the top, so some of these directories may not exist.
cgroup_directory(Directory) :-
    system_lines('/proc/self/cgroup', Lines),
    element(Lines, Line),
    split_string(Line, ":", "", [_, Controllers, Path|_]),
    (   Controllers == ""
    ->  true
    ;   split_string(Controllers, ",", "", Names),
        memberchk("cpu", Names)
    ),
    string_concat(Path, "/", Slashed),
    sub_string(Slashed, Length, _, _, "/"),
    sub_string(Slashed, 0, Length, _, Ancestor),
    atomic_list_concat(['/sys/fs/cgroup/', Controllers, Ancestor], Directory).

directory_quota(Directory, Quota) :-
    (   cgroup_numbers(Directory, '/cpu.max', [Time, Period])
    ->  true
    ;   cgroup_numbers(Directory, '/cpu.cfs_quota_us', [Time]),
        cgroup_numbers(Directory, '/cpu.cfs_period_us', [Period])
    ),
    Time > 0,
    Quota is Time / Period.

cgroup_numbers(Directory, Name, Numbers) :-
    atom_concat(Directory, Name, File),
    system_lines(File, [Line]),
    split_string(Line, " ", "", Words),
    findall(Number, ( element(Words, Word), number_string(Number, Word) ), Numbers).

%   system_lines(+Path, -Lines) is semidet.
%
%   The lines of a file of the operating system. Fails if this system does not show it.

system_lines(Path, Lines) :-
    (   getenv('PROLOG_MR_FSROOT', Root)
    ->  atom_concat(Root, Path, File)
    ;   File = Path
    ),
    access_file(File, read),
    setup_call_cleanup(open(File, read, In, [encoding(octet)]),
                       read_string(In, _, Text),
                       close(In)),
    split_string(Text, "\n", " \t\n", Lines).

%   cpu_list(+Text, -Numbers): the kernel's list format, such as "0-3,8".

cpu_list(Text, Numbers) :-
    split_string(Text, ",", " \t", Ranges),
    findall(Number, ( element(Ranges, Range), range_member(Range, Number) ), Numbers).

range_member(Range, Number) :-
    split_string(Range, "-", "", Ends),
    (   Ends = [First, Last]
    ->  number_string(Low, First),
        number_string(High, Last),
        between(Low, High, Number)
    ;   number_string(Number, Range)
    ).

common_cpus(Cpus, Others, Common) :-
    findall(Cpu, ( element(Cpus, Cpu), memberchk(Cpu, Others) ), Common).

element(List, Element) :-
    element(List, 0, _, Element).

element([Element|_], Index, Index, Element).
element([_|Rest], Index0, Index, Element) :-
    Index1 is Index0 + 1,
    element(Rest, Index1, Index, Element).
