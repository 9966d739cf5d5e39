"""Arrays made and read through their buffers.

`pa.array`, `pa.scalar` and `to_numpy` import pandas if it is installed, and so does a Python value
given to a compute function. That takes longer than reading most files.
"""

from collections.abc import Collection
from typing import Any

import numpy as np
import pyarrow as pa


def binary(items: Collection[bytes | None]) -> Any:
    """An Arrow array of the bytes."""
    valid = np.packbits([item is not None for item in items] or [False], bitorder="little")
    ends = np.cumsum([0, *(len(item or b"") for item in items)], dtype=np.int32)
    buffers = map(pa.py_buffer, (valid, ends, b"".join(filter(None, items))))
    return pa.Array.from_buffers(pa.binary(), len(items), list(buffers))


def texts(items: Collection[str | None]) -> Any:
    """An Arrow array of the strings."""
    return binary([None if item is None else item.encode() for item in items]).view(pa.string())


def numbers(array: Any) -> Any:
    """The NumPy view of an Arrow array of numbers without nulls."""
    return np.from_dlpack(array) if len(array) else np.zeros(0, np.int64)
