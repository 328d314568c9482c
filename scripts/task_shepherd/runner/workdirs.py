"""Where a workspace is on disk, and how its trees get into and out of the journal."""

from pathlib import Path
from typing import TYPE_CHECKING

from task_shepherd.engine.due import PLAN_WORKSPACE
from task_shepherd.engine.events import Event, TreeSeen
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput, ShepherdError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.system.git.checkouts import Checkout, checkout_around
from task_shepherd.system.git.errors import GitFailed

if TYPE_CHECKING:
    from task_shepherd.runner.snapshots.snapshotter import Snapshotter, Tree


def workdir_of(plan: PlanDir, state: State, workspace: str = PLAN_WORKSPACE) -> Path:
    made = state.workspaces.get(workspace)
    return Path(made.workdir) if made else plan.workdir(state.plan.workdir)


def usable_workdir(plan: PlanDir, state: State, workspace: str = PLAN_WORKSPACE) -> Path:
    if made := state.workspaces.get(workspace):
        from task_shepherd.system.git.worktrees import reach

        reach(repository(plan, state), made)
    workdir = workdir_of(plan, state, workspace)
    if not workdir.is_dir():
        raise ShepherdError(
            f"{workdir}: the workdir is gone. Put it back, then repeat the command."
        )
    return workdir


def repository(plan: PlanDir, state: State) -> Checkout:
    """The user's checkout, from which the plan's worktrees are made."""
    workdir = plan.workdir(state.plan.workdir)
    if checkout := checkout_around(workdir) if state.plan.workdir else plan.checkout:
        return checkout
    raise BadInput(
        f"The plan works in a git worktree, and {workdir} is in no git repository. "
        "Run `git init` there and make a first commit."
    )


def environment_in(plan: PlanDir, workdir: Path) -> dict[str, str]:
    """For a check or an agent. In a worktree, nothing in it leads into the user's checkout."""
    from task_shepherd.system.environment import agent_environment

    here, home = checkout_around(workdir), plan.checkout
    elsewhere = here and home and here.common_dir == home.common_dir and here != home
    return agent_environment(plan.path, workdir, home.root if home and elsewhere else None)


def snapshotter_in(plan: PlanDir, state: State, workdir: Path) -> "Snapshotter":
    from task_shepherd.engine.guards import named_literally
    from task_shepherd.runner.snapshots.snapshotter import Snapshotter

    return Snapshotter(plan, workdir, named_literally(state.plan))


def recall(state: State, snapshotter: "Snapshotter", tree_id: str) -> "Tree":
    from task_shepherd.runner.snapshots.snapshotter import Tree

    chain = [state.trees[tree_id]]
    while chain[-1].parent:
        chain.append(state.trees[chain[-1].parent])
    try:
        files = snapshotter.committed(chain[-1].head)
    except GitFailed as failure:
        raise ShepherdError(
            f"{snapshotter.root}: git cannot read commit {chain[-1].head}, from which the guards "
            f"count changes ({failure.output}). Fetch it back, or the user can run "
            "`shepherd reset`."
        ) from None
    for record in reversed(chain):
        files.update(record.files)
    rules = next(record.rules for record in chain if record.rules is not None)
    return Tree(chain[0].head, {path: digest for path, digest in files.items() if digest}, rules)


def tree_seen(state: State, snapshotter: "Snapshotter", tree: "Tree") -> list[Event]:
    """The event that keeps a tree, as its difference from the last one or from its commit."""
    from task_shepherd.engine.guards import changes

    if tree.id in state.trees:
        return []
    seen: TreeSeen = {"type": "tree_seen", "id": tree.id, "head": tree.head, "rules": tree.rules}
    parent = next(reversed(state.trees), "")
    if parent and state.trees[parent].head == tree.head:
        before = recall(state, snapshotter, parent)
        if before.rules == tree.rules:
            del seen["rules"]
        return [{**seen, "parent": parent, "files": changes(before.files, tree.files)}]
    return [{**seen, "files": changes(snapshotter.committed(tree.head), tree.files)}]
