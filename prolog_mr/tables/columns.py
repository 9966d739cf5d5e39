"""Many values as a few flat lists, which Janus carries fastest. python/columns.pl reads them."""

import itertools
from typing import Any
lazy import pickle

lazy import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from prolog_mr import loans, values

lazy from . import buffers

type Coded = tuple[Any, ...]

_PLAIN = {int, float, str}
_CONSTANTS = {bool, type(None)}
_FIRST_SURROGATE = 0xD800
_flat = itertools.chain.from_iterable


def is_plain(kind: Any) -> bool:
    """Values of this Arrow type need no seal."""
    types = pa.types
    if types.is_dictionary(kind):
        return is_plain(kind.value_type)
    plain = pa.string(), pa.large_string(), pa.bool_(), pa.null()
    return kind in plain or types.is_integer(kind) or types.is_floating(kind) or _is_whole(kind)


def _is_whole(kind: Any) -> bool:
    return bool(pa.types.is_decimal(kind) and kind.scale == 0)


def python_values(array: Any) -> list[Any]:
    found: list[Any] = array.to_pylist()
    return [n if n is None else int(n) for n in found] if _is_whole(array.type) else found


def from_arrow(array: Any, form: values.Form, *, compact: bool = False) -> Coded:
    """A `compact` column may be one long atom. In a stream of columns, those would pile up."""
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    kind, types = array.type, pa.types
    if types.is_dictionary(kind):
        return from_arrow(array.dictionary_decode(), form, compact=compact)
    if types.is_string_view(kind) or types.is_binary_view(kind):  # Few functions take these.
        array = array.cast(pa.string() if types.is_string_view(kind) else pa.binary())
    if types.is_integer(kind) or types.is_floating(kind):
        if array.null_count:
            return "plain", array.to_pylist()
        return _numbers(buffers.numbers(array), compact)
    if types.is_boolean(kind) or types.is_null(kind) or _is_whole(kind):
        return "plain", python_values(array)
    if types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        return _wrapped(array, form)
    coded = array.dictionary_encode(null_encoding="encode")
    if 2 * len(coded.dictionary) > len(array):
        return _wrapped(array, form)
    places = _numbers(buffers.numbers(coded.indices) + 1, compact)
    return "coded", _wrapped(coded.dictionary, form), places


def viewed(array: Any) -> Coded:
    """A column of a frame, as Prolog goals see it."""
    return from_arrow(array, "viewed", compact=True)


def lent(name: str) -> Coded:
    """As `viewed`, for the array that has this name in a loan."""
    return viewed(loans.held(name))


def _numbers(numbers: Any, compact: bool) -> Coded:
    """Small counts go as the characters of one text, which is converted and copied at once."""
    whole = compact and numbers.dtype.kind != "f" and len(numbers)
    if whole and numbers.min() >= 0 and numbers.max() < _FIRST_SURROGATE:
        return "codes", numbers.astype("<u2").tobytes().decode("utf-16-le")
    return "plain", numbers.tolist()


def _wrapped(array: Any, form: values.Form) -> Coded:
    if pa.types.is_string(array.type) or pa.types.is_large_string(array.type):
        return "plain", array.to_pylist()
    kind = array.type
    zoned = pa.types.is_timestamp(kind) and kind.tz not in (None, "UTC")  # It may repeat an hour.
    view = None if form != "viewed" and zoned else _views(array.drop_null())
    if view is None:
        return "wrapped", tuple(values.Encoder(form).wrap(array.to_pylist()))
    if form != "viewed":
        pickles = [pickle.dumps(value).decode("latin-1") for value in array.drop_null().to_pylist()]
        view = "restored", pickles, view
    if not array.null_count:
        return view
    order = np.argsort(buffers.numbers(array.is_null().cast(pa.int8())), stable=True)
    return "mixed", order.tolist(), [view, ("plain", [None] * array.null_count)]


def _views(array: Any) -> Coded | None:
    """What views.view gives for each date, timestamp or short decimal, many times as fast."""
    kind, types = array.type, pa.types
    if types.is_decimal128(kind) and kind.precision <= 18 and kind.scale > 0:
        units = array.view(pa.decimal128(kind.precision, 0)).cast(pa.int64())
        return "ratios", buffers.numbers(units).tolist(), 10**kind.scale
    if types.is_date(kind):
        return "terms", "date", _fields(array, pc.year, pc.month, pc.day), []
    if not types.is_timestamp(kind):
        return None
    utc = array.view(pa.timestamp(kind.unit))
    ticks = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[kind.unit]
    seconds = "ratios", (buffers.numbers(utc.view(pa.int64())) % (60 * ticks)).tolist(), ticks
    fields = _fields(utc, pc.year, pc.month, pc.day, pc.hour, pc.minute)
    return "terms", "date", [*fields, seconds], [0, "UTC" if kind.tz else "-", "-"]


def _fields(array: Any, *functions: Any) -> list[Coded]:
    return [("plain", buffers.numbers(function(array)).tolist()) for function in functions]


def from_json(items: list[Any]) -> Coded:
    """Items of one shape go together, and the shape of each says where to put it back."""
    kinds = set(map(type, items))
    if kinds <= _PLAIN:
        return "plain", items
    if kinds <= _PLAIN | _CONSTANTS:
        return "constants", items
    if kinds == {list}:
        elements = list(_flat(items))
        return "lists", list(map(len, items)), from_json(elements)
    shapes: list[Any]
    if kinds == {dict}:
        keys = list(items[0])
        if list(_flat(items)) == keys * len(items):  # No dict has a key twice, so each has all.
            cells = list(_flat(map(dict.values, items)))
            fields = [from_json(cells[n :: len(keys)]) for n in range(len(keys))]
            return "dicts", len(items), keys, fields
        shapes = list(map(tuple, items))
    else:
        shapes = [kind if kind in (dict, list) else None for kind in map(type, items)]
    groups: dict[Any, list[int]] = {}
    for place, shape in enumerate(shapes):
        groups.setdefault(shape, []).append(place)
    order = list(_flat(groups.values()))
    parts = [from_json([items[place] for place in places]) for places in groups.values()]
    return "mixed", order, parts
