"""Sending the record of a plan that has travelled, when its work is shipped and when it ends.

A colleague's `audit` reads that record, so it must not stay behind the branch.
"""

from task_shepherd.errors import ShepherdError
from task_shepherd.runner.commands import Hint, short_command
from task_shepherd.runner.status import PlanStatus
from task_shepherd.runner.travelled import milestones, remember, travelled
from task_shepherd.text import joined, one_line
from task_shepherd.travel.push import push_plan


def send_record(status: PlanStatus) -> str:
    """Send it once for each milestone, and say what came of that. A failure stops no work."""
    plan, reached = status.plan, milestones(status.state)
    record = travelled(plan)
    if not record.remote or set(reached) <= set(record.milestones):
        return ""
    try:
        sent = push_plan(plan, unasked=True)
    except (ShepherdError, OSError) as error:
        # So that no later turn waits for the network.
        remember(plan, travelled(plan)._replace(milestones=reached, behind=True))
        return joined(
            "\n", str(record_is_behind(status)), f"It was not sent: {one_line(str(error))}"
        )
    told = f"Sent the record of {plan.name} to {sent.remote}, for `audit` and other clones."
    return joined("\n", told, *sent.remarks)


def record_is_behind(status: PlanStatus) -> Hint:
    plan = status.plan
    return Hint(
        f"The record of {plan.name} on {travelled(plan).remote} is behind this clone's, and a "
        "colleague's `audit` reads that one. The user sends it with:",
        short_command("push", plan),
    )
