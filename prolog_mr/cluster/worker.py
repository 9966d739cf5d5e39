"""The main program of a worker process that we started."""

import contextlib
import json
import os
import signal
import socket
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from prolog_mr import bridge
from prolog_mr.cluster import node, prolog
from prolog_mr.cluster.controller import Controller, Stop
from prolog_mr.cluster.frames import BrokenLinkError, Frame
from prolog_mr.cluster.roster import Member, take_place
from prolog_mr.cluster.transport import Line, Transport

if TYPE_CHECKING:
    from prolog_mr.cluster.mpi import World

_ORPHAN_SECONDS = 20


def main(door: str, caller: list[Any], relay_only: bool, alone: bool) -> None:
    """With `relay_only`, MPI's first process stands in for the caller, and has no rank."""
    world = None if alone else _join_world()
    first = 0 if relay_only else 1
    rank = first + (world.rank if world else 0)
    if rank:
        bridge.load("core/link")
    members = world.gather(Member.here()) if world else [Member.here()]
    roster = [Member(*caller), *members[1 - first :]]
    if world:
        _unlink_shared_memory()
    line = _call_home(door, roster) if rank == first else None
    transport = Transport(rank or None, line, world, first)
    others = range(first + 1, len(roster)) if line else range(0)

    if rank:
        take_place(rank, roster, restartable=False)
        if relay_only:
            prolog.beat(f"\x1e{rank}\x1f")
        controller = Controller(rank, transport, lambda: _check_home(world if relay_only else None))
        node.attach(controller)
        controller.run()
    else:
        _relay(transport, others)

    signal.alarm(3)  # Nobody may be left to take part in an orderly end.
    for other in others:
        transport.send(Frame.of(0, other, [Stop()]))
    if rank:
        prolog.flush()
    sys.stdout.flush()
    transport.close()
    os._exit(0)  # Whatever the workers are doing.


def _join_world() -> "World":
    from prolog_mr.cluster.mpi import World

    return World()


def _unlink_shared_memory() -> None:
    """All ranks have mapped MPI's segments by now. With their names gone, a kill leaves nothing."""
    maps = Path("/proc/self/maps").read_text().splitlines()
    for name in {line.split(maxsplit=5)[-1] for line in maps}:
        if name.startswith("/dev/shm/mpich"):
            with contextlib.suppress(FileNotFoundError):
                os.unlink(name)


def _call_home(door: str, roster: list[Member]) -> Line:
    connection = socket.socket(socket.AF_UNIX)
    connection.connect("\0" + door)
    connection.sendall(json.dumps(roster).encode() + b"\n")
    return Line(connection)


def _relay(transport: Transport, others: range) -> None:
    """Pass frames on until the caller has gone, and show the others that it has not."""
    last_pulse = 0.0
    with contextlib.suppress(BrokenLinkError):
        while True:
            transport.receive(0.5, busy=False)
            if time.monotonic() - last_pulse > 2:
                last_pulse = time.monotonic()
                for other in others:
                    transport.send(Frame.of(0, other, []))


def _check_home(world: "World | None") -> None:
    """Behind a cut link nobody can end this process, so it must do that itself."""
    if world is not None and time.monotonic() - world.heard > _ORPHAN_SECONDS:
        raise BrokenLinkError("the caller cannot be reached")


if __name__ == "__main__":
    main(**json.loads(bytes.fromhex(sys.argv[1])))
