"""Git hooks and a new worktree: keeping `setup` off the user's, and naming those that it lacks."""

import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from task_shepherd.system.files import file_name
from task_shepherd.system.git import commit_setup
from task_shepherd.system.git.checkouts import Checkout
from task_shepherd.system.locks import is_locked, locked
from task_shepherd.text import first_of


def lacking(checkout: Checkout, root: Path) -> list[str]:
    """A remark on hooks that run in the checkout only, as husky's untracked ones do."""
    theirs = commit_setup.active_hooks(checkout.root)
    missing = list(set(theirs) - set(commit_setup.active_hooks(root))) if theirs else []
    # Husky installs every hook, so those that matter most come first.
    missing.sort(key=lambda name: (name not in ("pre-commit", "commit-msg", "pre-push"), name))
    remark = (
        f"The worktree lacks git hooks that the checkout has, so its commits skip them: "
        f"{', '.join(first_of(missing, 3))}. Add the command that installs them to "
        "`worktree.setup`."
    )
    return [remark] if missing else []


@contextmanager
def preserved(checkout: Checkout, root: Path, remarks: list[str]) -> Iterator[None]:
    """Put the repository's hooks back after the block, and add to `remarks` if they changed.

    All worktrees share them, and one that `setup` installs often names this worktree's files.
    Set-ups that run side by side share one copy, which also outlasts a kill.
    """
    home = checkout.common_dir / "task-shepherd"
    saved, turn, users = home / "hooks-before", home / "hooks.lock", home / "setting-up"
    with ExitStack() as using:
        with locked(turn, -1, ""):
            using.enter_context(locked(users / file_name(root.name), -1, ""))
            if not saved.exists():
                _save(checkout, saved)
        try:
            yield
        finally:
            with locked(turn, -1, ""):
                remarks += _restore_files(checkout, saved) + _restore_path(checkout, saved)
                using.close()
                if not any(map(is_locked, users.iterdir())):
                    shutil.rmtree(saved.rename(_draft(saved)))


def _draft(saved: Path) -> Path:
    draft = saved.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    return draft


def _save(checkout: Checkout, saved: Path) -> None:
    draft, hooks = _draft(saved), checkout.common_dir / "hooks"
    (draft / "hooks").mkdir(parents=True)
    for name in _contents(hooks):
        shutil.copy2(hooks / name, draft / "hooks" / name, follow_symlinks=False)
    setting = [commit_setup.hooks_path(checkout.root), commit_setup.active_hooks(checkout.root)]
    (draft / "setting.json").write_text(json.dumps(setting))
    draft.rename(saved)


def _contents(folder: Path) -> dict[str, object]:
    return {
        file.name: file.readlink()
        if file.is_symlink()
        else (file.read_bytes(), os.access(file, os.X_OK))
        for file in folder.glob("*")
        if file.is_symlink() or file.is_file()
    }


def _restore_files(checkout: Checkout, saved: Path) -> list[str]:
    hooks = checkout.common_dir / "hooks"
    before, now = _contents(saved / "hooks"), _contents(hooks)
    changed = sorted(name for name in {*before, *now} if before.get(name) != now.get(name))
    if not changed:
        return []
    aside = saved.with_name(f"hooks-from-setup-{time.time_ns():x}")
    aside.mkdir()
    hooks.mkdir(exist_ok=True)
    for name in changed:
        if name in now:
            shutil.move(hooks / name, aside / name)
        if name in before:
            shutil.copy2(saved / "hooks" / name, hooks / name, follow_symlinks=False)
    return [
        f"`setup` changed git hooks that your checkout shares: {', '.join(changed)}. They were put "
        f"back, so that your commits do not depend on the worktree. Its versions are in {aside}."
    ]


def _restore_path(checkout: Checkout, saved: Path) -> list[str]:
    before, had_hooks = json.loads((saved / "setting.json").read_text())
    now = commit_setup.hooks_path(checkout.root)
    if now == before:
        return []
    said = f"`setup` changed `core.hooksPath`, which your checkout shares, to {now or 'nothing'}."
    # Each checkout reads such a path from its own root, and it displaces no hook of the user's.
    if now and not (before or had_hooks or now.startswith(("/", "~", ".."))):
        return [f"{said} To undo that: git config --unset core.hooksPath"]
    commit_setup.set_hooks_path(checkout.root, before)
    return [f"{said} It was put back, so that your commits do not depend on the worktree."]
