"""CSV files: cut into pieces, surveyed for their types, and parsed by Arrow."""

import itertools
import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from . import buffers, kinds, layout
from .files import LONGEST_LINE, TOO_LONG, Unreadable, can_seek, next_size, opened
from .layout import Layout
from .options import Options
from .pieces import Batch, Piece, Selection

_BATCH_BYTES = 1 << 19


@dataclass(frozen=True)
class Span(Piece):
    """Whole records, from byte `start` or else from the first one."""

    layout: Layout
    options: Options
    wanted: list[int]
    start: int | None = None
    end: int | None = None
    kinds: dict[int, tuple[str, str | None]] = field(default_factory=dict)

    def batches(self) -> Iterator[Batch]:
        """The wanted columns, as values of their kinds."""
        for cells, widths in self.cells():
            columns = [self._values(column, cells[column]) for column in self.wanted]
            yield Batch(columns, widths if self.options.source == "csv" else None)

    def _values(self, column: int, cells: Any) -> Any:
        kind, pattern = self.kinds[column]
        try:
            return kinds.converted(cells, kind, pattern)
        except pa.ArrowInvalid:
            bad = next(text for text in cells.unique() if not _converts(text, kind, pattern))
            self.blame(column, bad.as_py(), f"is not of the column's type, {kind}.")

    def blame(self, column: int, text: str, cause: str) -> NoReturn:
        """Raise Unreadable for the first line that has `text` in that column."""
        rows = layout.data_records(self.layout, self.options)
        found = (n for n, row in rows if len(row) > column and row[column].strip() == text.strip())
        raise Unreadable(self.path, next(found, None), f"{text!r} in column {column + 1} {cause}")

    def cells(self) -> Iterator[tuple[dict[int, Any], list[int] | None]]:
        """The text of the wanted columns, and each row's width if those may differ."""
        options = self.options
        try:
            for data in self._texts():
                columns, widths = self._parse(data) if options.match_arity else self._ragged(data)
                yield {n: self._cleaned(column) for n, column in columns.items()}, widths
        except pa.ArrowInvalid, UnicodeDecodeError:
            for _ in layout.data_records(self.layout, options):
                pass
            raise Unreadable(self.path, None, f"A row {TOO_LONG}") from None

    def _cleaned(self, cells: Any) -> Any:
        options = self.options
        if self.layout.spaced if options.strip is None else options.strip:
            blank, null = kinds.matching(cells, "[ \t]+"), pa.nulls(1, cells.type)[0]
            cells = pc.if_else(blank, null, pc.utf8_trim(cells, " \t"))
        if options.source == "csv":
            cells = cells.fill_null(buffers.texts([""])[0])
        return kinds.without(cells, options.nulls) if options.nulls else cells

    def _texts(self) -> Iterator[bytes]:
        with opened(self.path, self.options.encoding) as stream:
            left = self.end - (self.start or stream.tell()) if self.end else 1 << 62
            if self.start:
                stream.seek(self.start)
            skip, rest = 0 if self.start else self.layout.bytes_above, b""
            while data := stream.read(min(left, next_size(len(rest), _BATCH_BYTES))):
                left -= len(data)
                data, skip = rest + data[skip:], max(0, skip - len(data))
                whole = self._whole_records(data)
                rest = data[whole:]
                if len(rest) > LONGEST_LINE or b"\0" in data:
                    raise pa.ArrowInvalid
                if whole:
                    yield data[:whole]
            if rest:
                if self._whole_records(rest + b"\n") <= len(rest):
                    raise pa.ArrowInvalid
                yield rest + b"\n"

    def _whole_records(self, data: bytes) -> int:
        """The length of the well-formed ones. Arrow would let a stray quote swallow rows."""
        in_lines = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
        if self.options.ignore_quotes or data.find(b'"', 0, in_lines) < 0:
            return in_lines
        end = rf"\x{ord(self.layout.separator):02x}\r\n"
        cell = f'(?:"(?:[^"]|"")*"|[^"{end}][^{end}]*)?'
        pattern = rf"^(?:(?:{cell}{end[:4]})*{cell}[\r\n])+"
        rest = pc.replace_substring_regex(buffers.binary(data), pattern, "")
        return len(data) - int(pc.binary_length(rest)[0].as_py())

    def _parse(self, data: bytes) -> tuple[dict[int, Any], None]:
        separator = self.layout.separator
        names = [str(n) for n in range(len(self.layout.first))]

        def read(columns: list[str]) -> Any:
            return pyarrow.csv.read_csv(
                pa.py_buffer(b"\n" + data),  # A byte order mark would be taken off a cell.
                pyarrow.csv.ReadOptions(
                    use_threads=False, block_size=len(data) + 2, column_names=names
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=separator,
                    quote_char=False if self.options.ignore_quotes else '"',
                    newlines_in_values=True,
                    invalid_row_handler=lambda row: (
                        "error" if row.text.strip(f"{separator} \t") else "skip"
                    ),
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(columns, pa.string()),
                    include_columns=columns,
                    null_values=[""],
                    strings_can_be_null=True,
                    quoted_strings_can_be_null=False,
                ),
            )

        table = read([names[n] for n in dict.fromkeys(self.wanted)])
        if _blank_rows(table) is not None and (blank := _blank_rows(read(names))) is not None:
            table = table.filter(pc.invert(blank))
        return {n: table[names[n]].combine_chunks() for n in self.wanted}, None

    def _ragged(self, data: bytes) -> tuple[dict[int, Any], list[int] | None]:
        """Arrow reads only rows of one width."""
        text = [line.decode() for line in data.splitlines(keepends=True)]
        found = layout.records(self.path, text, 0, self.layout.separator, self.options, False)
        rows = [fields for _, fields in found]
        columns = {
            n: buffers.texts([row[n] or None if n < len(row) else None for row in rows])
            for n in self.wanted
        }
        return columns, list(map(len, rows)) if self.options.columns is None else None

    def survey(self, known: dict[int, frozenset[str]]) -> dict[int, frozenset[str]]:
        """The kinds that are left for each column. One that has none is text, and is not read."""
        found = {n: left for n, left in known.items() if left}
        batches = replace(self, wanted=list(found)).cells() if found else ()
        for number, (cells, _) in enumerate(batches):
            if number == 0 and self.start is None:
                self._refuse_heading(cells)
            found = {n: kinds.narrowed(found[n], cells[n]) for n in found}
        return known | found

    def _refuse_heading(self, cells: dict[int, Any]) -> None:
        """One more row of names or units would make text of every column."""
        advice = "skip_lines(N)" if self.options.header else "header(true)"
        for n, column in cells.items():
            if kinds.is_headed(column):
                cause = f"stands above numbers. If it is a name, pass {advice}"
                self.blame(n, column[0].as_py(), f"{cause}; or else types([{n + 1}=text]).")


def _converts(text: Any, kind: str, pattern: str | None) -> bool:
    try:
        kinds.converted(pa.array([text]), kind, pattern)
    except pa.ArrowInvalid:
        return False
    return True


def _blank_rows(table: Any) -> Any:
    """A mask of the rows of bare separators that spreadsheets leave behind, if there are any."""
    blank = None
    for cells in table.columns:
        spaces = pc.or_(pc.starts_with(cells, " "), pc.starts_with(cells, "\t"))
        if pc.any(spaces).as_py():
            spaces = pc.and_(spaces, pc.match_substring_regex(cells, r"^[ \t]*$"))
        empty = pc.or_kleene(pc.is_null(cells), spaces)
        blank = empty if blank is None else pc.and_(blank, empty)
        if not pc.any(blank).as_py():
            return None
    return blank


def plan(paths: list[str], selection: Selection, size: int) -> list[Piece]:
    """Pieces of about `size` bytes."""
    options = selection.options
    layouts = {path: layout.find(path, options) for path in paths}
    tables = [found for found in layouts.values() if found]
    if not tables:
        return []
    wanted = selection.choose(_names(tables, options))
    spans = [
        Span(path, found, options, wanted or [0], start, end)
        for path in paths
        if (found := layouts[path])
        for start, end in itertools.pairwise([None, *_cuts(found, options, size), None])
    ]
    decided = {n: selection.declared(n) for n in wanted or [0]}
    if open_columns := [n for n, kind in decided.items() if kind is None]:
        first = spans[0].survey(dict.fromkeys(open_columns, kinds.possible(options)))
        with ThreadPoolExecutor(os.process_cpu_count()) as pool:
            surveys = [first, *pool.map(lambda span: span.survey(first), spans[1:])]
        common = {n: frozenset.intersection(*(each[n] for each in surveys)) for n in open_columns}
        for n, kind in kinds.decide_all(common, options, tables[0].separator).items():
            decided[n] = kind if isinstance(kind, str) else _doubt(spans, n, *kind), None
    return [replace(span, kinds=decided) for span in spans]  # type: ignore[arg-type]


def _doubt(spans: list[Span], column: int, kind: str, advice: str) -> NoReturn:
    for span in spans:
        for cells, _ in span.cells():
            if odd := cells[column].filter(pc.invert(kinds.matching(cells[column], kind))):
                span.blame(column, odd[0].as_py(), f"{advice}; or types([{column + 1}=text]).")
    raise Unreadable(spans[0].path, None, "This file changed while it was being read.")


def _names(tables: list[Layout], options: Options) -> list[str]:
    """Headers may differ in spelling, but a name that has moved would mix two columns."""
    first = tables[0].first
    known = [" ".join(name.lower().split()) for name in first]
    for other in tables[1:]:
        if len(other.first) != len(first) and options.match_arity:
            raise layout.other_width(other.path, other.first_line, len(other.first), len(first))
        for n, name in enumerate(" ".join(name.lower().split()) for name in other.first):
            differs = options.header and n < len(known) and name != known[n]
            if differs and (options.source == "table" or (name and name in known)):
                raise Unreadable(
                    other.path,
                    other.first_line,
                    f"Column {n + 1} is {other.first[n]!r} here, but {first[n]!r} in the first"
                    " file.\nRead these files as separate sources.",
                )
    width = len(first)
    if not options.match_arity:
        rows = (row for table in tables for _, row in layout.data_records(table, options))
        width = max(itertools.chain([width], map(len, rows)))
    names = [name.strip() for name in first] if options.header else []
    return names + [f"column{n + 1}" for n in range(len(names), width)]


def _cuts(table: Layout, options: Options, size: int) -> Iterator[int]:
    """Line ends that are certainly outside quotes, found without parsing.

    A quoted field is opened by a run of an odd number of quotes at the start of a field, and holds
    only even runs. So no field is open if the last odd run is anywhere else.
    """
    if os.path.getsize(table.path) <= size or not can_seek(table.path, options.encoding):
        return
    odd_run = re.compile(rb'(?<!")"(?:"")*+(?!")(.?)', re.DOTALL)
    starts_of_field = b"", b"\r", b"\n", table.separator.encode()
    with opened(table.path) as stream:
        earliest, outside, top = size, True, stream.tell() + table.bytes_above
        while True:
            start = stream.tell()
            block = stream.read(0xFFFF) + stream.readline(LONGEST_LINE)
            if block and outside and start >= max(earliest, top):
                yield start
                earliest = start + size
            if not block.endswith(b"\n"):
                return
            if b'"' in block and not options.ignore_quotes and (run := odd_run.search(block[::-1])):
                outside = run[1] not in starts_of_field
