"""A pipeline as it was written: what dataset.py builds and planner.py reads."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from prolog_mr import sources
from prolog_mr.values import Term


@dataclass(frozen=True, eq=False)
class Step:
    """A step as it was written. It has a goal, other data or plain arguments."""

    name: str
    goal: str | Term | Callable[..., Any] | None = None
    data: Any = None
    arguments: tuple[Any, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    draws: dict[int, Any] = field(default_factory=dict)
    """What was drawn from its goal's random generators, so that each run gives the same."""


@dataclass(frozen=True)
class Saved:
    """A stored pipeline: data if it was saved from a Dataset, and else a step for `then`."""

    name: str
    version: int | None = None


def saved(name: str, version: int | None = None) -> Saved:
    """The stored pipeline of that name, by default in its latest version."""
    return Saved(name, version)


class Items:
    """Data in memory. It is converted once, and the planner keeps it while this object lives."""

    def __init__(self, items: Any) -> None:
        is_array = type(items).__module__.startswith("numpy") and hasattr(items, "dtype")
        if sources.is_frame(items):
            self.items = sources.table(items)
        else:
            self.items = items.copy() if is_array else list(items)
        self.kept: dict[bool, tuple[int, dict[Any, str]]] = {}
        """The planner's key for each form of the items, and the classes as they were then."""


class Written:
    """Steps, and the data that they begin with, if any."""

    steps: tuple[Step, ...] = ()
    data: Any = None
