"""What the benchmarks share: rows, and timing side by side."""

import functools
import multiprocessing
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

REPEATS = int(os.environ.get("REPEATS", 3))
ROOT = Path(__file__).resolve().parents[1]
SHARED_ILP = ROOT.parent / "shared" / "ilp"


class Row(NamedTuple):
    """`met` is None for a figure that has no target, or that could not be measured."""

    job: str
    measured: str
    target: str = ""
    met: bool | None = None
    detail: str = ""


class Finished(NamedTuple):
    seconds: float
    peak_mb: float
    stdout: str


def duration(seconds: float) -> str:
    if seconds < 0.001:
        return f"{seconds * 1e6:.0f} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


def ratio_row(job: str, theirs: float, ours: float, target: float | None, detail: str = "") -> Row:
    """How many times faster `ours` is than `theirs`; both are seconds."""
    ratio = theirs / ours
    times = f"{duration(ours)} against {duration(theirs)}"
    return Row(
        job,
        f"{ratio:.2f}x",
        "" if target is None else f"{target:g}x",
        None if target is None else ratio >= target,
        f"{times}; {detail}" if detail else times,
    )


def timed(action: Callable[[], object]) -> Callable[[], float]:
    def measure() -> float:
        start = time.perf_counter()
        action()
        return time.perf_counter() - start

    return measure


def medians(
    contenders: Mapping[str, Callable[[], float]], repeats: int = REPEATS
) -> dict[str, float]:
    """Each contender gives its own time. They take turns, so that noise hits all alike."""
    rounds = [[measure() for measure in contenders.values()] for _ in range(repeats)]
    return dict(zip(contenders, map(statistics.median, zip(*rounds, strict=True)), strict=True))


def run_command(
    command: Sequence[object], cwd: Path | None = None, env: Mapping[str, str] | None = None
) -> Finished:
    """Run a whole process. The peak memory is that of its largest process."""
    return _starter().submit(_run_command, command, cwd, {**os.environ, **(env or {})}).result()


@functools.cache
def _starter() -> ProcessPoolExecutor:
    """A child's peak memory starts from the size of its parent, so that must be a small one."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def _run_command(command: Sequence[object], cwd: Path | None, env: Mapping[str, str]) -> Finished:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            [*map(str, command)],
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=errors,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        errors.seek(0)
        if process.returncode:
            raise RuntimeError(
                f"{command} ended with {process.returncode}:\n{errors.read()[-2000:]}"
            )
        return Finished(seconds, usage.ru_maxrss / 1024, out.read())
