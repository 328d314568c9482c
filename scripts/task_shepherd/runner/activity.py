"""One process at a time checks or acts for a segment, and the others can see that it does."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from task_shepherd.errors import NotNow
from task_shepherd.plan.directory import PlanDir
from task_shepherd.system.files import file_name, read_if_there, replace_file
from task_shepherd.system.locks import is_locked, locked

# Long enough to outlast another command's glance at the lock.
_PATIENCE_SECONDS = 0.3


class Activity(NamedTuple):
    segment: str
    # checks or action
    reason: str
    doing: str
    since: float


@contextmanager
def claim_segment(
    plan: PlanDir, segment: str, seconds: float = _PATIENCE_SECONDS
) -> Iterator[None]:
    busy = f"Another command is already checking or closing {segment}. Wait for it to end."
    with locked(plan.run_dir / "locks" / f"{file_name(segment)}.lock", seconds, busy):
        yield


@contextmanager
def announce(plan: PlanDir, segment: str, reason: str, doing: str) -> Iterator[None]:
    """For the holder of the segment's claim."""
    notice = plan.run_dir / "active" / f"{file_name(segment)}.json"
    replace_file(notice, json.dumps(Activity(segment, reason, doing, time.time())).encode())
    try:
        yield
    finally:
        notice.unlink(missing_ok=True)
        # Wakes the watchers, also where nothing was recorded.
        with suppress(OSError):
            os.utime(plan.journal)


def activities(plan: PlanDir) -> list[Activity]:
    """A notice whose lock is free was left by a process that was killed."""
    folder = plan.run_dir / "active"
    notices = [
        read_if_there(notice)
        for notice in (sorted(folder.glob("*.json")) if folder.is_dir() else ())
        if is_locked(plan.run_dir / "locks" / f"{notice.stem}.lock")
    ]
    return [Activity(*json.loads(notice)) for notice in notices if notice]


def driver_lock(plan: PlanDir) -> Path:
    """Held by `shepherd run` for as long as it drives the plan."""
    return plan.run_dir / "driver.lock"


def refuse_if_active(plan: PlanDir) -> None:
    if activities(plan) or is_locked(driver_lock(plan)):
        raise NotNow(f"{plan.name} is busy with checks or a driver. Let that end, or stop it.")
