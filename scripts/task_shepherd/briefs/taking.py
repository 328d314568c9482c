"""How the user takes over a finished branch that no segment ships."""

import shlex
from pathlib import Path

from task_shepherd.engine.branch import has_work
from task_shepherd.engine.state import State
from task_shepherd.plan.directory import PlanDir
from task_shepherd.system.git import refs

_DELIVERING = ("ship", "follow")


def taking_commands(plan: PlanDir, state: State) -> list[str]:
    """Those that are still to be run, in the user's checkout."""
    worktree, segments = state.worktree, state.plan.segments.values()
    if not (worktree and worktree.branch and plan.checkout):
        return []
    if not has_work(state) or any(each.kind in _DELIVERING for each in segments):
        return []
    unmerged = refs.is_unmerged(plan.checkout.root, worktree.branch)
    commands = [["git", "merge", worktree.branch]] if unmerged else []
    commands += [["git", "worktree", "remove", worktree.root]] * Path(worktree.root).exists()
    return [shlex.join(each) for each in commands]
