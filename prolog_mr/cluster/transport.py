"""Frames between ranks, over whichever links this process has.

Under an outside launcher every link is MPI. When we start the processes, the caller stays out of
MPI so that it survives their death: it has a socket to MPI's first process, which relays.
Without a launcher that keeps off the network, it has a socket to each process, and relays itself.
"""

import contextlib
import os
import select
import socket
import threading
import time
from collections import deque

from prolog_mr.cluster.frames import BrokenLinkError, Frame, Reassembly
lazy from prolog_mr.cluster.mpi import World

_SHORTEST_NAP = 0.00002
_LONGEST_NAP = {True: 0.002, False: 0.02}  # By whether a job or a call is under way.
_SELECT_LIMIT = 1024  # `select` takes no descriptor from here on.


def _spin(poll: select.poll, until: float) -> list[int]:
    while time.monotonic() < until:
        if ready := poll.poll(0):
            return [descriptor for descriptor, _ in ready]
    return []


class Line:
    """A socket that never blocks its sender."""

    def __init__(self, connection: socket.socket) -> None:
        connection.setblocking(False)
        self.socket = connection
        self.descriptor = connection.fileno()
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
    """`rank` is None in a process that only relays. MPI's rank 0 stands for our `first` rank.

    `lines` go to these ranks. Without MPI, the first of them also leads to all others.
    """

    def __init__(
        self, rank: int | None, lines: dict[int, Line], world: World | None, first: int = 0
    ) -> None:
        self.rank = rank
        self._lines = lines
        self._world = world
        self._first = first
        self._default = lines[min(lines)] if lines and world is None else None
        self._thread = threading.get_ident()
        self._wakeup, self._waker = os.pipe()
        os.set_blocking(self._waker, False)
        self._last_traffic = time.monotonic()
        self._stirred = False  # MPI has been given something to send since the last exchange.
        self._readers = {line.descriptor: line for line in lines.values()}
        self._selectable = max([self._wakeup, *self._readers]) < _SELECT_LIMIT
        self._poll = select.poll()
        self._poll.register(self._wakeup, select.POLLIN)

    def send(self, frame: Frame) -> None:
        """From any thread, without waiting."""
        if line := self._lines.get(frame.receiver, self._default):
            line.send(frame)
            if not line.backlog:
                return
        else:
            assert self._world is not None
            self._world.send(max(0, frame.receiver - self._first), frame)
            self._stirred = True
        self.wake()

    def wake(self) -> None:
        if threading.get_ident() != self._thread:
            with contextlib.suppress(BlockingIOError):  # It has been woken enough.
                os.write(self._waker, b".")

    def wait(self, timeout: float, busy: bool, awake_until: float = 0) -> list[int]:
        """The descriptors to `receive` from. It does not sleep before the time `awake_until`."""
        for descriptor, line in self._readers.items():
            self._poll.register(descriptor, select.POLLIN | (select.POLLOUT if line.backlog else 0))
        if self._world is None:
            if ready := _spin(self._poll, awake_until):
                return ready
        elif self._stirred or (now := time.monotonic()) < awake_until:
            timeout = 0
        else:  # A blocking MPI receive would spin. So look, and sleep longer the quieter it is.
            longest = 0.0002 if self._world.transferring else _LONGEST_NAP[busy]
            timeout = min(timeout, longest, max(_SHORTEST_NAP, (now - self._last_traffic) / 8))
            if self._selectable:  # `poll` would round the nap up to whole milliseconds.
                writing = [number for number, line in self._readers.items() if line.backlog]
                found = select.select([self._wakeup, *self._readers], writing, [], timeout)
                return found[0] + found[1]
        return [descriptor for descriptor, _ in self._poll.poll(timeout * 1000)]

    def glance(self, rank: int, until: float) -> list[int]:
        """As `wait`, from any thread and without sleeping, for the line to `rank`.

        With MPI it gives nothing, since only one thread may receive.
        """
        if self._world is not None or (line := self._lines.get(rank, self._default)) is None:
            return []
        poll = select.poll()
        poll.register(line.descriptor, select.POLLIN)
        return _spin(poll, until)

    def receive(self, descriptors: list[int]) -> list[Frame]:
        """The frames for this rank that have arrived. Others are passed on."""
        frames = self._read(descriptors)
        if self._world is not None:
            self._stirred = False
            frames += self._world.exchange()
        own = []
        for frame in frames:
            self._last_traffic = time.monotonic()
            if frame.receiver == self.rank:
                own.append(frame)
            else:
                self.send(frame)
        return own

    def _read(self, ready: list[int]) -> list[Frame]:
        frames = []
        for descriptor in ready:
            if line := self._readers.get(descriptor):
                if line.backlog:
                    line.flush()
                frames += line.receive()
            else:
                os.read(self._wakeup, 1 << 16)
                self._last_traffic = time.monotonic()
        return frames

    def close(self) -> None:
        for line in self._lines.values():
            line.socket.close()
        if self._world is not None:
            self._world.close()

    def __del__(self) -> None:
        os.close(self._wakeup)
        os.close(self._waker)
