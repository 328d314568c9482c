"""Saying how a step was judged, for `finish`, `check` and `waive`."""

from collections.abc import Sequence

from task_shepherd.briefs import turn
from task_shepherd.briefs.history import failed_check
from task_shepherd.briefs.wording import say
from task_shepherd.cli.options import Output
from task_shepherd.engine.due import SHEPHERD
from task_shepherd.engine.records import Attempt, CheckRecord
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.advance import read_and_notify
from task_shepherd.runner.commands import command
from task_shepherd.runner.finish import merged
from task_shepherd.runner.store import Store


def judgement(plan: PlanDir, checks: Sequence[CheckRecord], violations: Sequence[str]) -> Output:
    lines = [_check_line(plan, check) for check in checks]
    fields = {"checks": [check._asdict() for check in checks], "violations": list(violations)}
    return Output("\n".join([*lines, *violations]), dict(fields))


def closed(store: Store, attempt: Attempt, since: int) -> tuple[Output, Output]:
    """What became of the ticket, and then what follows."""
    attempt = merged(store, attempt)
    judged = judgement(store.plan, attempt.checks, attempt.violations)
    status = read_and_notify(store)
    endings = turn.endings(status.state, since, attempt.note)
    lines = [_headline(attempt), judged.text, *endings]
    fields = {"closed": attempt.ticket.id, "status": attempt.outcome, **judged.fields}
    verdict = Output("\n".join(filter(None, lines)), fields)
    if status.name == "complete":
        from task_shepherd.runner.archive import archive_if_over

        status = archive_if_over(store, status)
    next_command = command("next", store.plan)
    if attempt.ticket.step.actor != SHEPHERD and not any(c.waived for c in attempt.checks):
        again = attempt.outcome == "refused" and attempt.ticket.step.writes and status.steps
        again_command = command("next", store.plan, "--segment", attempt.ticket.segment)
        text = (
            say("turn.delegate-retry", next=again_command)
            if again
            else say("turn.delegate-stop", next=next_command)
        )
    elif attempt.outcome in ("refused", "error") and attempt.ticket.segment in status.steps:
        text = say("turn.retry", next=next_command)
    else:
        text = turn.status_message(status)
    return verdict, Output(text, turn.state_json(status))


def _headline(attempt: Attempt) -> str:
    ticket = attempt.ticket
    if attempt.outcome == "refused":
        return f"{ticket.id} is NOT done. The attempt is recorded as failed."
    if attempt.outcome != "done":
        return f"{ticket.id} is recorded as {attempt.outcome}."
    if any(check.waived for check in attempt.checks):
        return f"{ticket.id} is closed as waived."
    unchecked = " (self-reported)" if ticket.step.writes else ""
    return f"{ticket.id} is done{' (verified)' if attempt.checks else unchecked}."


def _check_line(plan: PlanDir, check: CheckRecord) -> str:
    if check.waived:
        return f"Waived: {check.run}"
    if not check.passed:
        return failed_check(plan, check)
    how = "reused for the identical tree" if check.reused else f"{check.seconds:.1f} s"
    return f"Passed ({how}{', flaky: it failed first' if check.flaky else ''}): {check.run}"
