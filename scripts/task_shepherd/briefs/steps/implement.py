"""The implementer's first brief."""

from task_shepherd.briefs import house_rules, implementer
from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.words import say
from task_shepherd.engine.state import OPENING


def sections(context: BriefContext) -> list[str]:
    remarks = context.state.run(OPENING.id).note
    return [
        *implementer.sections(context, context.segment.instructions),
        say("task.implement"),
        *house_rules.for_implementer(context),
        say("task.start", remarks=remarks) if remarks else "",
    ]
