"""Locks between processes and threads. The kernel frees them when their holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from task_shepherd.errors import NotNow


@contextmanager
def locked(path: Path, timeout: float, busy: str) -> Iterator[None]:
    """Raises `NotNow(busy)` after `timeout` seconds; a negative one waits for ever."""
    from filelock import FileLock, Timeout

    lock = FileLock(path)
    try:
        lock.acquire(timeout=timeout, poll_interval=0.005)
    except Timeout:
        raise NotNow(busy) from None
    try:
        yield
    finally:
        lock.release()


def is_locked(path: Path) -> bool:
    if not path.exists():
        return False
    try:
        with locked(path, 0, ""):
            return False
    except NotNow:
        return True
