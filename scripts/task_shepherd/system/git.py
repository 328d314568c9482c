"""Running git."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from task_shepherd.errors import ShepherdError
from task_shepherd.system.checkouts import Checkout, checkout_around
from task_shepherd.system.environment import user_environment

TIMEOUT_SECONDS = 1800

# No prompt can hang a run, and reading never refreshes the user's index.
_UNATTENDED = {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "GIT_EDITOR": "true"}


class GitFailed(ShepherdError):
    def __init__(self, args: Sequence[str], cwd: Path, status: int, output: str) -> None:
        super().__init__(f"`git {' '.join(args)}` failed in {cwd}:\n{output}")
        self.status = status
        self.output = output


def git(
    cwd: Path,
    *args: str,
    stdin: str = "",
    env: Mapping[str, str] | None = None,
    fine: Sequence[int] = (0,),
) -> str:
    """What git printed, less the last line end. `fine` lists the exit codes that are no failure."""
    try:
        done = subprocess.run(
            ["git", "-C", cwd, *args],
            input=os.fsencode(stdin),
            capture_output=True,
            env={**user_environment(), **_UNATTENDED, **(env or {})},
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
    except FileNotFoundError:
        raise ShepherdError(f"git is needed for {cwd}, and is not on PATH. Install it.") from None
    except subprocess.TimeoutExpired:
        raise GitFailed(args, cwd, -1, f"No answer within {TIMEOUT_SECONDS} s.") from None
    if done.returncode not in fine:
        raise GitFailed(args, cwd, done.returncode, os.fsdecode(done.stderr + done.stdout).strip())
    return os.fsdecode(done.stdout).removesuffix("\n")


def try_git(cwd: Path, *args: str) -> str | None:
    """For questions, to which git says no by failing."""
    try:
        return git(cwd, *args)
    except GitFailed:
        return None


def git_names(cwd: Path, *args: str, stdin: str = "") -> list[str]:
    """The entries printed by a command that was given `-z`."""
    return git(cwd, *args, stdin=stdin).split("\0")[:-1]


def checkout_tracking(folder: Path) -> Checkout | None:
    """The checkout around a folder, unless that ignores it."""
    checkout = checkout_around(folder)
    inside = checkout and checkout.root != folder
    return None if inside and try_git(folder, "check-ignore", "-q", ".") is not None else checkout


def head(cwd: Path) -> str:
    """Empty outside git and before the first commit."""
    checkout = checkout_around(cwd)
    if checkout is None:
        return ""
    try:
        return checkout.loose_head() or git(cwd, "rev-parse", "--quiet", "--verify", "HEAD")
    except GitFailed as failure:
        if failure.status != 1:
            raise
        return ""


def current_branch(cwd: Path) -> str:
    """Empty where HEAD is detached, as it is in the middle of a rebase."""
    return (try_git(cwd, "symbolic-ref", "--quiet", "HEAD") or "").removeprefix("refs/heads/")


def uncommitted(root: Path) -> dict[str, bool]:
    """The paths that differ from HEAD and are not ignored, each with whether it is tracked."""
    entries = git_names(root, "status", "--porcelain", "-z", "--no-renames", "-uall")
    return {entry[3:]: not entry.startswith("??") for entry in entries}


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
