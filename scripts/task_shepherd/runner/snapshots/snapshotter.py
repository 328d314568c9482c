"""The one way to snapshot a tree: by reading it, so that neither git's index nor its absence
can hide a change."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from task_shepherd.engine.guards import IGNORED_MARK
from task_shepherd.plan.directory import JOURNAL_FILE, RUN_DIR, PlanDir
from task_shepherd.plan.model import PLAN_FILE
from task_shepherd.runner.snapshots.digests import Digests, committed_digests
from task_shepherd.system import ignores
from task_shepherd.system.files import file_name
from task_shepherd.system.git import refs
from task_shepherd.system.git.config import checkout_tracking

_PLAN_FOLDERS = (".shepherd/plans", ".shepherd/archives")


class Tree:
    """Digests by path from the root, with the ignore rules that chose them."""

    def __init__(self, head: str, files: dict[str, str], rules: Mapping[str, str]) -> None:
        self.head, self.files, self.rules = head, files, rules

    @cached_property
    def content(self) -> str:
        return _digest(self.files)

    @cached_property
    def id(self) -> str:
        return _digest([self.head, self.content, self.rules])


class Snapshotter:
    """Takes snapshots for one workdir: of the checkout around it, unless that ignores it."""

    def __init__(self, plan: PlanDir, workdir: Path, named: Sequence[str] = ()) -> None:
        """`named` paths from the workdir are taken even where they are ignored."""
        self.plan, self.workdir = plan, workdir
        self.checkout = checkout_tracking(workdir)
        self.root = self.checkout.root if self.checkout else workdir
        self._named = [self.from_root(workdir / path) for path in named]

    def from_root(self, path: Path) -> str:
        return os.path.relpath(path, self.root)

    def committed(self, commit: str) -> dict[str, str]:
        digests = committed_digests(self.root, commit)
        # A `git init` in the middle of a plan can commit its journal.
        journal = self.from_root(self.plan.journal)
        return {
            path: digest
            for path, digest in digests.items()
            if ignores.CACHES.isdisjoint(path.split("/")) and not path.startswith(journal)
        }

    def take(self, rules: Mapping[str, str] | None = None, *, save: bool = True) -> Tree:
        """With `rules`, what those ignore is left out, whatever the tree's own now say."""
        head = refs.head(self.root) if self.checkout else ""
        found = dict(rules or {})
        if rules is None and self.checkout:
            found[ignores.OUTSIDE] = ignores.rules_outside(self.checkout)
        tracked = self.committed(head)
        digests = Digests(self.plan.run_dir / "cache" / f"{file_name(str(self.root))}.json")
        # Tracked files count even in an ignored folder, which the walk does not enter.
        paths = {*tracked, *self._walk("", tracked, found, rules is None)}
        # What seems to lie under a link is elsewhere: the folder itself is gone.
        links = tuple(f"{p}/" for p in paths - tracked.keys() if (self.root / p).is_symlink())
        files = {p: digests.of(f"{self.root}/{p}") for p in paths if not p.startswith(links)}
        for path in self._named_files():
            if path not in files and (digest := digests.of(f"{self.root}/{path}")):
                files[path] = IGNORED_MARK + digest
        if save:
            digests.save()
        return Tree(head, {path: digest for path, digest in files.items() if digest}, found)

    def _walk(
        self, folder: str, tracked: Mapping[str, str], rules: dict[str, str], read_rules: bool
    ) -> Iterator[str]:
        entries = _entries(self.root / folder)
        own = entries.get(".gitignore") if read_rules else None
        if own and own.is_file():
            rules[folder] = ignores.rules_in(Path(own.path))
        holds_plan = PLAN_FILE in entries or self.root / folder == self.plan.path
        for name, entry in entries.items():
            path = folder + name
            is_folder = entry.is_dir(follow_symlinks=False)
            if (path in tracked and not is_folder) or name in ignores.CACHES:
                continue
            if path.endswith(_PLAN_FOLDERS) or (holds_plan and _is_runners(name)):
                continue
            if not is_folder:
                yield from () if ignores.is_ignored(path, rules) else (path,)
            elif not ignores.is_ignored(f"{path}/", rules):
                yield from self._walk(f"{path}/", tracked, rules, read_rules)

    def _named_files(self) -> Iterator[str]:
        for path in self._named:
            yield path
            for folder, folders, names in os.walk(self.root / path):
                folders[:] = set(folders) - ignores.CACHES - {RUN_DIR}
                kept = [n for n in names if n not in ignores.CACHES and not _is_runners(n)]
                yield from (self.from_root(Path(folder, name)) for name in kept)


def _is_runners(name: str) -> bool:
    return name == RUN_DIR or name.startswith(JOURNAL_FILE)


def _entries(folder: Path) -> dict[str, os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return {entry.name: entry for entry in entries}
    except (FileNotFoundError, PermissionError):
        return {}


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]
