"""Results on their way to the origin, at a pace that it can take from any number of ranks.

The origin shares a rate of messages among the ranks. One that has used up its allowance collects
its results, and sends them together at a later tick or with its part of the snapshot.
"""

from prolog_mr.protocol.messages import Action, Nudge, Result, Send

TICK = 0.1  # Seconds.
RATE = 1000  # Messages a second.


class Results:
    """One rank's part. On average it sends at most one message in `interval` seconds."""

    def __init__(self, job: int, origin: int, interval: float) -> None:
        self.job = job
        self.origin = origin
        self.gain = TICK / interval if interval else float("inf")
        self.allowance = self.most = max(1.0, self.gain)
        self.unsent: list[str] = []

    def add(self, payload: str) -> list[Action]:
        self.unsent.append(payload)
        return self._send()

    def on_tick(self) -> list[Action]:
        """A team that has nothing to send when it may is asked, in case its items turned slow."""
        self.allowance = min(self.allowance + self.gain, self.most)
        return [Nudge()] if self.allowance >= 1 and not self.unsent else self._send()

    def take(self) -> list[str]:
        payloads, self.unsent = self.unsent, []
        return payloads

    def _send(self) -> list[Action]:
        if self.allowance < 1:
            return []
        self.allowance -= 1
        return [Send(self.origin, Result(self.job, self.take()))]
