"""Outside launchers: joining up, refusing, and the variables that they leave behind."""

import os
import subprocess
import sys

import pytest

from tests.conftest import MPIEXEC, run, swipl_command
from tests.processes.hosts import network
from tests.processes.slurm import slurm
from tests.processes.support import PRELUDE

COUNT = """main :- init_interface([processes(3), workers(1)]),
    communicator_property(default, workers(Count)), map_reduce(succ, sum_list, range(0, 9), Sum),
    say(Count-Sum)."""


@pytest.fixture
def script(tmp_path):
    (path := tmp_path / "main.pl").write_text(PRELUDE + COUNT)
    return path


@pytest.mark.parametrize(
    "left",
    [
        "SLURM_STEP_NUM_TASKS=4",
        "SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0 SLURM_TASK_PID=99999999",
        f"SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0 SLURM_TASK_PID={os.getpid()} SLURM_PTY_PORT=1",
        "PMI_SIZE=4 PMI_RANK=1 PMI_FD=900",
        "OMPI_COMM_WORLD_SIZE=4 OMPI_COMM_WORLD_RANK=2",
    ],
    ids=["slurm", "ended task", "srun --pty", "mpich", "open mpi"],
)
def test_a_variable_left_over_changes_nothing(script, left):
    done = run(["env", *left.split(), *swipl_command(script)])
    assert done.stdout == "3-55\n", done.stderr


def test_a_lone_rank_can_start_processes(script):
    done = run(swipl_command(script, ranks=1))
    assert done.stdout == "3-55\n", done.stderr


def test_tasks_that_cannot_join_up_are_refused(script):
    task = ["SLURM_STEP_NUM_TASKS=2", "SLURM_PROCID=1", f"SLURM_TASK_PID={os.getpid()}"]
    done = run(["env", *task, *swipl_command(script)])
    assert (done.stdout, done.returncode != 0) == ("", True)
    assert "srun --mpi=pmi2" in done.stderr


@pytest.mark.parametrize("ranks", [None, 2])
def test_the_child_of_a_rank_is_no_rank(swipl, script, ranks):
    child = script.rename(script.with_name("child.pl"))
    program = f"""
        child(_, Status) :- shell('{" ".join(swipl_command(child))}', Status).
        main :- init_interface([processes(3)]), create_communicator(far, [1-1]),
            map_reduce_maplist(child, [x], [0], [communicator(far)])."""
    assert swipl(program, ranks=ranks) == "3-55\n"


def test_the_child_of_a_python_rank_is_no_rank(script):
    program = f"""
import prolog_mr, subprocess
prolog_mr.init()
subprocess.run({swipl_command(script)!r}, close_fds=False)"""
    assert run([*MPIEXEC, "-n", 2, sys.executable, "-c", program]).stdout == "3-55\n"


@pytest.mark.slow
@pytest.mark.timeout(300)
def test_slurm(tmp_path, script):
    python = [sys.executable, "-c", "import prolog_mr; print(prolog_mr.init().processes)"]
    with network(tmp_path, []) as net, slurm(tmp_path, net) as inside:

        def srun(*command: object) -> subprocess.CompletedProcess[str]:
            return run([*inside, "srun", "--overcommit", *command], cwd=tmp_path)

        for command, answer in [(swipl_command(script), "2-55\n"), (python, "2\n")]:
            joined = srun("-n2", "--mpi=pmi2", *command)
            assert (joined.stdout, joined.returncode) == (answer, 0), joined.stderr
            plain = srun("-n2", *command)
            assert (plain.stdout, plain.returncode != 0) == ("", True)
            assert "srun --mpi=pmi2" in plain.stderr

        assert srun("-n1", *swipl_command(script)).stdout == "3-55\n"
        farm = srun("-n2", "env", "-u", "SLURM_STEP_NUM_TASKS", *python)
        assert farm.stdout == "1\n1\n"
        batch = ["salloc", "--overcommit", "-n2", *swipl_command(script, ranks=2)]
        assert run([*inside, *batch], cwd=tmp_path).stdout == "2-55\n"
