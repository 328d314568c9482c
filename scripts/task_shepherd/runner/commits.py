"""Committed work: requiring it of an agent, and the few commits that the runner makes itself."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from task_shepherd.engine import guards
from task_shepherd.engine.records import Workspace
from task_shepherd.runner.snapshots.snapshotter import Snapshotter
from task_shepherd.system.files import file_name
from task_shepherd.system.git import refs
from task_shepherd.system.git.errors import GitFailed
from task_shepherd.system.git.files import hidden_from_status, uncommitted
from task_shepherd.system.ignores import is_disposable


def uncommitted_work(
    snapshotter: Snapshotter,
    changed: Collection[str],
    byproducts: Collection[str],
    own_worktree: bool,
) -> list[str]:
    """In the user's checkout only what the step changed; in the runner's, any tracked file too."""
    if snapshotter.checkout is None:
        return []
    hidden = hidden_from_status(snapshotter.root).intersection(changed)
    return sorted(hidden) + [
        path
        for path, tracked in uncommitted(snapshotter.root).items()
        if (tracked and (own_worktree or path in changed) and "__pycache__" not in path)
        or (path in changed and path not in byproducts and not is_disposable(path))
    ]


def off_branch(snapshotter: Snapshotter, workspace: Workspace | None) -> list[str]:
    if workspace and workspace.branch and refs.current_branch(snapshotter.root) != workspace.branch:
        return [f"The worktree must be on the branch {workspace.branch}, with no rebase under way."]
    return []


def empty_branch(snapshotter: Snapshotter, workspace: Workspace | None, head: str) -> list[str]:
    if workspace and snapshotter.committed(workspace.base) == snapshotter.committed(head):
        return ["The branch commits no change. If the task needs none, report blocked and say why."]
    return []


def not_committed(paths: Sequence[str]) -> list[str]:
    return [f"Not committed: {guards.listed(paths)}. Commit or remove these."] if paths else []


def keep_reachable(snapshotter: Snapshotter, commit: str) -> None:
    """A ref of its own outlasts an amend and `git gc`. Where .git is read-only there is none."""
    ref = f"refs/task-shepherd/{file_name(snapshotter.plan.name)}/{commit}"
    with suppress(GitFailed):
        refs.update_ref(snapshotter.root, ref, commit)
