"""The command lines and environments that start worker processes, for MPICH and Open MPI."""

import os
import re
import shlex
import shutil
import socket
import sys
from collections.abc import Sequence
from pathlib import Path

from prolog_mr.cluster import outside

# Shared memory only: nothing listens on the network.
ONE_MACHINE = {
    "UCX_TLS": "sm,self",
    "FI_PROVIDER": "shm",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,sm",
}
_OPEN_MPI = ["--oversubscribe", "--bind-to", "none", "--allow-run-as-root"]
_HOST_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]*")


class LaunchError(Exception):
    """The worker processes did not start."""


def is_local(host: str) -> bool:
    if not _HOST_NAME.fullmatch(host):
        raise LaunchError(f"{host!r} is not a host name")
    return host in ("localhost", "127.0.0.1", socket.gethostname())


def on_this_machine(count: int) -> list[str] | None:
    """None without MPICH's `gforker`, the only launcher that does not listen on the network."""
    if (gforker := _find("mpiexec.gforker")) is None:
        return None
    return [gforker, "-n", str(count)]


def on_hosts(hosts: Sequence[str]) -> list[str]:
    """One process for each entry of `hosts`. MPI's rank 0 is on the first."""
    if _find("ompi_info"):
        placement = [*_OPEN_MPI, "--host", ",".join(hosts), "-x", "PYTHONPATH"]
    else:
        placement = ["-hosts", ",".join(hosts), "-ppn", "1"]
    extra = shlex.split(os.environ.get("PROLOG_MR_MPIEXEC_OPTIONS", ""))
    return [_mpiexec(), *extra, *placement, "-wdir", "/", "-n", str(len(hosts))]


def environment() -> dict[str, str]:
    package_parent = str(Path(__file__).resolve().parents[2])
    path = [*filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)), package_parent]
    inherited = {name: os.environ[name] for name in os.environ.keys() - outside.variables()}
    return inherited | {"PYTHONPATH": os.pathsep.join(path)}


def _find(name: str) -> str | None:
    """An MPI that is installed beside this Python hides any other."""
    beside = str(Path(sys.executable).parent)
    return shutil.which(name, path=beside if shutil.which("mpiexec", path=beside) else None)


def _mpiexec() -> str:
    if found := _find("mpiexec"):
        return found
    raise LaunchError("there is no mpiexec on the PATH; install MPICH or Open MPI")
