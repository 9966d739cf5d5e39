"""The protocol at a scale that only the simulator reaches, with costs measured on real ranks."""

import statistics
import time
from collections.abc import Iterator
from dataclasses import replace

import prolog_mr
from benchmarks.harness import Row, duration, timed
from benchmarks.simulator import Scenario, simulate
from prolog_mr.term import Term, Variable

ITEMS_EACH = 6000
MESSAGES = 6  # That rank 0 sends or receives in a job for one other rank.
REPORTS = 5000


def measured() -> Scenario:
    """Each cost is on the high side, as all the time of a small job is put down to its messages."""
    with prolog_mr.init(3, workers=1), prolog_mr.Communicator(resources={2: 1}) as far:

        def job() -> None:
            far.map("succ", [1], chunk_size=1)  # Which keeps it from going as an errand.

        job()
        waits = []
        for _ in range(100):
            time.sleep(0.02)  # Long enough for MPI's polling to slow down, as in a long job.
            waits.append(timed(job)())
        start = time.process_time()
        for _ in range(1000):
            job()
        handling = (time.process_time() - start) / 1000 / MESSAGES

        reader = Term(":", ("lists", Term("nth0", (Variable("_"), [[1]] * REPORTS))))
        start = time.thread_time()  # A worker reports after each block of a reader.
        far.map_reduce("succ", "sum_list", Term("parts", ([Term("part", ("any", reader))],)))
        accounting = (time.thread_time() - start) / REPORTS
    return Scenario(
        ranks=1,
        items=ITEMS_EACH,
        cost=lambda _: 0.01,
        slice_seconds=0.05,  # How often a real worker reports.
        latency=statistics.median(waits) / 2,
        handling=handling,
        accounting=accounting,
        speed_spread=0.1,
    )


def efficiency(base: Scenario, ranks: int, *, skewed: bool = False) -> Row:
    scenario = replace(base, ranks=ranks, items=ITEMS_EACH * ranks)
    load = "a minute of 10 ms items each"
    if skewed:
        edge = scenario.items * 9 // 10
        scenario = replace(scenario, cost=lambda position: 0.001 if position < edge else 0.091)
        load = "as much work, but 91% of it in the last tenth"
    outcome = simulate(scenario)
    has_target = ranks in (256, 1024) and not skewed
    return Row(
        f"Simulated: {ranks:,} ranks, {load}, efficiency",
        f"{outcome.efficiency:.1%}",
        "90%" if has_target else "",
        outcome.efficiency >= 0.9 if has_target else None,
        f"{outcome.messages:,} messages, {outcome.steals:,} steals",
    )


def run() -> Iterator[Row]:
    base = measured()
    yield Row("The latency of a message, at least", duration(base.latency))
    yield Row("Sending a message, and again receiving it", duration(base.handling))
    yield Row("The caller's account of a result", duration(base.accounting))
    for ranks in (4, 64, 256, 1024):
        yield efficiency(base, ranks)
    yield efficiency(base, 1024, skewed=True)
    yield efficiency(base, 4096)
