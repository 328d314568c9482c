"""A process that outlives the driver, to record and notify the stop of one that was killed.

It is a shell that reads a pipe which only the driver writes to. Even SIGKILL closes that, and the
shell then becomes this module.
"""

import json
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from task_shepherd.errors import ShepherdError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner import stops
from task_shepherd.runner.activity import driver_lock
from task_shepherd.runner.store import Store
from task_shepherd.system.locks import is_locked

_AFTER_THE_PIPE = """trap '' INT HUP TERM; plans=$(cat); exec "$@" <<<"$plans" """
# A dying process may close the pipe before it frees its locks.
_LOCK_SECONDS = 2


class KillNotice:
    """Leaving the `with` block calls the notice off, unless a plan is still covered."""

    def __init__(self) -> None:
        self._covered: set[PlanDir] = set()
        watched = [sys.executable, "-X", "utf8", "-P", "-m", __name__]
        self._process = subprocess.Popen(
            ["bash", "-c", _AFTER_THE_PIPE, "shepherd", *watched],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            bufsize=0,
            start_new_session=True,
        )

    def cover(self, plan: PlanDir) -> None:
        self._covered.add(plan)
        # Without the process, `status` still sees the stop, and the next `run` records it.
        with suppress(OSError):
            if pipe := self._process.stdin:
                pipe.write(f"{json.dumps(str(plan.path))}\n".encode())

    def uncover(self, plan: PlanDir) -> None:
        self._covered.discard(plan)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if not self._covered:
            with self._process:
                self._process.kill()


def _record_stops() -> None:
    deadline = time.monotonic() + _LOCK_SECONDS
    for line in dict.fromkeys(filter(str.strip, sys.stdin)):
        plan = PlanDir.at(Path(json.loads(line)))
        while is_locked(driver_lock(plan)) and time.monotonic() < deadline:
            time.sleep(0.05)
        with suppress(ShepherdError, OSError):
            if plan.journal.exists():
                stops.record_stop(Store(plan), "killed", stops.KILLED, if_gone=True)


if __name__ == "__main__":
    _record_stops()
