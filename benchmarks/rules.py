"""Rules from tables, with default settings: accuracy, and the cost of fitting and predicting."""

import json
import re
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier

from benchmarks.harness import ROOT, SHARED_ILP, Row, duration, run_command, timed
from prolog_mr.ilp import Problem, RuleClassifier

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
ITEM_LINKS = [("id", "item.order")]
type Tables = dict[str, pd.DataFrame]


def accuracy(model: object, X: object, y: object) -> float:
    return cross_val_score(model, X, y, cv=FOLDS, n_jobs=-1).mean()


def accuracy_row(job: str, ours: float, theirs: float, margin: float) -> Row:
    least = theirs - margin
    return Row(job, f"{ours:.1%}", f"{least:.1%}", ours >= least, f"the other has {theirs:.1%}")


def against_a_tree() -> Iterator[Row]:
    for name in "breast_cancer", "wine", "iris":
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        ours, tree = (
            accuracy(model, X, y)
            for model in (RuleClassifier(), DecisionTreeClassifier(max_depth=4, random_state=0))
        )
        yield accuracy_row(f"{name}, against a tree of depth 4", ours, tree, 0.02)


def facts(name: str, suffix: str = "") -> dict[str, list[list[str]]]:
    """The arguments of each fact in a problem's background or examples."""
    text = (SHARED_ILP / name / (f"{name}.{suffix}" if suffix else "bk.pl")).read_text()
    found = defaultdict(list)
    for predicate, arguments in re.findall(r"^(\w+)\((.*)\)\.\s*$", text, re.M):
        found[predicate].append([argument.strip() for argument in arguments.split(",")])
    return found


def examples(name: str) -> tuple[pd.DataFrame, list[bool]]:
    positive, negative = ([key for [key] in facts(name, s).popitem()[1]] for s in "fn")
    labels = [True] * len(positive) + [False] * len(negative)
    return pd.DataFrame({"id": positive + negative}), labels


def mutagenesis(X: pd.DataFrame) -> tuple[Tables, list[tuple[str, str]]]:
    """What the published modes can use, and no more."""
    known = facts("mutagenesis")
    for name in "lumo", "logp":
        X[name] = X["id"].map(dict(known[name])).astype(float)
    modes = (SHARED_ILP / "mutagenesis" / "mutagenesis.b").read_text()
    groups = re.findall(r"modeb\(\*,(\w+)\(\+drug,-ring", modes)
    atoms = pd.DataFrame(known["atm"], columns=["drug", "id", "element", "type", "charge"])
    tables = {
        "atom": atoms.astype({"charge": float}),
        "bond": pd.DataFrame(known["bond"], columns=["drug", "first", "second", "type"]),
        "group": pd.DataFrame(
            [(fact[0], kind) for kind in groups for fact in known[kind]], columns=["drug", "kind"]
        ),
    }
    links = [("id", f"{name}.drug") for name in tables]
    return tables, [*links, ("bond.first", "atom.id"), ("bond.second", "atom.id")]


def trains(_: pd.DataFrame) -> tuple[Tables, list[tuple[str, str]]]:
    """Each property is a Boolean column."""
    known = facts("trains1000")
    modes = (SHARED_ILP / "trains1000" / "trains1000.b").read_text()
    tables = {}
    for name, owner in ("car", "train"), ("load", "car"):
        table = tables[name] = pd.DataFrame(known[f"has_{name}"], columns=[owner, "id"])
        for quality in re.findall(rf"modeb\(\*,(\w+)\(\+{name}\)", modes):
            table[quality] = table["id"].isin([key for [key] in known[quality]])
    return tables, [("id", "car.train"), ("car.id", "load.car")]


def accuracy_with_modes(name: str, X: pd.DataFrame, y: list[bool]) -> float:
    """On the same folds."""
    [target] = facts(name, "f")
    with tempfile.TemporaryDirectory() as folder, Problem(SHARED_ILP / name / name) as problem:
        stems = [f"{folder}/{number}" for number in range(FOLDS.n_splits)]
        for stem, (_, rows) in zip(stems, FOLDS.split(X, y), strict=True):
            for suffix, label in (".f", True), (".n", False):
                lines = [f"{target}({X['id'][row]}).\n" for row in rows if y[row] == label]
                Path(stem + suffix).write_text("".join(lines))
        return problem.cross_validate(stems).accuracy


def against_modes() -> Iterator[Row]:
    for name, as_tables in ("mutagenesis", mutagenesis), ("trains1000", trains):
        job = f"{name} as tables, against `learn` with its modes"
        if not (SHARED_ILP / name).is_dir():
            yield Row(job, "skipped", detail="the problem is not in ../shared/ilp")
            continue
        X, y = examples(name)
        tables, links = as_tables(X)
        ours = accuracy(RuleClassifier(tables=tables, links=links), X, y)
        yield accuracy_row(job, ours, accuracy_with_modes(name, X, y), 0.03)


def orders(count: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame, pd.Series]:
    """Orders, three times as many items, and labels of which 3% are wrong."""
    random = np.random.default_rng(seed)
    main = pd.DataFrame(
        {
            "id": np.arange(count) + seed * 10**7,
            "region": random.choice(["north", "south", "east", "west", "islands"], count),
            "distance": random.gamma(2, 150, count).round(1),
            "placed": np.datetime64("2024-01-01") + random.integers(0, 365, count).astype("m8[D]"),
            "express": random.random(count) < 0.3,
            "discount": np.where(random.random(count) < 0.2, np.nan, random.random(count)),
        }
    )
    items = pd.DataFrame(
        {
            "order": random.choice(main["id"], 3 * count),
            "kind": random.choice(["glass", "books", "tools", "food", "toys", "cloth"], 3 * count),
            "weight": random.lognormal(1, 0.8, 3 * count).round(2),
            "quantity": random.integers(1, 10, 3 * count),
        }
    )
    heavy_glass = main["id"].isin(items.query("kind == 'glass' and weight > 3")["order"])
    bulk = main["id"].isin(items.query("quantity > 7")["order"])
    late = (heavy_glass & (main["distance"] > 200)) | (bulk & (main["region"] == "islands"))
    return main, items, late ^ (random.random(count) < 0.03)


def generated_rule() -> Row:
    main, items, late = orders(2000, seed=0)
    model = RuleClassifier(tables={"item": items}, links=ITEM_LINKS).fit(main, late)
    main, items, late = orders(10_000, seed=1)
    right, rules = model.score(main, late, tables={"item": items}), len(model.rules_)
    job = "A rule across two tables, 3% of labels wrong, on new rows"
    met = right >= 0.95 and rules <= 15
    detail = "the new labels are wrong as often, so 97% is the most"
    return Row(job, f"{right:.1%}, {rules} rules", "95%, 15 rules", met, detail)


def measure(count: int) -> dict[str, float]:
    """Run in a process of its own, for its peak memory."""
    main, items, late = orders(count, seed=0)
    model = RuleClassifier(tables={"item": items}, links=ITEM_LINKS)
    figures = {"fit": timed(lambda: model.fit(main, late))()}
    known = main[:1]
    main, items, late = orders(count, seed=1)
    start = time.perf_counter()
    predicted = model.predict(main, tables={"item": items})
    figures |= {"all": time.perf_counter() - start, "accuracy": np.mean(predicted == late)}
    new, own = main[:1], {"item": items[items["order"] == main["id"][0]]}
    for name, action in (
        ("new", lambda: model.predict(new, own)),
        ("known", lambda: model.predict(known)),
    ):
        figures[name] = statistics.median(timed(action)() for _ in range(50))
    return figures


def costs() -> Iterator[Row]:
    small, large = (
        run_command([sys.executable, "-m", "benchmarks.rules", count], cwd=ROOT)
        for count in (10_000, 100_000)
    )
    seconds, tenth = json.loads(large.stdout), json.loads(small.stdout)
    yield Row(
        "Fitting 100,000 rows with 300,000 related rows",
        f"{duration(seconds['fit'])}, {large.peak_mb:.0f} MB",
        "60 s, 2048 MB",
        seconds["fit"] < 60 and large.peak_mb < 2048,
        f"{seconds['fit'] / tenth['fit']:.1f}x the time and {large.peak_mb / small.peak_mb:.1f}x "
        f"the memory of a tenth of that; {seconds['accuracy']:.1%} on new rows",
    )
    for job, name, most in [
        ("Predicting 100,000 rows with 300,000 related rows", "all", 2),
        ("Predicting one row, with its related rows", "new", 0.01),
        ("Predicting one row, among the 300,000 related rows of the fit", "known", 0.01),
    ]:
        yield Row(job, duration(seconds[name]), duration(most), seconds[name] < most)


def run() -> Iterator[Row]:
    yield from against_a_tree()
    yield from against_modes()
    yield generated_rule()
    yield from costs()


if __name__ == "__main__":
    print(json.dumps(measure(int(sys.argv[1]))))
