"""Files as the data of a job. Workers read them in parts; nothing is opened here."""

import os
from collections.abc import Iterable
from typing import Any

from prolog_mr.term import Term
lazy from prolog_mr.tables import frames
lazy from prolog_mr.tables.options import Options

type Path = str | os.PathLike[str]
type Files = Path | Iterable[Path]
"""A path, a glob or a directory, or several. Files are UTF-8, and may be gzipped."""

# In the order in which stored pipelines and checkpoints have them.
_CSV_DEFAULTS = {
    "separator": None,
    "skip_lines": None,
    "match_arity": True,
    "ignore_quotes": False,
    "strip": None,
    "convert": True,
    "functor": "row",
}
_OPTIONS = {*_CSV_DEFAULTS, "header", "columns", "types", "nulls", "decimal", "encoding", "format"}
_TYPES = ["integer", "float", "text", "boolean", "date", "time", "timestamp"]
_TYPE_NAMES = {"int": "integer", "str": "text", "bool": "boolean", "datetime": "timestamp"}


def lines(files: Files) -> Term:
    """Each line as a string, empty ones included."""
    return Term("lines", (_paths(files),))


def terms(files: Files) -> Term:
    """Each Prolog term."""
    return Term("terms", (_paths(files), "sealed"))


def jsonl(files: Files) -> Term:
    """The JSON value on each line that is not blank, as `json.loads` gives it."""
    return Term("jsonl", (_paths(files), "sealed"))


def csv(files: Files, *, header: bool = False, **options: Any) -> Term:
    """Each record as a `row(...)` of numbers and text. docs/tables.md has the options."""
    given = _options({"header": header, **_CSV_DEFAULTS, **options})
    return Term("csv", (_paths(files), given, *["sealed"] * bool(options.get("types"))))


def table(source: Any, **options: Any) -> Any:
    """Each row of CSV, JSON or Parquet files, or of a data frame, as a `row(...)`.

    `columns` picks columns, `types` maps them to types, and `nulls` has more spellings of null.
    docs/tables.md has the other options.
    """
    if not is_frame(source):
        return Term("table", (_paths(source), _options(options), "sealed"))
    if unknown := options.keys() - {"columns", "types", "nulls", "decimal"}:
        raise TypeError(f"a frame takes no option {min(unknown)!r}")
    pairs = [(option.name, option[0]) for option in _options(options) if option.name != "types"]
    types = [(column, *_type(kind)) for column, kind in (options.get("types") or {}).items()]
    return frames.to_table(source, Options.given("table", [*pairs, ("types", types)]))


def is_frame(value: Any) -> bool:
    """True of the tables of pandas, Polars, Arrow and whatever else speaks Arrow's protocol."""
    kind = type(value)
    if kind.__name__ == "LazyFrame":
        raise TypeError("a lazy frame is not data: call its collect() first")
    return hasattr(kind, "__arrow_c_stream__") and hasattr(kind, "columns")


def is_sealed(source: Term) -> bool:
    """Its items may hold the seals of python/seals.pl."""
    return source.name in ("csv", "jsonl", "table", "terms") and source.args[1:][-1:] == ("sealed",)


def _options(given: dict[str, Any]) -> list[Term]:
    if unknown := given.keys() - _OPTIONS:
        raise TypeError(f"unknown option {min(unknown)!r}; there are {sorted(_OPTIONS)}")
    return [
        Term(name, [_option(name, value)]) for name, value in given.items() if value is not None
    ]


def _option(name: str, value: Any) -> Any:
    if name == "types":
        typed = [(column, *_type(kind)) for column, kind in dict(value).items()]
        return [Term("=", (c, Term(kind, [form]) if form else kind)) for c, kind, form in typed]
    if name in ("columns", "nulls"):
        return [value] if isinstance(value, str) else list(value)
    return str(value).lower() if isinstance(value, bool) else value


def _type(given: Any) -> tuple[str, str | None]:
    """A name or a class, and perhaps in a pair with the format of its dates."""
    kind, pattern = given if isinstance(given, tuple) else (given, None)
    name = kind.__name__ if isinstance(kind, type) else kind
    if (name := _TYPE_NAMES.get(name, name)) not in _TYPES:
        raise ValueError(f"a column's type is one of {_TYPES}, not {given!r}")
    return name, pattern


def _paths(files: Files) -> str | list[str]:
    if isinstance(files, str | os.PathLike):
        return os.fspath(files)
    return [os.fspath(file) for file in files]
