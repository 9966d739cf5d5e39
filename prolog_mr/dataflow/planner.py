"""Datasets as the terms that the Prolog planner reads. Its half is entry/pipelines.pl."""

import enum
import inspect
import typing
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from prolog_mr import bridge, values
from prolog_mr.term import Term, Variable
lazy from prolog_mr import callables
lazy from prolog_mr.pickling import writing

from . import recorder
from .explanation import Explanation
from .written import Items, Saved, Step, Written

_MODULE = "prolog_mr_pipeline_python"
_TAKES = {int: "integer", float: "number", str: "text", list: "list"}
_GIVES = {**_TAKES, str: "atom"}
_unused: list[int] = []


def call(name: str, *inputs: Any) -> Any:
    """Call a predicate of entry/pipelines.pl."""
    bridge.load("entry/pipelines")
    with suppress(IndexError):
        while True:
            bridge.call(_MODULE, "drop_", _unused.pop())
    return bridge.job(_MODULE, f"{name}_", *inputs)


def explain(name: str, *inputs: Any) -> Explanation:
    """Call one of the predicates that explain."""
    return recorder.explanation("", *call(name, *inputs))


def definitions(chain: Written, *, portable: bool = False) -> list[tuple[Variable, Any]]:
    """Each dataset and source that `chain` reads, once, as `(variable, term)`; itself last.

    A `portable` pipeline is to be saved, and does not depend on this directory or environment.
    """
    writer = _Writer(portable)
    writer.variable(chain, for_python=False)
    return writer.definitions


def _key(data: Items, for_python: bool) -> int:
    """The planner's copy of `data`. A finalizer may run anywhere, so it only leaves a note."""
    for_python = for_python and type(data.items) is not list
    key, classes = data.kept.get(for_python, (None, {}))
    if key is None or any(writing.definitions(each, {}) != classes[each] for each in classes):
        encoder = values.Encoder("sealed")
        items = bridge.data(data.items, encoder, for_python=for_python)
        key = int(call("keep", items, encoder.has_sealed))
        data.kept[for_python] = key, encoder.definitions
        weakref.finalize(data, _unused.append, key)
    return key


class _Origin(enum.Enum):
    """Who made the items. Only keys that are wholly Prolog's are compared as Prolog terms."""

    GOALS = enum.auto()
    """Prolog goals, from ranges."""
    FILE = enum.auto()
    """Prolog goals from one source, or lines of text."""
    TABLE = enum.auto()
    """A table's rows, before any goal."""
    PYTHON = enum.auto()


_SOURCES = {"range": _Origin.GOALS, "lines": _Origin.FILE}
_SOURCES |= dict.fromkeys(["csv", "facts"], _Origin.TABLE)
_KEYED = {"group_by_key", "reduce_by_key", "join", "cogroup", "intersection", "distinct"}
_KEYED |= {"left_join", "sort", "sort_by", "top"}


class _Writer:
    def __init__(self, portable: bool) -> None:
        self.definitions: list[tuple[Variable, Any]] = []
        self._portable = portable
        self._variables: dict[tuple[int, bool], tuple[Variable, _Origin]] = {}
        self._goals: dict[tuple[Step, int], Any] = {}

    def variable(self, data: Any, for_python: bool) -> tuple[Variable, _Origin]:
        key = id(data), for_python and not isinstance(data, Written)
        if key not in self._variables:
            term, origin = self._data(data, for_python)
            self._variables[key] = Variable(f"dataset {len(self.definitions)}"), origin
            self.definitions.append((self._variables[key][0], term))
        return self._variables[key]

    def _data(self, data: Any, for_python: bool) -> tuple[Any, _Origin]:
        match data:
            case Written(data=None):
                return self._steps(data, _Origin.PYTHON)
            case Written():
                first_goal = next((s.goal for s in data.steps if s.goal is not None), None)
                source, origin = self.variable(data.data, not isinstance(first_goal, str | Term))
                steps, origin = self._steps(data, origin)
                return Term("pipeline", (source, steps)), origin
            case Saved(name, version):
                saved = Term("saved", (name,) if version is None else (name, version))
                return Term("$python", [saved]), _Origin.PYTHON
            case Items():
                return Term("$kept", (_key(data, for_python),)), _Origin.PYTHON
        source = bridge.data(data)
        return source, _SOURCES.get(getattr(source, "name", "range"), _Origin.PYTHON)

    def _steps(self, chain: Written, origin: _Origin) -> tuple[list[Any], _Origin]:
        terms = []
        for step in chain.steps:
            term, origin = self._step(step, origin)
            terms.append(term)
        return terms, origin

    def _step(self, step: Step, origin: _Origin) -> tuple[Any, _Origin]:
        arguments, options = list(step.arguments), dict(step.options)
        if step.name == "saved":
            return self._data(arguments[0], for_python=False)
        if step.name == "iterate":  # A later round reads what the first one makes.
            if self._steps(arguments[1], origin)[1] is _Origin.PYTHON:
                origin = _Origin.PYTHON
            arguments[1] = self._steps(arguments[1], origin)[0]
        elif step.name == "type":
            arguments = [bridge.goal(arguments[0])]
        elif step.data is not None:
            if isinstance(step.data, Written) and step.data.data is None:
                raise TypeError(f"{step.name} needs data, and Steps have none")
            other, theirs = self.variable(step.data, for_python=origin is _Origin.PYTHON)
            arguments = [other]
            origin = origin if origin is theirs is _Origin.GOALS else _Origin.PYTHON
        elif step.goal is not None:
            arguments = [self._goal(step, step.goal)]
            options = {**_annotated_types(step), **options}
        if (callable(step.goal) or callable(options.get("by"))) and not step.name.startswith(
            "filter"
        ):
            origin = _Origin.PYTHON
        elif origin is _Origin.TABLE and step.name in ("map", "flat_map"):
            origin = _Origin.FILE
        for name in ("by", "takes", "gives"):
            if options.get(name) is not None:
                options[name] = self._goal(step, options[name])
        if given := bridge.options(**options):
            arguments.append(given)
        term = Term(step.name, arguments) if arguments else step.name
        if step.name in _KEYED and origin in (_Origin.TABLE, _Origin.PYTHON):
            term = Term("$python", [term])
        return term, origin

    def _goal(self, step: Step, goal: bridge.Goal) -> Any:
        if not callable(goal):
            return bridge.goal(goal)
        if (step, id(goal)) not in self._goals:
            text = callables.text(goal, stored=True, portable=self._portable, draws=step.draws)
            name = getattr(goal, "__name__", type(goal).__name__)
            solutions = step.name == "flat_map"
            self._goals[step, id(goal)] = callables.closure(text, solutions=solutions, name=name)
        return self._goals[step, id(goal)]


def _annotated_types(step: Step) -> dict[str, str]:
    """The item types that a function's annotations declare, where they are plain ones."""
    function: Callable[..., Any] | object = step.goal
    if not inspect.isfunction(function):
        return {}
    try:
        hints = typing.get_type_hints(function)
    except Exception:  # An annotation may be prose, or name what only a type checker imports.
        return {}
    if not hints:
        return {}
    first = next(iter(inspect.signature(function).parameters), "")
    types = {"takes": _prolog_type(hints.get(first), _TAKES)}
    if step.name != "flat_map":
        types["gives"] = _prolog_type(hints.get("return"), _GIVES)
    return types


def _prolog_type(hint: Any, names: Mapping[Any, str]) -> str:
    parts = [_prolog_type(part, names) for part in typing.get_args(hint)]
    if typing.get_origin(hint) is list and parts:
        return f"list({parts[0]})"
    if typing.get_origin(hint) is tuple and len(parts) == 2 and ... not in typing.get_args(hint):
        return f"({parts[0]})-({parts[1]})"
    return names.get(hint, "any") if isinstance(hint, type) else "any"
