"""What the user sees in the checkout, and may wrongly expect in a worktree."""

from pathlib import Path

from task_shepherd.engine.guards import listed
from task_shepherd.system.git import refs
from task_shepherd.system.git.base import Base
from task_shepherd.system.git.files import uncommitted
from task_shepherd.system.ignores import is_disposable

_MOST_COMMITS = 3


def left_out(checkout: Path, start: Base) -> list[str]:
    edits = [path for path, tracked in uncommitted(checkout).items() if tracked or _is_code(path)]
    remarks = [f"The worktree starts without the uncommitted {listed(edits)}."] * bool(edits)
    if commits := refs.commits_since(checkout, start.commit):
        more = len(commits) - _MOST_COMMITS
        shown = ", ".join(commits[:_MOST_COMMITS]) + f" and {more} more" * (more > 0)
        remarks.append(
            f"The branch starts from {start.ref or start.commit[:12]}, without the checkout's "
            f"{shown}. A plan with `worktree.base: HEAD` (`new --base HEAD`) would include that."
        )
    return remarks


def _is_code(path: str) -> bool:
    """Unlike a plan, an editor's settings or a cache."""
    return not (path.startswith((".", "shepherds/")) or is_disposable(path))
