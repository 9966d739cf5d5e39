import itertools
import math
import os
import random
import re
from pathlib import Path

import pytest

import prolog_mr
from tests.conftest import ROOT, run, swipl_command


def test_findall_gives_a_dict_for_each_solution():
    found = prolog_mr.findall(
        "member(W, Words), between(1, N, X), _Y is X * X, _Y mod 5000 =:= 0.",
        Words=["мир", "🙂"],
        N=20_000,
    )
    numbers = [x for x in range(1, 20_001) if x * x % 5000 == 0]
    assert found == [{"W": word, "X": x} for word in ["мир", "🙂"] for x in numbers]


def test_once_and_minimum():
    assert prolog_mr.once("between(1, inf, X), X > Limit", Limit=100_000) == {"X": 100_001}
    assert prolog_mr.once("1 < 2") == {}
    assert prolog_mr.once("member(X, [])") is None
    goal = "between(1, 50000, X), C is abs(X mod 1000 - 7)"
    assert prolog_mr.minimum("C", goal) == {"X": 7, "C": 0}


def test_a_binding_stays_text():
    text = "a), halt, b('"
    assert prolog_mr.findall("Y = X", X=text) == [{"Y": text}]


def test_options():
    with prolog_mr.Communicator(resources={0: 2}) as pair:
        with pytest.raises(prolog_mr.PrologError, match="Time limit"):
            prolog_mr.once("between(1, inf, X), X < 0", communicator=pair, time_limit=0.3)
        assert pair.teams[0].items > 0


@pytest.mark.parametrize(
    ("goal", "bindings", "message"),
    [
        ("member(X, L)", {"List": [1]}, "does not mention"),
        ("member(X, [1]). fail.", {}, "Syntax error"),
        ("member(X, ", {}, "Syntax error"),
        ("", {}, "Syntax error"),
        ("X is 1 / 0", {}, "zero_divisor"),
    ],
)
def test_bad_input(goal, bindings, message):
    with pytest.raises(prolog_mr.PrologError, match=message):
        prolog_mr.findall(goal, **bindings)


def test_queens_example():
    done = run(["swipl", ROOT / "examples" / "queens.pl", 9])
    assert (done.stdout, done.stderr) == ("352 solutions\n[5,7,9,4,2,8,6,3,1]\n", "")


def test_tour_example(tmp_path):
    generator = random.Random(1)
    names = ["Київ", "東京", "🏠", "Oslo", "Αθήνα", "Lima", "Rome", "Bern"]
    places = {name: (generator.randrange(99), generator.randrange(99)) for name in names}
    file = tmp_path / "cities.csv"
    file.write_text("".join(f"{name},{x},{y}\n" for name, (x, y) in places.items()))

    def length(route):
        legs = itertools.pairwise([*route, route[0]])
        return sum(round(math.dist(places[a], places[b])) for a, b in legs)

    best = min(([names[0], *rest] for rest in itertools.permutations(names[1:])), key=length)
    done = run(["swipl", ROOT / "examples" / "tour.pl", file], env=os.environ | {"LANG": "C.UTF-8"})
    assert (done.stdout, done.stderr) == (f"{length(best)}: {', '.join(best)}\n", "")


@pytest.mark.parametrize("file", ["library/test_thread.pl", "thread/test_libthread.pl"])
@pytest.mark.parametrize("pace", [1.0, 0.0])
def test_swi_prologs_tests_of_library_thread(tmp_path, file, pace):
    if "SWIPL_SOURCE" not in os.environ:
        pytest.skip("the variable SWIPL_SOURCE does not name a copy of swipl-devel")
    source = Path(os.environ["SWIPL_SOURCE"], "tests", file)
    text, count = re.subn(
        r"use_module\(library\(thread\)\)",
        "use_module(library(prolog_mr/thread))",
        source.read_text(),
    )
    script = tmp_path / source.name
    script.write_text(text)
    goal = f"create_prolog_flag(prolog_mr_search_pace, {pace}, []), {source.stem}"
    done = run(swipl_command(script, goal))
    assert (count, done.returncode) == (1, 0), done.stdout + done.stderr
