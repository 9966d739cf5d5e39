"""Python callables as goals. They travel as a pickle inside a Prolog closure."""

import ctypes
import sys
import traceback
from collections.abc import Callable
from typing import Any

from prolog_mr.values import Term, pickled, unpickle, wrap_faithfully

_GIL_WAS_HELD = 0  # PyGILState_LOCKED
_CACHE_SIZE = 64
_cache: dict[str, Callable[[Any], Any]] = {}


def closure(function: Callable[..., Any], *, solutions: bool) -> Term:
    import hashlib

    # The search path comes first, so that a module that the pickle refers to can be found.
    text = pickled((sys.path, pickled(function)))
    key = hashlib.sha1(text.encode("latin-1"), usedforsecurity=False).hexdigest()
    name = "python_each" if solutions else "python"
    return Term(":", ("prolog_mr_python", Term(name, (key, text))))


def invoke(key: str, use: str, argument: Any, text: str | None = None) -> tuple[Any, ...] | None:
    """Call a function for Prolog. None asks for its pickle, which is only sent when needed."""
    try:
        if (function := _cache.get(key)) is None:
            if text is None:
                return None
            function = _load(key, text)
        result = function(argument)
        if use == "truth":
            result = bool(result)
        elif use == "solutions":
            result = [] if result is None else list(result)
        return wrap_faithfully(result)
    except BaseException as error:
        return ("raised", "".join(traceback.format_exception(error)).rstrip(), _portable(error))


def hold_thread_state() -> None:
    """Python keeps its state for this Prolog thread between calls, until the release."""
    ctypes.pythonapi.PyGILState_Ensure()


def release_thread_state() -> None:
    ctypes.pythonapi.PyGILState_Release(_GIL_WAS_HELD)


def _load(key: str, text: str) -> Callable[[Any], Any]:
    path, code = unpickle(text)
    sys.path.extend([entry for entry in path if entry not in sys.path])
    if len(_cache) >= _CACHE_SIZE:
        _cache.clear()
    function: Callable[[Any], Any] = unpickle(code)
    _cache[key] = function
    return function


def _portable(error: BaseException) -> str:
    try:
        text = pickled(error)
        unpickle(text)
    except Exception:
        return pickled(RuntimeError(repr(error)))
    return text
