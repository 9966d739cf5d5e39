"""The user's Aleph with and without us. Needs the variable ALEPH and the public problems.

Plain Aleph takes minutes on the ten problems, so it runs once on each.
"""

import os
import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import SHARED_ILP, Finished, Row, duration, medians, ratio_row, run_command

SEARCHES = Path(__file__).with_name("two_searches.pl")
MEMORY_MARGIN_MB = 300


def classic_aleph() -> Path | None:
    given = Path(os.environ.get("ALEPH", "/nonexistent"))
    places = [given / "prolog", given, given.parent]
    files = (place / "aleph_orig.pl" for place in places)
    return next((file.resolve() for file in files if file.is_file()), None)


def plain(aleph: Path, name: str) -> Finished:
    command = ["swipl", "-q", "-g", f"read_all({name}), induce", "-t", "halt", aleph]
    return run_command(command, cwd=SHARED_ILP / name)


def accelerated(aleph: Path, name: str, *options: str) -> Finished:
    stem = SHARED_ILP / name / name
    finished = run_command(["prolog-mr", "aleph", stem, "--aleph", aleph, *options])
    if finished.stdout != stem.with_name("expected_theory.pl").read_text():
        raise RuntimeError(f"{name}: the theory is not the expected one")
    return finished


def whole_runs(aleph: Path) -> Iterator[Row]:
    names = sorted(file.parent.name for file in SHARED_ILP.glob("*/expected_theory.pl"))
    gains, avoided, extra_mb = [], [], []
    for name in names:
        theirs = plain(aleph, name)
        alone = accelerated(aleph, name, "--workers", "1")
        ours = accelerated(aleph, name)
        gains.append(theirs.seconds / ours.seconds)
        avoided.append(theirs.seconds / alone.seconds)
        extra_mb.append(ours.peak_mb - theirs.peak_mb)
        detail = shares(gains[-1], avoided[-1])
        yield ratio_row(f"Aleph on {name}, whole process", theirs.seconds, ours.seconds, 1, detail)
    mean = statistics.geometric_mean(gains)
    detail = shares(mean, statistics.geometric_mean(avoided))
    yield Row("Aleph, geometric mean of the problems", f"{mean:.2f}x", "2.5x", mean >= 2.5, detail)
    yield Row(
        "Aleph, most peak memory added",
        f"{max(extra_mb):.0f} MB",
        f"{MEMORY_MARGIN_MB} MB",
        max(extra_mb) <= MEMORY_MARGIN_MB,
    )


def shares(gain: float, avoided: float) -> str:
    return f"{avoided:.2f}x from avoided work, {gain / avoided:.2f}x from parallelism"


def two_searches(aleph: Path, workers: int, processes: int) -> float:
    command = ["swipl", "-q", SEARCHES, "--", aleph, workers, processes]
    return float(run_command(command, cwd=SHARED_ILP / "triazines").stdout.split()[-1])


def triazines(aleph: Path) -> Iterator[Row]:
    teams = {"one": (1, 1), "threads": (2, 1), "processes": (1, 2)}
    seconds = medians({name: partial(two_searches, aleph, *team) for name, team in teams.items()})
    theirs = two_searches(aleph, 0, 0)
    job = "Two searches of triazines"
    yield ratio_row(f"{job}, one worker against plain Aleph", theirs, seconds["one"], None)
    for name in ("threads", "processes"):
        detail = f"plain Aleph takes {duration(theirs)}"
        yield ratio_row(
            f"{job}, two {name} against one", seconds["one"], seconds[name], 1.6, detail
        )


def run() -> Iterator[Row]:
    aleph = classic_aleph()
    if aleph is None or not SHARED_ILP.is_dir():
        yield Row("Aleph", "skipped", detail="needs the variable ALEPH and ../shared/ilp")
        return
    yield from whole_runs(aleph)
    yield from triazines(aleph)
