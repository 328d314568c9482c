"""A private copy of a repository's git folder, which a sandbox shows in place of the real one.

Git writes by making and renaming files, so a folder in which it can move one branch is one in which
it can move them all. In the copy anything may be written, and `carry_back` takes what is allowed.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from task_shepherd.errors import ShepherdError
from task_shepherd.runner.sandbox.bubblewrap import Mount, read_only, writable
from task_shepherd.runner.sandbox.machine import cleaned_copy
from task_shepherd.system.files import replace_file, signature
from task_shepherd.system.git.branch_moves import tip_of
from task_shepherd.system.git.checkouts import Checkout

COPY, MANIFEST = "git", "manifest.json"
# What tells where a checkout stands, with any merge or rebase that is under way.
_STATE_FILES = (
    "HEAD", "index", "ORIG_HEAD", "MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "MERGE_AUTOSTASH",
    "AUTO_MERGE", "SQUASH_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD", "logs/HEAD",
)  # fmt: skip
_STATE_FOLDERS = ("rebase-merge", "rebase-apply", "sequencer")
_SHARED_OBJECTS = "shared-objects"
# Git starts these anew when it needs them.
_LEFT_OUT = ("COMMIT_EDITMSG", "FETCH_HEAD", "MERGE_RR", "rr-cache", "logs", "gc.pid")

Signature = list[int] | None


class Manifest(TypedDict):
    """What a later process needs to carry a copy back, if this one is killed."""

    git_dir: str
    # The checkout's own branch, and the commit that it had. Empty for none.
    ref: str
    tip: str
    # By path from the common folder: each copied file's signature, and that of its original.
    files: dict[str, tuple[Signature, Signature]]


def require_supported(checkout: Checkout) -> None:
    if (checkout.common_dir / "reftable").is_dir():
        raise ShepherdError(
            f"The sandbox cannot hold the branches of {checkout.root}, which are in a reftable. "
            "Run `git refs migrate --ref-format=files`, or go on without the sandbox."
        )


def state_files(common: Path, git_dir: Path, ref: str) -> set[str]:
    """The regular files there that make up one checkout's state, by path from `common`."""
    paths = [git_dir / name for name in _STATE_FILES] + list(git_dir.glob("sharedindex.*"))
    paths += [common / "logs" / ref] if ref else []
    paths += [file for name in _STATE_FOLDERS for file in files_under(git_dir / name)]
    return {str(each.relative_to(common)) for each in paths if is_plain_file(each)}


def files_under(folder: Path) -> Iterator[Path]:
    """Those that no link leads to."""
    for place, _, names in os.walk(folder) if folder.resolve() == folder else ():
        yield from filter(is_plain_file, (Path(place, name) for name in names))


def is_plain_file(path: Path) -> bool:
    return os.path.isfile(path) and os.path.realpath(path) == str(path)  # noqa: PTH113


def signature_of(path: Path) -> Signature:
    return list(found) if (found := signature(path)) else None


def make_copy(checkout: Checkout, ref: str, private: Path, *, carried: bool) -> list[Mount]:
    """Fill `private`. Only with `carried` is a manifest left, by which work is carried back."""
    require_supported(checkout)
    common, git_dir = checkout.common_dir.resolve(), checkout.git_dir.resolve()
    copy, own = private / COPY, git_dir.relative_to(common)
    for folder in ("objects/info", "objects/pack", "refs/heads", own):
        (copy / folder).mkdir(parents=True, exist_ok=True)
    (copy / "objects/info/alternates").write_text(f"../{_SHARED_OBJECTS}\n")
    cleaned_copy(common / "config", copy / "config")
    _copy_hooks(common / "hooks", copy / "hooks")

    branches = [each for each in files_under(common / "refs/heads") if each.suffix != ".lock"]
    names = {str(each.relative_to(common)) for each in branches} | state_files(common, git_dir, ref)
    files = {}
    for name in names:
        before = signature_of(common / name)
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        # Another git may have removed it just now.
        with suppress(FileNotFoundError):
            shutil.copy2(common / name, copy / name)
            files[name] = signature_of(copy / name), before
    if carried:
        tip = (copy / ref).read_text().strip() if ref in files else ref and tip_of(common, ref)
        manifest = Manifest(git_dir=str(own), ref=ref, tip=tip, files=files)
        replace_file(private / MANIFEST, json.dumps(manifest).encode())
    return [
        writable(common, copy),
        read_only(common / _SHARED_OBJECTS, common / "objects"),
        *_the_rest(common, git_dir, copy, writes=carried),
    ]


def _copy_hooks(hooks: Path, copy: Path) -> None:
    """A copy, so that a set-up which installs hooks succeeds and changes nothing."""
    if hooks.is_symlink():
        copy.symlink_to(hooks.readlink())
    elif hooks.is_dir():
        shutil.copytree(hooks, copy, symlinks=True, ignore=shutil.ignore_patterns("*.sample"))


def _the_rest(common: Path, git_dir: Path, copy: Path, *, writes: bool) -> Iterator[Mount]:
    """What was not copied is the real thing, read-only."""
    modules = git_dir / "modules"
    shared = [common / "lfs"] if writes else []
    if writes and git_dir != common:
        # A worktree's submodules are its own.
        modules.mkdir(exist_ok=True)
        shared.append(modules)
    elif not modules.exists():
        # Better that adding one fails than that its commits are dropped with the copy.
        (none := copy / modules.relative_to(common)).mkdir()
        yield read_only(modules, none)
    for folder in {common, common / "refs", common / "worktrees", git_dir}:
        for entry in folder.glob("*"):
            copied = os.path.lexists(copy / entry.relative_to(common))
            left_out = entry.name in _LEFT_OUT or entry == common / "refs" / "stash"
            if not (copied or left_out or entry.suffix == ".lock" or entry in shared):
                yield read_only(entry)
    yield from map(writable, shared)
