"""Taking work out of a private git folder: new objects, the checkout's state and its branch."""

import json
import os
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from task_shepherd.runner.sandbox.private_git import (
    COPY,
    MANIFEST,
    Manifest,
    files_under,
    is_plain_file,
    signature_of,
    state_files,
)
from task_shepherd.system.files import file_name, read_if_there
from task_shepherd.system.git.branch_moves import move_ref, tip_of
from task_shepherd.text import plain

_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_OBJECT = re.compile(
    r"([0-9a-f]{2}/){1,2}[0-9a-f]{38,64}|pack/pack-[0-9a-f]+\.(pack|rev|promisor|idx)"
)


def carry_back(common: Path, private: Path) -> None:
    """Safe to repeat after a kill at any point. The sandbox's processes must have ended."""
    if not (stored := read_if_there(private / MANIFEST)):
        return
    manifest: Manifest = json.loads(stored)
    copy, ref, known = private / COPY, manifest["ref"], manifest["files"]
    for store in ("objects", "lfs/objects"):
        _bring_objects(copy / store, common / store)

    def changed(name: str) -> bool:
        return signature_of(copy / name) != known.get(name, (None, None))[0]

    present = state_files(copy, copy / manifest["git_dir"], ref)
    gone = {name for name in known if not name.startswith("refs/")} - present
    state = set(filter(changed, present | gone))
    refs = (str(each.relative_to(copy)) for each in files_under(copy / "refs"))
    moved = {n: tip for n in refs if _is_ref(n) and changed(n) and (tip := _commit_in(copy / n))}

    head = os.path.normpath(f"{manifest['git_dir']}/HEAD")
    if head in state and not (head in present and _stays_home(copy / head, ref)):
        # The next sandbox would take that branch for its own.
        state.remove(head)
    if (new := moved.pop(ref, manifest["tip"])) == manifest["tip"]:
        # Somebody may have used the same checkout meanwhile, and theirs is then the newer.
        state = {n for n in state if signature_of(common / n) == known.get(n, (None, None))[1]}
    elif not (move_ref(common, ref, new, manifest["tip"]) or tip_of(common, ref) == new):
        moved[ref], state = new, set()
    for name in sorted(state):
        _bring_file(copy / name if name in present else None, common / name)
    for name, commit in moved.items():
        _keep_aside(common, private.name, name, commit)
    (private / MANIFEST).unlink()


def _is_ref(name: str) -> bool:
    """One that holds work. The others' places in the copy are only mount points."""
    return name == "refs/stash" or (name.startswith("refs/heads/") and not name.endswith(".lock"))


def _commit_in(file: Path) -> str:
    text = _start_of(file)
    return text if _HASH.fullmatch(text) else ""


def _stays_home(head: Path, ref: str) -> bool:
    return bool(_commit_in(head) or (ref and _start_of(head) == f"ref: {ref}"))


def _start_of(file: Path) -> str:
    return os.fsdecode(read_if_there(file, 1000) or b"").strip()


def _bring_objects(source: Path, target: Path) -> None:
    """Replaces none. A pack's index comes last, since git looks for packs by it."""
    for file in sorted(files_under(source), key=lambda each: each.suffix == ".idx"):
        name = file.relative_to(source)
        if _OBJECT.fullmatch(str(name)) and not (target / name).exists():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(file, target / name)


def _bring_file(source: Path | None, target: Path) -> None:
    if source is None:
        target.unlink(missing_ok=True)
        # Git takes even an empty folder for a rebase under way.
        with suppress(OSError):
            target.parent.rmdir()
    elif is_plain_file(source):
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = source.with_name(f"{os.urandom(8).hex()}.draft")
        # With its time, by which git knows the entries of an index that it must not trust.
        shutil.copy2(source, draft)
        draft.replace(target)


def _keep_aside(common: Path, sandbox: str, name: str, commit: str) -> None:
    kept = f"refs/task-shepherd/sandbox/{sandbox}/{file_name(name.removeprefix('refs/'))}"
    if commit != tip_of(common, name) and move_ref(common, kept, commit, ""):
        said = f"warning: {name} was written in the sandbox, and is left as it was outside."
        ways = (
            f"`git show {kept}` shows that work, and `git update-ref -d` with that name drops it."
        )
        print(plain(f"{said} {ways}"), file=sys.stderr)
