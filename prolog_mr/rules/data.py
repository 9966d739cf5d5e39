"""Frames, arrays and files as Arrow tables, with few types and one kind of missing value."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prolog_mr import sources
from prolog_mr.tables import frames
from prolog_mr.tables.files import Misuse, Unreadable
from prolog_mr.tables.options import Options
from prolog_mr.tables.pieces import plain_type
lazy from prolog_mr.rules import prolog
lazy from prolog_mr.tables import planning

MAIN = "row"
"""The name of the table X, whose rows are classified."""

type Table = Any
type Tables = dict[str, Table]

_PART_BYTES = 1 << 26
_KINDS = {
    pa.int64(): "numbers",
    pa.float64(): "numbers",
    pa.string(): "text",
    pa.bool_(): "booleans",
    pa.date32(): "dates",
    pa.timestamp("us"): "timestamps",
    pa.timestamp("us", "UTC"): "timestamps with a zone",
    pa.time64("us"): "times",
    pa.duration("us"): "durations",
    pa.null(): "no values",
}


def title(table: str) -> str:
    """What an error calls a table."""
    return "X" if table == MAIN else f"table {table!r}"


def is_file(source: Any) -> bool:
    """True of a path, a glob or a folder."""
    return isinstance(source, str | os.PathLike)


def kind(column_type: Any) -> str:
    """Columns of one kind can be compared."""
    return _KINDS[column_type]


def read(source: Any, name: str, texts: Iterable[str] = ()) -> Table:
    """The table in a frame, an array or files. In files, the columns `texts` are read as text."""
    with _blamed(title(name)):
        if is_file(source):
            table = _from_files(os.fspath(source), texts)
        elif sources.is_frame(source):
            table = frames.to_table(source)
        elif isinstance(source, np.ndarray) and source.ndim == 2:
            table = pa.table({f"x{n}": _from_numpy(n, cells) for n, cells in enumerate(source.T)})
        else:
            raise TypeError(f"{title(name)} must be a frame or a file, not {type(source).__name__}")
    names = table.column_names
    if len(set(names)) < len(names):
        raise ValueError(f"{title(name)} has more than one column {max(names, key=names.count)!r}")
    return table


def plain(table: Table, name: str) -> Table:
    """`table` with the types of _KINDS alone, and with null for NaN."""
    arrays = []
    for column, array in zip(table.column_names, table.columns, strict=True):
        with _blamed(f"column {column!r} of {title(name)}"):
            arrays.append(_plain(array.combine_chunks()))
    return pa.table(arrays, names=table.column_names)


def conformed(source: Any, name: str, schema: Any, ignored: Iterable[Any]) -> Table:
    """The table in `source`, which must have the columns of `schema`, and may have `ignored`."""
    table = read(source, name)
    if is_file(source):  # These rows alone could make numbers of a column of codes.
        texts = [field.name for field in schema if field.type == pa.string()]
        given = [field.name for field in table.schema if field.type != pa.string()]
        if misread := set(texts) & set(given):
            table = read(source, name, misread)
    elif isinstance(source, np.ndarray) and table.num_columns == len(schema):
        table = table.rename_columns(schema.names)
    changes = [f"lacks the column {c!r}" for c in schema.names if c not in table.column_names]
    known = {*schema.names, *ignored}
    changes += [f"has a new column {c!r}" for c in table.column_names if c not in known]
    if changes:
        raise ValueError(f"Compared with fit, {title(name)} {' and '.join(changes[:5])}")
    table = plain(table.select(schema.names), name)
    for n, (field, array) in enumerate(zip(schema, table.columns, strict=True)):
        if array.null_count == len(array):
            table = table.set_column(n, field, pa.nulls(len(array), field.type))
        elif {array.type, field.type} == {pa.date32(), pa.timestamp("us")}:
            table = table.set_column(n, field, array.cast(field.type))
        elif field.type != pa.null() and kind(array.type) != kind(field.type):
            raise ValueError(
                f"Column {field.name!r} of {title(name)} has {kind(array.type)}, "
                f"but it had {kind(field.type)} in fit"
            )
    return table


def numbers(array: Any) -> np.typing.NDArray[np.float64]:
    """Numbers as floats, dates in days and times in microseconds. Null becomes NaN."""
    if pa.types.is_temporal(array.type):
        array = array.cast(_counter(array.type))
    return np.asarray(array.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))


def from_number(number: float, column_type: Any) -> Any:
    """The inverse of `numbers`, for one value."""
    if pa.types.is_temporal(column_type):
        return pa.scalar(int(number), _counter(column_type)).cast(column_type).as_py()
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


def _counter(column_type: Any) -> Any:
    return pa.int32() if column_type == pa.date32() else pa.int64()


@contextmanager
def _blamed(place: str) -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        line = f", line {error.line}" if error.line else ""
        raise ValueError(f"{error.path}{line}: {error.cause}") from None
    except (Misuse, pa.ArrowException) as error:
        raise ValueError(f"In {place}: {error}") from None


def _from_files(files: str, texts: Iterable[str]) -> Table:
    options = Options("table", header=True, types=tuple((name, "text", None) for name in texts))
    placed = [(path, tuple(folders)) for path, folders in prolog.call("table_files", files)]
    names, parts = planning.plan(placed, options, _PART_BYTES)
    batches = [pa.table(arrays, names=names) for part in parts for arrays, _ in part.batches()]
    return pa.concat_tables(batches or [pa.table([pa.nulls(0)] * len(names), names=names)])


def _from_numpy(position: int, cells: Any) -> Any:
    if cells.dtype.kind not in "OUT":
        return pa.array(cells)
    return frames.to_array(f"x{position}", [None if c != c else c for c in cells.tolist()])


def _plain(array: Any) -> Any:
    types, given = pa.types, array.type
    if types.is_dictionary(given):
        return _plain(array.dictionary).take(array.indices)
    if types.is_integer(given) or (types.is_decimal(given) and given.scale == 0):
        try:
            return array.cast(pa.int64())
        except pa.ArrowInvalid:  # Too long to be anything but a code.
            return array.cast(pa.string())
    if types.is_floating(given) or types.is_decimal(given):
        return pa.array(numbers(array), from_pandas=True)
    if plain_type(given) == pa.string():
        return array.cast(pa.string())
    if types.is_timestamp(given):
        return array.cast(pa.timestamp("us", given.tz and "UTC"), safe=False)
    for is_such, wanted in [
        (types.is_date, pa.date32()),
        (types.is_time, pa.time64("us")),
        (types.is_duration, pa.duration("us")),
    ]:
        if is_such(given):
            return array.cast(wanted, safe=False)
    if given not in _KINDS:
        raise Misuse(f"Rules cannot test values of type {given}. Convert the column, or drop it.")
    return array


def distinct(array: Any) -> int:
    """The number of different values, apart from null."""
    return 0 if array.type == pa.null() else int(pc.count_distinct(array).as_py())


def comparable(source: Any, target: Any) -> tuple[Any, Any]:
    """Two columns of keys in one type.

    pandas makes floats of whole numbers that have gaps, and an empty column has any type.
    """
    if pa.null() not in (source.type, target.type):
        if source.type == target.type:
            return source, target
        if kind(source.type) == kind(target.type):
            return _whole(source), _whole(target)
    return pa.nulls(len(source), pa.int64()), pa.chunked_array([], pa.int64())


def _whole(array: Any) -> Any:
    if array.type == pa.float64():
        array = pc.if_else(pc.equal(pc.floor(array), array), array, None)
    return array.cast(pa.int64(), safe=False)
