"""How a source is to be read. Prolog has checked the names and types of its options."""

import codecs
from dataclasses import dataclass
from typing import Any, Literal

from .files import Misuse

type Column = str | int
"""A name, or a position from 1."""


@dataclass(frozen=True)
class Options:
    """The options of docs/tables.md."""

    source: Literal["table", "csv"]
    """`csv` takes a column for numbers or text only, and leaves empty text as it is."""
    header: bool
    format: str | None = None
    columns: tuple[Column, ...] | None = None
    types: tuple[tuple[Column, str, str | None], ...] = ()
    """The column, its type, and the format of its dates."""
    nulls: tuple[str, ...] = ()
    decimal: str | None = None
    encoding: str | None = None
    separator: str | None = None
    skip_lines: int | None = None
    match_arity: bool = True
    ignore_quotes: bool = False
    strip: bool | None = None
    convert: bool = True

    @classmethod
    def given(cls, source: Any, pairs: list[tuple[str, Any]]) -> Options:
        """From the names and values that python_option/2 gives."""
        named: dict[str, Any] = {
            name: tuple(value) if type(value) is list else value for name, value in pairs
        }
        if "encoding" in named:
            try:
                if codecs.lookup(named["encoding"]).name in ("utf-8", "utf-8-sig"):
                    del named["encoding"]
            except LookupError as error:
                raise Misuse(str(error)) from None
        return cls(source, **{"header": source == "table", **named})


def position(column: Column, names: list[str]) -> int:
    """The index of `column`."""
    if type(column) is int and 1 <= column <= len(names):
        return column - 1
    if names.count(column) == 1:  # type: ignore[arg-type]
        return names.index(column)  # type: ignore[arg-type]
    trouble = "more than one" if column in names else "no"
    raise Misuse(f"The table has {trouble} column {column!r}. Its columns are {names}.")
