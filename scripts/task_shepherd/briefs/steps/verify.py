"""The brief for trying the final code."""

from task_shepherd.briefs import implementer
from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.words import bullets, say
from task_shepherd.engine.kinds.verify import REOPENINGS


def sections(context: BriefContext) -> list[str]:
    changes = context.step.facts.get("changes")
    return [
        *implementer.sections(context),
        say("task.verify", how=_how(context)),
        say("task.verify-again", changes=changes, most=REOPENINGS) if changes else "",
    ]


def _how(context: BriefContext) -> str:
    listed = bullets(f"{name}: {path}" for name, path in context.step.facts["skills"].items())
    skills = say("task.verify-skills", skills=listed) if listed else ""
    told = "\n".join(filter(None, [context.segment.instructions, skills]))
    return told or say("task.verify-documented")
