"""One rank's view of one job: stealing and the snapshot, joined by what its team holds."""

from collections.abc import Callable

from prolog_mr.protocol.messages import (
    Action,
    Deliver,
    Give,
    JobMessage,
    Marker,
    Parcel,
    Post,
    Receipt,
    Report,
    Result,
    Run,
    Send,
    Start,
    StealRequest,
    Work,
)
from prolog_mr.protocol.snapshot import Snapshot, Verdict
from prolog_mr.protocol.stealing import Stealing

# Takes chunks out of the team's queue for a thief; with them comes a note for the caller.
TakeHalf = Callable[[int], tuple[Parcel, str] | None]

WINDOW = 8 << 20  # Bytes of posts that a rank may have on their way to another.


class JobState:
    """`held` counts the positions and posts that the team has not finished with.

    Workers give positions back only after emptying their buffers, and after the results that go
    with them. So a team that holds nothing is passive.
    """

    def __init__(self, rank: int, start: Start, take_half: TakeHalf) -> None:
        self.job = start.job
        self.rank = rank
        self.ring = start.ring
        self.origin = start.ring[0]
        self.has_team = not (start.idle_origin and rank == self.origin)
        self.take_half = take_half
        self.held = start.share.width
        self.unreceipted: dict[int, int] = {}

        place = start.ring.index(rank)
        self.successor = start.ring[(place + 1) % len(start.ring)]
        predecessor = start.ring[place - 1]
        self.stealing = Stealing(self.job, rank, predecessor, self.successor)
        if start.mesh:
            others = [other for other in start.ring if other != rank]
            self.snapshot = Snapshot(self.job, self.origin, others, others)
        else:
            self.snapshot = Snapshot(self.job, self.origin, [predecessor], [self.successor])
        self.verdict = Verdict(self.snapshot, len(start.ring)) if rank == self.origin else None

    def on_start(self) -> list[Action]:
        idle = self.has_team and not self.held
        return self._advance(self.stealing.on_idle_worker() if idle else [])

    def on_worker_report(self, payload: str, credit: int) -> list[Action]:
        """Credit comes back when a worker has run out of chunks."""
        actions: list[Action] = [Send(self.origin, Result(self.job, payload))]
        if credit:
            self.held -= credit
            actions += self.stealing.on_idle_worker()
        return self._advance(actions)

    def may_post(self, rank: int) -> bool:
        return self.unreceipted.get(rank, 0) < WINDOW

    def on_worker_post(self, rank: int, payload: str) -> list[Action]:
        self.unreceipted[rank] = self.unreceipted.get(rank, 0) + len(payload)
        return [Send(rank, Post(self.job, payload))]

    def on_post_done(self, sender: int, size: int) -> list[Action]:
        self.held -= 1
        return self._advance([Send(sender, Receipt(self.job, size))])

    def on_timer(self) -> list[Action]:
        return self.stealing.on_timer()

    def on_message(self, sender: int, message: JobMessage) -> list[Action]:
        match message:
            case Result():
                return [Deliver(sender, message.payload)]
            case StealRequest():
                return self._advance(self._on_steal_request(message))
            case Marker():
                self.snapshot.on_marker(sender, message)
                return self._advance([])
            case Report():
                assert self.verdict is not None
                return self._advance(self.verdict.on_report(message))
            case Work():
                self.snapshot.on_data(sender)
                if message.thief != self.rank:
                    return [Send(self.successor, message)]
                self.held += message.loot.width
                self.stealing.on_loot()
                return [Give(message.loot)]
            case Post():
                self.snapshot.on_data(sender)
                self.held += 1
                return [Run(sender, message.payload)]
            case Receipt():
                self.unreceipted[sender] -= message.size
                return []

    def _on_steal_request(self, request: StealRequest) -> list[Action]:
        notes: list[Action] = []

        def take_half(thief: int) -> Parcel | None:
            if not self.held or (taken := self.take_half(thief)) is None:
                return None
            loot, note = taken
            self.held -= loot.width
            notes.append(Send(self.origin, Result(self.job, note)))
            return loot

        actions = self.stealing.on_request(request, take_half)
        return notes + actions

    def _advance(self, actions: list[Action]) -> list[Action]:
        passive = not self.held
        if self.verdict is not None:
            self.verdict.advance(passive)
        return actions + self.snapshot.advance(passive)
