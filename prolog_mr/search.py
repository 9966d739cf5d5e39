"""Prolog searches on every worker. The other half is pl/prolog_mr/entry/searches.pl.

A goal is Prolog text. Keyword arguments bind its variables, except for `communicator` and
`time_limit`. A solution is a dict of the other variables, but for those that start with `_`.
"""

from typing import Any

from prolog_mr import bridge
from prolog_mr.communicator import Jobs

type Solution = dict[str, Any]


def findall(goal: str, /, **bindings: Any) -> list[Solution]:
    """Every solution of `goal`, in Prolog's order."""
    return _search("findall", goal, bindings)


def once(goal: str, /, **bindings: Any) -> Solution | None:
    """The first solution of `goal`, or None. The search may be endless."""
    return next(iter(_search("once", goal, bindings)), None)


def minimum(cost: str, goal: str, /, **bindings: Any) -> Solution | None:
    """The first solution of `goal` in which the variable named `cost` is lowest, or None."""
    return next(iter(_search([cost], goal, bindings)), None)


def _search(kind: str | list[str], goal: str, bindings: dict[str, Any]) -> list[Solution]:
    if not isinstance(goal, str):
        raise TypeError(f"a search is Prolog text, not {type(goal).__name__}")
    communicator = bindings.pop("communicator", None)
    options = bridge.options(
        communicator=communicator.name if isinstance(communicator, Jobs) else communicator,
        time_limit=bindings.pop("time_limit", None),
    )
    bridge.load("entry/searches")
    names, rows = bridge.job(
        "prolog_mr_searches", "search", kind, goal, [*bindings], [*bindings.values()], options
    )
    return [dict(zip(names, row, strict=True)) for row in rows]
