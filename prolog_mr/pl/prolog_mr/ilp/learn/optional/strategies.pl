:- module(prolog_mr_strategies,
          [ with_plan/4,                % +Strategy, +Task, -Plan, :Goal
            next_round/5,               % +Plan, +Seeds, +Workers, +Searches, -Outcomes
            conclude/5                  % +Result, +Plan0-Seeds0, -Plan-Seeds, -Gains, ?Tail
          ]).
:- use_module(library(apply), [foldl/4, maplist/3]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(library(option), [option/3]).
:- use_module(library(pairs), [pairs_keys_values/3]).
:- use_module(library(record), [(record)/1, op(_, _, record)]).
:- use_module('../../../../prolog_mr', [communicator_property/2, map_reduce_maplist/4]).
:- use_module('../../coverage/bitset', [bitset_list/2, bitset_prefix/3]).
:- use_module('../../coverage/engine', [engine_needs/2, refresh_engine/1]).
:- use_module('../acceptance', [better_label/2]).
:- use_module('../bottom', [seed_example/3]).
:- use_module('../obstacles', [hopeless/2, rival_covers_all/1]).
:- use_module('../search', [search_seed/4]).
:- use_module('../task', [ bars_clauses/1, override_settings/3, set_task_fields/3, task_engine/2,
                           task_hooks/2, task_neg/2, task_pos/2, task_rival/2, task_setting/3 ]).
:- use_module(adoption, [adopted/5]).
:- use_module(barring, [barring_search/3, with_barred/3]).
:- use_module(covers, [task_cover/6]).
:- use_module(sampling, [sample_seeds/4, with_chance/3]).
:- use_module(features, [ corrected_search/6, enough_features/2, feature_search/4, new_features/5,
                          no_features/1, without_class/3 ]).
:- autoload(abduction, [abductive_search/4]).

:- meta_predicate with_plan(+, +, -, 0).
:- public answer/3.

/** <module> Other ways to choose seeds and keep rules

  - `induce` with a `samplesize` searches several random seeds, and keeps the best rule.
    Under `posonly`, it also removes the random examples that a rule covers.
    `abduce` and `lazy_on_cost` come here too, for adoption.pl, and so does barring.pl.
  - `cover` scores clauses on all positives, and so does `features`.
  - `max` takes every positive as a seed. Its rule must beat the best one so far
    that covers it.

What a search finds depends only on its _request_, request(Seed, Pos, Rival). So
a round maps over the requests that are likely to come, and keeps the outcomes for
as long as they turn out to be the ones needed.

A plan has:

  - sample: the seeds still to search before a rule is chosen, first to last.
  - chosen: the best of the sample so far, as choice(Gain, Label, Covered), or `none`.
  - labels: for `max`, Label-Served for each clause of the theory, latest first,
    with the examples for which it was the best so far.
  - features: for `features`, those found so far.
*/

:- record plan(strategy, task, chance, sample = [], chosen = none, labels = [], features).

%!  with_plan(+Strategy, +Task, -Plan, :Goal) is semidet.

with_plan(Strategy, Given, Plan, Goal) :-
    (   Strategy == induce
    ->  Task = Given
    ;   override_settings([greedy-false], Given, Task)
    ),
    task_pos(Task, Seeds),
    no_features(Known),
    with_chance(Task, Chance,
                ( make_plan([ strategy(Strategy), task(Task), chance(Chance), features(Known) ],
                            Blank),
                  next_sample(Seeds, Blank, Plan),
                  Goal
                )).

next_sample(Seeds, Plan0, Plan) :-
    (   Seeds == 0
    ->  Sample = []
    ;   sample_size(Plan0, Size)
    ->  plan_chance(Plan0, Chance),
        sample_seeds(Chance, Size, Seeds, Sample)
    ;   First is lsb(Seeds),
        Sample = [First]
    ),
    set_plan_fields([sample(Sample), chosen(none)], Plan0, Plan).

sample_size(Plan, Size) :-
    \+ plan_strategy(Plan, max),
    plan_task(Plan, Task),
    task_setting(Task, samplesize, Size),
    Size > 0.

%!  next_round(+Plan, +Seeds, +Workers, +Searches, -Outcomes:list) is det.
%
%   Outcomes are those of the next one or more searches. Searches have been made so far.

next_round(Plan, Seeds, Workers, Searches, Outcomes) :-
    plan_task(Plan, Task),
    plan_strategy(Plan, Strategy),
    likely_seeds(Plan, Seeds, Workers, Searches, Likely),
    maplist(request(Plan, Seeds), Likely, Requests),
    (   Workers = spread(Options),
        Requests = [_, _|_]
    ->  task_engine(Task, Engine),
        engine_needs(Engine, Needs),
        map_reduce_maplist(answer(Strategy-Task), Requests, Answers,
                           [needs(Needs), chunk_size(1)|Options])
    ;   maplist(answer(Strategy-Task), Requests, Answers)
    ),
    pairs_keys_values(Answered, Requests, Answers),
    (   Answers = [raised(Error)|_]
    ->  throw(Error)
    ;   needed(Plan-Seeds, Answered, Outcomes)
    ).

%   Early rules cover the most, so rounds start small.

likely_seeds(Plan, Seeds, Workers, Searches, Likely) :-
    plan_sample(Plan, Sample),
    (   Workers = spread(Options),
        option(communicator(Name), Options, default),
        communicator_property(Name, workers(Count)),
        Count > 1
    ->  (   ( sample_size(Plan, _) ; greedy(Plan) )
        ->  Likely = Sample
        ;   Size is Count * min(8, 1 + Searches // (4*Count)),
            bitset_prefix(Seeds, Size, Prefix),
            bitset_list(Prefix, Likely)
        )
    ;   Sample = [First|_],
        Likely = [First]
    ).

request(Plan, Seeds, Seed, request(Seed, Pos, Rival)) :-
    plan_task(Plan, Task),
    (   greedy(Plan)
    ->  Pos = Seeds
    ;   task_pos(Task, Pos)
    ),
    plan_labels(Plan, Labels),
    (   member(Label-Served, Labels),
        getbit(Served, Seed) =:= 1
    ->  Rival = Label
    ;   task_rival(Task, Rival)
    ).

%   Clauses are scored on the positives left. Lazy literals make Aleph do so in
%   induce_cover and induce_features too.

greedy(Plan) :-
    plan_strategy(Plan, Strategy),
    (   Strategy == induce
    ->  true
    ;   Strategy \== max,
        plan_task(Plan, Task),
        task_hooks(Task, Hooks),
        memberchk(lazy, Hooks)
    ).

answer(Strategy-Task0, _, none-0) :-
    Strategy \== features,
    hopeless(Task0, _),
    !.
answer(Strategy-Task0, request(Seed, Pos, Rival), Answer) :-
    set_task_fields([rival(Rival)], Task0, Task),
    task_engine(Task, Engine),
    refresh_engine(Engine),
    catch(search(Strategy, Task, Seed, Pos, Answer),
          error(Formal, Context),
          Answer = raised(error(Formal, Context))).

search(features, Task, Seed, Pos, Outcome) => feature_search(Task, Seed, Pos, Outcome).
search(max, Task, _, _, Outcome), rival_covers_all(Task) => Outcome = none-0.
search(max, Task, Seed, Pos, Outcome) => search_seed(Task, Seed, Pos, Outcome).
search(induce, Task, Seed, Pos, Outcome), bars_clauses(Task) =>
    barring_search(Task, rule_search(Seed, Pos), Outcome).
search(_, Task, Seed, Pos, Outcome) => rule_search(Seed, Pos, Task, Outcome).

rule_search(Seed, Pos, Task, Outcome) :-
    (   task_setting(Task, abduce, true)
    ->  abductive_search(Task, Seed, Pos, Outcome)
    ;   search_seed(Task, Seed, Pos, Outcome)
    ).

%   A round ends with its sample, since drawing the next one cannot be undone.

needed(Plan0-Seeds0, Answered, Outcomes) :-
    (   plan_sample(Plan0, [Seed|Others]),
        request(Plan0, Seeds0, Seed, Request),
        memberchk(Request-(Found-Count), Answered)
    ->  corrected(Plan0, Request, Found-Count, Result-Built),
        Outcomes = [Result-Built|Later],
        (   Others == [],
            sample_size(Plan0, _)
        ->  Later = []
        ;   conclude(Result, Plan0-Seeds0, Next, _, []),
            needed(Next, Answered, Later)
        )
    ;   Outcomes = []
    ).

corrected(Plan, request(Seed, Pos, _), Outcome0, Outcome) :-
    (   Outcome0 = good(_, _)-_
    ->  plan_task(Plan, Task),
        plan_features(Plan, Known),
        corrected_search(Task, Seed, Pos, Known, Outcome0, Outcome)
    ;   Outcome = Outcome0
    ).

%!  conclude(+Result, +State0:pair, -State:pair, -Gains:list, ?Tail) is det.
%
%   The search of the next seed gave Result. A state is Plan-Seeds, and Gains are
%   as in covering.pl.

conclude(barred(Keys, Result), Plan0-Seeds0, State, Gains, Tail) =>
    plan_task(Plan0, Task0),
    with_barred(Keys, Task0, Task),
    set_task_of_plan(Task, Plan0, Plan),
    conclude(Result, Plan-Seeds0, State, Gains, Tail).
conclude(good(Features, Result), Plan0-Seeds0, State, Gains, Tail) =>
    plan_task(Plan0, Task),
    task_setting(Task, max_features, Most),
    plan_features(Plan0, Known0),
    new_features(Features, Most, Known0, Known, New),
    task_setting(Task, dependent, Place),
    maplist(without_class(Place), New, Freed),
    append(Freed, Rest, Gains),
    set_features_of_plan(Known, Plan0, Plan1),
    conclude(Result, Plan1-Seeds0, Plan-Seeds, Rest, Tail),
    (   enough_features(Known, Most)
    ->  set_sample_of_plan([], Plan, Ended),
        State = Ended-0
    ;   State = Plan-Seeds
    ).
conclude(Result, Plan0-Seeds0, State, Gains, Tail) =>
    plan_sample(Plan0, [Seed|Others]),
    plan_chosen(Plan0, Chosen0),
    plan_task(Plan0, Task),
    choice(Result, Task, Seed, Choice),
    (   Chosen0 = choice(_, Top, _),
        Choice = choice(_, Label, _),
        \+ better_label(Label, Top),
        Top \= label(_, _, _, -1.0Inf)
    ->  Chosen = Chosen0
    ;   Chosen = Choice
    ),
    (   Others == []
    ->  adopt(Chosen, Seed, Plan0-Seeds0, Plan1-Seeds, Gains, Tail),
        next_sample(Seeds, Plan1, Plan)
    ;   set_plan_fields([sample(Others), chosen(Chosen)], Plan0, Plan),
        Seeds = Seeds0,
        Gains = Tail
    ),
    State = Plan-Seeds.

choice(rule(Clause, Covered, Label), _, _, choice(rule(Clause), Label, Covered)).
choice(none, Task, Seed, choice(seed(Seed), Label, Covered)) :-
    task_rival(Task, Label),
    Covered is 1 << Seed.

%   Under `max`, a clause joins the theory if it is the best so far for some example.
%   Otherwise, if it covers none of the seeds left, the last one searched goes.

adopt(choice(Gain, Label, Credited), Seed, Plan0-Seeds0, Plan-Seeds, Gains, Tail) :-
    plan_task(Plan0, Task),
    adopted(Task, Gain, Credited, Adopted, Covered),
    (   plan_strategy(Plan0, max)
    ->  Seeds is Seeds0 /\ \(1 << Seed),
        plan_labels(Plan0, Labels),
        foldl(not_served(Label), Labels, Credited, Improved),
        (   Improved == 0
        ->  Plan = Plan0,
            Gains = Tail
        ;   set_labels_of_plan([Label-Improved|Labels], Plan0, Plan),
            append(Adopted, Tail, Gains)
        )
    ;   (   plan_strategy(Plan0, induce),
            task_setting(Task, evalfn, posonly)
        ->  foldl(without_covered, Adopted, Task, Next),
            set_task_of_plan(Next, Plan0, Plan)
        ;   Plan = Plan0
        ),
        append(Adopted, Tail, Gains),
        (   Seeds0 /\ Covered =:= 0
        ->  Seeds is Seeds0 /\ \(1 << Seed)
        ;   Seeds is Seeds0 /\ \Covered
        )
    ).

without_covered(Gain, Task0, Task) :-
    (   Gain = seed(Seed)
    ->  seed_example(Task0, Seed, Clause)
    ;   arg(1, Gain, Clause)
    ),
    task_neg(Task0, Random),
    task_cover(Task0, neg, Clause, Random, inf, Covered),
    Left is Random /\ \Covered,
    set_task_fields([neg(Left)], Task0, Task).

not_served(label(_, _, _, Value), label(_, _, _, Other)-Served, Examples0, Examples) :-
    (   Other >= Value
    ->  Examples is Examples0 /\ \Served
    ;   Examples = Examples0
    ).
