"""Count the positive and negative examples that each clause of a file covers."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import NamedTuple

from prolog_mr.cli.common import add_compute_options, start, write_output
from prolog_mr.cli.problem_options import add_problem_options
lazy from prolog_mr import bridge


class Cover(NamedTuple):
    clause: str
    pos: int
    neg: int


def configure(parser: ArgumentParser) -> None:
    add_problem_options(parser)
    parser.add_argument("clauses", metavar="CLAUSES.pl", help="the clauses to score")
    parser.add_argument("--json", action="store_true", help='a list of {"clause", "pos", "neg"}')
    add_compute_options(parser)


def percent(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else "-"


def table(covers: Sequence[Cover], positives: int, negatives: int) -> str:
    rows = [("pos", "neg", "precision", "accuracy", "clause")]
    rows += [
        (
            str(pos),
            str(neg),
            percent(pos, pos + neg),
            percent(pos + negatives - neg, positives + negatives),
            clause,
        )
        for clause, pos, neg in covers
    ]
    rows.append((str(positives), str(negatives), "", "", "examples in all"))
    widths = [max(len(row[column]) for row in rows) for column in range(4)]
    return "".join(
        "  ".join([*map(str.rjust, row, widths, strict=False), row[4]]) + "\n" for row in rows
    )


def run(args: Namespace) -> int:
    start(args)
    bridge.load("entry/coverage_command")
    sizes, rows, theory = bridge.call(
        "prolog_mr_coverage_command", "coverage_report", args.stem, args.set, args.clauses
    )
    covers = [Cover(*row) for row in rows]
    if args.json:
        text = json.dumps([cover._asdict() for cover in covers], indent=2) + "\n"
    else:
        text = table([*covers, Cover("the whole theory", *theory)], *sizes)
    write_output(args.output, text)
    return 0
