"""Whether an outside launcher started this process, going by the variables that it sets.

Variables outlive their launcher in shells and pass to children, so each sign is checked.
"""

import os
import stat

lazy import psutil

_PREFIXES = ("PMI_", "PMIX_", "OMPI_COMM_WORLD_", "MPI_LOCAL", "SLURM_STEP_NUM_TASKS")
_HARMLESS = {"PMI_RANK", "OMPI_COMM_WORLD_RANK"}

ADVICE = (
    "Start them with `mpiexec` or `srun --mpi=pmi2`. If each task is meant to run a job of its "
    "own, start it with `env -u SLURM_STEP_NUM_TASKS`."
)


def variables() -> list[str]:
    """The variables that would make a child process take itself for a rank."""
    return [name for name in os.environ.keys() - _HARMLESS if name.startswith(_PREFIXES)]


def size() -> int:
    """How many processes were started together with this one, itself included."""
    if has_channel():
        return _count("PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS")
    return _count("SLURM_STEP_NUM_TASKS") if _is_slurm_task() else 1


def has_channel() -> bool:
    """Whether MPI has a way to reach the launcher, and through it the others."""
    if "PMI_FD" in os.environ:
        try:
            return stat.S_ISSOCK(os.fstat(int(os.environ["PMI_FD"])).st_mode)
        except OSError, ValueError:
            return False
    return not os.environ.keys().isdisjoint(["PMI_PORT", "PMI_CONTROL_PORT", "PMIX_NAMESPACE"])


def all_on_this_machine() -> bool:
    return _count("MPI_LOCALNRANKS", "OMPI_COMM_WORLD_LOCAL_SIZE") == size()


def _is_slurm_task() -> bool:
    """Under `srun --pty` the task is a shell, and what is typed there runs once."""
    if "SLURM_PROCID" not in os.environ or "SLURM_PTY_PORT" in os.environ:
        return False
    task = os.environ.get("SLURM_TASK_PID")
    me = psutil.Process()
    return task is None or task in (str(process.pid) for process in [me, *me.parents()])


def _count(*names: str) -> int:
    return next((int(text) for name in names if (text := os.environ.get(name, "")).isdecimal()), 1)
