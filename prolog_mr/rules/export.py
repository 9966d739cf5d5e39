"""A model as a Prolog program, for tables that load_table/2 has made facts of."""

from collections.abc import Sequence
from typing import Any

from prolog_mr.rules import prolog
from prolog_mr.rules.clauses import Clause
from prolog_mr.rules.conditions import Rule, column_name
from prolog_mr.rules.data import MAIN
from prolog_mr.rules.schema import Path, Step, table_of

_PREDICT = """\
% predict(+Row, -Class): the first rule that holds decides.

predict(Row, Class) :-
    once(decision(_, Row, Decided)),
    Class = Decided.
"""

CELL = """\
% A row is a term like the facts of its table. A missing value makes this fail.

table_cell(Name/Arity, Position, Row, Value) :-
    (   var(Row)
    ->  functor(Row, Name, Arity),
        equal_key(Value, Key),
        arg(Position, Row, Key),
        call(Row)
    ;   arg(Position, Row, Value)
    ),
    Value \\== @(none),
    Value \\== 1.5NaN.

equal_key(Key, Key).
equal_key(Key, Float) :- integer(Key), Float is float(Key).
equal_key(Key, Whole) :- float(Key), abs(Key) < 1.0e18, Whole is integer(Key), Whole =:= Key.
"""


def program(rules: Sequence[Rule], schemas: dict[str, Any], background: str = "") -> str:
    """It defines predict/2, and decision/3 with a clause for each rule."""
    counts: dict[str, str] = {}

    def predicate(path: Path, column: str | Step) -> str:
        if isinstance(column, str):
            return prolog.text(f"{table_of(path)}.{column}")
        name = prolog.text(f"{table_of(path)}:{column_name(column)}")
        source, target = predicate(path, column.source.column), (*path, column)
        linked = f"({source}(Row, Key), {predicate(target, column.target.column)}(_, Key))"
        counts[name] = f"{name}(Row, Count) :-\n    aggregate_all(count, {linked}, Count).\n"
        return name

    shapes = [
        f"%   {prolog.text(name)}({', '.join(map(column_name, table.names))})\n"
        for name, table in schemas.items()
    ]
    parts = [
        f"% Row is a term {MAIN}(...), and the other tables are facts:\n{''.join(shapes)}",
        _PREDICT,
    ]
    for number, rule in enumerate(rules, 1):
        clause = Clause(predicate)
        clause.add(rule.conditions)
        head = f"decision({number}, {'Row' if rule.conditions else '_'}, {prolog.text(rule.label)})"
        parts.append(f"% {' '.join(repr(rule).splitlines())}\n{clause.text(head)}")
    return "\n".join(filter(None, [*parts, *counts.values(), accessors(schemas), CELL, background]))


def accessors(schemas: dict[str, Any]) -> str:
    """A predicate for each column of each table."""
    return "".join(
        accessor(name, table.names, column)
        for name, table in schemas.items()
        for column in table.names
    )


def accessor(table: str, columns: list[str], column: str) -> str:
    """The predicate for one of a table's columns."""
    place = f"{prolog.text(table)}/{len(columns)}, {columns.index(column) + 1}"
    return f"{prolog.text(f'{table}.{column}')}(Row, Value) :- table_cell({place}, Row, Value).\n"
