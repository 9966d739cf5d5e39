"""`prolog-mr learn TABLE --target COLUMN`."""

import functools
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any
lazy import ast
lazy import pickle

lazy import numpy as np

from prolog_mr.cli import reports
from prolog_mr.cli.common import start, write_output
from prolog_mr.cli.problem_options import check_folder, setting
from prolog_mr.output import replace_file
lazy from prolog_mr.rules import data
lazy from prolog_mr.rules.model import Model, split_target

_TABLE_SUFFIXES = {".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet"}
_OWN_OPTIONS = ["table", "link", "ignore", "background", "problem"]
_OTHER_OPTIONS = ["time_limit", "features", "checkpoint", "fold_files", "grid"]


def add_table_option(group: Any) -> None:
    """The option that `learn` and `predict` share."""
    group.add_argument(
        "--table", type=setting, action="append", metavar="NAME=FILE", help="a related table"
    )


def configure(parser: ArgumentParser) -> None:
    """Add the options for tables."""
    group = parser.add_argument_group(
        "rules from tables",
        "With --target, STEM is a CSV, JSON or Parquet file. "
        "-o saves the model for `prolog-mr predict`, or as Prolog if FILE ends in .pl.",
    )
    group.add_argument("--target", metavar="COLUMN", help="the column to predict")
    add_table_option(group)
    group.add_argument(
        "--link",
        type=setting,
        action="append",
        metavar="A=B",
        help="two columns that hold the same keys, such as id=item.order",
    )
    group.add_argument(
        "--ignore", action="append", metavar="COLUMN", help="leave out a column of STEM"
    )
    group.add_argument("--background", metavar="FILE", help="your own Prolog rules and modes")
    group.add_argument("--problem", metavar="STEM", help="write the problem as Aleph's files")


def is_meant(args: Namespace) -> bool:
    """Whether the arguments are about tables. Those that mix the two uses are refused."""
    if args.target is None:
        is_table = Path(args.stem.lower().removesuffix(".gz")).suffix in _TABLE_SUFFIXES
        if is_table or any(getattr(args, name) for name in _OWN_OPTIONS):
            raise ValueError("to learn from tables, name the column to predict with --target")
        return False
    refused = [name for name in _OTHER_OPTIONS if getattr(args, name)]
    if refused := refused + ["strategy"] * (args.strategy != "induce"):
        raise ValueError(f"--{refused[0].replace('_', '-')} cannot be used with --target")
    return True


def run(args: Namespace) -> int:
    """Learn, report and save."""
    check_folder(args.problem)
    start(args)
    main, labels = split_target(args.stem, args.target)
    if unknown := set(args.ignore or ()) - set(main.column_names):
        raise ValueError(f"{args.stem} has no column {min(unknown)!r} to ignore")
    fit = functools.partial(
        Model.fit,
        tables={name: data.read(file, name) for name, file in args.table or ()},
        links=args.link,
        background=args.background,
        target=args.target,
        ignored=args.ignore or (),
        settings={"seed": args.seed or 0} | {name: _value(text) for name, text in args.set},
    )
    model = fit(main, labels)
    accuracies = {"training": sum(r.precision * r.support for r in model.rules) / len(labels)}
    if args.folds:
        accuracies["test"] = _cross_validated(fit, main, labels, args.folds, args.seed or 0)
    if args.output:
        as_prolog = args.output.endswith(".pl")
        replace_file(args.output, model.to_prolog() if as_prolog else pickle.dumps(model))
    if args.problem:
        model.write_problem(args.problem)
    write_output(None, (_as_json if args.json else _as_text)(model, accuracies))
    return 0


def _value(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except ValueError, SyntaxError:
        return text


def _cross_validated(
    fit: Callable[..., Model], main: Any, labels: Any, folds: int, seed: int
) -> float:
    if not 2 <= folds <= len(labels):
        raise ValueError(f"--folds must be from 2 to the number of rows, {len(labels)}")
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    right = 0
    for fold in range(folds):
        test = by_class[fold::folds]
        train = np.setdiff1d(by_class, test)
        model = fit(main.take(train), labels[train])
        predicted = [model.rules[n].label for n in model.decide(main.take(test))]
        right += int(np.count_nonzero(labels[test] == predicted))
    return right / len(labels)


def _as_text(model: Model, accuracies: dict[str, float]) -> str:
    lines = [f"{name.capitalize()} accuracy {share:.1%}\n" for name, share in accuracies.items()]
    return f"{model.rules}\n\n{''.join(lines)}"


def _as_json(model: Model, accuracies: dict[str, float]) -> str:
    rules = [
        {"conditions": rule.text, "class": rule.label}
        | {name: getattr(rule, name) for name in ("support", "precision", "counts")}
        for rule in model.rules
    ]
    classes = model.classes.tolist()
    return reports.as_json({"classes": classes, "rules": rules, "accuracy": accuracies})
