"""Reading pickles, of this Python or another. Bytecode of another Python is never run."""

import builtins
import dataclasses
import functools
import importlib.util
import io
import pickle
import sys
import threading
import types
import weakref
from collections import namedtuple
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

lazy import cloudpickle.cloudpickle as cloudpickle

from prolog_mr.errors import OutdatedFunctionError
lazy from prolog_mr.pickling import bytecode, packages, source_text
lazy from prolog_mr.pickling.shapes import class_shape

VERSION = importlib.util.MAGIC_NUMBER

lock = threading.RLock()
classes: weakref.WeakValueDictionary[str, type] = weakref.WeakValueDictionary()
identities: weakref.WeakKeyDictionary[type, str] = weakref.WeakKeyDictionary()
"""Each class that has travelled exists once in a process, under the same identity in all."""
originals: weakref.WeakSet[type] = weakref.WeakSet()
"""Those that were defined here. A copy that comes home must not change them."""
recompiled: weakref.WeakKeyDictionary[types.CodeType, str] = weakref.WeakKeyDictionary()
"""The source of each function that another Python had compiled."""

_applied: dict[str, tuple[type, ...]] = {}  # The class definitions read since the latest job began.
_lacking: list[types.FunctionType] = []  # Those of the pickle being read that have no code.
_elsewhere = False
_namedtuple: Callable[..., type] = functools.partial(namedtuple, rename=True)


def begin_job(*, elsewhere: bool) -> None:
    """`elsewhere` says that this is not the caller's process, so its modules may be stale."""
    global _elsewhere
    _elsewhere = elsewhere
    _applied.clear()


def load(text: str) -> Any:
    """What writing.whole gave, or cloudpickle in an earlier release."""
    with lock:
        earlier = len(_lacking)
        try:
            value = _Unpickler(io.BytesIO(text.encode("latin-1"))).load()
            if len(_lacking) > earlier:
                _lacking[earlier]()
            return value
        finally:
            del _lacking[earlier:]


def defined(definitions: str) -> tuple[type, ...]:
    """The classes that writing.definitions gave."""
    if (found := _applied.get(definitions)) is None:
        found = _applied[definitions] = load(definitions)
    return found


def value(definitions: str, text: str) -> Any:
    """What writing.parts gave."""
    if not definitions:
        return pickle.loads(text.encode("latin-1"))
    unpickler = _ValueUnpickler(io.BytesIO(text.encode("latin-1")))
    unpickler.classes = defined(definitions)
    return unpickler.load()


class _ValueUnpickler(pickle.Unpickler):
    classes: tuple[type, ...]

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == (__name__, "known_class"):
            return self.classes.__getitem__
        return super().find_class(module, name)


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self._sets: dict[int, tuple[Any, Any]] = {}

    def persistent_load(self, stand_in: Any) -> Any:
        if type(stand_in) is str:
            return stand_in
        if id(stand_in) not in self._sets:
            self._sets[id(stand_in)] = stand_in, stand_in[0](stand_in[1:])
        return self._sets[id(stand_in)][1]

    def find_class(self, module: str, name: str) -> Any:
        return _RELEASED.get(f"{module}.{name}") or super().find_class(module, name)


# Functions


class _Foreign(NamedTuple):
    co_qualname: str
    co_freevars: tuple[str, ...]


def code(version: bytes, fields: dict[str, Any]) -> types.CodeType | _Foreign:
    """The code object, or a stand-in if another version of Python compiled it."""
    if version != VERSION:
        return _Foreign(fields["co_qualname"], fields["co_freevars"])
    return code.__code__.replace(**fields)


def function(old: Any, source: str | None, module: types.ModuleType) -> types.FunctionType:
    """The function, still without its state. Its globals are those of `module`."""
    return _function(old, source, vars(module))


def _function(old: Any, source: str | None, names: dict[str, Any]) -> types.FunctionType:
    names.setdefault("__builtins__", vars(builtins))
    cells = tuple(types.CellType() for _ in old.co_freevars)
    if isinstance(old, types.CodeType):
        return types.FunctionType(old, names, closure=cells)
    if source is not None:
        new = source_text.compiled(source, old.co_qualname, old.co_freevars)
        recompiled[new] = source
        return types.FunctionType(new, names, closure=cells)
    problem = OutdatedFunctionError(old.co_qualname, names.get("__file__"))

    def lacking(*_: Any, **__: Any) -> NoReturn:
        raise problem

    _lacking.append(lacking)  # type: ignore[arg-type]
    return lacking  # type: ignore[return-value]


def function_state(target: types.FunctionType, state: tuple[Any, ...]) -> None:
    """Give a function its attributes and the contents of its closure."""
    attributes, cells, _globals_and_imports = state
    for name, attribute in attributes.items():
        setattr(target, name, attribute)
    if target not in _lacking:
        for cell, contents in zip(target.__closure__ or (), cells, strict=True):
            if contents:
                cell.cell_contents = contents[0]


def cached(wrapped: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    """A function under `lru_cache`, with an empty cache."""
    return functools.lru_cache(**parameters)(wrapped)


# Modules


def module(names: dict[str, Any], importable: bool) -> types.ModuleType:
    """An empty copy. What it is not given, it takes from this process's own import."""
    copy = types.ModuleType(names.get("__name__", ""))
    vars(copy).update(names)
    if importable:
        vars(copy)["__getattr__"] = functools.partial(imported, names["__name__"])
    return copy


def imported(module: str, path: str) -> Any:
    """What this process's own import of `module` has at a dotted `path`."""
    return functools.reduce(getattr, path.split("."), importlib.import_module(module))


def assign(module: types.ModuleType, name: str, value: Any, *_: Any) -> None:
    """Set a global of a module's copy."""
    vars(module)[name] = value


def first(value: Any, *_: Any) -> Any:
    """`value`. The other arguments have done their work by being read."""
    return value


def nothing(*_: Any) -> None:
    """For state that has done its work by being read."""


def reloaded(module: str, stamp: str) -> None:
    """In another process, reload `module` if the caller has another version."""
    if _elsewhere:
        packages.follow([module], {module: (stamp, {})})


def put_in_packages(objects: list[tuple[str, str, Any]]) -> None:
    """In another process, set the globals of packages that travelled with the function."""
    for module, name, value in objects if _elsewhere else ():
        if module in sys.modules:
            setattr(sys.modules[module], name, value)


def imported_after(_: None, module: str, path: str) -> Any:
    """As `imported`, once the first argument has been read. No `path` means the module."""
    return imported(module, path) if path else importlib.import_module(module)


def dispatching(default: Any, registry: list[tuple[type, Any]]) -> Any:
    """A `singledispatch` function with these implementations."""
    function = functools.singledispatch(default)
    for kind, implementation in registry:
        function.register(kind, implementation)
    return function


def overlay(module: str, copy: types.ModuleType, names: list[str], *_: Any) -> None:
    """For code that will use this process's own import of the module."""
    if _elsewhere:
        vars(importlib.import_module(module)).update(
            {name: vars(copy)[name] for name in names if name in vars(copy)}
        )


# Classes


def known_class(position: int) -> NoReturn:
    """Stands for one of the classes that come with a value."""
    raise pickle.UnpicklingError(f"class {position} of a value came without its definition")


def copied_class(identity: str, make: Callable[..., type], arguments: tuple[Any, ...]) -> type:
    """This process's one class of that identity, which is made if it is new."""
    if (found := classes.get(identity)) is None:
        found = classes[identity] = make(*arguments)
        identities[found] = identity
    return found


def named_tuple(identity: str, path: str, fields: Any, defaults: list[Any], module: str) -> type:
    """As `copied_class`, for a class from `collections.namedtuple`."""

    def make() -> type:
        kind = _namedtuple(path.rpartition(".")[2], fields, defaults=defaults, module=module)
        kind.__qualname__ = path
        return kind

    return copied_class(identity, make, ())


def class_state(target: type, state: Any) -> None:
    """Give a copied class its attributes. The caller's own class is left alone."""
    if _lacking:
        state = _with_generated_methods(target, state[0]), state[1]
    if target not in originals:
        cloudpickle._class_setstate(target, state)


def imported_class(module: str, path: str, shape: str) -> type:
    """A class that only its own module can make. It must be as the caller has it."""
    for attempt in range(2 if _elsewhere else 0):
        try:
            if class_shape(imported(module, path)) == shape:
                break
        except AttributeError:
            pass
        if attempt:
            raise RuntimeError(
                f"the class {path} in the file of module {module} is not the one that the caller"
                " has loaded; reload the module, or start again"
            )
        importlib.invalidate_caches()
        importlib.reload(sys.modules[module])
    found: type = imported(module, path)
    return found


def _with_generated_methods(target: type, attributes: dict[str, Any]) -> dict[str, Any]:
    """Named tuples and dataclasses have methods without source, which a twin can supply."""
    if "_fields" in attributes and issubclass(target, tuple):
        defaults = attributes["_field_defaults"].values()
        twin = _namedtuple(target.__name__, attributes["_fields"], defaults=defaults)
    elif "__dataclass_params__" in attributes:
        twin = _twin_dataclass(target.__name__, attributes)
    else:
        return attributes
    attributes = dict(attributes)
    for name, old in attributes.items():
        methods = getattr(old, "__func__", old), getattr(old, "__wrapped__", None)
        lacking = [each for each in _lacking if any(each is method for method in methods)]
        if lacking and name in vars(twin) and _is_generated(lacking[-1]):
            attributes[name] = vars(twin)[name]
            _lacking[:] = [each for each in _lacking if each not in lacking]
    return attributes


def _is_generated(lacking: types.FunctionType) -> bool:
    problem: OutdatedFunctionError = lacking.__closure__[0].cell_contents  # type: ignore[index]
    return problem.function.startswith(("__create_fn__", "namedtuple", "<lambda>", "recursive_"))


def _twin_dataclass(name: str, attributes: dict[str, Any]) -> type:
    options = "default", "default_factory", "init", "repr", "hash", "compare", "kw_only"
    kinds = {"_FIELD_INITVAR": dataclasses.InitVar}
    fields = [
        (
            field.name,
            kinds.get(field._field_type.name, object),
            dataclasses.field(**{option: getattr(field, option) for option in options}),
        )
        for field in attributes["__dataclass_fields__"].values()
        if field._field_type.name != "_FIELD_CLASSVAR"
    ]
    flags = "init", "repr", "eq", "order", "unsafe_hash", "frozen"
    return dataclasses.make_dataclass(
        name,
        fields,
        namespace={key: attributes[key] for key in attributes.keys() & {"__post_init__"}},
        **{flag: getattr(attributes["__dataclass_params__"], flag) for flag in flags},
    )


def exception(kind: type[BaseException], base: type[BaseException], given: Any) -> BaseException:
    """Made as its built-in base is, since its own constructor may take anything."""
    error = base.__new__(kind, *given)
    base.__init__(error, *given)
    return error


def exception_state(error: BaseException, state: dict[str, Any]) -> None:
    """Give an exception its attributes, even if its class is frozen."""
    for name, attribute in state.items():
        object.__setattr__(error, name, attribute)


# What cloudpickle wrote for the first release, on Python 3.13


def _released_type(name: str) -> Any:
    return bytecode.Code313 if name == "CodeType" else cloudpickle._builtin_type(name)


def _released_function(old: Any, names: dict[str, Any], *_: Any) -> types.FunctionType:
    return _function(old, source_text.source_in(names.get("__file__") or "", old), names)


def _released_function_state(target: types.FunctionType, state: Any) -> None:
    if target in _lacking:
        vars(target).update(state[0])
    else:
        cloudpickle._function_setstate(target, state)


class _ReleasedMissing:
    def __new__(cls) -> Any:
        return dataclasses.MISSING


_RELEASED = {
    "cloudpickle.cloudpickle._builtin_type": _released_type,
    "cloudpickle.cloudpickle._make_function": _released_function,
    "cloudpickle.cloudpickle._function_setstate": _released_function_state,
    "cloudpickle.cloudpickle._class_setstate": class_state,
    "dataclasses._MISSING_TYPE": _ReleasedMissing,
}
