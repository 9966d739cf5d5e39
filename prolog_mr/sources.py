"""Files as the data of a job. Workers read them in parts; nothing is opened here."""

import os
from collections.abc import Iterable

from prolog_mr.values import Term

type Path = str | os.PathLike[str]
type Files = Path | Iterable[Path]
"""A path, a glob or a directory, or several. Files are UTF-8, and may be gzipped."""


def lines(files: Files) -> Term:
    """Each line as a string, empty ones included."""
    return Term("lines", (_paths(files),))


def terms(files: Files) -> Term:
    """Each Prolog term."""
    return Term("terms", (_paths(files), "sealed"))


def jsonl(files: Files) -> Term:
    """The JSON value on each line that is not blank, as `json.loads` gives it."""
    return Term("jsonl", (_paths(files), "sealed"))


def csv(
    files: Files,
    *,
    header: bool = False,
    separator: str | None = None,
    skip_lines: int | None = None,
    match_arity: bool = True,
    ignore_quotes: bool = False,
    strip: bool | None = None,
    convert: bool = True,
    functor: str = "row",
) -> Term:
    """Each record as a `row(...)` term. The options are those of csv/2 in docs/keyed.md."""
    options = {
        "header": header,
        "separator": separator,
        "skip_lines": skip_lines,
        "match_arity": match_arity,
        "ignore_quotes": ignore_quotes,
        "strip": strip,
        "convert": convert,
        "functor": functor,
    }
    given = [
        Term(name, (str(value).lower() if isinstance(value, bool) else value,))
        for name, value in options.items()
        if value is not None
    ]
    return Term("csv", (_paths(files), given))


def _paths(files: Files) -> str | list[str]:
    if isinstance(files, str | os.PathLike):
        return os.fspath(files)
    return [os.fspath(file) for file in files]
