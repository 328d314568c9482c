"""How git is set up: its version, who commits, and what it ignores."""

import os
import re
from collections.abc import Collection
from functools import cache, lru_cache
from pathlib import Path

from task_shepherd.errors import ShepherdError
from task_shepherd.system.git.checkouts import Checkout, checkout_around
from task_shepherd.system.git.run import git, try_git

# The first with `fetch --no-write-fetch-head` and `worktree repair`.
OLDEST_GIT = (2, 29)


def git_version(cwd: Path) -> str:
    """What `git --version` prints."""
    return git(cwd, "--version")


def require_recent_git(cwd: Path) -> None:
    """Refuse a git that lacks options which are used here, as its own errors would mislead."""
    version = git_version(cwd)
    found = re.search(r"(\d+)\.(\d+)", version)
    if found and (int(found[1]), int(found[2])) < OLDEST_GIT:
        oldest = ".".join(map(str, OLDEST_GIT))
        raise ShepherdError(f"{version} is too old. Install git {oldest} or newer.")


def setting(cwd: Path, key: str) -> str:
    """The value of a key of `git config`. Empty if it is not set."""
    return try_git(cwd, "config", "--get", key) or ""


def is_sparse(root: Path) -> bool:
    """Whether a checkout leaves some tracked files out on purpose."""
    return try_git(root, "config", "--type=bool", "core.sparseCheckout") == "true"


def git_dir(cwd: Path) -> Path:
    """The folder that holds this checkout's HEAD and index."""
    return Path(git(cwd, "rev-parse", "--absolute-git-dir"))


def commit_hooks(cwd: Path) -> list[str]:
    """The names of the hooks that can refuse a commit here."""
    folder = try_git(cwd, "rev-parse", "--git-path", "hooks")
    names = ("pre-commit", "commit-msg") if folder else ()
    return [name for name in names if os.access(f"{cwd / (folder or '')}/{name}", os.X_OK)]


def git_ignores(cwd: Path, path: str) -> bool:
    """Whether git ignores a path."""
    return try_git(cwd, "check-ignore", "-q", path) is not None


def ignored_among(root: Path, paths: Collection[str]) -> set[str]:
    """Those of these untracked paths that git ignores."""
    if not paths:
        return set()
    # With the dot, a leading colon is not read as a pathspec's magic.
    names = "".join(f"./{path}\0" for path in paths)
    told = git(root, "check-ignore", "-z", "--stdin", stdin=names, fine=(0, 1))
    return {path.removeprefix("./") for path in told.split("\0")[:-1]}


@lru_cache(maxsize=16)
def excludes_file(root: Path) -> str | None:
    """The user's own file of ignore rules, if one is configured."""
    return try_git(root, "config", "--path", "core.excludesFile")


def checkout_tracking(folder: Path) -> Checkout | None:
    """The checkout around a folder, unless that ignores it."""
    checkout = checkout_around(folder)
    inside = checkout and checkout.root != folder
    return None if inside and git_ignores(folder, ".") else checkout


def identity(cwd: Path) -> dict[str, str]:
    """The environment for a commit of the runner's, which is empty where the user has a name."""
    checkout = checkout_around(cwd)
    if _has_identity(checkout.main_root if checkout else cwd):
        return {}
    fields = {"NAME": "Task Shepherd", "EMAIL": "task-shepherd@localhost"}
    return {f"GIT_{who}_{key}": fields[key] for who in ("AUTHOR", "COMMITTER") for key in fields}


@cache
def _has_identity(root: Path) -> bool:
    return bool(try_git(root, "var", "GIT_COMMITTER_IDENT"))
