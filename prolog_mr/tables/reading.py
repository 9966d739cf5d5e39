"""What files/tables.pl calls. Each answer is `("ok", value)`, or says what is wrong."""

import functools
import itertools
import pickle
from collections.abc import Callable, Generator
from typing import Any

from . import columns
from .files import Misuse, Unreadable
from .options import Options
lazy from . import json_text, planning

_cursors: dict[int, Generator[Any]] = {}
_numbers = itertools.count()


def answering[**Given](function: Callable[Given, Any]) -> Callable[Given, tuple[Any, ...]]:
    """Make `function` give an answer that tables_call/3 reads."""

    @functools.wraps(function)
    def answer(*arguments: Given.args, **named: Given.kwargs) -> tuple[Any, ...]:
        try:
            return "ok", function(*arguments, **named)
        except Unreadable as error:
            return "unreadable", error.path, error.line, error.cause
        except Misuse as error:
            return "misuse", str(error)

    return answer


@answering
def plan(source: str, files: list[Any], options: list[Any], size: int) -> Any:
    """The number of columns, and the path and the pickle of each part."""
    placed = [(path, tuple(folders)) for path, folders in files]
    names, parts = planning.plan(placed, Options.given(source, options), size)
    return len(names), [(part.piece.path, pickle.dumps(part).hex()) for part in parts]


def open_part(text: str, form: Any) -> int:
    """A cursor over the blocks of a part that `plan` gave."""
    return _cursor(
        ([columns.from_arrow(array, form) for array in arrays], widths)
        for arrays, widths in pickle.loads(bytes.fromhex(text)).batches()
    )


def open_lines(path: str, start: int, end: int | None) -> int:
    """A cursor over the JSON values on the lines that begin in a range of bytes."""
    batches = json_text.line_values(path, start, end)
    return _cursor(columns.from_json(batch) for batch in batches if batch)


def _cursor(blocks: Generator[Any]) -> int:
    _cursors[number := next(_numbers)] = blocks
    return number


@answering
def next_block(cursor: int) -> Any:
    """The cursor's next block, or None at its end."""
    return next(_cursors[cursor], None)


def close(cursor: int) -> None:
    """It may still be running, for a thread that was interrupted. Then it ends by itself."""
    del _cursors[cursor]
