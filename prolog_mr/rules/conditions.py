"""Conditions and rules, and how they read."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from prolog_mr.rules.schema import Path, Step

type Operator = Literal[">", "<=", "=", "!=", "is missing", "is not missing"]
type Body = tuple[Condition, ...]


@dataclass(frozen=True)
class Condition:
    """A test of one column, in a row at the end of `path`."""

    path: Path
    column: str | Step
    """A step stands for the number of rows that it leads to."""
    operator: Operator
    value: Any = None
    picks: tuple[int, ...] = ()
    """A number for each step. Conditions that agree on them so far speak of the same row."""

    def __str__(self) -> str:
        return wording((self,))

    @property
    def has_threshold(self) -> bool:
        """Its value can move."""
        return self.operator in (">", "<=")


class Branch(NamedTuple):
    """The conditions on one linked row, with their paths from there."""

    step: Step
    body: Body


def branches(body: Iterable[Condition]) -> tuple[Body, list[Branch]]:
    """The conditions on a row itself, and those on each of its linked rows."""
    own = []
    linked: dict[tuple[Step, tuple[int, ...]], list[Condition]] = {}
    for condition in body:
        if condition.path:
            rest = replace(condition, path=condition.path[1:], picks=condition.picks[1:])
            linked.setdefault((condition.path[0], condition.picks[:1]), []).append(rest)
        else:
            own.append(condition)
    return tuple(own), [Branch(step, tuple(rest)) for (step, _), rest in linked.items()]


def column_name(column: str | Step) -> str:
    """A name that no other column of the table has."""
    return f"count({column.name})" if isinstance(column, Step) else _word(column)


def wording(body: Body, prefix: str = "") -> str:
    """The conditions, with `prefix` before the names of their columns."""
    own, linked = branches(body)
    parts = []
    columns = [condition.column for condition in own]
    for condition in sorted(own, key=lambda condition: columns.index(condition.column)):
        value = condition.value
        shown = "" if value is None else f" {_word(value) if isinstance(value, str) else value}"
        parts.append(f"{prefix}{column_name(condition.column)} {condition.operator}{shown}")
    for step, rest in linked:
        if step.many:
            parts.append(f"some {prefix}{step.name} has ({wording(rest)})")
        else:
            parts.append(wording(rest, f"{prefix}{step.name}."))
    return " and ".join(parts)


def _word(text: str) -> str:
    return text if re.fullmatch(r"(?!\d)\w+", text) else repr(text)


@dataclass(frozen=True, repr=False)
class Rule:
    """A row that meets the `conditions`, and those of no earlier rule, gets the class `label`."""

    conditions: Body
    label: Any
    counts: tuple[int, ...]
    """For each class, the training rows that this rule decides."""
    probabilities: tuple[float, ...]
    precision: float
    """The share of those rows that have the class `label`."""

    @property
    def support(self) -> int:
        """The number of training rows that this rule decides."""
        return sum(self.counts)

    @property
    def text(self) -> str:
        """The conditions in words. The last rule of a model has none."""
        return wording(self.conditions) or "otherwise"

    def __repr__(self) -> str:
        start = f"if {self.text} then" if self.conditions else self.text
        return f"{start} {self.label} (support {self.support}, precision {self.precision:.1%})"
