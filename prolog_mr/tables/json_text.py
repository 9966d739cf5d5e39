"""The values in files of JSON lines, and in files of one JSON array. Neither needs Arrow."""

import codecs
import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from .files import Unreadable, opened

_BATCH_BYTES = 1 << 17
_LONGEST = 1 << 26
_GAP = re.compile(r"[ \t\r\n]*")
_decode = msgspec.json.Decoder().decode


def line_values(path: str, start: int = 0, end: int | None = None) -> Iterator[list[Any]]:
    """The values on the lines that begin from byte `start` up to `end`."""
    with opened(path) as stream:
        if start:
            stream.seek(start - 1)
            stream.readline()
        position = stream.tell()
        while (wanted := _BATCH_BYTES if end is None else min(_BATCH_BYTES, end - position)) > 0:
            data = stream.read(wanted)
            if not data:
                return
            data += b"" if data.endswith(b"\n") else stream.readline(_LONGEST)
            if len(data) > _LONGEST:
                raise Unreadable(path, None, "A line is longer than the limit of 64 MB.")
            lines = data.split(b"\n") if b"\n" in data else data.split(b"\r")
            try:
                values = list(map(_decode, filter(None, lines)))
            except ValueError, RecursionError:
                values = list(_patiently(path, position, lines))
            position += len(data)
            yield values


def _patiently(path: str, position: int, lines: list[bytes]) -> Iterator[Any]:
    """Python's own reader is slower, but knows NaN and Infinity, which its writer writes."""
    for index, line in enumerate(lines):
        try:
            if line.strip():
                yield _checked(json.loads(line.decode()))
        except (ValueError, RecursionError) as error:
            raise Unreadable(path, _line_at(path, position) + index, _cause(error)) from None


def _checked(value: Any) -> Any:
    json.dumps(value, ensure_ascii=False).encode()
    return value


def _cause(error: Exception) -> str:
    match error:
        case UnicodeDecodeError():
            return "This line is not UTF-8 text. Save the file as UTF-8."
        case UnicodeEncodeError():
            return "This line has half of a surrogate pair, which is not text."
        case RecursionError():
            return "This value is nested too deeply."
    return f"This is not one complete JSON value ({getattr(error, 'msg', error)})."


def _line_at(path: str, position: int) -> int:
    with opened(path) as stream:
        ends = itertools.accumulate(map(len, stream), initial=stream.tell() if position else 0)
        return max(1, sum(1 for _ in itertools.takewhile(lambda end: end <= position, ends)))


def document_values(path: str) -> Iterator[list[Any]]:
    """The elements of an array, or else values one after another, however they are laid out."""
    decode = json.JSONDecoder().raw_decode
    with opened(path) as stream:
        read = codecs.getincrementaldecoder("utf-8")().decode
        text, line, expected = "", 1, "first"
        while True:
            data = stream.read(max(_BATCH_BYTES, len(text)))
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
                    values.append(_checked(value) if "\\ud" in text[at:end].lower() else value)
                    at, expected = end, _AFTER_VALUE[expected]
                if not data and expected in ("opened", "element", "comma"):
                    raise json.JSONDecodeError("the array is never closed", text, at)
            except (ValueError, RecursionError) as error:
                if not data or len(text) > _LONGEST or not isinstance(error, json.JSONDecodeError):
                    line += text.count("\n", 0, getattr(error, "pos", at))
                    raise Unreadable(path, line, _cause(error)) from None
            text, line = text[at:], line + text.count("\n", 0, at)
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
