"""The way into Prolog: the one module that imports Janus."""

import atexit
import itertools
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any, NoReturn

from prolog_mr.errors import InstallationError, PrologError
from prolog_mr.installation import LIBRARY, OLDEST_PROLOG
lazy from prolog_mr import callables, calls, loans, sources, values
lazy from prolog_mr.tables import frames
lazy from prolog_mr.term import Source, Term

type Goal = str | Term | Callable[..., Any]

_ADVICE = (
    "prolog_mr needs SWI-Prolog 9.2 or later, and janus-swi built against it. "
    'Run "prolog-mr doctor" to see what to install.'
)
_FORKED = (
    "prolog_mr cannot be used in a process that was forked after it had started. "
    'Use multiprocessing\'s "spawn" or "forkserver" method, or fork before the first job.'
)

try:
    import janus_swi as janus
except (ImportError, RuntimeError) as cause:
    raise InstallationError(f"{_ADVICE} ({cause})") from cause

_main_thread = threading.main_thread()
_forked = False
_keys = itertools.count()
handed: dict[int, list[Any]] = {}  # Goals that base/python.pl is about to fetch.


@contextmanager
def engine() -> Iterator[None]:
    """Give this thread a Prolog engine. Without one, a call would crash the process."""
    janus.attach_engine()
    try:
        yield
    finally:
        janus.detach_engine()


def apply(module: str, name: str, *inputs: Any) -> Any:
    """Call `module:name(inputs..., Output)` as Janus does. The thread must have an engine."""
    return janus.apply_once(module, name, *inputs)


def tell(module: str, name: str, *inputs: Any) -> None:
    """Have the caller's Prolog run `module:name(inputs...)`, in order, with texts as strings.

    In a companion that is `swipl`, and this does not wait. The thread must have an engine.
    """
    handed[key := next(_keys)] = [module, name, *inputs]
    janus.apply_once("prolog_mr_python_calls", "tell", key)


def ask(module: str, name: str, *inputs: Any) -> Any:
    """As `tell`, for `module:name(inputs..., Output)`, and give Output."""
    handed[key := next(_keys)] = [module, name, *inputs]
    return janus.apply_once("prolog_mr_python_calls", "ask", key)


def job(module: str, name: str, *inputs: Any) -> Any:
    """As `call`, for a predicate that runs jobs. What they print goes to `sys.stdout`."""
    return call(module, name, *inputs, kind="nested" if calls.works_for_a_call() else "job")


def call(module: str, name: str, *inputs: Any, kind: str = "call") -> Any:
    """Call `module:name(inputs..., Output)` once, from any thread, and give Output."""
    if _forked:
        raise RuntimeError(_FORKED)
    if janus.engine() < 0:
        with engine():
            return call(module, name, *inputs, kind=kind)
    start()
    interruptible = threading.current_thread() is _main_thread and callable(
        signal.getsignal(signal.SIGINT)
    )
    caller = _directory(), interruptible, kind
    wrapped = [each[:] if type(each) is values.Wrapped else values.wrap(each) for each in inputs]
    outcome, value = janus.apply_once("prolog_mr_serving", "serve", module, name, wrapped, caller)
    if outcome == "value":
        return value
    if outcome == "interrupted":
        signal.raise_signal(signal.SIGINT)
        raise KeyboardInterrupt
    _raise(*value)


def _directory() -> str | None:
    """None if it has been removed, or has a name that Prolog cannot hold."""
    try:
        return os.getcwdb().decode()
    except OSError, UnicodeDecodeError:
        return None


def _raise(term: Any, message: str, item: Any, rank: Any) -> NoReturn:
    error = PrologError(
        message,
        term,
        item.args[0] if isinstance(item, Term) else None,
        rank if isinstance(rank, int) else None,
    )
    match term:
        case Term("error", (Term("python_exception", (_, BaseException() as original)), _)):
            raise original from error
        case Term("error", (Term("domain_error", (Term("option_of"), Term(name))), context)):
            hint = f"; {context[1]}" if context.name == "context" else ""
            raise TypeError(f"unknown option {name!r}{hint}") from None
    raise error


def prolog_version() -> int:
    version: int = janus.apply_once("system", "current_prolog_flag", "version")
    return version


def consult_own(name: str) -> None:
    """Load pl/prolog_mr/NAME, into a Prolog that knows Python to be its host."""
    if prolog_version() < OLDEST_PROLOG:
        raise InstallationError(_ADVICE)
    janus.cmd("system", "set_flag", "$prolog_mr_python_is_host", "true")
    janus.cmd("user", "use_module", str(LIBRARY / "prolog_mr" / name), [])


@cache
def start() -> None:
    """Load the library. The thread must have an engine."""
    consult_own("entry/boot")
    janus.cmd("prolog_mr_boot", "boot")
    atexit.register(_stop)
    os.register_at_fork(after_in_child=_disown)


def _disown() -> None:
    """A forked child has Prolog's memory and locks, but none of its threads."""
    global _forked
    _forked = True
    atexit.unregister(_stop)


def _stop() -> None:
    """Prolog threads must not call into an interpreter that is going away."""
    call("prolog_mr_python_api", "end")


@cache
def load(name: str) -> None:
    """Load library(prolog_mr/NAME)."""
    call("prolog_mr_serving", "load", name)


def goal(value: Goal, *, solutions: bool = False) -> Any:
    """What arrives in Prolog as a module-qualified closure.

    With `solutions`, a Python callable returns an iterable, and each element is a solution.
    """
    if isinstance(value, str):
        return Source(value)
    if isinstance(value, Term):
        return Term(":", ("user", value))
    if callable(value):
        return callables.closure(callables.text(value), solutions=solutions)
    raise TypeError(f"a goal is Prolog text, a Term or a callable, not {value!r}")


def data(value: Any, encoder: values.Encoder | None = None, *, for_python: bool = False) -> Any:
    """What arrives in Prolog as a job's Data, if it is an argument by itself.

    An `encoder` seals the items. An array of numbers becomes plain ones, unless it is `for_python`.
    """
    if isinstance(value, Term):
        if encoder and sources.is_sealed(value):
            encoder.has_sealed = True
        return value
    if isinstance(value, range):
        return Term("range", (value[0], value[-1], value.step)) if value else []
    if type(value) is not list and sources.is_frame(value):
        return frames.wrapped_rows(value, encoder)
    items = _sequence(value)
    if type(items) is not list:
        items = list(items) if for_python or items.dtype.kind not in "biufU" else items.tolist()
    return encoder.wrap(items) if encoder else items


@contextmanager
def blocks(value: Any, loan: loans.Loan | None) -> Iterator[Any]:
    """As `data`, for a map in Python. Prolog never opens the items."""
    if isinstance(value, Term) or (isinstance(value, range) and value[sys.maxsize :]):
        yield data(value)
        return
    items = value if isinstance(value, range) else _sequence(value)
    handed[key := next(_keys)] = values.blocks(items, loan)
    try:
        yield values.Wrapped("blocks", (len(items), key))
    finally:
        handed.pop(key, None)


def _sequence(value: Any) -> Any:
    """A list or a NumPy array."""
    if type(value) is not list and sources.is_frame(value):
        return frames.rows(value)
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        raise TypeError(
            f"data is a list or another iterable of items, or a source such as lines(...), "
            f"not {type(value).__name__}"
        )
    is_array = type(value).__module__.startswith("numpy") and hasattr(value, "dtype")
    return value if is_array or type(value) is list else list(value)


def options(**given: Any) -> list[Term]:
    """A Prolog option list. None leaves an option out."""
    return [
        Term(name, (str(value).lower() if isinstance(value, bool) else value,))
        for name, value in given.items()
        if value is not None
    ]
