"""Locks between processes and threads. The kernel frees them when their holder dies.

`flock` is called directly: importing filelock costs more than all else that a turn does.
Lock files are never deleted, since two holders could then lock different files of one name.
"""

import fcntl
import time
from _thread import LockType, allocate_lock
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from task_shepherd.errors import NotNow

_RETRY_SECONDS = 0.005

# Threads queue here first, since those that polled the file would slow down its holder.
_in_this_process: dict[Path, LockType] = {}


@contextmanager
def locked(path: Path, timeout: float, busy: str) -> Iterator[int]:
    """Gives the lock's descriptor, or `NotNow(busy)` after `timeout` seconds (negative: never)."""
    path.parent.mkdir(parents=True, exist_ok=True)
    deadline = time.monotonic() + timeout
    turn = _in_this_process.setdefault(path, allocate_lock())
    if not turn.acquire(timeout=timeout if timeout >= 0 else -1):
        raise NotNow(busy)
    try:
        with path.open("ab") as file:
            while not _took(file.fileno(), fcntl.LOCK_EX | (fcntl.LOCK_NB if timeout >= 0 else 0)):
                if time.monotonic() >= deadline:
                    raise NotNow(busy)
                time.sleep(_RETRY_SECONDS)
            yield file.fileno()
    finally:
        turn.release()


def is_locked(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return not _took(file.fileno(), fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False


def _took(descriptor: int, operation: int) -> bool:
    try:
        fcntl.flock(descriptor, operation)
    except BlockingIOError:
        return False
    return True
