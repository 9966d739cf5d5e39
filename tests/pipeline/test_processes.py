from pathlib import Path

import pytest

from prolog_mr import history

PLANS = Path(__file__).with_name("random_plans.pl")

# The first item to run in a worker process kills that process.
KILLER = """
fatal(X, X) :-
    (   map_reduce_rank(Rank), Rank > 0, \\+ exists_directory(killed),
        catch(make_directory(killed), _, fail)
    ->  current_prolog_flag(pid, Pid), process_kill(Pid, kill)
    ;   true
    ).
bucket(X, Key-X) :- Key is X mod 50.
start :- init_interface([processes(3), workers(1)]), create_communicator(far, [1-1, 2-1]).
kill_a_worker :-
    map_reduce_maplist([_, P]>>current_prolog_flag(pid, P), [x], [Pid], [communicator(far)]),
    process_kill(Pid, kill).
"""


@pytest.mark.parametrize(
    ("ranks", "first"), [(None, 200), pytest.param(3, 300, marks=pytest.mark.slow)]
)
def test_random_plans_across_processes(swipl, ranks, first):
    printed = swipl(
        f""":- use_module('{PLANS}').
        main :- init_interface([processes(3), workers(1)]),
                check_random_plans({first}, {first + 9}, [history(false)]), write(ok).""",
        ranks=ranks,
    )
    assert printed == "ok"


@pytest.mark.parametrize(
    "place", [2, *(pytest.param(place, marks=pytest.mark.slow) for place in (0, 1, 3))]
)
def test_a_process_dies_in_any_stage(swipl, tmp_path, place):
    steps = ["map(bucket)", "cache, join([1-a, 2-b])", "sort"]
    steps.insert(place, "map(fatal)")
    printed = swipl(
        f"""{KILLER}
        main :- start, pipeline(range(1, 150), [{", ".join(steps)}], Items, [communicator(far)]),
                print(Items)."""
    )
    assert (tmp_path / "killed").exists()
    assert printed == "[1-(1-a),1-(51-a),1-(101-a),2-(2-b),2-(52-b),2-(102-b)]"


@pytest.mark.slow
def test_many_random_plans(swipl):
    program = f":- use_module('{PLANS}'). main :- check_random_plans(1000, 1800, []), write(ok)."
    assert swipl(program) == "ok"


def test_a_process_dies_under_a_cache_and_a_stream(swipl):
    printed = swipl(
        f"""{KILLER}
        main :- start, Options = [communicator(far)],
                pipeline(range(1, 500), [cache, count], 500, Options),
                kill_a_worker,
                pipeline(range(1, 500), [cache, reduce(sum_list)], Sum, Options),
                findall(X, ( pipeline_item(range(1, 500), [distinct], X, Options),
                             ( X =:= 30 -> kill_a_worker ; true ) ), Items),
                numlist(1, 500, Items), print(Sum)."""
    )
    assert printed == "125250"


def test_a_script_on_other_ranks_outdates_a_cache(swipl):
    printed = swipl(
        f"""{KILLER}
        :- dynamic factor/1.
        scaled(X, Y) :- factor(F), Y is F * X.
        main :- start,
                forall(member(F, [2, 3]),
                       ( send_script(far, asserta(factor(F))),
                         pipeline([5], [map(scaled), cache], Items, [communicator(far)]),
                         print(Items) ))."""
    )
    assert printed == "[10][15]"


def test_steals_reach_the_timeline(swipl, cli, tmp_path):
    swipl("""skewed(X, X) :- ( X =< 40 -> sleep(0.01) ; true ).
             main :- init_interface([processes(2), workers(1)]),
                     pipeline(range(1, 400), [map(skewed), count], 400).""")
    (run,) = history()
    assert {piece.rank for piece in run.slices} == {0, 1}
    assert run.steals
    cli("explain", "--html", tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text().count('<g class="steal">') == len(run.steals)
