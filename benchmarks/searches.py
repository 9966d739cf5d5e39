"""Searches, against the built-ins. ROWS=queens,tour picks some, and QUEENS=10 shortens one."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import prolog_mr
from benchmarks.harness import REPEATS, Row, duration, medians, ratio_row
from prolog_mr import bridge

# For each search in searches.pl: its title, the target, and how many runs make a median.
SPEEDUPS = {
    "queens": ("12 queens, all solutions", 1.8, REPEATS),
    "queens_clpfd": (f"{os.environ.get('QUEENS', 12)} queens with CLP(FD)", 1.8, 1),
    "join": ("A count over a three-way join", 1.8, REPEATS),
    "counterexample": ("The first counterexample in an endless range", 1.7, REPEATS),
    "tour": ("A 14-city tour, against a global bound", 1.7, REPEATS),
    "golomb": ("A Golomb ruler with CLP(FD), against a global bound", 1.7, REPEATS),
    "forall": ("`concurrent_forall` on 200,000 items, against `library(thread)`", 8, REPEATS),
    "maplist2": ("`concurrent_maplist/2`, likewise", 8, REPEATS),
    "maplist4": ("`concurrent_maplist/4`, likewise", 8, REPEATS),
}
# Here the number is how many calls make one run.
OVERHEADS = {
    "tiny": ("4 queens", 2000),
    "tiny_conjunction": ("A conjunction of microseconds", 2000),
    "short_loop": ("A short loop without a choice", 30),
    "long_loop": ("A long loop without a choice", 1),
    "side_effects": ("A search with side effects", 3),
}


def compare(search: str, repeats: int, times: int = 1) -> tuple[float, float]:
    answers = set()

    def measure(way: str) -> float:
        seconds, answer = bridge.job("bench_searches", "measure", search, way, times)
        answers.add(answer)
        return float(seconds)

    found = medians({way: partial(measure, way) for way in ("theirs", "ours")}, repeats)
    assert len(answers) == 1, f"{search} has different answers"
    return found["theirs"], found["ours"]


def rows(where: str, wanted: list[str]) -> Iterator[Row]:
    for search in wanted:
        if search in SPEEDUPS:
            title, target, repeats = SPEEDUPS[search]
            yield ratio_row(f"{title}, on {where}", *compare(search, repeats), target)
        else:
            title, times = OVERHEADS[search]
            theirs, ours = compare(search, 2 * REPEATS + 1, times)
            yield Row(
                f"{title}, on {where}",
                f"{(ours - theirs) * 1e6:+,.0f} µs, {ours / theirs - 1:+.0%}",
                "50 µs or a tenth",
                ours - theirs <= max(50e-6, theirs / 10),
                f"{duration(ours)} against {duration(theirs)}",
            )


def run() -> Iterator[Row]:
    wanted = os.environ["ROWS"].split(",") if "ROWS" in os.environ else [*SPEEDUPS, *OVERHEADS]
    prolog_mr.init(workers=2)
    prolog_mr.send_script(prolog_mr.Term("use_module", [Path(__file__).with_suffix(".pl")]))
    bridge.call("bench_searches", "prepare")
    yield from rows("two threads", wanted)
    with prolog_mr.init(processes=2, workers=1):
        yield from rows("two processes", wanted)
