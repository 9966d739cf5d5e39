"""Several hosts on this machine: network namespaces on a bridge that only they can see."""

import contextlib
import os
import shutil
import subprocess
import sys
import uuid

import pytest

from tests.conftest import BIN

# Stands in for ssh. It refuses a host whose link is down, as ssh would.
REMOTE_SHELL = """#!/bin/sh
while [ "${{1#-}}" != "$1" ]; do shift; done
host=$1; shift
ip -n {prefix}switch link show "$host" | grep -q 'state UP' || exit 255
exec ip netns exec "{prefix}$host" unshare --uts --mount --ipc \\
    sh -c "hostname $host; mount -t tmpfs none /dev/shm; {mounts} $*"
"""


def ip(*arguments):
    return subprocess.run(["ip", *arguments], check=True, capture_output=True, text=True).stdout


class Network:
    """The caller runs in the namespace `home`. `hidden` is a folder that the others see empty."""

    def __init__(self, folder, hosts):
        self.prefix = f"mr{uuid.uuid4().hex[:6]}"
        self.hosts = hosts
        self.hidden = folder / "hidden"
        self.hidden.mkdir()
        self.shell = folder / "ssh"
        mounts = f"mount -t tmpfs none {self.hidden};"
        self.shell.write_text(REMOTE_SHELL.format(prefix=self.prefix, mounts=mounts))
        self.shell.chmod(0o755)
        self.switch = self.prefix + "switch"
        self.enter = ["ip", "netns", "exec", self.prefix + "home"]

    def build(self):
        for name in ["switch", "home", *self.hosts]:
            ip("netns", "add", self.prefix + name)
            ip("-n", self.prefix + name, "link", "set", "lo", "up")
        ip("-n", self.switch, "link", "add", "name", "wires", "up", "type", "bridge")
        for number, host in enumerate(["home", *self.hosts], 1):
            peer = ["peer", "name", "eth0", "netns", self.prefix + host]
            ip("-n", self.switch, "link", "add", "name", host, "type", "veth", *peer)
            ip("-n", self.switch, "link", "set", host, "master", "wires", "up")
            self._address(host, number)

    def _address(self, name, number):
        ip("-n", self.prefix + name, "address", "add", f"10.77.0.{number}/24", "dev", "eth0")
        ip("-n", self.prefix + name, "link", "set", "eth0", "up")

    def destroy(self):
        """Whatever runs in these namespaces was started by the test."""
        for name in ["switch", "home", *self.hosts]:
            with contextlib.suppress(subprocess.CalledProcessError):
                for pid in ip("netns", "pids", self.prefix + name).split():
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(int(pid), 9)
                ip("netns", "delete", self.prefix + name)

    def launcher_options(self):
        if (BIN / "ompi_info").exists():
            return [
                "--prtemca",
                "plm_ssh_agent",
                str(self.shell),
                "--prtemca",
                "plm_ssh_no_tree_spawn",
                "1",
            ]
        return ["-launcher", "ssh", "-launcher-exec", str(self.shell), "-localhost", "10.77.0.1"]

    def environment(self):
        return {
            **os.environ,
            "PROLOG_MR_MPIEXEC_OPTIONS": " ".join(self.launcher_options()),
            "UCX_TLS": "tcp,self",
            "UCX_NET_DEVICES": "eth0",
            "OMPI_MCA_pml": "ob1",
            "OMPI_MCA_btl": "tcp,self",
            "OMPI_MCA_btl_tcp_if_include": "eth0",
        }

    def received(self, host):
        counter = "/sys/class/net/eth0/statistics/rx_bytes"
        return int(ip("netns", "exec", self.prefix + host, "cat", counter))

    def cut(self, host):
        ip("-n", self.switch, "link", "set", host, "down")

    def pids(self, host):
        return ip("netns", "pids", self.prefix + host).split()


@contextlib.contextmanager
def network(folder, hosts):
    if sys.platform != "linux" or os.geteuid() != 0 or not shutil.which("ip"):
        pytest.skip("network namespaces need root and iproute2")
    made = Network(folder, hosts)
    try:
        try:
            made.build()
        except subprocess.CalledProcessError as error:
            pytest.skip(f"cannot make network namespaces: {error.stderr}")
        yield made
    finally:
        made.destroy()
