"""From the files of a table to the parts that workers read."""

import functools
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from prolog_mr import file_versions

from . import buffers, delimited, kinds
from .files import Misuse, Unreadable, signature
from .options import Options
from .pieces import Batch, Piece, Selection
lazy from . import json_tables, parquet

type Folders = tuple[tuple[str, str], ...]
"""The `name=value` folders that a file is in."""

_PLANNERS: dict[str, Callable[[list[str], Selection, int], list[Piece]]] = {
    "csv": delimited.plan,
    "json": lambda *given: json_tables.plan(*given, lines=False),
    "jsonl": lambda *given: json_tables.plan(*given, lines=True),
    "parquet": lambda *given: parquet.plan(*given),
}


@dataclass(frozen=True)
class Part:
    """A piece of a file, and the columns that come from its folders."""

    piece: Piece
    constants: list[Any]
    """For each column, an array of the value that its folder gives, or None if the file has it."""

    def batches(self) -> Iterator[Batch]:
        """All the chosen columns, in order."""
        for columns, widths in self.piece.batches():
            own = iter(columns)
            if count := len(columns[0]):
                whole = [next(own) if c is None else pa.repeat(c[0], count) for c in self.constants]
                yield Batch(whole, widths)


def plan(
    files: list[tuple[str, Folders]], options: Options, size: int
) -> tuple[list[str], list[Part]]:
    """The names of the columns, and parts of about `size` bytes."""
    return _plan(tuple(files), options, size, file_versions.version(path for path, _ in files))


@functools.lru_cache(16)
def _plan(
    files: tuple[tuple[str, Folders], ...], options: Options, size: int, _version: object
) -> tuple[list[str], list[Part]]:
    paths = [path for path, _ in files if os.path.getsize(path)]
    if not paths:
        return list(map(str, options.columns or ())), []
    formats = [options.format or _format(path) for path in paths]
    for path, own in zip(paths, formats, strict=True):
        if own != formats[0] and options.source == "table":
            advice = "Name the files with a glob, or pass format(Format)."
            raise Unreadable(path, None, f"This is not {formats[0]}, as {paths[0]} is. {advice}")
    folders = {path: dict(own) for path, own in files}
    selection = Selection(options, list({name: 0 for _, own in files for name, _ in own}))
    pieces = _PLANNERS["csv" if options.source == "csv" else formats[0]](paths, selection, size)
    constants = {
        n: dict(zip(folders, _folder_values(list(folders.values()), selection, n), strict=True))
        for n in selection.chosen
        if n >= selection.own
    }
    return [selection.names[n] for n in selection.chosen], [
        Part(
            piece, [constants[n][piece.path] if n in constants else None for n in selection.chosen]
        )
        for piece in pieces
    ]


def _format(path: str) -> str:
    name = re.sub(r"\.gz$", "", path.lower())
    if name.endswith(".parquet") or re.match(rb"PAR1[^\w,;]", signature(path)):
        return "parquet"
    if name.endswith((".jsonl", ".ndjson")):
        return "jsonl"
    return "json" if name.endswith(".json") else "csv"


def _folder_values(folders: list[dict[str, str]], selection: Selection, column: int) -> Any:
    name, options = selection.names[column], selection.options
    texts = buffers.texts([own.get(name) and unquote(own[name]) for own in folders])
    cells = kinds.without(texts, ["__HIVE_DEFAULT_PARTITION__", *options.nulls])
    kind = kinds.decide(kinds.narrowed(kinds.possible(options), cells), options, "/")
    found = kind if isinstance(kind, str) else "text", None
    try:
        values = kinds.converted(cells, *selection.declared(column) or found)
        return [pa.repeat(value, 1) for value in values]
    except pa.ArrowInvalid as error:
        raise Misuse(f"The folders of column {name!r} are not of its type: {error}") from None
