"""induce_cover and induce_max against Aleph, as whole processes with the same theory.

ROWS=cover or ROWS=max picks one.
"""

import os
from collections.abc import Iterator

from benchmarks.aleph import classic_aleph
from benchmarks.compare import DRIVER, compact
from benchmarks.harness import SHARED_ILP, Row, ratio_row, run_command

PROBLEMS = {"cover": ["alz_amine", "pyrimidines"], "max": ["alz_amine", "uwcse"]}


def run() -> Iterator[Row]:
    aleph = classic_aleph()
    if aleph is None or not SHARED_ILP.is_dir():
        yield Row("Strategies", "skipped", detail="needs ALEPH and ../shared/ilp")
        return
    for strategy in os.environ.get("ROWS", "cover,max").split(","):
        for name in PROBLEMS[strategy]:
            folder = SHARED_ILP / name
            theirs = run_command(["swipl", "-q", DRIVER, "--", aleph, name, strategy], cwd=folder)
            ours = run_command(["prolog-mr", "learn", folder / name, "--strategy", strategy])
            clauses = [line for line in ours.stdout.splitlines() if not line.startswith("%")]
            if compact("".join(clauses)) != compact(theirs.stdout.partition("\n")[2]):
                raise RuntimeError(f"{name}: {strategy} gives another theory than Aleph's")
            yield ratio_row(f"induce_{strategy} on {name}", theirs.seconds, ours.seconds, 2)
