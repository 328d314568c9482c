"""Whether a plan may be going on elsewhere, by what this clone last saw of the remote."""

import time

from task_shepherd.errors import ShepherdError
from task_shepherd.runner.commands import Hint, command_by_name
from task_shepherd.runner.status import PlanStatus
from task_shepherd.runner.travelled import travelled
from task_shepherd.text import one_line
from task_shepherd.travel.manifest import has_ended, live_claim
from task_shepherd.travel.milestones import record_is_behind
from task_shepherd.travel.remote import Remote


def whereabouts(status: PlanStatus) -> Hint | None:
    """None where the plan is this clone's to work on. It asks no remote."""
    plan, record = status.plan, travelled(status.plan)
    name = record.name or plan.name
    try:
        remote = Remote.around(plan.path, record.remote)
        seen = remote.last_seen(name)
    except ShepherdError:
        # The remote is gone or holds nothing readable, which `push` and `pull` explain.
        return None
    if seen is None:
        return None
    manifest, claim, here = seen.manifest, seen.manifest["claim"], remote.machine
    pushed, over = _moment(manifest["at"]), status.name == "complete"
    pull = command_by_name("pull", name)
    risk = "Work or answers here could not be merged with what is done there."
    ended = has_ended(manifest)
    if manifest["machine"] != here and manifest["content"] != record.content:
        return Hint(
            f"{name} has {'been completed' if ended else 'gone on'} elsewhere: "
            f"{one_line(manifest['by'])} pushed it at {pushed}. This clone's copy is out of date. "
            "The user takes that up with:",
            pull,
        )
    if claim and claim["machine"] != here and not over:
        return Hint(
            f"{name} {'is' if live_claim(manifest) else 'was'} claimed by {one_line(claim['by'])} "
            f"until {_moment(claim['until'])}. {risk} The user takes it back with:",
            pull,
        )
    if record.behind:
        return record_is_behind(status)
    if manifest["machine"] == here and not (claim or over or ended):
        return Hint(
            f"{name} was handed over to {remote.name} at {pushed}, and another machine may have "
            f"taken it up. {risk} The user takes it back with:",
            pull,
        )
    return None


def _moment(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(at))
