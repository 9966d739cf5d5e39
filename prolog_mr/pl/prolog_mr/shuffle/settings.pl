:- module(prolog_mr_shuffle_settings,
          [ new_shuffle/3,              % +Teams, +Options, -Shuffle
            shuffle_id/2,               % +Shuffle, -Id
            shuffle_combiner/2,         % +Shuffle, -Combiner
            shuffle_partitioner/2,      % +Shuffle, -Partitioner
            shuffle_hosts/2,            % +Shuffle, -Ranks
            shuffle_reducers/2,         % +Shuffle, -Count
            shuffle_reducer_rank/3,     % +Shuffle, ?Index, -Rank
            shuffle_crosses/1,          % +Shuffle
            shuffle_capacity/2,         % +Shuffle, -Pairs
            shuffle_buffer_bytes/2,     % +Shuffle, -Bytes
            shuffle_store_bytes/2       % +Shuffle, -Bytes
          ]).
:- use_module(library(error), [domain_error/2, must_be/2]).
:- use_module(library(lists), [member/2, nth0/3]).
:- use_module(library(option), [option/2, option/3]).
:- use_module('../job/job', [this_rank/1]).

/** <module> A shuffle's options, checked once and turned into one term

The term is the same in every process, and travels with each task and batch that belongs to it.
*/

%!  new_shuffle(+Teams:list(pair), +Options, -Shuffle) is det.
%
%   Teams are the `Rank-Workers` that take part. See with_shuffle/4 for Options.

new_shuffle(Teams, Options,
            shuffle(Id, Combiner, Partitioner, Hosts, Reducers, Capacity, Buffer, Store)) :-
    new_id(Id),
    option(combiner(Combiner), Options, none),
    partitioner(Options, Partitioner),
    findall(Rank, member(Rank-_, Teams), Hosts),
    reducer_ranks(Options, Teams, Ranks),
    compound_name_arguments(Reducers, ranks, Ranks),
    default_threshold(Hosts, Default),
    option(threshold(Threshold), Options, Default),
    must_be(positive_integer, Threshold),
    length(Ranks, Count),
    Capacity is Threshold * Count,
    sort(2, @>=, Teams, [_-Workers|_]),
    memory_shares(Options, Workers, Buffer, Store).

% Sending early overlaps the network with the map. Within one process it only repeats the keys.
default_threshold([_], Threshold) => Threshold is 1 << 32.
default_threshold(_, Threshold) => Threshold = 250_000.

% The core leaves global variables with this prefix alone, and a buffer is kept in one named Id.
new_id(Id) :-
    this_rank(Rank),
    flag(prolog_mr_shuffle, Number, Number + 1),
    atomic_list_concat([prolog_mr_shuffle, Rank, Number], '_', Id).

partitioner(Options, Partitioner) :-
    (   option(partitioner(Goal), Options)
    ->  strip_module(Goal, _, Plain),
        must_be(callable, Plain),
        Partitioner = goal(Goal)
    ;   Partitioner = hash
    ).

reducer_ranks(Options, Teams, Ranks), option(reducers(Given), Options), is_list(Given) =>
    must_be(list(nonneg), Given),
    (   Given == []
    ->  domain_error(non_empty_list, Given)
    ;   member(Rank, Given),
        \+ memberchk(Rank-_, Teams)
    ->  throw(error(existence_error(rank, Rank),
                    context(_, 'a reducer must be on a rank of the communicator')))
    ;   Ranks = Given
    ).
reducer_ranks(Options, Teams, Ranks) =>
    findall(Nth-Rank, ( member(Rank-Workers, Teams), between(1, Workers, Nth) ), Pairs),
    keysort(Pairs, InTurn),
    compound_name_arguments(Seats, seats, InTurn),
    length(InTurn, Total),
    option(reducers(Count), Options, Total),
    must_be(positive_integer, Count),
    findall(Rank,
            ( between(1, Count, Nth), Seat is (Nth - 1) mod Total + 1, arg(Seat, Seats, _-Rank) ),
            Ranks).

% Half of the limit holds stored runs. The other half is for the workers' stacks, which grow to a
% few times their buffers between garbage collections.
memory_shares(Options, Workers, Buffer, Store) :-
    Default is Workers * (256 << 20),
    option(memory_limit(Given), Options, Default),
    size_bytes(Given, Limit),
    current_prolog_flag(stack_limit, Stack),
    Buffer is min(Stack // 16, max(2 << 20, Limit // (6 * Workers))),
    Store is Limit // 2.

size_bytes(Size, Bytes), ( atom(Size) ; string(Size) ) =>
    (   string_upper(Size, Upper),
        nth0(Power, ["", "K", "M", "G", "T"], Prefix),
        member(Unit, ["B", "IB", ""]),
        string_concat(Prefix, Unit, Suffix),
        string_concat(Digits, Suffix, Upper),
        split_string(Digits, "", " ", [Text]),
        number_string(Number, Text),
        Number > 0
    ->  Bytes is ceiling(Number * 1024 ** Power)
    ;   domain_error(memory_size, Size)
    ).
size_bytes(Size, Bytes) =>
    must_be(positive_integer, Size),
    Bytes = Size.

%!  shuffle_id(+Shuffle, -Id:atom) is det.
%!  shuffle_combiner(+Shuffle, -Combiner) is det.
%!  shuffle_partitioner(+Shuffle, -Partitioner) is det.
%!  shuffle_hosts(+Shuffle, -Ranks:list(nonneg)) is det.
%!  shuffle_capacity(+Shuffle, -Pairs:positive_integer) is det.
%!  shuffle_buffer_bytes(+Shuffle, -Bytes:positive_integer) is det.
%!  shuffle_store_bytes(+Shuffle, -Bytes:nonneg) is det.
%
%   Partitioner is `hash` or `goal(Goal)`. A worker's buffers hold at most Pairs and about
%   `buffer_bytes`; a process keeps `store_bytes` of runs in memory.

shuffle_id(Shuffle, Id) :- arg(1, Shuffle, Id).
shuffle_combiner(Shuffle, Combiner) :- arg(2, Shuffle, Combiner).
shuffle_partitioner(Shuffle, Partitioner) :- arg(3, Shuffle, Partitioner).
shuffle_hosts(Shuffle, Ranks) :- arg(4, Shuffle, Ranks).
shuffle_capacity(Shuffle, Pairs) :- arg(6, Shuffle, Pairs).
shuffle_buffer_bytes(Shuffle, Bytes) :- arg(7, Shuffle, Bytes).
shuffle_store_bytes(Shuffle, Bytes) :- arg(8, Shuffle, Bytes).

%!  shuffle_reducers(+Shuffle, -Count:positive_integer) is det.

shuffle_reducers(Shuffle, Count) :-
    arg(5, Shuffle, Reducers),
    functor(Reducers, _, Count).

%!  shuffle_reducer_rank(+Shuffle, ?Index:nonneg, -Rank:nonneg) is nondet.

shuffle_reducer_rank(Shuffle, Index, Rank) :-
    arg(5, Shuffle, Reducers),
    (   integer(Index)
    ->  succ(Index, Nth),
        arg(Nth, Reducers, Rank)
    ;   arg(Nth, Reducers, Rank),
        succ(Index, Nth)
    ).

%!  shuffle_crosses(+Shuffle) is semidet.
%
%   True when pairs may go from one process to another.

shuffle_crosses(Shuffle) :-
    shuffle_hosts(Shuffle, [_, _|_]).
