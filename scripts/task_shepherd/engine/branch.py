"""What the runner knows of the plan's branch: the status block of a task."""

from collections.abc import Sequence
from typing import NamedTuple

from task_shepherd.engine.due import PLAN_WORKSPACE, Facts
from task_shepherd.engine.records import CheckRecord
from task_shepherd.engine.state import State


class StatusBlock(NamedTuple):
    worktree: str
    branch: str
    commit: str
    # From the pinned base, so it holds the whole change however often that is amended.
    range: str
    # passed, failed, waived, not run or self-reported
    tests: str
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
            run.hold.text
            for run in state.runs.values()
            if run.hold and run.hold.reason in ("question", "blocked")
        ],
    )


def has_work(state: State) -> bool:
    """Whether the plan has a branch of its own on which a step could have written."""
    return bool(state.worktree) and any(each.ticket.step.writes for each in state.attempts)


def merged_pull(state: State) -> Facts | None:
    """The pull request through which the plan's own branch was merged."""
    follows = (each for each in state.plan.segments.values() if each.kind == "follow")
    own = (state.kind(each.id).status() for each in follows if "number" not in each.options)
    pulls = (status["pull_request"] for status in own if status["pull_request"])
    return next((pull for pull in pulls if pull["state"] == "merged"), None)


def note_move(state: State, data: Facts, workspace: str = PLAN_WORKSPACE) -> None:
    """An action has moved a branch to `head`, and perhaps onto another `base`."""
    moved = {key: data[key] for key in ("base", "base_ref", "head") if key in data}
    state.workspaces[workspace] = state.workspaces[workspace]._replace(**moved)


def _latest_checks(state: State) -> Sequence[CheckRecord]:
    checked = [run for run in state.runs.values() if run.checks and run.attempts]
    return max(checked, key=lambda run: run.attempts[-1].closed_at).checks if checked else ()


def _verdict(state: State, checks: Sequence[CheckRecord]) -> str:
    if any(check.waived for check in checks):
        return "waived"
    if checks:
        return "passed" if all(check.passed for check in checks) else "failed"
    planned = state.plan.checks or any(each.checks for each in state.plan.segments.values())
    return "not run" if planned else "self-reported"
