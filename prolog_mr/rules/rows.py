"""Conditions applied to whole columns at once."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prolog_mr.rules import data
from prolog_mr.rules.conditions import Body, Condition, branches
from prolog_mr.rules.data import MAIN, Tables
from prolog_mr.rules.schema import Path, Step

type Floats = np.typing.NDArray[np.float64]
type Integers = np.typing.NDArray[np.intp]
type Mask = np.typing.NDArray[np.bool]


class Join(NamedTuple):
    """The rows that a step leads to. Keys are numbered, and the last number is for none."""

    rows: Rows
    source_keys: Integers
    target_keys: Integers
    sizes: Integers
    """For each key, all its rows in the target."""


@dataclass(eq=False)
class Rows:
    """Some rows of a table. Their columns and their linked rows are fetched once, on demand."""

    tables: Tables
    positions: Integers
    name: str = MAIN
    reach: int | None = None
    """For a sample: a path leads from one row to about this many at most."""
    _arrays: dict[str | Step, Any] = field(default_factory=dict, init=False)
    _joins: dict[Step, Join] = field(default_factory=dict, init=False)

    @classmethod
    def whole(cls, tables: Tables, name: str = MAIN) -> Rows:
        """All rows of a table."""
        return cls(tables, np.arange(tables[name].num_rows), name)

    def __len__(self) -> int:
        return len(self.positions)

    def array(self, column: str | Step) -> Any:
        """The values of a column, or for a step how many rows it leads to."""
        if column not in self._arrays:
            if isinstance(column, Step):
                join = self.follow(column)
                self._arrays[column] = pa.array(join.sizes[join.source_keys])
            else:
                whole = self.tables[self.name][column]
                self._arrays[column] = whole.take(self.positions).combine_chunks()
        return self._arrays[column]

    def follow(self, step: Step) -> Join:
        """The rows that are linked to any of these."""
        if step not in self._joins:
            self._joins[step] = self._join(step)
        return self._joins[step]

    def at(self, path: Path) -> Rows:
        """The rows at the end of a path."""
        return self.follow(path[0]).rows.at(path[1:]) if path else self

    def holds(self, body: Body) -> Mask:
        """Which rows meet all the conditions."""
        return self.margins(body) > 0

    def margins(self, body: Body) -> Floats:
        """Infinity for the rows that meet all conditions, and minus infinity for the others.

        One threshold may be left open, as the value None. The conditions then hold for the
        thresholds below a row's margin, or with `<=` for those from minus its margin upwards.
        """
        own, linked = branches(body)
        margins = np.full(len(self), np.inf)
        for condition in own:
            np.minimum(margins, self._margins(condition), out=margins)
        for step, rest in linked:
            join = self.follow(step)
            best = np.full(len(join.sizes), -np.inf)
            np.maximum.at(best, join.target_keys, join.rows.margins(rest))
            np.minimum(margins, best[join.source_keys], out=margins)
        return margins

    def _margins(self, condition: Condition) -> Floats:
        array, operator, value = self.array(condition.column), condition.operator, condition.value
        if condition.has_threshold:
            numbers = data.numbers(array)
            if value is None:
                return np.where(
                    np.isnan(numbers), -np.inf, numbers if operator == ">" else -numbers
                )
            threshold = data.numbers(pa.array([value]))[0]
            holds = numbers > threshold if operator == ">" else numbers <= threshold
        elif value is None:
            holds = np.asarray(array.is_null() if operator == "is missing" else array.is_valid())
        else:
            compare = pc.equal if operator == "=" else pc.not_equal
            holds = np.asarray(compare(array, value).fill_null(False))
        return np.asarray(np.where(holds, np.inf, -np.inf))

    def _join(self, step: Step) -> Join:
        table, column = step.target
        source, target = data.comparable(self.array(step.source.column), self.tables[table][column])
        keys = pc.unique(source).drop_null()
        source_keys = np.asarray(pc.index_in(source, keys).fill_null(len(keys)), np.intp)
        # For a single row, comparing is many times as fast as hashing a large table.
        found = pc.equal(target, keys[0]) if len(keys) == 1 else pc.is_in(target, keys)
        positions = np.asarray(pc.indices_nonzero(found.combine_chunks()), np.intp)
        target_keys = np.asarray(pc.index_in(target.take(positions), keys), np.intp)
        sizes = np.bincount(target_keys, minlength=len(keys) + 1)
        rows = Rows(self.tables, positions, table)
        if self.reach:
            order = np.argsort(target_keys, kind="stable")
            ranks = np.arange(len(order)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
            kept = order[ranks < self.reach]
            rest = max(2, self.reach * len(keys) // max(1, len(keys), len(kept)))
            rows = replace(rows, positions=positions[kept], reach=rest)
            target_keys = target_keys[kept]
        return Join(rows, source_keys, target_keys, sizes)
