"""All that needs Linux: CPU affinity, NUMA policy, a parent's death, and shared memory's files.

On other systems each function does no harm, and nothing depends on its doing more.
"""

import contextlib
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
lazy import ctypes

lazy import psutil

_LINUX = sys.platform == "linux"

_DEFAULT, _INTERLEAVE = 0, 3  # MPOL_* in <linux/mempolicy.h>
_SET_PARENT_DEATH_SIGNAL = 1  # PR_SET_PDEATHSIG in <linux/prctl.h>
_WORD_BITS = sys.maxsize.bit_length() + 1

# The C library wraps neither get_mempolicy(2) nor set_mempolicy(2), and libnuma is often absent.
_SYSCALLS = {
    "x86_64": (239, 238),
    "aarch64": (236, 237),
    "riscv64": (236, 237),
    "ppc64le": (260, 261),
}

_interleaving = False  # Whether an interleaving policy can be ours, and not the user's.


def allowed_cpus() -> list[int]:
    return sorted(os.sched_getaffinity(0)) if _LINUX else list(range(os.process_cpu_count() or 1))


def continue_when_parent_ends() -> None:
    """POSIX does that for neither a process that is still stopping nor one adopted in its session.

    The signal also comes when only the thread that started this process ends, and does no harm.
    """
    if _LINUX:
        ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, ctypes.c_ulong(signal.SIGCONT))


# The calling thread's memory policy, for team/placement.pl.


def interleave(nodes: Sequence[int]) -> bool:
    """Spread this thread's new pages over `nodes`, unless the user has chosen a policy."""
    global _interleaving
    if _policy() != _DEFAULT or not _set_policy(_INTERLEAVE, nodes):
        return False
    _interleaving = True
    return True


def keep_local() -> bool:
    """Undo `interleave`, which new threads inherit, so that pages go where the thread runs."""
    return _interleaving and _policy() == _INTERLEAVE and _set_policy(_DEFAULT, [])


def _policy() -> int | None:
    mode = ctypes.c_int()
    zero = ctypes.c_ulong(0)
    return mode.value if _syscall(0, ctypes.byref(mode), None, zero, None, zero) else None


def _set_policy(mode: int, nodes: Sequence[int]) -> bool:
    mask = (ctypes.c_ulong * (max(nodes, default=0) // _WORD_BITS + 1))()
    for node in nodes:
        mask[node // _WORD_BITS] |= 1 << node % _WORD_BITS
    return _syscall(1, ctypes.c_long(mode), mask, ctypes.c_ulong(len(mask) * _WORD_BITS + 1))


def _syscall(which: int, *arguments: object) -> bool:
    """Whether the call worked. Containers often forbid it, which costs speed and nothing else."""
    numbers = _SYSCALLS.get(os.uname().machine)
    if not _LINUX or numbers is None:
        return False
    return bool(ctypes.CDLL(None).syscall(ctypes.c_long(numbers[which]), *arguments) == 0)


# MPICH's shared memory, whose names it removes only after an orderly end.


def segments() -> set[Path]:
    return set(Path("/dev/shm").glob("mpich_*")) if _LINUX else set()


def unlink_own_segments() -> None:
    """For when every rank has mapped its segments. With the names gone, a kill leaves nothing."""
    if found := segments():
        _unlink(found & _used_by(psutil.Process()))


def unlink_abandoned(files: set[Path]) -> None:
    """Those of `files` that no process uses: their makers were killed while MPI started."""
    if files:
        _unlink(files.difference(*map(_used_by, psutil.process_iter())))


def _used_by(process: psutil.Process) -> set[Path]:
    """A segment is opened, mapped and closed, so open files must be looked at first."""
    try:
        opened = {Path(file.path) for file in process.open_files()}
        return opened | {Path(region.path) for region in process.memory_maps()}
    except psutil.Error:
        return set()


def _unlink(files: set[Path]) -> None:
    for segment in files:
        with contextlib.suppress(FileNotFoundError, PermissionError):
            segment.unlink()
