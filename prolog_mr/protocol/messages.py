"""What the ranks of a job say to each other, and what a state machine asks its controller to do.

Payloads are opaque. Channels are first in, first out.
"""

from collections.abc import Sequence
from typing import NamedTuple


class Parcel(NamedTuple):
    """Some chunks. `width` counts their positions."""

    width: int
    payload: str


class Start(NamedTuple):
    """From the origin. `ring` begins with it, and `idle_origin` says that it has no team.

    Results are paced: a rank may send one message in `rank_interval` seconds, and a worker should
    not close a slice more often than once in `worker_interval`.
    """

    job: int
    ring: Sequence[int]
    idle_origin: bool
    mesh: bool
    rank_interval: float
    worker_interval: float
    order: str
    share: Parcel


class StealRequest(NamedTuple):
    job: int
    thief: int


class Work(NamedTuple):
    job: int
    thief: int
    loot: Parcel


class Post(NamedTuple):
    """Data straight from one team to another; only in a mesh."""

    job: int
    payload: str


class Receipt(NamedTuple):
    job: int
    size: int


class Result(NamedTuple):
    job: int
    payloads: list[str]


class Marker(NamedTuple):
    job: int
    snapshot: int


class Report(NamedTuple):
    """A rank's part of a snapshot. It is also the marker of the rank's channel for results."""

    job: int
    quiet: bool
    payloads: list[str]  # The results that were still waiting for their turn.


class End(NamedTuple):
    job: int
    cancelled: bool


JobMessage = StealRequest | Work | Post | Receipt | Result | Marker | Report


class Send(NamedTuple):
    to: int
    message: JobMessage


class Give(NamedTuple):
    """Queue these chunks for the local team."""

    parcel: Parcel


class Run(NamedTuple):
    """Have the local team run a post."""

    sender: int
    payload: str


class Deliver(NamedTuple):
    """Pass results to the caller."""

    sender: int
    payloads: list[str]


class Nudge(NamedTuple):
    """Have a worker of the local team report."""


class SetTimer(NamedTuple):
    seconds: float


class Finish(NamedTuple):
    """A snapshot has found the job to be over."""


Action = Send | Give | Run | Deliver | Nudge | SetTimer | Finish
