"""Locks between processes and threads. The kernel frees them when their holder dies.

A free lock is taken with `flock`, since importing filelock costs more than all else that a turn
does. For a lock that is held, filelock does the waiting.
Lock files are never deleted, since two holders could then lock different files of one name.
"""

import fcntl
import time
from _thread import LockType, allocate_lock
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from task_shepherd.errors import NotNow

_POLL_SECONDS = 0.005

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
            while not _took(file.fileno(), fcntl.LOCK_EX):
                left = max(0, deadline - time.monotonic()) if timeout >= 0 else -1
                _wait_until_free(path, left, busy)
            yield file.fileno()
    finally:
        turn.release()


def is_locked(path: Path) -> bool:
    """Whether anyone holds the lock now."""
    try:
        with path.open("rb") as file:
            return not _took(file.fileno(), fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


def _wait_until_free(path: Path, timeout: float, busy: str) -> None:
    """Wait for the lock and give it back at once, for the caller to take on its own descriptor.

    filelock unlocks on release, which would free the lock under a child that inherited it.
    """
    from filelock import FileLock, Timeout

    lock = FileLock(path, fallback_to_soft=False, preserve_lock_file=True)
    try:
        lock.acquire(timeout, _POLL_SECONDS)
    except Timeout:
        raise NotNow(busy) from None
    lock.release()


def _took(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
