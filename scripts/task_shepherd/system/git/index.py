"""Changing a checkout through git's index: committing, restoring and resetting."""

import os
from collections.abc import Sequence
from pathlib import Path

from task_shepherd.system.git.config import identity
from task_shepherd.system.git.rollback import REFLOG_ACTION
from task_shepherd.system.git.run import git, git_names
from task_shepherd.system.git.supervised import supervised

_LITERAL = {"GIT_LITERAL_PATHSPECS": "1"}
_FROM_STDIN = ("--pathspec-from-file=-", "--pathspec-file-nul")


def stage(root: Path, paths: Sequence[str], gone: Sequence[str]) -> None:
    """Stage paths as they are on disk, and those in `gone` as removed even if they are there."""
    if gone:
        supervised(root, "update-index", "--force-remove", "-z", "--stdin", stdin=_listed(gone))
    if there := sorted(set(paths) - set(gone)):
        update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        supervised(root, *update, stdin=_listed(there))


def staged(root: Path) -> list[str]:
    """The paths at which the index differs from HEAD."""
    return git_names(root, "diff-index", "--cached", "--name-only", "-z", "HEAD", "--")


def unstage(root: Path, paths: Sequence[str]) -> None:
    """Make the index hold what HEAD does at these paths."""
    if paths:
        supervised(root, "reset", "--quiet", *_FROM_STDIN, stdin=_listed(paths), env=_LITERAL)


def commit(root: Path, message: str | None, only: Sequence[str] = ()) -> None:
    """Commit what is staged, or only these paths, through the hooks. No message amends HEAD."""
    from tempfile import NamedTemporaryFile

    command = ["-c", "maintenance.auto=false", "-c", "gc.auto=0", "commit", "-q", "--allow-empty"]
    with NamedTemporaryFile() as text, NamedTemporaryFile() as names:
        Path(text.name).write_bytes((message or "").replace("\0", "").encode(errors="replace"))
        # A subject may begin with `#`, which some settings would take for a comment.
        given = [f"--file={text.name}", "--cleanup=whitespace"]
        command += ["--amend", "--no-edit"] if message is None else given
        if only:
            # Marked one by one, since hooks would inherit a setting for all.
            Path(names.name).write_bytes(os.fsencode(_listed([f":(literal){p}" for p in only])))
            command += ["--only", f"--pathspec-from-file={names.name}", "--pathspec-file-nul"]
        supervised(root, *command, env={**identity(root), "GIT_REFLOG_ACTION": REFLOG_ACTION})


def commit_aside(root: Path, paths: Sequence[str], message: str) -> str:
    """Make a commit of these paths on top of HEAD, leaving the branch and the index alone."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as scratch:
        env = {"GIT_INDEX_FILE": f"{scratch}/index", **identity(root)}
        git(root, "read-tree", "HEAD", env=env)
        update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        git(root, *update, stdin=_listed(paths), env=env)
        tree = git(root, "write-tree", env=env)
        return git(root, "commit-tree", "--no-gpg-sign", "-pHEAD", "-m", message, tree, env=env)


def restore_files(root: Path, paths: Sequence[str]) -> None:
    """Overwrite these files with what the index holds."""
    git(root, "checkout-index", "--force", "--index", "-z", "--stdin", stdin=_listed(paths))


def reset_branch(root: Path, branch: str, commit: str) -> None:
    """Put HEAD on a branch, and that branch and the index at a commit. The files stay."""
    git(root, "symbolic-ref", "HEAD", f"refs/heads/{branch}")
    git(root, "reset", "--quiet", "--mixed", commit)


def move_checkout(root: Path, commit: str) -> None:
    """Move the branch and the files to a commit. Fails rather than lose an uncommitted edit."""
    git(root, "reset", "--quiet", "--keep", commit)


def _listed(paths: Sequence[str]) -> str:
    return "".join(f"{path}\0" for path in paths)
