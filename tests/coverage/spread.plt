% on: threads, processes
:- use_module(library(plunit)).
:- use_module(library(prolog_mr)).
:- use_module(library(prolog_mr/ilp/coverage/bitset)).
:- use_module(library(prolog_mr/ilp/coverage/engine)).
:- use_module(library(prolog_mr/ilp/coverage/score)).

:- dynamic example/3, divisor/1.

:- forall(between(1, 3000, N), assertz(example(N, pos, p(N)))).

% Slow enough to be worth a job on any machine.
multiple(N) :- between(1, 300, K), K =:= 300, divisor(D), N mod D =:= 0.

divide_by(D) :-
    retractall(divisor(_)),
    assertz(divisor(D)).

multiples(D, Set) :-
    findall(N, ( between(1, 3000, N), N mod D =:= 0 ), Ns),
    list_bitset(Ns, Set).

team(Engine) :-
    set_flag(prolog_mr_spreadable, 100),        % as after enough proofs to repay a first job
    findall(Rank-2, ( communicator_property(default, teams(Teams)), member(Rank-_, Teams) ), All),
    (   All = [_|Remote], Remote \== []
    ->  Resources = Remote
    ;   Resources = All
    ),
    create_communicator(provers, Resources),
    new_engine(user, user:example, [parallel([communicator(provers)])], Engine).

items(Count) :-
    aggregate_all(sum(N), communicator_property(provers, items(_, N)), Count).

outcome(Engine, Literals, A, Max, Outcome) :-
    example_set(Engine, pos, All),
    pure_cover(Engine, pos, p(A), Literals, All, Max, Outcome).

:- begin_tests(spread).

test(workers_follow_the_background,
     [setup(team(Engine)), cleanup(delete_communicator(provers))]) :-
    forall(member(D, [7, 11, 7]),
           ( divide_by(D),
             multiples(D, Expected),
             items(Before),
             outcome(Engine, [multiple(A)], A, inf, Outcome),
             items(After),
             assertion(Outcome == covered(Expected)),
             assertion(After > Before)
           )).

test(the_limit_is_exact, [ forall(member(Max, [0, 100, 427, 428])),
                           setup(team(Engine)),
                           cleanup(delete_communicator(provers))
                         ]) :-
    divide_by(7),
    multiples(7, Set),
    outcome(Engine, [multiple(A)], A, Max, Outcome),
    (   Max == 428
    ->  assertion(Outcome == covered(Set))
    ;   assertion(Outcome == too_many)
    ).

test(the_first_error_wins, [ setup(team(Engine)),
                             cleanup(delete_communicator(provers)),
                             throws(error(evaluation_error(_), proving(_, p(1400), _)))
                           ]) :-
    divide_by(7),
    example_set(Engine, pos, All),
    clause_cover(Engine, pos, p(A), [multiple(A), 1 / (A mod 1400) > 0], All, inf, _).

test(many_clauses_make_one_job, Covers == Expected) :-
    new_engine(user, user:example, [], Engine),
    findall((p(A) :- A mod D =:= 0), between(2, 40, D), Clauses),
    findall(Set-0, ( between(2, 40, D), multiples(D, Set) ), Expected),
    score_clauses(Engine, Clauses, Covers, []).

:- end_tests(spread).
