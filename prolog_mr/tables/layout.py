"""Where a CSV file's table begins, and what separates its fields, from its first lines.

Python's csv module reads those lines. It also finds the line of a fault that Arrow has met.
"""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NoReturn

from .files import LONGEST_LINE, TOO_LONG, Unreadable, next_size, opened
from .options import Options

_SEPARATORS = ",;\t|"
_NUMBER = re.compile(r" *[-+]?[0-9]+([.,][0-9]+)? *")
_QUOTES = "\nDouble each quote in a field, or pass ignore_quotes(true) if quotes are plain text."

type Record = tuple[int, list[str]]
"""The line on which it starts, and its fields."""


@dataclass(frozen=True)
class Layout:
    """How the table of one CSV file is written."""

    path: str
    separator: str
    first: list[str]
    """The fields of the first row, which may be the header."""
    first_line: int
    lines_above: int
    """The lines before the rows of data."""
    bytes_above: int
    spaced: bool


def lines(path: str, options: Options) -> Iterator[str]:
    """The lines of a file, with their ends. Bytes that are not UTF-8 become surrogates."""
    with opened(path, options.encoding) as stream:
        rest, count = b"", 0
        while data := stream.read(next_size(len(rest), 1 << 16)):
            *whole, rest = (rest + data).splitlines(keepends=True)
            yield from (line.decode(errors="surrogateescape") for line in whole)
            count += len(whole)
            if len(rest) > LONGEST_LINE:
                raise Unreadable(path, count + 1, f"This line {TOO_LONG}")
        if rest:
            yield rest.decode(errors="surrogateescape")


def records(
    path: str, text: Iterable[str], above: int, separator: str, options: Options, strict: bool
) -> Iterator[Record]:
    """The records after `above` lines of `text`, but for those of nothing except separators."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    number, line = above, ""

    def checked() -> Iterator[str]:
        nonlocal number, line
        for line in itertools.islice(text, above, None):
            number += 1
            if strict and "\0" in line:
                raise Unreadable(path, number, "This line holds a NUL byte, so it is not text.")
            if strict and not line.isascii() and re.search("[\udc80-\udcff]", line):
                advice = "Pass its encoding, such as encoding(cp1252), or save it as UTF-8."
                raise Unreadable(path, number, f"This line is not UTF-8 text. {advice}")
            yield line

    quoting: Any = csv.QUOTE_NONE if options.ignore_quotes else csv.QUOTE_MINIMAL
    start = above + 1
    try:
        for fields in csv.reader(checked(), delimiter=separator, quoting=quoting, strict=strict):
            if line.strip(f"{separator} \t\r\n"):
                yield start, fields
            start = number + 1
    except csv.Error as error:
        if "expected after" in str(error):
            cause = "Text follows the closing quote of a field in this row."
        else:
            cause = f"A quoted field in this row is never closed, or {TOO_LONG}"
        raise Unreadable(path, start, cause + _QUOTES) from None


def data_records(layout: Layout, options: Options) -> Iterator[Record]:
    """Each row of data, slowly. The first malformed one raises Unreadable."""
    text = lines(layout.path, options)
    width = len(layout.first)
    for line, fields in records(
        layout.path, text, layout.lines_above, layout.separator, options, strict=True
    ):
        if len(fields) != width and options.match_arity:
            raise other_width(layout.path, line, len(fields), width)
        yield line, fields


def other_width(path: str, line: int, width: int, expected: int) -> Unreadable:
    """The error for a row that is not as wide as the first."""
    return Unreadable(
        path,
        line,
        f"This row has {width} field(s), but the first has {expected}.\nPass match_arity(false) to"
        " accept rows of any width, skip_lines(N) to leave out a title, or separator(Char) if"
        " fields are separated otherwise.",
    )


def find(path: str, options: Options) -> Layout | None:
    """None for a file without rows."""
    above = options.skip_lines or 0
    head = list(itertools.islice(lines(path, options), above + 200))
    usual = "\t" if re.search(r"\.tsv(\.gz)?$", path, re.IGNORECASE) else ","
    stated = options.separator
    if len(head) > above and (declared := re.fullmatch("sep=([\t -~])\r?\n?", head[above])):
        stated, above = stated or declared[1], above + 1

    def table(separator: str) -> list[Record]:
        found = list(records(path, head, above, separator, options, strict=False))
        return _below_title(found[:-1] if len(found) > 1 and len(head) >= 200 else found, options)

    tables = {each: table(each) for each in dict.fromkeys((stated or usual) + _SEPARATORS)}
    separator = _separator(path, tables, stated or usual, stated is not None, options)
    if rows := tables[separator]:
        above = rows[0][0] - 1
    whole = records(path, lines(path, options), above, separator, options, strict=True)
    if (record := next(whole, None)) is None:
        return None
    line, first = record
    if _may_have_title(options) and len(rows) > 1 and len(first) > 1 and _is_title(first):
        advice = "Pass skip_lines(N) with the number of lines above the header, or 0 if this is it."
        raise Unreadable(path, line, f"This row looks like a title, not a header.\n{advice}")
    above = line - 1
    if options.header:
        above += 1 + sum(len(re.findall("\r\n|\r|\n", field)) for field in first)
    skipped = "".join(itertools.islice(lines(path, options), above))
    size = len(skipped.encode(errors="surrogateescape"))
    spaced = len(first) > 1 and all(field.startswith(" ") for field in first[1:])
    return Layout(path, separator, first, line, above, size, spaced)


def _separator(
    path: str, tables: dict[str, list[Record]], usual: str, stated: bool, options: Options
) -> str:
    """`usual`, unless it makes no table and just one other does."""
    if stated and not options.match_arity:
        return usual
    rows = tables[usual]
    rivals = [each for each, table in tables.items() if each != usual and _is_table(table)]
    if stated:
        if rivals and not (rows and len(rows[0][1]) > 1):
            _doubt(path, rivals[0], tables)
        return usual
    if _is_table(rows):
        # Commas also make a table of `1;2,5`, and of `1;2,5` below a title, the true header.
        higher = [each for each in rivals if tables[each][0][0] < rows[0][0]]
        rivals = [r for r in rivals if r in higher or _has_only_decimal_commas(usual, r, tables)]
        if rivals and rivals[0] not in higher:
            _doubt(path, rivals[0], tables)
    elif not rivals and rows and len(rows[0][1]) == 1 and options.header:
        rivals = [  # A row of another width must not make one column of the whole file.
            each
            for each, table in tables.items()
            if table and len(table[0][1]) > 1 and sum(len(row) > 1 for _, row in table) > 1
        ]
    if len(rivals) > 1:
        _doubt(path, rivals[0], tables)
    return rivals[0] if rivals else usual


def _doubt(path: str, rival: str, tables: dict[str, list[Record]]) -> NoReturn:
    raise Unreadable(
        path,
        tables[rival][0][0],
        f"Fields seem to be separated by {rival!r}. Pass separator({rival!r}).\nTo read the file"
        " with another one all the same, pass that and match_arity(false).",
    )


def _has_only_decimal_commas(usual: str, other: str, tables: dict[str, list[Record]]) -> bool:
    fields = (field for _, row in tables[other] for field in row if "," in field)
    return usual == "," and all(re.fullmatch(r"[-+0-9.%\s]*[0-9],[0-9%\s]+", f) for f in fields)


def _is_table(rows: list[Record]) -> bool:
    return len(widths := {len(fields) for _, fields in rows}) == 1 and widths != {1}


def _may_have_title(options: Options) -> bool:
    return options.header and options.match_arity and options.skip_lines is None


def _is_title(fields: list[str]) -> bool:
    return bool(fields[0].strip()) and not "".join(fields[1:]).strip()


def _below_title(rows: list[Record], options: Options) -> list[Record]:
    """A title that is padded with separators might be a header, unless names and numbers follow."""
    table = list(itertools.dropwhile(lambda row: _is_title(row[1]), rows))
    if not _may_have_title(options) or len(table) < 2 or not _is_table(table):
        return rows
    names = table[0][1]
    numbers = any(_NUMBER.fullmatch(field) for _, fields in table[1:] for field in fields)
    certain = len(rows[0][1]) == 1 or (numbers and all(map(str.strip, names)))
    return table if certain and not any(map(_NUMBER.fullmatch, names)) else rows
