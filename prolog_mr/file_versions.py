"""Results that are remembered for as long as the files behind them stay the same."""

import functools
import hashlib
import os
import time
from collections.abc import Hashable, Iterable

_SETTLED_SECONDS = 2


def version(paths: Iterable[str]) -> Hashable:
    """A key for a cache. That of a file so fresh that a write could go unseen equals no other."""
    states = list(map(os.stat, paths))
    if any(time.time() - state.st_ctime < _SETTLED_SECONDS for state in states):
        return object()
    return tuple((s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in states)


def file_hash(path: str) -> str:
    """The SHA-256 of a file."""
    return _hash(path, version([path]))


@functools.lru_cache(100_000)
def _hash(path: str, _version: Hashable) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
