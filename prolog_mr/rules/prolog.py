"""Values as Prolog text. entry/table_rules.pl writes them, as the table reader has them."""

import functools
from typing import Any

import pyarrow as pa

from prolog_mr import values
from prolog_mr.tables import columns
lazy from prolog_mr import bridge


def call(name: str, *inputs: Any) -> Any:
    """Call a predicate of entry/table_rules.pl."""
    bridge.load("entry/table_rules")
    return bridge.call("prolog_mr_table_rules", name, *inputs)


def texts(array: Any) -> list[str]:
    """Each value of an Arrow array, quoted."""
    if array.type == pa.int64() and not array.null_count:
        return list(map(str, array.to_numpy().tolist()))
    coded = array.dictionary_encode(null_encoding="encode")
    distinct = values.Wrapped("plain", columns.from_arrow(coded.dictionary, "viewed"))
    return list(map(call("value_texts", distinct).__getitem__, coded.indices.to_numpy().tolist()))


@functools.lru_cache(4096, typed=True)
def text(value: Any) -> str:
    """One value, quoted."""
    return texts(pa.array([value]))[0]
