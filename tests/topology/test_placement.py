"""Team sizes and binding on hosts that are described in a directory standing for /."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from prolog_mr.cluster import linux
from tests.conftest import run

TWO_SOCKETS = {0: "0-3,8-11", 1: "4-7,12-15"}


def describe(root, allowed, nodes, files=()):
    described = {
        "proc/self/status": f"Name:\tswipl\nCpus_allowed_list:\t{allowed}",
        "sys/devices/system/node/online": ",".join(map(str, nodes)),
        **{f"sys/devices/system/node/node{node}/cpulist": cpus for node, cpus in nodes.items()},
        **dict(files),
    }
    for name, text in described.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
    return root


def answer(root, goal, library="prolog_mr/team/placement"):
    """What `goal` binds X to on the host described in `root`."""
    command = [
        "swipl",
        "-q",
        "-g",
        f"use_module(library({library})), {goal}, print(X)",
        "-t",
        "halt",
    ]
    environment = {**os.environ, "PROLOG_MR_FSROOT": str(root)}
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, check=True
    ).stdout


def team_sizes(root, ranks):
    return answer(
        root, f"findall(W, (between(1,{ranks},N), I is N-1, auto_workers({ranks},I,W)), X)"
    )


@pytest.mark.parametrize(
    ("allowed", "ranks", "sizes"),
    [("0-15", 1, "[16]"), ("0-15", 3, "[5,5,6]"), ("2,4-5", 1, "[3]"), ("0-1", 3, "[1,1,1]")],
)
def test_ranks_share_the_affinity_mask(tmp_path, allowed, ranks, sizes):
    assert team_sizes(describe(tmp_path, allowed, TWO_SOCKETS), ranks) == sizes


def test_ranks_that_the_launcher_bound_apart_do_not_share(tmp_path):
    root = describe(tmp_path, "0-3", TWO_SOCKETS)
    assert answer(root, "auto_workers([[4,5,6,7],[0,1,2,3],[8,9]], 1, X)") == "4"
    assert answer(root, "auto_workers([[4,5,6,7],[0,1,2,3],[0,1,2,3]], 2, X)") == "2"


@pytest.mark.parametrize(
    ("files", "sizes"),
    [
        ({"proc/self/cgroup": "0::/", "sys/fs/cgroup/cpu.max": "max 100000"}, "[8,8]"),
        ({"proc/self/cgroup": "0::/", "sys/fs/cgroup/cpu.max": "550000 100000"}, "[2,3]"),
        ({"proc/self/cgroup": "0::/", "sys/fs/cgroup/cpu.max": "20000 100000"}, "[1,1]"),
        (
            {
                "proc/self/cgroup": "0::/jobs/mine",
                "sys/fs/cgroup/jobs/cpu.max": "400000 100000",
                "sys/fs/cgroup/jobs/mine/cpu.max": "800000 100000",
            },
            "[2,2]",
        ),
        (
            {
                "proc/self/cgroup": "3:cpuset:/\n2:cpu,cpuacct:/docker/not-mounted-here",
                "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "300000",
                "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "50000",
            },
            "[3,3]",
        ),
        (
            {
                "proc/self/cgroup": "1:cpu:/",
                "sys/fs/cgroup/cpu/cpu.cfs_quota_us": "-1",
                "sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000",
            },
            "[8,8]",
        ),
    ],
)
def test_the_tightest_quota_is_shared(tmp_path, files, sizes):
    assert team_sizes(describe(tmp_path, "0-15", TWO_SOCKETS, files), 2) == sizes


def test_sockets_hold_only_allowed_cpus_that_are_online(tmp_path):
    nodes = {0: "0-1", 1: "2-3", 2: "", 4: "4-5"}
    root = describe(tmp_path, "2-63", nodes, {"sys/devices/system/cpu/online": "0-4"})
    assert answer(root, "host_sockets(X)") == "[1-[2,3],4-[4]]"


def test_hardware_threads_count_as_one_core(tmp_path):
    siblings = {
        f"sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list": f"{cpu % 2},{cpu % 2 + 2}"
        for cpu in range(4)
    }
    assert answer(describe(tmp_path, "0-3", {0: "0-3"}, siblings), "core_count([0,1,2], X)") == "2"


def test_a_system_without_these_files_is_one_socket(tmp_path):
    goal = "set_prolog_flag(cpu_count, 3), host_sockets(X)"
    assert answer(tmp_path, goal) == "[0-[0,1,2]]"


@pytest.mark.parametrize(
    ("host", "sockets"),
    [("0-1", "[0,0,1,1]"), ("0-2", "[0,0,0,0]"), ("1-2", "[1,1,1,1]"), ("31-32", "[1,1,1,1]")],
)
def test_a_team_spreads_over_the_sockets_of_its_share(tmp_path, host, sockets):
    goal = f"findall(S, (between(0,3,I), place_worker(I,4,{host},S)), X)"
    assert answer(describe(tmp_path, "0-15", TWO_SOCKETS), goal) == sockets


def test_placement_starts_no_python(tmp_path):
    goal = """place_worker(0,1,0-1,_), interleaved(true),
        findall(M, (member(M, [janus, prolog_mr_companion]), current_module(M)), X)"""
    assert answer(describe(tmp_path, "0-15", TWO_SOCKETS), goal) == "[]"


@pytest.fixture
def split_host(tmp_path):
    """Two of this machine's real CPUs, described as a socket each."""
    cpus = sorted(os.sched_getaffinity(0))[:2]
    if len(cpus) < 2:
        pytest.skip("needs two CPUs")
    return describe(tmp_path, f"{cpus[0]},{cpus[1]}", dict(enumerate(map(str, cpus)))), cpus


def test_workers_of_a_real_job_are_bound_to_their_sockets(split_host):
    root, cpus = split_host
    goal = (
        "assertz((mask(_, M) :- sleep(0.02), thread_self(T), thread_affinity(T, M, M))),"
        "map_reduce(mask, sort, range(1, 20), X)"
    )
    assert answer(root, goal, "prolog_mr") == f"[[{cpus[0]}],[{cpus[1]}]]"


def memory_policy():
    return Path("/proc/thread-self/numa_maps").read_text().split()[1]


def test_shared_data_is_interleaved_and_then_the_policy_is_restored(split_host):
    if not linux.interleave([0]):
        pytest.skip("this system does not allow a memory policy")
    assert memory_policy() == "interleave:0"
    assert not linux.interleave([0]), "a policy in force is kept"
    assert linux.keep_local()
    assert memory_policy() == "default"

    program = """
from prolog_mr import bridge
bridge.load("team/placement")
goal = '''assertz((policy(_P) :- read_file_to_string('/proc/thread-self/numa_maps', _Maps, []),
                               split_string(_Maps, ' :', '', [_, _P|_]))),
    prolog_mr_placement:interleaved(user:policy(During)), policy(After)'''
found = bridge.janus.query_once(goal)
print(found["During"], found["After"])"""
    environment = {**os.environ, "PROLOG_MR_FSROOT": str(split_host[0])}
    assert run([sys.executable, "-c", program], env=environment).stdout == "interleave default\n"
