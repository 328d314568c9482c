"""The brief for what the runner's rebase could not settle."""

from task_shepherd.briefs import implementer
from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.words import fence, say


def sections(context: BriefContext) -> list[str]:
    return [*implementer.sections(context), _trouble(context)]


def _trouble(context: BriefContext) -> str:
    facts = context.step.facts
    if "failed" in facts:
        failures = fence("what failed", "\n".join(facts["failed"]))
        return say("task.red-after-rebase", onto=facts["onto"], failures=failures)
    files = fence("file names", "\n".join(facts["conflicts"]))
    block = "task.markers" if facts.get("committed") else "task.conflicts"
    return say(block, onto=facts["onto"], files=files)
