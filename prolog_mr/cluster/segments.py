"""MPICH's shared memory, whose names it removes only after an orderly end."""

import contextlib
from pathlib import Path

import psutil

_FOLDER = Path("/dev/shm")


def existing() -> set[Path]:
    return set(_FOLDER.glob("mpich_*"))


def unlink_own() -> None:
    """For when every rank has mapped its segments. With the names gone, a kill leaves nothing."""
    _unlink(existing() & _used_by(psutil.Process()))


def unlink_abandoned(segments: set[Path]) -> None:
    """Those of `segments` that no process uses: their makers were killed while MPI started."""
    if segments:
        _unlink(segments.difference(*map(_used_by, psutil.process_iter())))


def _used_by(process: psutil.Process) -> set[Path]:
    """A segment is opened, mapped and closed, so open files must be looked at first."""
    try:
        opened = {Path(file.path) for file in process.open_files()}
        return opened | {Path(region.path) for region in process.memory_maps()}
    except psutil.Error:
        return set()


def _unlink(segments: set[Path]) -> None:
    for segment in segments:
        with contextlib.suppress(FileNotFoundError, PermissionError):
            segment.unlink()
