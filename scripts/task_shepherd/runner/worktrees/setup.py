"""Making a worktree ready for an agent: checked out, with its copies, and set up."""

import json
import os
import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

from task_shepherd.engine import guards, requests
from task_shepherd.engine.chores import SetUp
from task_shepherd.engine.records import CheckRecord, Workspace
from task_shepherd.engine.state import State
from task_shepherd.errors import ShepherdError
from task_shepherd.globs import matcher
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.model import Check, WorktreeSetup
from task_shepherd.runner import workdirs
from task_shepherd.runner.checks import Checker
from task_shepherd.runner.worktrees import ports, shared_hooks, unsaved_work
from task_shepherd.runner.worktrees.setup_record import (
    SetupRecord,
    inputs_of,
    read_record,
    still_installed,
    write_record,
)
from task_shepherd.system.environment import environments_in, is_python_environment
from task_shepherd.system.files import read_if_there, replace_file
from task_shepherd.system.git import worktrees
from task_shepherd.system.git.files import untracked_files
from task_shepherd.system.git.index import restore_files
from task_shepherd.system.git.merging import Worktree
from task_shepherd.system.git.rollback import take_back_unjudged
from task_shepherd.system.ignores import is_disposable
from task_shepherd.text import one_line, plain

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
    worktrees.reach(checkout, workspace)
    root = Path(workspace.root)
    ports.reserve(root)
    remarks: list[str] = []
    if _is_edited(read_record(root), setup):
        with _recorded(plan, state, workspace, remarks) as record:
            remarks += _copy(plan, state, workspace, setup)
            steps = [repr(setup.copy), *setup.setup]
            record["done"] = steps[: max(1, still_installed(record, root, steps))]
            write_record(root, record)
            for number, command in enumerate(setup.setup, 1):
                if number < len(record["done"]):
                    _say(f"Kept from the last set-up, as nothing has changed for it: {command}")
                    continue
                _say(f"Setting up the worktree ({number} of {len(setup.setup)}): {command}")
                ran = _run(plan, state, workspace, command, remarks)
                if not ran.passed:
                    failure = failure_of(plan, ran).replace("Check", "`setup`", 1)
                    raise ShepherdError(f"{failure}\nMend that, or `worktree.setup` in the plan.")
                record["done"].append(command)
                _note_install(record, workspace, command)
            record["recipe"] = _recipe(setup)
    return remarks + _how_to_use(workspace) + shared_hooks.lacking(checkout, root)


def timed_setup(plan: PlanDir, state: State, workspaces: Sequence[Workspace]) -> SetUp:
    """Prepare these worktrees, and give the result as the journal keeps it."""
    started, setup = time.monotonic(), state.plan.worktree or WorktreeSetup()
    remarks = [line for each in workspaces for line in prepare_worktree(plan, state, each)]
    result = SetUp(remarks=list(dict.fromkeys(remarks)))
    if setup.setup:
        result["seconds"] = round(time.monotonic() - started, 1)
    return result


def bring_up_to_date(plan: PlanDir, state: State, workspace: Workspace) -> CheckRecord | None:
    """Install again where a lock file or manifest has changed. Returns an install that failed."""
    setup, root = state.plan.worktree or WorktreeSetup(), Path(workspace.root)
    if _is_edited(read_record(root), setup):
        prepare_worktree(plan, state, workspace)
    known = read_record(root)["inputs"]
    installs = [each for each in setup.setup if known.get(each)]
    changed = [each for each in installs if known[each] != inputs_of(each, root)]
    if not changed:
        return None
    # A new environment would lack what later commands installed in the old one.
    again = installs[installs.index(changed[0]) :] if "mamba" in changed[0] else changed
    with _recorded(plan, state, workspace, []) as record:
        # An install that fails may have removed what was there, so none counts as done till then.
        record["inputs"].update(dict.fromkeys(again, "unfinished"))
        write_record(root, record)
        for command in again:
            _say(f"The dependencies have changed. Installing them: {command}")
            if not (ran := _run(plan, state, workspace, command, [])).passed:
                return ran
            _note_install(record, workspace, command)
    return None


def _recipe(setup: WorktreeSetup) -> str:
    return repr((setup.copy, setup.setup))


def _is_edited(record: SetupRecord, setup: WorktreeSetup) -> bool:
    return bool(setup.copy or setup.setup) and record["recipe"] != _recipe(setup)


def _say(line: str) -> None:
    print(plain(one_line(line)), file=sys.stderr, flush=True)


@contextmanager
def _recorded(
    plan: PlanDir, state: State, workspace: Workspace, remarks: list[str]
) -> Iterator[SetupRecord]:
    """Keep the user's git hooks safe from the block, and note the files that it leaves."""
    root = Path(workspace.root)
    record = read_record(root)
    # Once the worktree is in use, what is there already may be an agent's work.
    in_use = any(each.root == workspace.root for each in state.workspaces.values())
    before = unsaved_work.untracked_signatures(root) if in_use else {}
    try:
        # A sandbox keeps them safe by itself, and has no room for the copy.
        hooks = shared_hooks.preserved(workdirs.repository(plan, state), root, remarks)
        with nullcontext() if plan.confined else hooks:
            yield record
    finally:
        after = unsaved_work.untracked_signatures(root)
        record["files"].update(after.items() - before.items())
        write_record(root, record)


def _note_install(record: SetupRecord, workspace: Workspace, command: str) -> None:
    """Record what a command read and the environments that it made, which the next one uses."""
    root = Path(workspace.root)
    record["inputs"][command] = inputs_of(command, root)
    found = [each for top in (Path(workspace.workdir), root) for each in environments_in(top)]
    record["environments"] = [str(each.relative_to(root)) for each in dict.fromkeys(found)]
    for each in filter(is_python_environment, found):
        # The project may ignore another name, or none.
        if not (each.is_symlink() or (each / ".gitignore").exists()):
            (each / ".gitignore").write_text("*\n")
    write_record(root, record)


def _how_to_use(workspace: Workspace) -> list[str]:
    """For agents in a conversation, whose environment the runner does not set."""
    own = (Path(workspace.root, each) for each in read_record(Path(workspace.root))["environments"])
    return [
        f"Checks use the worktree's own Python environment. The implementer finds its programs in "
        f"the worktree's {os.path.relpath(each, workspace.workdir)}/bin."
        for each in filter(is_python_environment, own)
    ][:1]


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


def _run(
    plan: PlanDir, state: State, workspace: Workspace, command: str, remarks: list[str]
) -> CheckRecord:
    checkpoints = workdirs.checkpoints_in(plan, state, Path(workspace.workdir))
    check = Check(command, SETUP_SECONDS, cache=False)
    mark = worktrees.reach(workdirs.repository(plan, state), workspace) / _SETTING_UP
    loose = checkpoints.uncommitted(checkpoints.take())
    dirty = list(loose)
    if earlier := read_if_there(mark):
        # A run was cut short, and what it rewrote must not pass for somebody's work.
        dirty = json.loads(earlier)
        if left := [path for path, change in loose.items() if change.old and path not in dirty]:
            restore_files(checkpoints.root, left)
    replace_file(mark, json.dumps(dirty).encode())
    ran = Checker(plan, state, checkpoints, "setup", sets_up=True).run([check])
    rewritten = [path for path, change in ran.changes.items() if change.old and path not in dirty]
    # Otherwise these would enter the branch as part of the task.
    if rewritten:
        restore_files(checkpoints.root, rewritten)
        remarks.append(
            f"`{command}` rewrote tracked files, which were put back: {guards.listed(rewritten)}."
        )
    mark.unlink()
    return ran.records[0]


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
