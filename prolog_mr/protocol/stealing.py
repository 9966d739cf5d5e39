"""Work stealing on a one-way ring.

A team with an idle worker sends a request round the ring, past empty teams, until one gives up
half of its queue. A request that comes home empty is sent again after a pause, which doubles
each time.

Work moves one way only, from each rank to its successor, and so do the snapshot's markers.
Requests go against that stream. The loot then has as few hops to go as its request had, where
following it would always take a whole lap.
"""

from collections.abc import Callable

from prolog_mr.protocol.messages import Action, Parcel, Send, SetTimer, StealRequest, Work

FIRST_PAUSE = 0.0005
LONGEST_PAUSE = 0.05


class Stealing:
    """One rank's part. It has at most one request out, or one pause running."""

    def __init__(self, job: int, rank: int, predecessor: int, successor: int) -> None:
        self.job = job
        self.rank = rank
        self.predecessor = predecessor
        self.successor = successor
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
            return [Send(self.successor, Work(self.job, request.thief, loot))]
        return [Send(self.predecessor, request)]

    def on_loot(self) -> None:
        self.hungry = self.waiting = False
        self.pause = FIRST_PAUSE

    def _ask(self) -> list[Action]:
        if self.waiting or not self.hungry:
            return []
        self.waiting = True
        return [Send(self.predecessor, StealRequest(self.job, self.rank))]
