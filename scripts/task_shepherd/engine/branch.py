"""What the runner knows of the plan's branch: the status block of a task."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from task_shepherd.engine import revisions
from task_shepherd.engine.catalog import KINDS
from task_shepherd.engine.kind import MergedPull
from task_shepherd.engine.records import CheckRecord
from task_shepherd.engine.state import State

TestsVerdict = Literal["passed", "failed", "waived", "not run", "self-reported"]


class StatusBlock(NamedTuple):
    worktree: str
    branch: str
    commit: str
    # From the pinned base, so it holds the whole change however often that is amended.
    range: str
    tests: TestsVerdict
    checks: Sequence[str]
    open_questions: Sequence[str]


def status_block(state: State) -> StatusBlock | None:
    worktree = state.worktree
    if worktree is None:
        return None
    head = worktree.head or worktree.base
    checks = _latest_checks(state)
    return StatusBlock(
        worktree.root,
        worktree.branch,
        head,
        f"{worktree.base}..{head}",
        _verdict(state, checks),
        [check.run for check in checks],
        [
            progress.hold.text
            for progress in state.progress.values()
            if progress.hold and progress.hold.is_question
        ],
    )


def has_work(state: State) -> bool:
    """Whether the plan has a branch of its own on which a step could have written."""
    return bool(state.worktree) and any(each.ticket.step.writes for each in state.attempts)


def merged_pull(state: State) -> MergedPull | None:
    """The pull request through which the plan's own branch was merged."""
    delivering = (state.kind(each) for each in state.plan.segments if state.traits(each).delivers)
    return next(filter(None, (kind.merged_pull() for kind in delivering)), None)


def published(state: State) -> list[str]:
    """Commits that a remote holds though git may not say so.

    A squash leaves the merged ones on no remote branch, and a single-branch clone keeps no
    record of a push to another branch.
    """
    delivering = (state.kind(each) for each in state.plan.segments if state.traits(each).delivers)
    pushed = filter(None, (kind.pushed_commit() for kind in delivering))
    return [*pushed, *([pull.head] if (pull := merged_pull(state)) else [])]


def _latest_checks(state: State) -> Sequence[CheckRecord]:
    checked = [
        progress for progress in state.progress.values() if progress.checks and progress.attempts
    ]
    return (
        max(checked, key=lambda progress: progress.attempts[-1].closed_at).checks if checked else ()
    )


def _verdict(state: State, checks: Sequence[CheckRecord]) -> TestsVerdict:
    if any(check.waived for check in checks):
        return "waived"
    if checks:
        return "passed" if all(check.passed for check in checks) else "failed"
    planned = state.plan.checks or any(each.checks for each in state.plan.segments.values())
    return "not run" if planned else "self-reported"


def is_task(state: State) -> bool:
    return any(KINDS[kind].task for kind in state.kinds_in_plan)


def task_of(state: State, without: Sequence[str] = ()) -> str:
    """The task as the user gave it, with what they have added since."""
    tasks = (each for each in state.plan.segments.values() if KINDS[each.kind].task)
    given = "\n\n".join(filter(None, (each.instructions for each in tasks))) or state.plan.goal
    added = [each for each in revisions.texts(state) if each not in without]
    return revisions.added_to(given, added)
