"""Recovery, and a soak."""

import statistics
import time
from collections.abc import Iterator

import psutil

import prolog_mr
from benchmarks.harness import REPEATS, Row, duration

NAP = "[X, X]>>sleep(0.01)"


def recovery(processes: int) -> Row:
    def job(kill: bool) -> float:
        start = time.perf_counter()
        future = prolog_mr.submit(NAP, "length", range(100 * processes))
        time.sleep(0.5)
        if kill:
            psutil.Process().children(recursive=True)[-1].kill()
        assert future.result() == 100 * processes
        return time.perf_counter() - start

    with prolog_mr.init(processes, workers=1):
        job(False)
        added = statistics.median(job(True) - job(False) for _ in range(REPEATS))
    return Row(
        f"Time that a kill adds, {processes} processes", duration(added), "under 3 s", added < 3
    )


def footprint() -> tuple[float, int]:
    time.sleep(0.5)
    everyone = [psutil.Process(), *psutil.Process().children(recursive=True)]
    megabytes = sum(process.memory_info().rss for process in everyone) / 2**20
    return megabytes, sum(process.num_threads() for process in everyone)


def soak() -> Row:
    def tenth() -> None:
        for _ in range(100):
            with prolog_mr.Communicator() as communicator:
                for n in range(100):
                    items = list(range(n))  # With a chunk size, they really leave the caller.
                    assert communicator.map_reduce("succ", "length", items, chunk_size=25) == n
                communicator.submit(NAP, "length", range(1000))
                communicator.cancel()

    with prolog_mr.init(2, workers=1):
        tenth()
        memory, threads = footprint()
        for _ in range(9):
            tenth()
        final_memory, final_threads = footprint()
    return Row(
        "100,000 jobs, 1,000 communicators and 1,000 cancels on two processes",
        f"{final_memory - memory:+.0f} MB, {final_threads - threads:+d} threads",
        "flat",
        final_memory < 1.1 * memory and final_threads <= threads,
        f"from {memory:.0f} MB and {threads} threads after the first tenth",
    )


def run() -> Iterator[Row]:
    yield recovery(2)
    yield recovery(4)
    yield soak()
