"""The one way to take, keep, compare and put back the checkpoints of a workdir."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from task_shepherd.engine import guards
from task_shepherd.engine.arrival import HAS_ARRIVED
from task_shepherd.engine.events import Event, Files, TreeSeen
from task_shepherd.engine.state import State
from task_shepherd.errors import ShepherdError
from task_shepherd.plan.directory import JOURNAL_FILE, RUN_DIR, PlanDir
from task_shepherd.runner.checkpoints.model import Change, Changes, Checkpoint, new_files, old_files
from task_shepherd.runner.checkpoints.scan import Scanner
from task_shepherd.system import ignores
from task_shepherd.system.files import file_name
from task_shepherd.system.git.config import checkout_tracking
from task_shepherd.system.git.errors import GitFailed
from task_shepherd.system.git.patches import LARGEST_COMPARED
from task_shepherd.system.git.refs import commit_named, has_object, head
from task_shepherd.system.git.trees import Trees

# Beside the journal and named like it, so that it is kept out of git and archived with it.
_SPARE_OBJECTS = f"{JOURNAL_FILE}.objects"


class Checkpoints:
    """Those of the checkout around a workdir or, if that ignores it, of the workdir alone.

    Paths are from `root`. Outside a repository only digests are kept, and `trees` is None.
    """

    def __init__(self, plan: PlanDir, state: State, workdir: Path, *, rules: bool = True) -> None:
        """`rules=False` spares reading the ignore rules, which only guards need."""
        self.plan, self.state, self.workdir, self._read_rules = plan, state, workdir, rules
        self.checkout = checkout_tracking(workdir)
        self.root = self.checkout.root if self.checkout else workdir
        self.trees = self.checkout and Trees(self.checkout, plan.path / _SPARE_OBJECTS)
        self._scanner = self.trees and Scanner(plan, self.trees)
        self._compared: dict[tuple[str, str], dict[str, tuple[str, str]]] = {}

    def from_root(self, path: Path) -> str:
        return os.path.relpath(path, self.root)

    def take(self, rules: Mapping[str, str] | None = None) -> Checkpoint:
        """The files as they are now. With `rules`, those decide what is ignored."""
        if self._scanner:
            taken = self._scanner.take(rules, read_rules=self._read_rules)
        else:
            taken = self._walk(rules)
        return self._with_named(taken)

    def as_seen_from(self, start: Checkpoint, now: Checkpoint) -> Checkpoint:
        """`now`, taken again if the ignore rules have changed, so that no new one hides work."""
        known = start.rules or not start.tree
        return self.take(start.rules) if known and start.rules != now.rules else now

    def of_commit(self, commit: str) -> Checkpoint:
        return Checkpoint(commit, commit)

    def changes(self, old: Checkpoint, new: Checkpoint) -> dict[str, Change]:
        """Every file that differs, in order of path."""
        found = self._differences(old.tree, new.tree)
        overlaid = guards.changes(old.files, new.files).keys() | (old.files.keys() & found.keys())
        if overlaid:
            before, after = self.digests(old, overlaid), self.digests(new, overlaid)
            found |= {path: (before[path], after[path]) for path in overlaid}
        # A `git init` in the middle of a plan can commit its journal.
        journal = self.from_root(self.plan.journal)
        return {
            path: Change(*pair)
            for path, pair in sorted(found.items())
            if pair[0] != pair[1] and not ignores.is_cache(path) and not path.startswith(journal)
        }

    def uncommitted(self, now: Checkpoint) -> dict[str, Change]:
        """How the files differ from HEAD, whatever git's index has been told."""
        changes = self.changes(self.of_commit(now.head), now) if self.trees else {}
        return {p: each for p, each in changes.items() if not guards.is_ignored(each.new)}

    def digests(self, checkpoint: Checkpoint, paths: Iterable[str]) -> dict[str, str]:
        """The digest of each of these paths, which is empty where there is no file."""
        paths = list(paths)
        asked = [path for path in paths if path not in checkpoint.files]
        stored = (
            self.trees.digests(checkpoint.tree, asked) if self.trees and checkpoint.tree else {}
        )
        return {path: checkpoint.files.get(path, stored.get(path, "")) for path in paths}

    def keep(self, checkpoint: Checkpoint) -> list[Event]:
        """Make a checkpoint last, and return the event that records it if it is new."""
        if checkpoint.id in self.state.trees:
            return []
        self.keep_tree(checkpoint.tree, "checkpoints")
        if self._scanner:
            self._scanner.remember(checkpoint.tree)
        seen: TreeSeen = {"type": "tree_seen", "id": checkpoint.id, "head": checkpoint.head}
        seen["git"], seen["files"], seen["rules"] = (
            checkpoint.tree,
            checkpoint.files,
            checkpoint.rules,
        )
        # Digests and rules are journalled as their difference from the last checkpoint's.
        parent = next(reversed(self.state.trees), "")
        last = self.state.trees.get(parent)
        if last and (checkpoint.files or checkpoint.rules) and (last.git or not last.head):
            before = self._recorded(parent)
            seen["parent"], seen["files"] = parent, guards.changes(before.files, checkpoint.files)
            if before.rules == checkpoint.rules:
                del seen["rules"]
        return [seen]

    def keep_tree(self, tree: str, purpose: str) -> str:
        """Keep a tree or commit from `git gc`, under a new ref of the plan's, which is returned."""
        # Never the same name twice, so a lock left by a killed runner is in nobody's way.
        ref = f"refs/task-shepherd/{file_name(self.plan.name)}/{purpose}/{time.time_ns():x}"
        if self.trees and tree:
            self.trees.keep(ref, tree)
        return ref

    def recall(self, checkpoint_id: str) -> Checkpoint:
        """A recorded checkpoint, in a form that can be compared with one taken now."""
        found = self._recorded(checkpoint_id)
        if found.tree and not self.trees:
            raise ShepherdError(
                f"{self.root} was a git repository when this step began, and its checkpoints were "
                "kept there. Put `.git` back, or the user can run `shepherd reset`."
            )
        if found.tree and HAS_ARRIVED.get(self.state) and not has_object(self.root, found.tree):
            # Checkpoints may hold uncommitted work, so only their commits travel.
            return found._replace(tree=commit_named(self.root, found.head) or head(self.root))
        if found.tree or not self._scanner:
            return found
        # Digests alone: from the first release, or from before a `git init`.
        now = self._with_named(self._scanner.take(found.rules, read_rules=False))
        changed = guards.changes(self._with_named(self._walk(found.rules)).files, found.files)
        return Checkpoint(found.head, now.tree, {**now.files, **changed}, found.rules)

    def is_content(self, now: Checkpoint, content: str) -> bool:
        """Whether `content` names these files, in today's way or in the first release's."""
        return content == now.content or content == self._with_named(self._walk(None)).content

    def put(self, files: Files) -> list[str]:
        """Make these paths hold these digests. Returns those left alone, as not stored."""
        stored = self.trees.sizes(files.values()) if self.trees else {}
        written = {path: digest for path, digest in files.items() if digest in stored}
        for path in (path for path, digest in files.items() if not digest):
            self._remove(self.root / path)
        if self.trees and written:
            self.trees.check_out(written)
        return [path for path, digest in files.items() if digest and path not in written]

    def tree_of(self, files: Files, base: str = "") -> str:
        """A tree of those of these files that are stored, alone or in place of a tree's own."""
        assert self.trees
        stored = self.trees.sizes(files.values())
        return self.trees.with_files(base, {p: d for p, d in files.items() if not d or d in stored})

    def patch(self, before: Files, after: Files, *options: str) -> str:
        """The diff of the files whose content is stored on both sides, given git's options."""
        if not (self.trees and after):
            return ""
        stored = {"", *self.trees.sizes([*before.values(), *after.values()])}
        paths = [path for path in after if after[path] in stored and before.get(path, "") in stored]
        old = self.trees.with_files("", {path: before.get(path, "") for path in paths})
        new = self.trees.with_files("", {path: after[path] for path in paths})
        return self.trees.patch(old, new, *options)

    def lines(self, changes: Changes) -> list[int]:
        """The lines added and removed, where content is stored and small enough to compare."""
        if not (self.trees and changes):
            return []
        sizes = self.trees.sizes(digest for each in changes.values() for digest in each)
        counted = {
            path: each
            for path, each in changes.items()
            if all(sizes.get(digest, 0) <= LARGEST_COMPARED for digest in each)
        }
        # Two trees that differ by just these files spare making two more.
        if pair := next((pair for pair, found in self._compared.items() if found == counted), None):
            stat = self.trees.patch(*pair, "--numstat", "-M")
        else:
            stat = self.patch(old_files(counted), new_files(counted), "--numstat", "-M")
        rows = [line.split("\t") for line in stat.splitlines() if not line.startswith("-")]
        return [sum(int(row[column]) for row in rows) for column in (0, 1)] if stat else []

    def _differences(self, old: str, new: str) -> dict[str, tuple[str, str]]:
        if self.trees and (old, new) not in self._compared:
            self._compared[old, new] = self.trees.differences(old, new)
        return dict(self._compared.get((old, new), {}))

    def put_back(self, start: Checkpoint, now: Checkpoint) -> None:
        """Undo every change from `start` to `now`, for changes that the runner itself caused."""
        self.put(old_files(self.changes(start, now)))

    def _remove(self, file: Path) -> None:
        """Remove a file and the folders that it leaves empty, but nothing beyond a link."""
        if file.parent.resolve() != self.root.resolve() / file.parent.relative_to(self.root):
            return
        if file.is_symlink() or file.is_file():
            file.unlink()
            folder = file.parent
            while folder not in (self.root, self.workdir) and not any(folder.iterdir()):
                folder.rmdir()
                folder = folder.parent

    def _recorded(self, checkpoint_id: str) -> Checkpoint:
        chain = [self.state.trees[checkpoint_id]]
        while chain[-1].parent:
            chain.append(self.state.trees[chain[-1].parent])
        files = {} if chain[-1].git else self._committed(chain[-1].head)
        for record in reversed(chain):
            files.update(record.files)
        rules = next(record.rules for record in chain if record.rules is not None)
        return Checkpoint(chain[0].head, chain[0].git, {p: d for p, d in files.items() if d}, rules)

    def _committed(self, commit: str) -> dict[str, str]:
        from task_shepherd.runner.checkpoints.walk import committed_digests

        try:
            return committed_digests(self.plan, self.root, commit)
        except GitFailed as failure:
            raise ShepherdError(
                f"{self.root}: git cannot read commit {commit}, from which the guards count "
                f"changes ({failure.output}). Fetch it back, or the user can run "
                "`shepherd reset`."
            ) from None

    def _walk(self, rules: Mapping[str, str] | None) -> Checkpoint:
        from task_shepherd.runner.checkpoints.walk import walk

        return walk(self.plan, self.root, self.checkout, rules)

    def _with_named(self, taken: Checkpoint) -> Checkpoint:
        """Add the digests of the ignored files that a `protect` names literally."""
        named = list(self._named_files()) if self._read_rules else []
        if not named:
            return taken
        from task_shepherd.runner.checkpoints.digests import digest_of

        ignored = (path for path, digest in self.digests(taken, named).items() if not digest)
        found = {p: guards.IGNORED_MARK + d for p in ignored if (d := digest_of(self.root / p))}
        return taken._replace(files={**taken.files, **found})

    def _named_files(self) -> Iterator[str]:
        for glob in guards.named_literally(self.state):
            if (path := self.from_root(self.workdir / glob)).startswith("../"):
                continue
            yield path
            for folder, folders, names in os.walk(self.root / path):
                folders[:] = set(folders) - ignores.CACHES - {RUN_DIR}
                kept = (
                    n for n in names if n not in ignores.CACHES and not n.startswith(JOURNAL_FILE)
                )
                yield from (self.from_root(Path(folder, name)) for name in kept)
