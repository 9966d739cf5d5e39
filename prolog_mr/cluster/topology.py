"""The calling thread's NUMA memory policy, which Prolog has no call to set.

team/placement.pl finds the sockets and decides; it comes here only on a multi-socket host.
"""

import ctypes
import platform
import sys
from collections.abc import Sequence

_DEFAULT, _INTERLEAVE = 0, 3  # MPOL_* in <linux/mempolicy.h>
_WORD_BITS = 8 * ctypes.sizeof(ctypes.c_ulong)

# The C library wraps neither get_mempolicy(2) nor set_mempolicy(2), and libnuma is often absent.
_SYSCALLS = {
    "x86_64": (239, 238),
    "aarch64": (236, 237),
    "riscv64": (236, 237),
    "ppc64le": (260, 261),
}

_interleaving = False  # Whether an interleaving policy can be ours, and not the user's.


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
    numbers = _SYSCALLS.get(platform.machine())
    if sys.platform != "linux" or numbers is None:
        return False
    return bool(ctypes.CDLL(None).syscall(ctypes.c_long(numbers[which]), *arguments) == 0)
