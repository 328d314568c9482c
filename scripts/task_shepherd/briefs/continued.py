"""A brief cut down to what is new, for an agent that took the step before."""

from pathlib import Path

from task_shepherd.briefs import implementer
from task_shepherd.briefs.brief import Brief
from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.wording import say
from task_shepherd.engine.arrival import LEFT_BEHIND
from task_shepherd.engine.due import IMPLEMENTER
from task_shepherd.engine.records import Attempt, Ticket
from task_shepherd.system.files import read_if_there


def last_of_implementer(context: BriefContext) -> Ticket | None:
    """None also where a conversation here cannot continue the agent that took it."""
    own = (each for each in made_here(context) if each.ticket.step.actor == IMPLEMENTER)
    last = max(own, key=lambda attempt: attempt.closed_at, default=None)
    return last.ticket if last and not last.ticket.driven else None


def made_here(context: BriefContext) -> list[Attempt]:
    """The attempts since the plan came to this machine."""
    elsewhere = LEFT_BEHIND.get(context.state)
    return [each for each in context.state.attempts if each.ticket.id not in elsewhere]


def last_of_step(context: BriefContext) -> Ticket | None:
    tickets = (each.ticket for each in reversed(context.progress.attempts))
    last = next((each for each in tickets if each.step.id == context.step.id), None)
    return None if last and last.id in LEFT_BEHIND.get(context.state) else last


def what_is_new(context: BriefContext, brief: Brief, whole: Path, before: Ticket | None) -> str:
    """The brief less the sections that `before` had word for word. Empty if there are none.

    It names the whole brief, so that an agent who is new after all misses nothing.
    """
    if before is None or before.driven:
        return ""
    seen = (read_if_there(context.file_of(before, ".md")) or b"").decode(errors="replace")
    own = implementer.own_account(context) if context.step.actor == IMPLEMENTER else []
    sections = list(filter(None, brief.body))
    new = [each for each in sections if each not in own and f"\n\n{each}\n\n" not in seen]
    if not seen or new == sections:
        return ""
    return brief._replace(body=[say("core.only-new", ticket=before.id, path=whole), *new]).text
