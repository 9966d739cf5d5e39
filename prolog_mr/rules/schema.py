"""What rules may speak of: the role of each column, and the paths along the links."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prolog_mr.rules import data
from prolog_mr.rules.data import MAIN, Tables, title

type Role = Literal["key", "category", "ordered"]
type Link = tuple[Place, Place]
type Path = tuple[Step, ...]
"""The steps from X to a table."""

_MOST_PATHS = 40
_KEY_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid))$|[a-z]I[dD]$")
_SERIAL_NAME = re.compile(r"(^|[\W_])(key|no|nr|num|number|index|row)\W*$|^(unnamed: 0)?$", re.I)


class Place(NamedTuple):
    """A column of a table."""

    table: str
    column: str


@dataclass(frozen=True)
class Step:
    """A link, followed in one direction."""

    source: Place
    target: Place
    many: bool = field(compare=False)
    """In training, some key had several rows in the target."""
    matched: float = field(compare=False)
    """In training, about this share of the source's rows had a row in the target."""
    name: str = field(compare=False)


@dataclass(frozen=True)
class Schema:
    """The roles of the columns of each table, and the paths, shortest first."""

    roles: dict[str, dict[str, Role]]
    paths: list[Path]

    def columns(self, path: Path) -> dict[str | Step, Role]:
        """What can be tested at the end of a path. A step stands for the count of its rows."""
        counts = [longer[-1] for longer in self.paths if longer and longer[:-1] == path]
        roles: dict[str | Step, Role] = dict.fromkeys(counts, "ordered")
        roles.update(item for item in self.roles[table_of(path)].items() if item[1] != "key")
        return roles


def table_of(path: Path) -> str:
    """The table that a path ends in."""
    return path[-1].target.table if path else MAIN


def parse_links(links: Iterable[Any], tables: Tables) -> list[Link]:
    """The pairs of columns that `links` name, each in both directions."""
    pairs: list[Link] = []
    for link in links:
        if not isinstance(link, tuple | list) or len(link) != 2:
            raise ValueError(
                f'links is a list of pairs, such as ("id", "item.order"), and {link!r} is not one'
            )
        left, right = (_place(str(name), tables) for name in link)
        if left.table == right.table == MAIN:
            raise ValueError(
                f"The link {link!r} joins X to itself. Give the rows to look up as a related table."
            )
        pairs += (left, right), (right, left)
    _check_keys(pairs, tables)
    return list(dict.fromkeys(pairs))


def linked(links: list[Link]) -> list[str]:
    """The tables that links lead to from X."""
    names = [MAIN]
    for name in names:
        names += {target.table for source, target in links if source.table == name} - {*names}
    return names


def _check_keys(links: Iterable[Link], tables: Tables) -> None:
    for link in links:
        arrays = [tables[table][column] for table, column in link]
        kinds = [data.kind(array.type) for array in arrays]
        if kinds[0] != kinds[1] and all(map(data.distinct, arrays)):
            held = [
                f"column {column!r} of {title(table)} has {kind}"
                for (table, column), kind in zip(link, kinds, strict=True)
            ]
            raise ValueError(f"Linked keys must be of one type, but {' and '.join(held)}")


def describe(tables: Tables, links: list[Link], categories: set[Place], depth: int) -> Schema:
    """Paths have at most `depth` steps. `categories` are not ordered, whatever their type."""
    keys = {place for link in links for place in link}

    def role(place: Place) -> Role:
        array = tables[place.table][place.column]
        if place in keys or _is_key(place.column, array):
            return "key"
        unordered = place in categories or array.type in (pa.string(), pa.bool_(), pa.null())
        return "category" if unordered else "ordered"

    roles = {
        name: {column: role(Place(name, column)) for column in table.column_names}
        for name, table in tables.items()
    }
    return Schema(roles, _paths(_steps(tables, links), depth))


def _place(name: str, tables: Tables) -> Place:
    if name in tables[MAIN].column_names:
        return Place(MAIN, name)
    named = sorted((table for table in tables if name.startswith(f"{table}.")), key=len)
    table = named[-1] if named else MAIN
    column = name.removeprefix(f"{table}.")
    if column in (columns := tables[table].column_names):
        return Place(table, column)
    others = ""
    if not named and "." in name:
        others = f" There is no table {name.partition('.')[0]!r} among {[*tables][1:]}."
    raise ValueError(
        f"A link names {name!r}, but {title(table)} has no column {column!r}. "
        f"Its columns are {columns}.{others}"
    )


def _is_key(name: str, array: Any) -> bool:
    """Keys that no link names are known by their own name."""
    return array.type != pa.bool_() and bool(
        _KEY_NAME.search(name) or (_SERIAL_NAME.search(name) and data.distinct(array) == len(array))
    )


def _steps(tables: Tables, links: list[Link]) -> list[Step]:
    """None leads back to X, so that a prediction never depends on the other rows of its batch."""
    ways = [(source, target) for source, target in links if target.table != MAIN]
    steps = []
    for source, target in ways:
        keys = tables[target.table][target.column]
        rivals = [(a, b) for a, b in ways if (a.table, b.table) == (source.table, target.table)]
        name = target.table
        if len({a for a, _ in rivals}) == len(rivals) > 1:
            name += f"[{source.column}]"
        elif len(rivals) > 1:
            name += f"[{target.column}={source.column}]"
        own, theirs = data.comparable(tables[source.table][source.column], keys)
        matched = pc.is_in(own, theirs.combine_chunks(), skip_nulls=True)
        share = np.count_nonzero(matched) / (len(own) + 1)
        many = data.distinct(keys) < len(keys) - keys.null_count
        steps.append(Step(source, target, many, float(share), name))
    return steps


def _paths(steps: list[Step], depth: int) -> list[Path]:
    paths: list[Path] = [()]
    for path in paths:
        if len(path) < depth and len(paths) < _MOST_PATHS:
            paths += [
                (*path, step)
                for step in steps
                if step.source.table == table_of(path) and not (path and _undoes(step, path[-1]))
            ]
    return paths


def _undoes(step: Step, last: Step) -> bool:
    """It leads to the row that `last` came from, and to no other."""
    return (step.source, step.target) == (last.target, last.source) and not step.many
