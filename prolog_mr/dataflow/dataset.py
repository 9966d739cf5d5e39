"""Lazy datasets. Each method is the Prolog step of the same name; see docs/pipelines.md."""

import copy
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

from prolog_mr import sources
from prolog_mr.values import as_dict
lazy from prolog_mr import bridge
lazy from prolog_mr.bridge import Goal
lazy from prolog_mr.tables import frames

from .written import Items, Saved, Step, Written
lazy from . import planner
lazy from .explanation import Explanation


def _lasting(data: Any) -> Any:
    """A dataset may run more than once, and gives the same each time."""
    if sources.is_frame(data):
        return Items(data)
    if isinstance(data, Dataset | range | str | bytes | Mapping) or not isinstance(data, Iterable):
        return data
    return Items(data)


class Chain(Written):
    """Steps that grow by copying, so that a dataset never changes.

    A step with a goal accepts the declared types `takes` and `gives`, as Prolog text.
    """

    def _add(self, *steps: Step) -> Self:
        longer = copy.copy(self)
        longer.steps = (*self.steps, *steps)
        return longer

    def map(self, goal: Goal, **options: Any) -> Self:
        """Replace each item by its value. `on_failure="skip"` drops those that have none."""
        return self._add(Step("map", goal, options=options))

    def filter(self, goal: Goal, **options: Any) -> Self:
        """Keep the items for which `goal` is true."""
        return self._add(Step("filter", goal, options=options))

    def flat_map(self, goal: Goal, **options: Any) -> Self:
        """Replace each item by all its solutions, or by what a callable's iterable holds."""
        return self._add(Step("flat_map", goal, options=options))

    def map_values(self, goal: Goal, **options: Any) -> Self:
        """Map the value of each `(key, value)`."""
        return self._add(Step("map_values", goal, options=options))

    def filter_keys(self, goal: Goal, **options: Any) -> Self:
        """Keep the pairs for whose key `goal` is true."""
        return self._add(Step("filter_keys", goal, options=options))

    def keys(self) -> Self:
        """The key of each pair."""
        return self._add(Step("keys"))

    def values(self) -> Self:
        """The value of each pair."""
        return self._add(Step("values"))

    def group_by_key(self) -> Self:
        """`(key, values)` in order of key."""
        return self._add(Step("group_by_key"))

    def reduce_by_key(self, goal: Goal, **options: Any) -> Self:
        """`(key, result)`, where `goal` gets the list of the key's values. Accepts `partial`."""
        return self._add(Step("reduce_by_key", goal, options=options))

    def join(self, other: Any) -> Self:
        """`(key, (left, right))` for every match, by key and then by position."""
        return self._with("join", other)

    def left_join(self, other: Any) -> Self:
        """As `join`, and `(key, (left, None))` for a left item without a match."""
        return self._with("left_join", other)

    def cogroup(self, other: Any) -> Self:
        """`(key, (lefts, rights))` for every key of either side."""
        return self._with("cogroup", other)

    def union(self, other: Any) -> Self:
        """These items, and then the other's."""
        return self._with("union", other)

    def intersection(self, other: Any) -> Self:
        """The distinct items that both have, in order."""
        return self._with("intersection", other)

    def _with(self, name: str, other: Any) -> Self:
        if other is None:
            raise TypeError(f"{name} needs a dataset or other data, not None")
        return self._add(Step(name, data=_lasting(other)))

    def distinct(self) -> Self:
        """The items in standard order, without duplicates."""
        return self._add(Step("distinct"))

    def sort(self) -> Self:
        """The items in standard order."""
        return self._add(Step("sort"))

    def sort_by(self, goal: Goal, **options: Any) -> Self:
        """A stable sort on the key that `goal` gives."""
        return self._add(Step("sort_by", goal, options=options))

    def top(self, count: int, by: Goal | None = None) -> Self:
        """The greatest items, or those with the greatest keys, greatest first."""
        return self._add(Step("top", arguments=(count,), options={"by": by}))

    def sample(self, fraction: float, seed: int | None = None) -> Self:
        """Keep each item with this probability. The same seed keeps the same positions."""
        return self._add(Step("sample", arguments=(fraction,), options={"seed": seed}))

    def limit(self, count: int) -> Self:
        """The first items, as a step: Prolog's `take`."""
        return self._add(Step("take", arguments=(count,)))

    def cache(self) -> Self:
        """Keep the result so far on the workers, for later runs."""
        return self._add(Step("cache"))

    def type(self, item_type: str) -> Self:
        """Declare the type of the items here, as Prolog text."""
        return self._add(Step("type", arguments=(item_type,)))

    def then(self, steps: Steps | Saved) -> Self:
        """Continue with other steps, or with saved ones."""
        if isinstance(steps, Saved):
            return self._add(Step("saved", arguments=(steps,)))
        if not isinstance(steps, Steps):
            raise TypeError(f"then takes Steps or saved(...), not {type(steps).__name__}")
        return self._add(*steps.steps)

    def iterate(self, rounds: int, steps: Steps) -> Self:
        """Apply `steps` that many times."""
        return self._add(Step("iterate", arguments=(rounds, Steps().then(steps))))

    def save_as(self, name: str) -> int:
        """Store this pipeline and its code under a name, and give the version."""
        return int(planner.call("save", name, planner.definitions(self, portable=True)))


class Steps(Chain):
    """Steps without data, for `then`, `iterate` and `save_as`."""

    def __repr__(self) -> str:
        return f"<Steps {', '.join(step.name for step in self.steps)}>"


class Dataset(Chain):
    """Data and steps. Nothing runs until an ending, which accepts a pipeline's options."""

    def __init__(self, communicator: str, data: Any) -> None:
        if data is None:
            raise TypeError("data is a list or another iterable of items, not None")
        self.communicator = communicator
        self.data = _lasting(data)

    def __repr__(self) -> str:
        return f"<Dataset {', '.join(step.name for step in self.steps) or 'without steps'}>"

    def collect(self, **options: Any) -> Any:
        """The list of items, or what the ending of a saved pipeline gives."""
        return self._call("run", options)

    def to_dict(self, **options: Any) -> dict[Any, Any]:
        """The `(key, value)` items as a dict. No two may have the same key."""
        return as_dict(self.collect(**options))

    def count(self, **options: Any) -> int:
        """The number of items."""
        return int(self._add(Step("count")).collect(**options))

    def reduce(self, goal: Goal, *, partial: bool | None = None, **options: Any) -> Any:
        """What `goal` gives for the list of items."""
        return self._add(Step("reduce", goal, options={"partial": partial})).collect(**options)

    def take(self, count: int, **options: Any) -> list[Any]:
        """The first items. Little more than those is computed."""
        return list(self.limit(count).collect(**options))

    def save(
        self,
        directory: str | os.PathLike[str],
        *,
        format: str | None = None,
        columns: Sequence[str] | None = None,
        **options: Any,
    ) -> list[str]:
        """Write the items as Prolog terms, `parquet`, `csv` or `jsonl`, and give the files."""
        names = columns if columns is None or isinstance(columns, str) else list(columns)
        step = Step("save", arguments=(directory,), options={"format": format, "columns": names})
        return list(self._add(step).collect(**options))

    def to_arrow(self, columns: Sequence[str] | None = None, **options: Any) -> Any:
        """The items as the rows of an Arrow table, whose columns have these names."""
        return frames.with_maps(frames.from_items(self.collect(**options), columns))

    def to_pandas(self, columns: Sequence[str] | None = None, **options: Any) -> Any:
        """As `to_arrow`, for pandas."""
        return frames.to_pandas(self.to_arrow(columns, **options))

    def to_polars(self, columns: Sequence[str] | None = None, **options: Any) -> Any:
        """As `to_arrow`, for Polars."""
        return frames.to_polars(self.to_arrow(columns, **options))

    def stream(self, **options: Any) -> Iterator[Any]:
        """The items, computed in growing batches as they are asked for."""
        stream = self._call("open", options)
        try:
            while items := planner.call("next", stream):
                yield from items
        finally:
            if not sys.is_finalizing():
                planner.call("close", stream)

    def __iter__(self) -> Iterator[Any]:
        return self.stream()

    def explain(self, *, run: bool = False, **options: Any) -> Explanation:
        """The plan before and after optimisation, with this run or the latest recorded one."""
        given = bridge.options(communicator=self.communicator, **options)
        return planner.explain("explain", planner.definitions(self), given, run)

    def _call(self, name: str, options: Mapping[str, Any]) -> Any:
        given = bridge.options(communicator=self.communicator, **options)
        return planner.call(name, planner.definitions(self), given)
