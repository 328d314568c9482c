"""Marking the runner's writes to refs, so that the locks of one that was killed can be cleared.

All worktrees share those locks. One that stayed would stop the user's own git too.
"""

import fcntl
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from subprocess import TimeoutExpired

from task_shepherd.system.git.checkouts import Checkout, checkout_around
from task_shepherd.system.git.errors import GitKilled
from task_shepherd.system.locks import is_locked

_WRITERS = ("branch", "commit", "fetch", "merge", "push", "rebase", "reset", "update-ref")
_FOLDER = "task-shepherd/writing"


@contextmanager
def marked(cwd: Path, args: Sequence[str]) -> Iterator[None]:
    """Around a git command. The mark outlasts only a git that did not come to an end by itself."""
    checkout = checkout_around(Path(cwd)) if _writes_refs(args) else None
    if checkout is None:
        yield
        return
    clear_up(checkout)
    mark = checkout.common_dir / _FOLDER / os.urandom(8).hex()
    try:
        with ExitStack() as stack:
            # Where `.git` is read-only, git takes no lock either.
            with suppress(OSError):
                mark.parent.mkdir(parents=True, exist_ok=True)
                # Locked before it has its name, so that it never passes for a dead runner's.
                draft = mark.with_suffix(".new")
                fcntl.flock(stack.enter_context(draft.open("wb")), fcntl.LOCK_EX)
                draft.rename(mark)
            try:
                yield
            except (GitKilled, TimeoutExpired):
                raise
            except Exception:
                _remove(mark)
                raise
            _remove(mark)
    except GitKilled:
        clear_up(checkout)
        raise


def clear_up(checkout: Checkout) -> None:
    """Remove the locks on refs that date from a killed write, once no live git can hold them."""
    dead = {}
    for mark in (checkout.common_dir / _FOLDER).glob("*"):
        with suppress(OSError):
            if not (mark.suffix or is_locked(mark)):
                dead[mark] = mark.stat().st_mtime_ns
    if dead:
        from task_shepherd.system.git.stale_locks import clear_ref_locks

        if not clear_ref_locks(checkout, since=min(dead.values())):
            for mark in dead:
                _remove(mark)


def _writes_refs(args: Sequence[str]) -> bool:
    words = [arg for last, arg in pairwise(["", *args]) if last != "-c" and arg[:1] != "-"]
    return words[:2] == ["worktree", "add"] or any(verb in _WRITERS for verb in words[:1])


def _remove(mark: Path) -> None:
    with suppress(OSError):
        mark.unlink()
