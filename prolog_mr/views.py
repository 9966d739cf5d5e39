"""How a value that is not plain looks to a Prolog goal, and what stands for it as a key."""

import dataclasses
import datetime
import decimal
import enum
import ipaddress
import math
import os
import pathlib
import re
import sys
import uuid
from fractions import Fraction
from typing import Any

from prolog_mr.term import Term
lazy from prolog_mr.pickling import writing

NONE: Any = object()
"""The view of a value that Prolog can only pass on."""

_UNORDERED = Term("$unordered", [0])
_EPOCH = datetime.datetime(1970, 1, 1)
_BASES: dict[Any, Any] = {int: int.__int__, float: float.__float__, str: str.__str__}
_ADDRESSES = ipaddress.IPv4Address, ipaddress.IPv6Address
_SURROGATE = re.compile("[\ud800-\udfff]")


def seal(value: Any) -> tuple[str, Any] | None:
    """The kind of seal in values.pl, and the view that it holds, if there is any view."""
    if (simple := _simple_view(value)) is not NONE:
        trusted = type(value).__module__.partition(".")[0] in _TRUSTED
        if not trusted or type(simple) is str or _simple_key(value) is NONE:
            return "scalar", simple
        restored = isinstance(value, decimal.Decimal) or type(simple) is Term
        return "restored" if restored else "number", simple
    return ("bulky", []) if _is_collection(value) else None


def view(value: Any) -> Any:
    """What a Prolog goal sees for `value`, or NONE if it has no view."""
    if (simple := _simple_view(value)) is not NONE or not _is_collection(value):
        return simple
    match value:
        case dict():
            return dict(value)
        case tuple():
            return tuple(value)
        case set() | frozenset():
            return Term("py_set", [list(value)])
    if not _is_numpy(value):
        return list(value)
    if value.dtype.kind not in "mMV":
        return value.tolist()
    if value.ndim or value.dtype.names:
        return list(value) if value.ndim else tuple(value[()])
    return value[()] if value.dtype.kind in "mM" else NONE


def _is_numpy(value: Any) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and isinstance(value, numpy.ndarray | numpy.generic)


def _is_collection(value: Any) -> bool:
    kinds = dict, list, tuple, set, frozenset, range, bytes
    return isinstance(value, kinds) or (_is_numpy(value) and not _is_numpy_scalar(value))


def _is_numpy_scalar(value: Any) -> bool:
    return isinstance(value, sys.modules["numpy"].generic) and value.dtype.kind != "V"


def is_missing(value: Any) -> bool:
    """True of the NA and the NaT of pandas."""
    return type(value).__name__ in ("NAType", "NaTType")


def _simple_view(value: Any) -> Any:
    if is_missing(value):
        return None
    if _is_numpy(value):
        return _numpy_view(value) if _is_numpy_scalar(value) else NONE
    for base, convert in _BASES.items():
        if isinstance(value, base):
            return NONE if base is str and _SURROGATE.search(value) else convert(value)
    match value:
        case decimal.Decimal() if not value.is_finite():
            return math.nan if value.is_nan() else float(value)
        case decimal.Decimal() if abs(value.adjusted()) < 10_000:
            return _exact(*value.as_integer_ratio())
        case Fraction():
            return _exact(*value.as_integer_ratio())
        case datetime.datetime():
            return _moment(value)
        case datetime.date():
            return Term("date", (value.year, value.month, value.day))
        case datetime.time():
            offset = value.utcoffset()
            since = datetime.datetime.combine(_EPOCH, value, None) - _EPOCH
            minutes, seconds = divmod(_seconds(since - (offset or datetime.timedelta())), 60)
            clock = *divmod(minutes, 60), _exact(*seconds.as_integer_ratio())
            return Term("time", clock if offset is None else (*clock, "UTC"))
        case datetime.timedelta():
            return Term("seconds", [_seconds(value)])
        case os.PathLike() if isinstance(path := os.fspath(value), str):
            return _simple_view(path)
    return NONE


def _exact(numerator: int, denominator: int) -> int | Fraction:
    number = Fraction(numerator, denominator)
    return number.numerator if number.denominator == 1 else number


def _seconds(span: datetime.timedelta) -> int | Fraction:
    micro = (span.days * 86400 + span.seconds) * 10**6 + span.microseconds
    return _exact(micro * 1000 + getattr(span, "nanoseconds", 0), 10**9)


def _moment(value: datetime.datetime, nanoseconds: int = 0) -> Any:
    """SWI-Prolog's date/9, in UTC if the zone is known."""
    offset = value.utcoffset()
    try:
        utc = datetime.datetime.combine(value.date(), value.time()) - (
            offset or datetime.timedelta()
        )
    except OverflowError:
        return NONE
    nanoseconds += (utc.second * 10**6 + utc.microsecond) * 1000 + getattr(value, "nanosecond", 0)
    zone = "-" if offset is None else "UTC"
    return Term("date", (*utc.timetuple()[:5], _exact(nanoseconds, 10**9), 0, zone, "-"))


def _numpy_view(value: Any) -> Any:
    numpy, kind = sys.modules["numpy"], value.dtype.kind
    if kind in "mM" and numpy.isnat(value):
        return None
    if kind == "M":
        coarse = value.astype("M8[us]")
        if not isinstance(moment := coarse.item(), datetime.datetime):
            return NONE
        return _moment(moment, int((value - coarse).astype("m8[ns]").astype("i8")))
    if kind == "m":
        unit, count = numpy.datetime_data(value.dtype)
        nanoseconds = {"W": 604800 * 10**9, "D": 86400 * 10**9, "h": 3600 * 10**9, "m": 60 * 10**9}
        nanoseconds |= {"s": 10**9, "ms": 10**6, "us": 1000, "ns": 1}
        if unit not in nanoseconds:
            return NONE
        return Term("seconds", [_exact(int(value.astype("i8")) * count * nanoseconds[unit], 10**9)])
    item = value.item()
    if type(item) is str:
        return _simple_view(item)
    return item if type(item) in (int, float, bool) else NONE


def key(value: Any, ordered: bool, nested: bool) -> Any:
    """A value without seals that is equal to, or `ordered` among, the same keys as this one.

    A `nested` value without an order only matters in a tie, where plain Python would raise.
    """
    kind = type(value)
    if kind is float and math.isnan(value):
        raise ValueError("NaN cannot be a key, since it is neither equal to nor less than anything")
    if kind in (int, float, bool, type(None)):
        return value
    owner = next(each for each in kind.__mro__ if ("__lt__" if ordered else "__eq__") in vars(each))

    def inner(parts: Any) -> list[Any]:
        return [key(part, ordered, True) for part in parts]

    if kind is Term:
        return Term(value.name, inner(value.args))
    if ordered and (owner in (object, dict) or isinstance(value, complex)):
        if nested:
            return _UNORDERED
        raise TypeError(f"values of type {kind.__qualname__} have no order")
    if _is_generated(owner, ordered):
        fields = [getattr(value, each.name) for each in dataclasses.fields(owner) if each.compare]
        return Term("$instance", (writing.class_key(kind), inner(fields)))
    if owner.__module__.partition(".")[0] in _TRUSTED:
        match value:
            case str():  # Above U+D7FF and whatever follows it, and below U+E000.
                return _SURROGATE.sub(
                    lambda at: f"\ud7ff\U0010ffff{ord(at[0])}", str.__str__(value)
                )
            case tuple():
                return tuple(inner(value))
            case list():
                return inner(value)
            case bytes() | bytearray():
                return Term("$bytes", [bytes(value).decode("latin-1")])
            case set() | frozenset() if not ordered:
                return Term("py_set", [inner(value)])
            case dict() if owner is dict:
                return Term("$dict", [Term("py_set", [inner(value.items())])])
            case pathlib.PurePosixPath():
                return Term("$path", [inner(str(value).split("/"))])
            case complex():
                return Term("$complex", (value.real, value.imag)) if value.imag else value.real
            case uuid.UUID():
                return Term("$uuid", [value.int])
            case _ if kind in _ADDRESSES and not getattr(value, "scope_id", None):
                return Term("$address", (value.version, int(value)))
            case enum.Enum() if owner is object:
                return Term("$member", (writing.class_key(kind), repr(value.name or value.value)))
            case type():
                return Term("$class", [writing.class_key(value)])
            case _ if _is_numpy(value) and not value.ndim and value.dtype.names:
                return tuple(inner(value[()]))
            case _ if owner is not object and (simple := _simple_key(value)) is not NONE:
                return simple
        if kind.__name__ == "NAType" and not ordered:
            return Term("$missing", [0])
    raise TypeError(
        f"a value of type {kind.__qualname__} cannot be a key, since only Python can tell how it"
        f" {'is ordered' if ordered else 'compares'}: {value!r:.80}. Give a tuple, a number or"
        " a string in its place"
    )


_TRUSTED = {"builtins", "datetime", "decimal", "fractions", "ipaddress", "pathlib", "uuid"}
_TRUSTED |= {"numpy", "pandas"}


def _simple_key(value: Any) -> Any:
    if (
        type(value) is datetime.datetime
        and value.fold
        and value.utcoffset() != value.replace(fold=0).utcoffset()
    ):
        return NONE  # In the repeated hour, `==` is not transitive.
    simple = _simple_view(value)
    if simple is None or isinstance(value, os.PathLike):
        return NONE
    return Term("$time", [simple]) if type(simple) is Term else simple


def _is_generated(owner: type, ordered: bool) -> bool:
    method = vars(owner)["__lt__" if ordered else "__eq__"]
    name: str = getattr(getattr(method, "__code__", None), "co_qualname", "")
    return dataclasses.is_dataclass(owner) and name.startswith("__create_fn__")
