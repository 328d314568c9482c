"""Closing a ticket, trying its checks without closing it, and closing it over a waived check."""

import time
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Literal, NamedTuple

from task_shepherd.engine import guards, order, questions
from task_shepherd.engine.answers import WAIVER, WaiverFacts
from task_shepherd.engine.due import Facts
from task_shepherd.engine.events import AttemptOutcome, Event, Evidence, TicketClosed, add
from task_shepherd.engine.progress import SegmentProgress
from task_shepherd.engine.records import Attempt, CheckRecord, Ticket
from task_shepherd.engine.requests import describe_failure
from task_shepherd.engine.state import State
from task_shepherd.engine.tickets import attempt_from
from task_shepherd.errors import BadInput, NotNow
from task_shepherd.plan.model import Check
from task_shepherd.runner import claims
from task_shepherd.runner.activity import announce, claim_segment
from task_shepherd.runner.advance import do_chores, read_and_notify
from task_shepherd.runner.cautions.find import cautioned, in_result
from task_shepherd.runner.judge import Judge, Verdict
from task_shepherd.runner.plan_edits import require_accepted_plan
from task_shepherd.runner.store import Store
from task_shepherd.runner.user import Speaker
from task_shepherd.system.files import TEXT_LIMIT
from task_shepherd.text import joined

Status = Literal["done", "error", "blocked"]


class AgentReport(NamedTuple):
    """What an agent says of its step."""

    status: Status = "done"
    note: str = ""
    result: Facts | None = None
    remember: str = ""
    agent: str = ""
    # The files that the note and the result were read from.
    sources: Sequence[Path] = ()
    # For the commit, where the runner makes one.
    message: str = ""


def finish(
    store: Store, reference: str, report: AgentReport, before: Collection[Event] = ()
) -> Attempt:
    """Close a ticket. An unusable report or a stale ticket raises, and nothing is recorded."""
    ticket = claims.open_ticket(store.read(), reference)
    with claim_segment(store.plan, ticket.segment):
        state = require_accepted_plan(store)
        ticket = claims.open_ticket(state, ticket.id)
        return close(store, state, ticket, vetted(state, ticket, report), before=before)


def close(
    store: Store,
    state: State,
    ticket: Ticket,
    report: AgentReport,
    waived: Collection[CheckRecord] = (),
    before: Collection[Event] = (),
    accepted: Collection[str] = (),
) -> Attempt:
    """Judge the step and record its closing, together with the events in `before`.

    The caller holds the segment's claim.
    """
    segment, document = ticket.segment, state.document
    stage = _stage(state.progress[segment])
    checks = _checks_of(state, ticket) if report.status == "done" else []
    with ExitStack() as stack:
        if checks:
            stack.enter_context(announce(store.plan, segment, "checks", f"checks of {ticket.id}"))
        judge = Judge(store.plan, state, ticket, accepted)
        verdict = judge.verdict(checks, waived)
        outcome: AttemptOutcome = report.status
        if outcome != "done":
            verdict = verdict._replace(violations=[], advice=[])
        else:
            verdict = _accepted(judge, verdict, report)
            if verdict.obstacle:
                outcome, report = (
                    "blocked",
                    report._replace(note=joined("\n", verdict.obstacle, report.note)),
                )
            elif verdict.only_message and not (ticket.driven or waived or accepted):
                free = f"No attempt was spent, and {ticket.id} is still open."
                raise BadInput(joined("\n", *verdict.violations, free))
            elif not verdict.passed:
                judge.refuse_saved_report(verdict, report.sources)
                outcome = "refused"
        trees, evidence = judge.evidence(verdict)
        with store.transaction() as transaction:
            state = transaction.state
            if _stage(state.progress[segment]) != stage:
                raise NotNow(f"{ticket.id} was closed or suspended meanwhile. Run `next`.")
            if state.document != document:
                raise NotNow("The plan changed while the checks ran. Repeat the command.")
            closing = _closing(state, ticket, report, outcome, evidence)
            transaction.record(*before, *trees, *closing)
    return state.progress[segment].attempts[-1]


def _accepted(judge: Judge, verdict: Verdict, report: AgentReport) -> Verdict:
    """Take a step that says it is done as far as it goes: committed, labelled and cautioned."""
    if verdict.passed and (judge.step.committed or (judge.workspace and judge.step.writes)):
        from task_shepherd.runner.commits import commit_accepted

        verdict = commit_accepted(judge, verdict, report.message)
    if not verdict.passed:
        return verdict
    if not judge.step.writes:
        return verdict.cautioning(*in_result(report.result or {}, f"The agent on {judge.step.id}"))
    if verdict.checked.records:
        from task_shepherd.runner.proof.label import labelled

        verdict = labelled(judge, verdict)
    return cautioned(judge, verdict, report.result or {})


def _stage(progress: SegmentProgress) -> object:
    """A value that changes whenever one of the segment's tickets opens or closes."""
    return progress.ticket is None, len(progress.attempts), progress.state


def _checks_of(state: State, ticket: Ticket) -> list[Check]:
    step = ticket.step
    return [] if questions.is_answer(step) else state.kind(ticket.segment).checks(step)


def _closing(
    state: State, ticket: Ticket, report: AgentReport, outcome: AttemptOutcome, evidence: Evidence
) -> list[Event]:
    """The events that close a ticket, with today's rulings on what the agent said."""
    segment = ticket.segment
    closed: TicketClosed = {
        "type": "ticket_closed",
        "segment": segment,
        "ticket": ticket.id,
        "outcome": outcome,
        "note": report.note,
        "result": report.result or {},
        "remember": report.remember,
    }
    add(closed, evidence)
    attempt = attempt_from(ticket, {**closed, "at": time.time()})
    if questions.questions_in(attempt.result):
        closed["answerer"] = questions.answerer(state, attempt)
    if (outcome == "done" or outcome == "refused") and not questions.is_answer(ticket.step):
        closed["ruling"] = state.kind(segment).rule(attempt)
    return [claims.claimed(ticket, report.agent), closed] if report.agent else [closed]


def vetted(state: State, ticket: Ticket, report: AgentReport) -> AgentReport:
    """The report as it is recorded. Raises `BadInput` for one that its agent must mend."""
    if report.result:
        from task_shepherd.runner.results import without_slips

        report = report._replace(result=without_slips(report.result, ticket.step.result))
    step, result = ticket.step, report.result or {}
    claims.refuse_insider(state, step, report.agent)
    if len(report.note.encode(errors="replace")) > TEXT_LIMIT:
        raise BadInput("The note is larger than the limit of 1 MB. Shorten it.")
    if report.remember:
        from task_shepherd.engine.steering import check_room_for_note

        check_room_for_note(state, report.remember)
    # Questions in place of the step's result mean that it is not done yet.
    has_result = step.result and result.keys() - questions.StepResult.__annotations__.keys()
    if questions.questions_in(result) and not has_result:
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
    """Judge a step as `finish` would, and record only its checks' results."""
    ticket = _unfinished_ticket(require_accepted_plan(store), reference)
    plan, segment = store.plan, ticket.segment
    with claim_segment(plan, segment), announce(plan, segment, "checks", f"checks of {ticket.id}"):
        state = store.read()
        judge = Judge(plan, state, ticket)
        verdict = judge.verdict(_checks_of(state, ticket))
        if judge.workspace or judge.step.committed:
            from task_shepherd.runner.commits import foreseen

            verdict = foreseen(judge, verdict)
        if verdict.passed and ticket.step.writes:
            verdict = cautioned(judge, verdict, {})
        if not plan.confined:
            store.record(*verdict.checked.event(segment))
    return ticket, verdict


def waive(store: Store, reference: str | None, user: Speaker) -> tuple[str, Attempt | None]:
    """Close a step over the failed checks and stray changes that were seen on this very tree.

    Returns its segment and the closed attempt. A step that owes a result is only set going again.
    """
    ticket = _unfinished_ticket(require_accepted_plan(store), reference)
    with claim_segment(store.plan, ticket.segment):
        state = store.read()
        progress = state.progress[ticket.segment]
        last = next((each for each in progress.attempts[-1:] if each.outcome != "done"), None)
        failures = [each for each in progress.checks if not each.passed]
        strays = last.strays if last else ()
        if not strays and (ticket.step.result or not failures):
            raise NotNow(f"No check of {ticket.id} has failed, so there is nothing to waive.")
        judge = Judge(store.plan, state, ticket, strays)
        verdict = judge.verdict([])
        now, checkpoints = verdict.checked.after, judge.checkpoints
        if not all(checkpoints.is_content(now, each.tree) for each in failures):
            raise NotNow(
                "The files have changed since the check failed, and a waiver covers one tree. "
                "Run `shepherd check` to see what fails now, then waive that."
            )
        if last and strays:
            since = checkpoints.changes(checkpoints.recall(last.checkpoint), now)
            # One that has been put back needs no accepting.
            began = checkpoints.digests(judge.start, strays) if judge.start else {}
            if again := [p for p in strays if p in since and since[p].new != began.get(p)]:
                files = guards.listed(again)
                raise NotNow(
                    f"{files} changed again since the step closed, and a waiver covers only what "
                    f"was shown. {_way_to_waive(store, ticket, bool(progress.hold), files)}"
                )
        if verdict.violations:
            raise NotNow("\n".join(["A waiver covers only what was shown:", *verdict.violations]))
        facts = WaiverFacts(failures=[describe_failure(each) for each in failures])
        if strays:
            facts["files"] = checkpoints.digests(now, strays)
            facts["workspace"] = ticket.step.workspace
        waiver: Event = {
            "type": "user_answered",
            "segment": progress.id,
            "verb": "waive",
            "reason": WAIVER.reason,
            "facts": facts,
            "note": user.note,
            "via": user.via,
            "by": user.by,
        }
        if ticket.step.result:
            store.record(waiver)
            return progress.id, None
        note = last.note if last and not progress.ticket and last.outcome != "blocked" else ""
        return progress.id, close(
            store, state, ticket, AgentReport(note=note), failures, [waiver], strays
        )


def _way_to_waive(store: Store, ticket: Ticket, held: bool, files: str) -> str:
    """How the files as they are now come to be shown, so that they can be waived."""
    then = "Once the agent has closed the step again, as blocked, you can waive that."
    if not held:
        return then
    from task_shepherd.runner.commands import command

    resume = command("resume", store.plan, ticket.segment, "--note", f"Leave {files} alone.")
    return f"To have the new content shown, run this and let the agent go on:\n  {resume}\n{then}"


def _unfinished_ticket(state: State, reference: str | None) -> Ticket:
    """The open ticket, or else the last one of a step that has not passed."""
    tickets = [t for each in order.workable(state) if (t := _last_ticket(state.progress[each]))]
    meant = [t for t in tickets if reference in (None, t.id, t.step.id, t.segment)]
    if not meant:
        what = f"{reference} is not" if reference else "No step is"
        raise NotNow(f"{what} open. Run `next`.")
    if len(meant) > 1:
        raise BadInput(f"Several steps are open: {', '.join(t.id for t in meant)}. Name one.")
    return meant[0]


def followed_up(store: Store, attempt: Attempt) -> Attempt:
    """Do what follows a closing at once: merge parallel work, and see to the chores.

    The attempt comes back as refused if its merge was, so that its agent hears of that.
    """
    segment, failure = attempt.ticket.segment, ""
    if attempt.outcome == "done" and store.read().traits(segment).merges:
        from task_shepherd.runner.actions import perform

        while (act := read_and_notify(store).acts.get(segment)) and perform(store, segment, act):
            pass
        if not questions.is_answer(attempt.ticket.step):
            failure = store.read().kind(segment).merge_failure()
    do_chores(store)
    return attempt._replace(outcome="refused", violations=[failure]) if failure else attempt


def _last_ticket(progress: SegmentProgress) -> Ticket | None:
    if progress.ticket or not progress.attempts or progress.attempts[-1].outcome == "done":
        return progress.ticket
    return progress.attempts[-1].ticket
