"""Judging a step without closing it (`check`), and closing it over a failed check (`waive`)."""

from task_shepherd.engine import order, questions
from task_shepherd.engine.events import event
from task_shepherd.engine.records import Attempt, Ticket
from task_shepherd.engine.requests import describe_failure
from task_shepherd.engine.state import Run, State
from task_shepherd.errors import BadInput, NotNow
from task_shepherd.runner.activity import announce, claim_segment
from task_shepherd.runner.edits import require_accepted_plan
from task_shepherd.runner.finishing import Report, close
from task_shepherd.runner.judging import Judge, Verdict
from task_shepherd.runner.store import Store
from task_shepherd.runner.user import Speaker


def check(store: Store, reference: str | None) -> tuple[Ticket, Verdict]:
    ticket = _unfinished_ticket(require_accepted_plan(store), reference)
    plan, segment = store.plan, ticket.segment
    with claim_segment(plan, segment), announce(plan, segment, "checks", f"checks of {ticket.id}"):
        state = store.read()
        checks = [] if questions.is_answer(ticket.step) else state.kind(segment).checks(ticket.step)
        verdict = Judge(plan, state, ticket).verdict(checks)
        store.record(*verdict.checked.event(segment))
    return ticket, verdict


def waive(store: Store, reference: str | None, user: Speaker) -> Attempt:
    """Covers only failures that were seen on this very tree. The other checks and guards hold."""
    ticket = _unfinished_ticket(require_accepted_plan(store), reference)
    with claim_segment(store.plan, ticket.segment):
        state = store.read()
        run = state.run(ticket.segment)
        failures = [each for each in run.checks if not each.passed]
        if not failures or ticket.step.result:
            raise NotNow(f"No check of {ticket.id} has failed, so there is nothing to waive.")
        judge = Judge(store.plan, state, ticket)
        verdict = judge.verdict([])
        if any(each.tree != verdict.checked.after.content for each in failures):
            raise NotNow(
                "The files have changed since the check failed, and a waiver covers one tree. "
                "Run `shepherd check` to see what fails now, then waive that."
            )
        if verdict.violations:
            raise NotNow("\n".join(["A waiver covers checks, not guards:", *verdict.violations]))
        waiver = event(
            "user_answered",
            segment=run.id,
            verb="waive",
            reason="waiver",
            facts={"failures": [describe_failure(each) for each in failures]},
            **user._asdict(),
        )
        note = run.attempts[-1].note if run.attempts and not run.ticket else ""
        return close(store, state, ticket, Report(note=note), failures, [waiver])


def _unfinished_ticket(state: State, reference: str | None) -> Ticket:
    """The open ticket, or else the last one of a step that has not passed."""
    tickets = [t for each in order.workable(state) if (t := _last_ticket(state.run(each)))]
    meant = [t for t in tickets if reference in (None, t.id, t.step.id, t.segment)]
    if not meant:
        raise NotNow(f"{reference or 'No step'} is {'not ' * bool(reference)}open. Run `next`.")
    if len(meant) > 1:
        raise BadInput(f"Several steps are open: {', '.join(t.id for t in meant)}. Name one.")
    return meant[0]


def _last_ticket(run: Run) -> Ticket | None:
    if run.ticket or not run.attempts or run.attempts[-1].outcome == "done":
        return run.ticket
    return run.attempts[-1].ticket
