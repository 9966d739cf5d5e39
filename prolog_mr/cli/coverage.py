"""Count the positive and negative examples that each clause of a file covers."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from prolog_mr.cli import reports
from prolog_mr.cli.common import add_compute_options, start, write_output
from prolog_mr.cli.problem_options import add_problem_options
from prolog_mr.output import aligned
lazy from prolog_mr import bridge
lazy from prolog_mr.ilp import Cover


def configure(parser: ArgumentParser) -> None:
    add_problem_options(parser)
    parser.add_argument("clauses", metavar="CLAUSES.pl", help="the clauses to score")
    parser.add_argument("--json", action="store_true", help='a list of {"clause", "pos", "neg"}')
    add_compute_options(parser)


def percent(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else "-"


def table(covers: Sequence[Cover], positives: int, negatives: int) -> str:
    rows: list[Sequence[object]] = [("pos", "neg", "precision", "accuracy", "clause")]
    for clause, pos, neg in covers:
        accuracy = percent(pos + negatives - neg, positives + negatives)
        rows.append((pos, neg, percent(pos, pos + neg), accuracy, clause))
    rows.append((positives, negatives, "", "", "examples in all"))
    return "\n".join(aligned(rows)) + "\n"


def run(args: Namespace) -> int:
    start(args)
    bridge.load("entry/coverage_command")
    sizes, rows, theory = bridge.call(
        "prolog_mr_coverage_command", "coverage_report", args.stem, args.set, args.clauses
    )
    covers = [Cover(*row) for row in rows]
    if args.json:
        text = reports.as_json([cover._asdict() for cover in covers])
    else:
        text = table([*covers, Cover("the whole theory", *theory)], *sizes)
    write_output(args.output, text)
    return 0
