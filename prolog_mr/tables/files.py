"""The bytes of a table's files, and what is said of one that cannot be read."""

import codecs
import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

LONGEST_LINE = 1 << 26
"""In bytes, as in files/text.pl. It also bounds a CSV row, and an element of a JSON array."""
TOO_LONG = "is longer than the limit of 64 MB."

_FOREIGN = {
    b"PAR1": "This is a Parquet file. Read it with table(Files).",
    b"PK\x03\x04": "This is a spreadsheet or a zip archive. Save the sheet as CSV, or unpack it.",
    b"\xd0\xcf\x11\xe0": "This is a spreadsheet. Save the sheet as CSV.",
    b"ARROW1": "This is an Arrow file. Save it as Parquet.",
    b"\x28\xb5\x2f\xfd": "This file is compressed with zstd. Unpack it, or use gzip.",
    b"\xfd7zXZ": "This file is compressed with xz. Unpack it, or use gzip.",
}
_GZIP = b"\x1f\x8b"
_UTF_16 = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE


class Unreadable(Exception):
    """A file, or a `line` of it, that is malformed or in doubt."""

    def __init__(self, path: str, line: int | None, cause: str) -> None:
        super().__init__(path, line, cause)
        self.path, self.line, self.cause = path, line, cause


class Misuse(ValueError):
    """An option or a value that does not fit the table."""


def next_size(held: int, least: int) -> int:
    """How much to read when `held` bytes make no whole record yet: at most just past the limit."""
    return min(max(least, 15 * held), LONGEST_LINE + 1 - held)


def signature(path: str) -> bytes:
    """The first bytes of a file, which tell its format."""
    with open(path, "rb") as file:
        return file.read(8)


def can_seek(path: str, encoding: str | None) -> bool:
    """The file holds its UTF-8 text as it is, so that reading can begin anywhere."""
    return encoding is None and not signature(path).startswith((_GZIP, *_UTF_16))


@contextmanager
def opened(path: str, encoding: str | None = None) -> Iterator[Any]:
    """A stream of the file's text in UTF-8, past any byte order mark."""
    try:
        with (gzip.open if signature(path).startswith(_GZIP) else open)(path, "rb") as stream:
            head = stream.read(8)
            for mark, advice in _FOREIGN.items():
                if head.startswith(mark) and (mark != b"PAR1" or not head[4:5].isalnum()):
                    raise Unreadable(path, None, advice)
            stream.seek(3 if head.startswith(codecs.BOM_UTF8) else 0)
            encoding = "utf-16" if head.startswith(_UTF_16) else encoding
            yield stream if encoding is None else codecs.EncodedFile(stream, "utf-8", encoding)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise Unreadable(path, None, f"This gzip file is damaged: {error}.") from None
    except UnicodeDecodeError:
        raise Unreadable(path, None, f"This file is not {encoding or 'UTF-8'} text.") from None
