"""The part of a brief that says what happened before this ticket."""

import re

from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.wording import say
from task_shepherd.engine.events import AttemptOutcome
from task_shepherd.engine.guards import listed as listed_files
from task_shepherd.engine.records import Attempt, CheckRecord, Reply
from task_shepherd.engine.requests import describe_failure, is_discredited
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.model import PLAN_FILE, REVIEWER, SYNTHESIZER
from task_shepherd.system.files import read_if_there
from task_shepherd.text import bullets, fence, first_of, joined, plain

_LONGEST_NOTE = 4000
_MOST_NOTES = 5
_MOST_TESTS = 10
_LONGEST_FAILURE = 1500
_WITH_WORK: tuple[AttemptOutcome, ...] = ("refused", "done")
_NOT_JUDGED: tuple[AttemptOutcome, ...] = ("suspended", "blocked")


def sections(context: BriefContext) -> list[str]:
    earlier = [each for each in context.progress.attempts if each.ticket.step.id == context.step.id]
    return [
        _notes_before(context),
        _at_start(context),
        _from_batch(context),
        _under_way(context, earlier),
        _last_failure(context, earlier),
        _why_blocked(context, earlier),
        *(_reply(context, each) for each in context.progress.replies),
    ]


def failed_check(plan: PlanDir, check: CheckRecord) -> str:
    output = fence("its output", check.output) if check.output else ""
    log = say("core.log", log=plan.path / check.log)
    way_on = say("checks.discredited") if is_discredited(check) else ""
    tests = (_failing_tests(check), _first_failure(plan, check))
    return joined("\n", describe_failure(check), *tests, output, log, way_on)


def _failing_tests(check: CheckRecord) -> str:
    failing = check.counts["failing"] if check.counts else ()
    if not failing:
        return ""
    earlier = check.counts_before["failing"] if check.counts_before else ()
    names = [
        f"{name} (failed before the step too)" if name in earlier else name for name in failing
    ]
    listed = fence("the failing tests", "\n".join(first_of(names, _MOST_TESTS)))
    return joined("\n", listed, say("checks.only-earlier") if set(failing) <= set(earlier) else "")


def _first_failure(plan: PlanDir, check: CheckRecord) -> str:
    """The part of the log about a failing test, if other output has pushed that out of its end."""
    names = check.counts["failing"] if check.counts else ()
    # A runner may print a test's groups and its own name on separate lines.
    own = [re.split(r" > |::", name)[-1] for name in names]
    if not own or any(name in check.output for name in own):
        return ""
    log = plain((read_if_there(plan.path / check.log) or b"").decode(errors="replace"))
    start = log.rfind("\n", 0, max(0, log.rfind(own[0]))) + 1
    return fence("the first failure", log[start : start + _LONGEST_FAILURE]) if start else ""


def _at_start(context: BriefContext) -> str:
    """The tests that fail already, so that the agent knows what it has to mend."""
    checks = context.progress.start_checks if context.step.writes else ()
    counted = (each.counts for each in checks if each.counts and not each.known_failures)
    names = list(dict.fromkeys(name for counts in counted for name in counts["failing"]))
    listed = fence("the failing tests", "\n".join(first_of(names, _MOST_TESTS)))
    return (
        say("checks.failing-at-start", tests=listed, file=context.plan.path / PLAN_FILE)
        if names
        else ""
    )


def shortened(context: BriefContext, name: str, text: str) -> str:
    """The text, or if it is long its start and the path of a file with the whole."""
    if len(text) <= _LONGEST_NOTE:
        return text
    return say("core.cut", text=text[:_LONGEST_NOTE], path=context.attach(f".{name}.md", text))


def _notes_before(context: BriefContext) -> str:
    # A reviewer judges the work and not its author's account; a synthesizer has its own list.
    authors = context.state.traits(context.segment.id).authors
    if not authors or context.step.role in (REVIEWER, SYNTHESIZER):
        return ""
    needs = [context.state.progress[need] for need in context.segment.needs]
    notes = [f"{each.id} ({each.state}): {each.note}" for each in needs if each.note]
    waived = (each for each in needs if each.waived)
    notes += [say("core.waived", segment=each.id, words=each.waiver) for each in waived]
    if len(notes) > _MOST_NOTES:
        return say("core.many-before", path=context.attach(".before.md", bullets(notes)))
    return say("core.before", notes=shortened(context, "before", bullets(notes))) if notes else ""


def _from_batch(context: BriefContext) -> str:
    progress = context.progress
    if not progress.batch or progress.cleared or progress.undone or progress.accepted_attempts:
        return ""
    batch = context.state.progress[progress.batch]
    why = shortened(context, "batch", batch.note.removesuffix(batch.leftovers).strip())
    text = say("core.from-batch", batch=batch.id, why=fence("how it ended", why))
    if progress.carried:
        return f"{text}\n{say('core.carried', files=listed_files(progress.carried))}"
    if not context.step.writes:
        return text
    gone = batch.cleared or batch.id in context.state.side_by_side
    return f"{text}\n{say('core.not-carried') if gone else say('core.batch-stays')}"


def _under_way(context: BriefContext, earlier: list[Attempt]) -> str:
    if not context.step.writes or not (context.again or earlier):
        return ""
    progress = context.progress
    gone = max(progress.undone, 0 if progress.accepted_attempts else progress.cleared)
    standing = {each.ticket.id for each in progress.attempts[gone:]}
    earlier = [each for each in earlier if each.ticket.id in standing]
    if gone and not earlier:
        # `undo` and `resume` may open the ticket themselves, so an open one need hold no work.
        taken_out = say("core.taken-out") if progress.leftovers or progress.undone else ""
        return joined(" ", taken_out, say("core.already-open") if context.again else "")
    commit = (earlier[0].ticket if earlier else context.ticket).commit
    began = say("core.began-at", commit=commit[:12]) if commit else ""
    text = joined(" ", say("core.under-way"), began)
    if earlier and (last := earlier[-1]).note and last.outcome in _WITH_WORK:
        note = shortened(context, "note", last.note)
        return f"{text}\n{say('core.own-note', ticket=last.ticket.id, note=note)}"
    return text


def _last_failure(context: BriefContext, earlier: list[Attempt]) -> str:
    judged = [each for each in earlier if each.outcome not in _NOT_JUDGED]
    last = judged[-1] if judged and judged[-1].outcome != "done" else None
    # Without a failed attempt, these come from `check` or from rechecking a stale segment.
    checks = last.checks if last else context.progress.checks if earlier else ()
    failed = (each for each in checks if not (each.passed or each.waived))
    reasons = [failed_check(context.plan, each) for each in failed]
    reasons += [*last.violations, *last.advice] if last else ()
    if last and last.outcome == "error":
        note = shortened(context, "error", last.note or "(no note)")
        reasons.append(say("core.error", note=note))
    if not reasons:
        return ""
    if hint := context.segment.on_error.hint:
        reasons.append(say("core.hint", hint=hint))
    what = last.ticket.id if last else "the last check"
    return say("core.failed", what=what, why="\n".join(reasons))


def _why_blocked(context: BriefContext, earlier: list[Attempt]) -> str:
    """A blocked item asks nobody, so no reply quotes its reason."""
    undone = context.progress.attempts[: context.progress.undone]
    closed = [each for each in earlier if each.outcome != "suspended" and each not in undone]
    last = closed[-1] if closed and context.segment.item_of else None
    if not last or last.outcome != "blocked" or not last.note:
        return ""
    why = fence("the agent's reason", shortened(context, "blocked", last.note))
    return say("core.was-blocked", ticket=last.ticket.id, why=why)


def _reply(context: BriefContext, reply: Reply) -> str:
    asked = say("core.asked", question=reply.question) + "\n" if reply.question else ""
    if reply.segment != context.progress.id:
        asked = say("core.reopened", segment=reply.segment) + "\n"
    return say("core.reply", by=reply.by, asked=asked, text=reply.text)
