"""A fitted list of rules, with all that it needs to classify new rows."""

import html
import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa

from prolog_mr.output import aligned
from prolog_mr.rules import data, schema
from prolog_mr.rules.conditions import Body, Rule
from prolog_mr.rules.data import MAIN, Tables
from prolog_mr.rules.pruning import class_counts
from prolog_mr.rules.rows import Integers, Mask, Rows
from prolog_mr.rules.schema import Place, Step
from prolog_mr.rules.settings import Settings
lazy from prolog_mr.rules import export
lazy from prolog_mr.rules.background import Background
lazy from prolog_mr.rules.covering import Covering
lazy from prolog_mr.rules.problem import SearchProblem
lazy from prolog_mr.rules.screening import screen

type Sources = Mapping[str, Any] | None

_UNLIKELY = 0.001


class Rules(tuple[Rule, ...]):
    """Rules in the order in which they are tried. They print as a table."""

    def __repr__(self) -> str:
        return "\n".join(aligned(self._cells()))

    def _repr_html_(self) -> str:
        lines = []
        for number, line in enumerate(self._cells()):
            tag = "td" if number else "th"
            *figures, text = map(html.escape, line)
            cells = "".join(f"<{tag}>{cell}</{tag}>" for cell in figures)
            lines.append(f'<tr>{cells}<{tag} style="text-align: left">{text}</{tag}></tr>')
        return f"<table>{''.join(lines)}</table>"

    def _cells(self) -> list[tuple[str, str, str, str, str]]:
        return [("rule", "class", "support", "precision", "conditions")] + [
            (str(number), str(rule.label), str(rule.support), f"{rule.precision:.1%}", rule.text)
            for number, rule in enumerate(self, 1)
        ]


@dataclass(frozen=True)
class Model:
    """The last of the `rules` has no conditions. `training` has the tables as they were in fit."""

    rules: Rules
    classes: Any
    target: str | None
    ignored: set[str | None]
    schemas: dict[str, Any]
    """The Arrow schema that each table must have."""
    background: Background | None
    training: Covering

    @classmethod
    def fit(
        cls,
        main: Any,
        labels: Any,
        *,
        tables: Sources = None,
        links: Iterable[Any] | None = None,
        background: str | os.PathLike[str] | None = None,
        target: str | None = None,
        ignored: Iterable[str] = (),
        settings: Mapping[str, Any] = frozendict(),
    ) -> Self:
        """Learn rules that give each row of `main` its label.

        `target` is what those are called. It and the `ignored` columns may be in later rows too.
        """
        checked = Settings.given(**settings)
        raw = {name: data.read(source, name) for name, source in _named(main, tables).items()}
        raw[MAIN] = raw[MAIN].drop_columns(list(unused := dict.fromkeys(ignored)))
        classes, numbers = _classes(labels, raw[MAIN].num_rows, target)
        plain = {name: data.plain(table, name) for name, table in raw.items()}
        schemas = {name: table.schema for name, table in plain.items()}
        ways = schema.parse_links(links or (), plain)
        categories = {
            Place(name, field.name)
            for name, table in raw.items()
            for field in table.schema
            if pa.types.is_dictionary(field.type)
        }
        own = None if background is None else Background(background, schemas)
        if own:
            plain = own.extended(plain)
            ways += own.links
            categories |= own.categories
        elif unlinked := [name for name in plain if name not in schema.linked(ways)]:
            raise ValueError(f"No chain of links leads from X to the table {unlinked[0]!r}")
        described = schema.describe(plain, ways, categories, checked.depth)
        training = Covering(plain, described, numbers, checked)
        rules = _counted(training.bodies(), training, classes)
        return cls(rules, classes, target, {target, *unused}, schemas, own, training)

    def conformed(self, source: Any, name: str) -> data.Table:
        """New rows for one of the tables, checked against those of fit."""
        if name not in self.schemas:
            raise ValueError(f"There was no table {name!r} in fit, only {[*self.schemas][1:]}")
        return data.conformed(
            source, name, self.schemas[name], self.ignored if name == MAIN else ()
        )

    def matches(self, main: Any, tables: Sources = None) -> Mask:
        """For each row and each rule, whether the row meets the rule's conditions."""
        given = {name: self.conformed(rows, name) for name, rows in _named(main, tables).items()}
        whole = {
            name: given.get(name, self.training.tables[name].select(columns.names))
            for name, columns in self.schemas.items()
        }
        rows = Rows.whole(self.background.extended(whole) if self.background else whole)
        self._warn_of_strangers(rows)
        return np.column_stack([rows.holds(rule.conditions) for rule in self.rules])

    def _warn_of_strangers(self, rows: Rows) -> None:
        """New rows with the related tables of other rows would quietly meet no condition there."""
        tests = [test for rule in self.rules for test in rule.conditions]
        for step in {(*test.path, test.column)[0] for test in tests}:
            if (
                isinstance(step, Step)
                and (1 - step.matched) ** len(rows) < _UNLIKELY
                and not len(rows.follow(step).rows)
            ):
                (_, key), (table, _) = step.source, step.target
                warnings.warn(
                    f"No key in column {key!r} of X is in table {table!r}. New rows need their "
                    f"own related rows: pass tables={{{table!r}: ...}}, or --table.",
                    skip_file_prefixes=(os.path.dirname(__file__),),
                )

    def decide(self, main: Any, tables: Sources = None) -> Integers:
        """For each row, the index of the first rule that it meets."""
        return self.matches(main, tables).argmax(axis=1)

    def to_prolog(self) -> str:
        """The rules as a Prolog program."""
        return export.program(
            self.rules, self.schemas, self.background.program() if self.background else ""
        )

    def write_problem(self, stem: str | os.PathLike[str], label: Any = None) -> None:
        """Write Aleph's files, in which the training rows of the class `label` are positive."""
        known = self.classes.tolist()
        if label is not None and label not in known:
            raise ValueError(f"There is no class {label!r}, only {known}")
        training = self.training
        wanted = training.labels == (len(known) - 1 if label is None else known.index(label))
        rows = Rows.whole(training.tables)
        used = [replace(test, picks=()) for rule in self.rules for test in rule.conditions]
        problem = SearchProblem(rows, wanted, used + screen(rows, wanted, training.schema))
        problem.write(stem, training.learner_settings(len(rows)))


def split_target(main: Any, target: str) -> tuple[Any, Any]:
    """The table without one of its columns, and the labels in that column."""
    table = data.read(main, MAIN)
    if target not in table.column_names:
        raise ValueError(f"X has no column {target!r}. Its columns are {table.column_names}.")
    labels = data.plain(table.select([target]), MAIN).column(0)
    return table.drop_columns(target), labels.to_numpy()


def _named(main: Any, tables: Sources) -> Tables:
    if not isinstance(tables, Mapping | None):
        raise TypeError(f"tables maps names to frames or files, and is no {type(tables).__name__}")
    for name in tables or ():
        if not isinstance(name, str) or name == MAIN:
            raise ValueError(f"A table's name is any text but {MAIN!r}, and cannot be {name!r}")
    return {MAIN: main, **(tables or {})}


def _classes(labels: Any, rows: int, target: str | None) -> tuple[Any, Integers]:
    name = "y" if target is None else f"The target {target!r}"
    if len(labels) != rows:
        raise ValueError(f"X has {rows} rows, but there are {len(labels)} labels")
    try:
        missing = pa.array(labels, from_pandas=True).null_count
    except pa.ArrowException as error:
        raise ValueError(f"{name} has labels of more than one type: {error}") from None
    if missing:
        raise ValueError(f"{name} is missing or NaN in {missing} rows")
    classes, numbers = np.unique(labels, return_inverse=True)
    if classes.dtype.kind == "f" and not all(map(float.is_integer, classes.tolist())):
        raise ValueError(f"{name} is continuous, and rules predict classes")
    if len(classes) < 2:
        held = f"only one class, {classes.tolist()[0]!r}" if rows else "no rows"
        raise ValueError(f"{name} has {held}. Rules need at least two classes.")
    return classes, numbers


def _counted(bodies: list[Body], training: Covering, classes: Any) -> Rules:
    """Each rule's counts get one more row, which is shared out as the classes are."""
    rows = Rows.whole(training.tables)
    all_counts = class_counts(list(map(rows.holds, bodies)), training.labels)
    shares = np.bincount(training.labels) / len(rows)
    class_weights = training.settings.weights(classes.tolist(), shares)
    rules = []
    for body, counts in zip([*bodies, ()], all_counts, strict=True):
        weights = (counts + shares) * class_weights
        best = weights.argmax()
        rules.append(
            Rule(
                conditions=body,
                label=classes.tolist()[best],
                counts=tuple(counts.tolist()),
                probabilities=tuple((weights / weights.sum()).tolist()),
                precision=int(counts[best]) / max(1, int(counts.sum())),
            )
        )
    return Rules(rules)
