"""Recording a driver's start and stop, and telling that a plan has lost its driver."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from typing import Final, NamedTuple

from task_shepherd.engine.events import StopReason
from task_shepherd.errors import ShepherdError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner import notify
from task_shepherd.runner.activity import driver_lock
from task_shepherd.runner.commands import command, program
from task_shepherd.runner.status import PlanStatus
from task_shepherd.runner.store import Store
from task_shepherd.system.locks import is_locked

KILLED: Final = (
    "`shepherd run` ended without a word: it was killed, or the machine went down. No work is lost."
)
# The request, or the plan's end, has a notification of its own.
_TOLD_OTHERWISE: Final = ("complete", "needs-user")


class Stop(NamedTuple):
    """Why a plan that could go on has no driver."""

    reason: StopReason
    why: str
    # For a driver that left no record: the plan's last event.
    at: float
    # Those of `run`.
    arguments: Sequence[str]

    @property
    def command(self) -> str:
        """How to go on: the same `run` again."""
        return shlex.join([*program("run"), "run", *self.arguments])

    def json(self) -> dict[str, object]:
        return {"reason": self.reason, "why": self.why, "at": self.at, "command": self.command}


def stop_of(status: PlanStatus) -> Stop | None:
    """None unless a driver had the plan last, is gone, and would have something to do."""
    state = status.state
    record, due = state.driver, status.steps or status.acts or status.later
    if not record or record.taken_over or not due or status.activities:
        return None
    if record.reason == "complete" or is_locked(driver_lock(status.plan)):
        return None
    if not record.reason:
        return Stop("killed", KILLED, state.updated_at, record.arguments)
    return Stop(record.reason, record.note, record.at, record.arguments)


def how_driver_goes_on(status: PlanStatus) -> str:
    """For a user who has just answered. Empty if no driver has the plan or had it last."""
    if is_locked(driver_lock(status.plan)):
        return "`shepherd run` goes on with it."
    return f"To go on: {stop.command}" if (stop := stop_of(status)) else ""


def record_start(store: Store, arguments: Sequence[str], since: float) -> None:
    """For the holder of the driver's lock. First records a stop that the last driver could not."""
    record_stop(store, "killed", KILLED)
    store.record({"type": "driver_started", "arguments": list(arguments), "since": since})


def record_stop(store: Store, reason: StopReason, note: str, *, if_gone: bool = False) -> None:
    """Record and notify the stop of the driver that started last, unless that has been done."""
    with store.transaction() as transaction:
        state = transaction.state
        if not state.driver or state.driver.reason:
            return
        if if_gone and is_locked(driver_lock(store.plan)):
            return
        transaction.record({"type": "driver_stopped", "reason": reason, "note": note})
    if reason not in _TOLD_OTHERWISE:
        notify.send(store.plan, state, "stopped", _message(store.plan, note))


def notify_unrecorded(plan: PlanDir, own_command: str, note: str) -> None:
    """Tell of a stop that the journal cannot take, as when that is damaged or the disk is full."""
    with suppress(ShepherdError, OSError):
        if run := own_command or notify.users_command():
            notify.run(run, plan, notify.home_of(plan), "stopped", _message(plan, note))


def _message(plan: PlanDir, note: str) -> str:
    # Not the `run` command itself, whose flags may hold a key.
    return f"{plan.name} has stopped.\n\n{note}\n\nTo see how to go on: {command('status', plan)}"
