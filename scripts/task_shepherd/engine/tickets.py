"""Folding a ticket's life: begun, claimed and closed, with its retries."""

from task_shepherd.engine import questions
from task_shepherd.engine.due import IMPLEMENTER, PLAN_WORKSPACE, Step
from task_shepherd.engine.events import (
    CheckResults,
    Files,
    TicketBegun,
    TicketClaimed,
    TicketClosed,
)
from task_shepherd.engine.progress import Baseline, SegmentProgress, StepRecord
from task_shepherd.engine.records import Attempt, CheckRecord, Hold, Note, Ticket
from task_shepherd.engine.state import State


def begun(state: State, event: TicketBegun) -> None:
    progress = activate(state, event["segment"])
    step = Step(**event["step"])
    record = progress.steps.setdefault(step.id, StepRecord())
    record.attempts += 1
    state.told_seq = event["seq"]
    if record.baseline is None and (tree := event.get("tree")):
        record.baseline = Baseline(step.workspace, tree)
    if record.baseline and (foreign := event.get("foreign")):
        record.baseline.accepted.update(foreign)
        record.baseline.between_tickets.update(foreign)
    progress.ticket = Ticket(
        progress.id,
        step,
        record.attempts,
        event["at"],
        event.get("commit", ""),
        driven=event.get("driven", False),
    )
    if event.get("agent") or event.get("session"):
        _claim(state, progress, progress.ticket, event)


def claimed(state: State, event: TicketClaimed) -> None:
    progress = state.progress[event["segment"]]
    _claim(state, progress, progress.all_tickets()[event["ticket"]], event)


def _claim(
    state: State, progress: SegmentProgress, ticket: Ticket, event: TicketBegun | TicketClaimed
) -> None:
    taken = ticket._replace(
        agent=event.get("agent", ticket.agent), session=event.get("session", ticket.session)
    )
    if ticket is progress.ticket:
        progress.ticket = taken
    else:
        progress.attempts = [
            a._replace(ticket=taken) if a.ticket is ticket else a for a in progress.attempts
        ]
    state.session = event.get("session", state.session)
    if taken.agent and ticket.step.actor == IMPLEMENTER:
        state.implementer = taken.agent


def closed(state: State, event: TicketClosed) -> None:
    progress = state.progress[event["segment"]]
    # A waiver closes the last attempt again, with no ticket open.
    attempt = attempt_from(progress.ticket or progress.attempts.pop().ticket, event)
    progress.ticket = None
    progress.attempts.append(attempt)
    note_checks(state, progress, event)
    _note_last_snapshot(state, attempt.ticket.step, event)
    if remember := event.get("remember"):
        add_note(state, remember, attempt.ticket.id)
    if questions.is_answer(attempt.ticket.step):
        progress.step(attempt.ticket.step.id).baseline = None
        questions.answer_closed(state, progress, attempt)
    elif attempt.outcome == "done":
        progress.hold = questions.hold_for(state, attempt, event)
        _accept(state, progress, attempt)
    elif attempt.outcome == "blocked":
        blocked = Hold("blocked", attempt.note, attempt.ticket.step.id)
        progress.hold = questions.hold_for(state, attempt, event) or blocked
    else:
        _spend_retry(state, progress, attempt)


def activate(state: State, segment_id: str) -> SegmentProgress:
    progress = state.progress[segment_id]
    progress.begun = True
    if progress.state == "pending":
        progress.state = "active"
    state.suspended.discard(progress.id)
    return progress


def note_checks(state: State, progress: SegmentProgress, event: CheckResults) -> None:
    checks = [CheckRecord(**check) for check in event.get("checks", ())]
    if checks:
        progress.checks = tuple(checks)
        state.byproducts.update(event.get("byproducts", ()))
    for check in checks:
        state.note_result(check)


def add_note(state: State, text: str, by: str) -> None:
    if all(note.text != text for note in state.notes):
        state.notes_added += 1
        state.notes.append(Note(state.notes_added, text, by))


def accept_files(state: State, workspace: str, files: Files) -> None:
    """Let these changes count against no step that is under way in the workspace."""
    for progress in state.progress.values():
        for record in () if progress.finished else progress.steps.values():
            if record.baseline and record.baseline.workspace == workspace:
                record.baseline.accepted.update(files)


def accept_leftovers(state: State, progress: SegmentProgress) -> None:
    """Let what a failed or skipped segment left count against no step that was set aside for it."""
    if progress.attempts and progress.attempts[-1].outcome != "done":
        changed, workspace = (
            progress.attempts[-1].changed,
            progress.attempts[-1].ticket.step.workspace,
        )
        protected = (
            state.last_snapshots[workspace].accepted if workspace in state.last_snapshots else {}
        )
        accept_files(state, workspace, {p: now for p, now in changed.items() if p not in protected})


def attempt_from(ticket: Ticket, event: TicketClosed) -> Attempt:
    return Attempt(
        ticket,
        event["at"],
        event["outcome"],
        event.get("note", ""),
        event.get("result", {}),
        [CheckRecord(**check) for check in event.get("checks", ())],
        event.get("violations", ()),
        event.get("changed", {}),
        event.get("commit", ""),
        event.get("content", ""),
        event.get("ruling"),
        event.get("before", {}),
        event.get("lines", ()),
        event.get("checkpoint", ""),
        event.get("strays", ()),
        event.get("cautions", ()),
        event.get("proof"),
        event.get("advice", ()),
    )


def _note_last_snapshot(state: State, step: Step, event: TicketClosed) -> None:
    if step.workspace in state.workspaces:
        state.move_branch(step.workspace, event.get("commit", ""))
    if tree := event.get("tree"):
        last = state.last_snapshots[step.workspace] = Baseline(step.workspace, tree)
        last.accepted.update(event.get("restore", {}))
    else:
        state.last_snapshots.pop(step.workspace, None)


def _accept(state: State, progress: SegmentProgress, attempt: Attempt) -> None:
    step = attempt.ticket.step
    record = progress.step(step.id)
    record.failures, record.baseline = 0, None
    progress.note, progress.replies = attempt.note or progress.note, []
    if attempt.changed and state.suspended:
        accept_files(state, step.workspace, dict(attempt.changed))
    if step.workspace == PLAN_WORKSPACE:
        state.last_content = attempt.content
    progress.checked_start = ""
    if step.writes:
        state.unchecked_work = state.unchecked_work or state.any_proves
        outdate_readers(state, step.workspace)
    state.kind(progress.id).step_done(attempt)


def outdate_readers(state: State, workspace: str) -> None:
    """Drop the baselines of suspended read-only steps, so that they start from the new tree."""
    for progress in (state.progress[each] for each in state.suspended):
        step = progress.attempts[-1].ticket.step if progress.attempts else None
        if step and not step.writes and step.workspace == workspace:
            progress.step(step.id).baseline = None


def _spend_retry(state: State, progress: SegmentProgress, attempt: Attempt) -> None:
    step = attempt.ticket.step
    record = progress.step(step.id)
    record.failures += 1
    if record.failures > state.segment(progress.id).on_error.retries:
        progress.hold = Hold("failed", "", step.id)
    if attempt.outcome == "refused":
        state.kind(progress.id).step_refused(attempt)
