"""`python -m benchmarks [NAME...]` prints a Markdown table for each benchmark."""

import sys
from importlib import import_module

NAMES = ["jobs", "coverage", "aleph", "learn", "keyed", "pipeline", "cluster"]
VERDICTS = {True: "met", False: "**missed**", None: ""}


def main(names: list[str]) -> None:
    if unknown := set(names) - set(NAMES):
        sys.exit(f"no benchmark {min(unknown)!r}; there are {', '.join(NAMES)}")
    for name in names or NAMES:
        print(f"\n## {name}\n\n| Job | Measured | Target | | Detail |\n|---|---|---|---|---|")
        for row in import_module(f"benchmarks.{name}").run():
            cells = [row.job, row.measured, row.target, VERDICTS[row.met], row.detail]
            print("|", " | ".join(cells), "|", flush=True)


main(sys.argv[1:])
