"""Run your own Aleph on a problem, accelerated, and print the theory that it learns."""

import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from prolog_mr.cli.common import add_compute_options, start, write_output

INTERRUPTED = 130


def setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name.strip() and equals and value.strip()):
        raise ArgumentTypeError(f"expected NAME=VALUE, such as noise=5, not {text!r}")
    return name.strip(), value.strip()


def add_problem_options(parser: ArgumentParser) -> None:
    parser.add_argument("stem", metavar="STEM", help="names STEM.b, STEM.f and STEM.n, or STEM.pl")
    parser.add_argument(
        "--set",
        metavar="NAME=VALUE",
        type=setting,
        action="append",
        default=[],
        help="override one of the problem's settings",
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="write the result to FILE")


def uncovered(count: int, positives: int) -> str:
    return f"No rule covers {count} of the {positives} positive examples."


def configure(parser: ArgumentParser) -> None:
    add_problem_options(parser)
    parser.add_argument(
        "--aleph",
        metavar="PATH",
        help="Aleph's file or directory (default: the ALEPH variable, else the installed pack)",
    )
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="show Aleph's own output, on stderr"
    )
    add_compute_options(parser)


def run(args: Namespace) -> int:
    from prolog_mr import bridge

    start(args)
    bridge.load("entry/aleph_command")
    where = args.aleph or os.environ.get("ALEPH", "")
    status, theory, left, positives = bridge.call(
        "prolog_mr_aleph_command",
        "run_aleph",
        where,
        args.stem,
        args.set,
        str(args.verbose).lower(),
    )
    if left:
        print(uncovered(left, positives), file=sys.stderr)
    if status == "interrupted":
        print("Interrupted. The clauses found so far follow.", file=sys.stderr)
        print(theory, end="")
        return INTERRUPTED
    write_output(args.output, theory)
    return 0
