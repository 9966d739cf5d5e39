% on: processes, mpiexec
:- encoding(utf8).
:- use_module(library(prolog_mr)).
:- use_module(library(prolog_mr/cluster/errands)).
:- use_module(library(prolog_mr/job/tiny_jobs)).

:- dynamic factor/1, scripted/2.

factor(2).
scaled(X, Y) :- factor(F), Y is X*F.
ratio(X, Y) :- Y is 1/X.
tagged(Text, Tagged) :- string_concat("😀", Text, Tagged).
down(0, done) :- !.
down(N, Done) :- Next is N - 1, down(Next, Done).
scripted(X, X).
stubborn(N, Done) :- catch(down(N, Done), _, Done = caught).

far(Map, Items, Values) :-
    map_reduce_maplist(Map, Items, Values, [communicator(far)]).

% Runs the job until it goes as an errand, which a busy machine may delay.
learn(Map, Items, Values) :-
    once(( between(1, 200, _),
           far(Map, Items, _),
           tiny_values(user:Map, Items, [communicator(far)], Values)
         )).

:- begin_tests(tiny_jobs, [setup(create_communicator(far, [2-1]))]).

test(values, Values == ["😀я", "😀日本"]) :-
    learn(tagged, ["я", "日本"], Values).
test(an_edit_follows, Values == [3, 6]) :-
    learn(scaled, [1, 2], [2, 4]),
    retractall(user:factor(_)),
    assertz(user:factor(3)),
    far(user:scaled, [1, 2], Values).
test(a_flag_follows, [cleanup(set_prolog_flag(prefer_rationals, false)), Values == [1r2]]) :-
    learn(ratio, [2], [0.5]),
    set_prolog_flag(prefer_rationals, true),
    learn(ratio, [2], Values).
test(an_error_is_raised, error(evaluation_error(zero_divisor))) :-
    learn(ratio, [2], _),
    far(user:ratio, [0], _).
test(an_endless_item_can_be_left, Values == [done]) :-
    learn(down, [1], _),
    catch(call_with_time_limit(0.5, far(user:down, [-1], _)), time_limit_exceeded, true),
    learn(down, [1], Values).
test(what_a_script_made_impure_runs_on_a_worker, Values == [worker]) :-
    learn(scripted, [1], _),
    send_script(far, ( map_reduce_rank(0) -> true
                     ; asserta(user:(scripted(_, Where) :-
                           !, ( engine_self(_) -> Where = errand ; Where = worker ))) )),
    far(user:scripted, [1], Values).
test(a_catch_all_runs_on_a_worker, Values == [done]) :-
    \+ learn(stubborn, [1], _),
    far(user:stubborn, [200000], Values).
test(an_errand_that_raises_fails, fail) :-
    errand(1, atom_length(_), _).

:- end_tests(tiny_jobs).
