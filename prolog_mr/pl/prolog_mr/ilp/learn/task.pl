:- module(prolog_mr_task,
          [ new_task/4,                 % +Problem, +Examples, +JobOptions, -Task
            whole_task/3,               % +Problem, +JobOptions, -Task
            task_module/2,              % +Task, -Module
            task_engine/2,              % +Task, -Engine
            task_language/2,            % +Task, -Language
            task_types/2,               % +Task, -PosType-NegType
            task_pos/2,                 % +Task, -Set
            task_neg/2,                 % +Task, -Set
            task_pure/2,                % +Task, -Boolean
            task_repeatable/2,          % +Task, -Boolean
            task_pure_hooks/2,          % +Task, -Boolean
            task_hooks/2,               % +Task, -Hooks
            task_measure/2,             % +Task, -Measure
            task_search/2,              % +Task, -Search
            task_rival/2,               % +Task, -Label
            set_task_fields/3,          % +Fields, +Task0, -Task
            task_depth/2,               % +Task, -Depth
            task_setting/3,             % +Task, +Name, -Value
            override_settings/3,        % +Settings, +Task0, -Task
            bars_clauses/1,             % +Task
            seed_admitted/1,            % +Task
            search_deadline/2,          % +Task, -Deadline
            in_time/1                   % +Deadline
          ]).
:- use_module(library(lists), [append/3, member/2]).
:- autoload(library(occurs), [sub_var/2]).
:- use_module(library(record), [(record)/1, op(_, _, record)]).
:- use_module('../coverage/examples', [ground_examples/2]).
:- use_module('../coverage/memo', [engine_memo/2]).
:- use_module('../coverage/engine', [ engine_depth/2, engine_key/2, engine_module/2,
                                      refresh_engine/1 ]).
:- use_module(modes, [problem_language/2]).
:- use_module('../problem/problem',
              [problem_set/3, problem_engine/3, problem_module/2, problem_setting/3]).
:- use_module('search/traits', [judge_language/3, language_purity/4]).
:- use_module(scoring, [new_measure/4, seed_value/2]).
:- use_module('../problem/settings', [judge_setting/3, search_setting/1]).
:- use_module('../problem/vocabulary', [current_setting/3]).

/** <module> Everything that stays the same while one theory is learned

A task is a ground term apart from its mode templates, so it can go to any
worker. Its fields:

  - types, pos, neg: the types of its examples, and the sets to learn from.
  - pure: `true` if searches have no effects and do not depend on the theory.
  - repeatable: `true` if they have no effects, though they may be recursive.
  - pure_hooks: `true` if that holds for prune/1, cost/3 and the constraints.
  - hooks: those of `prune`, `constraints`, `limits` and `lazy` that it uses.
  - search: `quick` for search.pl, or `general` for general_search.pl.
  - rival: the label that a clause must beat, as in acceptance.pl.
  - settings: Name-Value for those that a search reads. The first for a name counts.
*/

:- record task(module, engine, language, types, pos, neg, pure, repeatable, pure_hooks, hooks,
               measure, search, rival, settings).

%!  task_depth(+Task, -Depth) is det.

task_depth(Task, Depth) :-
    task_engine(Task, Engine),
    engine_depth(Engine, Depth).

%!  task_setting(+Task, +Name, -Value) is det.

task_setting(Task, Name, Value) :-
    task_settings(Task, Settings),
    memberchk(Name-Given, Settings),
    Value = Given.

%!  override_settings(+Settings:list(pair), +Task0, -Task) is det.
%
%   The other fields of Task do not follow.

override_settings(Settings, Task0, Task) :-
    task_settings(Task0, Old),
    append(Settings, Old, All),
    set_settings_of_task(All, Task0, Task).

%!  bars_clauses(+Task) is semidet.
%
%   A search can depend on which clauses earlier ones dropped, as in optional/barring.pl.

bars_clauses(Task) :-
    task_settings(Task, Settings),
    barring(Settings).

barring(Settings) :-
    memberchk(minposfrac-Fraction, Settings),
    Fraction > 0,
    memberchk(refine-Refine, Settings),
    Refine == false,
    once(( memberchk(caching-true, Settings) ; memberchk(search-ils, Settings) )).

%!  seed_admitted(+Task) is semidet.
%
%   A seed that gives no rule joins the theory as a fact.

seed_admitted(Task) :-
    task_setting(Task, minpos, MinPos),
    task_setting(Task, minscore, MinScore),
    task_setting(Task, interactive, false),
    MinPos =< 1,
    task_measure(Task, Measure),
    seed_value(Measure, Value),
    Value >= MinScore.

%!  search_deadline(+Task, -Deadline) is det.
%
%   Deadline is the time at which a search that starts now must end, or `none`.

search_deadline(Task, Deadline) :-
    task_setting(Task, searchtime, Seconds),
    (   Seconds > 0,
        Seconds < inf
    ->  get_time(Now),
        Deadline is Now + Seconds
    ;   Deadline = none
    ).

%!  in_time(+Deadline) is semidet.

in_time(none) => true.
in_time(Deadline) =>
    get_time(Now),
    Now < Deadline.

%!  new_task(+Problem, +Examples, +JobOptions, -Task) is det.
%
%   Examples is examples(PosType-NegType, PosSet, NegSet).
%
%   @error ilp(_) if the learner cannot honour the problem's settings.

new_task(Problem, Examples, JobOptions, Task) :-
    problem_module(Problem, Module),
    findall(Name-Value,
            ( current_setting(Module, Name, Given),
              judge_setting(Name, Given, Value),
              search_setting(Name)
            ),
            Judged),
    findall(Implied, implied_setting(Module, Judged, Implied), Settings, Judged),
    problem_engine(Problem, [parallel(JobOptions)], Engine),
    refresh_engine(Engine),
    must_be_ground(Engine),
    problem_language(Problem, Plain),
    judge_language(Engine, Plain, Language),
    findall(Hook, hook(Module, Language, Settings, Hook), Hooks),
    measure(Problem, Settings, Examples, Measure),
    must_be_defined(Module, Settings),
    findall(Goal, hook_goal(Hooks, Settings, Goal), HookGoals),
    (   ( memberchk(abduce-true, Settings) ; memberchk(proof_strategy-sld, Settings) )
    ->  Purity = [pure(false), repeatable(false), pure_hooks(false)]
    ;   language_purity(Engine, Plain, HookGoals, Purity)
    ),
    search(Language, Hooks, Settings, Search),
    rival(Settings, Measure, Rival),
    Examples = examples(Types, Pos, Neg),
    make_task([ module(Module), engine(Engine), language(Language), types(Types), pos(Pos),
                neg(Neg), hooks(Hooks), measure(Measure),
                search(Search), rival(Rival), settings(Settings)
              | Purity ], Task).

%!  whole_task(+Problem, +JobOptions, -Task) is det.
%
%   Task is to learn from all the training examples.

whole_task(Problem, JobOptions, Task) :-
    problem_set(Problem, pos, Pos),
    problem_set(Problem, neg, Neg),
    new_task(Problem, examples(pos-neg, Pos, Neg), JobOptions, Task).

%   A clause must beat the seed itself, as a clause of length two.

rival(Settings, Measure, Label) :-
    (   memberchk(interactive-true, Settings)
    ->  Label = label(0, 0, 0, -1.0Inf)
    ;   seed_value(Measure, Value),
        Label = label(1, 0, 2, Value)
    ).

%   Without a bottom clause to walk, the modes supply the refinements. Aleph proves no
%   clause in a search whose cost/3 never looks at the label.

implied_setting(_, Given, refine-auto) :-
    memberchk(refine-false, Given),
    \+ memberchk(construct_bottom-saturation, Given).
implied_setting(Module, Given, lazy_on_cost-true) :-
    memberchk(evalfn-user, Given),
    \+ ( clause(Module:cost(_, Label, Cost), Body),
         term_variables(Label, Variables),
         member(Variable, Variables),
         sub_var(Variable, Cost-Body)
       ).

search(Language, Hooks, Settings, Search) :-
    (   \+ memberchk(lazy, Hooks),
        \+ barring(Settings),
        \+ ( member(Setting, Settings), general_setting(Setting) ),
        \+ ( memberchk(check_useless-true, Settings),
             memberchk(head(mode(_, _, _, places(_, [_|_], _), _), _), Language) )
    ->  Search = quick
    ;   Search = general
    ).

general_setting(evalfn-posonly).
general_setting(proof_strategy-sld).
general_setting(search-ils).
general_setting(refine-auto).
general_setting(refine-user).
general_setting(prooftime-Seconds) :- Seconds < inf.
general_setting(Name-true) :-
    memberchk(Name, [check_redundant, lazy_negs, lazy_on_contradiction, lazy_on_cost, splitvars]).

%   definition(?Setting, ?Goal): with Setting, a search calls the problem's Goal.

definition(evalfn-user, cost(_, _, _)).
definition(refine-user, refine(_, _)).
definition(check_redundant-true, redundant(_, _)).

must_be_defined(Module, Settings) :-
    (   definition(Setting, Goal),
        memberchk(Setting, Settings),
        functor(Goal, Name, Arity),
        \+ current_predicate(Module:Name/Arity)
    ->  throw(error(ilp(no_definition(Setting, Name/Arity)), _))
    ;   true
    ).

must_be_ground(Engine) :-
    engine_module(Engine, Module),
    engine_key(Engine, Key),
    engine_memo(Key, Memo),
    (   \+ ground_examples(Engine, Memo),
        Module:example(_, Type, Example),
        \+ memberchk(Type, [neg, test_pos, test_neg]),
        \+ ground(Example)
    ->  throw(error(ilp(variable_in_example(Example)), _))
    ;   true
    ).

measure(Problem, Settings, examples(_, Pos, Neg), Measure) :-
    memberchk(evalfn-Evalfn, Settings),
    (   problem_setting(Problem, m, Given)
    ->  judge_setting(m, Given, M)
    ;   M = none
    ),
    P is popcount(Pos),
    (   Evalfn == posonly
    ->  memberchk(gsamplesize-N, Settings)
    ;   N is popcount(Neg)
    ),
    new_measure(Evalfn, M, P-N, Measure).

hook(Module, _, _, prune) :-
    current_predicate(Module:prune/1).
hook(Module, _, _, constraints) :-
    current_predicate(Module:aleph_false/0).
hook(_, _, Settings, limits) :-
    once(( member(Name, [language, newvars]),
           memberchk(Name-Limit, Settings),
           Limit < inf
         )).
hook(_, Language, _, lazy) :-
    once(( body_mode(Language, mode(_, _, _, _, traits(_, Traits))),
           memberchk(lazy_evaluate, Traits)
         )).

body_mode(Language, Mode) :-
    member(head(_, Modes), Language),
    member(Mode, Modes).

hook_goal(Hooks, _, prune(_)) :- memberchk(prune, Hooks).
hook_goal(Hooks, _, aleph_false) :- memberchk(constraints, Hooks).
hook_goal(_, Settings, Goal) :-
    definition(Setting, Goal),
    memberchk(Setting, Settings).
hook_goal(_, Settings, _AnyLiteral) :-
    memberchk(refine-user, Settings),
    memberchk(construct_bottom-false, Settings).

:- multifile prolog:error_message//1.

prolog:error_message(ilp(variable_in_example(Example))) -->
    { copy_term(Example, Named),
      numbervars(Named, 0, _)
    },
    [ 'The learner needs ground positive examples, but ~p holds a variable.'-[Named], nl,
      'Quote the name if it is a constant, or use `prolog-mr aleph`.' ].
prolog:error_message(ilp(no_definition(Name-Value, Indicator))) -->
    [ 'The setting ~q is ~q, but the background does not define ~q'-[Name, Value, Indicator] ].
