"""Revisions: what the user has added to the task since the plan was written."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from task_shepherd.engine.names import Setting
from task_shepherd.engine.progress import SegmentProgress
from task_shepherd.engine.state import State
from task_shepherd.plan.model import REVIEWER


class Revision(NamedTuple):
    # The task that it adds to.
    segment: str
    text: str


_REVISIONS: Setting[Sequence[Revision]] = Setting("revisions", ())
# The reviews that have yet to see a revision, each with the number of its attempts before that.
_UNSEEN: Setting[Mapping[str, int]] = Setting("unseen-revisions", {})
_HEADING = "The user has since added this to the task. Where the two differ, this holds:"


def add(state: State, revision: Revision) -> None:
    _REVISIONS.put(state, [*_REVISIONS.get(state), revision])


def texts(state: State, segment_id: str | None = None) -> list[str]:
    """The user's words for this segment, or for all, the oldest first."""
    return [each.text for each in _REVISIONS.get(state) if segment_id in (None, each.segment)]


def added_to(task: str, added: Sequence[str]) -> str:
    return "\n\n".join([task.rstrip("\n"), _HEADING, *added]) if added else task


def task_to_revise(state: State) -> str | None:
    """The last task that has begun, or else the first. None in a plan without one."""
    tasks = [each for each in state.plan.segments if state.traits(each).task]
    begun = [each for each in tasks if state.progress[each].state != "pending"]
    return begun[-1] if begun else next(iter(tasks), None)


def owe_a_round(state: State, review: SegmentProgress) -> None:
    _UNSEEN.put(state, {**_UNSEEN.get(state), review.id: len(review.attempts)})


def settle_round(state: State, review: SegmentProgress) -> bool:
    """Forget that the review owes a round. True if no reviewer has looked since the revision."""
    owed = _UNSEEN.get(state)
    if review.id not in owed:
        return False
    _UNSEEN.put(state, {key: count for key, count in owed.items() if key != review.id})
    since = review.attempts[owed[review.id] :]
    return not any(each.outcome == "done" and each.ticket.step.role == REVIEWER for each in since)


def all_texts(state: State) -> list[str]:
    """What the user has added to any of the plan's tasks."""
    tasks = (each for each in state.plan.segments if state.traits(each).task)
    return [text for each in tasks for text in texts(state, each)]
