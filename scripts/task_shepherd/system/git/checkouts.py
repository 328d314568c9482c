"""Where a git checkout keeps its files, found without starting git."""

from pathlib import Path
from typing import NamedTuple


class Checkout(NamedTuple):
    root: Path
    # Shared by all worktrees of the repository.
    common_dir: Path
    git_dir: Path

    @property
    def main_root(self) -> Path:
        """The root of the repository's first checkout, where this one is a linked worktree."""
        return self.common_dir.parent if self.common_dir.name == ".git" else self.root

    @property
    def branch(self) -> str:
        """The branch that the HEAD file names. Empty where it is detached."""
        head = (self.git_dir / "HEAD").read_text("utf-8", "surrogateescape").strip()
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref: refs/heads/") else ""

    def loose_head(self) -> str:
        """HEAD's commit where its branch is a plain file, as after any commit; otherwise empty."""
        try:
            ref = (self.git_dir / "HEAD").read_text("utf-8").removeprefix("ref:").strip()
            commit = (self.common_dir / ref).read_text("utf-8").strip()
        except (OSError, ValueError):
            return ""
        return commit if commit.isalnum() else ""


def checkout_around(path: Path) -> Checkout | None:
    for folder in (path, *path.parents):
        git_dir = folder / ".git"
        if git_dir.is_file():
            git_dir = _pointed_at(git_dir, "gitdir:")
        if (git_dir / "HEAD").is_file():
            pointer = git_dir / "commondir"
            return Checkout(folder, _pointed_at(pointer) if pointer.is_file() else git_dir, git_dir)
    return None


def _pointed_at(pointer: Path, label: str = "") -> Path:
    target = pointer.read_text("utf-8", "surrogateescape").removeprefix(label).strip()
    return (pointer.parent / target).resolve()
