"""The learner on more workers, and on large problems. long_runs.py compares it with Aleph."""

import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from aleph_demo import chess
from benchmarks.harness import SHARED_ILP, Row, duration, medians, ratio_row, run_command

MOST_MB = 2048
TIMED_CALL = """
import sys, time
import prolog_mr
from prolog_mr.ilp import Problem
stem, workers, call = sys.argv[1:]
prolog_mr.init(workers=int(workers))
with Problem(stem, nodes=2, i=0) as warm_up:
    eval(call, {"problem": warm_up})
problem = Problem(stem)
start = time.perf_counter()
eval(call, {"problem": problem})
print(time.perf_counter() - start)
"""


def stem_of(name: str) -> Path:
    return SHARED_ILP / name / name


def call_seconds(name: str, workers: int, call: str) -> float:
    command = [sys.executable, "-c", TIMED_CALL, stem_of(name), workers, call]
    return float(run_command(command).stdout)


def two_workers() -> Iterator[Row]:
    for job, name, call in [
        ("Learning proteins", "proteins", "problem.learn()"),
        ("Learning alz_acetyl", "alz_acetyl", "problem.learn()"),
        ("Ten folds of alz_acetyl", "alz_acetyl", "problem.cross_validate(10)"),
    ]:
        seconds = medians({str(n): partial(call_seconds, name, n, call) for n in (1, 2)})
        job = f"{job}, two workers against one"
        yield ratio_row(job, seconds["1"], seconds["2"], 1.6, "without start-up and loading")


def triazines() -> Row:
    finished = run_command(["prolog-mr", "learn", stem_of("triazines")])
    detail = f"{finished.stdout.count(':-')} rules, {finished.peak_mb:.0f} MB"
    return Row(
        "Learning triazines", duration(finished.seconds), "600 s", finished.seconds < 600, detail
    )


def million() -> Row:
    with tempfile.TemporaryDirectory() as folder:
        stem = Path(folder, "chess")
        chess.write_problem(stem, 1_000_000)
        finished = run_command(["prolog-mr", "learn", stem, "-o", Path(folder, "theory.pl")])
    return Row(
        "Learning from a million examples, peak memory",
        f"{finished.peak_mb:.0f} MB",
        f"{MOST_MB} MB",
        finished.peak_mb <= MOST_MB,
        duration(finished.seconds),
    )


def run() -> Iterator[Row]:
    if SHARED_ILP.is_dir():
        yield from two_workers()
        yield triazines()
    yield million()
