import time
from typing import Final

import click

from task_shepherd.briefs import turn
from task_shepherd.briefs.wording import say
from task_shepherd.cli.options import Output, open_store, plan_command
from task_shepherd.cli.travel_news import sent_record
from task_shepherd.runner import commands
from task_shepherd.runner.status import PlanStatus, read_status
from task_shepherd.runner.wait import wait_for_turn
from task_shepherd.text import joined, one_line

_SECONDS: Final = click.FloatRange(min=0, max=10**9)


@plan_command("wait")
@click.option(
    "--timeout",
    type=_SECONDS,
    default=7 * 86400,
    metavar="S",
    help="Exit 3 after S seconds. [default: a week]",
)
@click.option(
    "--delay",
    type=_SECONDS,
    default=2,
    show_default=True,
    metavar="S",
    help="Print no sooner than this, so that the turn which armed the handoff can end.",
)
def command(plan: str | None, timeout: float, delay: float, as_json: bool) -> None:
    """Watch a plan; print one line and exit once a step is ready or the plan is complete.

    It also wakes when running checks or the runner's own work end in a new request.
    """
    earliest = time.monotonic() + delay
    store = open_store(plan)
    sent = ""

    def keep_up(status: PlanStatus) -> None:
        # At once, since a pull request may be followed for days after it was shipped.
        nonlocal sent
        sent = sent_record(status) or sent

    status = wait_for_turn(store, read_status(store.plan, store.read()), timeout, keep_up)
    time.sleep(max(0, earliest - time.monotonic()))
    if status.name == "complete":
        line = say("turn.woken-complete", plan=store.plan.name, outcome=status.outcome)
    else:
        next_command = commands.short_command("next", store.plan)
        line = say("turn.woken", plan=store.plan.name, state=status.name, next=next_command)
    fields = {**turn.state_json(status), **({"travel": sent} if sent else {})}
    Output(joined(" ", one_line(sent), line), fields).print(as_json)
