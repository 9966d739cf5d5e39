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
:- use_module(library(apply), [maplist/2, maplist/3, maplist/4, maplist/5]).
:- use_module(library(lists), [member/2, same_length/2]).
:- use_module(library(option), [option/2]).
:- use_module(cluster/communicator, [property/2]).
:- use_module(job/data, [whole_list/1]).
:- use_module(job/map, [map/5]).
:- use_module(search/harvest, [harvest/5, solution_list/2]).
:- use_module(search/queries, [search_forall/3]).
:- use_module(search/trial, [new_search/3, obstacle/2, quickly/3]).
:- autoload('search/frontier', [search_value/5]).
:- set_prolog_flag(optimise, true).

:- meta_predicate
    concurrent_maplist(1, ?),
    concurrent_maplist(2, ?, ?),
    concurrent_maplist(3, ?, ?, ?),
    concurrent_forall(0, 0),
    concurrent_forall(0, 0, +),
    concurrent_and(0, 0),
    concurrent_and(0, 0, +),
    mapped(2, +, +, -),
    holds(1, ?, -),
    on_pair(3, +, -).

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

concurrent_maplist(Goal, List) :-
    maplist_of(Goal, List, [], [List]).

concurrent_maplist(Goal, List1, List2) :-
    maplist_of(Goal, List1, [List2], [List1, List2]).

concurrent_maplist(Goal, List1, List2, List3) :-
    maplist_of(Goal, List1-List2, [List3], [List1, List2, List3]).

% In the usual case Inputs are ground and Outputs unbound, so that only values have to come back.
maplist_of(Goal, Inputs, Outputs, Lists) :-
    Lists = [First|_],
    same_length(Lists, Elements),
    Call =.. [call, Goal|Elements],
    (   whole_list(First),
        \+ obstacle(Call, _),
        (   ground(Goal-Inputs),
            maplist(var, Outputs),
            term_attvars(Outputs, [])
        ->  Usual = true
        ;   \+ obstacle(_ = Lists, _)
        )
    ->  Columns =.. [columns|Lists],
        (   Usual == true
        ->  map_ground(Columns, Goal, 0)
        ;   map_copies(Columns, Goal)
        )
    ;   Theirs =.. [concurrent_maplist, Goal|Lists],
        call(thread:Theirs)
    ).

% The caller goes on by itself while a call takes under a microsecond, as sending it would. It
% may save up some time, so that a garbage collection does not count as a slow call.
map_ground(Columns, Goal, Saved) :-
    Allowed is Saved + 0.002,
    statistics(cputime, Before),
    quickly(Allowed, call_some(2000, Columns, Goal, Rest), InTime),
    statistics(cputime, After),
    (   InTime == false
    ->  spread(Columns, Goal)
    ;   arg(1, Rest, [])
    ->  rows(Rest, [])
    ;   Left is max(0, min(0.02, Allowed - (After - Before))),
        map_ground(Rest, Goal, Left)
    ).

call_some(Count, columns(As), Goal, Rest) => calls(As, Count, Goal, Rest).
call_some(Count, columns(As, Bs), Goal, Rest) => calls(As, Bs, Count, Goal, Rest).
call_some(Count, columns(As, Bs, Cs), Goal, Rest) => calls(As, Bs, Cs, Count, Goal, Rest).

calls([A|As], Count, Goal, Rest), Count > 0 =>
    call(Goal, A),
    !,
    Left is Count - 1,
    calls(As, Left, Goal, Rest).
calls(As, _, _, Rest) =>
    Rest = columns(As).

calls([A|As], Out, Count, Goal, Rest), Count > 0 =>
    Out = [B|Bs],
    call(Goal, A, B),
    !,
    Left is Count - 1,
    calls(As, Bs, Left, Goal, Rest).
calls(As, Bs, _, _, Rest) =>
    Rest = columns(As, Bs).

calls([A|As], [B|Bs], Out, Count, Goal, Rest), Count > 0 =>
    Out = [C|Cs],
    call(Goal, A, B, C),
    !,
    Left is Count - 1,
    calls(As, Bs, Cs, Left, Goal, Rest).
calls(As, Bs, Cs, Count, _, Rest) =>
    ( As == [] ; Count =:= 0 ),
    !,
    Rest = columns(As, Bs, Cs).

spread(columns(As), Goal) =>
    mapped(holds(Goal), [], As, _).
spread(columns(As, Bs), Goal) =>
    mapped(Goal, [], As, Bs).
spread(columns(As, Bs, Cs), Goal) =>
    rows(columns(As, Bs), Pairs),
    mapped(on_pair(Goal), [], Pairs, Cs).

map_copies(Columns, Goal) :-
    rows(Columns, Rows),
    term_variables(Goal, Shared),
    quickly(0.001, maplist(on_copy(Goal, Shared), Rows, Copies), InTime),
    (   InTime == true
    ->  true
    ;   functor(Columns, _, Arity),
        mapped(on_copy(Goal, Shared), [needs([closure(Goal, Arity)])], Rows, Copies)
    ),
    maplist(adopt(Shared), Rows, Copies).

adopt(Shared, Row, Shared-Row).

% A row has one element of each column.
rows(columns(As), Rows) => maplist(row, As, Rows).
rows(columns(As, Bs), Rows) => maplist(row, As, Bs, Rows).
rows(columns(As, Bs, Cs), Rows) => maplist(row, As, Bs, Cs, Rows).

row(A, [A]).
row(A, B, [A, B]).
row(A, B, C, [A, B, C]).

mapped(Map, Options, Items, Values) :-
    catch(map(Map, none, Items, Options, Values), error(map_failed(_, _), _), fail).

:- public holds/3, on_pair/3, on_copy/4.

holds(Goal, A, true) :-
    call(Goal, A).

on_pair(Goal, [A, B], C) :-
    call(Goal, A, B, C).

on_copy(Goal, Shared, Row, OwnShared-OwnRow) :-
    copy_term(Goal-Shared-Row, Own-OwnShared-OwnRow),
    apply(Own, OwnRow),
    !.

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
        search_value(Search, all, Template, Goal, Value),
        solution_list(Value, Some)
    ).
