"""How well a condition separates one class from the others, and where its threshold can lie."""

import math
from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from prolog_mr.rules import data
from prolog_mr.rules.conditions import Body, Condition
from prolog_mr.rules.rows import Floats, Integers, Mask, Rows
from prolog_mr.rules.schema import Schema

_SHARE_TO_KEEP = 0.6
_ROUND_TIMES = [86_400_000_000, 3_600_000_000, 60_000_000, 1_000_000, 1]


def gain(hits: Any, size: Any, all_hits: int, total: int) -> Any:
    """The log-likelihood won by setting `size` of `total` rows apart, when `hits` are in the class.

    It takes arrays too.
    """
    rest = _likelihood(all_hits - hits, total - size)
    return _likelihood(hits, size) + rest - _likelihood(all_hits, total)


def mask_gain(covered: Mask, wanted: Mask) -> float:
    """The gain of setting the `covered` rows apart, when `wanted` marks the class."""
    hits, size, all_hits = map(np.count_nonzero, (covered & wanted, covered, wanted))
    return float(gain(hits, size, int(all_hits), len(wanted)))


def _likelihood(hits: Any, size: Any) -> Any:
    return sum(n * np.log(np.maximum(n, 1) / np.maximum(size, 1)) for n in (hits, size - hits))


class Price(NamedTuple):
    """The gain that conditions could show by chance, as the best of all that might be tried.

    It is the logarithm of their number, in which near thresholds count as one. Conditions are
    counted for each length of path, so that a host of far columns does not raise the price of
    the near ones.
    """

    by_length: dict[int, float]

    @classmethod
    def of(cls, schema: Schema, rows: int) -> Price:
        """For a search among so many rows."""
        columns: Counter[int] = Counter()
        for path in schema.paths:
            columns[len(path)] += len(schema.columns(path))
        choices = 2 * math.sqrt(max(1, rows))
        return cls({n: math.log(max(1, count) * choices * 2**n) for n, count in columns.items()})

    def to_add(self, body: Body) -> float:
        """What a new rule must gain."""
        return sum(self.by_length[len(condition.path)] for condition in body)

    def to_keep(self, body: Body) -> float:
        """What conditions must gain to stay, once their rule has paid for itself."""
        return self.to_add(body) * _SHARE_TO_KEEP


class Cuts(NamedTuple):
    """The places between the distinct margins of some rows, from the greatest margin down."""

    above: Floats
    below: Floats
    hits: Integers
    """The rows of the class that have the margin `above`, or more."""
    sizes: Integers

    @classmethod
    def of(cls, margins: Floats, wanted: Mask) -> Cuts:
        """Rows with an infinite margin are on the same side of every cut."""
        finite, always = np.isfinite(margins), margins == np.inf
        order = np.argsort(-margins[finite])
        ranked = margins[finite][order]
        ends = np.flatnonzero(ranked[:-1] > ranked[1:])
        hits = np.cumsum(wanted[finite][order])[ends] + np.count_nonzero(wanted & always)
        return cls(ranked[ends], ranked[ends + 1], hits, ends + 1 + np.count_nonzero(always))

    def placed(self, cut: Any, condition: Condition, rows: Rows) -> Condition:
        """`condition`, with a round threshold in the gap of the cut with that index."""
        low, high = float(self.below[cut]), float(self.above[cut])
        if condition.operator == "<=":
            low, high = -high, -low
        column_type = rows.at(condition.path).array(condition.column).type
        threshold = _round_between(low, high, column_type)
        return replace(condition, value=data.from_number(threshold, column_type))


def _round_between(low: float, high: float, column_type: Any) -> float:
    """At least `low` and below `high`, and near the middle of a wide gap."""
    middle = low / 2 + high / 2
    if column_type == pa.float64():
        quarter = high / 4 - low / 4
        coarsest = -math.floor(math.log10(max(abs(low), abs(high))))
        options = [round(middle, digits) for digits in range(coarsest, coarsest + 17)]
        options = [x for x in options if abs(x - middle) <= quarter]
    else:
        is_clock = pa.types.is_temporal(column_type) and column_type != pa.date32()
        options = [middle // unit * unit for unit in (_ROUND_TIMES if is_clock else [1])]
    return next((option for option in options if low <= option < high), low)
