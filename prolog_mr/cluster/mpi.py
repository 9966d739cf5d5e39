"""The one module that imports mpi4py. One thread makes every MPI call, Init and Finalize too."""

import os
import time
from collections import defaultdict, deque
from typing import Any

import mpi4py

from prolog_mr.cluster import linux
from prolog_mr.cluster.frames import Frame, Reassembly

# MPI counts bytes in an int, so a frame travels in pieces.
_PIECE = int(os.environ.get("PROLOG_MR_MAX_MESSAGE", 16 << 20))
_IN_FLIGHT = 256


class World:
    """All ranks of an MPI job, as streams of frames. Only `send` may come from other threads."""

    def __init__(self) -> None:
        mpi4py.rc.initialize = False
        mpi4py.rc.finalize = False
        from mpi4py import MPI

        self._mpi = MPI
        self._ours = not MPI.Is_initialized()
        needed = MPI.THREAD_FUNNELED if self._ours else MPI.THREAD_SERIALIZED
        provided = MPI.Init_thread(needed) if self._ours else MPI.Query_thread()
        if provided < needed:
            raise RuntimeError("this MPI library was built or started without thread support")
        self._comm = MPI.COMM_WORLD if self._ours else MPI.COMM_WORLD.Dup()
        if self._ours:
            self._comm.Barrier()
            linux.unlink_own_segments()
        self.rank = self._comm.rank
        self.size = self._comm.size
        self.heard = time.monotonic()
        self._status = MPI.Status()
        self._outbox: deque[tuple[int, memoryview]] = deque()
        self._sending: list[Any] = []
        self._receiving: dict[int, deque[tuple[Any, bytearray]]] = {}
        self._streams: defaultdict[int, Reassembly] = defaultdict(Reassembly)

    def gather(self, value: Any) -> list[Any]:
        return self._comm.allgather(value)

    def send(self, rank: int, frame: Frame) -> None:
        data = memoryview(frame.data)
        self._outbox.extend([(rank, data[at : at + _PIECE]) for at in range(0, len(data), _PIECE)])

    @property
    def transferring(self) -> bool:
        return bool(self._outbox or self._sending or self._receiving)

    def exchange(self) -> list[Frame]:
        """Send and receive what can be without waiting."""
        while self._outbox and len(self._sending) < _IN_FLIGHT:
            rank, piece = self._outbox.popleft()
            self._sending.append(self._comm.Isend(piece, rank))
        if self._sending:
            self._sending = [request for request in self._sending if not request.Test()]
        # The first probe can miss a message that has already arrived.
        while (message := self._probe() or self._probe()) is not None:
            buffer = bytearray(self._status.Get_count())
            pending = self._receiving.setdefault(self._status.Get_source(), deque())
            pending.append((message.Irecv(buffer), buffer))
        return self._completed() if self._receiving else []

    def _probe(self) -> Any:
        return self._comm.Improbe(status=self._status)

    def _completed(self) -> list[Frame]:
        frames: list[Frame] = []
        for source, pending in list(self._receiving.items()):
            while pending and pending[0][0].Test():
                frames += self._streams[source].feed(pending.popleft()[1])
                self.heard = time.monotonic()
            if not pending:
                del self._receiving[source]
        return frames

    def close(self) -> None:
        """Every rank calls this. What is still on its way is received and dropped."""
        barrier = None
        while barrier is None or not barrier.Test() or self.transferring:
            self.exchange()
            if barrier is None and not self.transferring:
                barrier = self._comm.Ibarrier()
            time.sleep(0.0005)
        if self._ours:
            self._mpi.Finalize()
