"""Deciding when an idle watcher looks at everything again, which is dear in a large checkout."""

import resource
import time
from collections.abc import Callable
from pathlib import Path

from task_shepherd.engine.requests import PROTECTED
from task_shepherd.runner import workdirs
from task_shepherd.runner.activity import activities
from task_shepherd.runner.status import PlanStatus
from task_shepherd.system.files import signature

# Resting this many times as long as a look took keeps a watcher to half a CPU second a minute.
_REST_PER_CPU_SECOND = 120
_LONGEST_REST_SECONDS = 60


class IdleLooks:
    """Between full looks it watches only what the last one waits for: a few files, and the time."""

    def __init__(self) -> None:
        self._last: PlanStatus | None = None
        self._files: list[Path] = []
        self._signatures: list[object] = []
        self._due_at = 0.0

    def look(self, read: Callable[[], PlanStatus]) -> PlanStatus:
        """Take a full look with `read`."""
        # Taken first, so that a change during the look leads to another.
        signatures, began = self._signatures_now(), _cpu_seconds()
        status = read()
        rest = (_cpu_seconds() - began) * _REST_PER_CPU_SECOND
        # A look that follows new events may have done work, so its cost says nothing.
        if self._last is None or self._last.seq != status.seq:
            rest = 0
        acts = (*status.later.values(), *status.meanwhile.values())
        moments = [time.time() + min(rest, _LONGEST_REST_SECONDS), *(a.not_before for a in acts)]
        self._last, self._files, self._signatures = status, _awaited(status), signatures
        self._due_at = min(moments)
        return status

    def is_due(self) -> bool:
        return (
            self._last is None
            or time.time() >= self._due_at
            or self._signatures_now() != self._signatures
            or activities(self._last.plan) != self._last.activities
        )

    def _signatures_now(self) -> list[object]:
        return [signature(file) for file in self._files]


def _awaited(status: PlanStatus) -> list[Path]:
    """The plan's own files, and the protected ones that the user may put back."""
    plan, state = status.plan, status.state
    files = [plan.journal, *(plan.path / name for name in state.files)]
    for request in status.requests:
        if PROTECTED.matches(request.ask):
            facts = PROTECTED.facts(request.ask)
            workdir = workdirs.workdir_of(plan, state, facts["workspace"])
            root = workdirs.checkpoints_in(plan, state, workdir).root
            files += [root / path for path in facts["files"]]
    return files


def _cpu_seconds() -> float:
    """This process's, with those of the children that have ended."""
    used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(each.ru_utime + each.ru_stime for each in used)
