:- module(prolog_mr_induce_session,
          [ start_session/1,            % +Module
            session_problem/1,          % -Problem
            session_module/1,           % -Module
            session_setting/2,          % +Name, -Value
            with_task/3,                % +Positives, -Task, :Goal
            positives_left/1,           % -Set
            add_rules/1,                % +Rules
            session_rules/1,            % -Rules
            without_theory/1,           % :Goal
            remember/2,                 % +Name, +Value
            recall/2                    % +Name, -Value
          ]).
:- use_module(library(apply), [foldl/4, maplist/2]).
:- use_module(library(lists), [member/2]).
:- use_module('../ilp/coverage/engine', [not_covered/5]).
:- use_module('../ilp/learn/covering', [rule_clause/2]).
:- use_module('../ilp/learn/task', [new_task/4, override_settings/3, task_engine/2, task_pos/2]).
:- use_module('../ilp/problem/helpers', [split_clause/3]).
:- use_module('../ilp/problem/problem',
              [ problem_set/3, new_problem/3, prepare_problem/1, problem_module/2,
                problem_setting/3, release_targets/1, warn_of_doubts/1 ]).
:- use_module('../ilp/problem/vocabulary', [given_setting/3]).

:- meta_predicate
    with_task(+, -, 0),
    without_theory(0).

/** <module> What a script has told the learner, and what it has learned

Like Aleph, a process has one session. Its problem lives in the script's own
module, so the script can call the background and add to it. Between commands,
the theory is asserted there as plain clauses.

A rule is rule(Clause), fact(Example), or skipped(Example) for a seed that is
ruled out, which only takes up a number.
*/

:- dynamic
    problem/1,                          % Problem
    learned/1,                          % Rule
    inherited/1,                        % Module:Clause, of an earlier session's theory
    remembered/2.                       % Name, Value

%!  start_session(+Module) is det.
%
%   Forget the declarations, settings and examples. The background stays.

start_session(Module) :-
    forall(( retract(problem(Earlier)),
             problem_module(Earlier, Home),
             retract(learned(Rule)),
             rule_clause(Rule, Clause)
           ),
           assertz(inherited(Home:Clause))),
    retractall(remembered(_, _)),
    findall(Import, import_module(Module, Import), Imports),
    absolute_file_name(session, Stem),
    new_problem(Module, Stem, Problem),
    inherit_vocabulary(Module, Imports),
    assertz(problem(Problem)).

%   Most modules inherit from `user`, so it must not inherit the vocabulary's own
%   imports. It gets a module with the public predicates and Aleph's helpers alone.

inherit_vocabulary(Module, Imports) :-
    Public = prolog_mr_public_vocabulary,
    set_module(Public:base(system)),
    forall(( predicate_property(prolog_mr_vocabulary:Head, public),
             functor(Head, Name, Arity)
           ),
           ( prolog_mr_vocabulary:export(Name/Arity),
             Public:import(prolog_mr_vocabulary:Name/Arity)
           )),
    module_property(prolog_mr_helpers, exports(Helpers)),
    forall(member(Helper, Helpers), Public:import(prolog_mr_helpers:Helper)),
    set_module(Module:base(Public)),
    forall(member(Import, Imports), add_import_module(Module, Import, end)).

%!  session_problem(-Problem) is det.
%!  session_module(-Module) is det.
%!  session_setting(+Name, -Value) is semidet.

session_problem(Problem) :-
    (   problem(Problem)
    ->  true
    ;   start_session(user),
        problem(Problem)
    ).

session_module(Module) :-
    session_problem(Problem),
    problem_module(Problem, Module).

session_setting(Name, Value) :-
    session_problem(Problem),
    problem_setting(Problem, Name, Value).

%!  remember(+Name, +Value) is det.
%!  recall(+Name, -Value) is semidet.
%
%   What one command leaves for the next: the seed, the hypothesis, the features.

remember(Name, Value) :-
    retractall(remembered(Name, _)),
    assertz(remembered(Name, Value)).

recall(Name, Value) :-
    remembered(Name, Value).

%!  with_task(+Positives, -Task, :Goal) is semidet.
%
%   Run Goal once, while Task is to learn from Positives, `all` or a set, under
%   the present settings. The theory so far counts as background.

with_task(Positives, Task, Goal) :-
    session_problem(Problem),
    first_use(Problem),
    problem_set(Problem, neg, Neg),
    (   Positives == all
    ->  problem_set(Problem, pos, Pos)
    ;   Pos = Positives
    ),
    call_cleanup(
        once(( prepare_problem(Problem),
               new_task(Problem, examples(pos-neg, Pos, Neg), [], Seeded),
               script_chance(Problem, Seeded, Task),
               Goal
             )),
        release_targets(Problem)).

%   A script seeds Aleph through Prolog's own random state.

script_chance(Problem, Task0, Task) :-
    problem_module(Problem, Module),
    (   given_setting(Module, seed, _)
    ->  Task = Task0
    ;   override_settings([seed-ambient], Task0, Task)
    ).

%   An earlier theory is background for this one, unless it is about the same
%   predicate. It would then leak one fold's examples into the next one's scores.

first_use(Problem) :-
    (   recall(used, _)
    ->  true
    ;   remember(used, true),
        problem_module(Problem, Module),
        forall(( Module:'$example_of'(pos, Name/Arity),
                 functor(Head, Name, Arity),
                 member(Clause, [Head, (Head :- _)]),
                 retract(inherited(Module:Clause))
               ),
               withdraw(Module, Clause)),
        warn_of_doubts(Problem)
    ).

%!  positives_left(-Set) is det.
%
%   Set has the positives that the theory so far does not prove.

positives_left(Left) :-
    session_module(Module),
    (   learned(_)
    ->  with_task(all, Task,
                  ( task_pos(Task, All),
                    task_engine(Task, Engine),
                    findall(Head-[Head], Module:'$target'(Head, _), Calls),
                    foldl(not_covered(Engine, pos), Calls, All, Left)
                  ))
    ;   session_problem(Problem),
        problem_set(Problem, pos, Left)
    ).

%!  add_rules(+Rules:list) is det.
%!  session_rules(-Rules:list) is det.

add_rules(Rules) :-
    session_module(Module),
    forall(member(Rule, Rules), assertz(learned(Rule))),
    forall(( member(Rule, Rules), rule_clause(Rule, Clause) ), assertz(Module:Clause)).

session_rules(Rules) :-
    findall(Rule, learned(Rule), Rules).

%!  without_theory(:Goal) is semidet.
%
%   Run Goal once, while the theory's clauses are not asserted.

without_theory(Goal) :-
    session_module(Module),
    findall(Clause, ( learned(Rule), rule_clause(Rule, Clause) ), Clauses),
    setup_call_cleanup(maplist(withdraw(Module), Clauses),
                       once(Goal),
                       forall(member(Clause, Clauses), assertz(Module:Clause))).

%   The script may have retracted it already.

withdraw(Module, Clause) :-
    split_clause(Clause, Head, Body),
    (   copy_term(Head, Pattern),
        clause(Module:Pattern, _, Reference),
        clause(Module:Stored, StoredBody, Reference),
        Stored-StoredBody =@= Head-Body
    ->  erase(Reference)
    ;   true
    ).
