"""What would be lost with a worktree."""

from pathlib import Path

from task_shepherd.engine.records import Workspace
from task_shepherd.engine.state import State
from task_shepherd.system import loose_files
from task_shepherd.system.git import refs, worktrees
from task_shepherd.system.git.checkouts import Checkout

# Each thing as it is shown to the user, with what tells its present state from any other.
Stakes = dict[str, str]


def files_at_stake(checkout: Checkout, state: State, workspace: Workspace) -> Stakes:
    root = Path(workspace.root)
    if worktrees.is_gone(workspace):
        return {f"file {path.name}": "" for path in root.glob("*")}
    admin = worktrees.reach(checkout, workspace)
    files = loose_files.at_stake(root, admin, checkout.root, state.byproducts)
    in_submodules = _in_submodules(root) if (admin / "modules").exists() else {}
    return {f"{each.state} file {each.path}": each.signature for each in files} | in_submodules


def all_at_stake(checkout: Checkout, state: State, workspace: Workspace) -> Stakes:
    """Commits that the plan made stay on their branch, and alone are no reason to ask."""
    stakes = files_at_stake(checkout, state, workspace)
    if worktrees.is_gone(workspace):
        return stakes
    known = [] if stakes else [workspace.head or workspace.base]
    return stakes | unpushed(Path(workspace.root), "HEAD", workspace.base, *known)


def _in_submodules(root: Path) -> Stakes:
    """A worktree's submodules keep their commits with it, and not in the user's repository."""
    commits = refs.unpushed_in_submodules(root)
    return {f"unpushed commit in a submodule: {line}": "" for line in commits}


def unpushed(repository: Path, tip: str, *known: str) -> Stakes:
    return {f"unpushed commit {line}": "" for line in refs.unpushed(repository, tip, *known)}
