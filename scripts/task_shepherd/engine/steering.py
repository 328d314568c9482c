"""Going back: reopening a finished segment, and setting aside the work that came after it."""

from task_shepherd.engine import order
from task_shepherd.engine.records import Attempt, Reply
from task_shepherd.engine.state import Run, State


def reopen(state: State, reply: Reply, later: str = "ask") -> None:
    """Reopen the reply's segment. `later` is ask, recheck or redo, for those done after it."""
    mark_stale(state, order.descendants(state.plan, [reply.segment]), later)
    for run in list(state.runs.values()):
        if order.is_running(state, run.id) and not order.can_overlap(state, run.id, reply.segment):
            suspend(state, run)
    redo(state, reply.segment)
    add_reply(state, reply)


def pass_on(state: State, reply: Reply) -> None:
    """Work that rests on a reopened segment must not undo the change of mind to pass its checks."""
    later = order.descendants(state.plan, [reply.segment]) if reply.text else set()
    for run in state.runs.values():
        if run.id in later and run.attempts:
            run.replies.append(reply)


def mark_stale(state: State, segment_ids: set[str], choice: str) -> None:
    for run in list(state.runs.values()):
        if run.id in segment_ids and run.state == "done" and not run.imported:
            if choice == "redo":
                redo(state, run.id)
            else:
                run.stale = choice


def redo(state: State, segment_id: str) -> None:
    run = state.run(segment_id)
    run.state, run.stale, run.imported = "active", "", False
    state.suspended.add(run.id)
    run.start_afresh()
    state.kind(segment_id).reopen()


def suspend(state: State, run: Run) -> None:
    """Close the open ticket at no cost. The segment goes on when its turn comes again."""
    state.suspended.add(run.id)
    if run.ticket:
        run.attempts.append(Attempt(run.ticket, state.updated_at, "suspended"))
        # What the step left is unknown, and its own guards will judge it.
        state.resting.pop(run.ticket.step.workspace, None)
        run.ticket = None
    if run.hold and run.hold.reason == "failed":
        run.start_afresh()


def add_reply(state: State, reply: Reply) -> None:
    if reply.text:
        state.run(reply.segment).replies.append(reply)
        state.replies.append(reply)
