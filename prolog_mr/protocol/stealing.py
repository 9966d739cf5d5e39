"""Work stealing on a one-way ring.

A team with an idle worker sends a request round the ring, past empty teams, until one gives up
half of its queue. A request that comes home empty is sent again after a pause, which doubles
each time.

Work moves one way only, from each rank to its successors, and so do the snapshot's markers.
Requests go against that stream. The loot then has as few hops to go as its request had, where
following it would always take a whole lap. A lap of a large ring takes ever longer strides, so
work that lies with a rank which it skips reaches the thief by way of other thieves.
"""

from collections.abc import Callable

from prolog_mr.protocol.messages import Action, Parcel, Send, SetTimer, StealRequest, Work
from prolog_mr.protocol.routes import Ring

FIRST_PAUSE = 0.0005
LONGEST_PAUSE = 0.05


class Stealing:
    """One rank's part. It has at most one request out, or one pause running."""

    def __init__(self, job: int, rank: int, ring: Ring) -> None:
        self.job = job
        self.rank = rank
        self.ring = ring
        self.hungry = False
        self.waiting = False
        self.pause = FIRST_PAUSE

    def on_idle_worker(self) -> list[Action]:
        self.hungry = True
        return self._ask()

    def on_timer(self) -> list[Action]:
        self.waiting = False
        return self._ask()

    def on_request(
        self, request: StealRequest, take_half: Callable[[int], Parcel | None]
    ) -> list[Action]:
        if request.thief == self.rank:
            pause, self.pause = self.pause, min(2 * self.pause, LONGEST_PAUSE)
            return [SetTimer(pause)]
        if loot := take_half(request.thief):
            return [Send(self.ring.towards(request.thief), Work(self.job, request.thief, loot))]
        return [Send(self.ring.next_asked(request.thief), request)]

    def on_loot(self) -> None:
        self.hungry = self.waiting = False
        self.pause = FIRST_PAUSE

    def _ask(self) -> list[Action]:
        if self.waiting or not self.hungry:
            return []
        self.waiting = True
        return [Send(self.ring.next_asked(self.rank), StealRequest(self.job, self.rank))]
