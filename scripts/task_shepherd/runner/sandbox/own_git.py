"""The runner's own git commands in a sandboxed workdir.

Hooks, filters and a nested repository's settings all let the tree choose what git runs. So a
command that looks at the files runs in the sandbox too, and the others run with no hooks.
"""

import os
import shlex
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import pairwise
from pathlib import Path

from task_shepherd.engine.due import PLAN_WORKSPACE
from task_shepherd.engine.state import State
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.sandbox.box import Box, worktrees_of
from task_shepherd.runner.sandbox.bubblewrap import Mount, read_only, writable
from task_shepherd.system.git import commit_setup
from task_shepherd.system.git.checkouts import checkout_around
from task_shepherd.system.git.confinement import Command

# These read no file of the tree. Some need the user's credentials, or write the runner's refs.
_OUTSIDE = frozenset({
    "", "branch", "cat-file", "check-ignore", "check-ref-format", "commit-tree", "config",
    "diff-tree", "fetch", "for-each-ref", "log", "ls-remote", "ls-tree", "merge-base", "push",
    "remote", "rev-list", "rev-parse", "symbolic-ref", "update-ref", "var", "worktree",
})  # fmt: skip
_NOTHING_FROM_THE_TREE = (
    "core.fsmonitor=false", "submodule.recurse=false", "fetch.recurseSubmodules=no",
    "push.recurseSubmodules=no", "diff.submodule=short",
)  # fmt: skip
_WRITTEN_FILES = ("GIT_INDEX_FILE", "GIT_TRACE2_EVENT")


class OwnGit:
    def __init__(self, plan: PlanDir, state: State) -> None:
        self._plan, self._state = plan, state

    def __call__(self, cwd: Path, command: Command) -> AbstractContextManager[Command] | None:
        # As it is written first, since a folder on the way may be a link of the agent's.
        if (box := self._box_at(cwd.absolute()) or self._box_at(cwd.resolve())) is None:
            return None
        verb = _verb(command.argv)
        if verb not in _OUTSIDE or checkout_around(cwd.resolve()) != box.checkout:
            return box.running(command, list(_temporary_files(command)), detached=True)
        box.recover()
        if verb == "push":
            return _pushing(box, cwd, command)
        # These two are asked where the hooks are.
        return nullcontext(command if verb in ("config", "rev-parse") else _hooked(command, None))

    def _box_at(self, cwd: Path) -> Box | None:
        plan, state = self._plan, self._state
        for root in worktrees_of(plan, state):
            if cwd.is_relative_to(root) and (root / ".git").is_file():
                return Box.around(plan, state, root)
        if PLAN_WORKSPACE in state.workspaces or state.plan.worktree:
            return None
        workdir = plan.workdir(state.plan.workdir)
        checkout = checkout_around(workdir)
        if not (checkout and cwd.is_relative_to(checkout.root) and workdir.is_dir()):
            return None
        # Other plans use the checkout after this one, and a carry-back runs git in its folder.
        if cwd.is_relative_to(checkout.common_dir) or all(map(state.finished, state.plan.segments)):
            return None
        return Box.around(plan, state, workdir)


def _verb(argv: Sequence[str]) -> str:
    words = (word for last, word in pairwise(argv) if last not in ("-c", "-C"))
    return next((word for word in words if not word.startswith("-")), "")


def _hooked(command: Command, hooks: Path | None) -> Command:
    settings = (f"core.hooksPath={hooks or os.devnull}", *_NOTHING_FROM_THE_TREE)
    words = [word for setting in settings for word in ("-c", setting)]
    return command._replace(argv=["git", *words, *command.argv[1:]])


@contextmanager
def _pushing(box: Box, cwd: Path, command: Command) -> Iterator[Command]:
    """The push has the user's credentials, and its hook runs in the sandbox without them."""
    hook = commit_setup.hooks_folder(box.checkout.root if box.checkout else cwd) / "pre-push"
    if not os.access(hook, os.X_OK):
        yield _hooked(command, None)
        return
    # Through a shell, as git does for a hook that has no `#!` line.
    started = Command(["/bin/sh", "-c", '"$0" "$@"', str(hook)], command.env)
    at_root = box._replace(workdir=box.checkout.root) if box.checkout else box
    with (
        at_root.running(started, detached=True) as inside,
        tempfile.TemporaryDirectory(prefix="shepherd-") as hooks,
    ):
        unset = [f"--unset={name}" for name in command.env.keys() - inside.env.keys()]
        changed = [f"{n}={value}" for n, value in inside.env.items() if command.env.get(n) != value]
        line = ["/usr/bin/env", "--unset=GIT_CONFIG_PARAMETERS", *unset, *changed, *inside.argv]
        wrapper = Path(hooks, "pre-push")
        wrapper.write_bytes(os.fsencode(f'#!/bin/sh\nexec {shlex.join(line)} "$@"\n'))
        wrapper.chmod(0o700)
        yield _hooked(command, Path(hooks))


def _temporary_files(command: Command) -> Iterator[Mount]:
    """Those that the runner hands to git, which the sandbox's own `/tmp` would hide."""
    top = Path(tempfile.gettempdir()).resolve()
    for name in _WRITTEN_FILES:
        if (file := Path(command.env.get(name, "")).resolve()).parent.parent == top:
            yield writable(file.parent)
    for word in command.argv[3:]:
        option, _, value = word.rpartition("=")
        if value.startswith("/") and top in (path := Path(value).resolve()).parents:
            if option == "--prefix":
                yield writable(path)
            elif path.is_file():
                yield read_only(path)
