"""The one type of a column of text cells.

A _kind_ is a way of writing values. A survey keeps the kinds that all of a column's cells are of,
and `decide` picks one when the whole column has been seen.
"""

from collections.abc import Collection
from dataclasses import replace
from datetime import date, datetime, time
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from . import buffers
from .options import Options

_WHOLE = "(0|[1-9][0-9]{0,14})"  # A float holds no more digits.
_POINTED = r"(0|[1-9][0-9]*)?\.[0-9]+"
_POWER = "([0-9]{1,2}|[0-2][0-9]{2}|3[0-2][0-9])"
_SPACE = "[ '\u00a0\u202f\u2019]"
_DATE = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_TIME = r"[0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]{1,9})?)?"
_ZONE = "(Z|[-+][0-9]{2}(:?[0-9]{2})?)"

# What may be a code is no number: 007, +47, 1e5.
_NUMBERS = {
    "integer": "-?(0|[1-9][0-9]{0,17})",
    "big": "-?(0|[1-9][0-9]{0,37})",
    "float": f"-?({_WHOLE}|{_POINTED}([eE][-+]?{_POWER})?|{_WHOLE}[eE][-+]{_POWER}"
    "|nan|NaN|inf|Inf|Infinity)",
    "grouped": rf"-?({_WHOLE}|[1-9][0-9]{{0,2}}((,|{_SPACE})[0-9]{{3}})+)(\.[0-9]+)?",
    "comma": rf"-?({_WHOLE}|[1-9][0-9]{{0,2}}((\.|{_SPACE})[0-9]{{3}})+)(,[0-9]+)?",
}
_OTHERS = {
    "boolean": "true|false|True|False|TRUE|FALSE",
    "date": _DATE,
    "timestamp": f"{_DATE}([ T]{_TIME})?",
    "instant": f"{_DATE}[ T]{_TIME}{_ZONE}",
    "time": r"([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\.[0-9]{1,6})?",
}
_NULLS = ["NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "\\N"]
_MISSING = "|".join(_NULLS).replace("\\", "\\\\")
_PATTERNS = {kind: f" *({cell}|{_MISSING})? *" for kind, cell in (_NUMBERS | _OTHERS).items()}
_MARKS = r"\?|-+|\.|#DIV/0!|#VALUE!|#REF!|#NAME\?|#NUM!|#NULL!"
# These are no types, but evidence for `decide`. In all the cells of a column there are:
#   marked     floats, or the marks that people put for a missing number
#   wordless   only nulls, marks, NaN and infinities, so nothing shows that it has numbers
#   ungrouped  no commas and no hard spaces
#   powered    floats, or powers without a point such as 1e3
#   unpointed  no points
_PATTERNS["marked"] = rf" *({_NUMBERS['float']}|{_MISSING}|{_MARKS})? *"
_PATTERNS["wordless"] = rf" *({_MISSING}|{_MARKS}|nan|NaN|inf|Inf|Infinity)? *"
_PATTERNS["ungrouped"] = "[^,\u00a0\u202f]*"
_PATTERNS["powered"] = f" *({_NUMBERS['float']}|-?{_WHOLE}[eE]{_POWER}|{_MISSING})? *"
_PATTERNS["unpointed"] = "[^.]*"
_LACKS = {"ungrouped", "unpointed"}
_NUMERIC = frozenset({*_NUMBERS, "marked", "wordless", "powered", *_LACKS})
# Kinds that need no test of their own once the first has passed.
_IMPLIED = {"integer": {"big", *_LACKS}, "float": {"marked", "powered", "ungrouped"}}
_COUNTS = _NUMERIC - {"wordless"}

_TYPES = {
    "integer": pa.int64(),
    "big": pa.decimal128(38, 0),
    "float": pa.float64(),
    "grouped": pa.float64(),
    "comma": pa.float64(),
    "boolean": pa.bool_(),
    "date": pa.date32(),
}


def possible(options: Options) -> frozenset[str]:
    """The kinds of a column of which nothing has been seen."""
    return _NUMERIC if options.source == "csv" else frozenset(_PATTERNS)


def matching(cells: Any, kind: str) -> Any:
    """Which cells are of `kind`, which may also be a regular expression."""
    return pc.match_substring_regex(cells, f"(?s)^(?:{_PATTERNS.get(kind, kind)})$")


def _all(cells: Any, kind: str) -> bool:
    return all(pc.all(matching(some, kind), min_count=0).as_py() for some in (cells[:8], cells))


def narrowed(kinds: frozenset[str], cells: Any) -> frozenset[str]:
    """Those of `kinds` that all the cells are of."""
    if not kinds or _are_counts(cells):
        return kinds & _COUNTS
    cells = pc.unique(cells)
    kept: set[str] = set()
    for kind in _PATTERNS:
        if kind in kinds and kind not in kept and _all(cells, kind) and _exists(cells, kind):
            kept |= {kind, *_IMPLIED.get(kind, ())}
    return frozenset() if kinds & kept <= _LACKS else kinds & kept


def _are_counts(cells: Any) -> bool:
    """The commonest column, which needs no pattern: a few digits, without a leading zero."""
    if not pc.all(pc.ascii_is_decimal(cells)).as_py():
        return False
    lengths = pc.binary_length(cells)
    padded = pc.max(lengths.filter(pc.starts_with(cells, "0"))).as_py() or 1
    return bool(padded == 1 and pc.max(lengths).as_py() <= 15)


def _exists(cells: Any, kind: str) -> bool:
    """There is no 30 February, and no float above 1.8e308."""
    try:
        if kind in ("date", "timestamp", "instant"):
            converted(cells, kind)
        too_large = r".*[eE]\+?3(09|[12][0-9]) *"
        return kind not in ("float", "powered") or not pc.any(matching(cells, too_large)).as_py()
    except pa.ArrowInvalid:
        return False


def is_headed(cells: Any) -> bool:
    """The first is a word, and all the others are numbers."""
    rest = cells[1:]
    return (
        len(rest) > 1
        and _all(cells[:1], "[^0-9]*")
        and not _all(cells[:1], "marked")
        and _all(rest, "float")
        and not _all(rest, "wordless")
    )


def decide(kinds: Collection[str], options: Options, separator: str) -> str | tuple[str, str]:
    """The column's kind. In doubt: a kind that some cell is not of, and the advice for that one."""
    if "wordless" in kinds:
        return "text"
    if options.decimal == "," and "comma" in kinds and "integer" not in kinds:
        return "big" if "big" in kinds else "comma"
    for kind in ("integer", "big", *_OTHERS):
        if kind in kinds:
            return kind
    marks = "is a number in more than one way. Pass decimal('.') or decimal(',')"
    if "float" in kinds:
        doubt = "comma" in kinds and separator == ";" and options.decimal is None
        return ("integer", marks) if doubt and options.source == "table" else "float"
    if "powered" in kinds and "unpointed" not in kinds:  # R writes 1e3 among 999.5 and 1000.5.
        return "float"
    if "marked" in kinds:
        return "float", "stands among numbers. If it means null, pass nulls([Text])"
    if options.decimal == "." and "grouped" in kinds:
        return "grouped"
    left_as_text = options.source == "csv" and (options.separator or separator != ";")
    if left_as_text or options.decimal or "ungrouped" in kinds:
        return "text"
    if "comma" in kinds and "grouped" not in kinds and separator == ";":
        return "comma"
    return ("float", marks) if "comma" in kinds or "grouped" in kinds else "text"


def decide_all(
    columns: dict[int, frozenset[str]], options: Options, separator: str
) -> dict[int, str | tuple[str, str]]:
    """Beside a column of decimal commas, even `csv` doubts that `12.000` is twelve."""
    if any(decide(kinds, options, separator) == "comma" for kinds in columns.values()):
        options = replace(options, source="table")
    return {n: decide(kinds, options, separator) for n, kinds in columns.items()}


def declared(name: str, options: Options) -> str:
    """The kind that stands for a type of the option `types`."""
    if name == "float" and options.decimal:
        return "comma" if options.decimal == "," else "grouped"
    return name


def converted(cells: Any, kind: str, pattern: str | None = None) -> Any:
    """The values of `cells`, or ArrowInvalid. Dates may be written as strptime's `pattern` says."""
    if kind == "text":
        return cells
    if kind == "integer":
        try:
            return cells.cast(pa.int64())
        except pa.ArrowInvalid:
            pass
    cells = without(pc.utf8_trim(cells, " "), ["", *_NULLS])
    if pattern is not None:
        return _parsed(cells, kind, pattern)
    if kind in ("grouped", "comma"):
        if not _all(
            cells, f"{_PATTERNS[kind]}|[^,.]*|[-+0-9]*[{'.' if kind == 'grouped' else ','}][0-9]*"
        ):
            raise pa.ArrowInvalid
        cells = pc.replace_substring_regex(
            cells, f"{_SPACE}|[{'.' if kind == 'comma' else ','}]", ""
        )
        cells = pc.replace_substring(cells, ",", ".")
    if kind == "time":
        return _moments(pc.utf8_replace_slice(cells, 0, 0, "1970-01-01 "), None).cast("time64[us]")
    if kind in ("timestamp", "instant"):
        zoned = kind == "instant" or pc.any(matching(cells, _OTHERS["instant"])).as_py()
        return _moments(cells, "UTC" if zoned else None)
    return cells.cast(_TYPES[kind])


def without(cells: Any, nulls: Collection[str]) -> Any:
    """The cells, with null in place of each text of `nulls`."""
    return pc.if_else(pc.is_in(cells, buffers.texts(nulls)), pa.nulls(1, cells.type)[0], cells)


def _moments(cells: Any, zone: str | None) -> Any:
    """Nanoseconds reach only from 1677 to 2262, so they are for cells that need them."""
    try:
        return cells.cast(pa.timestamp("us", zone))
    except pa.ArrowInvalid:
        return cells.cast(pa.timestamp("ns", zone))


def _parsed(cells: Any, kind: str, pattern: str) -> Any:
    """Arrow's own strptime takes 30 February for a day in March."""
    parse: Any = {"date": date, "timestamp": datetime, "time": time}[kind]
    coded = cells.dictionary_encode()
    try:
        values = [parse.strptime(text, pattern) for text in coded.dictionary.to_pylist()]
    except ValueError:
        raise pa.ArrowInvalid from None
    return pa.array(values).take(coded.indices)
