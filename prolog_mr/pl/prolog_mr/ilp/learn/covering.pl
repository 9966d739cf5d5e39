:- module(prolog_mr_covering,
          [ learn_task/3,               % +Task, +Options, -Learned
            rule_clause/2,              % +Rule, -Clause
            job_options/2               % +Options, -JobOptions
          ]).
:- use_module(library(apply), [foldl/4, maplist/2, maplist/3]).
:- use_module(library(error), [must_be/2]).
:- use_module(library(option), [option/2, option/3]).
:- use_module(library(record), [(record)/1, op(_, _, record)]).
:- use_module('../../base/progress', [progress/4, with_progress/3]).
:- use_module(bottom, [seed_example/3]).
:- use_module(obstacles, [hopeless/2, warn_of_obstacles/1]).
:- use_module(search, [search_seed/4]).
:- use_module('search/board', [seeds_left/3]).
:- use_module(task, [ bars_clauses/1, seed_admitted/1, task_module/2, task_neg/2, task_pos/2,
                      task_pure/2, task_repeatable/2, task_setting/3 ]).
:- use_module('../coverage/bitset', [bitset_prefix/3]).
:- use_module('../coverage/shield', [shielded/1]).
:- use_module('../problem/theory', [add_to_theory/2, with_theory/3]).
:- autoload(library(time), [call_with_time_limit/3]).
:- autoload('../../../prolog_mr', [communicator_property/2]).
:- autoload('../../job/checkpoint', [checkpoint_append/2, with_checkpoint/5]).
:- autoload(identity, [task_identity/3]).
:- autoload('optional/sampling', [posonly_task/2]).
:- autoload('optional/strategies', [conclude/5, next_round/5, with_plan/4]).
:- autoload(speculation, [search_ahead/7]).

/** <module> The covering loop

Take the first positive example left as the seed. If the search finds a rule,
remove the positives that it covers. If not, the seed joins the theory as a fact,
unless `minpos` or `minscore` rules out a clause that covers one example.

The state is state(Seeds, Plan), where Seeds are the positives left. That loop has
the plan in_order(Streak), when the last Streak searches gave no rule, and
optional/strategies.pl has the other plans.

A checkpoint holds the outcomes of the searches, from which the state follows. What
has been committed is kept outside the state, so that it outlives an interruption.
*/

:- thread_local
    committed/2,                        % Run, Rule
    built/2.                            % Run, Clauses

%   The workers are `none` or spread(JobOptions), and the journal `none` or journal(Handle).

:- record run(number, task, strategy, seeds, workers, journal = none, bar, start, idle).

%!  learn_task(+Task, +Options, -Learned) is det.
%
%   Learned is learned(Rules, ClausesBuilt, Status). A rule is rule(Clause) or
%   fact(Example), and Status is `complete`, `interrupted` or `time_limit`. Options:
%
%     - communicator(+Name), checkpoint(+Directory): as for learn/3
%     - sequential(+Boolean): be one of several tasks, without workers or warnings
%     - strategy(+Strategy): `induce`, `cover`, `max` or `features`. With the last,
%       Rules also has feature(Label, Clause) for the acceptable clauses met.
%     - seeds(+Count): as for learn/3
%     - time_limit(+Seconds): stop then, with the rules so far
%     - ruled_out(+Boolean): Rules also has skipped(Example) for a seed that is no
%       part of the theory

learn_task(Task, Options, learned(Rules, Built, Status)) :-
    new_run(Task, Options, Run),
    run_number(Run, Number),
    call_cleanup(
        (   catch(( timed(Run, Options),
                    Status = complete
                  ),
                  Error,
                  stopped(Error, Number, Status)),
            findall(Rule, ( committed(Number, Rule), asked_for(Rule, Options) ), Rules),
            findall(Count, built(Number, Count), Counts),
            foldl(plus, Counts, 0, Built)
        ),
        (   retractall(committed(Number, _)),
            retractall(built(Number, _))
        )).

new_run(Given, Options, Run) :-
    option(strategy(Strategy), Options, induce),
    must_be(oneof([induce, cover, max, features]), Strategy),
    (   task_setting(Given, evalfn, posonly)
    ->  posonly_task(Given, Task)
    ;   Task = Given
    ),
    (   option(sequential(true), Options)
    ->  Workers = none
    ;   warn_of_obstacles(Task),
        job_options(Options, JobOptions),
        (   (   task_pure(Task, true)
            ;   task_repeatable(Task, true),
                in_order(Strategy, Task)
            )
        ->  Workers = spread(JobOptions)
        ;   Workers = none
        )
    ),
    flag(prolog_mr_learning_runs, Number, Number + 1),
    get_time(Start),
    seeds(Task, Strategy, Options, Seeds),
    duplicate_term(idle(false), Idle),
    make_run([ number(Number), task(Task), strategy(Strategy), seeds(Seeds), workers(Workers),
               start(Start), idle(Idle) ], Run).

seeds(Task, Strategy, Options, Seeds) :-
    task_pos(Task, Pos),
    (   option(seeds(Count), Options)
    ->  must_be(oneof([max]), Strategy),
        must_be(positive_integer, Count),
        bitset_prefix(Pos, Count, Seeds)
    ;   Seeds = Pos
    ).

asked_for(skipped(_), Options) => option(ruled_out(true), Options).
asked_for(_, _) => true.

%   An abort at the toplevel cannot be stopped, so its rules are printed.

stopped(Error, Number, Status) :-
    (   Error == prolog_mr(interrupted)
    ->  Status = interrupted
    ;   Error == time_limit_exceeded(learning(Number))
    ->  Status = time_limit
    ;   memberchk(Error, ['$aborted', unwind(abort)])
    ->  findall(Clause, committed(Number, rule(Clause)), Clauses),
        print_message(warning, ilp_rules_so_far(Clauses)),
        throw(Error)
    ;   throw(Error)
    ).

timed(Run, Options) :-
    (   option(time_limit(Seconds), Options),
        must_be(between(0.0, inf), Seconds),
        Seconds < inf
    ->  run_number(Run, Number),
        once(shielded(call_with_time_limit(Seconds, journalled(Run, Options), learning(Number))))
    ;   journalled(Run, Options)
    ).

journalled(Run0, Options) :-
    (   option(checkpoint(Directory), Options)
    ->  run_task(Run0, Task),
        run_strategy(Run0, Strategy),
        task_identity(Task, Strategy, Identity),
        set_journal_of_run(journal(Handle), Run0, Run),
        with_checkpoint(Directory, Identity, Handle, Saved, planned(Run, Saved))
    ;   planned(Run0, [])
    ).

planned(Run, Saved) :-
    run_task(Run, Task),
    run_strategy(Run, Strategy),
    (   in_order(Strategy, Task)
    ->  resume(Run, Saved, in_order(0))
    ;   with_plan(Strategy, Task, Plan, resume(Run, Saved, Plan))
    ).

in_order(induce, Task) :-
    task_setting(Task, samplesize, Size),
    Size =:= 0,
    \+ task_setting(Task, evalfn, posonly),
    \+ bars_clauses(Task),
    task_setting(Task, abduce, false),
    task_setting(Task, lazy_on_cost, false).

resume(Run, Saved, Plan) :-
    run_task(Run, Task),
    run_bar(Run, Bar),
    run_seeds(Run, Seeds),
    Goal = ( foldl(commit_all(Run), Saved, state(Seeds, Plan), State),
             with_progress(learn, Bar, cover(State, 0, Run))
           ),
    (   task_pure(Task, true)
    ->  call(Goal)
    ;   task_module(Task, Module),
        with_theory(Module, [], Goal)
    ).

%!  job_options(+Options, -JobOptions) is det.

job_options(Options, JobOptions) :-
    findall(communicator(Name), option(communicator(Name), Options), JobOptions).

cover(State0, Searches0, Run) :-
    State0 = state(Seeds, _),
    (   Seeds == 0
    ->  true
    ;   report(Run, Seeds),
        next_outcomes(Run, State0, Searches0, Outcomes),
        advance(Run, State0, State, Outcomes),
        length(Outcomes, Count),
        Searches is Searches0 + Count,
        cover(State, Searches, Run)
    ).

advance(Run, State0, State, Found) :-
    (   State0 = state(_, in_order(_))
    ->  maplist(unlabelled, Found, Outcomes)
    ;   Outcomes = Found
    ),
    (   run_journal(Run, journal(Handle))
    ->  checkpoint_append(Handle, Outcomes)
    ;   true
    ),
    commit_all(Run, Outcomes, State0, State).

report(Run, Seeds) :-
    run_task(Run, Task),
    run_bar(Run, Bar),
    task_pos(Task, All),
    Total is popcount(All),
    Left is popcount(Seeds),
    Done is Total - Left,
    format(string(Note), '~d positives left', [Left]),
    progress(Bar, Done, Total, Note).

next_outcomes(Run, State, Searches, Outcomes) :-
    State = state(Seeds, Plan),
    run_task(Run, Task),
    run_workers(Run, Workers),
    (   Plan \= in_order(_)
    ->  next_round(Plan, Seeds, Workers, Searches, Outcomes)
    ;   hopeless(Task, _)
    ->  findall(none-0, ( Count is popcount(Seeds), between(1, Count, _) ), Outcomes)
    ;   Plan = in_order(Streak),
        Workers = spread(Options),
        popcount(Seeds) > 1,
        option(communicator(Name), Options, default),
        communicator_property(Name, teams(Teams)),
        Teams \= [_-1],
        \+ better_shared_out(Run, Teams, Searches, Streak)
    ->  search_ahead(Task, Seeds, Teams, Streak, Options, advance(Run, State, _), Outcomes)
    ;   one_search(Run, Seeds, Outcome),
        Outcomes = [Outcome]
    ).

%   While searches are slow and give rules, the workers are better used inside each
%   search, unless that has left them idle. Among very many examples they never
%   search ahead then, as all would be doing the same long proofs. The clock
%   decides only who does the work.

better_shared_out(Run, Teams, Searches, Streak) :-
    Streak =:= 0,
    run_start(Run, Start),
    get_time(Now),
    Now - Start >= 0.1 * Searches,
    (   run_idle(Run, idle(false))
    ;   Teams \= [0-_]                  % The time of other processes is not known here.
    ;   run_task(Run, Task),
        task_pos(Task, Pos),
        task_neg(Task, Neg),
        popcount(Pos) + popcount(Neg) > 50 000
    ).

one_search(Run, Seeds, Outcome) :-
    run_task(Run, Task),
    Seed is lsb(Seeds),
    get_time(Start),
    statistics(process_cputime, Before),
    search_seed(Task, Seed, Seeds, Outcome),
    statistics(process_cputime, After),
    get_time(End),
    (   End - Start > max(0.05, (After - Before) / 1.4)
    ->  run_idle(Run, Idle),
        nb_setarg(1, Idle, true)
    ;   true
    ).

unlabelled(none-Built, none-Built).
unlabelled(rule(Clause, Covered, _)-Built, rule(Clause, Covered)-Built).

commit_all(Run, Outcomes, State0, State) :-
    foldl(commit(Run), Outcomes, State0, State).

%   Gains lists rule(Clause), feature(Label, Clause), and seed(Number) if it gave no rule.

commit(Run, Result-Built, state(Seeds0, Plan0), state(Seeds, Plan)) :-
    (   Plan0 = in_order(Streak0)
    ->  Plan = in_order(Streak),
        seeds_left(Result, Seeds0, Seeds),
        (   Result = rule(Clause, _)
        ->  Gains = [rule(Clause)],
            Streak = 0
        ;   Seed is lsb(Seeds0),
            Gains = [seed(Seed)],
            Streak is Streak0 + 1
        )
    ;   conclude(Result, Plan0-Seeds0, Plan-Seeds, Gains, [])
    ),
    run_number(Run, Number),
    assertz(built(Number, Built)),
    maplist(keep(Run), Gains).

keep(Run, Gain) :-
    run_task(Run, Task),
    (   Gain = seed(Seed)
    ->  seed_example(Task, Seed, Example),
        (   seed_admitted(Task)
        ->  Rule = fact(Example)
        ;   Rule = skipped(Example)
        )
    ;   Rule = Gain
    ),
    run_number(Run, Number),
    assertz(committed(Number, Rule)),
    (   task_pure(Task, false),
        \+ run_strategy(Run, features),
        rule_clause(Rule, Clause)
    ->  task_module(Task, Module),
        add_to_theory(Module, Clause)
    ;   true
    ).

%!  rule_clause(+Rule, -Clause) is semidet.
%
%   Rule puts Clause into the theory.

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
