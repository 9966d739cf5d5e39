"""Tables as facts, and rules applied to the rows of a frame."""

from collections.abc import Sequence
from typing import Any, Literal

lazy import pyarrow as pa

from prolog_mr import bridge, loans, sources, values
from prolog_mr.term import Term

from .options import Options
lazy from . import frames, repeats

_MODULE = "prolog_mr_table_entry"


def load_table(name: str, source: Any, **options: Any) -> None:
    """Make each row a fact of `name`, in place of earlier ones. The rest is as for `table`."""
    if not isinstance(source, Term):
        source = sources.table(source, **options)
    elif options or source.name != "table":
        raise TypeError("load_table takes files or a frame with options, or table(...) alone")
    bridge.load("entry/tables")
    if isinstance(source, Term):
        bridge.call(_MODULE, "load_files", name, *source.args[:2])
    else:
        blocks = values.Wrapped("plain", frames.blocks(source))
        bridge.call(_MODULE, "load_frame", name, source.num_columns, blocks)


def apply(
    goal: str | Term,
    frame: Any,
    inputs: Sequence[str] | None = None,
    outputs: Sequence[str] = (),
    *,
    holds: str | None = None,
    on_failure: Literal["error", "null"] = "error",
    communicator: Any = None,
    **options: Any,
) -> Any:
    """`frame` with the columns `outputs`, from the first solution of `goal(inputs..., outputs...)`.

    In place of outputs, `holds` names a column that says whether `goal(inputs...)` is true.
    """
    if not sources.is_frame(frame):
        raise TypeError(f"apply takes a pandas, Polars or Arrow frame, not {type(frame).__name__}")
    if not isinstance(goal, str | Term):
        raise TypeError(f"apply takes Prolog text or a Term as its goal, not {goal!r}")
    if isinstance(inputs, str) or isinstance(outputs, str) or len(set(outputs)) < len(outputs):
        raise TypeError("inputs and outputs are lists of column names, and outputs all differ")
    if bool(outputs) == (holds is not None):
        raise TypeError("apply takes either outputs= or holds=")
    if on_failure not in ("error", "null"):
        raise ValueError(f'on_failure is "error" or "null", not {on_failure!r}')
    if unknown := options.keys() - {"chunk_size", "time_limit", "item_time_limit"}:
        raise TypeError(f"unknown option {min(unknown)!r}")
    chosen = None if inputs is None else tuple(map(str, inputs))
    table = frames.to_table(frame, Options("table", header=True, columns=chosen))
    bridge.load("entry/tables")
    pure = bridge.call(_MODULE, "is_pure", bridge.goal(goal), table.num_columns + len(outputs))
    if distinct := pure and repeats.distinct(table):
        table = distinct.rows
    rows = min(8192, table.num_rows // 256 + 1)  # Other ranks take whole blocks.
    with loans.opened() as loan:
        blocks = frames.blocks(table, rows, loan if bridge.call(_MODULE, "one_process") else None)
        answers = bridge.job(
            _MODULE,
            "apply",
            bridge.goal(goal),
            pure,
            values.Wrapped("plain", blocks),
            table.num_columns,
            len(outputs),
            on_failure,
            bridge.options(communicator=getattr(communicator, "name", communicator), **options),
        )
    if len(outputs) > 1:
        added = frames.from_items(answers, outputs)
    else:
        [name] = outputs if holds is None else [holds]
        added = pa.table({name: frames.to_array(name, answers)})
    added = frames.with_maps(added)
    return frames.with_columns(frame, added.take(distinct.places) if distinct else added)
