"""Saying how a step was judged, for `finish`, `check` and `waive`."""

from collections.abc import Sequence
from typing import NamedTuple

from task_shepherd.briefs import remarks, turn
from task_shepherd.briefs.history import failed_check
from task_shepherd.briefs.standing import attempt_word, proof_json, size_of
from task_shepherd.briefs.wording import say
from task_shepherd.cli.options import Output
from task_shepherd.cli.travel_news import sent_record
from task_shepherd.engine.due import SHEPHERD
from task_shepherd.engine.events import StoredCheck, as_json
from task_shepherd.engine.records import Attempt, CheckRecord
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.advance import read_and_notify
from task_shepherd.runner.commands import short_command
from task_shepherd.runner.finish import followed_up
from task_shepherd.runner.status import PlanStatus
from task_shepherd.runner.store import Store
from task_shepherd.text import joined

_LONGEST_REASON = 2000


class Closed(NamedTuple):
    """What became of a ticket, and where that leaves the plan."""

    attempt: Attempt
    verdict: Output
    endings: Sequence[str]
    status: PlanStatus

    def output(self, follows: Output | None = None) -> Output:
        """The verdict and what follows it, which by default is advice on what to do next."""
        text, fields = follows or (_advice(self.attempt, self.status), turn.state_json(self.status))
        # The next step's text may tell the same endings.
        said = joined("\n", self.verdict.text, *(each for each in self.endings if each not in text))
        return Output(f"{said}\n\n{text}", {**self.verdict.fields, **fields})


def judgement(
    plan: PlanDir, checks: Sequence[CheckRecord], violations: Sequence[str], advice: Sequence[str]
) -> Output:
    """How each check went, and what the guards refused."""
    lines = [*(_check_line(plan, check) for check in checks), *violations, *advice]
    listed = [as_json(check, StoredCheck) for check in checks]
    return Output("\n".join(lines), {"checks": listed, "violations": list(violations)})


def closed(store: Store, attempt: Attempt, since: int) -> Closed:
    """Merge the attempt's work and archive the plan, if due, and word what ended after `since`."""
    attempt = followed_up(store, attempt)
    judged = judgement(store.plan, attempt.checks, attempt.violations, attempt.advice)
    status = read_and_notify(store, just_seen=attempt.ticket.step.workspace)
    endings = turn.endings(status.state, since, attempt.note)
    fields = {
        "closed": attempt.ticket.id,
        "status": attempt.outcome,
        **judged.fields,
        **proof_json(attempt.proof, attempt.cautions),
        **size_of([attempt]).json(),
    }
    if sent := sent_record(status):
        fields["travel"] = sent
    text = joined("\n", _headline(attempt), judged.text, *_remarks(attempt), sent)
    verdict = Output(text, fields)
    if status.name == "complete":
        from task_shepherd.runner.archive import archive_if_over

        status = archive_if_over(store, status)
    return Closed(attempt, verdict, endings, status)


def _advice(attempt: Attempt, status: PlanStatus) -> str:
    ticket, refused = attempt.ticket, attempt.outcome == "refused"
    next_command = short_command("next", status.plan)
    if ticket.step.actor != SHEPHERD and not any(check.waived for check in attempt.checks):
        due = status.steps.get(ticket.segment)
        if refused and ticket.step.writes and due and due.id == ticket.step.id:
            again = short_command("next", status.plan, "--segment", ticket.segment, "--brief")
            return say("turn.delegate-retry", next=again)
        return say("turn.delegate-stop")
    if (refused or attempt.outcome == "error") and ticket.segment in status.steps:
        return say("turn.retry", next=next_command)
    return turn.status_message(status)


def _headline(attempt: Attempt) -> str:
    ticket = attempt.ticket
    if attempt.outcome == "refused":
        return f"{ticket.id} is NOT done. The attempt is recorded as failed."
    if attempt.outcome == "blocked":
        why = attempt.note[:_LONGEST_REASON]
        return joined("\n", f"{ticket.id} is recorded as blocked. No attempt was spent.", why)
    if attempt.outcome != "done":
        return f"{ticket.id} is recorded as {attempt.outcome}."
    word = attempt_word(attempt)
    if word == "waived":
        return f"{ticket.id} is closed as waived."
    return f"{ticket.id} is done ({word})." if word else f"{ticket.id} is done."


def _remarks(attempt: Attempt) -> list[str]:
    proof = remarks.proof_line(attempt.proof) if attempt.outcome == "done" else ""
    return [proof, *remarks.caution_lines(attempt.cautions)]


def _check_line(plan: PlanDir, check: CheckRecord) -> str:
    if check.waived:
        return f"Waived: {check.run}"
    if not check.passed:
        return failed_check(plan, check)
    how = "reused for the identical tree" if check.reused else f"{check.seconds:.1f} s"
    line = f"Passed ({how}{', flaky: it failed first' if check.flaky else ''}): {check.run}"
    return joined("\n  ", line, remarks.counts_of(check))
