:- module(prolog_mr_covering,
          [ learn_task/3,               % +Task, +Options, -Learned
            rule_clause/2,              % +Rule, -Clause
            job_options/2               % +Options, -JobOptions
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(option), [option/2, option/3]).
:- use_module('../../base/progress', [progress/4, with_progress/3]).
:- use_module(search, [search_seed/5]).
:- use_module(task, [ task_module/2, task_pos/2, task_pure/2, task_rival/2, task_setting/3,
                      task_types/2 ]).
:- use_module('../problem/theory', [add_to_theory/2, with_theory/3]).
:- autoload('../../../prolog_mr', [communicator_property/2]).
:- autoload('../../job/checkpoint', [checkpoint_append/2, with_checkpoint/5]).
:- autoload(identity, [task_identity/2]).
:- autoload(speculation, [search_ahead/6]).

/** <module> The covering loop

Take the first positive example left as the seed. If the search finds a rule,
remove the positives that it covers. If not, the seed joins the theory as a fact,
unless `minpos` or `minscore` rules out a clause that covers one example.

The state is state(Pos, Streak): the positives left, and how many of the latest
searches in a row gave no rule. What has been committed is kept outside the
state, so that it outlives an interruption.
*/

:- thread_local committed/3.            % Run, Rule, ClausesBuilt

%!  learn_task(+Task, +Options, -Learned) is det.
%
%   Learned is learned(Rules, ClausesBuilt, Status). A rule is rule(Clause) or
%   fact(Example), and Status is `complete` or `interrupted`. Options are
%   communicator(Name), checkpoint(Directory) and sequential(Boolean).

learn_task(Task, Options, learned(Rules, Built, Status)) :-
    flag(prolog_mr_learning_runs, Run, Run + 1),
    call_cleanup(
        (   catch(( journalled(Run, Task, Options),
                    Status = complete
                  ),
                  Error,
                  stopped(Error, Run, Status)),
            findall(Rule, ( committed(Run, Rule, _), Rule \== nothing ), Rules),
            findall(Count, committed(Run, _, Count), Counts),
            foldl(plus, Counts, 0, Built)
        ),
        retractall(committed(Run, _, _))).

%   An abort at the toplevel cannot be stopped, so its rules are printed.

stopped(Error, Run, interrupted) :-
    (   Error == prolog_mr(interrupted)
    ->  true
    ;   memberchk(Error, ['$aborted', unwind(abort)])
    ->  findall(Clause, committed(Run, rule(Clause), _), Clauses),
        print_message(warning, ilp_rules_so_far(Clauses)),
        throw(Error)
    ;   throw(Error)
    ).

journalled(Run, Task, Options) :-
    (   option(checkpoint(Directory), Options)
    ->  task_identity(Task, Identity),
        with_checkpoint(Directory, Identity, Journal, Saved,
                        resume(Run, Task, Options, journal(Journal), Saved))
    ;   resume(Run, Task, Options, none, [])
    ).

resume(Run, Task, Options, Journal, Saved) :-
    job_options(Options, JobOptions),
    (   task_pure(Task, true),
        \+ option(sequential(true), Options)
    ->  Spread = spread(JobOptions)
    ;   Spread = none
    ),
    task_module(Task, Module),
    task_pos(Task, Pos),
    get_time(Start),
    Loop = loop(Run, Task, Spread, Journal, Bar),
    Goal = ( foldl(commit_all(Loop), Saved, state(Pos, 0), State),
             with_progress(learn, Bar, cover(State, Start-0, Loop))
           ),
    (   task_pure(Task, true)
    ->  call(Goal)
    ;   with_theory(Module, [], Goal)
    ).

%!  job_options(+Options, -JobOptions) is det.

job_options(Options, JobOptions) :-
    findall(communicator(Name), option(communicator(Name), Options), JobOptions).

cover(State0, Start-Searches0, Loop) :-
    State0 = state(Pos, _),
    (   Pos == 0
    ->  true
    ;   Loop = loop(_, Task, Spread, Journal, Bar),
        report(Bar, Task, Pos),
        next_outcomes(Spread, Task, State0, Start-Searches0, Outcomes),
        (   Journal = journal(Handle)
        ->  checkpoint_append(Handle, Outcomes)
        ;   true
        ),
        commit_all(Loop, Outcomes, State0, State),
        length(Outcomes, Count),
        Searches is Searches0 + Count,
        cover(State, Start-Searches, Loop)
    ).

report(Bar, Task, Pos) :-
    task_pos(Task, All),
    Total is popcount(All),
    Left is popcount(Pos),
    Done is Total - Left,
    format(string(Note), '~d positives left', [Left]),
    progress(Bar, Done, Total, Note).

%   While searches are slow and give rules, searching ahead is mostly wasted, and
%   the workers are better used on the examples of costly clauses. The clock
%   decides only who does the work.

slow_and_fruitful(Start-Searches, Streak) :-
    Streak =:= 0,
    get_time(Now),
    Now - Start >= 0.1 * Searches.

next_outcomes(Spread, Task, state(Pos, Streak), Pace, Outcomes) :-
    (   Spread = spread(Options),
        \+ slow_and_fruitful(Pace, Streak),
        popcount(Pos) > 1,
        option(communicator(Name), Options, default),
        communicator_property(Name, teams(Teams)),
        Teams \= [_-1]
    ->  search_ahead(Task, Pos, Teams, Streak, Options, Outcomes)
    ;   Seed is lsb(Pos),
        search_seed(Task, Seed, Pos, true, Outcome),
        Outcomes = [Outcome]
    ).

commit_all(Loop, Outcomes, State0, State) :-
    foldl(commit(Loop), Outcomes, State0, State).

commit(loop(Run, Task, _, _, _), Result-Built, state(Pos0, Streak0), state(Pos, Streak)) :-
    task_module(Task, Module),
    (   Result =.. [rule, Clause, Covered|_]
    ->  Rule = rule(Clause),
        Pos is Pos0 /\ \Covered,
        Streak = 0
    ;   Seed is lsb(Pos0),
        seed_rule(Task, Seed, Rule),
        Pos is Pos0 /\ (Pos0 - 1),
        Streak is Streak0 + 1
    ),
    assertz(committed(Run, Rule, Built)),
    (   task_pure(Task, false),
        rule_clause(Rule, Added)
    ->  add_to_theory(Module, Added)
    ;   true
    ).

seed_rule(Task, Seed, Rule) :-
    task_setting(Task, minpos, MinPos),
    task_setting(Task, minscore, MinScore),
    task_rival(Task, label(P, _, _, Value)),
    (   P >= max(1, MinPos),
        Value >= MinScore
    ->  task_module(Task, Module),
        task_types(Task, Type-_),
        once(Module:example(Seed, Type, Example)),
        Rule = fact(Example)
    ;   Rule = nothing
    ).

%!  rule_clause(+Rule, -Clause) is det.

rule_clause(rule(Clause), Clause).
rule_clause(fact(Clause), Clause).

:- multifile prolog:message//1.

prolog:message(ilp_rules_so_far(Clauses)) -->
    [ 'Learning was interrupted. The rules found so far:' ],
    foldl(clause_line, Clauses).

clause_line(Clause) -->
    { copy_term(Clause, Named),
      numbervars(Named, 0, _, [singletons(true)])
    },
    [ nl, '~W.'-[Named, [quoted(true), numbervars(true), spacing(next_argument)]] ].
