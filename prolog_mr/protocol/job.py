"""One rank's view of one job: stealing and the snapshot, joined by what its team holds."""

from collections.abc import Callable, Mapping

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
from prolog_mr.protocol.results import Results
from prolog_mr.protocol.routes import Ring
from prolog_mr.protocol.snapshot import Snapshot, Verdict
from prolog_mr.protocol.stealing import Stealing

# Takes chunks out of the team's queue for a thief; with them comes a note for the caller.
TakeHalf = Callable[[int], tuple[Parcel, str] | None]

WINDOW = 8 << 20  # Bytes of posts that a rank may have on their way to another.

_NOTHING = Parcel(0, "")


def starts(
    job: int, order: str, shares: Mapping[int, Parcel], workers: int, *, mesh: bool, rate: float
) -> dict[int, Start]:
    """What the origin, rank 0, sends to each rank. It takes `rate` results a second."""
    ranks = sorted({0, *shares})
    ring = range(len(ranks)) if ranks[-1] < len(ranks) else ranks  # A range takes no room.
    common = job, ring, 0 not in shares, mesh, len(shares) / rate, workers / rate, order
    return {rank: Start(*common, shares.get(rank, _NOTHING)) for rank in ring}


class JobState:
    """`held` counts the positions and posts that the team has not finished with.

    Workers give positions back only after emptying their buffers, and after the results that go
    with them. So a team that holds nothing is passive.
    """

    def __init__(self, rank: int, start: Start, take_half: TakeHalf) -> None:
        self.job = start.job
        self.rank = rank
        self.ranks = start.ring
        self.origin = start.ring[0]
        self.has_team = not (start.idle_origin and rank == self.origin)
        self.may_steal = self.has_team and len(start.ring) - start.idle_origin > 1
        self.take_half = take_half
        self.held = start.share.width
        self.unreceipted: dict[int, int] = {}

        self.ring = Ring(start.ring, rank)
        self.stealing = Stealing(self.job, rank, self.ring)
        # The origin's own results never wait: they say what it has lent, which a loss must find.
        interval = 0 if rank == self.origin else start.rank_interval
        self.results = Results(self.job, self.origin, interval)
        if start.mesh:
            incoming = outgoing = [other for other in start.ring if other != rank]
        else:
            incoming, outgoing = self.ring.predecessors, self.ring.successors
        self.snapshot = Snapshot(self.job, self.origin, incoming, outgoing, self.results.take)
        self.verdict = Verdict(self.snapshot, len(start.ring)) if rank == self.origin else None

    def on_start(self) -> list[Action]:
        idle = self.may_steal and not self.held
        return self._advance(self.stealing.on_idle_worker() if idle else [])

    def on_worker_report(self, payload: str, credit: int) -> list[Action]:
        """Credit comes back when a worker has run out of chunks."""
        actions = self.results.add(payload)
        self.held -= credit
        if credit and self.may_steal:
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

    def on_tick(self) -> list[Action]:
        return self.results.on_tick()

    def on_message(self, sender: int, message: JobMessage) -> list[Action]:
        match message:
            case Result():
                return [Deliver(sender, message.payloads)]
            case StealRequest():
                return self._advance(self._on_steal_request(message))
            case Marker():
                self.snapshot.on_marker(sender, message)
                return self._advance([])
            case Report():
                assert self.verdict is not None
                last: list[Action] = [Deliver(sender, message.payloads)] if message.payloads else []
                return self._advance(last + self.verdict.on_report(message))
            case Work():
                self.snapshot.on_data(sender)
                if message.thief != self.rank:
                    return [Send(self.ring.towards(message.thief), message)]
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
            notes.extend(self.results.add(note))
            return loot

        actions = self.stealing.on_request(request, take_half)
        return notes + actions

    def _advance(self, actions: list[Action]) -> list[Action]:
        passive = not self.held
        if self.verdict is not None:
            self.verdict.advance(passive)
        return actions + self.snapshot.advance(passive)
