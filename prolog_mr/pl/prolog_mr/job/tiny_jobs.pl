:- module(prolog_mr_tiny_jobs,
          [ tiny_values/4,              % +Map, +Data, +Options, -Values
            note_duration/4             % +Map, +Reach, +Items, +Seconds
          ]).
:- use_module('../cluster/communicator', [communicator/3, tally/4]).
:- use_module('../program/reach', [reach_current/1, reach_has/2, reachable/2]).
:- autoload(library(lists), [numlist/3]).
:- use_module('../base/process', [next_id/1]).
:- use_module('../base/swi', [proper_length/2]).
:- use_module('../cluster/recovery', [epoch/1]).
:- use_module('../program/environment', [capture_environment/2, install_environment/1]).
:- autoload('../cluster/errands', [errand/3]).
:- autoload('../cluster/shipping', [ship/4]).
:- set_prolog_flag(optimise, true).

/** <module> Jobs that are over before a worker could wake

If a map only computes on ground terms, nobody can tell which thread or
process ran it, or how often. So when its last job of this size took next to
no time, a caller that has a team tries it itself, and any other sends it as an
errand to the first rank that has one. At the first failure, error or delay the
try is dropped, and the job takes the usual way.
*/

:- dynamic
    tiny/5,                             % Name, Arity, Module, Reach, MostItems
    pure_here/4,                        % Name, Arity, Module, Reach
    sent/3.                             % Rank, Number, Environment

%!  tiny_values(+Map, +Data, +Options:list, -Values:list) is semidet.

tiny_values(Map, Data, Options, Values) :-
    closure_key(Map, Name, Arity, Module),
    tiny(Name, Arity, Module, Reach, Most),
    !,
    (   Options == []
    ->  Communicator = default
    ;   Options = [Option],
        ground(Option),
        Option = communicator(Communicator)
    ),
    communicator(Communicator, [Rank-_|_], _),
    strip_module(Data, _, Source),
    few_items(Source, Most, Count, Items),
    ground(Map-Items),
    reach_current(Reach),
    values_on(Rank, Reach, Map, Items, Microseconds-Values),
    !,
    tally(Communicator, Rank, items, Count),
    tally(Communicator, Rank, busy, Microseconds).

% A process that is being replaced may not have the program yet.
values_on(0, _, Map, Items, Answer) =>
    catch(timed_values(Map, Items, Answer), error(_, _), fail).
values_on(Rank, Reach, Map, Items, Answer) =>
    suits_errand(Reach),
    capture_environment(Reach, Environment),
    epoch(Epoch),
    catch(catch(ship(Reach, [Rank], job, []), prolog_mr(lost(_)), fail), error(_, _), fail),
    setting(Rank, Environment, Setting),
    (   errand(Rank, errand_values(Setting, Map, Items), Answer)
    ->  epoch(Epoch)
    ;   retractall(sent(Rank, _, _)),
        fail
    ).

% The environment is most of a small message, so one that has been sent goes by its number.
setting(Rank, Environment, Setting) :-
    (   sent(Rank, Number, Sent),
        Sent == Environment
    ->  Setting = same(Number)
    ;   next_id(Number),
        retractall(sent(Rank, _, _)),
        assertz(sent(Rank, Number, Environment)),
        Setting = new(Number, Environment)
    ).

take_setting(same(Number)) :-
    nb_current(prolog_mr_setting, Number).
take_setting(new(Number, Environment)) :-
    nb_delete(prolog_mr_setting),
    install_environment(Environment),
    nb_setval(prolog_mr_setting, Number).

% Nothing can interrupt an errand, hence the limit.
errand_values(Setting, Map, Items, Answer) :-
    is_pure_here(Map),
    take_setting(Setting),
    call_with_inference_limit(timed_values(Map, Items, Answer), 100_000, _),
    nonvar(Answer).

% A script may have given this rank other code than the caller's.
is_pure_here(Map) :-
    closure_key(Map, Name, Arity, Module),
    (   pure_here(Name, Arity, Module, Reach),
        reach_current(Reach)
    ->  true
    ;   retractall(pure_here(Name, Arity, Module, _)),
        reachable([closure(Map, 2)], Reach),
        suits_errand(Reach),
        assertz(pure_here(Name, Arity, Module, Reach))
    ).

% A catch-all would swallow the limit on inferences.
suits_errand(Reach) :-
    \+ ( reach_has(Reach, Trait), memberchk(Trait, [impure, tabled, catch_all]) ).

timed_values(Map, Items, Microseconds-Values) :-
    get_time(Start),
    Deadline is Start + 0.001,
    values(Items, Map, Deadline, Values),
    get_time(End),
    Microseconds is round((End - Start) * 1.0e6).

closure_key(Closure, Name, Arity, Module) :-
    strip_module(Closure, Module, Plain),
    callable(Plain),
    functor(Plain, Name, Arity, _).

few_items(range(Low, High), Most, Count, Items) =>
    integer(Low),
    integer(High),
    Count is High - Low + 1,
    Count =< Most,
    numlist(Low, High, Items).
few_items(range(Low, High, 1), Most, Count, Items) =>
    few_items(range(Low, High), Most, Count, Items).
few_items(List, Most, Count, Items) =>
    proper_length(List, Count),
    Count =< Most,
    Items = List.

values([], _, _, []).
values([Item|Items], Map, Deadline, [Value|Values]) :-
    call(Map, Item, Value),
    !,
    get_time(Now),
    Now < Deadline,
    values(Items, Map, Deadline, Values).

%!  note_duration(+Map, +Reach, +Items:nonneg, +Seconds:float) is det.
%
%   A job whose Reach is not `impure` kept its workers busy for Seconds.

note_duration(Map, Reach, Items, Seconds) :-
    closure_key(Map, Name, Arity, Module),
    retractall(tiny(Name, Arity, Module, _, _)),
    FullArity is Arity + 2,
    functor(Head, Name, FullArity),
    (   Seconds < 0.0003,
        \+ reach_has(Reach, tabled),
        \+ predicate_property(Module:Head, transparent)
    ->  Most is Items + Items // 2,
        assertz(tiny(Name, Arity, Module, Reach, Most))
    ;   true
    ).
