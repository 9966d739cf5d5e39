"""Arrays made and read through their buffers.

`pa.array`, `pa.scalar` and `to_numpy` import pandas if it is installed, and so does a Python value
given to a compute function. That takes longer than reading most files.
"""

import itertools
from collections.abc import Callable, Collection, Iterable
from typing import Any

import numpy as np
import pyarrow as pa


def binary(item: bytes) -> Any:
    """An Arrow array of one value."""
    return _array(pa.binary(), [item], _offsets([item]), item)


def texts(items: Collection[str | None]) -> Any:
    """An Arrow array of the strings."""
    encoded = list(map(str.encode, _filled(items, "")))
    return _array(pa.string(), items, _offsets(encoded), b"".join(encoded))


def nested(items: list[Any], flat: Callable[[list[Any], set[type]], Any]) -> Any:
    """An Arrow array. `flat` makes one of what the lists and dicts hold, given its classes."""
    kinds = set(map(type, items)) - {type(None)}
    if kinds == {list}:
        lists = _filled(items, [])
        elements = nested(list(itertools.chain.from_iterable(lists)), flat)
        return _array(pa.list_(elements.type), items, _offsets(lists), children=[elements])
    if kinds == {dict}:
        rows = _filled(items, {})
        fields = {key: nested([row.get(key) for row in rows], flat) for key in keys(rows)}
        kind = pa.struct({key: field.type for key, field in fields.items()})
        return _array(kind, items, children=list(fields.values()))
    return flat(items, kinds)


def keys(rows: Iterable[dict[Any, Any]]) -> list[Any]:
    """In order of first appearance."""
    return list(dict.fromkeys(itertools.chain.from_iterable(rows)))


def json_scalars(items: list[Any], kinds: set[type]) -> Any:
    """A `flat` for `nested`. Raises TypeError or OverflowError if no one type holds the items."""
    if not kinds:
        return pa.nulls(len(items))
    if kinds == {str}:
        return texts(items)
    if kinds == {bool}:
        return _array(pa.bool_(), items, _bits(_filled(items, False)))
    filled = _filled(items, 0)
    if kinds == {int}:
        return _array(pa.int64(), items, np.array(filled, np.int64))
    is_exact = int not in kinds or all(abs(n) <= 2**53 for n in filled if type(n) is int)
    if not (kinds <= {int, float} and is_exact):
        raise TypeError
    return _array(pa.float64(), items, np.array(filled, np.float64))


def _filled(items: Collection[Any], blank: Any) -> Collection[Any]:
    return [blank if item is None else item for item in items] if None in items else items


def _array(kind: Any, items: Collection[Any], *data: Any, children: Any = None) -> Any:
    valid = pa.py_buffer(_bits([item is not None for item in items])) if None in items else None
    buffers = [valid, *map(pa.py_buffer, data)]
    return pa.Array.from_buffers(kind, len(items), buffers, children=children)


def _bits(truths: Iterable[bool]) -> Any:
    return np.packbits(np.frombuffer(bytes(truths), np.uint8), bitorder="little")


def _offsets(items: Iterable[Any]) -> Any:
    lengths = np.fromiter(map(len, items), np.int32)
    return np.cumulative_sum(lengths, dtype=np.int32, include_initial=True)


def numbers(array: Any) -> Any:
    """The NumPy view of an Arrow array of numbers without nulls."""
    return np.from_dlpack(array) if len(array) else np.zeros(0, np.int64)
