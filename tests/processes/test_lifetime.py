"""How processes start, wait and end."""

import os
import pty
import re
import resource
import select
import signal
import subprocess
import sys
import time

import psutil
import pytest

from tests.conftest import MPIEXEC, ROOT, run, swipl_command
from tests.processes.support import Session, all_gone, wait_until

BUSY = """
spin(_, _) :- repeat, fail.
begin :- map_reduce_call(default, spin, length, range(1, 100)), sleep(0.2).
"""


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize(("ending", "failed"), [("true", False), ("throw(oops)", True)])
def test_a_script_that_leaves_live_teams_ends_every_rank(tmp_path, ranks, ending, failed):
    program = BUSY + f"main :- init_interface([processes(3)]), begin, say(up), read(_), {ending}."
    with Session(tmp_path, program, ranks=ranks) as session:
        session.expect("up")
        family = session.family()
        assert (session.finish() != 0) == failed
        assert all_gone(family)


@pytest.mark.parametrize("processes", [2, 4])
def test_killing_the_main_process_leaves_nothing(tmp_path, processes):
    segments = set(os.listdir("/dev/shm"))
    program = BUSY + f"main :- init_interface([processes({processes})]), begin, say(up), read(_)."
    with Session(tmp_path, program) as session:
        session.expect("up")
        family = session.family()
        assert len(family) >= processes - 1
        session.process.kill()
        assert all_gone(family)
    assert wait_until(lambda: set(os.listdir("/dev/shm")) <= segments)


def test_started_processes_cannot_be_reached_and_rest_when_idle(tmp_path):
    program = """main :- init_interface([processes(4)]),
        map_reduce(succ, sum_list, range(1, 1000), _), say(up), read(_)."""
    with Session(tmp_path, program) as session:
        session.expect("up")
        everyone = [psutil.Process(session.process.pid), *session.family()]
        assert [process.net_connections("inet") for process in everyone] == [[]] * len(everyone)
        before = [sum(process.cpu_times()[:2]) for process in everyone]
        time.sleep(2)
        spent = [sum(p.cpu_times()[:2]) - then for p, then in zip(everyone, before, strict=True)]
        assert max(spent) < 0.4  # Busy waiting would take 2.


@pytest.mark.parametrize("python", [False, True])
def test_stopped_processes_do_not_outlive_a_killed_caller(tmp_path, python):
    program = "main :- init_interface([processes(3)]), say(up), read(_)."
    if python:
        program = "import prolog_mr; prolog_mr.init(3); print('up', flush=True); input()"
    with Session(tmp_path, program, python=python) as session:
        session.expect("up")
        family = session.family()
        for process in family:
            process.suspend()
            wait_until(lambda each=process: each.status() == psutil.STATUS_STOPPED)
        session.process.kill()
        assert all_gone(family)


def test_a_stopped_companion_that_posix_would_not_wake_does_not_outlive_its_caller(tmp_path):
    adopter = """import ctypes, subprocess, sys
ctypes.CDLL(None).prctl(36, 1)  # PR_SET_CHILD_SUBREAPER: no group in this session is orphaned.
subprocess.run(sys.argv[1:])
input()"""
    program = "main :- init_interface([processes(2)]), say(up), sleep(60)."
    with Session(tmp_path, program, prefix=[sys.executable, "-c", adopter]) as session:
        session.expect("up")
        family = session.family()
        (caller,) = psutil.Process(session.process.pid).children()
        (companion,) = caller.children()
        companion.suspend()
        wait_until(lambda: companion.status() == psutil.STATUS_STOPPED)
        caller.kill()
        assert all_gone(family)


def test_a_worker_stuck_in_python_does_not_outlive_a_killed_caller(tmp_path):
    program = """
import os, prolog_mr
prolog_mr.init(2)
stuck = lambda _: os.write(1, b"up\\n") and sum(range(10**15))
prolog_mr.Communicator(resources={1: 1}).map(stuck, [1])"""
    with Session(tmp_path, program, python=True) as session:
        session.expect("up")
        family = session.family()
        session.process.kill()
        assert all_gone(family)


@pytest.mark.parametrize("ranks", [None, 2])
def test_jobs_work_with_thousands_of_files_open(swipl, ranks):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(4096, limits[1]), limits[1]))
    program = """main :- forall(between(1, 3000, _), ( open('/dev/null', read, In),
                                                       set_stream(In, close_on_exec(false)) )),
        init_interface([processes(3)]), create_communicator(far, [1-1]),
        pipeline(range(1, 9), [map(succ), reduce(sum_list)], Sum, [communicator(far)]),
        print(Sum)."""
    try:
        assert swipl(program, ranks=ranks) == "54"
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


@pytest.mark.parametrize("pause", [0, 0.2, 1])
def test_ctrl_c_ends_a_script_at_any_time(tmp_path, pause):
    program = f"""{BUSY}
        main :- say(up), pipeline([1], [], _), init_interface([processes(3)]),
            map_reduce(spin, length, range(1, 100), _)."""
    with Session(tmp_path, program, prefix=["env", "--default-signal=INT"]) as session:
        session.expect("up")
        time.sleep(pause)
        family = session.family()
        os.killpg(session.process.pid, signal.SIGINT)
        assert session.process.wait(20) != 0
        assert all_gone(family)


def test_only_one_module_needs_linux():
    calls = r"eventfd|epoll|sched_[gs]etaffinity|SO_PEERCRED|pidfd|memory_maps|/dev/shm|/proc/"
    users = [path for path in ROOT.glob("prolog_mr/**/*.py") if re.search(calls, path.read_text())]
    assert [path.name for path in users] == ["linux.py"]


@pytest.mark.parametrize("processes", [1, 2])
def test_ctrl_c_stops_a_job_in_swipl(tmp_path, processes):
    program = f"""{BUSY}
        stop(_) :- throw(interrupted).
        main :- init_interface([processes({processes})]), on_signal(int, _, stop),
            map_reduce(succ, length, [1], _), say(up),
            catch(map_reduce(spin, length, range(1, 100), _), interrupted, true),
            map_reduce(succ, sum_list, [1, 2], Sum), say(Sum)."""
    with Session(tmp_path, program) as session:
        session.expect("up")
        time.sleep(0.5)
        os.killpg(session.process.pid, signal.SIGINT)
        session.expect("5")


@pytest.mark.parametrize("processes", [1, 2])
@pytest.mark.parametrize(
    "job", ['"[_, _]>>(repeat, fail)", "length"', '"succ", "[_, _]>>(repeat, fail)"', '"succ", nap']
)
def test_ctrl_c_stops_a_job_in_python(tmp_path, processes, job):
    program = f"""
import prolog_mr, signal, time
signal.signal(signal.SIGINT, signal.default_int_handler)
nap = lambda values: time.sleep(100)
prolog_mr.init({processes})
prolog_mr.map_reduce("succ", len, [1])
try:
    print("up", flush=True)
    prolog_mr.map_reduce({job}, range(100))
except KeyboardInterrupt:
    print(prolog_mr.map_reduce("succ", "sum_list", [1, 2]), flush=True)
"""
    with Session(tmp_path, program, python=True) as session:
        session.expect("up")
        time.sleep(0.5)
        os.killpg(session.process.pid, signal.SIGINT)
        session.expect("5")
        assert session.finish() == 0


@pytest.mark.parametrize("ranks", [None, 3])
def test_a_message_past_the_cap_arrives(swipl, monkeypatch, ranks):
    monkeypatch.setenv("PROLOG_MR_MAX_MESSAGE", "4096")
    program = """main :- init_interface([processes(3)]), create_communicator(far, [2-1]),
        format(string(Text), '~*c', [3000000, 0'x]),
        map_reduce_maplist(string_upper, [Text], [Upper], [communicator(far)]),
        string_upper(Text, Upper), write(arrived)."""
    assert swipl(program, ranks=ranks) == "arrived"


def test_the_launchers_count_wins_in_python_too(tmp_path):
    program = """
import prolog_mr
print(prolog_mr.init(processes=5).processes, prolog_mr.map_reduce(abs, sum, range(-9, 9)))
raise SystemExit(3)"""
    done = run([*MPIEXEC, "-n", "2", sys.executable, "-c", program])
    assert (done.stdout, done.returncode) == ("2 81\n", 3)


def test_one_process_starts_neither_python_nor_mpi(tmp_path):
    program = """main :- init_interface, map_reduce(succ, sum_list, [1], _),
        say(up), read(_)."""
    with Session(tmp_path, program) as session:
        session.expect("up")
        assert session.family() == []


def test_processes_work_without_any_mpi(tmp_path):
    program = """
import os, time, prolog_mr
from prolog_mr.cluster import launcher
launcher.on_this_machine = lambda count: None
prolog_mr.init(4, workers=1)
print(len(set(prolog_mr.map(lambda _: time.sleep(0.01) or os.getpid(), range(200)))))"""
    with Session(tmp_path, program, python=True) as session:
        session.expect("4")


def test_the_interface_can_start_again(swipl):
    program = """main :- forall(member(N, [2, 1, 3]),
        ( init_interface([processes(N), workers(1)]), communicator_property(default, workers(W)),
          map_reduce(succ, sum_list, range(1, 9), S), print(W-S), nl, end_interface ))."""
    assert swipl(program).split() == ["2-54", "1-54", "3-54"]


def test_sixteen_ranks(swipl):
    program = """
        where(X, Rank-Y) :- sleep(0.002), map_reduce_rank(Rank), Y is X*X.
        main :- init_interface, map_reduce_maplist(where, range(1, 2000), Pairs),
            pairs_keys_values(Pairs, Ranks, Squares), sort(Ranks, Distinct), length(Distinct, N),
            sum_list(Squares, Sum), print(N-Sum)."""
    assert swipl(program, ranks=16) == "16-2668667000"


def test_a_long_job_shows_progress_on_a_terminal_only(tmp_path):
    script = tmp_path / "main.pl"
    script.write_text(
        """:- use_module(library(prolog_mr)).
        main :- init_interface([workers(1)]),
            map_reduce([_, x]>>sleep(0.1), length, range(1, 15), _)."""
    )
    assert run(swipl_command(script)).stderr == ""
    ours, theirs = pty.openpty()
    subprocess.run(swipl_command(script), stdin=subprocess.DEVNULL, stderr=theirs, timeout=60)
    assert select.select([ours], [], [], 0)[0]
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    assert "####" in shown
    assert " items" in shown


def test_an_mpi_without_thread_support_is_named():
    program = """
import mpi4py
mpi4py.rc.thread_level = "single"
from mpi4py import MPI
import prolog_mr
prolog_mr.init()
"""
    done = run([*MPIEXEC, "-n", 2, sys.executable, "-c", program], timeout=30)
    assert done.returncode != 0
    assert "without thread support" in done.stderr
