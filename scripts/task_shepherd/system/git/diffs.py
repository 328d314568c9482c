"""What differs between commits, or between a commit and the checkout."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from task_shepherd.system.git.run import git, git_names

# As text, since a branch's `.gitattributes` could call any file binary and so hide it.
_PATCH = ("--patch", "--text", "--find-renames", "--no-ext-diff", "--no-textconv")
_DIFF = ("diff", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-relative")
_NAMES = ("diff", "--name-only", "--no-renames", "-z")


def changed_between(root: Path, before: str, after: str) -> list[str]:
    """The paths that differ between two commits."""
    return git_names(root, "diff-tree", "-r", "-z", "--name-only", before, after)


def changed_since(cwd: Path, commit: str, among: Sequence[str]) -> list[str]:
    """Those of the paths in which the checkout differs from a commit, quoted for showing."""
    return git(cwd, "diff", "--name-only", commit, "--", *among).splitlines()


def incoming(root: Path, ours: str, theirs: str) -> list[str]:
    """The paths that merging `theirs` into `ours` would bring."""
    return git_names(root, *_NAMES, f"{ours}...{theirs}", "--")


def conflicted(root: Path) -> list[str]:
    """The paths that a merge or rebase has left in conflict."""
    return list(dict.fromkeys(git_names(root, *_NAMES, "--diff-filter=U", "--")))


def old_and_new_paths(root: Path, before: str, after: str) -> Iterator[tuple[str, str]]:
    """Each changed file's path in two commits, following renames. Empty where it is absent."""
    listing = ("diff-tree", "-r", "-z", "--name-status", "--find-renames", before, after)
    fields = iter(git_names(root, *listing))
    for status in fields:
        path = next(fields)
        new = next(fields) if status.startswith("R") else "" if status == "D" else path
        yield "" if status == "A" else path, new


def text_patch(root: Path, before: str, after: str | None, without: Sequence[str]) -> str:
    """The patch up to a commit, or for None the checkout. No setting or attribute alters it."""
    compare = ("diff-index", before) if after is None else ("diff-tree", "-r", before, after)
    left_out = [f":(exclude,literal){path}" for path in without]
    return git(root, compare[0], *_PATCH, *compare[1:], "--", *left_out)


def new_file_patch(root: Path, path: str) -> str:
    """The patch that adds an untracked file."""
    compare = ("diff", "--no-index", "--no-color", *_PATCH, "--", "/dev/null", path)
    return git(root, *compare, fine=(0, 1))


def display_patch(cwd: Path, before: str, after: str) -> str:
    """The patch between two commits for a person to read, without binary files' content."""
    return git(cwd, "-c", "core.quotePath=false", *_DIFF, "--end-of-options", before, after, "--")


def line_counts(cwd: Path, before: str, after: str) -> dict[str, tuple[int, int] | None]:
    """The lines added and removed in each file between two commits. None for a binary file."""
    stats = git_names(cwd, *_DIFF, "--numstat", "-z", "--end-of-options", before, after, "--")
    return {
        path: None if added == "-" else (int(added), int(removed))
        for added, removed, path in (entry.split("\t", 2) for entry in stats)
    }
