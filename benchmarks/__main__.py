"""`python -m benchmarks [NAME...]` prints a Markdown table for each benchmark."""

import subprocess
import sys
from importlib import import_module

NAMES = [
    "jobs",
    "program",
    "latency",
    "functions",
    "searches",
    "coverage",
    "aleph",
    "learn",
    "long_runs",
    "rules",
    "strategies",
    "keyed",
    "pipeline",
    "tables",
    "cluster",
    "scale",
    "growth",
]
VERDICTS = {True: "met", False: "**missed**", None: ""}


def main(names: list[str]) -> None:
    if unknown := set(names) - set(NAMES):
        sys.exit(f"no benchmark {min(unknown)!r}; there are {', '.join(NAMES)}")
    if len(names) != 1:  # A process each, so that one leaves nothing behind for the next.
        for name in names or NAMES:
            subprocess.run([sys.executable, "-m", "benchmarks", name], check=True)
        return
    print(f"\n## {names[0]}\n\n| Job | Measured | Target | | Detail |\n|---|---|---|---|---|")
    for row in import_module(f"benchmarks.{names[0]}").run():
        cells = [row.job, row.measured, row.target, VERDICTS[row.met], row.detail]
        print("|", " | ".join(cells), "|", flush=True)


main(sys.argv[1:])
