"""What a repository asks of a commit: its hooks, its signing, and the look of its messages."""

import os
from pathlib import Path

from task_shepherd.system.git.files import as_unicode
from task_shepherd.system.git.run import git, try_git

COMMIT_HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg")


def hooks_folder(root: Path) -> Path:
    return root / git(root, "rev-parse", "--git-path", "hooks")


def active_hooks(root: Path) -> list[str]:
    """The names of the hooks that git would run in this checkout."""
    folder = hooks_folder(root)
    files = sorted(folder.glob("*-*")) if folder.is_dir() else []
    return [f.name for f in files if not f.suffix and f.is_file() and os.access(f, os.X_OK)]


def hooks_path(root: Path) -> str:
    """The repository's own `core.hooksPath`, which all its worktrees share. Empty if unset."""
    return try_git(root, "config", "--local", "--get", "core.hooksPath") or ""


def set_hooks_path(root: Path, path: str) -> None:
    """Set `core.hooksPath`, or unset it if `path` is empty."""
    how = ("--replace-all", "core.hooksPath", path) if path else ("--unset-all", "core.hooksPath")
    git(root, "config", "--local", *how)


def signs_commits(root: Path) -> bool:
    return try_git(root, "config", "--type=bool", "commit.gpgSign") == "true"


def recent_subjects(cwd: Path, most: int) -> list[str]:
    """The subjects of the latest commits that are not merges, newest first."""
    log = ("log", "--no-show-signature", "--no-merges", "--format=%s", f"--max-count={most}")
    return [line for line in as_unicode(try_git(cwd, *log) or "").split("\n") if line]


def submodule_paths(root: Path) -> set[str]:
    """The folders that `.gitmodules` declares."""
    found = try_git(root, "config", "-z", "--file=.gitmodules", "--get-regexp", r"\.path$") or ""
    return {entry.partition("\n")[2].rstrip("/") for entry in found.split("\0")[:-1]}
