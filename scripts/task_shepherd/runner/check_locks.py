"""Checks with the same `lock` take turns, in all plans of a repository."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from task_shepherd.errors import NotNow
from task_shepherd.plan.directory import PlanDir
from task_shepherd.system.git import worktrees
from task_shepherd.system.git.checkouts import checkout_around
from task_shepherd.system.locks import locked

_FIRST_PROGRESS_SECONDS, _PROGRESS_SECONDS = 2, 60


@contextmanager
def turn_at(name: str, plan: PlanDir, workdir: Path, label: str) -> Iterator[None]:
    """Waits as long as it takes: each holder has a time limit, and one that dies lets go."""
    with ExitStack() as stack:
        # A sandbox hides the lock, and has a git folder of its own.
        if name and not plan.confined:
            file, began, pause = _file(name, workdir), time.monotonic(), _FIRST_PROGRESS_SECONDS
            while not _took(stack, file, pause):
                pause, waited = _PROGRESS_SECONDS, time.monotonic() - began
                line = f"{label}: a check has waited {waited:.0f} s for the lock {name}"
                print(line, file=sys.stderr, flush=True)
        yield


def _took(stack: ExitStack, file: Path, seconds: float) -> bool:
    try:
        stack.enter_context(locked(file, seconds, ""))
    except NotNow:
        return False
    return True


def _file(name: str, workdir: Path) -> Path:
    checkout = checkout_around(workdir)
    folder = checkout.common_dir / "task-shepherd" if checkout else worktrees.home()
    # Some file systems ignore case, so all do.
    return folder / f"check-{name.lower()}.lock"
