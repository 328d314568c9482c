"""The part of a brief that says what happened before this ticket."""

from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.wording import say
from task_shepherd.engine import questions
from task_shepherd.engine.records import Attempt, CheckRecord, Reply
from task_shepherd.engine.requests import describe_failure
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.model import REVIEWER, SYNTHESIZER
from task_shepherd.text import bullets, fence

_LONGEST_NOTE = 4000
_MOST_NOTES = 5


def sections(context: BriefContext) -> list[str]:
    if questions.is_answer(context.step):
        return []
    earlier = [each for each in context.progress.attempts if each.ticket.step.id == context.step.id]
    return [
        _notes_before(context),
        _under_way(context, earlier),
        _last_failure(context, earlier),
        *(_reply(context, each) for each in context.progress.replies),
    ]


def failed_check(plan: PlanDir, check: CheckRecord) -> str:
    output = fence("its output", check.output) if check.output else ""
    return "\n".join(
        filter(None, [describe_failure(check), output, say("core.log", log=plan.path / check.log)])
    )


def shortened(context: BriefContext, name: str, text: str) -> str:
    """Long text is cut, with the path to the whole."""
    if len(text) <= _LONGEST_NOTE:
        return text
    return say("core.cut", text=text[:_LONGEST_NOTE], path=context.attach(f".{name}.md", text))


def _notes_before(context: BriefContext) -> str:
    # A reviewer judges the work and not its author's account; a synthesizer has its own list.
    if context.step.role in (REVIEWER, SYNTHESIZER) or context.segment.kind not in (
        "work",
        "implement",
    ):
        return ""
    runs = [context.state.progress[need] for need in context.segment.needs]
    notes = [
        f"{progress.id} ({progress.state}): {progress.note}" for progress in runs if progress.note
    ]
    notes += [
        say("core.waived", segment=progress.id, words=progress.waiver)
        for progress in runs
        if progress.waived
    ]
    if len(notes) > _MOST_NOTES:
        return say("core.many-before", path=context.attach(".before.md", bullets(notes)))
    return say("core.before", notes=shortened(context, "before", bullets(notes))) if notes else ""


def _under_way(context: BriefContext, earlier: list[Attempt]) -> str:
    if not context.step.writes or not (context.again or earlier):
        return ""
    commit = (earlier[0].ticket if earlier else context.ticket).commit
    lines = [say("core.under-way"), say("core.began-at", commit=commit[:12]) if commit else ""]
    noted = [each for each in earlier[-1:] if each.note and each.outcome in ("refused", "done")]
    notes = [
        say("core.own-note", ticket=a.ticket.id, note=shortened(context, "note", a.note))
        for a in noted
    ]
    return "\n".join([" ".join(lines).strip(), *notes])


def _last_failure(context: BriefContext, earlier: list[Attempt]) -> str:
    judged = [each for each in earlier if each.outcome not in ("suspended", "blocked")]
    last = judged[-1] if judged and judged[-1].outcome in ("refused", "error") else None
    # Without a failed attempt, these come from `check` or from rechecking a stale segment.
    checks = last.checks if last else context.progress.checks if earlier else ()
    reasons = [
        failed_check(context.plan, each) for each in checks if not (each.passed or each.waived)
    ]
    if last:
        reasons += last.violations
        if last.outcome == "error":
            reasons.append(
                say("core.error", note=shortened(context, "error", last.note or "(no note)"))
            )
    if not reasons:
        return ""
    hint = context.segment.on_error.hint
    reasons += [say("core.hint", hint=hint)] if hint else []
    return say(
        "core.failed", what=last.ticket.id if last else "the last check", why="\n".join(reasons)
    )


def _reply(context: BriefContext, reply: Reply) -> str:
    asked = say("core.asked", question=reply.question) + "\n" if reply.question else ""
    if reply.segment != context.progress.id:
        asked = say("core.reopened", segment=reply.segment) + "\n"
    return say("core.reply", by=reply.by, asked=asked, text=reply.text)
