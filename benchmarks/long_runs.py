"""Whole runs of `prolog-mr learn` on the public problems, on one worker, two and two processes.

ROWS picks problems by name, or the groups `hard`, `endless` and `ten`: ROWS=krk2,ten.
With ALEPH, plain Aleph runs once on each problem that it can finish, which takes minutes.
With EARLIER, the path of another `prolog-mr`, that one runs on the problems that Aleph cannot.
"""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Generator, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.aleph import classic_aleph, plain
from benchmarks.compare import compact
from benchmarks.harness import SHARED_ILP, Row, duration, medians, ratio_row, run_command

HARD = SHARED_ILP.with_name("ilp-hard")
TEAMS = {
    "one worker": ["--workers", "1"],
    "two workers": ["--workers", "2"],
    "two processes": ["--workers", "1", "--processes", "2"],
}
LONG_RUN = 2  # Seconds on one worker, from which a second worker must pay.
SECOND_WORKER = 1.7
AGAINST_EARLIER = 5


class Group(NamedTuple):
    """The targets are against Aleph."""

    folders: list[Path]
    mean: float | None = None
    worst: float | None = None


def groups() -> dict[str, Group]:
    def solved(parent: Path) -> list[Path]:
        return sorted(file.parent for file in parent.glob("*/expected_theory.pl"))

    endless = sorted({file.parent for file in HARD.glob("*/*.pl")} - set(solved(HARD)))
    return {
        "hard": Group(solved(HARD), mean=40, worst=5),
        "endless": Group(endless),
        "ten": Group(solved(SHARED_ILP), mean=25, worst=7),
    }


def learn(folder: Path, options: list[str], theories: set[str]) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "theory.pl")
        finished = run_command(["prolog-mr", "learn", folder / folder.name, "-o", output, *options])
        theories.add(compact(output.read_text()))
    return finished.seconds


def our_seconds(folder: Path) -> dict[str, float]:
    expected = folder / "expected_theory.pl"
    theories = {compact(expected.read_text())} if expected.exists() else set()
    runs = {team: partial(learn, folder, options, theories) for team, options in TEAMS.items()}
    seconds = medians(runs) if expected.exists() else medians(runs, repeats=1)
    if len(theories) != 1:
        raise RuntimeError(f"{folder.name}: the theories differ")
    return seconds


def aleph_seconds(aleph: Path, folder: Path) -> float:
    if folder.parent == SHARED_ILP:
        return plain(aleph, folder.name).seconds
    library = f"library={aleph.parent}"
    command = ["swipl", "-q", "-p", library, "-g", "induce(_)", "-t", "halt", f"{folder.name}.pl"]
    return run_command(command, cwd=folder).seconds


def against_earlier(program: str, folder: Path, ours: float) -> Row:
    """It gets only a little longer than the target needs, as it may never end."""
    job = f"{folder.name}, against the earlier version"
    patience = max(20, 1.2 * AGAINST_EARLIER * ours)
    command = [program, "learn", str(folder / folder.name), *TEAMS["two workers"]]
    start = time.perf_counter()
    try:
        subprocess.run(command, capture_output=True, timeout=patience, check=True)
    except subprocess.TimeoutExpired:
        detail = f"{duration(ours)}; that one was stopped after {duration(patience)}"
        return Row(job, f"over {patience / ours:.1f}x", f"{AGAINST_EARLIER}x", True, detail)
    return ratio_row(job, time.perf_counter() - start, ours, AGAINST_EARLIER)


def problem_rows(folder: Path, group: Group) -> Generator[Row, None, float | None]:
    """Returns the gain over Aleph, if that was measured."""
    seconds = our_seconds(folder)
    one, two, processes = seconds.values()
    target = SECOND_WORKER if one > LONG_RUN else None
    job = f"{folder.name}, two workers against one"
    yield ratio_row(job, one, two, target, f"two processes take {duration(processes)}")
    if group.worst is None:
        if "EARLIER" in os.environ:
            yield against_earlier(os.environ["EARLIER"], folder, two)
    elif aleph := classic_aleph():
        theirs = aleph_seconds(aleph, folder)
        yield ratio_row(f"{folder.name}, against Aleph", theirs, two, group.worst)
        return theirs / two
    return None


def run() -> Iterator[Row]:
    if not HARD.is_dir():
        yield Row("Long runs", "skipped", detail="needs ../shared/ilp and ../shared/ilp-hard")
        return
    known = groups()
    wanted = set(os.environ.get("ROWS", ",".join(known)).split(","))
    names = {*known, *(folder.name for group in known.values() for folder in group.folders)}
    if unknown := wanted - names:
        raise SystemExit(f"no row {min(unknown)!r}; there are {', '.join(sorted(names))}")
    for name, group in known.items():
        gains = []
        for folder in group.folders:
            if wanted & {name, folder.name} and (gain := (yield from problem_rows(folder, group))):
                gains.append(gain)
        if group.mean and len(gains) == len(group.folders):
            mean = statistics.geometric_mean(gains)
            job = f"The {name} problems against Aleph, geometric mean"
            yield Row(job, f"{mean:.1f}x", f"{group.mean}x", mean >= group.mean)
