"""Workers expand nodes and search seeds ahead, and the theory is that of one worker."""

import json
import random

import pytest

TEAMS = [("--workers", 2), ("--workers", 1, "--processes", 2)]


def write_problem(stem, background, pos, neg):
    for suffix, lines in {"b": [background], "f": pos, "n": neg}.items():
        stem.with_suffix(f".{suffix}").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return stem


def report(cli, stem, *options):
    done = cli("learn", stem, "--json", *options, timeout=40)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture
def one_long_search(tmp_path):
    """Things have parts with ten features. A positive has a part with three given ones."""
    rng = random.Random(1)
    features = [f"f{number}" for number in range(10)]
    lines = [
        ":- set(clauselength, 6), set(nodes, 2500), modeh(1, good(+thing)).",
        ":- modeb(*, part(+thing, -part)), determination(good/1, part/2).",
        "slowly :- between(1, 150, N), N >= 150.",
    ]
    for name in features:
        lines.append(f":- modeb(1, {name}(+part)), determination(good/1, {name}/1).")
        lines.append(f"{name}(Part) :- has(Part, {name}), slowly.")
    pos, neg = [], []
    for thing in (f"'物{number}😀'" for number in range(120)):
        parts = [{name for name in features if rng.random() < 0.6} for _ in range(2)]
        for number, names in enumerate(parts):
            lines.append(f"part({thing}, p({thing}, {number})).")
            lines += [f"has(p({thing}, {number}), {name})." for name in sorted(names)]
        good = any({"f1", "f5", "f8"} <= names for names in parts)
        (pos if good else neg).append(f"good({thing}).")
    return write_problem(tmp_path / "things", "\n".join(lines), pos, neg)


@pytest.mark.parametrize("team", TEAMS, ids=["threads", "processes"])
def test_one_search_is_shared_out(swipl, one_long_search, team):
    processes = 2 if "--processes" in team else 1
    swipl(f"""
        :- use_module(library(prolog_mr/ilp)).
        :- use_module(library(prolog_mr/ilp/learn/search/lookahead)).
        :- wrap_predicate(prolog_mr_lookahead:taken_ahead(_, _, _, _, _, _, _), test, Taken,
                          ( Taken, flag(taken, N, N + 1) )).
        learned(Communicator, Theory-Built) :-
            load_problem('{one_long_search}', Problem),
            learn(Problem, Theory, [communicator(Communicator), report(Report)]),
            get_dict(clauses_built, Report, Built).
        main :-
            init_interface([workers({team[1]}), processes({processes})]),
            create_communicator(alone, [0-1]),
            learned(alone, Alone),
            assertion(get_flag(taken, 0)),
            learned(default, Together),
            assertion(Together =@= Alone),
            assertion(Alone = [(_ :- _, _, _, _)]-_),
            assertion(\\+ get_flag(taken, 0)).
    """)


@pytest.mark.parametrize("team", TEAMS, ids=["threads", "processes"])
def test_a_later_seed_sees_earlier_seeds_as_facts(cli, tmp_path, team):
    """Only the fact ok(b), which a seed becomes, lets the rule prove the later examples."""
    background = """
        :- modeh(1, ok(+item)), modeb(1, next(+item, -item)), modeb(1, ok(+item)).
        :- determination(ok/1, next/2), determination(ok/1, ok/1).
        next(c, 'б'). next(d, 'б'). next(e, 'б'). next(x, y).
    """
    pos = [f"ok({item})." for item in ["a1", "a2", "a3", "'б'", "c", "d", "e"]]
    stem = write_problem(tmp_path / "ok", background, pos, ["ok(x)."])
    alone = report(cli, stem, "--workers", 1)
    assert alone["theory"][-1]["clause"] == "ok(A) :-\n    next(A, B),\n    ok(B)."
    assert report(cli, stem, *team) == alone


@pytest.mark.parametrize("team", TEAMS, ids=["threads", "processes"])
def test_a_search_that_is_not_needed_may_be_endless(cli, tmp_path, team):
    """The rule for the seed 2 covers 3, whose bottom clause would never be complete."""
    background = """
        :- modeh(1, ok(+item)), modeb(*, big(+item)), determination(ok/1, big/1).
        big(N) :- N > 1, between(1, 300000, K), K >= 300000.
        big(3) :- between(1, inf, K), K < 0.
    """
    pos = [f"ok({item})." for item in [1, 2, 3]]
    stem = write_problem(tmp_path / "ok", background, pos, ["ok(0)."])
    clauses = [row["clause"] for row in report(cli, stem, *team)["theory"]]
    assert clauses == ["ok(1).", "ok(A) :-\n    big(A)."]


@pytest.mark.parametrize("recursive", [False, True])
def test_searches_that_start_from_a_guess_give_the_same_rules(cli, tmp_path, recursive):
    """Labels are random, so there are many rules, and each search changes its mind often."""
    rng = random.Random(2)
    lines = [
        ":- set(noise, 1), set(depth, 5), set(nodes, 300), modeh(1, ok(+item)).",
        ":- modeb(*, has(+item, #mark)), determination(ok/1, has/2).",
        ":- modeb(1, next(+item, -item)), determination(ok/1, next/2).",
        ":- modeb(1, ok(+item)), determination(ok/1, ok/1)." if recursive else "",
        *(f"has({item}, {mark})." for item in range(80) for mark in rng.sample(range(9), 3)),
        *(f"next({item}, {rng.randrange(item)})." for item in range(1, 80)),
    ]
    examples = [f"ok({item})." for item in rng.sample(range(80), 80)]
    stem = write_problem(tmp_path / "ok", "\n".join(lines), examples[:40], examples[40:])
    alone = report(cli, stem, "--workers", 1)
    assert sum(":-" in row["clause"] for row in alone["theory"]) > 4
    assert report(cli, stem, "--workers", 4) == alone


@pytest.mark.parametrize(("nodes", "noise"), [(150, 3), (700, 0)])
def test_levels_give_what_the_open_list_gives(cli, one_long_search, nodes, noise):
    """A beam too wide to drop anything makes the search keep every child in a heap."""
    options = ["--workers", 1, "--set", f"nodes={nodes}", "--set", f"noise={noise}"]
    options += ["--set", "clauselength=5"]
    by_levels = report(cli, one_long_search, *options)
    assert report(cli, one_long_search, *options, "--set", "openlist=1000000") == by_levels
