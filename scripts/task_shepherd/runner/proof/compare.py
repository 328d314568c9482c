"""Comparing each check's result with its result on the tree that the step started from."""

from typing import TYPE_CHECKING

from task_shepherd.runner.checks import Checked

if TYPE_CHECKING:
    from task_shepherd.runner.judge import Judge


def compared(judge: "Judge", checked: Checked) -> Checked:
    """The results, each with its counts from before the step."""
    before = {
        each.run: each.counts for each in judge.state.progress[judge.ticket.segment].start_checks
    }
    records = [each._replace(counts_before=before.get(each.run)) for each in checked.records]
    return checked._replace(records=records)
