"""What the commands on ILP problems share."""

from argparse import ArgumentParser, ArgumentTypeError, _ArgumentGroup
from pathlib import Path

from prolog_mr.cli.common import positive
lazy from prolog_mr.values import Term

INTERRUPTED = 130


def setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name.strip() and equals and value.strip()):
        raise ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name.strip(), value.strip()


def as_text(value: str) -> Term:
    """The value of a setting, as typed. Prolog reads it."""
    return Term("text", [value])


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


def add_fold_options(parser: ArgumentParser) -> _ArgumentGroup:
    group = parser.add_argument_group("studies")
    group.add_argument("--folds", type=positive, metavar="K", help="use K stratified folds")
    group.add_argument("--seed", type=int, metavar="N", help="seeds all that is random")
    return group


def check_folder(path: str | None) -> None:
    """Refuse, before a long run, a file that could not be written after it."""
    if path and not Path(path).resolve().parent.is_dir():
        raise ValueError(f"the folder of {path} does not exist")
