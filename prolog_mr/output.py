"""Text in columns, and files that are written whole or not at all."""

import os
from collections.abc import Iterable
from pathlib import Path


def aligned(rows: Iterable[Iterable[object]]) -> list[str]:
    """A line for each row. All columns but the last, which is for long text, align to the right."""
    cells = [list(map(str, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)][:-1]
    return ["  ".join([*map(str.rjust, row, widths, strict=False), row[-1]]) for row in cells]


def replace_file(path: str | os.PathLike[str], text: str | bytes) -> None:
    """Replace the file at `path` in one step."""
    content = text.encode() if isinstance(text, str) else text
    target = Path(path)
    if target.exists() and not target.is_file():  # A device or a pipe.
        target.write_bytes(content)
        return
    target = target.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        draft.write_bytes(content)
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
