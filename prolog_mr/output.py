"""Writing a file whole or not at all."""

import os
from pathlib import Path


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
