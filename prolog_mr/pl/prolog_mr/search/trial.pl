:- module(prolog_mr_trial,
          [ search/4,                   % :Goal, +Options, :InPlace, :Split
            obstacle/2,                 % :Goal, -Obstacle
            quickly/3,                  % +Seconds, :Goal, -InTime
            new_search/3,               % :Goal, +Options, -Search
            in_place/2                  % +Why, :Goal
          ]).
:- use_module(library(debug), [debugging/1]).
:- use_module(library(error), [must_be/2]).
:- use_module(library(lists), [member/2]).
:- use_module(library(option), [option/2, option/3]).
:- use_module('../base/options', [check_options/2]).
:- use_module('../base/process', [next_id/1]).
:- use_module('../base/progress', [with_progress/3]).
:- use_module('../base/swi', [term_cells/2]).
:- use_module('../job/reservation', [option_teams/2, with_communicator/3]).
:- use_module('../program/reach', [reach_current/1, reach_has/2, reachable/2]).
:- use_module('../team/team', [in_place/0]).
:- use_module(watchdog, [interruptible/3, watched/0, watching/3]).
:- autoload(library(time), [call_with_time_limit/2]).
:- autoload(reasons, [explain/1]).

:- meta_predicate
    search(0, +, 0, 1),
    obstacle(0, -),
    quickly(+, 0, -),
    new_search(0, +, -),
    in_place(+, 0).

/** <module> Whether to split a search

Branches run out of order, and some run twice or in vain. So only a pure goal is split: one of which
nobody can tell where it ran, or how often. For the same reason the caller can try it first, and
drop the attempt if it lasts longer than waking the workers would.
*/

:- dynamic
    patience/2,                         % HashOfReach, Seconds
    known_reach/2.                      % HashOfShape, Reach

%!  search(:Goal, +Options:list, :InPlace, :Split) is semidet.
%
%   Runs InPlace once, or call(Split, Search), with Search as in frontier.pl. Goal is
%   the user's code in them. Split may give up by raising prolog_mr(unsplit(Why)).

search(Goal, Options, InPlace, Split) :-
    check_options(search, Options),
    (   option(communicator(_), Options)
    ->  option_teams(Options, _)
    ;   true
    ),
    (   option(time_limit(Seconds), Options)
    ->  must_be(between(0.0, inf), Seconds),
        call_with_time_limit(Seconds, decide(Goal, Options, InPlace, Split))
    ;   decide(Goal, Options, InPlace, Split)
    ).

decide(Goal, Options, InPlace, Split) :-
    goal_reach(Goal, Reach),
    (   obstacle(Goal, Reach, Obstacle)
    ->  in_place(Obstacle, InPlace)
    ;   term_hash(Reach, Key),
        trial_seconds(Key, Seconds),
        quickly(Seconds, InPlace, InTime),
        (   InTime == true
        ->  note(quick)
        ;   option_teams(Options, [_-1])
        ->  in_place(one_worker, InPlace)
        ;   spread(Goal, Key, Options, InPlace, Split)
        )
    ).

% The first split in a process also has to load code and to start the workers.
trial_seconds(Key, Seconds) :-
    (   patience(Key, Known)
    ->  Seconds = Known
    ;   current_module(prolog_mr_branch)
    ->  Seconds = 0.001
    ;   Seconds = 0.02
    ).

%!  quickly(+Seconds:number, :Goal, -InTime:boolean) is semidet.
%
%   Runs the pure Goal once, unless it takes over Seconds. Fails if Goal does, in time.

quickly(Seconds, Goal, InTime) :-
    pace(Pace),
    (   Pace < 0.1
    ->  Outcome = overran
    ;   Limit is Seconds * Pace,
        watching(Limit, Watch, interruptible(Watch, Goal, Outcome))
    ),
    (   Outcome == overran
    ->  InTime = false
    ;   InTime = true
    ).

spread(Goal, Key, Options, InPlace, Split) :-
    get_time(Start),
    new_search(Goal, Options, Template),
    Search = Template.put(turn, Comm),
    Turn = with_communicator([communicator(Search.communicator)], Comm, call(Split, Search)),
    (   catch(with_progress(none, _, Turn), prolog_mr(unsplit(Why)), true)
    ->  Succeeded = true
    ;   Succeeded = false
    ),
    (   nonvar(Why)
    ->  in_place(Why, InPlace)
    ;   get_time(End),
        Elapsed is End - Start,
        remember(Key, Elapsed, Search.busy, Search.longest),
        Succeeded == true
    ).

%!  new_search(:Goal, +Options:list, -Search:dict) is det.

new_search(Goal, Options, Search) :-
    option(communicator(Name), Options, default),
    pace(Pace),
    option(needs(Needs), Options, []),
    next_id(Id),
    Search = search{id: Id, communicator: Name, needs: [Goal|Needs],
                    turn: none, pace: Pace, busy: 0, longest: 0}.

% A factor on all spans of time. Tests set it near 0, so that the smallest search is split.
pace(Pace) :-
    (   current_prolog_flag(prolog_mr_search_pace, Factor)
    ->  Pace = Factor
    ;   Pace = 1
    ).

% Splitting a short search may cost more than it gains. So next time the caller tries for as long
% as the workers took, and goes on doing so if it wins. For a long search, a trial that is dropped
% would cost more than the workers do.
remember(Key, Elapsed, Busy, Longest) :-
    (   ( Busy < 0.003 ; Longest > 0.7 * Busy )
    ->  note(one_branch(Longest, Busy)),
        (   Busy < 0.05
        ->  Seconds is 0.001 + 3 * Busy
        ;   Seconds = 0.001
        )
    ;   Elapsed < 0.1,
        \+ patience(Key, _)
    ->  Seconds is max(0.001, Elapsed)
    ;   Seconds = 0.001
    ),
    retractall(patience(Key, _)),
    assertz(patience(Key, Seconds)).

%!  obstacle(:Goal, -Obstacle) is semidet.
%
%   Obstacle is why Goal must not be split. The order of a table's answers depends
%   on the calls that filled it, and so on the worker.

obstacle(Goal, Obstacle) :-
    goal_reach(Goal, Reach),
    obstacle(Goal, Reach, Obstacle).

obstacle(Goal, Reach, Obstacle) :-
    (   ( in_place ; watched ; nb_current(prolog_mr_bound, Bound), Bound \== inf )
    ->  Obstacle = nested
    ;   current_transaction(_)
    ->  Obstacle = transaction
    ;   member(Trait, [open, impure, tabled]),
        reach_has(Reach, Trait)
    ->  Obstacle = reaches(Trait, Reach)
    ;   term_attvars(Goal, Variables),
        member(Variable, Variables),
        get_attrs(Variable, Attributes),
        attribute_module(Attributes, Module),
        \+ pure_constraint(Module)
    ->  Obstacle = attribute(Module)
    ).

% Looking at each goal of a conjunction takes longer than many a search. Numbers reach nothing.
goal_reach(Goal, Reach) :-
    (   term_cells(Goal, Cells),
        Cells < 200,
        acyclic_term(Goal)
    ->  shape(Goal, Shape),
        variant_hash(Shape, Hash),
        (   known_reach(Hash, Known),
            reach_current(Known)
        ->  Reach = Known
        ;   reachable([Goal], Reach),
            keep_reach(Hash, Reach)
        )
    ;   reachable([Goal], Reach)
    ).

shape(Term, Shape), compound(Term) =>
    compound_name_arguments(Term, Name, Arguments),
    shapes(Arguments, Shapes),
    Shape = Name-Shapes.
shape(Term, Shape), ( atom(Term) ; string(Term) ) =>
    Shape = Term.
shape(Term, Shape) =>
    ( var(Term) -> true ; Shape = 0 ).

shapes([], []).
shapes([Term|Terms], [Shape|Shapes]) :-
    shape(Term, Shape),
    shapes(Terms, Shapes).

keep_reach(Hash, Reach) :-
    (   predicate_property(known_reach(_, _), number_of_clauses(Count)),
        Count > 1000
    ->  retractall(known_reach(_, _))
    ;   retractall(known_reach(Hash, _))
    ),
    assertz(known_reach(Hash, Reach)).

attribute_module(att(First, _, More), Module) :-
    (   Module = First
    ;   attribute_module(More, Module)
    ).

% Other attributes may hold any goal. The solvers use several modules each.
pure_constraint(Module) :-
    member(Solver, [clpfd, clpb, dif]),
    (   Module == Solver
    ;   atom_concat(Solver, '_', Prefix),
        sub_atom(Module, 0, _, _, Prefix)
    ),
    !.

%!  in_place(+Why, :Goal) is semidet.

in_place(Why, Goal) :-
    note(Why),
    once(Goal).

note(Why) :-
    (   debugging(prolog_mr(split))
    ->  explain(Why)
    ;   true
    ).
