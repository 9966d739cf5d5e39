"""Python values on their way to Prolog and back. The other half is pl/prolog_mr/python/values.pl.

docs/python.md has the table. Values that Prolog has a form for are _plain_. Any other is _sealed_,
so that it comes back as it went in, or else replaced by its view: see views.py.
"""

import binascii
import itertools
import operator
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any, Literal, NamedTuple
lazy import reprlib

from prolog_mr import loans
from prolog_mr.term import Source, hashable
from prolog_mr.term import Term as Term
from prolog_mr.term import Variable as Variable
lazy from prolog_mr import views
lazy from prolog_mr.pickling import reading, writing

DEEPEST = 500

type Form = Literal["sealed", "viewed", "released"]
"""`released` is as the first release had it, with which the results of its runs were hashed."""

_NUMBERS = frozenset({int, float, bool, type(None)})
_SEQUENCES = frozenset({list, tuple})
_PLAIN = _NUMBERS | _SEQUENCES | {str}
_MARK = "$"
_BLOCK_BYTES = 130_000
_LONGEST_SLICE = 16_384  # As in team/slices.pl.


class Wrapped(NamedTuple):
    """A value in a form that Janus carries and from_python/2 reads."""

    form: str
    value: Any


class Encoder:
    """Wraps values. It remembers the classes that it has met, and whether it sealed anything."""

    def __init__(self, form: Form, *, in_job: bool = False) -> None:
        self.form, self.in_job = form, in_job
        self.definitions: dict[tuple[type, ...], str] = {}
        self.has_sealed = False

    def wrap(self, value: Any) -> Wrapped:
        """`value` in the cheapest form that holds it."""
        if type(value) is Wrapped:
            return value
        if is_plain(value):
            return Wrapped("plain", value)
        if self.form == "sealed" and (rows := self._rows(value)):
            return rows
        return Wrapped("marked", self.marked(value))

    def marked(self, value: Any) -> Any:
        """`value` in the form `marked`, which holds any."""
        try:
            return self._marked(value, 0)
        except RecursionError:
            raise too_deep() from None

    def _rows(self, value: Any) -> Wrapped | None:
        """Named tuples of one class, or dicts with the same keys, can share a seal."""
        if type(value) is not list or len(kinds := set(map(type, value))) != 1:
            return None
        if is_named_tuple(kind := kinds.pop()) and is_plain(
            [*itertools.chain.from_iterable(value)]
        ):
            return Wrapped("rows", ("class", self._class(kind), value))
        if kind is not dict or len(orders := set(map(tuple, value))) != 1:
            return None
        keys, cells = list(orders.pop()), itertools.chain.from_iterable(map(dict.values, value))
        if set(map(type, keys)) != {str} or not is_plain([keys, *cells]):
            return None
        self.has_sealed = True
        return Wrapped("rows", ("keys", keys, value))

    def _class(self, kind: type) -> str:
        self.has_sealed = True
        return writing.definitions((kind,), self.definitions, in_job=self.in_job)

    def _marked(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind in _NUMBERS or (kind is str and _is_text(value)):
            return value
        if (depth := depth + 1) > DEEPEST:
            raise too_deep()
        if kind is list:
            return [self._marked(item, depth) for item in value]
        if kind is tuple or kind is Term:
            name = "-" if kind is tuple else value.name
            return _compound(name, *[self._marked(item, depth) for item in value[:]])
        if kind is dict and all(type(key) is str and _is_text(key) for key in value):
            entries = {key: self._marked(item, depth) for key, item in value.items()}
            if self.form != "sealed":
                return entries
            self.has_sealed = True
            return _compound("$python", _compound("keys", list(value)), entries)
        if kind is Fraction and value.denominator > 1:
            return value
        if kind is Source:
            return (_MARK, "goal", value.text)
        if kind is Variable:
            return (_MARK, "var", value.key)
        if kind.__module__.startswith("janus"):
            return value
        if self.form == "sealed" and is_named_tuple(kind):
            row = _compound("-", *[self._marked(item, depth) for item in value])
            return _compound("$python", _compound("class", self._class(kind)), row)
        return self._object(value, depth)

    def _object(self, value: Any, depth: int) -> Any:
        if self.form == "viewed" and (view := views.view(value)) is not views.NONE:
            return self._viewed(view, depth)
        if self.form == "released" and type(value).__module__ == "numpy" and not value.ndim:
            return self._marked(value.item(), depth)
        self.has_sealed = True
        parts = writing.parts(value, self.definitions, in_job=self.in_job)
        if self.form == "released" and not parts[0]:
            return _compound("$python", parts[1])
        if self.form == "sealed" and (seal := views.seal(value)):
            return _compound("$python", _compound(seal[0], *parts), self._marked(seal[1], depth))
        return _compound("$python", _compound("opaque", *parts), [])

    def _viewed(self, view: Any, depth: int) -> Any:
        """As in Janus, a dict becomes a Prolog dict if the keys allow it, and else `{K:V, ...}`."""
        if type(view) is not dict:
            return view if type(view) is list and is_plain(view) else self._marked(view, depth - 1)
        if all(type(key) in (str, int) for key in view):
            return {key: self._marked(item, depth) for key, item in view.items()}
        entries = [self._marked(Term(":", entry), depth) for entry in view.items()]
        return _compound("{}", reduce(lambda rest, entry: _compound(",", entry, rest), entries))


def wrap(value: Any) -> tuple[str, Any]:
    """An argument of a Prolog predicate."""
    if type(value) in (list, tuple, Wrapped):
        return Encoder("viewed").wrap(value)[:]
    return "marked", Encoder("viewed").marked(value)


def too_deep() -> ValueError:
    """The error for a value past the limit on nesting."""
    return ValueError(f"a value is nested more than {DEEPEST} levels deep, or contains itself")


def _compound(name: str, *arguments: Any) -> tuple[Any, ...]:
    return (_MARK, "term", name, list(arguments))


def _is_text(text: str) -> bool:
    """False for the lone surrogates that stand for undecodable bytes."""
    try:
        return text.isascii() or bool(text.encode())
    except UnicodeEncodeError:
        return False


def is_named_tuple(kind: Any) -> bool:
    """One that holds nothing but its fields, and compares as a tuple."""
    return (
        issubclass(kind, tuple)
        and hasattr(kind, "_fields")
        and not kind.__dictoffset__
        and (kind.__eq__, kind.__lt__, kind.__iter__)
        == (tuple.__eq__, tuple.__lt__, tuple.__iter__)
    )


def is_plain(value: Any) -> bool:
    """Look at a whole level of nesting at a time, which keeps the loop in C."""
    level: Sequence[Any] = value if type(value) is list else [value]
    for _ in range(DEEPEST):
        kinds = set(map(type, level))
        if not kinds <= _PLAIN:
            return False
        if str in kinds:
            texts = level if len(kinds) == 1 else [item for item in level if type(item) is str]
            if not _is_text("".join(texts)):
                return False
        if not kinds & _SEQUENCES:
            return True
        if not kinds <= _SEQUENCES:
            level = [item for item in level if type(item) in _SEQUENCES]
        if list in kinds:  # Once each, or a list that contains itself would fill the memory.
            level = list(dict(zip(map(id, level), level, strict=True)).values())
        level = level[0] if len(level) == 1 else list(itertools.chain.from_iterable(level))
    raise too_deep()


# Blocks: many values in one pickle, which Prolog passes on unopened


def block(items: Any, written: dict[Any, str], *, in_job: bool = False) -> str:
    """Named tuples go as columns, since pickle would call Python code for each."""
    kind = type(items[0]) if type(items) is list and items else object
    if not is_named_tuple(kind) or not items[0] or set(map(type, items)) != {kind}:
        content: Any = items
    else:
        content = kind, *(list(map(operator.itemgetter(n), items)) for n in range(len(items[0])))
    try:
        classes, text = writing.parts(content, written, in_job=in_job)
    except RecursionError:
        raise too_deep() from None
    data = f"{len(classes):12}{classes}{text}".encode("latin-1")
    return binascii.b2a_base64(data).decode()  # Janus passes ASCII four times as fast.


def block_items(text: str) -> Any:
    """The items of a block, or of a name in a loan."""
    if loans.behind(text):
        return loans.held(text)
    data = binascii.a2b_base64(text).decode("latin-1")
    end = 12 + int(data[:12])
    content = reading.value(data[12:end], data[end:])
    return _named(content[0], zip(*content[1:], strict=True)) if type(content) is tuple else content


def pickled(text: str) -> str:
    """A block that another process can open, for a name in a loan."""
    return block(block_items(text), {})


def joined(blocks: list[str]) -> list[Any]:
    """The items of all the blocks, in order."""
    found: list[Any] = []
    for text in blocks:
        found += block_items(text)
    return found


def _named(kind: Any, rows: Iterable[Any]) -> list[Any]:
    return list(map(tuple.__new__, itertools.repeat(kind), rows))


def blocks(items: Any, loan: loans.Loan | None) -> list[tuple[int, str]]:
    """A sequence in blocks, with their lengths. Each is quick to open, however big the items."""
    found: list[tuple[int, str]] = []
    written: dict[Any, str] = {}
    start, size = 0, 1
    while start < len(items):
        part = items[start : start + (len(items) if type(items) is range else size)]
        name = loan and loan.name(part)
        measured = part[::64] if name else part
        text = block(measured, written)
        found.append((len(part), name or text))
        start += len(part)
        size = max(1, min(16 * size, _LONGEST_SLICE, len(measured) * _BLOCK_BYTES // len(text)))
    return found


# What to_python/2 calls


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


def as_set(members: Iterable[Any]) -> set[Hashable]:
    """The set for `py_set(Members)`."""
    return set(map(hashable, members))


def dictionary(keys: list[str | int], values: list[Any]) -> dict[str | int, Any]:
    """The dict for a Prolog dict."""
    return dict(zip(keys, values, strict=True))


def rows(name: str, columns: list[list[Any]]) -> list[Any]:
    """Tuples or terms of that name, from their columns."""
    tuples = zip(*columns, strict=True)
    return list(tuples if name == "-" else map(Term, itertools.repeat(name), tuples))


def dictionaries(keys: list[str], columns: list[list[Any]]) -> list[dict[str, Any]]:
    """Dicts with the same keys, from their columns."""
    return list(map(dict, map(zip, itertools.repeat(keys), zip(*columns, strict=True))))


def named_rows(definitions: str, columns: list[list[Any]]) -> list[Any]:
    """Named tuples of one class, from their columns."""
    return _named(reading.defined(definitions)[0], zip(*columns, strict=True))


def named_row(definitions: str, row: Any) -> Any:
    """One named tuple."""
    return tuple.__new__(reading.defined(definitions)[0], row)


def element(text: str, index: int) -> Any:
    """One item of a block."""
    return block_items(text)[index]


def unsealed(definitions: str, text: str) -> Any:
    """The value in a seal."""
    return reading.value(definitions, text)


def all_unsealed(texts: list[str]) -> list[Any]:
    """The values in seals that name none of the user's classes."""
    return [reading.value("", text) for text in texts]


def unpickle(text: str) -> Any:
    """The value in a seal of the first release."""
    return reading.load(text)


def look_alike(values: list[Any]) -> bool:
    """Whether all the values have one `repr`."""
    return len(set(map(repr, values))) == 1


def shown(value: Any) -> str:
    """A short `repr` for a message."""
    return ascii(text)[1:-1] if not _is_text(text := reprlib.repr(value)) else text
