"""A warning that another plan has a step open in the same checkout."""

from collections.abc import Iterator
from contextlib import suppress

from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.wording import say
from task_shepherd.errors import ShepherdError
from task_shepherd.plan.find import plans_under_way
from task_shepherd.runner.store import Store
from task_shepherd.text import first_of

_MOST_NAMED = 3


def warning(context: BriefContext) -> str:
    if context.step.workspace in context.state.workspaces:
        return ""
    steps = ", ".join(first_of(list(_open_steps(context)), _MOST_NAMED))
    return say("core.neighbours", steps=steps) if steps else ""


def _open_steps(context: BriefContext) -> Iterator[str]:
    """Only plans that have moved since this one's last step, so that each is told of once."""
    own = context.plan
    since = max((each.ticket.begun_at for each in context.state.attempts), default=0)
    for plan in plans_under_way(own.checkout) if own.checkout else ():
        with suppress(ShepherdError, OSError):
            if plan.path == own.path or plan.journal.stat().st_mtime < since:
                continue
            state = Store(plan).read()
            for ticket in state.tickets:
                in_place = ticket.step.workspace not in state.workspaces
                if in_place and (ticket.step.writes or context.step.writes):
                    yield f"{ticket.id} of {plan.name}"
