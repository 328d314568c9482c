"""What a worktree holds that exists nowhere else, and so would be lost with it."""

import filecmp
import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from task_shepherd.engine.branch import published
from task_shepherd.engine.records import Workspace
from task_shepherd.engine.state import State
from task_shepherd.runner.worktrees.setup_record import read_record
from task_shepherd.system.git import refs, worktrees
from task_shepherd.system.git.checkouts import Checkout
from task_shepherd.system.git.files import full_status
from task_shepherd.system.ignores import is_disposable

_STATES = {"??": "untracked", "!!": "ignored"}
# Where git ignores them, tools can make these again.
_OUTPUT = frozenset({
    "build", "dist", "target", "coverage", "htmlcov", "venv", ".cache", ".gradle", ".next",
    ".nuxt", ".nyc_output", ".parcel-cache", ".svelte-kit", ".turbo",
})  # fmt: skip


class LooseFile(NamedTuple):
    path: str
    # changed, untracked or ignored
    state: str
    signature: str


def untracked_signatures(root: Path) -> dict[str, str]:
    """The untracked files that matter, each with a value that changes when it is written."""
    return {each.path: each.signature for each in _loose(root) if each.state != "changed"}


def made_by_setup(root: Path, paths: Collection[str]) -> set[str]:
    """Those of the untracked files that are as `copy` and `setup` left them: nobody's work."""
    made = read_record(root)["files"] if paths else {}
    return {path for path in paths if made.get(path) == _signature(root / path)}


def irreplaceable_files(root: Path, checkout: Path, spare: Collection[str]) -> list[LooseFile]:
    """`spare` are the untracked files that checks made."""
    made = read_record(root)["files"]
    return [
        each
        for each in _loose(root)
        if each.state == "changed"
        or not (
            made.get(each.path) == each.signature
            or each.path in spare
            or _same(root / each.path, checkout / each.path)
        )
    ]


def _loose(root: Path) -> Iterator[LooseFile]:
    for code, path in full_status(root):
        state = _STATES.get(code, "changed")
        if state == "changed":
            yield LooseFile(path, state, _signature(root / path))
        elif not (state == "ignored" and _is_output(path)):
            yield from (
                LooseFile(each, state, _signature(root / each)) for each in _files(root, path)
            )


def _is_output(path: str) -> bool:
    folders = path.split("/")[:-1]
    return not _OUTPUT.isdisjoint(folders) or path.endswith((".pyc", ".tsbuildinfo"))


def _files(root: Path, path: str) -> Iterator[str]:
    if path.endswith("/.git/"):
        yield path
    elif is_disposable(path):
        return
    elif not path.endswith("/"):
        yield path
    else:
        for entry in sorted(os.scandir(root / path), key=lambda each: each.name):
            yield from _files(root, path + entry.name + "/" * entry.is_dir(follow_symlinks=False))


def _signature(path: Path) -> str:
    if not os.path.lexists(path):
        return "deleted"
    status = path.lstat()
    return f"{status.st_size} {status.st_mtime_ns}"


def _same(one: Path, other: Path) -> bool:
    return one.is_file() and other.is_file() and filecmp.cmp(one, other, shallow=False)


# Each thing as it is shown to the user, with what tells its present state from any other.
Unsaved = dict[str, str]


def unsaved_files(checkout: Checkout, state: State, workspace: Workspace) -> Unsaved:
    root = Path(workspace.root)
    if worktrees.is_gone(workspace):
        return {f"file {path.name}": "" for path in root.glob("*")}
    admin = worktrees.reach(checkout, workspace)
    files = irreplaceable_files(root, checkout.root, state.byproducts)
    in_submodules = _in_submodules(root) if (admin / "modules").exists() else {}
    return {f"{each.state} file {each.path}": each.signature for each in files} | in_submodules


def unsaved_work(checkout: Checkout, state: State, workspace: Workspace) -> Unsaved:
    """Commits that the plan made stay on their branch, and alone are no reason to ask."""
    stakes = unsaved_files(checkout, state, workspace)
    if worktrees.is_gone(workspace):
        return stakes
    known = published(state) + ([] if stakes else [workspace.head or workspace.base])
    return stakes | unpushed(Path(workspace.root), "HEAD", workspace.base, *known)


def _in_submodules(root: Path) -> Unsaved:
    """A worktree's submodules keep their commits with it, and not in the user's repository."""
    commits = refs.unpushed_in_submodules(root)
    return {f"unpushed commit in a submodule: {line}": "" for line in commits}


def unpushed(repository: Path, tip: str, *known: str) -> Unsaved:
    return {f"unpushed commit {line}": "" for line in refs.unpushed(repository, tip, *known)}
