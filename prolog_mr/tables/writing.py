"""Items saved as a table. files/output.pl calls this, and publishes the file.

A column's type is known only after the last item, so batches wait in a spool folder until then.
"""

import csv
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from . import frames
from .columns import python_values
from .files import Misuse
from .reading import answering

_json = msgspec.json.Encoder(decimal_format="number")


@answering
def add(spool: str, items: list[Any], names: list[str] | None) -> None:
    """Put a batch of items in the spool."""
    table = frames.from_items(items, names)
    with (
        open(Path(spool, f"{len(os.listdir(spool)):09}"), "wb") as file,
        pa.ipc.new_file(file, table.schema) as writer,
    ):
        writer.write(table)


@answering
def finish(spool: str, path: str, form: str, names: list[str] | None) -> None:
    """Write the spool's batches to `path`, with the types that hold them all."""
    batches = sorted(Path(spool).iterdir())
    schemas = [pa.ipc.open_file(pa.OSFile(str(batch))).schema for batch in batches]
    try:
        schema = pa.unify_schemas(
            schemas or [frames.from_items([], names).schema], promote_options="permissive"
        )
        if names is None and len(set(map(len, schemas))) > 1 and "column1" in schema.names:
            raise Misuse("The items do not all have the same number of columns.")
        tables = (frames.with_maps(_conformed(batch, schema)) for batch in batches)
        _WRITERS[form](path, frames.with_maps(schema.empty_table()).schema, tables)
    except pa.ArrowException as error:
        raise Misuse(f"The items cannot be saved as {form}: {error}") from None


def _conformed(batch: Path, schema: Any) -> Any:
    table = pa.ipc.open_file(pa.py_buffer(batch.read_bytes())).read_all()
    batch.unlink()
    tables = [schema.empty_table(), table]
    return pa.concat_tables(tables, promote_options="permissive").cast(schema)


def _parquet(path: str, schema: Any, tables: Iterator[Any]) -> None:
    with open(path, "wb") as file, pyarrow.parquet.ParquetWriter(file, schema) as writer:
        for table in tables:
            frames.refuse_repeated_keys(table)
            writer.write_table(table, row_group_size=1 << 16)


def _csv(path: str, schema: Any, tables: Iterator[Any]) -> None:
    """Arrow's writer gives `1` for 1.0, which would be read back as an integer."""
    with open(path, "w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_STRINGS, lineterminator="\n")
        writer.writerow(schema.names)
        for table in tables:
            columns = list(map(_cells, table.columns))
            rows: Iterator[Any] = zip(*columns, strict=True)
            if all(column.null_count for column in table.columns):  # An empty line is no row.
                empty = (None,) * len(columns)
                rows = (("", *empty[1:]) if row == empty else row for row in rows)
            writer.writerows(rows)


def _cells(column: Any) -> list[Any]:
    cells = python_values(column)
    if pa.types.is_nested(column.type):
        return [cell if cell is None else _json.encode(cell).decode() for cell in cells]
    return cells


def _jsonl(path: str, schema: Any, tables: Iterator[Any]) -> None:
    with open(path, "wb") as file:
        for table in tables:
            for name, column in zip(schema.names, table.columns, strict=True):
                if pa.types.is_floating(column.type) and not _is_finite(column):
                    raise Misuse(f"Column {name!r} has NaN or an infinity, which JSON cannot hold.")
            file.write(_json.encode_lines(table.to_pylist()))


def _is_finite(column: Any) -> bool:
    return bool(pc.all(pc.is_finite(column), min_count=0).as_py())


_WRITERS = {"parquet": _parquet, "csv": _csv, "jsonl": _jsonl}
