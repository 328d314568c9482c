"""What the briefs of a review's steps have in common."""

from collections.abc import Iterable

from task_shepherd.briefs.context import BriefContext
from task_shepherd.briefs.history import shortened
from task_shepherd.engine import order
from task_shepherd.engine.branch import task_of
from task_shepherd.kinds.review.model import escalation, messages
from task_shepherd.kinds.review.model.base import Reviewing, is_author
from task_shepherd.kinds.review.model.records import Entry
from task_shepherd.kinds.review.model.results import FIX
from task_shepherd.kinds.review.wording import say
from task_shepherd.plan.model import Segment
from task_shepherd.text import bullets, fence, joined


def review_of(context: BriefContext) -> Reviewing:
    kind = context.kind
    assert isinstance(kind, Reviewing)
    return kind


def given_entries(context: BriefContext) -> list[Entry]:
    """The findings that the step is about."""
    given = FIX.facts(context.step)["findings"]
    return [entry for entry in review_of(context).entries if entry.finding.id in given]


def fenced_findings(entries: Iterable[Entry], *more: str) -> str:
    return fence("the findings", "\n\n".join([*map(messages.full_text, entries), *more]))


def flags(context: BriefContext) -> str:
    """The categories are spelled out where they settle whether the user is asked."""
    if context.state.plan.unsupervised:
        listed = bullets(f"`{name}`: {what}" for name, what in escalation.CATEGORIES.items())
    else:
        # By its name alone, `tests` is also given for a fix that adds one.
        listed = ", ".join(escalation.CATEGORIES).replace("tests", "tests (deleted or weakened)")
    return say("round.flags", categories=listed)


def task(context: BriefContext) -> str:
    """The user's task, or in a hand-written plan what the work under review was told to do."""
    state, segment = context.state, context.segment
    if state.traits(segment.id).plain:
        work = [state.segment(each) for each in review_of(context).writers(nearest=False)]
    else:
        later = {segment.id, *order.descendants(state.plan, [segment.id])}
        done = [
            e for e in state.plan.segments.values() if e.id not in later and state.finished(e.id)
        ]
        work = [each for each in done if is_author(each)]
    if any(state.traits(each.id).task for each in work):
        whole = task_of(state)
        is_goal = whole.strip() == state.plan.goal.strip()
        return say("find.task-is-goal") if is_goal else say("find.task", task=whole)
    told = "\n\n".join(map(_told, work))
    return say("find.task", task=shortened(context, "task", told)) if told else ""


def _told(segment: Segment) -> str:
    return joined("\n", f"{segment.id}: {segment.instructions}", bullets(segment.criteria))
