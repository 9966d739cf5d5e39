:- use_module(library(plunit)).
:- use_module(library(prolog_mr/ilp/coverage/answers), [bounded/2, remembered/3]).
:- use_module(library(prolog_mr/ilp/coverage/bitset)).
:- use_module(library(prolog_mr/ilp/coverage/engine)).
:- use_module(library(prolog_mr/ilp/coverage/memo), [engine_memo/2, memo_bytes/1]).
:- use_module(library(prolog_mr/ilp/coverage/plain), [clause_literals/3]).
:- use_module(library(prolog_mr/ilp/coverage/program), [pure_goal/2]).
:- use_module(library(prolog_mr/ilp/coverage/shield)).
:- use_module(library(prolog_mr/ilp/coverage/split)).

:- dynamic example/3, small/1, state/1.
:- thread_local mine/1.

:- forall(between(1, 40, N), assertz(example(N, pos, p(N)))).
:- forall(( between(1, 60, A), between(1, 60, B), N is 60*(A - 1) + B ),
          assertz(example(N, neg, q(A, B)))).

:- dynamic link/2.
:- forall(( between(1, 6, A), between(1, 6, B) ), assertz(link(A, B))).

small(1). small(2). small(3).
next(1, 2). next(2, 3). next(3, 4).
has(2, a). has(2, b). has(3, a).
red(a).
down(0).
down(N) :- N > 0, M is N - 1, down(M).
forever(X) :- forever(X).
inverse(N) :- 1 / (N - 3) > 0.
ticking(_) :- flag(ticks, T, T + 1), T mod 2 =:= 0.
long(N) :- long(N, 3000).
long(_, 0).
long(N, K) :- K > 0, Next is K - 1, long(N, Next).
first_of_many(N, M) :- between(N, inf, M), down(0).

:- dynamic slow/2, both/3, item/2, subset_of/3, rare/2.

:- forall(( between(1, 3, Set), between(1, 16, N) ), assertz(item(Set, N))).

subset_of(Set, 1, [X]) :- item(Set, X).
subset_of(Set, N, [X, Y|Ys]) :-
    N > 1, M is N - 1, subset_of(Set, M, [Y|Ys]), item(Set, X), X @> Y, X \== 7.

rare(Set, Xs) :-
    subset_of(Set, 4, Xs), Xs = [_, _, _, Low], \+ small(Low), lists:member(Low, [11, 12]).

slow(N, M) :- between(1, 3000, K), K > 2995, M is K - 2996, M =< N, down(M).

both(N, none, N).
both(N, A, B) :- slow(N, A), \+ down(3), slow(N, B), ( A < B ; down(A) ).

engine(Engine) :-
    new_engine(user, user:example, [], Engine).

covered(Engine, Type, Clause, Ns) :-
    clause_literals(Clause, Head, Literals),
    example_set(Engine, Type, All),
    clause_cover(Engine, Type, Head, Literals, All, inf, Set),
    bitset_list(Set, Ns).

inferences(Goal, Count) :-
    statistics(inferences, Before),
    once(Goal),
    statistics(inferences, After),
    Count is After - Before.

bodies(Clause, Bodies) :-
    engine(Engine),
    engine_key(Engine, Key),
    engine_memo(Key, Memo),
    clause_literals(Clause, Head, Literals),
    split_clause(Engine, Memo, Head, Literals, Parts),
    pairs_values(Parts, Bodies).

:- begin_tests(work_avoided).

test(a_determinate_literal_joins_each_part,
     Bodies == [[next(A, B), has(B, C), red(C)], [next(A, B), small(B)]]) :-
    bodies((p(A) :- next(A, B), has(B, C), red(C), small(B)), Bodies).

test(nothing_moves_past_a_risky_literal, Bodies == [[small(A)], [inverse(A), has(A, B)]]) :-
    bodies((p(A) :- small(A), inverse(A), has(A, B)), Bodies).

test(a_rule_uses_the_remembered_answers_of_another, forall(between(1, 8, Limit))) :-
    engine(Engine),
    engine_key(Engine, Key),
    forall(remembered(Key, user:slow(4, _), Limit), true),
    inferences(findall(A-B, remembered(Key, user:both(4, A, B), Limit), Found), Ours),
    inferences(findall(A-B, bounded(user:both(4, A, B), Limit), Expected), Plain),
    assertion(Found == Expected),
    assertion(( Limit < 8 ; Ours < Plain / 3 )).

test(a_costly_rule_remembers_its_filters, forall(between(1, 10, Limit))) :-
    engine(Engine),
    engine_key(Engine, Key),
    ignore(remembered(Key, user:rare(1, _), 10)),
    inferences(findall(Xs, remembered(Key, user:rare(2, Xs), Limit), Found), Ours),
    inferences(findall(Xs, bounded(user:rare(2, Xs), Limit), Expected), Plain),
    assertion(Found == Expected),
    assertion(( Limit < 10 ; Found \== [], Ours < Plain )),
    free_engine(Engine).

test(a_variant_is_not_proved_again, true(Count < 40)) :-
    engine(Engine),
    example_set(Engine, neg, All),
    clause_cover(Engine, neg, q(A, B), [next(A, B)], All, inf, Set),
    inferences(clause_cover(Engine, neg, q(C, D), [next(C, D)], All, inf, Set), Count).

test(examples_that_look_alike_share_a_proof, true(Count < 3600)) :-
    engine(Engine),
    covered(Engine, neg, (q(A, _) :- small(A)), _),
    example_set(Engine, neg, All),
    inferences(clause_cover(Engine, neg, q(B, _), [has(B, _)], All, inf, Set), Count),
    assertion(range_bitset(61, 180, Set)).

test(a_costly_rule_runs_once_for_each_call, true(Count < 20 000)) :-
    new_engine(user, user:example, [depth(5000)], Engine),
    covered(Engine, pos, (p(A) :- long(A), A > 50), _),
    inferences(covered(Engine, pos, (p(B) :- long(B), B > 38), Ns), Count),
    assertion(Ns == [39, 40]).

test(equal_bindings_are_followed_once, true(Count < 40 000)) :-
    engine(Engine),
    inferences(covered(Engine, pos, (p(A) :- link(A, B), link(B, C), link(C, D), link(D, E),
                                             link(E, F), link(F, G), link(G, H), red(H)),
                       []),
               Count).

test(memos_stay_within_the_budget,
     [ setup(current_prolog_flag(prolog_mr_memo_bytes, Budget)),
       cleanup(set_prolog_flag(prolog_mr_memo_bytes, Budget))
     ]) :-
    set_prolog_flag(prolog_mr_memo_bytes, 100 000),
    engine(Engine),
    forall(between(1, 3000, K),
           ( covered(Engine, pos, (p(A) :- small(A), A \== K), Ns),
             assertion(subtract([1, 2, 3], [K], Ns))
           )),
    memo_bytes(Bytes),
    assertion(Bytes =< 100 000),
    predicate_property(prolog_mr_coverage_memo:part_state(_, _, _, _, _), number_of_clauses(Parts)),
    assertion(Parts < 300),
    aggregate_all(count, current_trie(_), Tries),
    assertion(Tries < 12).

:- end_tests(work_avoided).

:- begin_tests(no_shortcut_changes_an_answer).

test(a_literal_alone_has_one_more_level, Alone-Joined == 9-8) :-
    engine(Engine),
    covered(Engine, pos, (p(A) :- down(A)), Ns1),
    covered(Engine, pos, (p(A) :- down(A), A = A), Ns2),
    max_list(Ns1, Alone),
    max_list(Ns2, Joined).

test(an_interruption_leaves_no_depth_limit,
     forall(member(Proof, [ bounded(user:small(1), 3),
                            shielded(call_with_depth_limit(user:small(1), 3, _)) ]))) :-
    forall(between(1, 150, _),
           ( catch(call_with_time_limit(0.001, ( repeat, once(Proof), fail )),
                   time_limit_exceeded,
                   true),
             assertion(down(100))
           )).

test(a_loop_ends_at_the_bound, Ns == []) :-
    engine(Engine),
    covered(Engine, pos, (p(A) :- forever(A)), Ns).

test(a_rule_is_not_run_past_the_solution_needed, Ns == [1, 2, 3]) :-
    engine(Engine),
    covered(Engine, pos, (p(A) :- small(A), first_of_many(A, B), B > 4), Ns).

test(an_error_names_clause_and_example, Text == Expected) :-
    engine(Engine),
    catch(covered(Engine, pos, (p(A) :- inverse(A), A > 50), _), Error, true),
    Error = error(evaluation_error(zero_divisor), _),
    prolog:translate_message(Error, Lines, []),
    with_output_to(string(All), print_message_lines(current_output, '', Lines)),
    split_string(All, "\n", "", [_|Text]),
    Expected = ["while proving the example p(3)", "with the clause p(A):-inverse(A), A>50", ""].

test(a_guard_still_prevents_the_error, Ns == []) :-
    engine(Engine),
    covered(Engine, pos, (p(A) :- next(A, 2), inverse(A)), Ns).

test(side_effects_all_happen, Ticks == 80) :-
    engine(Engine),
    flag(ticks, _, 0),
    forall(between(1, 2, _), covered(Engine, pos, (p(A) :- ticking(A), small(A)), [1, 3])),
    flag(ticks, Ticks, 0).

test(a_meta_call_is_as_pure_as_its_goals, Pure == [1, 3, 5]) :-
    engine(Engine),
    Goals = [ maplist(next, [1], _), maplist(ticking, [1]), call(user:next(1), _),
              call(_, 1), setof(A, B^has(A, B), _), setof(A, B^ticking(B), _),
              catch(small(1), _, true), freeze(A, small(A)),
              aggregate_all(max(random_float), small(_), _) ],
    findall(N, ( nth1(N, Goals, Goal), pure_goal(Engine, Goal) ), Pure).

test(thread_local_facts_are_read_each_time, Before-After == []-[7]) :-
    engine(Engine),
    covered(Engine, pos, (p(A) :- mine(A)), Before),
    assertz(user:mine(7)),
    covered(Engine, pos, (p(A) :- mine(A)), After).

test(a_predicate_that_keeps_changing) :-
    engine(Engine),
    forall(between(1, 20, N),
           ( retractall(user:state(_)),
             assertz(user:state(N)),
             covered(Engine, pos, (p(A) :- state(A)), Ns),
             assertion(Ns == [N])
           )).

test(a_file_loaded_again, Before-After == [5]-[6]) :-
    engine(Engine),
    reload("loaded(5)."),
    covered(Engine, pos, (p(A) :- loaded(A)), Before),
    reload("loaded(6)."),
    refresh_engine(Engine),
    covered(Engine, pos, (p(A) :- loaded(A)), After).

reload(Text) :-
    setup_call_cleanup(open_string(Text, In), load_files(user:again, [stream(In)]), close(In)).

test(examples_with_variables, Ns == []) :-
    assertz(open:example(1, pos, p(_))),
    new_engine(user, open:example, [], Engine),
    covered(Engine, pos, (p(A) :- small(A), red(A)), Ns).

:- end_tests(no_shortcut_changes_an_answer).
