"""Bringing a worker's import of a user's package up to date with the caller's.

A single module is copied, but a package is imported: a copy of so much code is slow to make, and
breaks the registries and singletons that large programs rely on.
"""

import dataclasses
import enum
import functools
import hashlib
import importlib
import io
import os
import pickle
import sys
import sysconfig
import types
from contextlib import suppress
from pathlib import Path
from typing import Any

lazy import psutil

lazy from prolog_mr.pickling import source_text
lazy from prolog_mr.pickling.shapes import methods

type Settings = dict[str, tuple[str, bool]]
"""Each global's pickle, and whether any other object with that pickle would do as well."""

_INSTALLED = tuple(sysconfig.get_path(kind) + os.sep for kind in ("stdlib", "purelib", "platlib"))
_stamps: dict[str, tuple[Any, str]] = {}


def is_users(module: Any) -> bool:
    """Whether this is a module of the user's own, which can be imported but is not installed."""
    names = vars(module) if isinstance(module, types.ModuleType) else {}
    name, file = names.get("__name__", ""), names.get("__file__") or ""
    if not (file.endswith(".py") or (not file and "__path__" in names)):
        return False
    place = file or next(iter(names["__path__"]), _INSTALLED[0])
    return (
        sys.modules.get(name) is module
        and name.partition(".")[0] not in ("__main__", "prolog_mr")
        and not is_installed(place)
    )


def is_installed(path: str) -> bool:
    """Whether `path` is in the standard library or among the installed packages."""
    return (
        f"{path}{os.sep}".startswith(_INSTALLED)
        or "site-packages" in path
        or "dist-packages" in path
    )


def package_of(module: Any) -> str | None:
    """The outermost package of the user's, with an `__init__.py`, that the module is part of."""
    path = module.__name__.split(".") if is_users(module) else []
    for length in range(1, len(path) + 1):
        name = ".".join(path[:length])
        if (getattr(sys.modules.get(name), "__file__", None) or "").endswith("__init__.py"):
            return name
    return None


def modules_of(package: str) -> list[types.ModuleType]:
    """In the order of loading, so that each comes after those that it imports."""
    names = [name for name in list(sys.modules) if f"{name}.".startswith(f"{package}.")]
    return [sys.modules[name] for name in names if is_users(sys.modules.get(name))]


def stamp(module: types.ModuleType) -> str:
    """A digest of its file, as that was when first asked for since the module was loaded."""
    spec, digest = _stamps.get(module.__name__, (False, ""))
    if spec is not module.__spec__:
        with suppress(OSError):
            file = Path(module.__file__ or "")
            digest = hashlib.sha256(file.read_bytes()).hexdigest()[:16]
            if file.stat().st_mtime > psutil.Process().create_time() and _is_outdated(module):
                digest = "outdated"
        _stamps[module.__name__] = module.__spec__, digest
    return digest


def _is_outdated(module: types.ModuleType) -> bool:
    found = list(vars(module).values())
    found += [method for each in found if isinstance(each, type) for method in methods(each)]
    codes = [each.__code__ for each in found if isinstance(each, types.FunctionType)]
    own = [code for code in codes if code.co_filename == module.__file__]
    return any(source_text.source_of.__wrapped__(code) is None for code in own)


def defined_there(module: types.ModuleType, name: str, value: Any) -> bool:
    """Whether importing the module makes this global, and no setting could have changed it."""
    if name.startswith("__") or type(value) in (types.LazyImportType, object):
        return True
    if isinstance(value, types.ModuleType):
        return True
    if not isinstance(value, type | types.FunctionType):
        return False
    return value.__module__ == module.__name__ and value.__qualname__ == name


@dataclasses.dataclass
class _Members:
    """A set, whose pickle would otherwise differ from process to process."""

    members: Any


class _Setting(pickle.Pickler):
    """An instance of one of the package's classes may be known by its identity."""

    replaceable = True

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if kind is _Members:
            return type(value.members), (sorted(value.members, key=repr),)
        if is_users(sys.modules.get(kind.__module__)):
            by_value = dataclasses.is_dataclass(kind) or "_fields" in vars(kind)
            self.replaceable &= by_value or issubclass(kind, enum.Enum)
        return NotImplemented


def setting(value: Any) -> tuple[str, bool] | None:
    """None if it cannot be pickled, or not without the code of the script."""
    pickler = _Setting(file := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
    try:
        pickler.dump(_Members(value) if type(value) in (set, frozenset) else value)
    except Exception:
        return None
    text = file.getvalue().decode("latin-1")
    return None if "__main__" in text else (text, pickler.replaceable)


def follow(needed: list[str], modules: dict[str, tuple[str, Settings]]) -> None:
    """Import the needed modules, and make all that are here as the caller has them."""
    for name in needed:
        if name not in sys.modules:
            importlib.invalidate_caches()
            importlib.import_module(name)
    present = {sys.modules[name]: modules[name] for name in modules if name in sys.modules}
    for module, (wanted, _) in present.items():
        if stamp(module) != wanted and stamp(importlib.reload(module)) != wanted:
            raise RuntimeError(
                f"the file of module {module.__name__} has changed since the caller loaded it;"
                " reload the module, or start again"
            )
    changed = False
    for module, (_, settings) in present.items():
        for name, (text, replaceable) in settings.items():
            own = vars(module).get(name)
            if (setting(own) or [None])[0] != text and (replaceable or _is_unset(own)):
                _assign(vars(module), name, pickle.loads(text.encode("latin-1")))
                changed = True
    for module in present if changed else ():
        for value in list(vars(module).values()):
            if isinstance(value, functools._lru_cache_wrapper):
                value.cache_clear()


def _is_unset(value: Any) -> bool:
    return value is None or (type(value) in (dict, list, set) and not value)


def _assign(names: dict[str, Any], name: str, value: Any) -> None:
    """A container is changed in place, since other objects may hold it too."""
    own = names.get(name)
    if type(own) is type(value) in (dict, set):
        own.clear()  # type: ignore[union-attr]
        own.update(value)  # type: ignore[union-attr]
    elif type(own) is type(value) is list:
        own[:] = value
    else:
        names[name] = value
