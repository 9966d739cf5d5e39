"""Who the ranks are, and where."""

import os
import socket
from collections.abc import Sequence
from typing import NamedTuple

from prolog_mr.cluster import linux, outside, prolog


class Member(NamedTuple):
    host: str
    pid: int
    cpus: list[int]

    @classmethod
    def here(cls) -> Member:
        return cls(socket.gethostname(), os.getpid(), linux.allowed_cpus())


def take_place(rank: int, roster: Sequence[Member], *, restartable: bool) -> None:
    """Tell Prolog its rank, and with whom it shares the host. Its children are not ranks."""
    prolog.unset(variables := outside.variables())
    for name in variables:
        del os.environ[name]
    neighbours = [other for other, member in enumerate(roster) if member.host == roster[rank].host]
    masks = [roster[other].cpus for other in neighbours]
    prolog.join(rank, len(roster), neighbours.index(rank), masks, restartable)
