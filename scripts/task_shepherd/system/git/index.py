"""Changing a checkout through git's index: committing, restoring and resetting."""

from collections.abc import Sequence
from pathlib import Path

from task_shepherd.system.git.config import identity
from task_shepherd.system.git.run import git


def commit_paths(root: Path, paths: Sequence[str], message: str | None) -> None:
    """Commit these paths and whatever is staged. With no message, amend HEAD."""
    env = {"GIT_LITERAL_PATHSPECS": "1", **identity(root)}
    git(root, "update-index", "--add", "--remove", "-z", "--stdin", stdin=_listed(paths))
    how = ["--amend", "--no-edit"] if message is None else [f"--message={message}"]
    git(root, "-c", "maintenance.auto=false", "commit", "--quiet", "--allow-empty", *how, env=env)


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
