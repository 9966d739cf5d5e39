"""Datasets as the terms that the Prolog planner reads. Its half is entry/pipelines.pl."""

from __future__ import annotations

import inspect
import sys
import sysconfig
import typing
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from prolog_mr import bridge
from prolog_mr.values import Term, Variable

from . import recorder
from .explanation import Explanation
from .written import Items, Saved, Step, Written

_MODULE = "prolog_mr_pipeline_python"
_OPTIONS = {
    *("optimise", "history", "cache_limit", "partial", "on_failure"),
    *("chunk_size", "time_limit", "item_time_limit", "reducers", "threshold", "memory_limit"),
}
_TAKES = {int: "integer", float: "number", str: "text", list: "list"}
_GIVES = {**_TAKES, str: "atom"}
_unused: list[int] = []


def call(name: str, *inputs: Any) -> Any:
    """Call a predicate of entry/pipelines.pl."""
    bridge.load("entry/pipelines")
    with suppress(IndexError):
        while True:
            bridge.call(_MODULE, "drop_", _unused.pop())
    return bridge.call(_MODULE, f"{name}_", *inputs)


def explain(name: str, *inputs: Any) -> Explanation:
    """Call one of the predicates that explain."""
    return recorder.explanation("", *call(name, *inputs))


def run_options(communicator: str, options: Mapping[str, Any]) -> list[Term]:
    """A pipeline's options as a Prolog list."""
    if unknown := options.keys() - _OPTIONS:
        raise TypeError(f"unknown option {min(unknown)!r}; there are {sorted(_OPTIONS)}")
    return bridge.options(communicator=communicator, **options)


def definitions(chain: Written, *, by_value: bool = False) -> list[tuple[Variable, Any]]:
    """Each dataset and source that `chain` reads, once, as `(variable, term)`; itself last.

    With `by_value`, functions from the user's own modules are pickled whole, not by name.
    """
    writer = _Writer(by_value)
    writer.variable(chain, for_python=False)
    return writer.definitions


def _key(data: Items, for_python: bool) -> int:
    """The planner's copy of `data`. A finalizer may run anywhere, so it only leaves a note."""
    if for_python not in data.keys:
        items = bridge.data(data.items, for_python=for_python)
        key = data.keys[for_python] = call("keep", items)
        weakref.finalize(data, _unused.append, key)
    return data.keys[for_python]


class _Writer:
    def __init__(self, by_value: bool) -> None:
        self.definitions: list[tuple[Variable, Any]] = []
        self._by_value = by_value
        self._variables: dict[tuple[int, bool], Variable] = {}
        self._steps: dict[Step, Any] = {}

    def variable(self, data: Any, for_python: bool) -> Variable:
        key = id(data), for_python and not isinstance(data, Written)
        if key not in self._variables:
            term = self._data(data, for_python)
            self._variables[key] = Variable(f"dataset {len(self.definitions)}")
            self.definitions.append((self._variables[key], term))
        return self._variables[key]

    def _data(self, data: Any, for_python: bool) -> Any:
        match data:
            case Written() if data.data is not None:
                first_goal = next((s.goal for s in data.steps if s.goal is not None), None)
                source = self.variable(data.data, for_python=callable(first_goal))
                return Term("pipeline", (source, self._argument(data)))
            case Written() | Saved():
                return self._argument(data)
            case Items():
                return Term("$kept", (_key(data, for_python),))
        return bridge.data(data)

    def _argument(self, value: Any) -> Any:
        match value:
            case Saved(name, version):
                return Term("saved", (name,) if version is None else (name, version))
            case Written():
                for step in value.steps:
                    if step not in self._steps:
                        self._steps[step] = self._step(step)
                return [self._steps[step] for step in value.steps]
        return value

    def _step(self, step: Step) -> Any:
        if isinstance(step.data, Written) and step.data.data is None:
            raise TypeError(f"{step.name} needs data, and Steps have none")
        arguments = list(map(self._argument, step.arguments))
        options = dict(step.options)
        if step.name == "saved":
            return arguments[0]
        if step.name == "type":
            arguments = [bridge.goal(arguments[0])]
        elif step.data is not None:
            arguments = [self.variable(step.data, for_python=False)]
        elif step.goal is not None:
            arguments = [self._goal(step.goal, solutions=step.name == "flat_map")]
            options = {**_annotated_types(step), **options}
        for name in ("by", "takes", "gives"):
            if options.get(name) is not None:
                options[name] = self._goal(options[name], solutions=False)
        if given := bridge.options(**options):
            arguments.append(given)
        return Term(step.name, arguments) if arguments else step.name

    def _goal(self, goal: bridge.Goal, *, solutions: bool) -> Any:
        if not callable(goal):
            return bridge.goal(goal)
        with ExitStack() as stack:
            if self._by_value:
                stack.enter_context(_pickled_by_value())
            module, closure = bridge.goal(goal, solutions=solutions).args
        # The key only has to be unique, so it can carry the name that plans show.
        key, text = closure.args
        name = getattr(goal, "__name__", type(goal).__name__)
        return Term(":", (module, Term(closure.name, (f"{name} {key}", text))))


@contextmanager
def _pickled_by_value() -> Iterator[None]:
    """For every loaded module that is neither installed nor ours."""
    import cloudpickle

    installed = tuple(sysconfig.get_paths()[kind] for kind in ("stdlib", "purelib", "platlib"))
    already = cloudpickle.list_registry_pickle_by_value()
    modules = [
        module
        for name, module in list(sys.modules.items())
        if (file := getattr(module, "__dict__", {}).get("__file__") or "").endswith(".py")
        and not (file.startswith(installed) or "site-packages" in file)
        and module.__name__ == name
        and name.partition(".")[0] != "prolog_mr"
        and name not in already
    ]
    with ExitStack() as stack:
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        yield


def _annotated_types(step: Step) -> dict[str, str]:
    """The item types that a function's annotations declare, where they are plain ones."""
    function: Callable[..., Any] | object = step.goal
    if not inspect.isfunction(function) or not function.__annotations__:
        return {}
    try:
        hints = typing.get_type_hints(function)
    except NameError:  # The annotation names something that only a type checker imports.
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
