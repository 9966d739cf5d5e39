"""Data frames and items as Arrow tables, and back."""

import datetime
import decimal
import operator
from collections.abc import Sequence
from fractions import Fraction
from importlib import import_module
from typing import Any

import pyarrow as pa

from prolog_mr import loans, values, views
from prolog_mr.term import Term

from . import buffers, columns
from .files import Misuse
from .options import Options
from .pieces import BATCH_ROWS, Selection, retyped

_SIMPLE = {int, float, str, bool, type(None)}
_TIMES = datetime.datetime, datetime.date, datetime.time, datetime.timedelta
_APART = bool, str, bytes, list, dict, *_TIMES
"""No column mixes two of these, or one of them with numbers."""
_ENTRY = ["$key", "$value"]  # Until `with_maps`, a map is a list of such structs.
_EXACT = decimal.Context(prec=76, traps=[decimal.Inexact])


def to_table(frame: Any, options: Options | None = None) -> Any:
    """The columns of a frame that `options` ask for. The row labels of pandas are left out."""
    options = options or Options("table", header=True)
    selection = Selection(options, [])
    if hasattr(frame, "itertuples"):
        chosen = selection.choose(list(map(str, frame.columns)))
        arrays = [_from_pandas(frame.iloc[:, n]) for n in chosen]
    else:
        whole = frame.to_arrow() if hasattr(frame, "to_arrow") else pa.table(frame)
        chosen = selection.choose(whole.column_names)
        arrays = [whole.column(n) for n in chosen]
    if options.types or options.nulls:
        try:
            arrays = [
                retyped(pa.chunked_array(array).combine_chunks(), selection.declared(n), options)
                for n, array in zip(chosen, arrays, strict=True)
            ]
        except pa.ArrowInvalid as error:
            raise Misuse(f"A column is not of the type that is given for it: {error}") from None
    return pa.table(arrays, names=[selection.names[n] for n in chosen])


def _from_pandas(series: Any) -> Any:
    """A copy, since Arrow would share memory that pandas may write to."""
    try:
        if series.dtype.name.startswith("period"):  # Arrow would give the number of each.
            raise Misuse(f"Column {series.name!r} has periods. Convert it with to_timestamp().")
        return pa.array(series.copy())
    except (pa.ArrowException, OverflowError) as error:
        raise Misuse(f"Column {series.name!r} has no one type: {error.args[0]}") from None


def blocks(
    table: Any, rows: int = BATCH_ROWS, loan: loans.Loan | None = None
) -> list[list[columns.Coded]]:
    """The table as Prolog goals see it. With a `loan`, each worker converts its own blocks."""
    convert = (lambda array: ("lent", loan.hold(array))) if loan else columns.viewed
    starts = range(0, table.num_rows, rows)
    return [list(map(convert, table.slice(start, rows).columns)) for start in starts]


def wrapped_rows(frame: Any, encoder: values.Encoder | None) -> values.Wrapped:
    """What arrives in Prolog as a list of `row(...)` terms."""
    table = to_table(frame)
    coded = [
        columns.from_arrow(array, "sealed" if encoder else "viewed") for array in table.columns
    ]
    if encoder and not all(columns.is_plain(array.type) for array in table.columns):
        encoder.has_sealed = True
    return values.Wrapped("columns", coded)


def rows(frame: Any) -> list[Term]:
    """The frame as `row(...)` terms, for a Python function."""
    return values.rows("row", list(map(columns.python_values, to_table(frame).columns)))


def with_columns(frame: Any, added: Any) -> Any:
    """A frame of the same library, with an Arrow table's columns added or in their old places."""
    if hasattr(frame, "itertuples"):
        extra = to_pandas(added).set_axis(frame.index)
        frame = frame.copy(deep=False)
        for name in added.column_names:
            frame[name] = extra[name].array
        return frame
    if hasattr(frame, "with_columns"):
        return frame.with_columns(to_polars(added))
    table = pa.table(frame)
    for name, array in zip(added.column_names, added.columns, strict=True):
        place = table.schema.get_field_index(name)
        table = (
            table.append_column(name, array) if place < 0 else table.set_column(place, name, array)
        )
    return table


def to_polars(table: Any) -> Any:
    """The Arrow table as a Polars frame."""
    refuse_repeated_keys(table)
    return import_module("polars").from_arrow(table)


def to_pandas(table: Any) -> Any:
    """Integers with nulls among them would become floats, and lose digits."""
    frame = table.to_pandas()
    pandas = import_module("pandas")
    nullable = {pa.int64(): pandas.Int64Dtype(), pa.bool_(): pandas.BooleanDtype()}
    for n, column in enumerate(table.columns):
        if column.null_count and column.type in nullable:
            frame.isetitem(n, column.to_pandas(types_mapper=nullable.get))
    return frame


def from_items(items: list[Any], names: Sequence[str] | None) -> Any:
    """A row for each item: a compound, a tuple, a list, a dict, or the value of a lone column."""
    if isinstance(names, str) or (names is not None and not 0 < len(set(names)) == len(names)):
        raise Misuse(f"Columns are a list of different names, not {names!r}.")
    if items and all(type(item) is dict for item in items):
        items = [{str(key): cell for key, cell in item.items()} for item in items]
        names = names or buffers.keys(items)
        return pa.table({n: to_array(n, [item.get(n) for item in items]) for n in map(str, names)})
    records = [item.args if type(item) is Term and _time(item) is item else item for item in items]
    if not set(map(type, records)) <= {tuple}:
        records = [tuple(r) if isinstance(r, tuple | list) else (r,) for r in records]
    if names is None:
        fields = getattr(items[0], "_fields", None) if items else None
        names = fields or [f"column{n + 1}" for n in range(len(records[0]) if records else 1)]
    if set(map(len, records)) - {len(names)}:
        records = [r if len(r) == len(names) else _spread(r, names) for r in records]
    cells = [list(map(operator.itemgetter(n), records)) for n in range(len(names))]
    return pa.table(dict(zip(names, map(to_array, names, cells, strict=True), strict=True)))


def _spread(record: tuple[Any, ...], names: Sequence[str]) -> tuple[Any, ...]:
    """A joined `(key, (left, right))` gives a column for each of the values within."""
    if len(names) == 1:
        return (list(record),)
    flat = _leaves(record)
    if len(flat) < len(names) and flat and flat[-1] is None:  # No match, in a left join.
        flat += [None] * (len(names) - len(flat))
    if len(flat) != len(names):
        raise Misuse(f"The item {values.shown(record)} does not fill the columns {list(names)}.")
    return tuple(flat)


def _leaves(value: Any) -> list[Any]:
    if isinstance(value, tuple) or (type(value) is Term and _time(value) is value):
        return [leaf for part in value[:] for leaf in _leaves(part)]
    return [value]


def to_array(name: str, cells: list[Any]) -> Any:
    """The cells as an Arrow array of one type, or Misuse for the column of that name."""
    try:
        if not set(map(type, cells)) <= _SIMPLE:
            cells = list(map(_native, cells))
        return buffers.nested(cells, _scalars)
    except (pa.ArrowException, ValueError, TypeError, OverflowError) as error:
        raise Misuse(f"Column {name!r} has no one type that a table can hold: {error}") from None


def _scalars(cells: list[Any], kinds: set[type]) -> Any:
    """Left to itself, Arrow would bend the cells to the type of the first, or cut them short."""
    if len({next((kind for kind in _APART if issubclass(k, kind)), None) for k in kinds}) > 1:
        raise TypeError(f"it has {' and '.join(sorted(kind.__name__ for kind in kinds))}")
    if decimal.Decimal in kinds:
        number = float if float in kinds else decimal.Decimal
        cells = [cell if cell is None else number(cell) for cell in cells]
    try:
        array = pa.array(cells)
    except OverflowError:
        return pa.array(cells, pa.decimal128(38, 0))
    if not pa.types.is_temporal(array.type):
        return array
    zoned = {getattr(cell, "tzinfo", None) is not None for cell in cells if cell is not None}
    if zoned != {bool(getattr(array.type, "tz", None))}:
        raise TypeError("only dates with a time can have a zone, and then all must")
    if pa.types.is_timestamp(array.type) and any(getattr(c, "nanosecond", 0) for c in cells):
        return pa.array(cells, pa.timestamp("ns", array.type.tz))
    if pa.types.is_duration(array.type) and any(getattr(c, "nanoseconds", 0) for c in cells):
        return pa.array(cells, pa.duration("ns"))
    return array


def with_maps(table: Any) -> Any:
    """A table from `to_array`, with a map for each list of pairs. An empty list shows neither."""
    for n, field in enumerate(table.schema):
        if _ENTRY[0] in str(field.type):
            try:
                maps = table[n].combine_chunks().view(_with_maps(field.type))
                table = table.set_column(n, field.name, maps)
            except ValueError:
                raise Misuse(f"A list of pairs in column {field.name!r} has a null key.") from None
    return table


def _with_maps(kind: Any) -> Any:
    if pa.types.is_struct(kind):
        return pa.struct({field.name: _with_maps(field.type) for field in kind})
    if not pa.types.is_list(kind):
        return kind
    inner = _with_maps(kind.value_type)
    is_entry = pa.types.is_struct(inner) and inner.names == _ENTRY
    return pa.map_(inner[0].type, inner[1].type) if is_entry else pa.list_(inner)


def refuse_repeated_keys(table: Any) -> None:
    """Of two equal keys in a map, Polars drops one, and DuckDB refuses the file."""
    for name, column in zip(table.column_names, table.columns, strict=True):
        if "map<" in str(column.type):
            try:
                column.to_pylist(maps_as_pydicts="strict")
            except KeyError:
                cause = f"A list of pairs in column {name!r} repeats a key."
                raise Misuse(f"{cause} Give lists or dicts in place of the pairs.") from None


def _native(value: Any) -> Any:
    """The Python value of which this is the view."""
    match value:
        case Term():
            return _time(value)
        case Fraction():
            try:
                return _EXACT.divide(value.numerator, value.denominator)
            except decimal.Inexact:
                return float(value)
        case list([_, *_]) if all(type(item) is tuple and len(item) == 2 for item in value):
            return [dict(zip(_ENTRY, map(_native, pair), strict=True)) for pair in value]
        case list() | tuple():
            return list(map(_native, value))
        case dict():
            return {str(key): _native(item) for key, item in value.items()}
    return None if views.is_missing(value) else value


def _time(term: Term) -> Any:
    """Or else `term` itself."""
    match term.name, term.args:
        case "date", (int(), int(), int()):
            return datetime.date(*term.args)
        case "date", (*clock, second, int(west), zone, _) if len(clock) == 5:
            known = datetime.UTC if west or zone != "-" else None
            return _span(second + west) + datetime.datetime(*clock, tzinfo=known)  # type: ignore[misc]
        case "time", (int(hour), int(minute), second):
            return (datetime.datetime(1, 1, 1, hour, minute) + _span(second)).time()
        case "seconds", (int() | float() | Fraction() as seconds,):
            return _span(seconds)
    return term


def _span(seconds: Any) -> Any:
    """Exact nanoseconds have come from pandas, whose types alone can hold them."""
    if type(seconds) is Fraction and (parts := seconds * 10**9).is_integer() and parts % 1000:
        return import_module("pandas").Timedelta(int(parts))
    return datetime.timedelta(microseconds=round(seconds * 10**6))
