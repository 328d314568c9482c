"""A brief cut down to what is new, for an agent that took the step before."""

from pathlib import Path

from task_shepherd.briefs import implementer
from task_shepherd.briefs.brief import Brief
from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.wording import say
from task_shepherd.engine.due import IMPLEMENTER
from task_shepherd.engine.records import Ticket
from task_shepherd.system.files import read_if_there


def last_of_implementer(context: BriefContext) -> Ticket | None:
    own = (each for each in context.state.attempts if each.ticket.step.actor == IMPLEMENTER)
    last = max(own, key=lambda attempt: attempt.closed_at, default=None)
    return last.ticket if last else None


def last_of_step(context: BriefContext) -> Ticket | None:
    tickets = (each.ticket for each in reversed(context.progress.attempts))
    return next((each for each in tickets if each.step.id == context.step.id), None)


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
