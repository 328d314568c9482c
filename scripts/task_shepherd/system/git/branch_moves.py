"""Moving a ref to a commit that was made in a sandbox."""

from pathlib import Path

from task_shepherd.system.git.run import try_git


def tip_of(git_dir: Path, ref: str) -> str:
    """Empty where there is no such ref."""
    return try_git(git_dir, "rev-parse", "--quiet", "--verify", ref) or ""


def move_ref(git_dir: Path, ref: str, new: str, old: str) -> bool:
    """False if the ref is no longer at `old`, or git refuses. An empty `old` means a new ref."""
    no_hooks = ("-c", "core.hooksPath=/dev/null")
    return try_git(git_dir, *no_hooks, "update-ref", "--no-deref", ref, new, old) is not None
