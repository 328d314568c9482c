"""Whether a check that fails on the final tree is itself at fault, and no segment's work."""

from contextlib import suppress

from task_shepherd.engine.progress import SegmentProgress
from task_shepherd.engine.records import Attempt, CheckRecord
from task_shepherd.errors import ShepherdError
from task_shepherd.plan.model import Check
from task_shepherd.runner.checkpoints.model import Checkpoint, old_files
from task_shepherd.runner.checkpoints.store import Checkpoints
from task_shepherd.runner.proof.before import cannot_start
from task_shepherd.runner.proof.copies import Copies
from task_shepherd.runner.proof.old_code import unfit_for_copies


def last_pass(owner: SegmentProgress, check: Check) -> Attempt | None:
    """None for a check that was added after the segment had finished."""
    attempts = reversed(owner.accepted_attempts)
    return next((at for at in attempts if any(e.run == check.run for e in at.checks)), None)


def fault_of_check(
    checkpoints: Checkpoints,
    final: Checkpoint,
    check: Check,
    failed: CheckRecord,
    passed: Attempt | None,
) -> str:
    """What shows that the check is at fault, to follow "It". Empty if the work may be."""
    if passed is None:
        return "cannot start" if cannot_start(failed, checkpoints.workdir) else ""
    # A copy has no `.git`, and a refusal for vanished tests is not the check's own doing.
    if not checkpoints.trees or not failed.exit_code or "git" in check.run.split():
        return ""
    with suppress(OSError, ShepherdError):
        copies = Copies(checkpoints, final, "final")
        if unfit_for_copies(copies, check):
            return ""
        since = checkpoints.changes(checkpoints.recall(passed.checkpoint), final)
        then = copies.run(check, f"the files of {passed.ticket.id}", old_files(since), {})
        if (then.exit_code, _end(then.output)) == (failed.exit_code, _end(failed.output)):
            return f"now fails in the same way on the files that it passed on at {passed.ticket.id}"
    return ""


def _end(output: str) -> list[str]:
    return output.strip().splitlines()[-1:]
