"""Comparing each check's result with its result on the tree that the step started from."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from task_shepherd.engine.counts import WITHHELD
from task_shepherd.engine.events import Caution
from task_shepherd.engine.records import CheckRecord
from task_shepherd.runner.checks import Checked

if TYPE_CHECKING:
    from task_shepherd.runner.judge import Judge


def compared(judge: "Judge", checked: Checked) -> Checked:
    """The results, each with its counts from before the step, and failed if those discredit it.

    A reused pass is compared like a new one, so that it gains nothing by where it first ran.
    """
    started = _at_start(judge)
    records = [_compared(judge, checked, started.get(each.run), each) for each in checked.records]
    return checked._replace(records=records)


def preapproved(checked: Checked) -> Iterator[Caution]:
    """A caution for each objection that `preapprove: [tests]` lifted."""
    for each in checked.records:
        if each.passed and each.objection:
            text = f"Allowed by `preapprove: [tests]`: in `{each.run}`, {each.objection}"
            yield {"kind": "fewer-tests", "text": text}


def _at_start(judge: "Judge") -> dict[str, CheckRecord]:
    """The results from before this step, unless it has been done once and reopened since."""
    progress, step = judge.state.progress[judge.ticket.segment], judge.step.id
    if progress.checked_start != step or judge.start is None:
        return {}
    reopened = any(each.ticket.step.id == step for each in progress.accepted_attempts)
    start = judge.start.content
    return {each.run: each for each in progress.start_checks if each.tree == start or not reopened}


def _compared(
    judge: "Judge", checked: Checked, before: CheckRecord | None, record: CheckRecord
) -> CheckRecord:
    if record.waived:
        return record
    record = record._replace(counts_before=before.counts if before else None)
    if not record.passed:
        return record
    record = record._replace(objection="")
    if not (before and before.counts and record.counts):
        return record
    if record.known_failures and (broken := _broken_again(judge, before, record)):
        return record._replace(outcome="failed", known_failures=False, objection=broken)
    if not (objection := _objection(judge, checked, before, record)):
        return record
    lifted = "tests" in judge.state.plan.preapprove and "tests" not in WITHHELD.get(judge.state)
    return record._replace(objection=objection, outcome="passed" if lifted else "failed")


def _broken_again(judge: "Judge", before: CheckRecord, record: CheckRecord) -> str:
    """A known failure that an earlier step mended is known no longer."""
    from task_shepherd.runner.proof.counts.reading import failing_in
    from task_shepherd.runner.proof.known_failures import newly_failing

    if not before.passed:
        return ""
    return newly_failing(failing_in(judge.plan, record), failing_in(judge.plan, before))


def _objection(judge: "Judge", checked: Checked, before: CheckRecord, record: CheckRecord) -> str:
    from task_shepherd.runner.proof.objections import objection
    from task_shepherd.runner.proof.vanished import ChangedTests

    assert judge.start
    # Such a check may well want its tests to fail.
    if any(
        each.this_step_only and each.run == record.run for each in judge.kind.checks(judge.step)
    ):
        return ""
    checkpoints = judge.checkpoints
    tests = ChangedTests(checkpoints.trees, checkpoints.changes(judge.start, checked.after))
    return objection(judge.plan, before, record, tests)
