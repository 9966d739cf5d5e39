"""A seeded simulator that runs the real state machines over delayed channels, and checks them."""

import heapq
import itertools
import random
from array import array
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from prolog_mr.protocol.job import JobState, starts
from prolog_mr.protocol.messages import (
    Action,
    Deliver,
    Finish,
    Give,
    JobMessage,
    Nudge,
    Parcel,
    Run,
    Send,
    SetTimer,
    Start,
)
from prolog_mr.protocol.results import RATE, TICK


class ProtocolError(AssertionError):
    """A chunk ran twice or never, or the job ended early or not at all."""


@dataclass(frozen=True)
class Scenario:
    """Times are in seconds.

    A message takes from `latency` to ten times that, and occupies the controller at each end for
    `handling`. Each result occupies the caller for `accounting`. A worker reports after each slice.
    """

    ranks: int
    items: int
    cost: Callable[[int], float]
    workers: int = 1
    slice_seconds: float = 0.0
    latency: float = 0.0001
    handling: float = 0.0
    accounting: float = 0.0
    result_rate: float = RATE
    speed_spread: float = 0.0
    idle_origin: bool = False
    post_chance: float = 0.0
    seed: int = 0


class Outcome(NamedTuple):
    seconds: float
    efficiency: float
    messages: int
    steals: int


@dataclass(eq=False)
class _Slice:
    """The items of `chunk` before `stop`."""

    chunk: range
    stop: int
    began: float
    credit: int


@dataclass
class _Rank:
    speed: float
    idle: int
    state: JobState | None = None
    queue: deque[range] = field(default_factory=deque)
    running: list[_Slice] = field(default_factory=list)
    slice_seconds: float = 0.0
    wanted: bool = False
    free_at: float = 0.0
    early: list[tuple[int, JobMessage]] = field(default_factory=list)


def _parcel(chunks: list[range]) -> Parcel:
    return Parcel(sum(map(len, chunks)), " ".join(f"{c.start}:{c.stop}" for c in chunks if c))


def _chunks(payload: str) -> list[range]:
    return [range(*map(int, text.split(":"))) for text in payload.split()]


class Simulation:
    """The teams behave as in pl/prolog_mr/team, and the controllers as in prolog_mr.cluster."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.random = random.Random(scenario.seed)
        self.ranks = [
            _Rank(1 + self.random.uniform(-1, 1) * scenario.speed_spread, scenario.workers)
            for _ in range(scenario.ranks)
        ]
        self.now = self.last_progress = self.caller_free_at = 0.0
        self.messages = self.steals = self.open_posts = self.delivered = 0
        self.finished = False
        costs = map(scenario.cost, range(scenario.items))
        self.cost_before = array("d", itertools.accumulate(costs, initial=0.0))
        self.done = bytearray(scenario.items)
        self.events: list[tuple[float, int, Callable[[], None]]] = []
        self.order = itertools.count()
        self.channel_free: defaultdict[tuple[int, int], float] = defaultdict(float)

    def run(self) -> Outcome:
        scenario = self.scenario
        teams = range(scenario.idle_origin, scenario.ranks)
        cuts = [scenario.items * turn // len(teams) for turn in range(len(teams) + 1)]
        shares = {rank: _parcel([range(*cuts[turn : turn + 2])]) for turn, rank in enumerate(teams)}
        workers, mesh = len(teams) * scenario.workers, scenario.post_chance > 0
        first = starts(1, "", shares, workers, mesh=mesh, rate=scenario.result_rate)
        for rank, start in first.items():
            self._transmit(0, rank, partial(self._start, rank, start))
        patience = 1 + 200 * scenario.ranks * (scenario.latency + scenario.handling)
        while not self.finished:
            if not self.events or self.now > self.last_progress + patience:
                raise ProtocolError("the job does not end")
            self.now, _, event = heapq.heappop(self.events)
            event()
        capacity = sum(self.ranks[rank].speed for rank in teams) * scenario.workers
        seconds = max(self.now, self.caller_free_at)
        efficiency = self.cost_before[-1] / capacity / seconds if seconds else 1.0
        return Outcome(seconds, efficiency, self.messages, self.steals)

    def _at(self, time: float, event: Callable[[], None]) -> None:
        heapq.heappush(self.events, (time, next(self.order), event))

    def _transmit(self, sender: int, receiver: int, arrival: Callable[[], None]) -> None:
        time = self.now
        if sender != receiver:
            self.messages += 1
            time = self._occupy(sender) + self.scenario.latency * 10 ** self.random.random() ** 3
        time = max(time, self.channel_free[sender, receiver])
        self.channel_free[sender, receiver] = time
        self._at(time, partial(self._arrive, receiver, arrival))

    def _arrive(self, receiver: int, arrival: Callable[[], None]) -> None:
        self._at(self._occupy(receiver), arrival)

    def _occupy(self, rank: int) -> float:
        """When the controller of `rank` will have handled one more message."""
        controller = self.ranks[rank]
        controller.free_at = max(self.now, controller.free_at) + self.scenario.handling
        return controller.free_at

    def _state(self, rank: int) -> JobState:
        state = self.ranks[rank].state
        assert state is not None
        return state

    def _start(self, rank: int, start: Start) -> None:
        state = self.ranks[rank].state = JobState(rank, start, partial(self._take_half, rank))
        self.ranks[rank].slice_seconds = max(self.scenario.slice_seconds, start.worker_interval)
        self._at(self.now + TICK * self.random.random(), partial(self._tick, rank))
        self._perform(rank, [Give(start.share), *state.on_start()])
        for sender, message in self.ranks[rank].early:
            self._receive(sender, rank, message)

    def _receive(self, sender: int, rank: int, message: JobMessage) -> None:
        if (state := self.ranks[rank].state) is None:
            self.ranks[rank].early.append((sender, message))
        else:
            self._perform(rank, state.on_message(sender, message))

    def _perform(self, rank: int, actions: list[Action]) -> None:
        for action in actions:
            match action:
                case Send(to, message):
                    self._transmit(rank, to, partial(self._receive, rank, to, message))
                case Give(parcel):
                    self.ranks[rank].queue += _chunks(parcel.payload)
                    self._wake_workers(rank)
                case Run(sender, payload):
                    delay = self.scenario.latency * 20 * self.random.random()
                    self._at(self.now + delay, partial(self._post_done, rank, sender, len(payload)))
                case Deliver(_, payloads):
                    self.delivered += sum(map(len, _chunks(" ".join(payloads))))
                    self.last_progress = max(self.last_progress, self.now)
                    busy = len(payloads) * self.scenario.accounting
                    self.caller_free_at = max(self.now, self.caller_free_at) + busy
                case Nudge():
                    self._cut_slice(rank)
                case SetTimer(seconds):
                    self._at(self.now + seconds, partial(self._timer, rank))
                case Finish():
                    self._finish()

    def _timer(self, rank: int) -> None:
        self._perform(rank, self._state(rank).on_timer())

    def _tick(self, rank: int) -> None:
        self._at(self.now + TICK, partial(self._tick, rank))
        self._keep_spare(rank)
        self._perform(rank, self._state(rank).on_tick())

    def _post_done(self, rank: int, sender: int, size: int) -> None:
        self.open_posts -= 1
        self._perform(rank, self._state(rank).on_post_done(sender, size))

    def _finish(self) -> None:
        if self.delivered != self.scenario.items or not all(self.done) or self.open_posts:
            raise ProtocolError("the job ended early")
        self.finished = True

    def _take_half(self, rank: int, thief: int) -> tuple[Parcel, str] | None:
        team = self.ranks[rank]
        if not team.queue:
            self._keep_spare(rank)
            return None
        self.steals += 1
        return _parcel([team.queue.popleft() for _ in range((len(team.queue) + 1) // 2)]), ""

    def _wake_workers(self, rank: int) -> None:
        team = self.ranks[rank]
        while team.idle and team.queue:
            team.idle -= 1
            self._begin_slice(rank, team.queue.popleft(), 0)

    def _keep_spare(self, rank: int) -> None:
        team = self.ranks[rank]
        if not (team.queue or team.idle or team.wanted):
            team.wanted = True
            self._cut_slice(rank)

    def _cut_slice(self, rank: int) -> None:
        """A worker looks up after the item that it is running."""
        for running in self.ranks[rank].running[:1]:
            self._stop_after(rank, running, self.now - running.began)

    def _stop_after(self, rank: int, running: _Slice, seconds: float) -> None:
        speed, before, first = self.ranks[rank].speed, self.cost_before, running.chunk.start
        running.stop = bisect_left(before, before[first] + seconds * speed, first + 1, running.stop)
        end = max(self.now, running.began + (before[running.stop] - before[first]) / speed)
        self.last_progress = max(self.last_progress, end)
        self._at(end, partial(self._end_slice, rank, running))

    def _begin_slice(self, rank: int, chunk: range, credit: int) -> None:
        team = self.ranks[rank]
        # The first slice of a chunk has one item, as does one that someone is waiting for.
        brief = not credit or (len(chunk) > 2 and (team.wanted or team.idle))
        team.running.append(running := _Slice(chunk, chunk.stop, self.now, credit))
        self._stop_after(rank, running, 0 if brief else team.slice_seconds)

    def _end_slice(self, rank: int, running: _Slice) -> None:
        team, state = self.ranks[rank], self._state(rank)
        if running not in team.running:  # It was cut short.
            return
        team.running.remove(running)
        own, rest = (
            range(running.chunk.start, running.stop),
            range(running.stop, running.chunk.stop),
        )
        credit = running.credit + len(own)
        if any(self.done[own.start : own.stop]):
            raise ProtocolError(f"part of {own} runs twice")
        self.done[own.start : own.stop] = b"\1" * len(own)
        if self.random.random() < self.scenario.post_chance:
            self.open_posts += 1
            receiver = self.random.choice([other for other in state.ranks if other != rank])
            self._perform(rank, state.on_worker_post(receiver, "pairs"))
        if len(rest) > 1 and (team.wanted or team.idle):
            team.wanted = False
            team.queue.append(rest[len(rest) // 2 :])
            rest = rest[: len(rest) // 2]
        if not rest and team.queue:
            rest = team.queue.popleft()
        if rest:
            self._begin_slice(rank, rest, credit)
        else:
            team.idle += 1
        self._wake_workers(rank)
        self._perform(rank, state.on_worker_report(_parcel([own]).payload, 0 if rest else credit))


def simulate(scenario: Scenario) -> Outcome:
    """Raises ProtocolError if the protocol goes wrong. One rank runs the same code, on its own."""
    return Simulation(scenario).run()
