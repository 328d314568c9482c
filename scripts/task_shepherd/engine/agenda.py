"""What is due in each segment that may be worked on, and the events that follow by themselves."""

from typing import NamedTuple

from task_shepherd.engine import budget, order, questions, requests
from task_shepherd.engine.due import Act, Ask, Due, End, Step
from task_shepherd.engine.events import Event, event
from task_shepherd.engine.fold import RECHECK
from task_shepherd.engine.state import Run, State
from task_shepherd.plan.model import SYNTHESIZER

_RAISE_BUDGET = "Raise `budget` in shepherd.yaml and approve the edit, or give `run` a new limit."


class Item(NamedTuple):
    segment: str
    due: Due
    from_kind: bool = False


def agenda(state: State) -> list[Item]:
    """Empty once the plan is complete."""
    return [item_for(state, segment_id) for segment_id in order.workable(state)]


def item_for(state: State, segment_id: str) -> Item:
    run = state.run(segment_id)
    if run.ticket:
        return Item(segment_id, run.ticket.step)
    first = _before_kind(state, run)
    due = state.kind(segment_id).due() if first is None else first
    if isinstance(due, Step) and (refusal := budget.refusal(state, segment_id, due)):
        return Item(segment_id, Ask("budget", f"{refusal}\n{_RAISE_BUDGET}", verbs=()))
    return Item(segment_id, due, from_kind=first is None)


def consequences(state: State) -> list[Event]:
    """What follows from the state alone. Applying these may lead to more."""
    unhindered = set(order.unhindered(state))
    overtaken = [
        event("segment_suspended", segment=each)
        for each in state.runs
        if each not in unhindered and order.is_running(state, each)
    ]
    return overtaken or [
        event("segment_ended", segment=item.segment, state=item.due.state, note=item.due.note)
        for item in agenda(state)
        if isinstance(item.due, End)
    ]


def outcome(state: State) -> str:
    """Of a complete plan."""
    runs = [state.run(each) for each in state.plan.segments]
    return "passed" if all(run.state == "done" and not run.waived for run in runs) else "partial"


def attempts_allowed(state: State, segment_id: str, step_id: str) -> int:
    """The number of the step's last attempt, if the open one and all that follow were to fail."""
    record = state.run(segment_id).step(step_id)
    return record.attempts + max(0, state.segment(segment_id).on_error.retries - record.failures)


def _before_kind(state: State, run: Run) -> Due | None:
    segment = state.segment(run.id)
    if run.hold:
        if run.hold.answerable:
            return questions.answer_step(run, run.hold)
        if run.hold.reason == "failed" and segment.on_error.then == "continue":
            return End("failed", requests.why_failed(run.attempts[-1]))
        return requests.for_hold(run, run.hold)
    if run.stale == "ask":
        return requests.for_stale(state)
    if run.stale:
        return Act(RECHECK, doing=f"rechecking {run.id}")
    if segment.names_needs and segment.role != SYNTHESIZER:
        unmet = [need for need in segment.needs if state.run(need).state != "done"]
        if not set(unmet) <= set(run.forgiven_needs):
            return requests.for_needs(state, run.id, unmet)
    if segment.gate and segment.gate != run.approved_gate:
        return requests.for_gate(segment.gate)
    return None
