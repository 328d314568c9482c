"""What a checkpoint is, and how two differ."""

import json
from collections.abc import Mapping
from typing import NamedTuple
from zlib import crc32

from task_shepherd.engine.events import Files

# Leads the digest of an untracked file that is too large to store.
LARGE_MARK = "large "


class Checkpoint(NamedTuple):
    head: str
    # A git tree. Empty outside a repository, where `files` lists everything.
    tree: str
    # Files that are known only by digest: very large, unreadable, inside a submodule, or ignored
    # but named in `protect`. They come before the tree's.
    files: Files = {}
    # The ignore rules that chose the files, by folder. Read only for steps that are guarded.
    rules: Mapping[str, str] = {}

    @property
    def content(self) -> str:
        """Equal for equal files. A check's result is evidence for this."""
        if self.tree and not self.files:
            return self.tree
        from hashlib import sha256

        listed = json.dumps(self.files, sort_keys=True)
        return sha256(f"{self.tree}{listed}".encode()).hexdigest()[:24]

    @property
    def id(self) -> str:
        context = json.dumps([self.head, self.rules], sort_keys=True)
        return f"{self.content[:20]}-{crc32(context.encode()):08x}"

    @property
    def large_files(self) -> list[str]:
        return [path for path, digest in self.files.items() if digest.startswith(LARGE_MARK)]


class Change(NamedTuple):
    """One file's digests. An empty one stands for a file that is not there."""

    old: str
    new: str


Changes = Mapping[str, Change]


def old_files(changes: Changes) -> dict[str, str]:
    return {path: change.old for path, change in changes.items()}


def new_files(changes: Changes) -> dict[str, str]:
    return {path: change.new for path, change in changes.items()}
