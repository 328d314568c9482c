"""Folding a ticket's life: begun, claimed and closed, with its retries."""

from collections.abc import Sequence

from task_shepherd.engine import questions
from task_shepherd.engine.due import IMPLEMENTER, Step
from task_shepherd.engine.events import Event
from task_shepherd.engine.records import Attempt, CheckRecord, Hold, Note, Ticket
from task_shepherd.engine.state import Baseline, Run, State


def begun(state: State, event: Event) -> None:
    run = activate(state, event["segment"])
    step = Step(**event["step"])
    record = run.step(step.id)
    record.attempts += 1
    state.told_seq = event["seq"]
    if record.baseline is None and "tree" in event:
        record.baseline = Baseline(step.workspace, event["tree"])
    run.ticket = Ticket(
        run.id,
        step,
        record.attempts,
        event["at"],
        event.get("commit", ""),
        driven=event.get("driven", False),
    )
    if "agent" in event or "session" in event:
        _claim(state, run, run.ticket, event)


def claimed(state: State, event: Event) -> None:
    run = state.run(event["segment"])
    _claim(state, run, run.all_tickets()[event["ticket"]], event)


def _claim(state: State, run: Run, ticket: Ticket, event: Event) -> None:
    taken = ticket._replace(
        agent=event.get("agent", ticket.agent), session=event.get("session", ticket.session)
    )
    if ticket is run.ticket:
        run.ticket = taken
    else:
        run.attempts = [a._replace(ticket=taken) if a.ticket is ticket else a for a in run.attempts]
    state.session = event.get("session", state.session)
    if taken.agent and ticket.step.actor == IMPLEMENTER:
        state.implementer = taken.agent


def closed(state: State, event: Event) -> None:
    run = state.run(event["segment"])
    # A waiver closes the last attempt again, with no ticket open.
    attempt = _attempt_from(run.ticket or run.attempts.pop().ticket, event)
    run.ticket = None
    run.attempts.append(attempt)
    note_checks(state, run, attempt.checks, event)
    _note_resting(state, attempt.ticket.step, event)
    if "remember" in event:
        add_note(state, event["remember"], attempt.ticket.id)
    if questions.is_answer(attempt.ticket.step):
        run.step(attempt.ticket.step.id).baseline = None
        questions.answer_closed(state, run, attempt)
    elif attempt.outcome == "done":
        _accept(state, run, attempt)
    elif attempt.outcome == "blocked":
        blocked = Hold("blocked", attempt.note, attempt.ticket.step.id)
        run.hold = questions.hold_for(state, run, attempt) or blocked
    else:
        _spend_retry(state, run, attempt)


def activate(state: State, segment_id: str) -> Run:
    run = state.run(segment_id)
    if run.state == "pending":
        run.state = "active"
    state.suspended.discard(run.id)
    return run


def note_checks(state: State, run: Run, checks: Sequence[CheckRecord], event: Event) -> None:
    if checks:
        run.checks = tuple(checks)
        state.byproducts.update(event.get("byproducts", ()))
    for check in checks:
        if check.passed:
            state.passes[check.run, check.tree] = check
        else:
            state.passes.pop((check.run, check.tree), None)


def add_note(state: State, text: str, by: str) -> None:
    if all(note.text != text for note in state.notes):
        state.notes_added += 1
        state.notes.append(Note(state.notes_added, text, by))


def accept_files(state: State, workspace: str, files: dict[str, str]) -> None:
    """These changes count against no step that is under way in the workspace."""
    for run in state.runs.values():
        for record in () if run.finished else run.steps.values():
            if record.baseline and record.baseline.workspace == workspace:
                record.baseline.accepted.update(files)


def accept_leftovers(state: State, run: Run) -> None:
    """What a failed or skipped segment left is not the work of a step that was set aside for it."""
    if run.attempts and run.attempts[-1].outcome != "done":
        changed, workspace = run.attempts[-1].changed, run.attempts[-1].ticket.step.workspace
        protected = state.resting[workspace].accepted if workspace in state.resting else {}
        accept_files(state, workspace, {p: now for p, now in changed.items() if p not in protected})


def _attempt_from(ticket: Ticket, event: Event) -> Attempt:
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
    )


def _note_resting(state: State, step: Step, event: Event) -> None:
    if "commit" in event and (workspace := state.workspaces.get(step.workspace)):
        state.workspaces[step.workspace] = workspace._replace(head=event["commit"])
    if "tree" in event:
        resting = state.resting[step.workspace] = Baseline(step.workspace, event["tree"])
        resting.accepted.update(event.get("restore", {}))
    else:
        state.resting.pop(step.workspace, None)


def _accept(state: State, run: Run, attempt: Attempt) -> None:
    step = attempt.ticket.step
    record = run.step(step.id)
    record.failures, record.baseline = 0, None
    run.note, run.replies = attempt.note or run.note, []
    run.hold = questions.hold_for(state, run, attempt)
    if attempt.changed and state.suspended:
        accept_files(state, step.workspace, dict(attempt.changed))
    if step.writes:
        outdate_readers(state, step.workspace)
    state.kind(run.id).step_done(attempt)


def outdate_readers(state: State, workspace: str) -> None:
    """A read-only step that was set aside for this work is judged from the new tree and HEAD."""
    for run in (each for each in map(state.run, state.suspended) if each.attempts):
        step = run.attempts[-1].ticket.step
        if not step.writes and step.workspace == workspace:
            run.step(step.id).baseline = None


def _spend_retry(state: State, run: Run, attempt: Attempt) -> None:
    step = attempt.ticket.step
    record = run.step(step.id)
    record.failures += 1
    if record.failures > state.segment(run.id).on_error.retries:
        run.hold = Hold("failed", "", step.id)
    if attempt.outcome == "refused":
        state.kind(run.id).step_refused(attempt)
