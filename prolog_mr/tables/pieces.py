"""What the readers of all formats have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa

from . import kinds
from .files import Misuse
from .options import Options, position

BATCH_ROWS = 8192


class Batch(NamedTuple):
    """Some rows, by column."""

    columns: list[Any]
    """Arrow arrays of one length."""
    widths: list[int] | None = None
    """How many of them each row has, if not all."""


@dataclass(frozen=True)
class Piece(ABC):
    """Rows of one file, which any process can read."""

    path: str

    @abstractmethod
    def batches(self) -> Iterator[Batch]:
        """The columns that were chosen, or any one if none was."""


class Selection:
    """The columns that are asked for, among a file's own and those in the names of its folders."""

    def __init__(self, options: Options, folder_names: list[str]) -> None:
        self.options, self._folder_names = options, folder_names
        self.names: list[str] = []
        self.own = 0
        self.chosen: list[int] = []
        self._types: dict[int, tuple[str, str | None]] = {}

    def choose(self, names: list[str]) -> list[int]:
        """The positions of the file's own columns to read, given the `names` of them all."""
        options = self.options
        self.own = len(names)
        self.names = names + [name for name in self._folder_names if name not in names]
        asked = range(1, len(self.names) + 1) if options.columns is None else options.columns
        self.chosen = [position(column, self.names) for column in asked]
        if not self.chosen:
            raise Misuse("A table needs at least one column.")
        for column, name, pattern in options.types:
            self._types[position(column, self.names)] = kinds.declared(name, options), pattern
        return [n for n in self.chosen if n < self.own]

    def declared(self, column: int) -> tuple[str, str | None] | None:
        """The kind that the options give a column, and the format of its dates."""
        return self._types.get(column, None if self.options.convert else ("text", None))


def plain_type(kind: Any) -> Any:
    """One type for all the ways in which Arrow can hold the same values."""
    if pa.types.is_dictionary(kind):
        kind = kind.value_type
    return pa.string() if kind in (pa.large_string(), pa.string_view()) else kind


def retyped(values: Any, declared: tuple[str, str | None] | None, options: Options) -> Any:
    """A column that has a type of its own, as `types` and `nulls` want it."""
    values = values.cast(plain_type(values.type))
    if options.nulls and values.type == pa.string():
        values = kinds.without(values, options.nulls)
    if declared is None:
        return values
    return kinds.converted(values.cast(pa.string()), *declared)


def widened(name: str, known: Any, other: Any) -> Any:
    """The type that holds the values of both, or ArrowTypeError."""
    schemas = [pa.schema([(name, known)]), pa.schema([(name, other)])]
    return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
