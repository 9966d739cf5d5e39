"""Items and results that stay in the caller's Python while Prolog handles only their names.

A block of values that cannot change needs no copy for a worker of this process. Its name stands in
for the pickle of values.block, until the block has to go to another process.
"""

import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_MARK = "@"  # As in team/chunks.pl. Base64 has none.
_UNCHANGING = frozenset({int, float, bool, str, bytes, type(None)})

_loans: dict[str, Loan] = {}


class Loan:
    """The blocks of one job."""

    def __init__(self) -> None:
        self.key = _MARK + os.urandom(8).hex()
        self.blocks: dict[str, Any] = {}
        self._numbers = itertools.count()

    def name(self, items: Any) -> str | None:
        """None if a function could change one of `items`, or tell it from a copy."""
        if type(items) is range or (type(items) is list and set(map(type, items)) <= _UNCHANGING):
            return self.hold(items)
        return None

    def hold(self, block: Any) -> str:
        """The name of a block that nothing changes."""
        self.blocks[name := f"{self.key} {next(self._numbers)}"] = block
        return name


@contextmanager
def opened() -> Iterator[Loan]:
    """A loan whose names hold until this is left."""
    loan = Loan()
    _loans[loan.key] = loan
    try:
        yield loan
    finally:
        del _loans[loan.key]


def held(name: str) -> Any:
    """The block of that name."""
    return _loans[name.partition(" ")[0]].blocks[name]


def behind(block: str) -> Loan | None:
    """The loan that `block` is a name in. None for a pickle."""
    return _loans[block.partition(" ")[0]] if block.startswith(_MARK) else None
