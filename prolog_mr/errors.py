"""The exception that carries a Prolog error."""

from typing import Any


class PrologError(Exception):
    """An exception raised in Prolog.

    `term` is the exception itself. If a job raised it, `rank` tells where and `item` on what.
    """

    def __init__(
        self, message: str, term: Any = None, item: Any = None, rank: int | None = None
    ) -> None:
        super().__init__(message)
        self.term = term
        self.item = item
        self.rank = rank


class InstallationError(RuntimeError):
    """SWI-Prolog or Janus is missing, or too old."""


class OutdatedFunctionError(ValueError):
    """A stored function was compiled by another Python, and its source is not to be had."""

    def __init__(self, function: str, file: str | None) -> None:
        where = f"no longer matches its source in {file}" if file else "has no source file"
        super().__init__(
            f"the stored function {function} was compiled by another version of Python, and"
            f" {where}; save the pipeline that uses it again"
        )
        self.function = function
