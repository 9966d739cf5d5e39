"""The values in files of JSON lines, and in files of one JSON array. Neither needs Arrow."""

import codecs
import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from .files import LONGEST_LINE, TOO_LONG, Unreadable, next_size, opened

_BATCH_BYTES = 1 << 17
_DEEPEST = 256
_GAP = re.compile(r"[ \t\r\n]*")
_decode = msgspec.json.Decoder().decode


def line_values(path: str, start: int = 0, end: int | None = None) -> Iterator[list[Any]]:
    """The values on the lines that begin from byte `start` up to `end`."""
    with opened(path) as stream:
        if start:
            stream.seek(start - 1)
            rest = stream.readline(LONGEST_LINE + 1 if end is None else end - start + 1)
            if not rest.endswith(b"\n"):
                return
        position = stream.tell()
        while (wanted := _BATCH_BYTES if end is None else min(_BATCH_BYTES, end - position)) > 0:
            data = stream.read(wanted)
            if not data:
                return
            if begun := len(data) - data.rfind(b"\n") - 1:
                rest = stream.readline(LONGEST_LINE + 1 - begun)
                if begun + len(rest) - rest.endswith(b"\n") > LONGEST_LINE:
                    line = _line_at(path, position) + data.count(b"\n")
                    raise Unreadable(path, line, f"This line {TOO_LONG}")
                data += rest
            lines = data.split(b"\n" if b"\n" in data else b"\r")
            try:
                values = list(map(_decode, filter(None, lines)))
                if max(map(len, lines)) > 2 * _DEEPEST:
                    list(map(_check_depth, values, filter(None, lines), strict=True))
            except ValueError, RecursionError:
                values = list(_patiently(path, position, lines))
            position += len(data)
            yield values


def _patiently(path: str, position: int, lines: list[bytes]) -> Iterator[Any]:
    """Python's own reader is slower, but knows NaN and Infinity, which its writer writes."""
    for index, line in enumerate(lines):
        try:
            if line.strip():
                text = line.decode()
                yield _checked(json.loads(text), text)
        except (ValueError, RecursionError) as error:
            raise Unreadable(path, _line_at(path, position) + index, _cause(error)) from None


def _checked(value: Any, text: str) -> Any:
    _check_depth(value, text.encode())
    if "\\ud" in text.lower():
        json.dumps(value, ensure_ascii=False).encode()
    return value


def _check_depth(value: Any, written: bytes) -> None:
    if written.count(b"[") + written.count(b"{") <= _DEEPEST:
        return
    level = [value]
    for _ in range(_DEEPEST + 1):
        inner = [v.values() if type(v) is dict else v for v in level if type(v) in (dict, list)]
        if not inner:
            return
        level = list(itertools.chain.from_iterable(inner))
    raise RecursionError


def _cause(error: Exception) -> str:
    match error:
        case UnicodeDecodeError():
            return "This line is not UTF-8 text. Save the file as UTF-8."
        case UnicodeEncodeError():
            return "This line has half of a surrogate pair, which is not text."
        case RecursionError():
            return f"This value is nested more than {_DEEPEST} levels deep, which is the limit."
    return f"This is not one complete JSON value ({getattr(error, 'msg', error)})."


def _line_at(path: str, position: int) -> int:
    """The number of the line that holds byte `position`."""
    with opened(path) as stream:
        number = 1
        while data := stream.read(min(1 << 20, position - stream.tell())):
            number += data.count(b"\n")
        return number


def line_of_value(path: str, index: int) -> int:
    """The number of the line from which `line_values` has that value, counted from 0."""
    with opened(path) as stream:
        filled = (number for number, line in enumerate(stream, 1) if line.strip())
        return next(itertools.islice(filled, index, None), index + 1)


def document_values(path: str) -> Iterator[list[Any]]:
    """The elements of an array, or else values one after another, however they are laid out."""
    decode = json.JSONDecoder().raw_decode
    with opened(path) as stream:
        read = codecs.getincrementaldecoder("utf-8")().decode
        text, line, expected = "", 1, "first"
        while True:
            data = stream.read(next_size(len(text), _BATCH_BYTES))
            text += read(data, final=not data)
            at, values = 0, []
            try:
                while (at := _GAP.match(text, at).end()) < len(text):  # type: ignore[union-attr]
                    if following := _PUNCTUATION.get((expected, text[at])):
                        at, expected = at + 1, following
                        continue
                    if expected not in _AFTER_VALUE:
                        raise json.JSONDecodeError("unexpected text", text, at)
                    value, end = decode(text, at)
                    if data and end + 3 > len(text):  # A number may go on.
                        break
                    values.append(_checked(value, text[at:end]))
                    at, expected = end, _AFTER_VALUE[expected]
                if not data and expected in ("opened", "element", "comma"):
                    raise json.JSONDecodeError("the array is never closed", text, at)
            except (ValueError, RecursionError) as error:
                if not data or not isinstance(error, json.JSONDecodeError):
                    line += text.count("\n", 0, getattr(error, "pos", at))
                    raise Unreadable(path, line, _cause(error)) from None
            text, line = text[at:], line + text.count("\n", 0, at)
            if len(text) > LONGEST_LINE:
                raise Unreadable(path, line, f"This value is malformed, or {TOO_LONG}")
            yield values
            if not data:
                return


# What is expected next, after a mark or a value.
_PUNCTUATION = {
    ("first", "["): "opened",
    ("opened", "]"): "nothing",
    ("comma", "]"): "nothing",
    ("comma", ","): "element",
}
_AFTER_VALUE = {"first": "value", "value": "value", "opened": "comma", "element": "comma"}
