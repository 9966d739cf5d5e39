"""This process as a node of the cluster: the functions that pl/prolog_mr/cluster/link.pl calls.

Those that start processes return None, or the reason why they could not.
"""

import itertools
import os
import queue
import sys
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from prolog_mr import bridge
from prolog_mr.cluster import launcher, outside, prolog
from prolog_mr.cluster.controller import Controller
from prolog_mr.cluster.launcher import LaunchError
from prolog_mr.cluster.roster import Member, take_place
from prolog_mr.cluster.transport import Line, Transport
lazy from prolog_mr.cluster.mpi import World
lazy from prolog_mr.cluster.workers import Workers, reachable


@dataclass
class _Node:
    thread: threading.Thread | None = None
    hosts: list[str] = field(default_factory=list)  # Of the processes that we started.
    peers: range = range(0)  # Of the processes that an outside launcher started.
    running: threading.Event = field(default_factory=threading.Event)


_node = _Node()

# Prolog calls its methods directly. A companion that takes the place of a dead one begins with
# this controller, which reports the loss to every job and call.
controller = Controller(0, Transport(0, {}, None))
controller.loss = "the Python process beside swipl died"


def attach(new: Controller) -> None:
    global controller
    controller = new


def launch(processes: int | None, hosts: Sequence[str]) -> str | None:
    """The caller is rank 0. It takes the first entry of `hosts` that names its own machine."""
    stop()  # Whatever a start that was interrupted has left.
    try:
        local = [host for host in hosts if launcher.is_local(host)]
    except LaunchError as error:
        return str(error)
    others = list(hosts)
    if local:
        others.remove(local[0])
    count = len(others) if processes is None else processes - 1
    turns = itertools.chain(others, itertools.cycle(hosts or ["localhost"]))
    _node.hosts = list(itertools.islice(turns, count))
    if down := sorted(set(_node.hosts) - set(reachable(_node.hosts))):
        return f"no process can be started on {', '.join(down)}"
    return _start(_run_started) if _node.hosts else None


def restart(hosts: list[str]) -> str | None:
    """Start the worker processes again. The ranks of a host that is down move to the others."""
    stop()
    _node.hosts = hosts
    alive = reachable(_node.hosts)
    spare = itertools.cycle(alive or ["localhost"])
    _node.hosts = [host if host in alive else next(spare) for host in _node.hosts]
    return _start(_run_started)


def launched() -> bool:
    """Whether this is one of several processes that an outside launcher started."""
    return outside.size() > 1


def join() -> str | None:
    if _node.peers:
        return "under mpiexec the other processes have ended with the interface, for good"
    return _start(_run_launched)


def _start(run: Callable[[Callable[[], None]], None]) -> str | None:
    outcome: queue.SimpleQueue[str | None] = queue.SimpleQueue()

    def ready() -> None:
        _node.running.set()
        outcome.put(None)

    def main() -> None:
        with bridge.engine():
            try:
                run(ready)
            except (LaunchError, OSError, ImportError, RuntimeError) as error:
                outcome.put(str(error))
            finally:
                _node.running.clear()
                outcome.put("the controller failed")

    _node.thread = threading.Thread(target=main, name="prolog_mr controller", daemon=True)
    _node.thread.start()
    return outcome.get()


def _run_started(ready: Callable[[], None]) -> None:
    prolog.note_hosts(_node.hosts)
    workers = Workers(_node.hosts)
    transport = Transport(0, {rank: Line(end) for rank, end in workers.connections.items()}, None)
    own = Controller(0, transport, workers.check)
    try:
        take_place(0, workers.roster, restartable=True)
        attach(own)
        ready()
        own.run()
    finally:
        transport.close()
        if own.stopped:
            workers.stop()
        else:
            workers.kill()


def _run_launched(ready: Callable[[], None]) -> None:
    size = outside.size()
    apart = LaunchError(
        f"the {size} tasks of this launch cannot reach each other. {outside.ADVICE}"
    )
    if not outside.has_channel():
        raise apart
    if outside.all_on_this_machine():
        os.environ.update(launcher.ONE_MACHINE | dict(os.environ))
    world = World()
    if world.size == 1:
        raise apart
    transport = Transport(world.rank, {}, world)
    take_place(world.rank, world.gather(Member.here()), restartable=False)
    _node.peers = range(1, world.size)
    attach(Controller(world.rank, transport))
    ready()
    try:
        controller.run()
    finally:
        if not controller.stopped:
            print(f"prolog_mr: {controller.loss}", file=sys.stderr, flush=True)
            os._exit(1)  # The launcher then ends the other ranks.
    transport.close()


def serve() -> None:
    """On a rank other than 0: wait for the end."""
    assert _node.thread is not None
    _node.thread.join()
    sys.stdout.flush()


def stop() -> None:
    """End the other processes, and the controller."""
    while _node.thread is not None and _node.thread.is_alive():
        if _node.running.is_set():  # Else the processes are still starting.
            _node.running.clear()
            controller.stop(_node.peers)
        _node.thread.join(0.05)
