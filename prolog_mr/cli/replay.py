"""Run a recorded pipeline run again, and say whether the result matches."""

from argparse import ArgumentParser, Namespace

from prolog_mr.cli.common import add_compute_options, start
from prolog_mr.dataflow import replay


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("number", nargs="?", type=int, metavar="RUN", help="default: the latest")
    add_compute_options(parser)


def run(args: Namespace) -> int:
    start(args)
    verdict = replay(args.number)
    print(verdict)
    return 0 if verdict.matches else 1
