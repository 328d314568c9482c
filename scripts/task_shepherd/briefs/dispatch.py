"""What the shepherd is shown of a delegated step: who takes it and where its brief is."""

from pathlib import Path

from task_shepherd.briefs import neighbours
from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.continued import last_of_implementer, made_here
from task_shepherd.briefs.wording import say
from task_shepherd.engine.due import IMPLEMENTER, SHEPHERD
from task_shepherd.runner.commands import short_command
from task_shepherd.text import joined


def dispatch(context: BriefContext, brief: Path) -> str:
    plan, ticket = context.plan, context.ticket
    first = ticket.step.actor == IMPLEMENTER and not last_of_implementer(context)
    after = short_command("next", plan, "--claim", f"{ticket.id}=ID")
    text = joined(
        "\n",
        say("turn.dispatch", ticket=ticket.id, who=_who(context), path=brief, next=after),
        "" if _knows_the_rules(context) else _rules(context),
        neighbours.warning(context),
        say("turn.dispatched-before") if context.again else "",
        say("turn.finished-notices") if first and not context.again else "",
    )
    return f"{text}\n"


def _knows_the_rules(context: BriefContext) -> bool:
    """Whether this conversation has delegated before. One that asks twice may have forgotten."""
    earlier = (each.ticket for each in made_here(context))
    return not context.again and any(
        each.step.actor != SHEPHERD and not each.driven and each.session == context.ticket.session
        for each in earlier
    )


def _rules(context: BriefContext) -> str:
    return say("turn.delegation", finish=short_command("finish", context.plan, context.ticket.id))


def _who(context: BriefContext) -> str:
    if context.step.actor != IMPLEMENTER:
        return say("turn.who-fresh")
    if context.state.implementer:
        return say("turn.who-implementer", agent=context.state.implementer)
    worked = last_of_implementer(context)
    return say("turn.who-unnamed-implementer" if worked else "turn.who-new-implementer")
