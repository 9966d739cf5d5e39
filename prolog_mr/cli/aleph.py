"""Run your own Aleph on a problem, accelerated, and print the theory that it learns."""

import os
import sys
from argparse import ArgumentParser, Namespace
from typing import Any
lazy import tempfile
lazy from concurrent.futures import ProcessPoolExecutor
lazy from functools import partial

from prolog_mr.cli import reports
from prolog_mr.cli.common import add_compute_options, start, write_output
from prolog_mr.cli.problem_options import (
    INTERRUPTED,
    add_fold_options,
    add_problem_options,
    check_folder,
)
lazy from prolog_mr import bridge
lazy from prolog_mr.communicator import init
lazy from prolog_mr.ilp import Confusion


def configure(parser: ArgumentParser) -> None:
    add_problem_options(parser)
    parser.add_argument(
        "--aleph",
        metavar="PATH",
        default=os.environ.get("ALEPH", ""),
        help="Aleph's file or directory (default: the ALEPH variable, else the installed pack)",
    )
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="show Aleph's own output, on stderr"
    )
    add_fold_options(parser)
    add_compute_options(parser)


def run(args: Namespace) -> int:
    check_folder(args.output)
    if args.folds:
        write_output(None, reports.fold_table(validate(args)))
        if not args.output:
            return 0
    else:
        start(args)
    status, theory, left, positives = call("aleph_command", "run_aleph", *problem(args))
    if left:
        print(reports.uncovered(left, positives), file=sys.stderr)
    if status == "interrupted":
        print("Interrupted. The clauses found so far follow.", file=sys.stderr)
        print(theory, end="")
        return INTERRUPTED
    write_output(args.output, theory)
    return 0


def validate(args: Namespace) -> list[reports.Fold]:
    """Aleph holds one problem at a time, so each fold has a process of its own."""
    if args.hosts:
        raise ValueError("aleph --folds runs on this machine alone; leave out --hosts")
    side_by_side = args.workers or args.processes
    with tempfile.TemporaryDirectory(prefix="prolog_mr-folds-") as folder:
        folds = call(
            "aleph_folds", "write_folds", args.stem, args.set, args.folds, args.seed or 0, folder
        )
        with ProcessPoolExecutor(side_by_side, max_tasks_per_child=1) as pool:
            try:
                results = list(pool.map(partial(run_fold, problem(args)), folds))
            except BaseException:
                pool.terminate_workers()
                raise
    return [
        (clauses, left, Confusion(*train), Confusion(*test))
        for clauses, left, train, test in results
    ]


def run_fold(given: list[Any], fold: list[Any]) -> Any:
    init(workers=1)
    return call("aleph_folds", "run_fold", *given, fold)


def problem(args: Namespace) -> list[Any]:
    options = bridge.options(verbose=args.verbose, seed=args.seed)
    return [args.aleph, args.stem, args.set, options]


def call(entry: str, name: str, *inputs: Any) -> Any:
    bridge.load(f"entry/{entry}")
    return bridge.call(f"prolog_mr_{entry}", name, *inputs)
