"""Files that `git checkout` put back with other line ends, as `autocrlf` and `eol` make it do."""

from collections.abc import Iterable

from task_shepherd.runner.snapshots.digests import blob_digest
from task_shepherd.runner.snapshots.snapshotter import Snapshotter, Tree
from task_shepherd.system.git.files import uncommitted

_LARGEST_TEXT = 16 * 2**20


def converted_by_git(
    snapshotter: Snapshotter, start: Tree, now: Tree, paths: Iterable[str]
) -> set[str]:
    """Those that differ from the start in line ends alone, and in which git sees no change."""
    before, after = snapshotter.committed(start.head), snapshotter.committed(now.head)
    converted = {
        path
        for path in paths
        if before.get(path, "") == after.get(path) and _was(snapshotter, path, start, now)
    }
    return converted - uncommitted(snapshotter.root).keys() if converted else converted


def _was(snapshotter: Snapshotter, path: str, start: Tree, now: Tree) -> bool:
    file, mode = snapshotter.root / path, now.files.get(path, "")[40:]
    if mode not in ("", "x") or not file.is_file() or file.stat().st_size > _LARGEST_TEXT:
        return False
    bare = file.read_bytes().replace(b"\r\n", b"\n")
    forms = (bare, bare.replace(b"\n", b"\r\n"))
    return start.files.get(path, "") in (blob_digest(form) + mode for form in forms)
