"""The sandbox around one workdir: what a program there may write, and what becomes of that."""

import fcntl
import os
import shutil
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, Self

from task_shepherd.engine.state import State
from task_shepherd.errors import ShepherdError
from task_shepherd.forges.credentials import without_forge_credentials
from task_shepherd.plan.directory import CONFINED_MARK, CONFINED_RUN_DIR, JOURNAL_FILE, PlanDir
from task_shepherd.plan.find import HAND_WRITTEN, PLANS, plans_in
from task_shepherd.runner.sandbox import bubblewrap, machine, private_git
from task_shepherd.runner.sandbox.bubblewrap import Mount, empty, read_only, writable
from task_shepherd.runner.sandbox.carry_back import carry_back
from task_shepherd.system.files import read_if_there, replace_file, unused
from task_shepherd.system.git import commit_setup, worktrees
from task_shepherd.system.git.checkouts import Checkout, checkout_around
from task_shepherd.system.git.confinement import Command

# With the path of a workdir that had no `.git` when the sandbox was opened.
_NO_REPOSITORY = "no-repository"
_GIT_SETTINGS = {"credential.helper": "", "gc.auto": "0", "maintenance.auto": "false"}

# The worktrees that this process has opened a sandbox in, with their branches, by plan. The
# journal names one only once its set-up has run.
opened: dict[Path, dict[Path, str]] = {}


class Box(NamedTuple):
    plan: PlanDir
    state: State
    workdir: Path
    # What may be written: a whole worktree, or only the workdir of a plan that works in place.
    area: Path
    checkout: Checkout | None
    # None in place, where it is the one that is checked out.
    branch: str | None

    @classmethod
    def around(cls, plan: PlanDir, state: State, workdir: Path) -> Self:
        for root, branch in worktrees_of(plan, state).items():
            if workdir.is_relative_to(root):
                return cls(plan, state, workdir, root.resolve(), checkout_around(root), branch)
        if workdir.resolve() != workdir:
            raise ShepherdError(
                f"{workdir} leads to {workdir.resolve()}, which the sandbox will not open. "
                "Put a folder in the link's place."
            )
        checkout = checkout_around(workdir)
        own = checkout_around(plan.workdir(state.plan.workdir))
        if checkout and own and checkout.common_dir == own.common_dir and checkout != own:
            branch = checkout.branch
            opened.setdefault(plan.path, {})[checkout.root] = branch
            return cls(plan, state, workdir, checkout.root, checkout, branch)
        return cls(plan, state, workdir, workdir, checkout, None)

    @classmethod
    def of_copy(cls, plan: PlanDir, state: State, workdir: Path, copy: Path) -> Self:
        return cls(plan, state, workdir, copy, None, None)

    @contextmanager
    def running(
        self,
        command: Command,
        extra: Sequence[Mount] = (),
        readable: Sequence[Path] = (),
        *,
        writes: bool = True,
        detached: bool = False,
    ) -> Iterator[Command]:
        """The command inside the sandbox. Its commits reach the repository as the block ends."""
        bubblewrap.require()
        self.recover()
        private = self._home / f"{time.time_ns():x}-{os.urandom(3).hex()}"
        private.mkdir(mode=0o700, parents=True)
        with _held(private, fcntl.LOCK_EX):
            try:
                needed = [*self._places(), *readable]
                mounts = [
                    *machine.temporary_folders(needed),
                    *self._mounts(command.env, private, extra, writes),
                ]
                argv = bubblewrap.command_line(
                    mounts, self.workdir, command.argv, detached=detached
                )
                yield Command(argv, self._environment(command.env))
            finally:
                self._close(private)

    def recover(self) -> None:
        """Close the sandboxes of runners that were killed, so that their commits are not lost."""
        for private in sorted(self._home.glob("*")):
            # One that is still empty may not be locked yet.
            with suppress(BlockingIOError, FileNotFoundError), ExitStack() as stack:
                if any(private.iterdir()):
                    stack.enter_context(_held(private, fcntl.LOCK_EX | fcntl.LOCK_NB))
                    self._close(private)

    @property
    def _home(self) -> Path:
        ours = self.checkout.common_dir / "task-shepherd" if self.checkout else self.plan.run_dir
        return ours.resolve() / "sandboxes"

    def _close(self, private: Path) -> None:
        if self.checkout:
            carry_back(self.checkout.common_dir.resolve(), private)
        if workdir := read_if_there(private / _NO_REPOSITORY):
            _set_aside_repository(Path(os.fsdecode(workdir)))
        shutil.rmtree(private, ignore_errors=True)

    def _places(self) -> Iterator[Path]:
        yield from (self.area, self.plan.path, *worktrees_of(self.plan, self.state))
        for checkout in filter(None, (self.checkout, self.plan.checkout)):
            yield from checkout

    def _mounts(
        self, env: Mapping[str, str], private: Path, extra: Sequence[Mount], writes: bool
    ) -> Iterator[Mount]:
        opened_up = [*machine.caches(env), *extra, (writable if writes else read_only)(self.area)]
        yield from opened_up
        tops = [each.path for each in opened_up if each == writable(each.path)]
        yield from _fixed({*self._protected()} - {self.area}, tops)
        (run_dir := self.plan.path / CONFINED_RUN_DIR).mkdir(parents=True, exist_ok=True)
        yield empty(run_dir)
        yield from machine.secrets(private)
        if not os.path.lexists(self.workdir / ".git"):
            replace_file(private / _NO_REPOSITORY, os.fsencode(self.workdir))
        if self.checkout:
            branch = self.checkout.branch if self.branch is None else self.branch
            ref = f"refs/heads/{branch}" if branch else ""
            yield from private_git.make_copy(self.checkout, ref, private, carried=writes)
        if (home := self.plan.checkout) and not (
            self.checkout and self.checkout.common_dir == home.common_dir
        ):
            config = home.common_dir.resolve() / "config"
            yield read_only(config, machine.cleaned_copy(config, private / "config"))

    def _protected(self) -> Iterator[Path]:
        """What must not be written though it may lie in the workdir or in a cache."""
        plan, checkout = self.plan, self.checkout
        yield from (*machine.own_code(), *machine.on_path())
        yield from (plan.path, worktrees.home())
        if plan.path == self.area:
            yield from (plan.path / name for name in self.state.files)
            yield from (plan.run_dir, *plan.path.glob(f"{JOURNAL_FILE}*"))
        yield from (each.root for each in (plan.checkout, checkout) if each)
        if checkout and (checkout.root / ".git").is_file():
            yield checkout.root / ".git"
        if checkout and self.branch is None:
            yield from (checkout.root / PLANS.parent, checkout.root / HAND_WRITTEN)
            yield from (each.path for each in plans_in(checkout))
            hooks = commit_setup.hooks_folder(checkout.root).resolve()
            if not hooks.is_relative_to(checkout.common_dir):
                yield hooks

    def _environment(self, env: Mapping[str, str]) -> dict[str, str]:
        inside = without_forge_credentials(env)
        count = int(given) if (given := inside.get("GIT_CONFIG_COUNT", "")).isdigit() else 0
        for number, (key, value) in enumerate(_GIT_SETTINGS.items(), count):
            inside |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        inside["GIT_CONFIG_COUNT"] = str(count + len(_GIT_SETTINGS))
        inside |= {name: "/tmp" for name in ("TMPDIR", "TMP", "TEMP") if name in inside}
        return {**inside, CONFINED_MARK: str(self.plan.path)}


def worktrees_of(plan: PlanDir, state: State) -> dict[Path, str]:
    recorded = {Path(each.root): each.branch for each in list(state.workspaces.values())}
    return opened.get(plan.path, {}) | recorded


def _fixed(paths: set[Path], tops: Sequence[Path]) -> Iterator[Mount]:
    """Make read-only those of the paths that could be written, and keep them from being moved."""
    for path in (each for each in paths if each.exists() and each.resolve() == each):
        above = [each for each in (path, *path.parents) if each in tops or each in paths - {path}]
        if above and above[0] in tops and above[0] not in paths - {path}:
            # A folder that is a mount point cannot be renamed.
            yield from (writable(each) for each in path.parents if above[0] in each.parents)
            yield read_only(path)


def _set_aside_repository(workdir: Path) -> None:
    """A `.git` made inside would tell the runner's git, outside, which programs to run."""
    if os.path.lexists(made := workdir / ".git"):
        aside = made.rename(unused(workdir / ".git-from-sandbox"))
        print(f"warning: a `.git` made in the sandbox is now {aside}.", file=sys.stderr)


@contextmanager
def _held(folder: Path, how: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)
