"""JSON objects as rows. Their keys, in order of first appearance, name the columns."""

import itertools
import json
import os
import reprlib
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from . import buffers
from .files import Unreadable, can_seek
from .json_text import document_values, line_of_value, line_values
from .options import Options
from .pieces import Batch, Piece, Selection, retyped, widened

type Span = tuple[int, int | None]

_MIXED = pa.ArrowException, TypeError, OverflowError


def _batches(path: str, span: Span | None) -> Iterator[list[Any]]:
    return document_values(path) if span is None else line_values(path, *span)


def _cells(rows: list[dict[str, Any]], name: str, options: Options) -> list[Any]:
    cells = [row.get(name) for row in rows]
    if nulls := options.nulls:
        return [None if type(cell) is str and cell in nulls else cell for cell in cells]
    return cells


def _as_text(value: Any) -> str | None:
    return value if value is None or type(value) is str else json.dumps(value, ensure_ascii=False)


@dataclass(frozen=True)
class Objects(Piece):
    """The objects of a JSON file, or of some of its lines."""

    span: Span | None
    """The bytes at which its lines begin, or None for a whole document."""
    columns: list[tuple[str, Any, tuple[str, str | None] | None]]
    """The name, the type that was found and the one that was declared."""
    options: Options

    def batches(self) -> Iterator[Batch]:
        """The values of the wanted keys."""
        for rows in _batches(self.path, self.span):
            yield Batch([self._column(rows, *column) for column in self.columns])

    def _column(self, rows: list[dict[str, Any]], name: str, found: Any, declared: Any) -> Any:
        values = _cells(rows, name, self.options)
        try:
            if declared:
                found, values = pa.string(), list(map(_as_text, values))
            array = buffers.nested(values, buffers.json_scalars).cast(found)
            return retyped(array, declared, self.options)
        except _MIXED as error:
            raise Unreadable(self.path, None, f"Column {name!r}: {error}") from None


def plan(paths: list[str], selection: Selection, size: int, *, lines: bool) -> list[Piece]:
    """Pieces of about `size` bytes if the files are of `lines`, and else one for each file."""
    options = selection.options
    spans = {path: _spans(path, size) if lines else [None] for path in paths}
    types: dict[str, Any] = {}
    clashes: dict[str, tuple[str, int, str]] = {}  # They matter only if the column is asked for.
    for path in paths:
        seen = 0
        for rows in _batches(path, (0, None) if lines else None):
            if not set(map(type, rows)) <= {dict}:
                index = next(n for n, row in enumerate(rows) if type(row) is not dict)
                cause = "This is no JSON object, as a row must be. jsonl(Files) reads any value."
                raise _fault(path, seen + index, cause, lines)
            for name in buffers.keys(rows):
                known, cells = types.setdefault(name, pa.null()), _cells(rows, name, options)
                if name not in clashes and (wider := _common_type(known, cells)) is not None:
                    types[name] = wider
                elif name not in clashes:
                    index, cause = _first_misfit(name, known, cells)
                    clashes[name] = path, seen + index, cause
            seen += len(rows)
    if not types:
        return []
    names = list(types)
    wanted = selection.choose(names) or [0]
    columns = [(names[n], types[names[n]], selection.declared(n)) for n in wanted]
    for name, _, declared in columns:
        if name in clashes and not declared:
            raise _fault(*clashes[name], lines)
    return [Objects(path, span, columns, options) for path in paths for span in spans[path]]


def _common_type(known: Any, cells: list[Any]) -> Any:
    """The type that holds both, or None."""
    try:
        return widened("", known, buffers.nested(cells, _blanked).type)
    except _MIXED:
        return None


def _blanked(cells: list[Any], kinds: set[type]) -> Any:
    """Text need not be converted to learn its type."""
    return pa.nulls(len(cells), "string") if kinds == {str} else buffers.json_scalars(cells, kinds)


def _first_misfit(name: str, known: Any, cells: list[Any]) -> tuple[int, str]:
    ends = range(1, len(cells) + 1)
    index = bisect_left(ends, True, key=lambda end: _common_type(known, cells[:end]) is None)
    return index, (
        f"Column {name!r} has no one type, from {reprlib.repr(cells[index])} on.\nPass"
        f" types([{name!r}=text]), or nulls([Text]) if it means null, or use jsonl(Files)."
    )


def _fault(path: str, index: int, cause: str, lines: bool) -> Unreadable:
    if lines:
        return Unreadable(path, line_of_value(path, index), cause)
    return Unreadable(path, None, f"Row {index + 1}: {cause}")


def _spans(path: str, size: int) -> list[Any]:
    cuts = range(size, os.path.getsize(path), size) if can_seek(path, None) else ()
    return list(itertools.pairwise([0, *cuts, None]))
