"""Learn the theory that Aleph's `induce` would, without Aleph."""

import json
import sys
from argparse import ArgumentParser, Namespace
from itertools import count, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from prolog_mr.cli.aleph import INTERRUPTED, add_problem_options, uncovered
from prolog_mr.cli.common import add_compute_options, positive, start, write_output

if TYPE_CHECKING:
    from prolog_mr.ilp import Confusion, CrossValidation, Problem, Theory


def configure(parser: ArgumentParser) -> None:
    add_problem_options(parser)
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument("--checkpoint", metavar="DIR", help="save progress here, and resume it")
    group = parser.add_argument_group("cross-validation")
    group.add_argument("--folds", type=positive, metavar="K", help="use K stratified folds")
    group.add_argument("--seed", type=int, default=0, metavar="N", help="shuffles the folds")
    group.add_argument(
        "--fold-files",
        metavar="PREFIX",
        help="use the folds in PREFIX1.f, PREFIX1.n, PREFIX2.f and so on",
    )
    add_compute_options(parser)


def run(args: Namespace) -> int:
    from prolog_mr.ilp import Interrupted, Problem
    from prolog_mr.values import Term

    if args.output and not Path(args.output).resolve().parent.is_dir():
        raise ValueError(f"the folder of {args.output} does not exist")
    settings: dict[str, Any] = {name: Term("text", [text]) for name, text in args.set}
    stems = fold_stems(args.fold_files, args.folds) if args.fold_files else []
    if stems:
        for name, suffix in [("train_pos", ".f"), ("train_neg", ".n")]:
            files = [stem + suffix for stem in stems if Path(stem + suffix).exists()]
            settings.setdefault(name, files)
    start(args)
    problem = Problem(args.stem, **settings)
    try:
        if stems or args.folds:
            validate(problem, stems or args.folds, args)
        else:
            report(problem.learn(checkpoint=args.checkpoint), args)
    except Interrupted as stop:
        print("Interrupted. The clauses found so far follow.", file=sys.stderr)
        write_output(None, as_json(theory_data(stop.theory)) if args.json else listing(stop.theory))
        return INTERRUPTED
    return 0


def fold_stems(prefix: str, wanted: int | None) -> list[str]:
    """The folds that exist, numbered from 0 or from 1."""
    first = 0 if Path(f"{prefix}0.f").exists() else 1
    numbered = (f"{prefix}{number}" for number in count(first))
    stems = list(takewhile(lambda stem: Path(f"{stem}.f").exists(), numbered))
    if not stems:
        raise ValueError(f"there is no fold file {prefix}1.f")
    if wanted not in (None, len(stems)):
        raise ValueError(f"--folds is {wanted}, but there are files for {len(stems)} folds")
    return stems


def report(theory: "Theory", args: Namespace) -> None:
    if args.output:
        write_output(args.output, str(theory))
    if args.json:
        write_output(None, as_json(theory_data(theory)))
    else:
        write_output(None, results(theory) if args.output else listing(theory))


def validate(problem: "Problem", folds: int | list[str], args: Namespace) -> None:
    validation = problem.cross_validate(folds, seed=args.seed, checkpoint=args.checkpoint)
    if args.json:
        data = {
            "folds": [theory_data(fold) for fold in validation.folds],
            "test": confusion_data(validation.test),
        }
        write_output(None, as_json(data))
    else:
        write_output(None, fold_table(validation))
    if args.output:
        write_output(args.output, str(problem.learn()))


def as_json(data: object) -> str:
    return json.dumps(data, indent=2) + "\n"


def theory_data(theory: "Theory") -> dict[str, object]:
    return {
        "theory": [rule._asdict() for rule in theory.rules],
        "train": confusion_data(theory.train),
        "test": theory.test and confusion_data(theory.test),
        "uncovered": theory.uncovered,
        "clauses_built": theory.clauses_built,
    }


def confusion_data(confusion: "Confusion") -> dict[str, float]:
    return {**confusion._asdict(), "accuracy": confusion.accuracy}


def listing(theory: "Theory") -> str:
    """A Prolog program, with everything but the clauses in comments."""
    rules = (f"% pos {pos}, neg {neg}\n{clause}\n" for clause, pos, neg in theory.rules)
    return "".join(rules) + "\n" + results(theory)


def results(theory: "Theory") -> str:
    tested = "" if theory.test is None else "%\n" + matrix("Test", theory.test)
    positives = theory.train.tp + theory.train.fn
    left = f"% {uncovered(theory.uncovered, positives)}\n" if theory.uncovered else ""
    return left + matrix("Training", theory.train) + tested


def matrix(name: str, confusion: "Confusion") -> str:
    tp, fp, fn, tn = confusion
    return (
        f"% {name} accuracy {confusion.accuracy:.1%}\n"
        f"% {'':13}{'actual +':>10}{'actual -':>10}\n"
        f"%   predicted +{tp:>10}{fp:>10}\n"
        f"%   predicted -{fn:>10}{tn:>10}\n"
    )


def fold_table(validation: "CrossValidation") -> str:
    import statistics

    lines = ["% fold  clauses  uncovered  training      test\n"]
    accuracies = []
    for number, fold in enumerate(validation.folds, 1):
        accuracies.append(fold.test.accuracy if fold.test else 0.0)
        shares = f"{fold.train.accuracy:>10.1%}{accuracies[-1]:>10.1%}"
        lines.append(f"% {number:>4}{len(fold.rules):>9}{fold.uncovered:>11}{shares}\n")
    mean, spread = statistics.mean(accuracies), statistics.stdev(accuracies)
    lines.append(f"% Mean test accuracy {mean:.1%}, standard deviation {spread:.1%}\n%\n")
    return "".join(lines) + matrix("Test", validation.test)
