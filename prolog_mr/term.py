"""The Prolog terms that have no form of their own in Python."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any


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
