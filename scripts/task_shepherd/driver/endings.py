"""Why the driver lets go of a plan, in the words that are recorded and notified."""

import signal
from typing import NamedTuple

import click

from task_shepherd.engine.events import StopReason
from task_shepherd.errors import NotNow, ShepherdError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner import stops
from task_shepherd.runner.status import PlanStatus, read_status
from task_shepherd.runner.store import Store

_LONGEST_NOTE = 4000
# The handlers in `cli` exit with this plus the signal's number.
_SIGNALLED = 128


class Ending(NamedTuple):
    reason: StopReason
    note: str = ""


def at_rest(status: PlanStatus) -> Ending:
    """For a plan that is complete, or in which nothing goes on without the user."""
    if status.name == "complete":
        return Ending("complete")
    # Only the driver sees that an open ticket may have no new agent.
    public = {each.id for each in read_status(status.plan, status.state).requests}
    if own := [each.ask.text for each in status.requests if each.id not in public]:
        return Ending("limit", "\n".join(dict.fromkeys(own)))
    return Ending("needs-user", "`shepherd run` ended while the plan waited for you.")


def through(error: BaseException) -> Ending:
    if isinstance(error, SystemExit) and isinstance(error.code, int) and error.code > _SIGNALLED:
        name = signal.Signals(error.code - _SIGNALLED).name
        how = {"SIGINT": "Ctrl-C", "SIGHUP": "the closing of its terminal"}.get(name, name)
        return Ending("signal", f"`shepherd run` was ended by {how}. No work is lost.")
    if isinstance(error, click.Abort):
        return Ending("needs-user", "A question of `shepherd run` was left unanswered.")
    if isinstance(error, ShepherdError | OSError):
        return Ending("error", str(error)[:_LONGEST_NOTE])
    return Ending("error", f"Task Shepherd has a bug: {error!r}"[:_LONGEST_NOTE])


def record(plan: PlanDir, ending: Ending, own_notify: str) -> None:
    """Through a store of its own: a signal may have stopped another half-way through a read."""
    try:
        if not plan.begun:
            raise NotNow("Recording would begin the plan again.")
        stops.record_stop(Store(plan), *ending)
    except (ShepherdError, OSError):
        stops.notify_unrecorded(plan, own_notify, ending.note)
