"""Learn the theory that Aleph's `induce` would, without Aleph, or rules from tables."""

import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from prolog_mr.cli import learn_tables, reports
from prolog_mr.cli.common import add_compute_options, start, write_output
from prolog_mr.cli.problem_options import (
    INTERRUPTED,
    add_fold_options,
    add_problem_options,
    as_text,
    check_folder,
    setting,
)
lazy from prolog_mr.ilp import Interrupted, Problem, Theory, Trial


def seconds(text: str) -> float:
    if not re.fullmatch(r"\d+\.?\d*|\.\d+", text) or float(text) == 0:
        raise ArgumentTypeError(f"{text!r} is not a positive number of seconds")
    return float(text)


def axis(text: str) -> tuple[str, list[str]]:
    name, listed = setting(text)
    values = [value.strip() for value in listed.split(",")]
    if not all(values):
        raise ArgumentTypeError(f"expected NAME=V1,V2, such as noise=0,5, not {text!r}")
    return name, values


def configure(parser: ArgumentParser) -> None:
    add_problem_options(parser)
    parser.add_argument(
        "--strategy",
        choices=["induce", "cover", "max", "features"],
        default="induce",
        help="as Aleph's induce (the default), induce_cover, induce_max or induce_features",
    )
    parser.add_argument(
        "--time-limit",
        type=seconds,
        metavar="SECONDS",
        help="give the rules found in this time, for each theory",
    )
    parser.add_argument(
        "--features", metavar="FILE", help="write which rules cover each example, as CSV"
    )
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument("--checkpoint", metavar="DIR", help="save progress here, and resume it")
    group = add_fold_options(parser)
    group.add_argument(
        "--fold-files",
        metavar="PREFIX",
        help="use the folds in PREFIX1.f, PREFIX1.n, PREFIX2.f and so on",
    )
    group.add_argument(
        "--grid",
        type=axis,
        action="append",
        default=[],
        metavar="NAME=V1,V2",
        help="try each of these values; several grids give every combination",
    )
    learn_tables.configure(parser)
    add_compute_options(parser)


def run(args: Namespace) -> int:
    check_folder(args.output)
    if learn_tables.is_meant(args):
        return learn_tables.run(args)
    check_folder(args.features)
    if len(dict(args.grid)) < len(args.grid):
        raise ValueError("--grid names a setting twice")
    settings: dict[str, Any] = {name: as_text(text) for name, text in args.set}
    if args.seed is not None:
        settings.setdefault("seed", args.seed)
    stems = fold_stems(args.fold_files, args.folds) if args.fold_files else []
    if stems:
        for name, suffix in [("train_pos", ".f"), ("train_neg", ".n")]:
            files = [stem + suffix for stem in stems if Path(stem + suffix).exists()]
            settings.setdefault(name, files)
    start(args, "entry/ilp")
    problem = Problem(args.stem, **settings)
    try:
        if args.grid:
            search_grid(problem, stems or args.folds, args)
        elif stems or args.folds:
            validate(problem, stems or args.folds, args)
        else:
            learn(problem, args)
    except Interrupted as stop:
        print("Interrupted. The clauses found so far follow.", file=sys.stderr)
        show(args, reports.theory_data(stop.theory), reports.listing(stop.theory))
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


def learn(problem: Problem, args: Namespace) -> None:
    theory = problem.learn(**how(args), checkpoint=args.checkpoint)
    save(theory, args)
    text = reports.results(theory) if args.output else reports.listing(theory)
    show(args, reports.theory_data(theory), text)


def validate(problem: Problem, folds: int | list[str], args: Namespace) -> None:
    validation = problem.cross_validate(
        folds, seed=args.seed or 0, **how(args), checkpoint=args.checkpoint
    )
    show(args, reports.validation_data(validation), reports.validation_table(validation))
    if args.output or args.features:
        save(problem.learn(**how(args)), args)


def search_grid(problem: Problem, folds: int | list[str] | None, args: Namespace) -> None:
    grid = {name: list(map(as_text, values)) for name, values in args.grid}
    trials = problem.grid(grid, folds, seed=args.seed or 0, **how(args), checkpoint=args.checkpoint)
    best = max(trials, key=lambda trial: reports.deciding(trial).accuracy)
    show(args, reports.grid_data(trials, best), reports.grid_table(trials, best))
    if args.output or args.features:
        save(final_theory(problem, best, args), args)


def final_theory(problem: Problem, best: Trial, args: Namespace) -> Theory:
    """The theory of all the examples, under the settings of `best`."""
    if isinstance(best.result, Theory):
        return best.result
    with_best = Problem(problem.stem, **problem.settings | best.settings)
    return with_best.learn(**how(args))


def how(args: Namespace) -> dict[str, Any]:
    return {"strategy": args.strategy, "time_limit": args.time_limit}


def save(theory: Theory, args: Namespace) -> None:
    if args.output:
        write_output(args.output, str(theory))
    if args.features:
        write_output(args.features, reports.feature_table(theory))


def show(args: Namespace, data: object, text: str) -> None:
    write_output(None, reports.as_json(data) if args.json else text)
