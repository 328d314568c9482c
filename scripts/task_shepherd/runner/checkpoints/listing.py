"""What `shepherd diff` shows: the net of a plan's or a segment's work, file by file."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypedDict

from task_shepherd.runner.checkpoints import replacing
from task_shepherd.runner.checkpoints.diff import UNKNOWN, patch_of, require_segment
from task_shepherd.runner.checkpoints.model import Change, Changes
from task_shepherd.runner.checkpoints.store import Checkpoints
from task_shepherd.runner.checkpoints.work import History, StepWork
from task_shepherd.runner.store import Store


class ChangedFile(TypedDict):
    path: str
    status: Literal["added", "deleted", "modified"]
    # None for a binary file, and for one whose content is not stored.
    added: int | None
    removed: int | None
    stored: bool


class Listing(NamedTuple):
    files: list[ChangedFile]
    # The diff, or git's table of it.
    text: str
    # The segments of whose changes the first release kept no account.
    unrecorded: list[str]


def list_changes(store: Store, segment: str | None, *, stat: bool) -> Listing:
    plan, state = store.plan, store.read()
    if segment:
        require_segment(state, segment)
    history = History(plan, state, store.events() if state.started_at else ())
    work = history.work_of(state.with_items(segment) if segment else state.plan.segments)
    changes = _combined(history.checkpoints, work)
    rows = patch_of(plan, state, changes, "--numstat", "-z").split("\0")[:-1]
    counts = {path: (added, removed) for added, removed, path in (r.split("\t", 2) for r in rows)}
    files = [_described(path, change, counts.get(path)) for path, change in changes.items()]
    text = patch_of(plan, state, changes, "--stat" if stat else "--patch", "-M")
    return Listing(files, text, list(dict.fromkeys(w.segment for w in work if not w.recorded)))


def _combined(checkpoints: Checkpoints, work: Sequence[StepWork]) -> Changes:
    """Successive changes as one. What others did to a file in between is left out, if it can be."""
    found: dict[str, Change] = {}
    for each in work:
        for path, (old, new) in () if each.resolves_conflicts else each.changes.items():
            earlier = found.get(path, Change(old, old))
            merged = None
            if checkpoints.trees and earlier.new != old and UNKNOWN not in (old, earlier.old):
                merged = replacing.reverter(checkpoints).merged(old, earlier.new, new)
            found[path] = Change(earlier.old, new if merged is None else merged)
    return {path: each for path, each in sorted(found.items()) if each.old != each.new}


def _described(path: str, change: Change, counts: tuple[str, str] | None) -> ChangedFile:
    added, removed = (int(each) if each.isdigit() else None for each in counts or ("", ""))
    return {
        "path": path,
        "status": "deleted" if not change.new else "modified" if change.old else "added",
        "added": added,
        "removed": removed,
        "stored": counts is not None,
    }
