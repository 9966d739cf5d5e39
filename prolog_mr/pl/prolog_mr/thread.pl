:- module(prolog_mr_thread,
          [ concurrent_maplist/2,       % :Goal, ?List
            concurrent_maplist/3,       % :Goal, ?List1, ?List2
            concurrent_maplist/4,       % :Goal, ?List1, ?List2, ?List3
            concurrent_forall/2,        % :Generate, :Test
            concurrent_forall/3,        % :Generate, :Test, +Options
            concurrent_and/2,           % :Generate, :Test
            concurrent_and/3            % :Generate, :Test, +Options
          ]).
:- use_module('../prolog_mr', []).
:- reexport(library(thread),
            except([ concurrent_maplist/2, concurrent_maplist/3, concurrent_maplist/4,
                     concurrent_forall/2, concurrent_forall/3, concurrent_and/2, concurrent_and/3
                   ])).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module(library(option), [option/2]).
:- use_module(cluster/communicator, [property/2]).
:- use_module(job/data, [whole_list/1]).
:- use_module(job/map, [map/5]).
:- use_module(search/harvest, [harvest/5]).
:- use_module(search/queries, [search_forall/3]).
:- use_module(search/trial, [new_search/3, obstacle/2, quickly/3]).
:- autoload('search/frontier', [search_value/5]).

:- meta_predicate
    concurrent_maplist(1, ?),
    concurrent_maplist(2, ?, ?),
    concurrent_maplist(3, ?, ?, ?),
    concurrent_forall(0, 0),
    concurrent_forall(0, 0, +),
    concurrent_and(0, 0),
    concurrent_and(0, 0, +),
    mapped(2, +, -),
    holds(1, ?, -),
    on_pair(3, +, -),
    on_copy(0, ?, ?, +, -).

/** <module> library(thread) on the workers of prolog_mr

Load this in place of library(thread). Pure goals run on the default communicator, in chunks and in
every process. A goal with side effects may count on threads of its own that share the caller's
process, so library(thread) runs it, as it does concurrent/3 and first_solution/3.
*/

%!  concurrent_maplist(:Goal, ?List) is semidet.
%!  concurrent_maplist(:Goal, ?List1, ?List2) is semidet.
%!  concurrent_maplist(:Goal, ?List1, ?List2, ?List3) is semidet.
%
%   As maplist/2,3,4, with each call made once, on a copy that is then unified with the original.

concurrent_maplist(Goal, List), for_workers(Goal, 1, List, List) =>
    (   ground(Goal-List)
    ->  mapped(holds(Goal), List, _)
    ;   on_copies(call(Goal, A), A, List)
    ).
concurrent_maplist(Goal, List) =>
    thread:concurrent_maplist(Goal, List).

concurrent_maplist(Goal, List1, List2), for_workers(Goal, 2, List1, List1-List2) =>
    (   var(List2),
        ground(Goal-List1)
    ->  mapped(Goal, List1, List2)
    ;   pairs(List1, List2, Rows),
        on_copies(call(Goal, A, B), A-B, Rows)
    ).
concurrent_maplist(Goal, List1, List2) =>
    thread:concurrent_maplist(Goal, List1, List2).

concurrent_maplist(Goal, List1, List2, List3), for_workers(Goal, 3, List1, List1-List2-List3) =>
    pairs(List1, List2, Pairs),
    (   var(List3),
        ground(Goal-Pairs)
    ->  mapped(on_pair(Goal), Pairs, List3)
    ;   pairs(Pairs, List3, Rows),
        on_copies(call(Goal, A, B, C), A-B-C, Rows)
    ).
concurrent_maplist(Goal, List1, List2, List3) =>
    thread:concurrent_maplist(Goal, List1, List2, List3).

for_workers(Goal, Arity, First, Lists) :-
    whole_list(First),
    length(Arguments, Arity),
    Call =.. [call, Goal|Arguments],
    \+ obstacle(( Call, _ = Lists ), _).

pairs([], [], []).
pairs([A|As], [B|Bs], [A-B|Pairs]) :-
    pairs(As, Bs, Pairs).

% Row stands for the elements in Call.
on_copies(Call, Row, Rows) :-
    arg(1, Call, Goal),
    term_variables(Goal, Shared),
    mapped(on_copy(Call, Shared, Row), Rows, Copies),
    maplist(adopt(Shared), Rows, Copies).

adopt(Shared, Row, Shared-Row).

:- public holds/3, on_pair/3, on_copy/5.

holds(Goal, Element, true) :-
    call(Goal, Element).

on_pair(Goal, A-B, C) :-
    call(Goal, A, B, C).

on_copy(Call, Shared, Row, Given, Copy) :-
    copy_term(f(Call, Shared, Row, Given), f(Own, OwnShared, OwnRow, OwnGiven)),
    OwnRow = OwnGiven,
    call(Own),
    Copy = OwnShared-OwnRow.

mapped(Map, Items, Values) :-
    quickly(0.001, each_once(Items, Map, Mapped), InTime),
    (   InTime == true
    ->  true
    ;   catch(map(Map, none, Items, [], Mapped), error(map_failed(_, _), _), fail)
    ),
    Values = Mapped.

each_once([], _, []).
each_once([Item|Items], Map, [Value|Values]) :-
    call(Map, Item, Value),
    !,
    each_once(Items, Map, Values).

%!  concurrent_forall(:Generate, :Test) is semidet.
%!  concurrent_forall(:Generate, :Test, +Options:list) is semidet.
%!  concurrent_and(:Generate, :Test) is nondet.
%!  concurrent_and(:Generate, :Test, +Options:list) is nondet.
%
%   As forall/2, and as `(Generate, Test)`. The option threads(Count) limits how many run at once.

concurrent_forall(Generate, Test) :-
    concurrent_forall(Generate, Test, []).

concurrent_forall(Generate, Test, Options) :-
    (   may_split((Generate, Test), Options)
    ->  search_forall(Generate, Test, [])
    ;   thread:concurrent_forall(Generate, Test, Options)
    ).

concurrent_and(Generate, Test) :-
    concurrent_and(Generate, Test, []).

concurrent_and(Generate, Test, Options) :-
    Goal = ( call(Generate), call(Test) ),
    (   may_split(Goal, Options)
    ->  term_variables(Goal, Variables),
        solutions(Variables, Goal, Some),
        member(Variables, Some)
    ;   thread:concurrent_and(Generate, Test, Options)
    ).

may_split(Goal, Options) :-
    \+ obstacle(Goal, _),
    (   option(threads(Threads), Options)
    ->  property(default, workers(Workers)),
        Threads >= Workers
    ;   true
    ).

% The workers rest, and the communicator is free, while the caller has a solution.
solutions(Template, Goal, Some) :-
    quickly(0.001, harvest(all, Template, Goal, inf, Events), InTime),
    (   InTime == true
    ->  member(Event, Events),
        (   Event = error(Error)
        ->  throw(Error)
        ;   Event = value(Some)
        )
    ;   new_search(Goal, [], Search),
        search_value(Search, all, Template, Goal, Some)
    ).
