"""The main program of a worker process that we started."""

import contextlib
import json
import os
import signal
import socket
import sys
import time
from typing import Any

from prolog_mr import bridge
from prolog_mr.cluster import node, prolog
from prolog_mr.cluster.controller import Controller, Stop
from prolog_mr.cluster.frames import BrokenLinkError, Frame
from prolog_mr.cluster.roster import Member, take_place
from prolog_mr.cluster.transport import Line, Transport
lazy from prolog_mr.cluster.mpi import World

_ORPHAN_SECONDS = 20


def main(
    door: int | str, caller: list[Any], count: int, relay_only: bool, lone_rank: int | None
) -> None:
    """With `relay_only`, MPI's first process stands in for the caller, and has no rank.

    With a `lone_rank` there is no MPI, and the other processes are this one's twins. `door` is a
    socket to the caller: one that was inherited, or the path of one that listens.
    """
    if isinstance(door, int):
        os.set_inheritable(door, False)
    world = World() if lone_rank is None else None
    first = lone_rank or (0 if relay_only else 1)
    rank = first + (world.rank if world else 0)
    if rank:
        bridge.load("cluster/link")
    members = dict(enumerate(world.gather(Member.here()) if world else [Member.here()], first))
    members.pop(0, None)
    roster = [Member(*caller), *(members.get(other, Member.here()) for other in range(1, count))]
    lines = {0: _call_home(door, members)} if rank == first else {}
    transport = Transport(rank or None, lines, world, first)
    others = [other for other in members if other != rank] if lines else []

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


def _call_home(door: int | str, members: dict[int, Member]) -> Line:
    if isinstance(door, int):
        connection = socket.socket(fileno=door)
    else:
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(door)
    connection.sendall(json.dumps(members).encode() + b"\n")
    return Line(connection)


def _relay(transport: Transport, others: list[int]) -> None:
    """Pass frames on until the caller has gone, and show the others that it has not."""
    last_pulse = 0.0
    with contextlib.suppress(BrokenLinkError):
        while True:
            transport.receive(transport.wait(0.5, busy=False))
            if time.monotonic() - last_pulse > 2:
                last_pulse = time.monotonic()
                for other in others:
                    transport.send(Frame.of(0, other, []))


def _check_home(world: World | None) -> None:
    """Behind a cut link nobody can end this process, so it must do that itself."""
    if world is not None and time.monotonic() - world.heard > _ORPHAN_SECONDS:
        raise BrokenLinkError("the caller cannot be reached")


if __name__ == "__main__":
    main(*json.loads(bytes.fromhex(sys.argv[1])))
