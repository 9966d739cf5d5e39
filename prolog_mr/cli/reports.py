"""Theories and studies as text, JSON and CSV. Text other than clauses is a Prolog comment."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal
lazy import csv
lazy import io
lazy import json
lazy import statistics

from prolog_mr.output import aligned
lazy from prolog_mr.ilp import Confusion, CrossValidation, Theory, Trial

SHARES = ("accuracy", "precision", "recall", "f1")

# A fold's numbers of clauses and of uncovered positives, and its training and test results.
type Fold = tuple[int, int, Confusion, Confusion]


def as_json(data: object) -> str:
    return json.dumps(data, indent=2, default=str) + "\n"


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
    return text.getvalue()


def theory_data(theory: Theory) -> dict[str, object]:
    return {
        "theory": [rule._asdict() for rule in theory.rules],
        "train": confusion_data(theory.train),
        "test": theory.test and confusion_data(theory.test),
        "uncovered": theory.uncovered,
        "clauses_built": theory.clauses_built,
        "complete": theory.complete,
    }


def confusion_data(confusion: Confusion) -> dict[str, float]:
    return confusion._asdict() | {name: getattr(confusion, name) for name in SHARES}


def validation_data(validation: CrossValidation) -> dict[str, object]:
    folds = list(map(theory_data, validation.folds))
    return {"folds": folds, "test": confusion_data(validation.test)}


def grid_data(trials: Sequence[Trial], best: Trial) -> dict[str, object]:
    rows = [
        {"settings": settings}
        | (theory_data(result) if isinstance(result, Theory) else validation_data(result))
        for settings, result in trials
    ]
    return {"grid": rows, "best": best.settings}


def listing(theory: Theory) -> str:
    rules = (f"% pos {pos}, neg {neg}\n{clause}\n" for clause, pos, neg in theory.rules)
    return "".join(rules) + "\n" + results(theory)


def results(theory: Theory) -> str:
    positives = theory.train.tp + theory.train.fn
    left = f"% {uncovered(theory.uncovered, positives)}\n" if theory.uncovered else ""
    tested = "" if theory.test is None else "%\n" + matrix("Test", theory.test)
    return unfinished([theory]) + left + matrix("Training", theory.train) + tested


def uncovered(count: int, positives: int) -> str:
    return f"No rule covers {count} of the {positives} positive examples."


def unfinished(theories: Sequence[Theory]) -> str:
    stopped = sum(not theory.complete for theory in theories)
    if not stopped:
        return ""
    which = "The search was" if len(theories) == 1 else f"{stopped} of {len(theories)} runs were"
    return f"% {which} stopped early, with the rules found until then.\n"


def matrix(name: str, confusion: Confusion) -> str:
    tp, fp, fn, tn = confusion
    return (
        f"% {name} accuracy {confusion.accuracy:.1%}, precision {confusion.precision:.1%}, "
        f"recall {confusion.recall:.1%}, F1 {confusion.f1:.1%}\n"
        f"% {'':13}{'actual +':>10}{'actual -':>10}\n"
        f"%   predicted +{tp:>10}{fp:>10}\n"
        f"%   predicted -{fn:>10}{tn:>10}\n"
    )


def table(rows: Sequence[Sequence[Any]]) -> str:
    return "".join(f"% {line}".rstrip() + "\n" for line in aligned([*row, ""] for row in rows))


def validation_table(validation: CrossValidation) -> str:
    folds = [
        (len(theory.rules), theory.uncovered, theory.train, theory.test)
        for theory in validation.folds
        if theory.test
    ]
    return unfinished(validation.folds) + fold_table(folds)


def fold_table(folds: Sequence[Fold]) -> str:
    rows: list[Sequence[Any]] = [("fold", "clauses", "uncovered", "training", "test")]
    for number, (clauses, left, train, test) in enumerate(folds, 1):
        rows.append((number, clauses, left, f"{train.accuracy:.1%}", f"{test.accuracy:.1%}"))
    tests = [test for *_, test in folds]
    accuracies = [test.accuracy for test in tests]
    mean, spread = statistics.mean(accuracies), statistics.stdev(accuracies)
    summary = f"% Mean test accuracy {mean:.1%}, standard deviation {spread:.1%}\n%\n"
    return table(rows) + summary + matrix("Test", Confusion.total(tests))


def deciding(trial: Trial) -> Confusion:
    """The results on test examples, or without any on the training examples."""
    result = trial.result
    return (result.test or result.train) if isinstance(result, Theory) else result.test


def grid_table(trials: Sequence[Trial], best: Trial) -> str:
    rows: list[Sequence[Any]] = [(*best.settings, "clauses", "uncovered", *SHARES, "")]
    everything: list[Theory] = []
    for trial in trials:
        theories = [trial.result] if isinstance(trial.result, Theory) else trial.result.folds
        everything += theories
        sizes = zip(*((len(theory.rules), theory.uncovered) for theory in theories), strict=True)
        means = (f"{round(statistics.mean(size), 1):g}" for size in sizes)
        shares = (f"{getattr(deciding(trial), name):.1%}" for name in SHARES)
        rows.append((*trial.settings.values(), *means, *shares, "best" if trial is best else ""))
    source = "test" if best.result.test else "training"
    return table(rows) + unfinished(everything) + f"% The shares are of the {source} examples.\n"


def feature_table(theory: Theory) -> str:
    """A row for each example: 1 or 0 for its class, and for each rule."""
    rules = (f"rule_{number}" for number in range(1, len(theory.rules) + 1))
    rows: list[list[object]] = [["example", "set", "label", *rules]]
    kinds: list[tuple[Literal["pos", "neg", "test_pos", "test_neg"], str, int]] = [
        ("pos", "train", 1),
        ("neg", "train", 0),
        ("test_pos", "test", 1),
        ("test_neg", "test", 0),
    ]
    for kind, part, label in kinds:
        examples = theory.problem.examples(kind)
        for example, row in zip(examples, theory.features(examples).astype(int), strict=True):
            rows.append([example, part, label, *row.tolist()])
    return as_csv(rows)
