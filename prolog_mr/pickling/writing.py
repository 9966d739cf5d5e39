"""Writing pickles that hold the user's own code and modules as they are now.

Installed packages go by name. The same program gives the same bytes in every process.
"""

import annotationlib
import enum
import functools
import importlib.util
import io
import pickle
import sys
import types
import typing
import uuid
from abc import ABCMeta
from collections import Counter, namedtuple
from collections.abc import Iterable
from typing import Any

import cloudpickle.cloudpickle as cloudpickle

from prolog_mr.pickling import packages, reading
from prolog_mr.pickling.packages import is_users
lazy from prolog_mr.pickling import source_text
lazy from prolog_mr.pickling.shapes import class_shape, mentions, methods

type Definitions = dict[tuple[type, ...], str]

_MODULE_NAMES = "__name__", "__package__", "__path__", "__file__"
_CODE_FIELDS = """argcount posonlyargcount kwonlyargcount nlocals stacksize flags code names
    varnames name qualname firstlineno linetable exceptiontable freevars cellvars""".split()  # noqa: SIM905
_FUNCTION_FIELDS = "name", "qualname", "module", "doc", "defaults", "kwdefaults", "dict"
_CLASS_CACHES = "__slotnames__", "__annotations_cache__", "__classdictcell__"
_NAMED_TUPLE_NAMES = {*vars(namedtuple("Row", "")), *_CLASS_CACHES, "__annotate_func__"}
_NAMED_TUPLE_NAMES |= {"__orig_bases__", "__firstlineno__", "__static_attributes__"}
_LOOKS_UP = {"globals", "eval", "exec"}
_namesakes: Counter[str] = Counter()


class Call:
    """In a pickle, this becomes the result of a call. The arguments are evaluated in order."""

    def __init__(self, function: Any, *arguments: Any) -> None:
        self.reduced = function, arguments


class _Global(Call):
    """Gives a module's copy an attribute. `origin` is where else to get that, if anywhere."""

    origin: tuple[str, str] | None = None


class _GlobalEnd:
    pass


class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """`stored` adds each function's source, and `portable` copies even the user's packages.

    `by_name` are the globals that cannot be pickled.
    """

    def __init__(
        self,
        *,
        stored: bool = False,
        portable: bool = False,
        in_job: bool = False,
        by_name: Iterable[Any] = (),
    ) -> None:
        self.file = io.BytesIO()
        super().__init__(self.file)
        self.stored, self.in_job, self.by_name = stored, in_job, set(by_name)
        self.portable = portable
        self.open_globals: list[tuple[str, str] | None] = []
        self._copies: dict[int, tuple[Call, dict[str, Any], set[str]]] = {}

    def text(self, value: Any) -> str:
        """The pickle of `value`, with a character for each byte."""
        pickle.Pickler.dump(self, value)
        return self.file.getvalue().decode("latin-1")

    def reducer_override(self, value: Any) -> Any:
        """Pickle's hook, by which the user's code and classes travel as copies."""
        kind = type(value)
        if kind is _Global:
            self.open_globals.append(value.origin)
        if kind is Call or kind is _Global:
            return value.reduced
        if kind is _GlobalEnd:
            self.open_globals.pop()
            return reading.nothing, ()
        if (in_package := self._in_package(value)) is not None:
            return in_package.reduced
        if issubclass(kind, type):
            return self._class(value)
        if kind is types.FunctionType:
            return self._function(value)
        if kind is types.CodeType:
            return _code(value, "<dynamic-code>").reduced
        if issubclass(kind, types.ModuleType) and (
            is_users(value) or value.__name__ not in sys.modules
        ):
            everything = self._globals(vars(value), None)
            return (
                reading.first,
                (self._copy(vars(value)),),
                everything,
                None,
                None,
                reading.nothing,
            )
        if issubclass(kind, types.ModuleType):
            return cloudpickle.subimport, (value.__name__,)
        if kind is functools._lru_cache_wrapper and not _is_installed_name(value):
            return reading.cached, (value.__wrapped__, value.cache_parameters())
        if kind is functools.partialmethod:
            make = functools.partial(functools.partialmethod, **value.keywords)
            return make, (value.func, *value.args)
        if kind is typing.TypeVar and not _is_installed_name(value):
            return cloudpickle._make_typevar, (*cloudpickle._decompose_typevar(value)[:-1], None)
        if kind is annotationlib.ForwardRef:
            return kind, (value.__forward_arg__,)
        if issubclass(kind, BaseException):
            return _exception(value)
        return NotImplemented

    def _in_package(self, value: Any) -> Call | None:
        """A module, class or function that the worker takes from its import of the package."""
        if isinstance(value, types.ModuleType):
            module, path = value, ""
        elif isinstance(value, type | types.FunctionType | functools._lru_cache_wrapper):
            module, path = sys.modules.get(value.__module__), value.__qualname__  # type: ignore[assignment]
        else:
            return None
        if not (package := self._package_of(module)) or (path and not _is_found_by_name(value)):
            return None
        return Call(reading.imported_after, self._package(package, module), module.__name__, path)

    def _package_of(self, module: Any) -> str | None:
        return None if self.portable else packages.package_of(module)

    def _is_copied(self, module: Any) -> bool:
        return is_users(module) and not self._package_of(module)

    def _package(self, package: str, needed: types.ModuleType) -> Call | None:
        """What must be read before something is taken from the module."""
        return Call(reading.reloaded, needed.__name__, packages.stamp(needed))

    def _function(self, function: types.FunctionType) -> Any:
        if _is_installed_name(function):
            return NotImplemented
        if function.__code__.co_qualname == "singledispatch.<locals>.wrapper":
            registry = dict(vars(function)["registry"])
            return reading.dispatching, (registry.pop(object), list(registry.items()))
        code, names = function.__code__, function.__globals__
        home = sys.modules.get(names.get("__name__", ""))
        source = (
            (reading.recompiled.get(code) or source_text.source_of(code)) if self.stored else None
        )
        if home and vars(home) is names and (_is_library(home) or self._package_of(home)):
            module, needs = home, []  # A library's closure, such as a decorator's wrapper.
        else:
            module, needs = self._copy(names), self._needs(function)  # type: ignore[assignment]
        attributes = {f"__{name}__": getattr(function, f"__{name}__") for name in _FUNCTION_FIELDS}
        attributes["__annotations__"] = _annotations(function)
        cells = [_contents(cell) for cell in function.__closure__ or ()]
        words = mentions(code).words
        cells = [[self._narrowed(value, words) for value in cell] for cell in cells]
        needs += cloudpickle._find_imported_submodules(
            code,
            [
                names.get(name)
                for name in mentions(code).globals
                if not self._is_copied(names.get(name))
            ],
        )
        file = code.co_filename if code.co_filename == names.get("__file__") else "<dynamic-code>"
        arguments = _code(code, file), source, module
        state = attributes, cells, needs
        return reading.function, arguments, state, None, None, reading.function_state

    def _needs(self, function: types.FunctionType) -> list[Any]:
        """What gives the copies of modules all that the function takes from them."""
        names, (used, words, imports) = function.__globals__, mentions(function.__code__)
        script = not is_users(sys.modules.get(names.get("__name__", "")))
        wanted = {*used, *(words if script else names)} if _LOOKS_UP & set(used) else set(used)
        needs: list[Any] = self._globals(names, wanted, words)
        for relative in imports:
            name = importlib.util.resolve_name(relative, names.get("__package__") or "?")
            for each in (name, *(f"{name}.{word}" for word in sorted(words))):
                if is_users(module := sys.modules.get(each)):
                    copied = self._is_copied(module)
                    needs.append(self._overlay(module, words) if copied else module)
        return needs

    def _overlay(self, module: Any, words: frozenset[str]) -> Call:
        names = vars(module)
        sent = self._globals(names, words, words)
        wanted = [name for name in sorted(words & names.keys()) if not is_users(names[name])]
        return Call(reading.overlay, module.__name__, self._copy(names), wanted, sent)

    def _copy(self, names: dict[str, Any]) -> Call:
        if id(names) not in self._copies:
            given = {name: names[name] for name in _MODULE_NAMES if name in names}
            if "__path__" in given:
                given["__path__"] = list(given["__path__"])
            module = Call(reading.module, given, _has_users_module(names))
            self._copies[id(names)] = module, names, set()
        return self._copies[id(names)][0]

    def _globals(
        self,
        names: dict[str, Any],
        wanted: Any,
        words: frozenset[str] | None = None,
        path: tuple[Any, ...] = (),
    ) -> list[Any]:
        """Calls that set the wanted attributes, or all, in the copy of a module."""
        copy = self._copy(names)
        sent = self._copies[id(names)][2]
        if wanted is None:
            wanted = {name for name in names if not name.startswith("__")}
        calls: list[Any] = []
        for name in sorted(wanted & names.keys() - {"__builtins__", *_MODULE_NAMES}):
            value = names[name]
            if type(value) is types.LazyImportType:
                value = value.resolve()
            if name in sent and not is_users(value):
                continue
            sent.add(name)
            origin = (names["__name__"], name) if _has_users_module(names) else None
            if origin and (origin in self.by_name or type(value) is object):
                value = Call(reading.imported, *origin)
            calls.append(
                _Global(
                    reading.assign, copy, name, self._narrowed(value, words, path), _GlobalEnd()
                )
            )
            calls[-1].origin = origin
        return calls

    def _narrowed(
        self, value: Any, words: frozenset[str] | None, path: tuple[Any, ...] = ()
    ) -> Any:
        """Of a module, only what the code that holds it can name."""
        if words is None or words & {"getattr", "vars", "__dict__"}:
            return value
        if not self._is_copied(value):
            return value
        names = vars(value)
        parts = [] if value in path else self._globals(names, words, words, (*path, value))
        return Call(reading.first, self._copy(names), parts)

    def _class(self, kind: type) -> Any:
        if kind.__module__ == "builtins" or _is_installed_name(kind):
            return cloudpickle._class_reduce(kind)
        if _goes_by_name(kind):
            module = sys.modules[kind.__module__]
            words = frozenset(
                name for each in methods(kind) for name in mentions(each.__code__).globals
            )
            named = kind.__module__, kind.__qualname__, class_shape(kind)
            overlay = self._overlay(module, words - {kind.__name__})
            return reading.imported_class, named, overlay, None, None, reading.nothing
        if _is_bare_named_tuple(kind):
            names: Any = vars(kind)
            defaults = list(names["_field_defaults"].values())
            recipe = kind.__qualname__, names["_fields"], defaults, kind.__module__
            return reading.named_tuple, (identity(kind, in_job=self.in_job), *recipe)
        make, (*arguments, _, extra), state, *_ = cloudpickle._dynamic_class_reduce(kind)
        if not issubclass(kind, enum.Enum):
            if "__slots__" in vars(kind) and typing.NamedTuple not in arguments[2]:
                arguments[3]["__slots__"] = vars(kind)["__slots__"]
            state[0]["__annotations__"] = _annotations(kind)
        for name in _CLASS_CACHES:
            state[0].pop(name, None)
        state[0]["__qualname__"] = kind.__qualname__
        given = identity(kind, in_job=self.in_job), make, (*arguments, None, extra)
        return reading.copied_class, given, state, None, None, reading.class_state


class _ValuePickler(Pickler):
    """Leaves out the definitions of classes, and lists them."""

    def __init__(self, *, in_job: bool) -> None:
        super().__init__(in_job=in_job)
        self.classes: list[type] = []

    def _in_package(self, value: Any) -> Call | None:
        return None if isinstance(value, type) else super()._in_package(value)

    def _class(self, kind: type) -> Any:
        if kind.__module__ == "builtins" or _is_installed_name(kind):
            return cloudpickle._class_reduce(kind)
        self.classes.append(kind)
        return reading.known_class, (len(self.classes) - 1,)


class SteadyPickler(Pickler):
    """Slower, but free of the order of sets and of which equal strings are one object."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.strings: dict[str, str] = {}
        self._sets: dict[int, tuple[Any, Any]] = {}

    def persistent_id(self, value: Any) -> Any:
        """Pickle's hook, which gives a string or a set one fixed form."""
        kind = type(value)
        if kind is str:
            return self.strings.setdefault(value, value)
        if kind is not set and kind is not frozenset:
            return None
        if id(value) not in self._sets:  # A member may lead back here, to find a list unfinished.
            self._sets[id(value)] = value, (kind, *sorted(value, key=repr))
        return self._sets[id(value)][1]


def whole[P: Pickler](value: Any, kind: type[P], **settings: Any) -> tuple[str, P]:
    """The pickle for reading.load, and the pickler that made it.

    A global of the user's module that cannot be pickled, such as a lock, goes by name.
    """
    by_name: set[tuple[str, str]] = set()
    while True:
        pickler = kind(by_name=by_name, **settings)
        try:
            return pickler.text(value), pickler
        except Exception:
            origins = [each for each in pickler.open_globals if each and each not in by_name]
            if not origins:
                raise
            by_name.add(origins[-1])


def parts(value: Any, written: Definitions, *, in_job: bool = False) -> tuple[str, str]:
    """The arguments of reading.value. Many values share the first, which `written` keeps."""
    pickler = _ValuePickler(in_job=in_job)
    text = pickler.text(value)
    return definitions(tuple(pickler.classes), written, in_job=in_job), text


def definitions(classes: tuple[type, ...], written: Definitions, *, in_job: bool = False) -> str:
    """The pickle of the classes themselves, made once and kept in `written`."""
    if classes and classes not in written:
        written[classes] = whole(classes, SteadyPickler, in_job=in_job)[0]
    return written.get(classes, "")


def identity(kind: type, *, in_job: bool) -> str:
    """Workers make classes without knowing of each other, so theirs are told apart by chance."""
    with reading.lock:
        if kind not in reading.identities:
            name = f"{kind.__module__}.{kind.__qualname__} {class_shape(kind)}"
            while (
                found := f"{name} {uuid.uuid4() if in_job else _namesakes[name]}"
            ) in reading.classes:
                _namesakes[name] += 1
            reading.classes[found], reading.identities[kind] = kind, found
            reading.originals.add(kind)
        return reading.identities[kind]


def _is_library(module: Any) -> typing.TypeIs[types.ModuleType]:
    return (
        isinstance(module, types.ModuleType)
        and module.__name__ != "__main__"
        and not is_users(module)
    )


def _has_users_module(names: dict[str, Any]) -> bool:
    module = sys.modules.get(names.get("__name__", ""))
    return is_users(module) and vars(module) is names


def _is_found_by_name(thing: Any) -> bool:
    return cloudpickle._lookup_module_and_qualname(thing) is not None


def _is_installed_name(thing: Any) -> bool:
    return _is_library(sys.modules.get(thing.__module__)) and _is_found_by_name(thing)


def _is_elaborate(kind: type) -> bool:
    """Whether making the class runs code, which a copy of its attributes would not repeat."""
    return type(kind) not in (type, ABCMeta) or any(
        "__init_subclass__" in vars(base) and base.__module__ not in ("builtins", "typing")
        for base in kind.__mro__[1:]
    )


def _is_bare_named_tuple(kind: type) -> bool:
    """One without methods of its own. Each row carries its class, which had better be short."""
    if kind.__bases__ != (tuple,) or "_fields" not in vars(kind):
        return False
    own = vars(kind).keys() - _NAMED_TUPLE_NAMES - set(vars(kind)["_fields"])
    return not own and getattr(vars(kind).get("__repr__"), "__module__", "") == "collections"


def _annotations(thing: Any) -> dict[str, Any]:
    try:
        return annotationlib.get_annotations(thing)
    except Exception:  # They name what only a type checker imports.
        return annotationlib.get_annotations(thing, format=annotationlib.Format.STRING)


def _contents(cell: types.CellType) -> list[Any]:
    try:
        return [cell.cell_contents]
    except ValueError:
        return []


def _code(code: types.CodeType, file: str) -> Call:
    fields = {f"co_{name}": getattr(code, f"co_{name}") for name in _CODE_FIELDS}
    fields["co_filename"] = file
    fields["co_consts"] = tuple(
        _code(each, file) if isinstance(each, types.CodeType) else each for each in code.co_consts
    )
    return Call(reading.code, reading.VERSION, fields)


def _exception(error: BaseException) -> Any:
    """Pickle would call the class with `args`, which need not be what its constructor takes."""
    kind = type(error)
    base = next(each for each in kind.__mro__ if each.__module__ == "builtins")
    if (
        kind is base
        or not issubclass(base, BaseException)
        or kind.__reduce__ is not base.__reduce__
    ):
        return NotImplemented
    _, given, *extra = typing.cast("Any", base.__reduce__(error))
    plain = error.__getstate__()
    state = {**(extra[0] if extra else {}), **(plain[1] if isinstance(plain, tuple) else {})}
    return reading.exception, (kind, base, given), state, None, None, reading.exception_state


def class_key(kind: type) -> str:
    """Text that is the same for one class in every process, and differs between classes."""
    name = f"{kind.__module__}.{kind.__qualname__}"
    if kind.__module__ == "builtins" or _is_installed_name(kind) or _goes_by_name(kind):
        return name
    if packages.package_of(sys.modules.get(kind.__module__)) and _is_found_by_name(kind):
        return name
    return identity(kind, in_job=True)


def _goes_by_name(kind: type) -> bool:
    module = sys.modules.get(kind.__module__)
    return is_users(module) and _is_elaborate(kind) and _is_found_by_name(kind)
