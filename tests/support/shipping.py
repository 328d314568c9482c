"""A plan that has come as far as shipping."""

from pathlib import Path


def implement(project, *later, text="export\n", **keys):
    """A plan whose first segment is done. Returns the worktree and its commit."""
    segments = [{"id": each, "kind": each} if isinstance(each, str) else each for each in later]
    project.plan(
        {"id": "implement", "kind": "implement", "instructions": "Export."}, *segments, **keys
    )
    step = project.next()
    worktree = Path(step["workdir"])
    project.write(worktree / "app.py", text)
    commit = project.commit("Add export", cwd=worktree)
    project.finish(step["ticket"])
    return worktree, commit
