"""The hashes of input files."""

import hashlib
import os
import time
from functools import lru_cache

_SETTLED_SECONDS = 2


def file_hash(path: str) -> str:
    """The SHA-256 of a file.

    It is remembered while the file's size and times stay the same, but not for a file so fresh
    that another write could still get the same times.
    """
    status = os.stat(path)
    if time.time() - status.st_ctime < _SETTLED_SECONDS:
        return _hash(path)
    stamp = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return _remembered(path, stamp)


def _hash(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache(maxsize=100_000)
def _remembered(path: str, stamp: tuple[int, ...]) -> str:
    return _hash(path)
