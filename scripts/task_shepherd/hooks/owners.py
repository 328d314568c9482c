"""The plans that a conversation owns: those in which it was the last to take a step."""

import os
from collections.abc import Iterator
from contextlib import chdir, suppress
from pathlib import Path

from task_shepherd.engine.state import State
from task_shepherd.errors import ShepherdError
from task_shepherd.hooks.payload import Payload
from task_shepherd.plan.directory import JOURNAL_FILE, PlanDir
from task_shepherd.plan.find import project_plans
from task_shepherd.runner.activity import driver_lock
from task_shepherd.runner.status import PlanStatus, read_status
from task_shepherd.runner.store import Store
from task_shepherd.system.environment import AGENT_MARK
from task_shepherd.system.locks import is_locked


def owned_plans(payload: Payload) -> Iterator[PlanStatus]:
    """Those that are not complete. Records nothing. A damaged journal names no owner."""
    if payload.session in ("", "null") or os.environ.get(AGENT_MARK, "") not in ("", "0"):
        return
    plans = dict.fromkeys(plan for folder in payload.folders for plan in _plans_around(folder))
    for plan in (each for each in plans if each.begun and not is_locked(driver_lock(each))):
        with suppress(ShepherdError):
            state = Store(plan).read()
            if _owner(state) != payload.session:
                continue
            if (status := read_status(plan, state)).name != "complete":
                yield status


def _owner(state: State) -> str:
    """`shepherd run` takes a plan over too, and is no conversation."""
    tickets = [*(attempt.ticket for attempt in state.attempts), *state.tickets]
    latest = max(tickets, key=lambda ticket: ticket.begun_at, default=None)
    return "" if latest and latest.driven and not latest.session else state.session


def _plans_around(folder: Path) -> list[PlanDir]:
    # Outside git, no recovery copy tells of a plan that was named by its path.
    nearby = [*folder.glob(JOURNAL_FILE), *folder.glob(f"*/{JOURNAL_FILE}")]
    with chdir(folder):
        return [*project_plans(), *(PlanDir.at(each.parent).original() for each in nearby)]
