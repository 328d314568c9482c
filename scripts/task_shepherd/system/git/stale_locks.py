"""Clearing the locks that a killed git left in a worktree of the runner's, or on refs."""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from task_shepherd.system.git.checkouts import Checkout, checkout_around
from task_shepherd.system.git.errors import GitBusy
from task_shepherd.system.git.ref_writes import clear_up
from task_shepherd.system.git.run import try_git

_WAIT_SECONDS, _POLL_SECONDS = 5, 0.1
# `packed-refs.new` is made under the lock, and stops the next writer just as a lock does.
_ON_REFS = ("refs/**/*.lock", "packed-refs.new", "packed-refs.lock", "reftable/*.lock")


def clear_stale_locks(root: Path, branch: str) -> list[Path]:
    """Remove the locks that no live git can hold, and return those that one may."""
    checkout = checkout_around(root)
    if checkout is None or checkout.git_dir == checkout.common_dir:
        return []
    clear_up(checkout)
    admin = checkout.git_dir
    own = [*admin.glob("*.lock"), *admin.glob("reftable/*.lock")]
    shared = checkout.common_dir / "refs" / "heads" / f"{branch}.lock"
    if branch and _identity(shared):
        return _clear([*own, shared], _all_folders(checkout))
    return _clear(own, [root, admin])


def clear_ref_locks(checkout: Checkout, since: int) -> list[Path]:
    """The same for the locks on refs that are no older than `since`, in nanoseconds."""
    found = [lock for pattern in _ON_REFS for lock in checkout.common_dir.glob(pattern)]
    recent = [lock for lock in found if (mark := _identity(lock)) and mark[1] >= since]
    return _clear(recent, _all_folders(checkout)) if recent else []


def _clear(locks: Sequence[Path], folders: Sequence[Path]) -> list[Path]:
    seen = {lock: mark for lock in locks if (mark := _identity(lock))}
    if not seen:
        return []
    from task_shepherd.system.process_table import gits_in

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
            if _identity(lock) == seen[lock]:
                lock.unlink()
    return []


def require_unlocked(root: Path, branch: str) -> None:
    """Clear stale locks, and raise if a live git holds one."""
    if held := clear_stale_locks(root, branch):
        raise GitBusy(f"A running git holds {held[0]}. Let it end, then repeat the command.")


def _identity(lock: Path) -> tuple[int, int] | None:
    try:
        status = lock.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_ino, status.st_mtime_ns


def _all_folders(checkout: Checkout) -> list[Path]:
    """Where a git that works on this repository may run."""
    # It fails on the entry of a worktree that was killed half made.
    lines = (try_git(checkout.root, "worktree", "list", "--porcelain") or "").split("\n")
    listed = [Path(line.partition(" ")[2]) for line in lines if line.startswith("worktree ")]
    return [checkout.common_dir, checkout.root, checkout.main_root, *listed]
