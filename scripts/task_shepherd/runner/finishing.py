"""Closing a ticket. `finish`, `waive` and the driver all come through here."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from task_shepherd.engine import questions
from task_shepherd.engine.due import Facts
from task_shepherd.engine.events import Event, event
from task_shepherd.engine.records import Attempt, CheckRecord, Ticket
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput, NotNow
from task_shepherd.runner import claims
from task_shepherd.runner.activity import announce, claim_segment
from task_shepherd.runner.edits import require_accepted_plan
from task_shepherd.runner.store import Store

TEXT_LIMIT = 2**20


class Report(NamedTuple):
    """What an agent says of its step."""

    # done, error or blocked
    status: str = "done"
    note: str = ""
    result: Facts | None = None
    remember: str = ""
    agent: str = ""
    # The files that the note and the result were read from.
    sources: Sequence[Path] = ()


def finish(store: Store, reference: str, report: Report, before: Collection[Event] = ()) -> Attempt:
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
    report: Report,
    waived: Collection[CheckRecord] = (),
    before: Collection[Event] = (),
) -> Attempt:
    """The caller holds the segment's claim. `before` is recorded only together with the closing."""
    run, document = state.run(ticket.segment), state.document
    progress = (run.ticket is None, len(run.attempts), run.state)
    checks = state.kind(run.id).checks(ticket.step)
    if report.status != "done" or questions.is_answer(ticket.step):
        checks = []
    outcome, judge = report.status, None
    with ExitStack() as stack:
        if checks:
            stack.enter_context(announce(store.plan, run.id, "checks", f"checks of {ticket.id}"))
        if checks or run.step(ticket.step.id).baseline:
            from task_shepherd.runner.judging import Judge
            from task_shepherd.runner.securing import secure

            judge = Judge(store.plan, state, ticket)
            verdict = judge.verdict(checks, waived)
            if outcome != "done":
                verdict = verdict._replace(violations=[])
            elif verdict.passed:
                verdict = secure(judge, verdict)
            else:
                judge.refuse_strays(verdict, report.sources)
                outcome = "refused"
        with store.transaction() as transaction:
            state = transaction.state
            run = state.run(ticket.segment)
            if (run.ticket is None, len(run.attempts), run.state) != progress:
                raise NotNow(f"{ticket.id} was closed or suspended meanwhile. Run `next`.")
            if state.document != document:
                raise NotNow("The plan changed while the checks ran. Repeat the command.")
            trees, evidence = judge.evidence(state, verdict) if judge else ([], {})
            transaction.record(*before, *trees, *_closing(ticket, report, outcome, evidence))
    return run.attempts[-1]


def _closing(ticket: Ticket, report: Report, outcome: str, evidence: Event) -> list[Event]:
    which = {"segment": ticket.segment, "ticket": ticket.id}
    said = {"note": report.note, "result": report.result, "remember": report.remember}
    claimed = [event("ticket_claimed", **which, agent=report.agent)] if report.agent else []
    return [*claimed, event("ticket_closed", **which, outcome=outcome, **said, **evidence)]


def _vetted(state: State, ticket: Ticket, report: Report) -> Report:
    step, result = ticket.step, report.result or {}
    claims.refuse_insider(state, step, report.agent)
    if len(report.note.encode(errors="replace")) > TEXT_LIMIT:
        raise BadInput("The note is larger than the limit of 1 MB. Shorten it.")
    if report.remember:
        from task_shepherd.engine.notes import check_room

        check_room(state, report.remember)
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
