"""Conditions as Prolog goals.

They reach a column through a predicate such as `'item.price'(Item, Price)`, which fails where the
value is missing.
"""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from prolog_mr.rules import prolog
from prolog_mr.rules.conditions import Body, Condition, branches
from prolog_mr.rules.schema import Path, Step

_NUMERIC = {">": ">", "<=": "=<", "=": "=:=", "!=": "=\\="}
_STANDARD = {">": "@>", "<=": "@=<", "=": "==", "!=": "\\=="}


@dataclass
class Clause:
    """The body of one clause, as it is being written."""

    predicate: Callable[[Path, str | Step], str]
    """Gives the quoted name of the predicate for a column at the end of a path."""
    goals: list[str] = field(default_factory=list)
    picked: list[str] = field(default_factory=list)
    """The variables for the rows that were picked among many."""
    _numbers: Iterator[int] = field(default_factory=lambda: itertools.count(1))

    def add(self, body: Body, path: Path = (), row: str = "Row") -> None:
        """Add conditions on the variable `row`, which is a row at the end of `path`."""
        own, linked = branches(body)
        for condition in own:
            self.goals.append(self._test(condition, path, row))
        for step, rest in linked:
            self.add(rest, (*path, step), self.follow(step, path, row))

    def follow(self, step: Step, path: Path, row: str) -> str:
        """Add the goals that lead along a step, and give the variable of the row that they find."""
        number = next(self._numbers)
        source = self.predicate(path, step.source.column)
        target = self.predicate((*path, step), step.target.column)
        self.goals.append(f"{source}({row}, Key{number}), {target}(Row{number}, Key{number})")
        self.picked += [f"Row{number}"] * step.many
        return f"Row{number}"

    def text(self, head: str) -> str:
        """The whole clause."""
        return f"{head} :-\n    " + ",\n    ".join(self.goals or ["true"]) + ".\n"

    def _test(self, condition: Condition, path: Path, row: str) -> str:
        name, operator = self.predicate(path, condition.column), condition.operator
        if condition.value is None:
            return f"{'\\+ ' * (operator == 'is missing')}{name}({row}, _)"
        value = f"Value{next(self._numbers)}"
        test = (_NUMERIC if type(condition.value) in (int, float) else _STANDARD)[operator]
        return f"{name}({row}, {value}), {value} {test} {prolog.text(condition.value)}"
