"""Committed work: requiring it of an agent, and the few commits that the runner makes itself."""

from collections.abc import Collection, Sequence

from task_shepherd.engine import guards
from task_shepherd.engine.records import Workspace
from task_shepherd.system import git
from task_shepherd.system.files import file_name
from task_shepherd.system.ignores import is_disposable
from task_shepherd.system.snapshot import Camera


def uncommitted_work(
    camera: Camera, changed: Collection[str], byproducts: Collection[str], own_worktree: bool
) -> list[str]:
    """In the user's checkout only what the step changed; in the runner's, any tracked file too."""
    if camera.checkout is None:
        return []
    entries = git.git_names(camera.root, "ls-files", "-v", "-z")
    # `git status` is silent about files marked assume-unchanged or skip-worktree.
    hidden = {e[2:] for e in entries if (e[0].islower() or e[0] == "S") and e[2:] in changed}
    return sorted(hidden) + [
        path
        for path, tracked in git.uncommitted(camera.root).items()
        if (tracked and (own_worktree or path in changed) and "__pycache__" not in path)
        or (path in changed and path not in byproducts and not is_disposable(path))
    ]


def off_branch(camera: Camera, workspace: Workspace | None) -> list[str]:
    if workspace and workspace.branch and git.current_branch(camera.root) != workspace.branch:
        return [f"The worktree must be on the branch {workspace.branch}, with no rebase under way."]
    return []


def empty_branch(camera: Camera, workspace: Workspace | None, head: str) -> list[str]:
    if workspace and camera.committed(workspace.base) == camera.committed(head):
        return ["The branch commits no change. If the task needs none, report blocked and say why."]
    return []


def not_committed(paths: Sequence[str]) -> list[str]:
    return [f"Not committed: {guards.listed(paths)}. Commit or remove these."] if paths else []


def commit_paths(camera: Camera, paths: Sequence[str], message: str | None) -> None:
    """With no message, amend HEAD."""
    env = {"GIT_LITERAL_PATHSPECS": "1", **git.identity(camera.root)}
    names = "".join(f"{path}\0" for path in paths)
    git.git(camera.root, "update-index", "--add", "--remove", "-z", "--stdin", stdin=names)
    how = ["--amend", "--no-edit"] if message is None else [f"--message={message}"]
    commit = ("-c", "maintenance.auto=false", "commit", "--quiet", "--allow-empty")
    git.git(camera.root, *commit, *how, env=env)


def is_published(camera: Camera) -> bool:
    return bool(
        git.git(camera.root, "for-each-ref", "--contains=HEAD", "--count=1", "refs/remotes")
    )


def keep_reachable(camera: Camera, commit: str) -> None:
    """A ref of its own outlasts an amend and `git gc`. Where .git is read-only there is none."""
    ref = f"refs/task-shepherd/{file_name(camera.plan.name)}/{commit}"
    git.try_git(camera.root, "update-ref", ref, commit)
