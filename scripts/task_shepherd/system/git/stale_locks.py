"""Clearing the locks that a killed git left in a worktree of the runner's."""

import time
from contextlib import suppress
from pathlib import Path

from task_shepherd.errors import NotNow
from task_shepherd.system.git.checkouts import checkout_around
from task_shepherd.system.git.run import git

# In a worktree's own folder under `.git`, while the runner commits, and merges or rebases.
COMMITTING, UNDER_WAY = "shepherd-committing", "shepherd-under-way"
_WAIT_SECONDS, _POLL_SECONDS = 5, 0.1


def clear_stale_locks(root: Path, branch: str) -> list[Path]:
    """Remove the locks that no live git can hold, and return those that one may."""
    checkout = checkout_around(root)
    if checkout is None or checkout.git_dir == checkout.common_dir:
        return []
    admin, common = checkout.git_dir, checkout.common_dir
    own = [*admin.glob("*.lock"), *admin.glob("reftable/*.lock")]
    shared = [common / "refs" / "heads" / f"{branch}.lock"] if branch else []
    if (admin / COMMITTING).exists() or (admin / UNDER_WAY).exists():
        # A reftable has one lock for all branches, which is ours only if we were cut short.
        shared.append(common / "reftable" / "tables.list.lock")
    seen = {lock: mark for lock in (*own, *shared) if (mark := _identity(lock))}
    if not seen:
        return []
    from task_shepherd.system.process_table import gits_in

    folders = [root, admin] if seen.keys().isdisjoint(shared) else [common, *_worktrees(root)]
    # A git that starts from now on cannot be the holder.
    holders, deadline = gits_in(folders), time.monotonic() + _WAIT_SECONDS
    while True:
        time.sleep(_POLL_SECONDS)
        left = [lock for lock, mark in seen.items() if _identity(lock) == mark]
        if not (left and holders):
            break
        if time.monotonic() > deadline:
            return left
        holders &= gits_in(folders)
    for lock in left:
        # Where `.git` is read-only, git says so when it next writes.
        with suppress(OSError):
            lock.unlink()
    return []


def require_unlocked(root: Path, branch: str) -> None:
    """Clear stale locks, and raise if a live git holds one."""
    if held := clear_stale_locks(root, branch):
        raise NotNow(f"A running git holds {held[0]}. Let it end, then repeat the command.")


def _identity(lock: Path) -> tuple[int, int] | None:
    try:
        status = lock.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_ino, status.st_mtime_ns


def _worktrees(root: Path) -> list[Path]:
    lines = git(root, "worktree", "list", "--porcelain").split("\n")
    return [Path(line.partition(" ")[2]) for line in lines if line.startswith("worktree ")]
