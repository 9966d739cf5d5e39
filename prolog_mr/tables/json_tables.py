"""JSON objects as rows. Their keys, in order of first appearance, name the columns."""

import itertools
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from .files import Unreadable, can_seek
from .json_text import document_values, line_values
from .options import Options
from .pieces import Batch, Piece, Selection, retyped, widened

_MIXED = pa.ArrowInvalid, pa.ArrowTypeError, OverflowError


def _objects(path: str, span: tuple[int, int | None] | None) -> Iterator[list[dict[str, Any]]]:
    for values in document_values(path) if span is None else line_values(path, *span):
        if not set(map(type, values)) <= {dict}:
            advice = "Each row of a table is a JSON object. jsonl(Files) reads other values."
            raise Unreadable(path, None, advice)
        yield values


def _as_text(value: Any) -> str | None:
    return value if value is None or type(value) is str else json.dumps(value, ensure_ascii=False)


@dataclass(frozen=True)
class Objects(Piece):
    span: tuple[int, int | None] | None
    """The bytes at which its lines begin, or None for a whole document."""
    columns: list[tuple[str, Any, tuple[str, str | None] | None]]
    """The name, the type that was found and the one that was declared."""
    options: Options

    def batches(self) -> Iterator[Batch]:
        for rows in _objects(self.path, self.span):
            yield Batch([self._column(rows, *column) for column in self.columns])

    def _column(self, rows: list[dict[str, Any]], name: str, found: Any, declared: Any) -> Any:
        values = [row.get(name) for row in rows]
        try:
            if declared:
                found, values = pa.string(), list(map(_as_text, values))
            return retyped(pa.array(values, found), declared, self.options)
        except _MIXED as error:
            raise Unreadable(self.path, None, f"Column {name!r}: {error}") from None


def plan(paths: list[str], selection: Selection, size: int, *, lines: bool) -> list[Piece]:
    spans = [(path, span) for path in paths for span in (_spans(path, size) if lines else [None])]
    types: dict[str, Any] = {}
    for path, span in spans:
        for rows in _objects(path, span):
            for name in dict.fromkeys(itertools.chain.from_iterable(rows)):
                if not isinstance(known := types.get(name, pa.null()), Unreadable):
                    types[name] = _type(path, name, known, [row.get(name) for row in rows])
    if not types:
        return []
    names = list(types)
    wanted = selection.choose(names) or [0]
    columns = [(names[n], types[names[n]], selection.declared(n)) for n in wanted]
    for _, found, declared in columns:
        if isinstance(found, Unreadable) and not declared:
            raise found
    return [Objects(path, span, columns, selection.options) for path, span in spans]


def _type(path: str, name: str, known: Any, values: list[Any]) -> Any:
    """Or the error to raise, should the column be asked for."""
    try:
        if {bool, float} <= set(map(type, values)):
            raise pa.ArrowTypeError("true or false among numbers")
        return widened(name, known, pa.array(values).type)
    except _MIXED as error:
        advice = f"Pass types([{name!r}=text]), or read the file with jsonl(Files)."
        return Unreadable(path, None, f"Column {name!r} has no one type: {error}.\n{advice}")


def _spans(path: str, size: int) -> list[Any]:
    cuts = range(size, os.path.getsize(path), size) if can_seek(path, None) else ()
    return list(itertools.pairwise([0, *cuts, None]))
