"""One driver at a time, and none beside the agents of one that was killed."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from task_shepherd.errors import NotNow
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.activity import driver_lock
from task_shepherd.system.locks import locked

# Long enough to outlast another command's glance at the lock.
_GLANCE_SECONDS = 0.3
_LEFTOVER_SECONDS = 15


@contextmanager
def sole_driver(plan: PlanDir) -> Iterator[int]:
    """Gives the descriptor of a second lock, which each agent's process group inherits."""
    busy = f"Another `shepherd run` is driving {plan.name}. Watch it with `shepherd status`."
    with (
        locked(driver_lock(plan), _GLANCE_SECONDS, busy),
        (plan.run_dir / "agents.lock").open("ab") as lock,
    ):
        deadline = time.monotonic() + _LEFTOVER_SECONDS
        while not _took(lock):
            if time.monotonic() > deadline:
                raise NotNow(f"An earlier run's agent still holds {lock.name}. Let it end first.")
            time.sleep(0.05)
        yield lock.fileno()


def _took(lock: IO[bytes]) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
