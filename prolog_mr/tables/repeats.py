"""Rows that repeat an earlier one. A pure goal need not be called on those."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

_SAMPLE = 1 << 14


class Distinct(NamedTuple):
    """The `rows` of a table in order of first appearance, and for each row its place among them."""

    rows: Any
    places: Any


def distinct(table: Any) -> Distinct | None:
    """None if a sample has hardly any repeats, or if Arrow cannot compare the values."""
    try:
        sample = _places(table.slice(0, _SAMPLE))
        if not len(sample) or sample.max() + 1 > 0.99 * len(sample):
            return None
        places = _places(table)
    except pa.ArrowNotImplementedError:
        return None
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(places), prepend=-1))
    return Distinct(table.take(firsts), places)


def _places(table: Any) -> Any:
    keys, count = np.zeros(table.num_rows, np.int64), 1
    for column in table.columns:
        codes, size = _coded(column.combine_chunks())
        if count * size >= 1 << 63:
            keys, count = _coded(pa.array(keys))
        keys, count = keys * size + codes, count * size
    return _coded(pa.array(keys))[0]


def _coded(array: Any) -> tuple[Any, int]:
    """A number for each value, in order of first appearance, and how many there are."""
    if pa.types.is_dictionary(array.type):
        array = array.indices
    if pa.types.is_floating(array.type):  # In a rule, 0.0 is not -0.0.
        array = array.view(f"int{array.type.bit_width}")
    coded = array.dictionary_encode(null_encoding="encode")
    return coded.indices.fill_null(0).to_numpy().astype(np.int64), max(1, len(coded.dictionary))
