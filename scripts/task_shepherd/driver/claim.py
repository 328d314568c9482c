"""Holding the claim on a plan that has travelled, for as long as it is driven."""

import os
import signal
import sys
from contextlib import AbstractContextManager, nullcontext

from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.travelled import travelled
from task_shepherd.text import plain


def claimed(plan: PlanDir) -> AbstractContextManager[None]:
    """Raises if another machine has the plan. If one takes it over later, the run is stopped."""
    if not travelled(plan).remote:
        return nullcontext()
    from task_shepherd.travel.claims import holding

    return holding(plan, _warn, lost=lambda: os.kill(os.getpid(), signal.SIGTERM))


def _warn(text: str) -> None:
    print(plain(text), file=sys.stderr, flush=True)
