"""What plain swipl pays for its companion, and small jobs that cross to another process."""

import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import prolog_mr
from benchmarks.harness import Row, duration, medians, ratio_row, run_command

HERE = Path(__file__).parent
ITEMS = list(range(1, 101))
JOBS = 2000
IN_SWIPL = """assertz((square(X, Y) :- Y is X*X)), init_interface([processes(2), workers(1)]),
    create_communicator(far, [1-1]), numlist(1, 100, Items),
    Job = map_reduce(square, sum_list, Items, 338350, [communicator(far){options}]),
    forall(between(1, 100, _), Job), get_time(Start), forall(between(1, {jobs}, _), Job),
    get_time(End), Seconds is (End - Start) / {jobs}, print(Seconds)"""
STARTS = {
    "a job on threads": "map_reduce(succ, sum_list, range(1, 100), _)",
    "a recorded pipeline": "pipeline([1], [map(succ)], _)",
    "a job on two processes": "init_interface([processes(2)]), map_reduce(succ, length, [1], _)",
}


def swipl(goal: str) -> list[str]:
    return ["swipl", "-g", "use_module(library(prolog_mr))", "-g", goal, "-t", "halt"]


def printed(command: list[object] | list[str]) -> float:
    return float(run_command(command).stdout)


def in_python(**options: int) -> float:
    with prolog_mr.init(2, workers=1), prolog_mr.Communicator(resources={1: 1}) as far:
        for count in (100, JOBS):
            start = time.perf_counter()
            for _ in range(count):
                assert far.map_reduce("square", "sum_list", ITEMS, **options) == 338350
        return (time.perf_counter() - start) / JOBS


def crossing() -> Iterator[Row]:
    """With a chunk size, a job is never sent as one message."""
    prolog_mr.consult(text="square(X, Y) :- Y is X*X.")
    futures = [sys.executable, "-m", "mpi4py.futures", HERE / "futures_job.py"]
    contenders = {
        "from Python": in_python,
        "from swipl": partial(printed, swipl(IN_SWIPL.format(options="", jobs=JOBS))),
        "from Python, through the scheduler": partial(in_python, chunk_size=100),
        "from swipl, through the scheduler": partial(
            printed, swipl(IN_SWIPL.format(options=", chunk_size(100)", jobs=JOBS))
        ),
    }
    rivals = {ranks: partial(printed, ["mpiexec", "-n", ranks, *futures]) for ranks in "23"}
    found = medians(contenders | rivals)
    for name in contenders:
        job = f"100 squares on another process, {name}, against `mpi4py.futures`"
        target = 1 if name == "from Python" else None
        yield ratio_row(job, min(found["2"], found["3"]), found[name], target)


def starting() -> Iterator[Row]:
    found = medians(
        {name: lambda goal=goal: run_command(swipl(goal)).seconds for name, goal in STARTS.items()}
    )
    for name, seconds in found.items():
        yield Row(f"A whole `swipl` that runs {name}", duration(seconds))


def run() -> Iterator[Row]:
    yield from crossing()
    yield from starting()
