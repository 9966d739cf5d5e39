"""A Slurm cluster of one node, on the loopback of a network namespace."""

import contextlib
import shutil
import socket
import subprocess

import pytest

from tests.conftest import run
from tests.processes.support import wait_until

SETTINGS = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
NodeName={host} NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=ALL Default=YES State=UP
"""


@contextlib.contextmanager
def slurm(folder, net):
    """Gives the words that run a command in the cluster."""
    if not shutil.which("slurmctld"):
        pytest.skip("Slurm is not installed")
    settings = folder / "slurm.conf"
    settings.write_text(SETTINGS.format(host=socket.gethostname().partition(".")[0], folder=folder))
    (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")  # Which is then never used.
    (folder / "spool").mkdir()
    inside = [*net.enter, "env", f"SLURM_CONF={settings}"]
    log = folder / "slurm.log"
    with contextlib.ExitStack() as stack:
        errors = stack.enter_context(log.open("w"))
        for name in ["slurmctld", "slurmd"]:
            daemon = subprocess.Popen([*inside, name, "-D"], stdout=errors, stderr=errors)
            stack.enter_context(daemon)
            stack.callback(daemon.kill)
        ready = wait_until(lambda: run([*inside, "sinfo", "-ho%t"]).stdout == "idle\n", 30)
        assert ready, log.read_text()
        yield inside
