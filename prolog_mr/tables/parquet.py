"""Parquet files, a row group at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from .files import Unreadable
from .options import Options
from .pieces import BATCH_ROWS, Batch, Piece, Selection, plain_type, retyped, widened


@contextmanager
def _opened(path: str) -> Iterator[Any]:
    """Arrow gets an open file, as it would take some paths for addresses."""
    with pa.OSFile(path) as source:
        try:
            yield pyarrow.parquet.ParquetFile(source, buffer_size=1 << 20, pre_buffer=False)
        except (pa.ArrowException, OSError) as error:
            raise Unreadable(path, None, str(error)) from None


@dataclass(frozen=True)
class RowGroup(Piece):
    """One row group, read as the `fields` that all the table's files share."""

    index: int
    fields: list[Any]
    declared: list[tuple[str, str | None] | None]
    options: Options

    def batches(self) -> Iterator[Batch]:
        """The fields, with nulls for one that this file lacks."""
        with _opened(self.path) as file:
            own = file.schema_arrow.names
            names = [name for name in dict.fromkeys(f.name for f in self.fields) if name in own]
            for rows in file.iter_batches(BATCH_ROWS, [self.index], names, use_threads=False):
                columns = [
                    rows[field.name].cast(field.type)
                    if field.name in own
                    else pa.nulls(rows.num_rows, field.type)
                    for field in self.fields
                ]
                typed = zip(columns, self.declared, strict=True)
                yield Batch([retyped(values, kind, self.options) for values, kind in typed])


def _is_period(field: Any) -> bool:
    """Arrow gives the number of each, and knows the type only if pandas has registered it."""
    stored = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode()
    return str(getattr(field.type, "extension_name", stored)) == "pandas.period"


def plan(paths: list[str], selection: Selection, _size: int) -> list[Piece]:
    """Files are matched by the names of their columns, and one that lacks a column gives nulls."""
    types: dict[str, Any] = {}
    groups: list[tuple[str, int]] = []
    periods: dict[str, str] = {}
    for path in paths:
        with _opened(path) as file:
            if len(set(names := file.schema_arrow.names)) < len(names):
                raise Unreadable(path, None, f"Column names repeat: {names}.")
            for field in file.schema_arrow:
                if not field.name.startswith("__index_level_"):  # The row labels of pandas.
                    own = plain_type(field.type)
                    types[field.name] = widened(field.name, types.get(field.name, own), own)
                if _is_period(field):
                    periods[field.name] = path
            groups += [(path, index) for index in range(file.num_row_groups)]
    fields = [pa.field(*each) for each in types.items()]
    wanted = selection.choose(list(types)) or [0]
    for name in periods.keys() & {fields[n].name for n in wanted}:
        advice = "Convert it with to_timestamp(), or leave it out with `columns`."
        raise Unreadable(periods[name], None, f"Column {name!r} has periods of pandas. {advice}")
    declared = list(map(selection.declared, wanted))
    return [
        RowGroup(path, index, [fields[n] for n in wanted], declared, selection.options)
        for path, index in groups
    ]
