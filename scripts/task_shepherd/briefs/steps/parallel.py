"""The brief of a `work` step that has a worktree of its own."""

from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.steps import work
from task_shepherd.briefs.words import fence, say


def sections(context: BriefContext) -> list[str]:
    apart = say("task.apart") if context.step.writes else ""
    return [*work.sections(context), apart, _setback(context)]


def _setback(context: BriefContext) -> str:
    facts, hint = context.step.facts, context.segment.on_error.hint
    if not facts:
        return ""
    lines = [
        say("task.setback", why=fence("what the merge showed", facts["text"])),
        say("task.setback-conflicts" if "conflicts" in facts else "task.setback-other"),
        say("core.hint", hint=hint) if hint else "",
    ]
    return "\n".join(filter(None, lines))
