:- module(prolog_mr_obstacles,
          [ hopeless/2,                 % +Task, -Reason
            rival_covers_all/1,         % +Task
            warn_of_obstacles/1         % +Task
          ]).
:- use_module(library(lists), [member/2]).
:- autoload(library(solution_sequences), [limit/2]).
:- use_module(scoring, [value/5]).
:- use_module(task, [ task_language/2, task_measure/2, task_module/2, task_pos/2, task_rival/2,
                      task_setting/3 ]).
:- use_module('../problem/vocabulary', [declaration/2]).

/** <module> What keeps a task from giving rules
*/

%!  hopeless(+Task, -Reason) is semidet.
%
%   No search can find a rule, whatever the background says.

hopeless(Task, Reason) :-
    task_pos(Task, Pos),
    Count is popcount(Pos),
    Count > 0,
    task_setting(Task, lazy_on_cost, false),
    task_setting(Task, minpos, MinPos),
    (   task_language(Task, []),
        \+ task_setting(Task, refine, user)
    ->  Reason = no_head_modes
    ;   Count < MinPos
    ->  Reason = minpos(MinPos, Count)
    ;   rival_covers_all(Task)
    ->  Reason = one_positive
    ;   task_setting(Task, evalfn, Evalfn),
        \+ memberchk(Evalfn, [user, wracc, posonly]),
        task_measure(Task, Measure),
        value(Measure, Count, 0, 1, Perfect),
        task_rival(Task, label(_, _, _, Seed)),
        task_setting(Task, minscore, MinScore),
        (   Perfect =< Seed
        ->  Reason = unbeatable(Evalfn, Seed)
        ;   Perfect < MinScore,
            Reason = minscore(MinScore, Perfect)
        )
    ).

%!  rival_covers_all(+Task) is semidet.
%
%   The clause to beat covers every positive, which ends a search before it starts.

rival_covers_all(Task) :-
    task_setting(Task, explore, false),
    task_setting(Task, evalfn, Evalfn),
    \+ memberchk(Evalfn, [user, posonly]),
    task_rival(Task, label(P, _, _, _)),
    task_pos(Task, Pos),
    P =:= popcount(Pos).

%!  warn_of_obstacles(+Task) is det.

warn_of_obstacles(Task) :-
    (   hopeless(Task, Reason)
    ->  print_message(warning, ilp_obstacle(no_rule(Reason)))
    ;   task_setting(Task, refine, user)
    ->  true
    ;   forall(obstacle(Task, Obstacle), print_message(warning, ilp_obstacle(Obstacle)))
    ).

obstacle(Task, unmatched(Determinations)) :-
    task_module(Task, Module),
    findall(determination(Target, Body),
            ( declaration(Module, determination(Target, Body)),
              \+ ( has_mode(Module, head, Target), has_mode(Module, body, Body) )
            ),
            Determinations),
    Determinations \== [].
obstacle(Task, no_body_modes) :-
    task_language(Task, Language),
    \+ member(head(_, [_|_]), Language).

has_mode(Module, Place, Name/Arity) :-
    declaration(Module, mode(Place, _, Template)),
    functor(Template, Name, Arity).

:- multifile prolog:message//1.

prolog:message(ilp_obstacle(no_rule(Reason))) -->
    [ 'No rule can be found: ' ],
    reason(Reason).
prolog:message(ilp_obstacle(unmatched(Determinations))) -->
    { findall(Shown, limit(5, member(Shown, Determinations)), First),
      length(Determinations, Count)
    },
    [ 'No clause will use ~d determination(s) of predicates without a mode, such as'-[Count] ],
    determinations(First).
prolog:message(ilp_obstacle(no_body_modes)) -->
    [ 'No rule can have a body: no defined predicate has both a modeb/2 and a determination/2' ].

reason(no_head_modes) -->
    [ 'there is no modeh/2 declaration' ].
reason(minpos(Least, Count)) -->
    [ 'minpos is ~w, but there are only ~d positive examples'-[Least, Count] ].
reason(one_positive) -->
    [ 'the only positive example stays a fact, as in Aleph' ].
reason(unbeatable(Evalfn, Value)) -->
    [ 'with evalfn=~w a seed scores ~w by itself, which no clause can beat here'-[Evalfn, Value] ].
reason(minscore(Least, Most)) -->
    [ 'minscore is ~w, but no clause can score more than ~w'-[Least, Most] ].

determinations([]) --> [].
determinations([Determination|More]) -->
    [ nl, '    ~q'-[Determination] ],
    determinations(More).
