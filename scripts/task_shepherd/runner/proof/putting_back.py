"""Undoing what checks leave in a workdir, even after a kill, and losing no edit of the user's."""

import json
import os
import shlex
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from task_shepherd.engine.guards import listed
from task_shepherd.runner.checkpoints.model import Change, Checkpoint, new_files, old_files
from task_shepherd.runner.checkpoints.store import Checkpoints
from task_shepherd.system.files import file_name, replace_file
from task_shepherd.system.ignores import is_editors

_BEAT_SECONDS = 1


@contextmanager
def put_back_afterwards(checkpoints: Checkpoints, name: str, resumed: bool) -> Iterator[Checkpoint]:
    """Yields the tree that is put back. If `resumed`, it first does so for a run that was killed.

    That run left a marker, whose time says how long it lived. What changed later is not its work.
    """
    marker = checkpoints.plan.run_dir / f"{file_name(name)}.start.json"
    if resumed and marker.exists():
        killed_at = marker.stat().st_mtime + 2 * _BEAT_SECONDS
        _put_back(checkpoints, Checkpoint(*json.loads(marker.read_bytes())), killed_at)
    start, began, ended = checkpoints.take(), time.time(), threading.Event()
    marker.parent.mkdir(parents=True, exist_ok=True)
    replace_file(marker, json.dumps(start).encode())
    beating = threading.Thread(target=_beat, args=(marker, ended), daemon=True)
    beating.start()
    try:
        yield start
    finally:
        ended.set()
        beating.join()
        _put_back(checkpoints, start, float("inf"))
        _drop_fresh_bytecode(checkpoints, start, began)
        marker.unlink(missing_ok=True)


def _beat(marker: Path, ended: threading.Event) -> None:
    with suppress(OSError):
        while not ended.wait(_BEAT_SECONDS):
            os.utime(marker)


def _put_back(checkpoints: Checkpoints, start: Checkpoint, until: float) -> None:
    now, plan = checkpoints.take(), checkpoints.plan
    changes = checkpoints.changes(start, now)
    if not changes:
        return
    if any(Path(each.root) == checkpoints.root for each in checkpoints.state.workspaces.values()):
        checkpoints.put(old_files(changes))
        return
    # In the user's own checkout, leave what is plainly theirs.
    own = {checkpoints.from_root(plan.path / name) for name in checkpoints.state.files}
    dirty = checkpoints.uncommitted(now) if now.head != start.head else changes
    changes = {
        path: change
        for path, change in changes.items()
        if path in dirty and path not in own and not is_editors(path)
        if _changed_at(checkpoints.root / path) <= until
    }
    kept = _keep(checkpoints, now, changes)
    left = checkpoints.put(old_files(changes))
    if paths := [path for path in changes if path not in left]:
        print(
            f"Put back what changed while the checks ran: {listed(paths)}. "
            f"If you changed any of that yourself, {kept}",
            file=sys.stderr,
        )


def _keep(checkpoints: Checkpoints, now: Checkpoint, changes: dict[str, Change]) -> str:
    """Keep the files that are about to be replaced, and say how to get them back."""
    files = new_files(changes)
    stored = checkpoints.trees.sizes(files.values()) if checkpoints.trees else {}
    ways = []
    if checkpoints.trees and changes:
        checkpoints.keep_tree(now.tree, "put-back")
        root = shlex.quote(str(checkpoints.root))
        ways.append(f"`git -C {root} restore --source={now.tree[:12]} -- PATH` brings it back")
    folder = checkpoints.plan.run_dir / "put-back" / f"{time.time_ns():x}"
    for path, digest in files.items():
        file = checkpoints.root / path
        replaced = checkpoints.trees or not changes[path].old
        if replaced and digest not in stored and (file.is_symlink() or file.is_file()):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(file, folder / path, follow_symlinks=False)
    if folder.exists():
        ways.append(f"it is in {folder}")
    return f"{', or '.join(ways)}."


def _changed_at(file: Path) -> float:
    """When a file was last written. For one that is gone, when its folder was."""
    return next(each for each in (file, *file.parents) if os.path.lexists(each)).lstat().st_ctime


def _drop_fresh_bytecode(checkpoints: Checkpoints, start: Checkpoint, began: float) -> None:
    """Remove the bytecode of sources so new that an edit could fall in the same second.

    Python knows a source by its size and its time in whole seconds, and would run the old code.
    """
    stored = checkpoints.trees.digests(start.tree, ["."]) if checkpoints.trees else {}
    for path in (each for each in (*stored, *start.files) if each.endswith(".py")):
        source = checkpoints.root / path
        with suppress(OSError):
            if source.stat().st_mtime >= began - 1:
                for cached in source.with_name("__pycache__").iterdir():
                    if cached.name.startswith(f"{source.stem}."):
                        cached.unlink()
