"""What is due in each segment that may be worked on, and the events that follow by themselves."""

from typing import Literal, NamedTuple

from task_shepherd.engine import arrival, budget, chores, order, questions, requests, stack
from task_shepherd.engine.due import Due, End, Step
from task_shepherd.engine.events import Event
from task_shepherd.engine.progress import SegmentProgress
from task_shepherd.engine.state import START, State
from task_shepherd.plan.model import SYNTHESIZER

_RAISE_BUDGET = "Raise `budget` in shepherd.yaml and approve the edit, or give `run` a new limit."


class AgendaItem(NamedTuple):
    segment: str
    due: Due
    from_kind: bool = False


def agenda(state: State) -> list[AgendaItem]:
    """What is due in each segment that may be worked on. Empty once the plan is complete."""
    workable = order.workable(state)
    chore = chores.due(state, workable)
    if arrival.WAITING.get(state) is not None and (
        chore or any(arrival.needs_worktrees(item_for(state, each).due) for each in workable)
    ):
        chore = START.id, arrival.SET_UP_HERE({}, "setting the worktree up on this machine")
    if chore:
        progress = state.progress[chore[0]]
        held = progress.hold and requests.for_hold(progress, progress.hold)
        return [AgendaItem(progress.id, held or chore[1])]
    return [item_for(state, segment_id) for segment_id in workable]


def item_for(state: State, segment_id: str) -> AgendaItem:
    progress = state.progress[segment_id]
    if progress.ticket:
        return AgendaItem(segment_id, progress.ticket.step)
    first = _before_kind(state, progress)
    due = state.kind(segment_id).due() if first is None else first
    if (held := stack.gate(state, due)) is not due:
        return AgendaItem(segment_id, held)
    if isinstance(due, Step) and (refusal := budget.refusal(state, segment_id, due)):
        return AgendaItem(segment_id, requests.BUDGET(f"{refusal}\n{_RAISE_BUDGET}", {}))
    if isinstance(due, Step):
        due = chores.before_step(state, segment_id, due)
    return AgendaItem(segment_id, due, from_kind=first is None)


def consequences(state: State) -> list[Event]:
    """What follows from the state alone. Applying these may lead to more."""
    unhindered = set(order.unhindered(state))
    overtaken: list[Event] = [
        {"type": "segment_suspended", "segment": each.id}
        for each in state.under_way
        if each.state == "active" and each.id not in unhindered and each.id not in state.suspended
    ]
    return overtaken or [
        {"type": "segment_ended", "segment": segment, "state": due.state, "note": due.note}
        for segment, due, _ in agenda(state)
        if isinstance(due, End)
    ]


def outcome(state: State) -> Literal["passed", "partial"]:
    """How a complete plan ended: passed only if every segment is done and nothing was waived."""
    segments = (state.progress[each] for each in state.plan.segments)
    return "passed" if all(s.state == "done" and not s.waived for s in segments) else "partial"


def attempts_allowed(state: State, segment_id: str, step_id: str) -> int:
    """The number of the step's last attempt, if the open one and all that follow were to fail."""
    record = state.progress[segment_id].step(step_id)
    return record.attempts + max(0, state.segment(segment_id).on_error.retries - record.failures)


def _before_kind(state: State, progress: SegmentProgress) -> Due | None:
    segment = state.segment(progress.id)
    if progress.hold:
        if progress.hold.answerable:
            return questions.answer_step(progress, progress.hold)
        # An item makes way for the others, and its `foreach` segment asks about them all.
        goes_on = segment.item_of or segment.on_error.then == "continue"
        if progress.hold.reason == "failed" and goes_on:
            return End("failed", requests.why_failed(progress.attempts[-1]))
        if progress.hold.reason == "blocked" and segment.item_of:
            return End("failed", f"Blocked: {progress.hold.text}")
        return requests.for_hold(progress, progress.hold)
    if progress.stale == "ask":
        return requests.for_stale(state)
    if progress.stale:
        return chores.RECHECK({}, f"rechecking {progress.id}")
    if segment.names_needs and segment.role != SYNTHESIZER:
        unmet = [need for need in segment.needs if state.progress[need].state != "done"]
        if not set(unmet) <= set(progress.forgiven_needs):
            return requests.for_needs(state, progress.id, unmet)
    if segment.gate and segment.gate != progress.approved_gate:
        return requests.GATE(segment.gate, {"gate": segment.gate})
    return None
