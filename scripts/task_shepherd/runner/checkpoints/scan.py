"""Taking a checkpoint in a repository: git finds what differs from its index, and stores that."""

import json
import os
import re
import stat
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from task_shepherd.plan.directory import JOURNAL_FILE, RUN_DIR, PlanDir
from task_shepherd.plan.model import PLAN_FILE
from task_shepherd.runner.checkpoints.model import LARGE_MARK, Checkpoint
from task_shepherd.system import ignores
from task_shepherd.system.files import file_name, read_if_there, replace_file
from task_shepherd.system.git import refs
from task_shepherd.system.git.config import ignored_among, is_sparse
from task_shepherd.system.git.errors import GitFailed
from task_shepherd.system.git.trees import (
    Listing,
    Trees,
    files_inside,
    list_differences,
    staged_paths,
)

LARGEST_STORED = 20 * 2**20
# About 10,000 files.
_LARGE_INDEX = 2**20
_STANDARD = ("--exclude-standard",)
_NEVER_STORED = [f"--exclude={glob}" for glob in ignores.NEVER_STORED]
# A file this new could change again unseen: where times are kept in whole seconds, and elsewhere.
_SETTLED_COARSE_NS, _SETTLED_NS = 2 * 10**9, 10**7
# Names that git keeps out of any index, since some file system takes them for its own folder.
_REFUSED_NAME = re.compile(r"(^|[/\\])(\.git|git~1)[. ]*($|[/\\:])", re.IGNORECASE)


class _Sorted(NamedTuple):
    """What is to be done with the paths that may differ from the index."""

    stored: list[str]
    # git did not look at these, and must be made to.
    unexamined: list[str]
    left_out: list[str]
    # Those that cannot be stored, by digest.
    files: dict[str, str]


class Scanner:
    def __init__(self, plan: PlanDir, trees: Trees) -> None:
        self._plan, self._trees, self._root = plan, trees, trees.checkout.root
        self._memory = plan.run_dir / "cache" / f"{file_name(str(self._root))}.tree"
        # What the last tree was made from, and that tree. Storing is skipped while this holds.
        self._last: tuple[str, str] | None = None

    def take(self, rules: Mapping[str, str] | None, *, read_rules: bool) -> Checkpoint:
        """With `rules`, what those ignore is left out, whatever the checkout's own now say."""
        try:
            return self._take(rules, read_rules)
        except GitFailed:
            # git gives up on a file that changes or goes while it is read.
            return self._take(rules, read_rules)

    def _take(self, rules: Mapping[str, str] | None, read_rules: bool) -> Checkpoint:
        head = refs.head(self._root)
        if rules is not None:
            listing = self._list_by(rules)
        elif read_rules:
            listing, rules = self._list_with_rules()
        else:
            listing = self._list(*_STANDARD, *_NEVER_STORED)
        found = self._sort(listing)
        for submodule in set(listing.submodules):
            found.files.update(self._edits_in(self._root, submodule))
        return Checkpoint(head, self._store(found), found.files, rules or {})

    def remember(self, tree: str) -> None:
        """Let later commands skip storing this tree again, now that it is safe from `git gc`."""
        if self._last and self._last[1] == tree:
            with suppress(OSError):
                replace_file(self._memory, json.dumps(self._last).encode())

    def _list(self, *ignoring: str) -> Listing:
        index = self._trees.checkout.git_dir / "index"
        large = index.exists() and index.stat().st_size > _LARGE_INDEX
        return list_differences(self._root, ignoring, large=large)

    def _list_with_rules(self) -> tuple[Listing, dict[str, str]]:
        # A `.gitignore` that ignores itself has rules too.
        listing = self._list(*_STANDARD, *_NEVER_STORED, "--exclude=!.gitignore")
        rules = {ignores.OUTSIDE: ignores.rules_outside(self._trees.checkout)}
        for path in listing.ignore_files:
            # git follows no link to read rules.
            if stat.S_ISREG(_mode(self._root / path)):
                rules[path.removesuffix(".gitignore")] = ignores.rules_in(self._root / path)
        ignored = ignored_among(self._root, set(listing.ignore_files) & set(listing.untracked))
        return listing._replace(untracked=[p for p in listing.untracked if p not in ignored]), rules

    def _list_by(self, rules: Mapping[str, str]) -> Listing:
        from tempfile import NamedTemporaryFile

        with NamedTemporaryFile() as file:
            file.write(os.fsencode(ignores.as_one_file(rules)))
            file.flush()
            return self._list(f"--exclude-from={file.name}", *_NEVER_STORED)

    def _sort(self, listing: Listing) -> _Sorted:
        unexamined, untracked = _unexamined(self._root, listing), set(listing.untracked)
        found = _Sorted([], unexamined, [], {})

        @cache
        def is_linked(folder: str) -> bool:
            outer = bool(folder) and is_linked(folder.rpartition("/")[0])
            return outer or (bool(folder) and stat.S_ISLNK(_mode(self._root / folder)))

        for path in sorted({*listing.modified, *unexamined, *untracked}):
            # What seems to lie under a link is elsewhere: the folder itself is gone.
            if is_linked(path.rpartition("/")[0]):
                found.left_out.append(path)
                continue
            ours = ignores.is_cache(path) or self._is_runners(path)
            if not ours and (digest := _unstorable(self._root, path, path in untracked)):
                found.files[path] = digest
            if ours or path in found.files:
                # No tree can be written while a conflict is in the index.
                found.left_out.extend([path] if path in listing.conflicts else [])
            elif path not in listing.submodules and stat.S_ISDIR(_mode(self._root / path)):
                found.left_out.append(path)
            else:
                found.stored.append(path)
        return found

    def _is_runners(self, path: str) -> bool:
        if JOURNAL_FILE not in path and RUN_DIR not in path:
            return False
        parts = path.split("/")
        return any(
            self._holds_plan("/".join(parts[:depth]))
            for depth, name in enumerate(parts)
            if name == RUN_DIR or name.startswith(JOURNAL_FILE)
        )

    def _holds_plan(self, folder: str) -> bool:
        return self._root / folder == self._plan.path or bool(
            _mode(self._root / folder / PLAN_FILE)
        )

    def _edits_in(self, root: Path, submodule: str) -> dict[str, str]:
        """The digests of what is uncommitted in a submodule, which its pointer does not show."""
        folder, ignoring = root / submodule, [*_STANDARD, *_NEVER_STORED]
        if not stat.S_ISDIR(_mode(folder)) or not any(folder.glob("*")):
            return {}
        from task_shepherd.runner.checkpoints.digests import digest_of

        if not _mode(folder / ".git"):
            # It is not checked out, and git does not look at what was put in its folder.
            strays = files_inside(root, [f"{submodule}/"], ignoring)
            return {p: _unstorable(root, p, True) or digest_of(root / p) for p in strays}
        inner, files = list_differences(folder, ignoring), {}
        for path in {*inner.modified, *inner.untracked, *staged_paths(folder)}:
            if path in inner.submodules and _mode(folder / path / ".git"):
                files[path] = refs.head(folder / path) + "s"
            elif not (ignores.is_cache(path) or self._is_runners(self._from_root(folder / path))):
                digest = _unstorable(folder, path, True) or digest_of(folder / path)
                files[path] = digest or "deleted"
        for path in _unexamined(folder, inner):
            files[path] = digest_of(folder / path) or "deleted"
        for nested in set(inner.submodules):
            files |= self._edits_in(folder, nested)
        return {f"{submodule}/{path}": digest for path, digest in files.items()}

    def _from_root(self, file: Path) -> str:
        return str(file.relative_to(self._root))

    def _store(self, found: _Sorted) -> str:
        index = self._trees.checkout.git_dir / "index"
        signatures = [_signature(file) for file in (index, *(self._root / p for p in found.stored))]
        made_from = repr([found.stored, found.left_out, signatures])
        if self._last is None:
            with suppress(OSError, ValueError, TypeError):
                known, tree = json.loads(read_if_there(self._memory) or b"")
                self._last = (known, tree)
        if self._last and self._last[0] == made_from and None not in signatures:
            return self._last[1]
        tree = self._trees.store(found.stored, found.unexamined, found.left_out)
        self._last = (made_from, tree)
        return tree


def _unexamined(root: Path, listing: Listing) -> list[str]:
    """The files that git was told not to look at, but for those outside a sparse checkout."""
    if not (listing.skipped and is_sparse(root)):
        return [*listing.assumed, *listing.skipped]
    is_there = cache(lambda folder: os.path.lexists(f"{root}/{folder}"))
    return listing.assumed + [
        path
        for path in listing.skipped
        if is_there(path.rpartition("/")[0]) and os.path.lexists(f"{root}/{path}")
    ]


def _unstorable(root: Path, path: str, untracked: bool) -> str:
    """A digest for a file that git cannot or should not store; otherwise empty."""
    try:
        status = (root / path).lstat()
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError:
        return "unreadable"
    signature = f"{status.st_size} {status.st_mtime_ns}"
    if _REFUSED_NAME.search(path):
        return f"unstorable {signature}"
    if stat.S_ISDIR(status.st_mode) or stat.S_ISLNK(status.st_mode):
        return ""
    if not (stat.S_ISREG(status.st_mode) and os.access(root / path, os.R_OK)):
        return f"unreadable {signature}"
    return LARGE_MARK + signature if untracked and status.st_size > LARGEST_STORED else ""


def _mode(file: Path) -> int:
    """Zero for what is not there, or cannot be looked at."""
    try:
        return file.lstat().st_mode
    except OSError:
        return 0


def _signature(file: Path) -> tuple[int, ...] | None:
    """What changes whenever the file does. None if its times cannot be trusted to."""
    try:
        status = file.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return ()
    settled = _SETTLED_NS if status.st_ctime_ns % 10**9 else _SETTLED_COARSE_NS
    # A folder here is a submodule, whose HEAD moves without a trace on it.
    if time.time_ns() - status.st_ctime_ns < settled or stat.S_ISDIR(status.st_mode):
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
