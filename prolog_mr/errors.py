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
