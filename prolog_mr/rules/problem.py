"""One class against the others, as a problem for the learner.

Each condition is a predicate on the row that it tests. Following a link tells nothing by itself,
and a search would not pursue it. So a condition also has a predicate on each earlier row of its
path, which follows the links and makes the test in one literal.
"""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from prolog_mr.output import replace_file
from prolog_mr.rules import prolog
from prolog_mr.rules.clauses import Clause
from prolog_mr.rules.conditions import Body, Condition, column_name, wording
from prolog_mr.rules.data import MAIN
from prolog_mr.rules.rows import Mask, Rows
from prolog_mr.rules.schema import Path, Step
lazy from prolog_mr import ilp

_RECALL = 2


class _Literal(NamedTuple):
    """A condition, from the row that `start` steps of its path lead to."""

    condition: Condition
    start: int

    @property
    def ends(self) -> list[int]:
        """The lengths of the paths to the rows that it picks among many."""
        return [
            n + 1 for n, step in enumerate(self.condition.path) if step.many and n >= self.start
        ]


class SearchProblem:
    """The rows that `wanted` marks are the positive examples, and the others the negative ones."""

    def __init__(self, rows: Rows, wanted: Mask, conditions: list[Condition]) -> None:
        self._rows, self._wanted = rows, wanted
        self._literals: dict[str, _Literal] = {}
        self._columns: defaultdict[Path, dict[str | Step, str]] = defaultdict(dict)
        for condition in conditions:
            for start in 0, *_Literal(condition, 0).ends:
                rest = replace(condition, path=condition.path[start:], picks=())
                name = f"{_name(condition.path[:start])}: {wording((rest,))}"
                self._literals[name] = _Literal(condition, start)

    def write(self, stem: str | os.PathLike[str], settings: Mapping[str, Any]) -> None:
        """Write `stem.b`, `stem.f` and `stem.n`."""
        layers = 1 + max((len(literal.ends) for literal in self._literals.values()), default=0)
        lines = [f":- modeh(1, target(+{MAIN})).\n"]
        for name, value in {**settings, "i": layers}.items():
            lines.append(f":- set({name}, {_setting(value)}).\n")
        for name, literal in self._literals.items():
            lines += self._definition(prolog.text(name), literal)
        for path, columns in self._columns.items():
            lines += self._facts(path, columns)
        replace_file(f"{os.fspath(stem)}.b", "".join(lines))
        for suffix, chosen in (".f", self._wanted), (".n", ~self._wanted):
            examples = (f"target({number}).\n" for number in self._rows.positions[chosen])
            replace_file(os.fspath(stem) + suffix, "".join(examples))

    def search(self, seeds: int, settings: Mapping[str, Any]) -> list[Body]:
        """The best clauses above the first positive examples."""
        with tempfile.TemporaryDirectory(prefix="prolog_mr-rules-") as folder:
            self.write(stem := os.path.join(folder, "problem"), settings)
            with ilp.Problem(stem) as problem:
                theory = problem.learn(strategy="max", seeds=seeds)
        return [self._body(found) for found in prolog.call("bodies", theory.clauses) if found]

    def _body(self, literals: list[tuple[str, list[int]]]) -> Body:
        """Literals have the numbers of their variables, and the head has the number 0."""
        picks: dict[int, tuple[int, ...]] = {0: ()}
        body = []
        for name, (given, *found) in literals:
            literal = self._literals[name]
            own = [*picks[given], *[0] * (len(literal.condition.path) - literal.start)]
            for end, variable in zip(literal.ends, found, strict=True):
                own[end - 1] = variable
                picks[variable] = tuple(own[:end])
            body.append(replace(literal.condition, picks=tuple(own)))
        return tuple(body)

    def _definition(self, name: str, literal: _Literal) -> Iterator[str]:
        path, start = literal.condition.path, literal.start
        types = [prolog.text(_name(path[:end])) for end in (start, *literal.ends)]
        yield f"\n:- modeb({_RECALL}, {name}(+{', -'.join(types)})).\n"
        yield f":- determination(target/1, {name}/{len(types)}).\n"
        clause = Clause(self._predicate)
        clause.add((replace(literal.condition, path=path[start:], picks=()),), path[:start])
        yield clause.text(f"{name}({', '.join(['Row', *clause.picked])})")

    def _predicate(self, path: Path, column: str | Step) -> str:
        if column not in (columns := self._columns[path]):
            columns[column] = prolog.text(f"{_name(path)}.{column_name(column)}")
        return columns[column]

    def _facts(self, path: Path, columns: dict[str | Step, str]) -> Iterator[str]:
        rows, name = self._rows.at(path), prolog.text(f"{_name(path)} values")
        yield f"\n:- dynamic({name}/{len(columns) + 1}).\n" * (not rows)
        for column, predicate in columns.items():
            places = ", ".join("Value" if other == column else "_" for other in columns)
            present = ", Value \\== @(none)" * bool(rows.array(column).null_count)
            yield f"{predicate}(Row, Value) :- {name}(Row, {places}){present}.\n"
        cells = [prolog.texts(self._values(path, column)) for column in columns]
        for record in zip(map(str, rows.positions), *cells, strict=True):
            yield f"{name}({', '.join(record)}).\n"

    def _values(self, path: Path, column: str | Step) -> Any:
        rows = self._rows.at(path)
        array = rows.array(column)
        if array.type == "double":  # A key must unify with the integer that it is linked to.
            whole = np.asarray(array.drop_null())
            if np.all((whole == np.floor(whole)) & (np.abs(whole) < 2**53)):
                return array.cast("int64")
        return array


def _name(path: Path) -> str:
    return "/".join([MAIN, *(step.name for step in path)])


def _setting(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool | np.bool) else prolog.text(value)
