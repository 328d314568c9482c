"""Making a worktree ready for an agent: checked out, with its copies, and set up."""

import json
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from task_shepherd.engine import guards, requests
from task_shepherd.engine.records import CheckRecord, Workspace
from task_shepherd.engine.state import State
from task_shepherd.errors import ShepherdError
from task_shepherd.globs import matcher
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.model import Check, WorktreeSetup
from task_shepherd.runner import workdirs
from task_shepherd.runner.checks import Checker
from task_shepherd.runner.worktrees import shared_hooks, unsaved_work
from task_shepherd.system.files import read_if_there, replace_file
from task_shepherd.system.git import worktrees
from task_shepherd.system.git.files import untracked_files
from task_shepherd.system.git.index import restore_files
from task_shepherd.system.git.merging import Worktree
from task_shepherd.system.git.rollback import take_back_unjudged
from task_shepherd.system.ignores import is_disposable

SETUP_SECONDS = 1800
# In a worktree's own folder under `.git` while `setup` runs: what was uncommitted before.
_SETTING_UP = "shepherd-setting-up.json"


def open_worktree(plan: PlanDir, state: State, workspace: Workspace) -> Worktree:
    """Get a worktree ready for a merge or rebase, whatever became of the last one."""
    admin = worktrees.reach(workdirs.repository(plan, state), workspace)
    worktree = Worktree(Path(workspace.root), admin, workspace.branch)
    worktree.recover()
    take_back_unjudged(worktree.root)
    return worktree


def prepare_worktree(plan: PlanDir, state: State, workspace: Workspace) -> list[str]:
    """Make the worktree, copy files in and run `setup`. Safe to repeat. Returns remarks."""
    checkout, setup = workdirs.repository(plan, state), state.plan.worktree or WorktreeSetup()
    worktrees.add(checkout, workspace)
    admin = worktrees.reach(checkout, workspace)
    root, recipe = Path(workspace.root), repr((setup.copy, setup.setup))
    if not (setup.copy or setup.setup) or unsaved_work.is_set_up(admin, recipe):
        return shared_hooks.lacking(checkout, root)
    remarks = _copy(plan, state, workspace, setup)
    with shared_hooks.preserved(checkout, root, remarks):
        for command in setup.setup:
            remarks += _set_up(plan, state, workspace, command, admin / _SETTING_UP)
    unsaved_work.record_setup(root, admin, recipe)
    return remarks + shared_hooks.lacking(checkout, root)


def failure_of(plan: PlanDir, check: CheckRecord) -> str:
    return "\n".join(
        filter(
            None, [requests.describe_failure(check), check.output, f"Log: {plan.path / check.log}"]
        )
    )


def _copy(plan: PlanDir, state: State, workspace: Workspace, setup: WorktreeSetup) -> list[str]:
    if not setup.copy:
        return []

    source = plan.workdir(state.plan.workdir)
    missing = copy_untracked(source, Path(workspace.workdir), setup.copy)
    return (
        [f"`copy` matched no untracked file in {source}: {', '.join(missing)}."] if missing else []
    )


def _set_up(
    plan: PlanDir, state: State, workspace: Workspace, command: str, mark: Path
) -> list[str]:
    checkpoints = workdirs.checkpoints_in(plan, state, Path(workspace.workdir))
    check = Check(command, SETUP_SECONDS, cache=False)
    loose = checkpoints.uncommitted(checkpoints.take())
    dirty = list(loose)
    if earlier := read_if_there(mark):
        # A run was cut short, and what it rewrote must not pass for somebody's work.
        dirty = json.loads(earlier)
        if left := [path for path, change in loose.items() if change.old and path not in dirty]:
            restore_files(checkpoints.root, left)
    replace_file(mark, json.dumps(dirty).encode())
    ran = Checker(plan, state, checkpoints, "setup").run([check])
    rewritten = [path for path, change in ran.changes.items() if change.old and path not in dirty]
    # Otherwise these would enter the branch as part of the task.
    if rewritten:
        restore_files(checkpoints.root, rewritten)
    mark.unlink()
    if not ran.passed:
        failure = failure_of(plan, ran.records[0]).replace("Check", "`setup`", 1)
        raise ShepherdError(f"{failure}\nMend that, or `worktree.setup` in the plan.")
    put_back = (
        f"`{command}` rewrote tracked files, which were put back: {guards.listed(rewritten)}."
    )
    return [put_back] if rewritten else []


def copy_untracked(source: Path, target: Path, globs: Sequence[str]) -> list[str]:
    """Overwrites nothing. Returns the globs that matched no file."""
    untracked = _untracked(source, globs)
    paths = list(filter(matcher(globs), untracked))
    # Links last, when it is known whether what they point at is there.
    for path in sorted(paths, key=lambda each: (source / each).is_symlink()):
        if not os.path.lexists(target / path):
            _copy_path(source / path, target / path)
    wanted = (glob for glob in globs if not glob.startswith("!"))
    return [glob for glob in wanted if not any(map(matcher([glob]), paths))]


def _untracked(source: Path, globs: Sequence[str]) -> list[str]:
    """`.env` does not mean the one in some package under node_modules, unless that is named."""
    named = {part for glob in globs for part in glob.split("/")}
    return [
        path
        for path in untracked_files(source)
        if not path.startswith(".shepherd/plans/")
        and (not is_disposable(path) or any(map(is_disposable, named & set(path.split("/")))))
    ]


def _copy_path(source: Path, target: Path) -> None:
    """A link is kept only where it leads to the worktree's own file, not back to the checkout."""
    target.parent.mkdir(parents=True, exist_ok=True)
    link = source.readlink() if source.is_symlink() else None
    if link and not link.is_absolute() and (target.parent / link).exists():
        target.symlink_to(link)
    elif source.is_dir():
        shutil.copytree(source, target, ignore_dangling_symlinks=True)
    elif source.is_file():
        draft = target.with_name(f"{target.name}.copying")
        shutil.copy2(source, draft)
        draft.replace(target)
