"""`python -m benchmarks.chart` draws docs/speedups.svg from the tables of docs/benchmarks.md."""

import re

import matplotlib.pyplot as plt

from benchmarks.harness import ROOT

DOCS = ROOT / "docs"
SERIES = {
    "prolog-mr learn": r"\| Learning (\w+), whole process, against Aleph \| ([\d.]+)x",
    "prolog-mr aleph": r"\| Aleph on (\w+), whole process \| ([\d.]+)x",
}
HEIGHT = 0.4


def main() -> None:
    page = (DOCS / "benchmarks.md").read_text(encoding="utf-8")
    learned, accelerated = (
        {problem: float(ratio) for problem, ratio in re.findall(row, page)}
        for row in SERIES.values()
    )
    problems = sorted(learned, key=learned.__getitem__)
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "prolog_mr"})
    figure, axes = plt.subplots(figsize=(7, 4.5), layout="constrained")
    for label, ratios, shift in zip(SERIES, (learned, accelerated), (0.5, -0.5), strict=True):
        places = [place + shift * HEIGHT for place in range(len(problems))]
        bars = axes.barh(places, [ratios[problem] for problem in problems], HEIGHT, label=label)
        axes.bar_label(bars, fmt="%.1fx", padding=2, fontsize=8)
    axes.set(xscale="log", xlim=(1, 2 * max(learned.values())))
    axes.set_xlabel("Times as fast as Aleph on SWI-Prolog, whole process, two cores")
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_yticks(range(len(problems)), problems)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(DOCS / "speedups.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
