"""Frames between ranks, over whichever links this process has.

Under an outside launcher every link is MPI. When we start the processes, the caller stays out of
MPI so that it survives their death: it has a socket to MPI's first process, which relays.
"""

import os
import select
import socket
import threading
import time
from collections import deque
from typing import TYPE_CHECKING

from prolog_mr.cluster.frames import BrokenLinkError, Frame, Reassembly

if TYPE_CHECKING:
    from prolog_mr.cluster.mpi import World

_SHORTEST_NAP = 0.00002
_LONGEST_NAP = {True: 0.002, False: 0.02}  # By whether a job or a call is under way.


class Line:
    """A socket that never blocks its sender."""

    def __init__(self, connection: socket.socket) -> None:
        connection.setblocking(False)
        self.socket = connection
        self.backlog: deque[memoryview] = deque()
        self._lock = threading.Lock()
        self._stream = Reassembly()

    def send(self, frame: Frame) -> None:
        self.backlog.append(memoryview(frame.data))
        self.flush()

    def flush(self) -> None:
        with self._lock:
            while self.backlog:
                try:
                    sent = self.socket.send(self.backlog[0], socket.MSG_NOSIGNAL)
                except BlockingIOError:
                    return
                except OSError:  # The reader meets the end of the stream, and says so.
                    self.backlog.clear()
                    return
                if sent < len(self.backlog[0]):
                    self.backlog[0] = self.backlog[0][sent:]
                    return
                self.backlog.popleft()

    def receive(self) -> list[Frame]:
        try:
            data = self.socket.recv(1 << 16)
        except BlockingIOError:
            return []
        except OSError:
            data = b""
        if not data:
            raise BrokenLinkError("the connection was closed")
        return list(self._stream.feed(data))


class Transport:
    """`rank` is None in a process that only relays. MPI's rank 0 stands for our `first` rank."""

    def __init__(
        self, rank: int | None, line: Line | None, world: "World | None", first: int = 0
    ) -> None:
        self.rank = rank
        self.line = line
        self.world = world
        self._first = first
        self._thread = threading.get_ident()
        self._wakeup = os.eventfd(0, os.EFD_NONBLOCK | os.EFD_CLOEXEC)
        self._last_traffic = time.monotonic()
        self._poll = select.poll()
        self._poll.register(self._wakeup, select.POLLIN)
        self._descriptors = [self._wakeup] + ([line.socket.fileno()] if line else [])

    def send(self, frame: Frame) -> None:
        """From any thread, without waiting."""
        if self.line is not None and (self.rank == 0 or frame.receiver == 0):
            self.line.send(frame)
            if not self.line.backlog:
                return
        else:
            assert self.world is not None
            self.world.send(max(0, frame.receiver - self._first), frame)
        self.wake()

    def wake(self) -> None:
        if threading.get_ident() != self._thread:
            os.eventfd_write(self._wakeup, 1)

    def receive(self, timeout: float, *, busy: bool) -> list[Frame]:
        """The frames for this rank that arrive within `timeout`; it may return none sooner."""
        frames = self._exchange()
        if not frames:
            frames = self._wait(timeout, busy) + self._exchange()
        elif self.line is not None:
            frames += self._wait(0, busy)
        if frames:
            self._last_traffic = time.monotonic()
        for frame in frames:
            if frame.receiver != self.rank:
                self.send(frame)
        return [frame for frame in frames if frame.receiver == self.rank]

    def _exchange(self) -> list[Frame]:
        return [] if self.world is None else self.world.exchange()

    def _wait(self, timeout: float, busy: bool) -> list[Frame]:
        line = self.line
        ready = self._sleep(timeout) if self.world is None else self._nap(timeout, busy)
        if self._wakeup in ready:
            os.eventfd_read(self._wakeup)
            self._last_traffic = time.monotonic()
        if line is None:
            return []
        if line.backlog:
            line.flush()
        return line.receive() if line.socket.fileno() in ready else []

    def _sleep(self, timeout: float) -> list[int]:
        assert self.line is not None
        events = select.POLLIN | (select.POLLOUT if self.line.backlog else 0)
        self._poll.register(self.line.socket, events)
        return [descriptor for descriptor, _ in self._poll.poll(timeout * 1000)]

    def _nap(self, timeout: float, busy: bool) -> list[int]:
        """A blocking MPI receive would spin. So look, and sleep longer the quieter it has been."""
        assert self.world is not None
        quiet = time.monotonic() - self._last_traffic
        longest = 0.0002 if self.world.transferring else _LONGEST_NAP[busy]
        nap = min(timeout, longest, max(_SHORTEST_NAP, quiet / 8))
        writing = self._descriptors[1:] if self.line is not None and self.line.backlog else []
        ready: list[int] = select.select(self._descriptors, writing, [], nap)[0]
        return ready

    def close(self) -> None:
        if self.line is not None:
            self.line.socket.close()
        if self.world is not None:
            self.world.close()

    def __del__(self) -> None:
        os.close(self._wakeup)
