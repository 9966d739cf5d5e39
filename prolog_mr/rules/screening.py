"""The conditions that a search may use: those that say most about a class on their own."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from prolog_mr.rules import data
from prolog_mr.rules.conditions import Condition
from prolog_mr.rules.rows import Mask, Rows
from prolog_mr.rules.schema import Path, Schema
from prolog_mr.rules.splits import Cuts, gain, mask_gain

_MOST_CONDITIONS = 120
_MOST_VALUES = 25
_MOST_NEGATIONS = 3
_SECOND_CHOICE = 0.5  # Discounts a column's further conditions, to leave room for other columns.
_PER_STEP = 0.8  # Of two paths that say the same, the shorter reads better.

type Scored = tuple[float, Condition]


def screen(rows: Rows, wanted: Mask, schema: Schema) -> list[Condition]:
    """The best conditions for the class that `wanted` marks, best first."""
    members = replace(rows, positions=rows.positions[wanted])
    found: list[Scored] = []
    for path in schema.paths:
        for column, role in schema.columns(path).items():
            test = Condition(path, column, "is missing")
            if role == "ordered":
                found += _thresholds(test, rows, wanted)
            else:
                found += _values(test, rows, wanted, members)
            if 0 < rows.at(path).array(column).null_count < len(rows.at(path)):
                found += _scored([test, replace(test, operator="is not missing")], rows, wanted)
    found.sort(key=lambda pair: -pair[0] * _PER_STEP ** len(pair[1].path))
    different: dict[tuple[Path, bytes], Condition] = {}
    for _, condition in found:
        holds = rows.at(condition.path).holds((replace(condition, path=()),))
        different.setdefault((condition.path, holds.tobytes()), condition)
        if len(different) == _MOST_CONDITIONS:
            break
    return list(different.values())


def _scored(conditions: list[Condition], rows: Rows, wanted: Mask) -> list[Scored]:
    scored = [(mask_gain(rows.holds((condition,)), wanted), condition) for condition in conditions]
    return sorted(scored, key=lambda pair: -pair[0])


def _values(test: Condition, rows: Rows, wanted: Mask, members: Rows) -> list[Scored]:
    """Tests for the values that are common among the `members` of the class, or among all."""
    if data.distinct(rows.at(test.path).array(test.column)) < 2:
        return []
    values = dict.fromkeys(_common(test, members) + _common(test, rows)[: _MOST_NEGATIONS * 2])
    equal = _scored([replace(test, operator="=", value=value) for value in values], rows, wanted)
    negated = [replace(condition, operator="!=") for _, condition in equal[:_MOST_NEGATIONS]]
    return [*equal, *((s * _SECOND_CHOICE, other) for s, other in _scored(negated, rows, wanted))]


def _common(test: Condition, rows: Rows) -> list[Any]:
    """A value that stands in a single row of X would memorise that row."""
    counted = pc.value_counts(rows.at(test.path).array(test.column).drop_null())
    counts = np.asarray(counted.field("counts"))
    common = np.argsort(-counts, kind="stable")[:_MOST_VALUES]
    common = common if test.path else common[counts[common] > 1]
    return list(counted.field("values").take(common).to_pylist())


def _thresholds(test: Condition, rows: Rows, wanted: Mask) -> Iterator[Scored]:
    """The best cut, the best on each side of it, and the median, which may matter in company."""
    for open_test in replace(test, operator=">"), replace(test, operator="<="):
        cuts = Cuts.of(rows.margins((open_test,)), wanted)
        all_hits, total = int(np.count_nonzero(wanted)), len(wanted)
        if len(gains := gain(cuts.hits, cuts.sizes, all_hits, total)):
            best = int(gains.argmax())
            hits, size = cuts.hits[best], cuts.sizes[best]
            favours = 1 if hits * total > all_hits * size else _SECOND_CHOICE
            yield gains[best] * favours, cuts.placed(best, open_test, rows)
            inner = gain(cuts.hits[:best], cuts.sizes[:best], hits, size)
            later = cuts.hits[best + 1 :] - hits, cuts.sizes[best + 1 :] - size
            outer = gain(*later, all_hits - hits, total - size)
            for start, side in (0, inner), (best + 1, outer):
                if len(side):
                    yield side.max(), cuts.placed(start + side.argmax(), open_test, rows)
        numbers = data.numbers(rows.at(test.path).array(test.column))
        own = Cuts.of(numbers if open_test.operator == ">" else -numbers, np.isnan(numbers))
        if len(own.sizes):
            median = own.placed(np.abs(own.sizes - len(numbers) / 2).argmin(), open_test, rows)
            yield mask_gain(rows.holds((median,)), wanted) * _SECOND_CHOICE**3, median
