"""Copying the files that git does not carry, such as `.env`, into a worktree."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from task_shepherd.globs import matcher
from task_shepherd.system.git.files import untracked_files
from task_shepherd.system.ignores import is_disposable


def copy_untracked(source: Path, target: Path, globs: Sequence[str]) -> list[str]:
    """Overwrites nothing. Returns the globs that matched no file."""
    untracked = _untracked(source, globs)
    paths = list(filter(matcher(globs), untracked))
    # Links last, when it is known whether what they point at is there.
    for path in sorted(paths, key=lambda each: (source / each).is_symlink()):
        if not os.path.lexists(target / path):
            _copy(source / path, target / path)
    wanted = (glob for glob in globs if not glob.startswith("!"))
    return [glob for glob in wanted if not any(map(matcher([glob]), paths))]


def _untracked(source: Path, globs: Sequence[str]) -> list[str]:
    """`.env` does not mean the one in some package under node_modules, unless that is named."""
    named = {part for glob in globs for part in glob.split("/")}
    return [
        path
        for path in untracked_files(source)
        if not path.startswith(".shepherd/plans/")
        and (not is_disposable(path) or any(map(is_disposable, named & set(path.split("/")))))
    ]


def _copy(source: Path, target: Path) -> None:
    """A link is kept only where it leads to the worktree's own file, not back to the checkout."""
    target.parent.mkdir(parents=True, exist_ok=True)
    link = source.readlink() if source.is_symlink() else None
    if link and not link.is_absolute() and (target.parent / link).exists():
        target.symlink_to(link)
    elif source.is_dir():
        shutil.copytree(source, target, ignore_dangling_symlinks=True)
    elif source.is_file():
        draft = target.with_name(f"{target.name}.copying")
        shutil.copy2(source, draft)
        draft.replace(target)
