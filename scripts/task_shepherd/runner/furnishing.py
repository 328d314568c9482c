"""Making a worktree ready for an agent: checked out, with its copies, and set up."""

from pathlib import Path

from task_shepherd.engine import guards, requests
from task_shepherd.engine.records import CheckRecord, Workspace
from task_shepherd.engine.state import State
from task_shepherd.errors import ShepherdError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.plan.model import Check, WorktreeSetup
from task_shepherd.runner import places
from task_shepherd.runner.checking import Checker
from task_shepherd.system import loose_files
from task_shepherd.system.git import worktrees
from task_shepherd.system.git.index import restore_files
from task_shepherd.system.git.merging import Worktree

SETUP_SECONDS = 1800


def opened(plan: PlanDir, state: State, workspace: Workspace) -> Worktree:
    """Ready for a merge or rebase, whatever became of the last one."""
    admin = worktrees.reach(places.repository(plan, state), workspace)
    worktree = Worktree(Path(workspace.root), admin, workspace.branch)
    worktree.recover()
    return worktree


def furnish(plan: PlanDir, state: State, workspace: Workspace) -> list[str]:
    """Safe to repeat. Returns remarks for the user."""
    checkout, setup = places.repository(plan, state), state.plan.worktree or WorktreeSetup()
    worktrees.add(checkout, workspace)
    admin = worktrees.reach(checkout, workspace)
    recipe = repr((setup.copy, setup.setup))
    if not (setup.copy or setup.setup) or loose_files.is_furnished(admin, recipe):
        return []
    remarks = _copy(plan, state, workspace, setup)
    for command in setup.setup:
        remarks += _set_up(plan, state, workspace, command)
    loose_files.note_furnishings(Path(workspace.root), admin, recipe)
    return remarks


def failure_of(plan: PlanDir, check: CheckRecord) -> str:
    return "\n".join(
        filter(
            None, [requests.describe_failure(check), check.output, f"Log: {plan.path / check.log}"]
        )
    )


def _copy(plan: PlanDir, state: State, workspace: Workspace, setup: WorktreeSetup) -> list[str]:
    if not setup.copy:
        return []
    from task_shepherd.system.copying import copy_untracked

    source = plan.workdir(state.plan.workdir)
    missing = copy_untracked(source, Path(workspace.workdir), setup.copy)
    return [f"`copy` matched no untracked file in {source}: {', '.join(missing)}."] * bool(missing)


def _set_up(plan: PlanDir, state: State, workspace: Workspace, command: str) -> list[str]:
    camera = places.camera_in(plan, state, Path(workspace.workdir))
    ran = Checker(plan, state, camera, "setup").run([Check(command, SETUP_SECONDS, cache=False)])
    committed = camera.committed(ran.before.head)
    rewritten = [
        path
        for path in guards.changes(ran.before.files, ran.after.files)
        if path in committed and committed[path] == ran.before.files.get(path)
    ]
    # Otherwise these would enter the branch as part of the task.
    if rewritten:
        restore_files(camera.root, rewritten)
    if not ran.passed:
        failure = failure_of(plan, ran.records[0]).replace("Check", "`setup`", 1)
        raise ShepherdError(f"{failure}\nMend that, or `worktree.setup` in the plan.")
    put_back = (
        f"`{command}` rewrote tracked files, which were put back: {guards.listed(rewritten)}."
    )
    return [put_back] * bool(rewritten)
