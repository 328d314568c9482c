"""Closing a ticket, trying its checks without closing it, and closing it over a waived check."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from task_shepherd.engine import order, questions
from task_shepherd.engine.due import Facts
from task_shepherd.engine.events import Event, event
from task_shepherd.engine.records import Attempt, CheckRecord, Ticket
from task_shepherd.engine.requests import describe_failure
from task_shepherd.engine.state import SegmentProgress, State
from task_shepherd.errors import BadInput, NotNow
from task_shepherd.runner import claims
from task_shepherd.runner.activity import announce, claim_segment
from task_shepherd.runner.judge import Judge, Verdict
from task_shepherd.runner.plan_edits import require_accepted_plan
from task_shepherd.runner.store import Store
from task_shepherd.runner.user import TEXT_LIMIT, Speaker


class AgentReport(NamedTuple):
    """What an agent says of its step."""

    # done, error or blocked
    status: str = "done"
    note: str = ""
    result: Facts | None = None
    remember: str = ""
    agent: str = ""
    # The files that the note and the result were read from.
    sources: Sequence[Path] = ()


def finish(
    store: Store, reference: str, report: AgentReport, before: Collection[Event] = ()
) -> Attempt:
    """An unusable report raises `BadInput`, and a stale ticket `NotNow`. Neither is recorded."""
    ticket = claims.open_ticket(store.read(), reference)
    with claim_segment(store.plan, ticket.segment):
        state = require_accepted_plan(store)
        ticket = claims.open_ticket(state, ticket.id)
        return close(store, state, ticket, _vetted(state, ticket, report), before=before)


def close(
    store: Store,
    state: State,
    ticket: Ticket,
    report: AgentReport,
    waived: Collection[CheckRecord] = (),
    before: Collection[Event] = (),
) -> Attempt:
    """The caller holds the segment's claim. `before` is recorded only together with the closing."""
    run, document = state.progress[ticket.segment], state.document
    progress = (run.ticket is None, len(run.attempts), run.state)
    checks = state.kind(run.id).checks(ticket.step)
    if report.status != "done" or questions.is_answer(ticket.step):
        checks = []
    outcome, judge = report.status, None
    with ExitStack() as stack:
        if checks:
            stack.enter_context(announce(store.plan, run.id, "checks", f"checks of {ticket.id}"))
        if checks or run.step(ticket.step.id).baseline:
            from task_shepherd.runner.judge import Judge, commit_accepted

            judge = Judge(store.plan, state, ticket)
            verdict = judge.verdict(checks, waived)
            if outcome != "done":
                verdict = verdict._replace(violations=[])
            elif verdict.passed:
                verdict = commit_accepted(judge, verdict)
            else:
                judge.refuse_strays(verdict, report.sources)
                outcome = "refused"
        with store.transaction() as transaction:
            state = transaction.state
            run = state.progress[ticket.segment]
            if (run.ticket is None, len(run.attempts), run.state) != progress:
                raise NotNow(f"{ticket.id} was closed or suspended meanwhile. Run `next`.")
            if state.document != document:
                raise NotNow("The plan changed while the checks ran. Repeat the command.")
            trees, evidence = judge.evidence(state, verdict) if judge else ([], {})
            transaction.record(*before, *trees, *_closing(ticket, report, outcome, evidence))
    return run.attempts[-1]


def _closing(ticket: Ticket, report: AgentReport, outcome: str, evidence: Event) -> list[Event]:
    which = {"segment": ticket.segment, "ticket": ticket.id}
    said = {"note": report.note, "result": report.result, "remember": report.remember}
    claimed = [event("ticket_claimed", **which, agent=report.agent)] if report.agent else []
    return [*claimed, event("ticket_closed", **which, outcome=outcome, **said, **evidence)]


def _vetted(state: State, ticket: Ticket, report: AgentReport) -> AgentReport:
    step, result = ticket.step, report.result or {}
    claims.refuse_insider(state, step, report.agent)
    if len(report.note.encode(errors="replace")) > TEXT_LIMIT:
        raise BadInput("The note is larger than the limit of 1 MB. Shorten it.")
    if report.remember:
        from task_shepherd.engine.steering import check_room_for_note

        check_room_for_note(state, report.remember)
    # Questions in place of the step's result mean that it is not done yet.
    if result.get("questions") and not (step.result and result.keys() - {"questions", "summary"}):
        report = report._replace(status="blocked")
    schema = step.result if report.status == "done" else ""
    if schema and report.result is None:
        raise BadInput(f"{ticket.id} needs a result, as its brief describes: `--result FILE`.")
    if schema or result:
        from task_shepherd.runner.results import validate_result

        validate_result(result, schema)
    if report.status == "done" and not questions.is_answer(step):
        state.kind(ticket.segment).check_result(step, result)
    elif report.status == "done" and not report.note.strip():
        raise BadInput("Give the answer with `--note`, or pass it on with `--status blocked`.")
    return report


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
        progress = state.progress[ticket.segment]
        failures = [each for each in progress.checks if not each.passed]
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
            segment=progress.id,
            verb="waive",
            reason="waiver",
            facts={"failures": [describe_failure(each) for each in failures]},
            **user._asdict(),
        )
        note = progress.attempts[-1].note if progress.attempts and not progress.ticket else ""
        return close(store, state, ticket, AgentReport(note=note), failures, [waiver])


def _unfinished_ticket(state: State, reference: str | None) -> Ticket:
    """The open ticket, or else the last one of a step that has not passed."""
    tickets = [t for each in order.workable(state) if (t := _last_ticket(state.progress[each]))]
    meant = [t for t in tickets if reference in (None, t.id, t.step.id, t.segment)]
    if not meant:
        raise NotNow(f"{reference or 'No step'} is {'not ' * bool(reference)}open. Run `next`.")
    if len(meant) > 1:
        raise BadInput(f"Several steps are open: {', '.join(t.id for t in meant)}. Name one.")
    return meant[0]


def _last_ticket(progress: SegmentProgress) -> Ticket | None:
    if progress.ticket or not progress.attempts or progress.attempts[-1].outcome == "done":
        return progress.ticket
    return progress.attempts[-1].ticket
