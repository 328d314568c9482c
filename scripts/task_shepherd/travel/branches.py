"""Giving a pulled plan its branches and worktrees here, without losing what this clone holds."""

from pathlib import Path
from typing import NamedTuple

from task_shepherd.engine import guards
from task_shepherd.engine.records import Workspace
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput, NotNow
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner import workdirs
from task_shepherd.runner.checkpoints.model import Checkpoint, old_files
from task_shepherd.runner.checkpoints.replacing import obstructed
from task_shepherd.runner.checkpoints.store import Checkpoints
from task_shepherd.runner.worktrees.unsaved_work import made_by_setup
from task_shepherd.system.files import file_name, unused
from task_shepherd.system.git import exchange, refs, remotes, worktrees
from task_shepherd.system.git.index import commit_aside
from task_shepherd.text import one_line
from task_shepherd.travel.claims import WentOn
from task_shepherd.travel.remote import Pushed, Remote


class Placement(NamedTuple):
    # With this machine's paths, and with the commit that was sent as its head.
    workspace: Workspace
    wanted: bool
    # The commit that the local branch has now, and whether the remote lacks that.
    local: str
    unsent: bool


def placements(
    plan: PlanDir, remote: Remote, pushed: Pushed, state: State, own: State | None, force: bool
) -> dict[str, Placement]:
    """Where each workspace is to be. It changes nothing, and refuses what cannot be done."""
    root, sent = remote.root, pushed.manifest["branches"]
    folder = worktrees.unused_site(remote.checkout, plan.name)[0].parent
    in_use, workdir = exchange.checked_out(root), plan.workdir(state.plan.workdir)
    if sent.keys() != state.workspaces.keys() or not workdir.is_relative_to(root):
        raise BadInput(f"{pushed.ref}: its branches or its workdir do not fit its journal.")
    earlier = {each.branch: Path(each.root) for each in own.workspaces.values()} if own else {}
    found = {}
    for key, theirs in state.workspaces.items():
        branch, commit = theirs.branch, sent[key]["commit"]
        _check(remote, pushed, state, theirs, commit, is_own=branch in earlier)
        place = in_use.get(branch) or earlier.get(branch)
        if place and place != earlier.get(branch) and place.parent != folder:
            raise NotNow(
                f"The plan's branch {branch} is checked out in {place}. Switch to another "
                "branch there, then repeat the command."
            )
        local = refs.branch_tip(root, branch)
        # What `force` replaces is kept under a name, even if it was pushed once.
        unsent = bool(local) and not refs.is_ancestor(
            root, local, commit if force else pushed.commit
        )
        if unsent and not force:
            raise WentOn(
                f"The branch {branch} has commits here that were never pushed with the plan. "
                "Nothing was changed or lost. With `--force` they are set aside, and it says "
                "where."
            )
        place = place or unused(folder / _folder_name(branch))
        inside = str(place / workdir.relative_to(root))
        here = theirs._replace(root=str(place), workdir=inside, head=commit)
        found[key] = Placement(here, sent[key]["worktree"], local, unsent)
    return found


def _folder_name(branch: str) -> str:
    return file_name(branch.removeprefix("shepherd/"))


def _check(
    remote: Remote, pushed: Pushed, state: State, theirs: Workspace, commit: str, *, is_own: bool
) -> None:
    root, branch = remote.root, theirs.branch
    chosen = state.plan.worktree.branch if state.plan.worktree else ""
    named = branch.startswith(("shepherd/", "shepherd-", *filter(None, [chosen])))
    default = remotes.default_of(root, remote.name, ask=False).removeprefix(f"{remote.name}/")
    if not exchange.is_branch_name(root, branch) or branch == default or not (named or is_own):
        raise BadInput(f"{pushed.ref}: {one_line(branch)} cannot be the branch of this plan.")
    for each in dict.fromkeys([commit, theirs.head or theirs.base]):
        if not (each.isalnum() and refs.is_ancestor(root, each, pushed.commit)):
            raise BadInput(
                f"{pushed.ref}: its journal names the commit {one_line(each)[:12]}, which did "
                "not come with it. Nothing was changed. Push it again from a clone that has it."
            )


def put_in_place(plan: PlanDir, remote: Remote, state: State, placed: Placement) -> list[str]:
    """Move the branch and check it out. It runs no hook and no `setup`. Returns remarks."""
    workspace, remarks = placed.workspace, []
    root, branch, commit = Path(workspace.root), workspace.branch, workspace.head
    keeper = workdirs.checkpoints_in(plan, state, remote.root, rules=False)
    if placed.unsent:
        remarks.append(f"Kept this clone's {branch} as {keeper.keep_tree(placed.local, 'pulled')}.")
    if not worktrees.is_gone(workspace):
        worktrees.add(remote.checkout, workspace)
        if placed.local != commit or refs.current_branch(root) != branch or refs.is_merging(root):
            remarks += _set_aside_edits(plan, state, root, commit)
            exchange.force_checkout(root, branch, commit)
        if not placed.wanted:
            remarks.append(f"The plan is over. `git worktree remove` removes {root}.")
        return remarks
    if placed.local != commit:
        refs.update_ref(remote.root, refs.HEADS + branch, commit)
    if placed.wanted:
        worktrees.add(remote.checkout, workspace)
    return remarks


def _set_aside_edits(plan: PlanDir, state: State, root: Path, commit: str) -> list[str]:
    checkpoints = workdirs.checkpoints_in(plan, state, root, rules=False)
    now = checkpoints.take()
    _refuse_to_overwrite(checkpoints, now, commit)
    loose = checkpoints.uncommitted(now)
    # Files too large to store are left where they are.
    staying = {*made_by_setup(root, loose), *now.files}
    edits = {path: change for path, change in loose.items() if path not in staying}
    if not edits and refs.current_branch(root):
        return []
    saved = commit_aside(root, list(edits), f"What was uncommitted when {plan.name} was pulled")
    ref = checkpoints.keep_tree(saved, "pulled")
    if refs.commit_named(root, ref) != saved:
        raise NotNow(f"The uncommitted work in {root} could not be saved, so it was left as it is.")
    checkpoints.put(old_files(edits))
    return [f"Set aside what was uncommitted in {root}. `git show {ref}` shows it."]


def _refuse_to_overwrite(checkpoints: Checkpoints, now: Checkpoint, commit: str) -> None:
    """No checkpoint holds an ignored or very large file, and git would replace it in silence."""
    coming, root = checkpoints.changes(now, checkpoints.of_commit(commit)), checkpoints.root
    large = (path for path in now.large_files if path in coming and coming[path].new)
    lost = {*obstructed(checkpoints, coming), *large}
    if lost := lost - made_by_setup(root, lost):
        raise NotNow(
            f"The plan's commits would overwrite {guards.listed(sorted(lost))} in {root}. What is "
            "there is ignored or very large, so it cannot be set aside. Move it, then repeat the "
            "command."
        )
