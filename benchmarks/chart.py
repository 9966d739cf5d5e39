"""`python -m benchmarks.chart` draws docs/speedups.svg from the first table of the page."""

import re

import matplotlib.pyplot as plt

from benchmarks.harness import ROOT

DOCS = ROOT / "docs"


def main() -> None:
    page = (DOCS / "benchmarks.md").read_text(encoding="utf-8")
    table = re.search(r"^\| Problem \|.*?\n\n", page, re.MULTILINE | re.DOTALL)
    assert table
    gains = {name: float(gain) for name, gain in re.findall(r"\| (\w+) \| ([\d.]+)x", table[0])}
    problems = sorted(gains, key=gains.__getitem__)
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "prolog_mr"})
    figure, axes = plt.subplots(figsize=(7, 4.5), layout="constrained")
    bars = axes.barh(problems, [gains[problem] for problem in problems])
    axes.bar_label(bars, fmt="%.1fx", padding=2, fontsize=8)
    axes.set(xscale="log", xlim=(1, 2 * max(gains.values())))
    axes.set_xlabel("Times as fast as Aleph on SWI-Prolog, whole process, two cores")
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "speedups.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
