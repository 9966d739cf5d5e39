"""Termination by Chandy-Lamport snapshot.

A job is over when every recorded team is passive and no recorded channel holds work or data.
Steal requests are not work.

A snapshot with an active team in it is useless, so a team holds a marker until it is passive, as
if the channel had been slow. Data that overtakes a held marker spoils the snapshot, just as data
on a recorded channel does. A job therefore needs no timer to start snapshots, and most need one.
"""

from collections.abc import Callable, Collection

from prolog_mr.protocol.messages import Action, Finish, Marker, Report, Send


class Snapshot:
    """One rank's part: recording its team and its incoming channels."""

    def __init__(
        self,
        job: int,
        origin: int,
        incoming: Collection[int],
        outgoing: Collection[int],
        take_results: Callable[[], list[str]],
    ) -> None:
        self.job = job
        self.origin = origin
        self.incoming = incoming
        self.outgoing = outgoing
        self.take_results = take_results
        self.number = 0
        self.open = False
        self.recorded = False
        self.quiet = True
        self.unmarked: set[int] = set()

    def begin(self, number: int) -> None:
        self.number = number
        self.open = self.quiet = True
        self.recorded = False
        self.unmarked = set(self.incoming)

    def on_marker(self, sender: int, marker: Marker) -> None:
        if marker.snapshot > self.number:
            self.begin(marker.snapshot)
        self.unmarked.discard(sender)

    def on_data(self, sender: int) -> None:
        before_marker = sender in self.unmarked
        if self.open and self.recorded == before_marker:
            self.quiet = False

    def advance(self, passive: bool) -> list[Action]:
        actions: list[Action] = []
        if self.open and passive and not self.recorded:
            self.recorded = True
            actions += [Send(rank, Marker(self.job, self.number)) for rank in self.outgoing]
        if self.open and self.recorded and not self.unmarked:
            self.open = False
            actions.append(Send(self.origin, Report(self.job, self.quiet, self.take_results())))
        return actions


class Verdict:
    """The origin's part: starting snapshots, one at a time, and judging them."""

    def __init__(self, own: Snapshot, ranks: int) -> None:
        self.own = own
        self.ranks = ranks
        self.awaited = 0
        self.quiet = False

    def on_report(self, report: Report) -> list[Action]:
        self.awaited -= 1
        self.quiet &= report.quiet
        return [Finish()] if self.quiet and not self.awaited else []

    def advance(self, passive: bool) -> None:
        if passive and not self.awaited and not self.quiet:
            self.awaited = self.ranks
            self.quiet = True
            self.own.begin(self.own.number + 1)
