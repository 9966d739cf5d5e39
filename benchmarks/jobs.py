"""Plain jobs: two workers, default options, list input."""

import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import psutil

import prolog_mr
from benchmarks.harness import REPEATS, Row, duration, medians, ratio_row, run_command, timed
from prolog_mr import bridge

HERE = Path(__file__).parent
WAYS = ("concurrent", "workers")
ROUNDS = 3 * REPEATS
FIRST_IN_PROLOG = "use_module(library(prolog_mr)), map_reduce(succ, sum_list, range(1, 100), _)"
FIRST_IN_PYTHON = "import prolog_mr; prolog_mr.map_reduce('succ', 'sum_list', range(100))"
BIG_SUM = """
import prolog_mr, psutil, resource
prolog_mr.init({processes})
assert prolog_mr.map_reduce("=", "sum_list", range(1, 100_000_001)) == 5000000050000000
peaks = [resource.getrusage(resource.RUSAGE_SELF).ru_maxrss]
for child in psutil.Process().children(recursive=True):
    status = open(f"/proc/{{child.pid}}/status")
    peaks += [int(line.split()[1]) for line in status if "VmHWM" in line]
print(max(peaks) / 1024)
"""


def in_prolog(way: str, goal: str, items: list[int], times: int = 1) -> float:
    return bridge.call("bench_jobs", "seconds", way, goal, items, times)


def in_python(goal: str, items: list[int], times: int) -> float:
    start = time.perf_counter()
    for _ in range(times):
        prolog_mr.map_reduce(f"bench_jobs:{goal}", "sum_list", items)
    return (time.perf_counter() - start) / times


def compare(
    job: str, rival: str, target: float | None, goal: str, items: list[int], times: int = 1
) -> Iterator[Row]:
    contenders = {
        "rival": partial(in_prolog, rival, goal, items, times),
        "prolog": partial(in_prolog, "ours", goal, items, times),
        "python": partial(in_python, goal, items, times),
        "conversion": timed(partial(bridge.call, "system", "length", items)),
    }
    medians(contenders, 1)
    found = medians(contenders, ROUNDS)
    name = "`concurrent_maplist/3`" if rival == "concurrent" else "sequential Prolog"
    yield ratio_row(f"{job}, against {name}", found["rival"], found["prolog"], target)
    yield python_row(found["python"], found["prolog"], found["conversion"])


def python_row(python: float, prolog: float, conversion: float) -> Row:
    ratio = (python - conversion) / prolog
    detail = f"{duration(python)}, of which {duration(conversion)} to convert the items"
    return Row(
        "... from Python, time against Prolog", f"{ratio:.2f}x", "1.5x", ratio <= 1.5, detail
    )


def idle() -> Row:
    everyone = [psutil.Process(), *psutil.Process().children(recursive=True)]
    time.sleep(1)
    before = [sum(process.cpu_times()[:2]) for process in everyone]
    time.sleep(10)
    spent = max(sum(p.cpu_times()[:2]) - then for p, then in zip(everyone, before, strict=True))
    return Row("The busiest of four idle processes", f"{spent / 10:.1%}", "under 2%", spent < 0.2)


def run() -> Iterator[Row]:
    prolog_mr.init(workers=2)
    prolog_mr.send_script(prolog_mr.Term("use_module", [HERE / "jobs.pl"]))
    per_round = min(in_prolog("sequential", "burn", [1000] * 1000) for _ in range(10)) / 1e6
    rounds = round(0.0002 / per_round)
    even = [rounds] * 5000
    skewed = [5 * rounds] * 1000 + [0] * 9000

    yield from compare("100 squares", "concurrent", 4, "square", list(range(1, 101)), 300)
    ways = {way: partial(in_prolog, way, "square", list(range(1, 101)), 300) for way in WAYS}
    job = "The same through the workers, against `concurrent_maplist/3`"
    yield ratio_row(job, *medians(ways, ROUNDS).values(), None)
    yield from compare("200,000 squares", "concurrent", 8, "square", list(range(1, 200_001)))
    yield from compare("Items of 0.2 ms on two threads", "sequential", 1.8, "burn", even)

    prolog_mr.init(processes=2, workers=1)
    yield from compare("Items of 0.2 ms on two processes", "sequential", 1.8, "burn", even)
    yield from compare(
        "All cost in the first tenth, two processes", "sequential", 1.7, "burn", skewed
    )
    yield from compare(
        "All cost in the last tenth, two processes", "sequential", 1.7, "burn", skewed[::-1]
    )
    prolog_mr.end()

    with prolog_mr.init(processes=4):
        prolog_mr.map_reduce("succ", "sum_list", range(1000))
        yield idle()
    for processes in (1, 2):
        done = run_command([sys.executable, "-c", BIG_SUM.format(processes=processes)])
        peak = float(done.stdout)
        job = f"Summing `range(1, 100 000 000)` on {processes} process(es), peak per process"
        yield Row(job, f"{peak:.0f} MB", "under 200 MB", peak < 200, duration(done.seconds))

    starts = medians(
        {
            "help": lambda: run_command(["prolog-mr", "--help"]).seconds,
            "Prolog": lambda: run_command(["swipl", "-g", FIRST_IN_PROLOG, "-t", "halt"]).seconds,
            "Python": lambda: run_command([sys.executable, "-c", FIRST_IN_PYTHON]).seconds,
        },
        ROUNDS,
    )
    yield Row("`prolog-mr --help`", duration(starts["help"]), "under 0.15 s", starts["help"] < 0.15)
    for language in ("Prolog", "Python"):
        job = f"A process that runs one job, in {language}"
        yield Row(job, duration(starts[language]), "under 0.4 s", starts[language] < 0.4)
