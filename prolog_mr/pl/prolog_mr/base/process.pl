:- module(prolog_mr_process,
          [ this_rank/1,                % -Rank
            process_count/1,            % -Count
            this_host/1,                % -Host
            several_hosts/0,
            restartable/0,
            set_process/4,              % +Rank, +Count, +Host, +Restartable
            next_id/1                   % -Id
          ]).
:- use_module(swi, []).

/** <module> This process's place among the others
*/

:- dynamic process/4.

process(0, 1, 0-1, false).

% SWI-Prolog 9.2.9 gives a new thread a max_integer_size of 0, which refuses big integers.
:- thread_initialization(( current_prolog_flag(max_integer_size, 0)
                         ->  set_prolog_flag(max_integer_size, infinite)
                         ;   true
                         )).

%!  this_rank(-Rank:nonneg) is det.
%!  process_count(-Count:positive_integer) is det.
%!  this_host(-Host:pair) is det.
%
%   Host is `IndexOnHost-RanksOnHost`, as in placement.pl.

this_rank(Rank) :- once(process(Rank0, _, _, _)), Rank = Rank0.
process_count(Count) :- once(process(_, Count0, _, _)), Count = Count0.
this_host(Host) :- once(process(_, _, Host, _)).

%!  several_hosts is semidet.

several_hosts :-
    process_count(Count),
    this_host(_-Neighbours),
    is_list(Neighbours),
    \+ length(Neighbours, Count).

%!  restartable is semidet.
%
%   We started the other processes, and can do so again.

restartable :-
    once(process(_, _, _, Restartable)),
    Restartable == true.

%!  set_process(+Rank, +Count, +Host:pair, +Restartable:boolean) is det.

set_process(Rank, Count, Host, Restartable) :-
    asserta(process(Rank, Count, Host, Restartable), New),
    forall(( clause(process(_, _, _, _), true, Old), Old \== New ), erase(Old)).

%!  next_id(-Id:positive_integer) is det.
%
%   Id is a new number for a job or a call.

next_id(Id) :-
    flag('$prolog_mr_id', Last, Last + 1),
    Id is Last + 1.
