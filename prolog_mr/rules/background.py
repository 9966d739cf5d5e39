"""The user's own predicates, whose answers become further columns and tables."""

import os
import tempfile
import weakref
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prolog_mr import ilp, values
from prolog_mr.rules import data, export, prolog
from prolog_mr.rules.data import MAIN, Tables
from prolog_mr.rules.schema import Link, Place
from prolog_mr.tables import frames

_EXAMPLE = "'no example'"  # A problem needs one.
_NUMBER = "#row"  # The column that links a row to the answers about it.


class Mode(NamedTuple):
    """A `modeb` declaration. Each argument has a sign (`+`, `-` or `#`) and a type."""

    name: str
    first_only: bool
    signs: list[str]
    types: list[str]

    @property
    def table(self) -> str:
        """The table whose rows it is called on."""
        return self.types[self.signs.index("+")]

    @property
    def columns(self) -> list[str]:
        """A name for each argument."""
        types = self.types
        return [f"{t}{n + 1}" if types.count(t) > 1 else t for n, t in enumerate(types)]


class Background:
    """A file of Prolog rules and modes, which see each table as in an exported program."""

    def __init__(self, file: str | os.PathLike[str], schemas: dict[str, Any]) -> None:
        self._text = Path(file).read_text(encoding="utf-8")
        self._schemas = schemas
        with tempfile.TemporaryDirectory(prefix="prolog_mr-rules-") as folder:
            program = [f":- modeh(1, {_EXAMPLE}).\n", export.accessors(schemas), export.CELL]
            for name in schemas.keys() - {MAIN}:
                program.append(f":- dynamic({prolog.text(name)}/{len(schemas[name])}).\n")
            program.append(f":- consult({prolog.text(os.path.abspath(file))}).\n")
            Path(folder, "tables.b").write_text("".join(program), encoding="utf-8")
            Path(folder, "tables.f").write_text(f"{_EXAMPLE}.\n")
            self._problem = ilp.Problem(Path(folder, "tables"))
        weakref.finalize(self, self._problem.close).atexit = False
        self._modes = [self._mode(*found) for found in prolog.call("modes", self._problem.handle)]
        if not (names := [mode.name for mode in self._modes]):
            raise ValueError(f"{file} has no mode, such as :- modeb(1, heavy(+{MAIN})).")
        if len(set(names)) < len(names):
            raise ValueError(f"{file} has more than one mode of {max(names, key=names.count)!r}")

    def extended(self, tables: Tables) -> Tables:
        """`tables`, with the answers of each mode."""
        blocks = [(name, frames.blocks(table)) for name, table in tables.items()]
        answers = prolog.call("answers", self._problem.handle, values.Wrapped("plain", blocks))
        tables = dict(tables)
        for table in {place.table for link in self.links for place in link} & tables.keys():
            numbers = pa.array(np.arange(tables[table].num_rows))
            tables[table] = tables[table].append_column(_NUMBER, numbers)
        for mode, found in zip(self._modes, answers, strict=True):
            cells = [frames.to_array(mode.name, column) for column in found]
            answered = data.plain(pa.table(cells, names=mode.columns), mode.name)
            if self._is_table(mode):
                tables[mode.name] = answered
            else:
                column = _column(mode, answered, tables[mode.table].num_rows)
                tables[mode.table] = tables[mode.table].append_column(mode.name, column)
        return tables

    @property
    def links(self) -> list[Link]:
        """From a row to the answers about it, and from those to the rows that they name."""
        links = []
        for mode in filter(self._is_table, self._modes):
            for sign, kind, column in zip(mode.signs, mode.types, mode.columns, strict=True):
                if kind in self._schemas:
                    row, answer = Place(kind, _NUMBER), Place(mode.name, column)
                    links.append((row, answer) if sign == "+" else (answer, row))
        return links

    @property
    def categories(self) -> set[Place]:
        """The columns that come from a `#` argument."""
        return {
            Place(mode.name, column) if self._is_table(mode) else Place(mode.table, mode.name)
            for mode in self._modes
            for sign, column in zip(mode.signs, mode.columns, strict=True)
            if sign == "#"
        }

    def program(self) -> str:
        """For an exported program: the file itself, and the predicates for its columns."""
        parts = [
            ":- op(500, fy, #), op(500, fy, *).\nmodeb(_, _).\ndetermination(_, _).\n",
            self._text + "\n",
            *(f"{prolog.text(f'{table}.{_NUMBER}')}(Row, Row).\n" for table in self._schemas),
        ]
        for mode in self._modes:
            arguments = ", ".join("Row" if sign == "+" else "Value" for sign in mode.signs)
            goal = f"{prolog.text(mode.name)}({arguments})"
            head = f"{prolog.text(f'{mode.table}.{mode.name}')}(Row, Value)"
            if self._is_table(mode):
                parts += (export.accessor(mode.name, mode.columns, c) for c in mode.columns)
            elif len(mode.signs) == 1:
                parts.append(f"{head} :- {goal} -> Value = @(true) ; Value = @(false).\n")
            else:
                parts.append(f"{head} :- once({goal}).\n")
        return "".join(parts)

    def _is_table(self, mode: Mode) -> bool:
        names_rows = sum(kind in self._schemas for kind in mode.types) > 1
        return names_rows or len(mode.types) > (2 if mode.first_only else 1)

    def _mode(self, name: str, recall: Any, signs: list[str], types: list[str]) -> Mode:
        mode = Mode(name, recall == 1, signs, types)
        outputs = [kind for sign, kind in zip(signs, types, strict=True) if sign != "+"]
        if signs.count("+") != 1 or mode.table not in self._schemas or MAIN in outputs:
            raise ValueError(
                f"The mode of {name!r} must have one input, whose type is among "
                f"{[*self._schemas]}, and no output of type {MAIN}"
            )
        if name in (self._schemas if self._is_table(mode) else self._schemas[mode.table].names):
            raise ValueError(f"The mode of {name!r} has the name of a table or of a column")
        return mode


def _column(mode: Mode, answered: Any, rows: int) -> Any:
    given = mode.signs.index("+")
    places = pc.index_in(pa.array(np.arange(rows)), answered.column(given).cast(pa.int64()))
    return places.is_valid() if len(mode.signs) == 1 else answered.column(1 - given).take(places)
