"""Taking a checkpoint in a repository: git finds what differs from its index, and stores that."""

import json
import os
import stat
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from task_shepherd.plan.directory import JOURNAL_FILE, RUN_DIR, PlanDir
from task_shepherd.plan.model import PLAN_FILE
from task_shepherd.runner.checkpoints.model import LARGE_MARK, Checkpoint
from task_shepherd.system import ignores
from task_shepherd.system.files import file_name, read_if_there, replace_file
from task_shepherd.system.git import refs
from task_shepherd.system.git.config import ignored_among
from task_shepherd.system.git.trees import Listing, Trees, list_differences

LARGEST_STORED = 20 * 2**20
_STANDARD = ("--exclude-standard",)
_NEVER_STORED = [f"--exclude={glob}" for glob in ignores.NEVER_STORED]
# A file this new could change again unseen, where times are kept in whole seconds.
_SETTLED_NS = 2 * 10**9


class Scanner:
    def __init__(self, plan: PlanDir, trees: Trees) -> None:
        self._plan, self._trees, self._root = plan, trees, trees.checkout.root
        self._memory = plan.run_dir / "cache" / f"{file_name(str(self._root))}.tree"
        # What the last tree was made from, and that tree. Storing is skipped while this holds.
        self._last: tuple[str, str] | None = None

    def take(self, rules: Mapping[str, str] | None, *, read_rules: bool) -> Checkpoint:
        """With `rules`, what those ignore is left out, whatever the checkout's own now say."""
        head = refs.head(self._root)
        if rules is not None:
            listing = self._list_by(rules)
        elif read_rules:
            listing, rules = self._list_with_rules()
        else:
            listing = list_differences(self._root, [*_STANDARD, *_NEVER_STORED])
        paths, unexamined, files = self._sort(listing)
        for submodule in listing.submodules:
            files |= self._edits_in(submodule)
        return Checkpoint(head, self._store(paths, unexamined), files, rules or {})

    def remember(self, tree: str) -> None:
        """Let later commands skip storing this tree again, now that it is safe from `git gc`."""
        if self._last and self._last[1] == tree:
            with suppress(OSError):
                replace_file(self._memory, json.dumps(self._last).encode())

    def _list_with_rules(self) -> tuple[Listing, dict[str, str]]:
        # A `.gitignore` that ignores itself has rules too.
        listing = list_differences(
            self._root, [*_STANDARD, *_NEVER_STORED, "--exclude=!.gitignore"]
        )
        rules = {ignores.OUTSIDE: ignores.rules_outside(self._trees.checkout)}
        for path in listing.ignore_files:
            if (self._root / path).is_file():
                rules[path.removesuffix(".gitignore")] = ignores.rules_in(self._root / path)
        ignored = ignored_among(self._root, set(listing.ignore_files) & set(listing.untracked))
        return listing._replace(untracked=[p for p in listing.untracked if p not in ignored]), rules

    def _list_by(self, rules: Mapping[str, str]) -> Listing:
        from tempfile import NamedTemporaryFile

        with NamedTemporaryFile() as file:
            file.write(os.fsencode(ignores.as_one_file(rules)))
            file.flush()
            return list_differences(self._root, [f"--exclude-from={file.name}", *_NEVER_STORED])

    def _sort(self, listing: Listing) -> tuple[list[str], list[str], dict[str, str]]:
        """The paths to store, those of them that git passed over, and digests for the rest."""
        is_folder = cache(lambda folder: os.path.isdir(f"{self._root}/{folder}"))  # noqa: PTH112
        # One that is missing lies outside a sparse checkout.
        unexamined = [
            path
            for path in listing.skipped
            if is_folder(path.rpartition("/")[0]) and os.path.lexists(f"{self._root}/{path}")
        ]
        untracked = set(self._files_among(listing.untracked))
        # What seems to lie under a link is elsewhere: the folder itself is gone.
        links = tuple(f"{path}/" for path in untracked if (self._root / path).is_symlink())
        paths, files = [], {}
        for path in sorted({*listing.modified, *unexamined, *listing.assumed, *untracked}):
            if path.startswith(links) or ignores.is_cache(path) or self._is_runners(path):
                continue
            if digest := self._unstorable(path, path in untracked):
                files[path] = digest
            else:
                paths.append(path)
        return paths, [*unexamined, *listing.assumed], files

    def _files_among(self, untracked: Sequence[str]) -> Iterator[str]:
        """A folder with a repository of its own counts by its files, as any other does."""
        for path in untracked:
            if not path.endswith("/"):
                yield path
            else:
                inner = list_differences(
                    self._root / path, [*_STANDARD, *_NEVER_STORED], every=True
                )
                there = (path + each for each in (*inner.modified, *inner.untracked))
                yield from self._files_among([p for p in there if os.path.lexists(self._root / p)])

    def _unstorable(self, path: str, untracked: bool) -> str:
        """A digest for a file that git cannot or should not store; otherwise empty."""
        try:
            status = (self._root / path).lstat()
        except (FileNotFoundError, NotADirectoryError):
            return ""
        if stat.S_ISDIR(status.st_mode) or stat.S_ISLNK(status.st_mode):
            return ""
        signature = f"{status.st_size} {status.st_mtime_ns}"
        if not (stat.S_ISREG(status.st_mode) and os.access(self._root / path, os.R_OK)):
            return f"unreadable {signature}"
        return LARGE_MARK + signature if untracked and status.st_size > LARGEST_STORED else ""

    def _is_runners(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        if name.startswith(JOURNAL_FILE):
            return self._holds_plan(folder)
        before, found, _ = f"/{path}".partition(f"/{RUN_DIR}/")
        return bool(found) and self._holds_plan(before[1:])

    def _holds_plan(self, folder: str) -> bool:
        return self._root / folder == self._plan.path or (self._root / folder / PLAN_FILE).exists()

    def _edits_in(self, submodule: str) -> dict[str, str]:
        """The digests of what is uncommitted in a submodule, which its pointer does not show."""
        folder = self._root / submodule
        if not (folder / ".git").exists():
            return {}
        from task_shepherd.runner.checkpoints.digests import digest_of

        inner = list_differences(folder, [*_STANDARD, *_NEVER_STORED])
        paths = (f"{submodule}/{path}" for path in (*inner.modified, *inner.untracked))
        files = {
            path: self._unstorable(path, True) or digest_of(self._root / path) or "deleted"
            for path in paths
            if not ignores.is_cache(path)
        }
        for nested in inner.submodules:
            files |= self._edits_in(f"{submodule}/{nested}")
        return files

    def _store(self, paths: Sequence[str], unexamined: Sequence[str]) -> str:
        files = [self._trees.checkout.git_dir / "index", *(self._root / path for path in paths)]
        signatures = [_signature(file) for file in files]
        made_from = repr([paths, signatures])
        if self._last is None:
            with suppress(ValueError):
                self._last = tuple(json.loads(read_if_there(self._memory) or b"")) or None
        if self._last and self._last[0] == made_from and None not in signatures:
            return self._last[1]
        tree = self._trees.store(paths, unexamined)
        self._last = (made_from, tree)
        return tree


def _signature(file: Path) -> tuple[int, ...] | None:
    """What changes whenever the file does. None if its times cannot be trusted to."""
    try:
        status = file.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return ()
    coarse = status.st_ctime_ns % 10**9 == 0 and time.time_ns() - status.st_ctime_ns < _SETTLED_NS
    # A folder here is a submodule, whose HEAD moves without a trace on it.
    if coarse or stat.S_ISDIR(status.st_mode):
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
