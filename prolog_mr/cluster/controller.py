"""The controller: it carries out what the protocol decides, and passes calls between ranks.

It has one thread, which waits for other ranks. What happens in this process, such as a worker's
report, is handled at once in the thread where it happens, under the controller's lock: waking
another thread would cost more than the handling. For the same reason a thread that has sent an
errand receives the answer itself.
"""

import heapq
import itertools
import os
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from prolog_mr.cluster import prolog
from prolog_mr.cluster.frames import BrokenLinkError, Frame
from prolog_mr.cluster.transport import Transport
from prolog_mr.protocol.job import JobState, starts
from prolog_mr.protocol.messages import (
    Action,
    Deliver,
    End,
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
from prolog_mr.protocol.routes import branches

_RATE = max(1.0, float(os.environ.get("PROLOG_MR_RESULT_RATE", RATE)))
_FAN_OUT = max(1, int(os.environ.get("PROLOG_MR_FAN_OUT", 16)))
_WAKEFUL = 0.0005  # Seconds, as is the next.
_ERRAND_PATIENCE = 0.1


class Call(NamedTuple):
    """It goes down the tree of ranks to its `targets`, and each replies straight to `caller`."""

    call: int
    caller: int
    targets: list[int]
    payload: str


class Reply(NamedTuple):
    call: int
    payload: str


# An errand (pl/prolog_mr/cluster/errands.pl) or its answer: its number, its payload, and for how
# long the receiver is to stay awake, or None in an answer. Pickling the name of a class would add a
# tenth to the round trip.
type Errand = tuple[int, str, float | None]


class Stop(NamedTuple):
    """The interface has ended."""


class Controller:
    """`check` is called a few times a second, and raises BrokenLinkError if a process is lost."""

    def __init__(
        self, rank: int, transport: Transport, check: Callable[[], None] = lambda: None
    ) -> None:
        self.rank = rank
        self.transport = transport
        self.loss: str | None = None
        self._check = check
        self.stopped = False
        self._lock = threading.Lock()
        self._changed = threading.Condition(self._lock)
        self._reading = threading.Lock()  # Held from receiving frames until they are handled.
        self._broken: BrokenLinkError | None = None
        self._errands = itertools.count()
        self._answers: dict[int, str | None] = {}
        self._awake_until = 0.0
        self._misses = 0
        self._jobs: dict[int, JobState] = {}
        self._newest = 0
        self._early: defaultdict[int, list[tuple[int, JobMessage]]] = defaultdict(list)
        self._calls: set[int] = set()
        self._serving: set[tuple[int, int]] = set()
        self._timers: list[tuple[float, int]] = []
        self._outbox: defaultdict[int, list[Any]] = defaultdict(list)
        self._own: deque[Any] = deque()

    # From any thread with a Prolog engine.

    def begin(
        self, job: int, order: str, shares: Sequence[tuple[int, int, str]], workers: int, mesh: bool
    ) -> None:
        parcels = {rank: Parcel(width, payload) for rank, width, payload in shares}
        with self._lock:
            if self.loss is not None:
                prolog.lost(job, self.loss)
                return
            for rank, start in starts(job, order, parcels, workers, mesh=mesh, rate=_RATE).items():
                self._send(rank, start)
            self._flush()

    def end(self, job: int) -> None:
        with self._lock:
            self._end(job, cancelled=True)
            self._flush()

    def report(self, job: int, payload: str, credit: int) -> None:
        with self._lock:
            if state := self._jobs.get(job):
                self._perform(job, state.on_worker_report(payload, credit))
                self._flush()

    def post(self, job: int, rank: int, payload: str) -> None:
        """Waits while `rank` lags behind, which holds the posting worker back."""
        with self._lock:
            while (state := self._jobs.get(job)) and not state.may_post(rank):
                self._changed.wait()
            if state:
                self._perform(job, state.on_worker_post(rank, payload))
                self._flush()

    def post_done(self, job: int, sender: int, size: int) -> None:
        with self._lock:
            if state := self._jobs.get(job):
                self._perform(job, state.on_post_done(sender, size))
                self._flush()

    def call(self, call: int, ranks: list[int], payload: str) -> None:
        with self._lock:
            if self.loss is not None:
                prolog.lost(call, self.loss)
                return
            self._calls.add(call)
            self._on_call(Call(call, self.rank, ranks, payload))
            self._flush()

    def forget(self, call: int) -> None:
        with self._lock:
            self._calls.discard(call)

    def reply(self, call: int, caller: int, payload: str) -> None:
        with self._lock:
            if (caller, call) in self._serving:  # Else a process that is gone had asked.
                self._serving.remove((caller, call))
                self._send(caller, Reply(call, payload))
                self._flush()

    def errand(self, rank: int, payload: str) -> str | None:
        """The answer of `rank`, if it comes soon.

        Waking a thread takes longer than an errand, so both ends poll for a moment. Where cores
        are short that only does harm, so it is tried half as often after each time that it fails.
        """
        errand, answers = next(self._errands), self._answers
        wakeful = 0 if errand % (1 << self._misses) else _WAKEFUL
        with self._lock:
            answers[errand] = None
            self._send(rank, (errand, payload, wakeful))
            self._flush()
        until = time.monotonic() + wakeful
        while answers[errand] is None and (ready := self.transport.glance(rank, until)):
            try:
                self._receive(ready)
            except BaseException as error:  # Even after a signal handler's, frames may be lost.
                self._broken = BrokenLinkError(str(error))
                self.transport.wake()
                if isinstance(error, BrokenLinkError):
                    break
                raise
        with self._lock:
            self._changed.wait_for(lambda: answers[errand] or self.loss, _ERRAND_PATIENCE)
            if wakeful:
                self._misses = 0 if time.monotonic() < until else min(self._misses + 1, 7)
            return answers.pop(errand)

    def stop(self, ranks: Iterable[int]) -> None:
        """Ends the loop here, and on `ranks`."""
        with self._lock:
            for rank in ranks:
                self._send(rank, Stop())
            self._flush()
            self.stopped = True
        self.transport.wake()

    # The controller's own thread.

    def run(self) -> None:
        """Returns when the interface has ended or `loss` says what went wrong."""
        cause = "the interface has ended"
        try:
            self._loop()
        except BrokenLinkError as error:
            cause = str(error)
        except BaseException as error:
            cause = f"the controller of rank {self.rank} failed with {error!r}"
            raise
        finally:
            self._abandon(cause)

    def _loop(self) -> None:
        now = time.monotonic()
        next_tick = now + TICK
        while not self.stopped:
            wake_at = min(next_tick, self._timers[0][0]) if self._timers else next_tick
            busy = bool(self._jobs or self._calls)
            self._receive(self.transport.wait(max(0, wake_at - now), busy, self._awake_until))
            if self._broken is not None:
                raise self._broken
            if (now := time.monotonic()) >= wake_at:
                with self._lock:
                    self._on_time(now, tick=now >= next_tick)
            if now >= next_tick:
                self._check()
                next_tick = now + (TICK if self._jobs else 2 * TICK)

    def _receive(self, descriptors: list[int]) -> None:
        with self._reading:
            if frames := self.transport.receive(descriptors):
                with self._lock:
                    for frame in frames:
                        for message in frame.messages():
                            self._dispatch(frame.sender, message)
                    self._flush()
                    self._changed.notify_all()

    def _on_time(self, now: float, *, tick: bool) -> None:
        while self._timers and self._timers[0][0] <= now:
            job = heapq.heappop(self._timers)[1]
            if state := self._jobs.get(job):
                self._perform(job, state.on_timer())
        if tick:
            for job, state in self._jobs.items():
                prolog.keep_spare(job)
                self._perform(job, state.on_tick())
        self._flush()

    def _abandon(self, cause: str) -> None:
        with self._lock:
            self.loss = cause
            for inbox in [*self._jobs, *self._calls]:
                prolog.lost(inbox, cause)
            for job in list(self._jobs):
                self._close(job, cancelled=True)
            self._serving.clear()
            self._changed.notify_all()

    # Under the lock.

    def _dispatch(self, sender: int, message: Any) -> None:
        kind = type(message)
        if kind is tuple:
            self._on_errand(sender, message)
        elif kind is Start:
            self._start(message)
        elif kind is End:
            self._close(message.job, cancelled=message.cancelled)
        elif kind is Call:
            self._on_call(message)
        elif kind is Reply:
            prolog.deliver(message.call, sender, [message.payload])
        elif kind is Stop:
            self.stopped = True
        elif state := self._jobs.get(message.job):
            self._perform(message.job, state.on_message(sender, message))
        elif message.job > self._newest:  # It has overtaken its job's Start.
            self._early[message.job].append((sender, message))

    def _on_call(self, message: Call) -> None:
        for rank, targets in branches(self.rank, message.targets, _FAN_OUT).items():
            if rank == self.rank:
                self._serving.add((message.caller, message.call))
                prolog.serve_call(message.call, message.caller, message.payload)
            else:
                self._send(rank, message._replace(targets=targets))

    def _on_errand(self, sender: int, message: Errand) -> None:
        errand, payload, wakeful = message
        if wakeful is None:
            if errand in self._answers:
                self._answers[errand] = payload
        else:
            self._send(sender, (errand, prolog.run_errand(payload), None))
            self._awake_until = time.monotonic() + wakeful

    def _start(self, start: Start) -> None:
        self._newest = job = start.job
        state = self._jobs[job] = JobState(self.rank, start, partial(prolog.take_half, job))
        if state.has_team:
            prolog.start_job(job, start.order, start.worker_interval, start.share)
        self._perform(job, state.on_start())
        for sender, message in self._early.pop(job, ()):
            self._dispatch(sender, message)

    def _perform(self, job: int, actions: list[Action]) -> None:
        for action in actions:
            match action:
                case Send():
                    self._send(action.to, action.message)
                case Deliver():
                    prolog.deliver(job, action.sender, action.payloads)
                case Finish():
                    self._end(job, cancelled=False)
                    prolog.finished(job)
                case Give():
                    prolog.give(job, action.parcel)
                case Run():
                    prolog.run_post(job, action.sender, action.payload)
                case Nudge():
                    prolog.nudge(job)
                case SetTimer():
                    heapq.heappush(self._timers, (time.monotonic() + action.seconds, job))

    def _end(self, job: int, *, cancelled: bool) -> None:
        if state := self._jobs.get(job):
            for rank in state.ranks[1:]:
                self._send(rank, End(job, cancelled))
            self._close(job, cancelled=cancelled)

    def _close(self, job: int, *, cancelled: bool) -> None:
        if self._jobs.pop(job, None):
            prolog.finish_job(job, cancelled)
            self._changed.notify_all()

    def _send(self, rank: int, message: Any) -> None:
        (self._own if rank == self.rank else self._outbox[rank]).append(message)

    def _flush(self) -> None:
        """Other ranks come first, so that they can work while this one does."""
        while True:
            while self._outbox:
                rank, messages = self._outbox.popitem()
                if self.loss is None:
                    self.transport.send(Frame.of(self.rank, rank, messages))
            if not self._own:
                return
            self._dispatch(self.rank, self._own.popleft())
