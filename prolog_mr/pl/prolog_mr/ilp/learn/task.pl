:- module(prolog_mr_task,
          [ new_task/4,                 % +Problem, +Examples, +JobOptions, -Task
            whole_task/3,               % +Problem, +JobOptions, -Task
            task_module/2,              % +Task, -Module
            task_engine/2,              % +Task, -Engine
            task_language/2,            % +Task, -Language
            task_types/2,               % +Task, -PosType-NegType
            task_pos/2,                 % +Task, -Set
            task_neg/2,                 % +Task, -Set
            task_method/2,              % +Task, -Method
            task_pure/2,                % +Task, -Boolean
            task_hooks/2,               % +Task, -Hooks
            task_measure/2,             % +Task, -Measure
            task_depth/2,               % +Task, -Depth
            task_setting/3              % +Task, +Name, -Value
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module('../coverage/bitset', [range_bitset/3]).
:- use_module('../coverage/compile', [shallow/3]).
:- use_module('../coverage/examples', [ground_examples/2]).
:- use_module('../coverage/memo', [engine_memo/2]).
:- use_module('../coverage/program', [determinate/5, literal_kind/4, pure_goal/2]).
:- use_module('../coverage/engine', [lone_goal/3, refresh_engine/1]).
:- use_module(modes, [problem_language/2]).
:- use_module('../problem/problem', [problem_engine/3, problem_module/2, problem_setting/3,
                        problem_size/3]).
:- use_module(scoring, [new_measure/4]).
:- use_module('../problem/settings', [judge_setting/3]).
:- use_module('../problem/vocabulary', [current_setting/3]).

/** <module> Everything that stays the same while one theory is learned

A task is a ground term apart from its mode templates, so it can go to any
worker. Its fields:

  - types, pos, neg: the types of its examples, and the sets to learn from.
  - pure: `true` if searches have no effects and do not depend on the theory.
  - method: `parts` if covers may be put together from parts of clauses, else
    `whole`.
  - hooks: those of `prune`, `constraints` and `lazy` that the problem uses.
*/

task_module(task(Module, _, _, _, _, _, _, _, _), Module).
task_engine(task(_, Engine, _, _, _, _, _, _, _), Engine).
task_language(task(_, _, Language, _, _, _, _, _, _), Language).
task_types(task(_, _, _, examples(Types, _, _), _, _, _, _, _), Types).
task_pos(task(_, _, _, examples(_, Pos, _), _, _, _, _, _), Pos).
task_neg(task(_, _, _, examples(_, _, Neg), _, _, _, _, _), Neg).
task_method(task(_, _, _, _, Method, _, _, _, _), Method).
task_pure(task(_, _, _, _, _, Pure, _, _, _), Pure).
task_hooks(task(_, _, _, _, _, _, Hooks, _, _), Hooks).
task_measure(task(_, _, _, _, _, _, _, Measure, _), Measure).
task_depth(task(_, engine(_, _, _, Depth, _), _, _, _, _, _, _, _), Depth).

%!  task_setting(+Task, +Name, -Value) is det.

task_setting(task(_, _, _, _, _, _, _, _, Settings), Name, Value) :-
    memberchk(Name-Value0, Settings),
    Value = Value0.

%!  new_task(+Problem, +Examples, +JobOptions, -Task) is det.
%
%   Examples is examples(PosType-NegType, PosSet, NegSet).
%
%   @error ilp(_) if the learner cannot honour the problem's settings.

new_task(Problem, Examples, JobOptions,
         task(Module, Engine, Language, Examples, Method, Pure, Hooks, Measure, Settings)) :-
    problem_module(Problem, Module),
    findall(Name-Value,
            ( current_setting(Module, Name, Given),
              judge_setting(Name, Given, Value),
              searched(Name)
            ),
            Settings),
    problem_engine(Problem, [parallel(JobOptions)], Engine),
    refresh_engine(Engine),
    must_be_ground(Engine),
    problem_language(Problem, Plain),
    maplist(mark_modes(Engine), Plain, Language),
    findall(Hook, hook(Module, Language, Hook), Hooks),
    measure(Problem, Examples, Measure),
    purity(Engine, Plain, Hooks, Measure, Method, Pure).

%!  whole_task(+Problem, +JobOptions, -Task) is det.
%
%   Task is to learn from all the training examples.

whole_task(Problem, JobOptions, Task) :-
    training_set(Problem, pos, Pos),
    training_set(Problem, neg, Neg),
    new_task(Problem, examples(pos-neg, Pos, Neg), JobOptions, Task).

training_set(Problem, Type, Set) :-
    problem_size(Problem, Type, Count),
    range_bitset(1, Count, Set).

searched(Name) :-
    memberchk(Name, [ clauselength, explore, i, minacc, minpos, minposfrac, minscore,
                      nodes, noise, openlist, search ]).

must_be_ground(Engine) :-
    Engine = engine(Key, Module, _, _, _),
    engine_memo(Key, Memo),
    (   \+ ground_examples(Engine, Memo),
        Module:example(_, Type, Example),
        \+ memberchk(Type, [neg, test_pos, test_neg]),
        \+ ground(Example)
    ->  throw(error(ilp(variable_in_example(Example)), _))
    ;   true
    ).

measure(Problem, examples(_, Pos, Neg), Measure) :-
    problem_setting(Problem, evalfn, Evalfn),
    (   problem_setting(Problem, m, Given)
    ->  judge_setting(m, Given, M)
    ;   M = none
    ),
    problem_module(Problem, Module),
    (   Evalfn == user,
        \+ current_predicate(Module:cost/3)
    ->  throw(error(ilp(no_cost), _))
    ;   true
    ),
    P is popcount(Pos),
    N is popcount(Neg),
    new_measure(Evalfn, M, P-N, Measure).

hook(Module, _, prune) :-
    current_predicate(Module:prune/1).
hook(Module, _, constraints) :-
    current_predicate(Module:aleph_false/0).
hook(_, Language, lazy) :-
    once(( body_mode(Language, mode(_, _, _, _, traits(_, Traits))),
           memberchk(lazy_evaluate, Traits)
         )).

body_mode(Language, Mode) :-
    member(head(_, Modes), Language),
    member(Mode, Modes).

purity(Engine, Language, Hooks, Measure, Method, Pure) :-
    (   forall(body_mode(Language, mode(_, Call, _, _, _)), pure_goal(Engine, Call))
    ->  (   \+ memberchk(lazy, Hooks),
            arg(1, Engine, Key),
            engine_memo(Key, Memo),
            ground_examples(Engine, Memo)
        ->  Method = parts
        ;   Method = whole
        ),
        (   forall(hook_goal(Hooks, Measure, Goal), pure_goal(Engine, Goal))
        ->  Pure = true
        ;   Pure = false
        )
    ;   Method = whole,
        Pure = false
    ).

hook_goal(Hooks, _, prune(_)) :- memberchk(prune, Hooks).
hook_goal(Hooks, _, aleph_false) :- memberchk(constraints, Hooks).
hook_goal(_, user, cost(_, _, _)).

%   Each Call becomes a goal that is ready to run, and the mode gains traits. It
%   is `costly` if the engine remembers its solutions, `deep` if it might reach
%   the depth bound, and `functional` if its inputs and constants leave at most
%   one fact.

mark_modes(Engine, head(Head, Modes0), head(Head, Modes)) :-
    maplist(mark_mode(Engine), Modes0, Modes).

mark_mode(Engine, mode(Recall, Call, Atom, Places, traits(Template-Recall, Declared)),
          mode(Recall, Goal, Atom, Places, traits(Template-Recall, Traits))) :-
    Engine = engine(Key, Module, _, Depth, _),
    engine_memo(Key, Memo),
    literal_kind(Engine, Memo, Call, Kind),
    (   shallow([Call], Engine, Memo)
    ->  Known = Declared,
        Bounded = Module:Call
    ;   Known = [deep|Declared],
        Bounded = prolog_mr_saturation:bounded_solution(Module:Call, Depth)
    ),
    (   Kind == facts
    ->  Goal = Bounded,
        (   Places = places(_, [_|_], _),
            functional(Engine, Memo, Template)
        ->  Traits = [functional|Known]
        ;   Traits = Known
        )
    ;   lone_goal(Engine, Call, Remembered)
    ->  Goal = prolog_mr_saturation:traced(Call, Remembered),
        Traits = [costly|Known]
    ;   Goal = prolog_mr_saturation:traced(Call, Bounded),
        Traits = Known
    ).

functional(Engine, Memo, Template) :-
    Template =.. [Name|Arguments],
    given_positions(Arguments, 2, Given),
    functor(Template, Name, Arity),
    determinate(Engine, Memo, Name, Arity, Given).

given_positions([], _, 0).
given_positions([Argument|Arguments], Bit, Given) :-
    Next is Bit << 1,
    given_positions(Arguments, Next, Later),
    (   nonvar(Argument),
        ( Argument = +_ ; Argument = #(_) ; atomic(Argument) )
    ->  Given is Later \/ Bit
    ;   Given = Later
    ).

:- multifile prolog:error_message//1.

prolog:error_message(ilp(variable_in_example(Example))) -->
    { copy_term(Example, Named),
      numbervars(Named, 0, _)
    },
    [ 'The learner needs ground positive examples, but ~p holds a variable.'-[Named], nl,
      'Quote the name if it is a constant, or use `prolog-mr aleph`.' ].
prolog:error_message(ilp(no_cost)) -->
    [ 'The setting evalfn is user, but the background does not define cost/3' ].
