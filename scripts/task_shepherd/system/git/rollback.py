"""Taking back a commit of the runner's that was not accepted, also after the runner was killed."""

import json
from pathlib import Path
from typing import Self

from task_shepherd.system.files import read_if_there, replace_file
from task_shepherd.system.git import refs
from task_shepherd.system.git.checkouts import checkout_around
from task_shepherd.system.git.config import git_dir
from task_shepherd.system.git.errors import GitKilled
from task_shepherd.system.git.run import try_git
from task_shepherd.system.git.supervised import supervised

# Leads the reflog's entry for each commit of the runner's.
REFLOG_ACTION = "commit (shepherd)"
_RECORD = "shepherd-unjudged.json"
_MERGE_FILES = ("MERGE_HEAD", "MERGE_MSG", "MERGE_MODE")
# The checkouts in which this process is judging a commit now.
_judging: set[Path] = set()


class Rollback:
    """Where a branch is, with any merge under way. Leaving the block returns there, unless kept."""

    def __init__(self, root: Path) -> None:
        self._root, self._folder, self._head = root, git_dir(root), refs.head(root)
        contents = {name: read_if_there(self._folder / name) for name in _MERGE_FILES}
        self._merge = {name: data.hex() for name, data in contents.items() if data is not None}
        self._kept = False

    def __enter__(self) -> Self:
        replace_file(self._folder / _RECORD, json.dumps([self._head, self._merge]).encode())
        _judging.add(self._root)
        return self

    def __exit__(self, _kind: object, error: object, _trace: object) -> None:
        _judging.discard(self._root)
        if isinstance(error, GitKilled):
            # Its locks may be in the way. The next command clears them, and takes the commit back.
            return
        if not self._kept:
            self.apply()
        (self._folder / _RECORD).unlink(missing_ok=True)

    def keep(self) -> None:
        self._kept = True

    def apply(self) -> None:
        """The files and the index stay as they are."""
        _return_to(self._root, self._folder, self._head, self._merge)


def take_back_unjudged(root: Path) -> None:
    """Take back the commit of a runner that was killed, unless somebody has built on it."""
    checkout = None if root in _judging else checkout_around(root)
    if not (checkout and (record := read_if_there(checkout.git_dir / _RECORD))):
        return
    latest = try_git(root, "log", "--walk-reflogs", "--no-show-signature", "--format=%gs", "-1")
    if (latest or "").startswith(REFLOG_ACTION) and not refs.is_published(root):
        _return_to(root, checkout.git_dir, *json.loads(record))
    (checkout.git_dir / _RECORD).unlink()


def _return_to(root: Path, folder: Path, head: str, merge: dict[str, str]) -> None:
    if refs.head(root) == head:
        return
    for name, content in merge.items():
        (folder / name).write_bytes(bytes.fromhex(content))
    move = ("HEAD", head) if head else ("-d", "HEAD")
    supervised(root, "update-ref", "-m", "shepherd: take back a commit", *move)
