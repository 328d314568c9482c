"""Replacing files, and perhaps index entries and HEAD, so that nothing is lost, even in a kill."""

import json
import os
import shlex
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from task_shepherd.engine.events import Event, Files
from task_shepherd.runner.checkpoints.model import Change, Changes, Checkpoint, new_files, old_files
from task_shepherd.runner.checkpoints.store import Checkpoints
from task_shepherd.system.files import file_name, read_if_there, replace_file
from task_shepherd.system.git import refs, reverting
from task_shepherd.system.git.reverting import Reverter


class Replacement(NamedTuple):
    """Each change is from what is there now to what is wanted."""

    files: Changes
    staged: Changes = {}
    head: Change | None = None


class Kept(NamedTuple):
    ref: str
    # A line of shell that brings the files back. Empty if none was replaced.
    command: str


def reverter(checkpoints: Checkpoints) -> Reverter:
    assert checkpoints.trees
    return Reverter(checkpoints.trees)


def unstored(checkpoints: Checkpoints, files: Changes) -> list[str]:
    """The files that cannot be replaced, since one side or the other is not in a checkpoint."""
    digests = (digest for each in files.values() for digest in each)
    stored = {"", *(checkpoints.trees.sizes(digests) if checkpoints.trees else ())}
    return [
        path
        for path, (old, new) in files.items()
        # A submodule is moved, but neither made nor removed.
        if not {old, new} <= stored or _is_pointer(old) != _is_pointer(new)
    ]


def obstructed(checkpoints: Checkpoints, files: Changes) -> list[str]:
    """The files whose place is taken by something that git would delete and nothing has kept."""

    def in_the_way(path: str) -> Iterator[Path]:
        file = checkpoints.root / path
        for each in (file, *file.parents[: path.count("/")]):
            if each.is_symlink() or each.is_file():
                yield each
        if not file.is_symlink():
            for folder, _, names in os.walk(file):
                yield from (Path(folder, name) for name in names)

    return [
        path
        for path, (old, new) in files.items()
        if new and not old
        if any(
            not files.get(checkpoints.from_root(e), Change("", "")).old for e in in_the_way(path)
        )
    ]


def keep(checkpoints: Checkpoints, now: Checkpoint, files: Changes, purpose: str) -> Kept:
    """Keep everything as it is under a ref, as a commit whose own diff is what will be replaced."""
    git = reverter(checkpoints)
    plain = {path: each for path, each in files.items() if not _is_pointer(each.old)}
    after = git.record(checkpoints.tree_of(new_files(plain), now.tree), now.head, "What stayed")
    saved = git.record(now.tree, after, "What Task Shepherd replaced")
    ref = checkpoints.keep_tree(saved, purpose)
    commands = [git.applying(ref, saved)] if plain else []
    commands += [
        shlex.join(["git", "-C", str(checkpoints.root / path), "checkout", "-q", each.old[:-1]])
        for path, each in files.items()
        if path not in plain
    ]
    return Kept(ref, " && ".join(commands))


def replace(checkpoints: Checkpoints, replacement: Replacement, ref: str) -> None:
    """Make the replacement, whose old side `ref` keeps."""
    git = reverter(checkpoints)
    if staged := old_files(replacement.staged):
        checkpoints.keep_tree(checkpoints.tree_of(staged), "staged")
    # The index first, since another git may hold its lock.
    git.stage(new_files(replacement.staged))
    if replacement.head:
        git.move_head(*replacement.head)
    _put(checkpoints, new_files(replacement.files), ref)


def note_intent(checkpoints: Checkpoints, replacement: Replacement, ref: str) -> None:
    """Let `roll_back` mend a replacement that is cut short before an event names `ref`."""
    replace_file(_intent(checkpoints), json.dumps([ref, *replacement]).encode())


def roll_back(checkpoints: Checkpoints, events: Iterable[Event]) -> None:
    """Put back what an unrecorded replacement changed. What was edited since is left alone."""
    if not (noted := read_if_there(_intent(checkpoints))):
        return
    ref, files, index, head = json.loads(noted)
    if not any(_names(event, ref) for event in events):
        git, now = reverter(checkpoints), checkpoints.take()
        there, staged = checkpoints.digests(now, files), git.staged(list(index))
        # git removes a file, makes it empty, and then fills it.
        sizes = git.sizes(there.values())
        torn = {p for p, digest in there.items() if not digest or sizes.get(digest) == 0}
        git.stage({p: old for p, (old, new) in index.items() if staged[p] == new})
        if head and refs.head(checkpoints.root) == head[1]:
            git.move_head(head[1], head[0])
        back = {p: old for p, (old, new) in files.items() if there[p] == new or p in torn}
        _put(checkpoints, back, f"{ref}-back")
    _intent(checkpoints).unlink()


def _names(event: Mapping[str, object], ref: str) -> bool:
    data = event.get("data")
    return ref in (event.get("saved"), isinstance(data, dict) and data.get("saved"))


def _intent(checkpoints: Checkpoints) -> Path:
    return checkpoints.plan.run_dir / "replacing" / f"{file_name(str(checkpoints.root))}.json"


def _put(checkpoints: Checkpoints, files: Files, ref: str) -> None:
    for path, digest in files.items():
        if _is_pointer(digest) and (checkpoints.root / path / ".git").exists():
            reverting.move_submodule(checkpoints.root / path, digest[:-1], ref)
    checkpoints.put({path: digest for path, digest in files.items() if not _is_pointer(digest)})


def _is_pointer(digest: str) -> bool:
    return digest.endswith("s")
