"""Git worktrees in the user's state directory: choosing, making, finding and removing them."""

import os
import re
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from itertools import count
from pathlib import Path
from typing import Protocol
from zlib import crc32

from task_shepherd.errors import NotNow, ShepherdError
from task_shepherd.system.files import read_if_there, unused
from task_shepherd.system.git.checkouts import Checkout
from task_shepherd.system.git.run import git, try_git
from task_shepherd.system.git.stale_locks import require_unlocked
from task_shepherd.system.locks import locked

HOME_VARIABLE = "SHEPHERD_WORKTREES"
_LOCK_SECONDS = 600
_LONGEST_NAME = 50
# A relative hooks path would run code from the branch, which may be a stranger's.
_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")


class Placed(Protocol):
    """Where a worktree is, and the commits that its branch began at and was last seen at."""

    @property
    def root(self) -> str: ...
    @property
    def workdir(self) -> str: ...
    @property
    def branch(self) -> str: ...
    @property
    def base(self) -> str: ...
    @property
    def head(self) -> str: ...


def home() -> Path:
    if chosen := os.environ.get(HOME_VARIABLE):
        return Path(chosen).expanduser().resolve()
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
    return Path(state, "task-shepherd", "worktrees").resolve()


def unused_site(checkout: Checkout, plan_name: str, branch: str = "") -> tuple[Path, str]:
    """A folder and a branch that nothing uses, not even with a segment's name added."""
    project = f"{checkout.main_root.name}-{crc32(os.fsencode(checkout.common_dir)):08x}"
    folder = home() / project
    if folder.is_relative_to(checkout.root):
        raise ShepherdError(
            f"{home()} is inside the checkout, where a worktree would pick up its files. "
            f"Set {HOME_VARIABLE} to a folder outside {checkout.root}."
        )
    branches = git(checkout.root, "for-each-ref", "--format=%(refname)").split()
    prefix = "shepherd-" if "refs/heads/shepherd" in branches else "shepherd/"
    # A remote's branch of that name would refuse the push, or take it as its continuation.
    taken = {ref.rpartition(prefix)[2] for ref in branches if f"/{prefix}" in ref}
    taken |= {path.name for path in folder.glob("*")}
    stem = re.sub(r"[^\w-]+", "-", plan_name).strip("-")[:_LONGEST_NAME] or "plan"
    name = _first_free(stem, taken)
    return folder / name, _free_branch(branch, branches) if branch else prefix + name


def _free_branch(wanted: str, refs: Iterable[str]) -> str:
    taken = {re.sub(r"^refs/(heads|remotes/[^/]+)/", "", ref) for ref in refs}
    if in_the_way := next((each for each in taken if wanted.startswith(f"{each}/")), ""):
        raise ShepherdError(
            f"git cannot make the branch {wanted} beside the branch {in_the_way}. "
            "Change `worktree.branch` in the plan."
        )
    return _first_free(wanted, taken)


def _first_free(stem: str, taken: set[str]) -> str:
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(each for each in names if not any(_within(used, each) for used in taken))


def _within(used: str, name: str) -> bool:
    """Case is ignored, as some file systems do."""
    return bool(re.match(f"{re.escape(name)}($|--|/)", used, re.IGNORECASE))


def admin_dir(root: Path) -> Path | None:
    """Where git keeps this worktree's HEAD and index, by the worktree's own account."""
    link = read_if_there(root / ".git")
    return root / os.fsdecode(link).removeprefix("gitdir:").strip() if link else None


def is_gone(workspace: Placed) -> bool:
    return not Path(workspace.root, ".git").exists()


def add(checkout: Checkout, workspace: Placed) -> None:
    """Make the worktree, on its branch if that exists. Safe to repeat from any point."""
    root = Path(workspace.root)
    admin = admin_dir(root)
    if admin is None or (list(root.iterdir()) == [root / ".git"] and not _filled(admin)):
        _register(checkout, workspace)
    admin = reach(checkout, workspace)
    require_unlocked(root, workspace.branch)
    if not _filled(admin):
        git(root, *_NO_HOOKS, "reset", "--hard", "--quiet", "--no-recurse-submodules")
    Path(workspace.workdir).mkdir(parents=True, exist_ok=True)


def _filled(admin: Path) -> bool:
    """git writes the index after the last file, and nobody is sent to a worktree before that."""
    return (admin / "index").exists()


def _register(checkout: Checkout, workspace: Placed) -> None:
    root, branch = Path(workspace.root), workspace.branch
    if root.is_dir() and any(each.name != ".git" for each in root.iterdir()):
        raise ShepherdError(f"{root} holds files but is no worktree. Move it aside.")
    _make_private(root.parent)
    # A killed git may have left it. With reftable there is no such folder, and no such lock.
    with suppress(FileNotFoundError, NotADirectoryError):
        (checkout.common_dir / "refs" / "heads" / f"{branch}.lock").unlink()
    command = (*_NO_HOOKS, "worktree", "add", "--quiet", "--no-checkout")
    start = workspace.head or workspace.base
    with _registry(checkout):
        if try_git(checkout.root, *command, "--no-track", "-b", branch, str(root), start) is None:
            (root / ".git").unlink(missing_ok=True)
            _forget(checkout, root)
            try_git(checkout.root, "branch", "--no-track", branch, start)
            git(checkout.root, *command, str(root), branch)


def _make_private(folder: Path) -> None:
    """Copies of the user's secrets will lie here."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ShepherdError(
            f"{folder}: {error.strerror}. Allow writing there, as `shepherd init` offers to, "
            f"or set {HOME_VARIABLE} to another folder and `shepherd reset` the plan."
        ) from None


def reach(checkout: Checkout, workspace: Placed) -> Path:
    """The worktree's folder under `.git`, with the link mended if the project has moved."""
    admin = admin_dir(Path(workspace.root))
    if admin and admin.parent.parent == checkout.common_dir and admin.is_dir():
        return admin
    return _mended(checkout, workspace)


def _mended(checkout: Checkout, workspace: Placed) -> Path:
    root = Path(workspace.root)
    if is_gone(workspace):
        raise NotNow(
            f"The worktree {root} is gone. What was committed is safe on the branch "
            f"{workspace.branch}. Put the folder back, or `shepherd resume` to have it made again."
        )
    admin = admin_dir(root)
    if admin and not admin.is_dir():
        with _registry(checkout):
            try_git(checkout.root, "worktree", "repair")
        admin = admin_dir(root)
    if admin is None or not admin.is_dir():
        raise ShepherdError(
            f"The repository no longer knows the worktree {root}. Move that folder aside, "
            "let `shepherd resume` make it again, and copy back what was not committed."
        )
    admin = admin.resolve()
    if admin.parent.parent != checkout.common_dir.resolve():
        raise ShepherdError(
            f"The worktree {root} belongs to {admin.parent.parent}, of which this project is a "
            "copy. Go on there, or remove that repository, or `shepherd reset` the plan here."
        )
    return admin


def remove(checkout: Checkout, workspace: Placed) -> None:
    """The caller has made sure that nothing is lost. The branch stays."""
    from shutil import rmtree

    root = Path(workspace.root)
    # Renamed first, so that a crash leaves no half worktree to be taken for unfinished work.
    debris = root.with_name(f"{root.name}.removed")
    if root.exists():
        rmtree(debris, ignore_errors=True)
        root.rename(debris)
    with _registry(checkout):
        _forget(checkout, root)
    rmtree(debris, ignore_errors=True)


def _forget(checkout: Checkout, root: Path) -> None:
    """`git worktree prune` for this one only: the user's may be on a disk that is not mounted."""
    from shutil import rmtree

    for link in checkout.common_dir.glob("worktrees/*/gitdir"):
        target = os.fsdecode(read_if_there(link) or b"").strip()
        if (link.parent / target).resolve() == (root / ".git").resolve():
            # Moved first, since a command that only looks may still be adding files there.
            debris = checkout.common_dir / "task-shepherd" / "removed-worktree"
            rmtree(debris, ignore_errors=True)
            rmtree(link.parent.rename(unused(debris)), ignore_errors=True)


def _registry(checkout: Checkout) -> AbstractContextManager[object]:
    """git fails on reading another worktree's entry while that is half written."""
    busy = "Another command is making a worktree in this repository. Repeat this one."
    return locked(checkout.common_dir / "task-shepherd" / "worktrees.lock", _LOCK_SECONDS, busy)
