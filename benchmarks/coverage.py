"""Scoring 500 clauses on triazines, against a plain call_with_depth_limit/3 loop.

Every measurement is the first job of a new process, so nothing is remembered from before.
"""

import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import SHARED_ILP, Row, medians, ratio_row, run_command

PROGRAM = Path(__file__).with_name("coverage.pl")
STEM = SHARED_ILP / "triazines" / "triazines"
JOB = "500 clauses scored on triazines"

FROM_PYTHON = """
import sys, time
import prolog_mr
from prolog_mr import ilp

prolog_mr.init(workers=2)
problem = ilp.Problem(sys.argv[1])
clauses = open(sys.argv[2]).read().splitlines()
start = time.perf_counter()
covers = problem.coverage(clauses)
seconds = time.perf_counter() - start
print(sum(cover.pos + cover.neg for cover in covers), seconds)
"""


def prolog(*arguments: object) -> list[object]:
    return ["swipl", "-q", PROGRAM, "--", *arguments]


def run() -> Iterator[Row]:
    if not STEM.parent.is_dir():
        yield Row(JOB, "skipped", "4x", detail="needs ../shared/ilp")
        return
    totals = set()

    def seconds(command: list[object]) -> float:
        total, taken = run_command(command).stdout.split()
        totals.add(total)
        return float(taken)

    with tempfile.TemporaryDirectory() as folder:
        clauses = Path(folder, "clauses.pl")
        clauses.write_text(run_command(prolog("generate", STEM)).stdout)
        plain = seconds(prolog("plain", STEM, clauses))
        commands: dict[str, list[object]] = {
            "one": prolog("engine", STEM, clauses, 1, 1),
            "threads": prolog("engine", STEM, clauses, 2, 1),
            "processes": prolog("engine", STEM, clauses, 1, 2),
            "python": [sys.executable, "-c", FROM_PYTHON, STEM, clauses],
        }
        taken = medians({name: partial(seconds, command) for name, command in commands.items()})
    if len(totals) != 1:
        raise RuntimeError(f"the numbers of examples covered differ: {totals}")
    for name in ("threads", "processes"):
        detail = (
            f"{plain / taken['one']:.1f}x from avoided work, "
            f"{taken['one'] / taken[name]:.2f}x from parallelism"
        )
        yield ratio_row(f"{JOB}, two {name}", plain, taken[name], 4, detail)
    slower = taken["python"] / taken["threads"]
    yield Row(f"{JOB}, from Python", f"{slower:.2f}x Prolog's time", "within 1.5x", slower <= 1.5)
