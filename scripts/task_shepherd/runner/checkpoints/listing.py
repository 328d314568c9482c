"""What `shepherd diff` shows: the net of a plan's or a segment's work, file by file."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, TypedDict

from task_shepherd.engine.state import State
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.checkpoints import replacing
from task_shepherd.runner.checkpoints.diff import UNKNOWN, net, patch_of, require_segment
from task_shepherd.runner.checkpoints.model import Change, Changes
from task_shepherd.runner.checkpoints.store import Checkpoints
from task_shepherd.runner.checkpoints.work import History
from task_shepherd.runner.store import Store
from task_shepherd.text import joined

_LATER = "Later, after other work on the same lines:"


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
    series = [each.changes for each in work if not each.resolves_conflicts]
    parts = combined(history.checkpoints, series, in_parts=bool(segment))
    counts = defaultdict[str, list[Sequence[str]]](list)
    for part in parts:
        for row in patch_of(plan, state, part, "--numstat", "-z").split("\0")[:-1]:
            *lines, path = row.split("\t", 2)
            counts[path].append(lines)
    files = [_described(path, change, counts[path]) for path, change in net(parts).items()]
    text = patch_of_parts(plan, state, parts, "--stat" if stat else "--patch", "-M")
    return Listing(files, text, list(dict.fromkeys(w.segment for w in work if not w.recorded)))


def combined(
    checkpoints: Checkpoints, series: Iterable[Changes], *, in_parts: bool
) -> list[Changes]:
    """Successive changes as one, less what others did to a file in between.

    Where others changed the same lines, that cannot be left out of one diff. With `in_parts`, the
    file's later changes then go to a further part.
    """
    by_path = defaultdict[str, list[Change]](list)
    for changes in series:
        for path, (old, new) in changes.items():
            earlier = by_path[path].pop() if by_path[path] else Change(old, old)
            if checkpoints.trees and earlier.new != old and UNKNOWN not in (old, earlier.old):
                merged = replacing.reverter(checkpoints).merged(old, earlier.new, new)
                if merged is None and in_parts:
                    by_path[path] += [earlier, Change(old, new)]
                    continue
                new = new if merged is None else merged
            by_path[path].append(Change(earlier.old, new))
    parts = defaultdict[int, dict[str, Change]](dict)
    for path, found in sorted(by_path.items()):
        for number, change in enumerate(each for each in found if each.old != each.new):
            parts[number][path] = change
    return list(parts.values())


def patch_of_parts(plan: PlanDir, state: State, parts: Sequence[Changes], *options: str) -> str:
    return joined(f"\n{_LATER}\n", *(patch_of(plan, state, each, *options) for each in parts))


def _described(path: str, change: Change, counts: Sequence[Sequence[str]]) -> ChangedFile:
    """`counts` has git's added and removed lines for each part."""
    known = counts and all(each[0].isdigit() for each in counts)
    return {
        "path": path,
        "status": "deleted" if not change.new else "modified" if change.old else "added",
        "added": sum(int(each[0]) for each in counts) if known else None,
        "removed": sum(int(each[1]) for each in counts) if known else None,
        "stored": bool(counts),
    }
