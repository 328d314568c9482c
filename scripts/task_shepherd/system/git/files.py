"""Listing and reading the files of a checkout or a commit."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from task_shepherd.system.git.patches import LARGEST_COMPARED
from task_shepherd.system.git.run import git, git_names

_STATUS = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")


def uncommitted(root: Path) -> dict[str, bool]:
    """The paths that differ from HEAD and are not ignored, each with whether it is tracked."""
    return {entry[3:]: not entry.startswith("??") for entry in git_names(root, *_STATUS)}


def full_status(root: Path) -> list[tuple[str, str]]:
    """Each status code and path, with ignored files and changed submodules too."""
    entries = git_names(root, *_STATUS, "--ignored=matching", "--ignore-submodules=none")
    return [(entry[:2], entry[3:]) for entry in entries]


def hidden_from_status(root: Path) -> set[str]:
    """The files marked assume-unchanged or skip-worktree, about which `git status` is silent."""
    entries = git_names(root, "ls-files", "-v", "-z")
    return {entry[2:] for entry in entries if entry[0].islower() or entry[0] == "S"}


def untracked_files(folder: Path) -> list[str]:
    """The files under a folder that git does not track, ignored ones too."""
    return git_names(folder, "ls-files", "-z", "--others")


def unignored_files(folder: Path) -> list[str]:
    """The files under a folder that git tracks or would add."""
    return git_names(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")


def files_named(folder: Path, names: Iterable[str]) -> list[str]:
    """The tracked files with these names or globs, at any depth."""
    globs = (f"--exclude={name}" if "/" not in name else f"--exclude=**/{name}" for name in names)
    return git_names(folder, "ls-files", "-z", "--cached", "--ignored", *globs)


def ignored_entries(folder: Path) -> list[str]:
    """What git ignores under a folder. An ignored folder is one entry, which ends with a slash."""
    options = ("--others", "--ignored", "--exclude-standard", "--directory")
    return git_names(folder, "ls-files", "-z", *options)


def tree_entries(cwd: Path, commit: str) -> Iterator[tuple[str, str, str]]:
    """The path from the root, the mode and the hash of each file in a commit."""
    for entry in git_names(cwd, "ls-tree", "-r", "-z", "--full-tree", commit):
        about, _, path = entry.partition("\t")
        mode, _, blob = about.split()
        yield path, mode, blob


def file_at(root: Path, commit: str, path: str) -> str | None:
    """A file's text in a commit, through any link that stays inside that commit.

    None if it is not there, or too large to hold.
    """
    header = git(root, "cat-file", "--batch-check", "--follow-symlinks", stdin=f"{commit}:{path}\n")
    found = re.fullmatch(r"([0-9a-f]+) blob ([0-9]+)", header)
    if not found or int(found[2]) > LARGEST_COMPARED:
        return None
    content = git(root, "cat-file", "--batch", stdin=f"{found[1]}\n").partition("\n")[2]
    return as_unicode(content).removeprefix("\ufeff").replace("\r\n", "\n")


def as_unicode(output: str) -> str:
    """Git's output with each byte that is not UTF-8 replaced, so that it can be shown."""
    return output.encode("utf-8", "surrogateescape").decode("utf-8", "replace")
