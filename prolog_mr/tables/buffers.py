"""Arrays made and read through their buffers.

`pa.array`, `pa.scalar` and `to_numpy` import pandas if it is installed, and so does a Python value
given to a compute function. That takes longer than reading most files.
"""

import itertools
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pyarrow as pa


def binary(items: Collection[bytes | None]) -> Any:
    """An Arrow array of the bytes."""
    return _array(pa.binary(), items, _offsets(items), b"".join(filter(None, items)))


def texts(items: Collection[str | None]) -> Any:
    """An Arrow array of the strings."""
    return binary([None if item is None else item.encode() for item in items]).view(pa.string())


def from_json(items: list[Any], kind: Any) -> Any:
    """JSON values as an array of a type that they fit. A number that is too long overflows."""
    if kind == pa.null():
        return pa.nulls(len(items))
    if kind == pa.string():
        return texts(items)
    if kind == pa.bool_():
        return _array(kind, items, _bits(map(bool, items)))
    if pa.types.is_list(kind):
        elements = list(itertools.chain.from_iterable(filter(None, items)))
        return _array(kind, items, _offsets(items), children=[from_json(elements, kind.value_type)])
    if pa.types.is_struct(kind):
        rows = [item or {} for item in items]
        fields = [from_json([row.get(field.name) for row in rows], field.type) for field in kind]
        return _array(kind, items, children=fields)
    filled = [0 if item is None else item for item in items]
    cells = np.array(filled, np.int64 if kind == pa.int64() else np.float64)
    if kind == pa.float64() and any(abs(n) > 2**53 for n in filled if type(n) is int):
        raise OverflowError("an integer among floats would lose digits")
    return _array(kind, items, cells)


def _array(kind: Any, items: Collection[Any], *data: Any, children: Any = None) -> Any:
    valid = _bits([item is not None for item in items])
    buffers = list(map(pa.py_buffer, (valid, *data)))
    return pa.Array.from_buffers(kind, len(items), buffers, children=children)


def _bits(truths: Iterable[bool]) -> Any:
    return np.packbits(np.frombuffer(bytes(truths), np.uint8), bitorder="little")


def _offsets(items: Iterable[Any]) -> Any:
    return np.cumsum([0, *[len(item) if item else 0 for item in items]], dtype=np.int32)


def numbers(array: Any) -> Any:
    """The NumPy view of an Arrow array of numbers without nulls."""
    return np.from_dlpack(array) if len(array) else np.zeros(0, np.int64)
