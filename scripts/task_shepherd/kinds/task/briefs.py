"""The implementer's briefs for implementing, rebasing and verifying."""

from task_shepherd.briefs import implementer
from task_shepherd.briefs.context import BriefContext
from task_shepherd.engine.state import START
from task_shepherd.kinds.review.briefs import house_rules
from task_shepherd.kinds.task.model.verify import REOPENINGS
from task_shepherd.kinds.task.wording import say
from task_shepherd.text import bullets, fence


def implement(context: BriefContext) -> list[str]:
    remarks = context.state.progress[START.id].note
    return [
        *implementer.sections(context, context.segment.instructions),
        say("task.implement"),
        *house_rules.for_implementer(context),
        say("task.start", remarks=remarks) if remarks else "",
    ]


def rebase(context: BriefContext) -> list[str]:
    return [*implementer.sections(context), _trouble(context)]


def _trouble(context: BriefContext) -> str:
    facts = context.step.facts
    if "failed" in facts:
        failures = fence("what failed", "\n".join(facts["failed"]))
        return say("task.red-after-rebase", onto=facts["onto"], failures=failures)
    files = fence("file names", "\n".join(facts["conflicts"]))
    block = "task.markers" if facts.get("committed") else "task.conflicts"
    return say(block, onto=facts["onto"], files=files)


def verify(context: BriefContext) -> list[str]:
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


BRIEFS = {"implement": implement, "rebase": rebase, "verify": verify}
