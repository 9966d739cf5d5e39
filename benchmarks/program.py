"""What it costs that the program follows the job: large closures, and edits between jobs."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import prolog_mr
from benchmarks.harness import REPEATS, Row, duration, medians
from prolog_mr import bridge


def measure(*cases: str) -> list[float]:
    contenders = {case: partial(bridge.call, "bench_program", "seconds", case) for case in cases}
    medians(contenders, 1)
    return list(medians(contenders, 3 * REPEATS).values())


def added(job: str, without: float, with_edit: float, target: float) -> Row:
    cost = max(0, with_edit - without)
    detail = f"{duration(with_edit)} against {duration(without)}"
    return Row(job, duration(cost), f"under {duration(target)}", cost < target, detail)


def run() -> Iterator[Row]:
    prolog_mr.init(workers=2)
    prolog_mr.send_script(prolog_mr.Term("use_module", [Path(__file__).with_suffix(".pl")]))
    assoc, rbtree = measure("assoc", "rbtree")
    job = "A red-black tree of 20,000 keys in the closure, time against an assoc"
    detail = f"{duration(rbtree)} against {duration(assoc)}"
    yield Row(job, f"{rbtree / assoc:.2f}x", "2x", rbtree <= 2 * assoc, detail)
    job = "What an `assert` that it cannot reach adds to a job"
    yield added(job, *measure("job", "assert_and_job"), 50e-6)
    prolog_mr.init(processes=2, workers=1)
    job = "What one `retract` from 100,000 facts adds to a job on two processes"
    yield added(job, *measure("table_job", "retract_and_job"), 0.01)
