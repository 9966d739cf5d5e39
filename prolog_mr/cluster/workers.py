"""Worker processes that we start ourselves: starting, watching and ending them."""

import contextlib
import json
import os
import re
import select
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import IO

import psutil

from prolog_mr.cluster import launcher, linux
from prolog_mr.cluster.frames import BrokenLinkError
from prolog_mr.cluster.launcher import LaunchError
from prolog_mr.cluster.roster import Member

_START_SECONDS = 60
_STOPPED_SECONDS = 1.5
_SILENT_SECONDS = 8
_PROBE_SECONDS = 6
_BEAT = re.compile(rb"\x1e(\d+)\x1f")

# It reads process groups until the caller has gone, however that came about. It gives them a moment
# and then kills them, since one that is stopped or stuck cannot end by itself. Should the warden be
# stopped too, the system continues it, as it does any group that loses its parent in the session.
_WARDEN = """
trap '' HUP
exec 2>/dev/null
while read -r id; do groups="$groups -$id"; done
for group in $groups; do
    while [ $((looks += 1)) -lt 30 ] && kill -s CONT -- "$group"; do sleep 0.1; done
    kill -s KILL -- "$group"
done
"""


class Workers:
    """Ranks 1 and up, in a session of their own, which Ctrl-C does not reach.

    `hosts` has the host of each. A process on this machine is watched through the operating
    system, and one elsewhere by its heartbeat; neither depends on its having time for us.
    """

    def __init__(self, hosts: Sequence[str]) -> None:
        self._distant = not all([launcher.is_local(host) for host in hosts])
        self._processes: dict[int, psutil.Process] = {}
        self._last_alive: dict[int, float] = {}
        self._launchers: list[subprocess.Popen[bytes]] = []
        self._family: list[psutil.Process] = []
        self.connections: dict[int, socket.socket] = {}  # By the first rank behind each.
        members = {0: Member.here()}
        older = linux.segments()
        self._warden = subprocess.Popen(
            _WARDEN,
            shell=True,
            env={"PATH": os.defpath},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            bufsize=0,
            process_group=0,
        )
        try:
            for connection in self._start_far(hosts) if self._distant else self._start_near(hosts):
                behind = self._greeting(connection)
                self.connections[min(behind)] = connection
                members |= behind
        except BaseException:
            self.kill()
            psutil.wait_procs(self._family, timeout=0.2)
            linux.unlink_abandoned(linux.segments() - older)
            raise
        self.roster = [members[rank] for rank in sorted(members)]
        self._note_family()
        now = time.monotonic()
        self._last_alive.update(dict.fromkeys(range(1, len(self.roster)), now))
        self._last_check = now
        if not self._distant:
            by_pid = {process.pid: process for process in self._family}
            self._processes = {
                rank: by_pid[member.pid]
                for rank, member in enumerate(self.roster)
                if member.pid in by_pid
            }

    def _start_near(self, hosts: Sequence[str]) -> list[socket.socket]:
        """Each connection is inherited, so nothing ever listens."""
        gforker = launcher.on_this_machine(len(hosts)) if len(hosts) > 1 else None
        connections = []
        for rank in [None] if gforker else range(1, len(hosts) + 1):
            ours, theirs = socket.socketpair()
            with theirs:
                program = self._program(theirs.fileno(), hosts, rank)
                self._spawn([*(gforker or []), *program], inherited=[theirs.fileno()])
            connections.append(ours)
        return connections

    def _start_far(self, hosts: Sequence[str]) -> list[socket.socket]:
        """These launchers pass no socket on. Only this user can enter the folder of ours."""
        with (
            tempfile.TemporaryDirectory(prefix="prolog_mr_", dir="/tmp") as folder,  # A short path.
            socket.socket(socket.AF_UNIX) as door,
        ):
            door.bind(path := f"{folder}/door")
            door.listen()
            self._spawn([*launcher.on_hosts(["localhost", *hosts]), *self._program(path, hosts)])
            self._await(door, time.monotonic() + _START_SECONDS)
            return [door.accept()[0]]

    def _program(self, door: int | str, hosts: Sequence[str], rank: int | None = None) -> list[str]:
        settings = [door, Member.here(), len(hosts) + 1, self._distant, rank]
        argument = json.dumps(settings).encode().hex()  # No shell on the way can change that.
        return [sys.executable, "-P", "-m", "prolog_mr.cluster.worker", argument]

    def _spawn(self, command: list[str], inherited: Sequence[int] = ()) -> None:
        process = subprocess.Popen(
            command,
            env=launcher.environment() | ({} if self._distant else launcher.ONE_MACHINE),
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE if self._distant else None,
            pass_fds=inherited,
            start_new_session=True,
        )
        self._launchers.append(process)
        assert self._warden.stdin is not None
        self._warden.stdin.write(b"%d\n" % process.pid)
        self._family.append(psutil.Process(process.pid))
        if process.stderr is not None:
            threading.Thread(target=self._listen, args=[process.stderr], daemon=True).start()

    def _listen(self, errors: IO[bytes]) -> None:
        """Heartbeats come on standard error, which the launcher brings from every host."""
        with errors:
            while text := os.read(errors.fileno(), 1 << 16):
                for rank in _BEAT.findall(text):
                    self._last_alive[int(rank)] = time.monotonic()
                with contextlib.suppress(OSError):
                    os.write(2, _BEAT.sub(b"", text))

    def _greeting(self, connection: socket.socket) -> dict[int, Member]:
        deadline = time.monotonic() + _START_SECONDS
        text = b""
        while not text.endswith(b"\n"):
            self._await(connection, deadline)
            if not (more := connection.recv(1 << 16)):
                raise LaunchError("a worker process ended while starting")
            text += more
        return {int(rank): Member(*member) for rank, member in json.loads(text).items()}

    def _await(self, source: socket.socket, deadline: float) -> None:
        poll = select.poll()
        poll.register(source, select.POLLIN)
        while not poll.poll(20):
            if ending := self._ending():
                raise LaunchError(ending)
            if time.monotonic() > deadline:
                raise LaunchError(f"they did not answer within {_START_SECONDS} s")
            if not self._distant and any(map(_is_stopped, self._note_family())):
                raise LaunchError("one of them was stopped while starting")

    def _note_family(self) -> list[psutil.Process]:
        if len(self._launchers) == 1:  # Several are workers themselves.
            with contextlib.suppress(psutil.Error):
                found = self._family[0].children(recursive=True)
                self._family += [process for process in found if process not in self._family]
        return self._family

    def check(self) -> None:
        """Raises BrokenLinkError if a process has died, is frozen, or cannot be reached."""
        now = time.monotonic()
        if now - self._last_check > _STOPPED_SECONDS:  # It was we who stood still.
            self._last_alive.update(dict.fromkeys(self._last_alive, now))
        self._last_check = now
        for rank, process in self._processes.items():
            if not _is_alive(process):
                raise BrokenLinkError(f"rank {rank} died")
            if not _is_stopped(process):
                self._last_alive[rank] = now
        patience = _SILENT_SECONDS if self._distant else _STOPPED_SECONDS
        for rank, last in list(self._last_alive.items()):
            if now - last > patience:
                raise BrokenLinkError(f"rank {rank} on {self.roster[rank].host} stopped answering")
        if ending := self._ending():
            raise BrokenLinkError(ending)

    def _ending(self) -> str | None:
        for process in self._launchers:
            if (status := process.poll()) is not None:
                return f"a process ended with status {status}"
        return None

    def stop(self) -> None:
        """Give the processes, whose connections are closed, a moment to end by themselves."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            for process in self._launchers:
                process.wait(2)
        self.kill()

    def kill(self) -> None:
        self._warden.kill()
        self._warden.communicate()
        for process in self._note_family():
            with contextlib.suppress(psutil.Error):
                process.kill()
        for started in self._launchers:
            started.wait()


def reachable(hosts: Sequence[str]) -> list[str]:
    """Those of `hosts` on which a process can be started now."""
    distinct = sorted(set(hosts))
    with ThreadPoolExecutor(64) as pool:
        answers = dict(zip(distinct, pool.map(_answers, distinct), strict=True))
    return [host for host in hosts if answers[host]]


def _answers(host: str) -> bool:
    if launcher.is_local(host):
        return True
    command = [*launcher.on_hosts([host]), "true"]
    quiet = subprocess.DEVNULL
    probe = psutil.Popen(
        command, env=launcher.environment(), stdin=quiet, stdout=quiet, stderr=quiet
    )
    try:
        return bool(probe.wait(_PROBE_SECONDS) == 0)
    except psutil.TimeoutExpired:
        for process in [*probe.children(recursive=True), probe]:
            with contextlib.suppress(psutil.Error):
                process.kill()
        probe.wait()
        return False


def _status(process: psutil.Process) -> str:
    try:
        return process.status()
    except psutil.NoSuchProcess:
        return psutil.STATUS_DEAD


def _is_alive(process: psutil.Process) -> bool:
    return _status(process) not in (psutil.STATUS_DEAD, psutil.STATUS_ZOMBIE)


def _is_stopped(process: psutil.Process) -> bool:
    return _status(process) == psutil.STATUS_STOPPED
