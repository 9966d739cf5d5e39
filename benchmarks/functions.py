"""Python functions on two processes, beside multiprocessing.Pool and joblib.

ROWS=cheap,slow,rows picks some of the rows.
"""

import collections
import multiprocessing
import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import joblib

import prolog_mr
from benchmarks.harness import REPEATS, Row, duration, medians, ratio_row, timed

CHUNK_SIZES = 1_000, 4_000, 16_000, 64_000, 125_000
Sale = collections.namedtuple("Sale", "number city price")


def cheap(number: int) -> int:
    return number * number + 1


def slow(number: int) -> int:
    end = time.thread_time() + 0.001
    while time.thread_time() < end:
        pass
    return number


def cost(row: tuple[int, str, float]) -> float:
    return row[0] * row[2] + len(row[1])


def checked(action: Callable[[], Any], expected: Any) -> Callable[[], float]:
    if action() != expected:
        raise AssertionError(f"{action} gave another result than a plain loop")
    return timed(action)


def cheap_rows(c: prolog_mr.Communicator) -> Iterator[Row]:
    items = list(range(1_000_000))
    expected = list(map(cheap, items))
    ours = checked(partial(c.map, cheap, items), expected)
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        sizes = {
            str(size): checked(partial(pool.map, cheap, items, size), expected)
            for size in CHUNK_SIZES
        }
        best = min(found := medians(sizes), key=found.__getitem__)
        found = medians({"pool": sizes[best], "ours": ours}, 3 * REPEATS)
    job = "A million cheap items, against"
    yield ratio_row(f"{job} `Pool.map`", found["pool"], found["ours"], 1, f"chunks of {best}")
    with joblib.Parallel(2) as parallel:
        parallel(map(joblib.delayed(cheap), items[:1000]))
        theirs = timed(lambda: parallel(map(joblib.delayed(cheap), items)))
        found = medians({"joblib": theirs, "ours": ours}, 1)
    yield ratio_row(f"{job} joblib", found["joblib"], found["ours"], 2)


def slow_rows(c: prolog_mr.Communicator) -> Iterator[Row]:
    items = list(range(2_000))
    loop = timed(lambda: list(map(slow, items)))
    found = medians({"loop": loop, "ours": checked(partial(c.map, slow, items), items)})
    yield ratio_row("Items of 1 ms, against a plain loop", found["loop"], found["ours"], 1.8)


def named_rows(c: prolog_mr.Communicator) -> Iterator[Row]:
    cities = "Oslo", "Москва", "東京", "🏝"
    plain = [(number, cities[number % 4], number / 8) for number in range(300_000)]
    named = list(map(Sale._make, plain))
    expected = list(map(cost, plain))
    ways = {
        "a map": partial(c.map, cost),
        "a pipeline": lambda rows: c.dataset(rows).map(cost).collect(history=False),
    }
    for name, way in ways.items():
        both = {"plain": partial(way, plain), "named": partial(way, named)}
        found = medians({kind: checked(action, expected) for kind, action in both.items()})
        ratio = found["named"] / found["plain"]
        detail = f"{duration(found['named'])} against {duration(found['plain'])}"
        job = f"Cost of namedtuple rows in {name}, against plain tuples"
        yield Row(job, f"{ratio:.2f}x", "at most 1.3x", ratio <= 1.3, detail)


def run() -> Iterator[Row]:
    groups = {"cheap": cheap_rows, "slow": slow_rows, "rows": named_rows}
    with prolog_mr.init(2), prolog_mr.Communicator(resources={0: 1, 1: 1}) as c:
        for name in os.environ.get("ROWS", ",".join(groups)).split(","):
            yield from groups[name](c)
