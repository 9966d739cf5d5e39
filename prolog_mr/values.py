"""Prolog terms as Python values. The other half is pl/prolog_mr/python/values.pl."""

import os
import pickle
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from itertools import chain
from typing import Any

_SCALARS = frozenset({int, float, str, bool, type(None), Fraction})
_SEQUENCES = frozenset({list, tuple})
_MARK = "$"


@dataclass(frozen=True, slots=True, init=False)
class Term:
    """A compound term: `Term("point", (1, 2))` is `point(1, 2)`."""

    name: str
    args: tuple[Any, ...]

    def __init__(self, name: str, args: Iterable[Any] = ()) -> None:
        object.__setattr__(self, "name", name)
        object.__setattr__(self, "args", tuple(args))

    def __getitem__(self, index: int | slice) -> Any:
        """An argument, so that `name, price = row` works."""
        return self.args[index]

    def __hash__(self) -> int:
        return hash((self.name, hashable(self.args)))

    def __str__(self) -> str:
        return f"{self.name}({', '.join(map(str, self.args))})"


@dataclass(frozen=True, slots=True)
class Variable:
    """An unbound variable. Within one value, equal keys are the same variable."""

    key: int | str

    def __str__(self) -> str:
        return f"_{self.key}"


@dataclass(frozen=True, slots=True)
class Source:
    """Prolog text that is to be read as a goal."""

    text: str


def hashable(value: Any) -> Hashable:
    """`value` with its lists, sets and dicts frozen, so that it can be a key."""
    match value:
        case list() | tuple():
            return tuple(map(hashable, value))
        case set():
            return frozenset(value)
        case dict():
            return frozenset((key, hashable(item)) for key, item in value.items())
    frozen: Hashable = value
    return frozen


def as_dict(pairs: Sequence[tuple[Any, Any]]) -> dict[Any, Any]:
    """A dict of pairs whose keys all differ in Prolog."""
    try:
        result = dict(pairs)
    except TypeError:
        result = {hashable(key): value for key, value in pairs}
    if len(result) < len(pairs):
        seen: dict[Hashable, Any] = {}
        for key, _ in pairs:
            if (frozen := hashable(key)) in seen:
                raise ValueError(
                    f"the keys {seen[frozen]!r} and {key!r} differ in Prolog, but not in a dict"
                )
            seen[frozen] = key
    return result


def pairs(firsts: list[Any], seconds: list[Any]) -> list[tuple[Any, Any]]:
    return list(zip(firsts, seconds, strict=True))


def dictionary(keys: list[str | int], values: list[Any]) -> dict[str | int, Any]:
    return dict(zip(keys, values, strict=True))


def as_set(members: Iterable[Any]) -> set[Hashable]:
    return set(map(hashable, members))


def pickled(value: Any) -> str:
    import cloudpickle

    data: bytes = cloudpickle.dumps(value)
    return data.decode("latin-1")


def unpickle(text: str) -> Any:
    return pickle.loads(text.encode("latin-1"))


def wrap(value: Any) -> tuple[str, Any]:
    """`value` in a form that Janus carries and from_python/2 reads."""
    return ("plain", value) if _is_plain(value) else ("marked", _marked(value))


def wrap_faithfully(value: Any) -> tuple[str, Any]:
    return ("plain", value) if _is_plain(value) else wrap(faithful(value))


def _is_plain(value: Any) -> bool:
    """Look at a whole level of nesting at a time, which keeps the loop in C."""
    if type(value) not in _SEQUENCES:
        return type(value) in _SCALARS
    level: Sequence[Any] = value
    while not (types := set(map(type, level))) <= _SCALARS:
        if not types <= _SCALARS | _SEQUENCES:
            return False
        if not types <= _SEQUENCES:
            level = [item for item in level if type(item) in _SEQUENCES]
        level = level[0] if len(level) == 1 else list(chain.from_iterable(level))
    return True


def _marked(value: Any) -> Any:
    kind = type(value)
    if kind in _SCALARS:
        return value
    match value:
        case Term(name, args):
            return (_MARK, "term", name, [_marked(arg) for arg in args])
        case Source(text):
            return (_MARK, "goal", text)
        case Variable(key):
            return (_MARK, "var", key)
        case _ if kind.__module__ == "numpy" and hasattr(value, "tolist"):
            return _marked(value.tolist())
        case list():
            return value if _is_plain(value) else [_marked(item) for item in value]
        case tuple():
            return (_MARK, "term", "-", [_marked(item) for item in value])
        case dict():
            return _marked_dict(value)
        case set() | frozenset():
            return (_MARK, "term", "py_set", [[_marked(item) for item in value]])
        case range() | bytes():
            return list(value)
        case int() | float() | str():
            return value
        case os.PathLike():
            return os.fspath(value)
        case _ if kind.__module__.startswith("janus"):
            return value
    return _marked(opaque(value))


def _marked_dict(value: dict[Any, Any]) -> Any:
    """As in Janus: a Prolog dict if the keys allow it, and else `{Key:Value, ...}`."""
    if all(type(key) in _SCALARS for key in value):
        return {key: _marked(item) for key, item in value.items()}
    entries = [Term(":", entry) for entry in value.items()]
    return _marked(Term("{}", [reduce(lambda rest, entry: Term(",", (entry, rest)), entries)]))


def opaque(value: Any) -> Term:
    """A term that Prolog passes along unopened, and that becomes `value` again in Python."""
    return Term("$python", (pickled(value),))


def faithful(value: Any) -> Any:
    """`value`, with whatever would not come back from Prolog as itself made opaque."""
    kind = type(value)
    if kind in _SCALARS or kind in (Term, Variable) or _is_plain(value):
        return value
    if kind in _SEQUENCES:
        return kind(map(faithful, value))
    if kind is dict and all(type(key) is str for key in value):
        return {key: faithful(item) for key, item in value.items()}
    if kind.__module__ == "numpy" and getattr(value, "ndim", None) == 0:
        return value.item()
    return opaque(value)
