"""What the shepherd is shown of a delegated step: who takes it and where its brief is."""

from pathlib import Path

from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.wording import say
from task_shepherd.engine.due import IMPLEMENTER
from task_shepherd.runner.commands import command


def dispatch(context: BriefContext, brief: Path) -> str:
    plan, ticket = context.plan, context.ticket
    result = " --result FILE" if ticket.step.result else ' --note "ITS WORDS"'
    lines = [
        say(
            "turn.dispatch",
            ticket=ticket.id,
            who=_who(context),
            path=brief,
            claim=command("claim", plan, ticket.id),
            finish=command("finish", plan, ticket.id) + result,
            next=command("next", plan),
        )
    ]
    if context.again:
        lines.append(say("turn.dispatched-before"))
    elif ticket.step.actor == IMPLEMENTER and not _implementer_has_worked(context):
        lines.append(say("turn.finished-notices"))
    return "\n".join(lines) + "\n"


def _who(context: BriefContext) -> str:
    if context.step.actor != IMPLEMENTER:
        return say("turn.who-fresh", role=context.step.role)
    if context.state.implementer:
        return say("turn.who-implementer", agent=context.state.implementer)
    worked = _implementer_has_worked(context)
    return say("turn.who-unnamed-implementer" if worked else "turn.who-new-implementer")


def _implementer_has_worked(context: BriefContext) -> bool:
    return any(attempt.ticket.step.actor == IMPLEMENTER for attempt in context.state.attempts)
