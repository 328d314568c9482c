"""Choose the base commit, the branch and the folder of the plan's worktree."""

from task_shepherd.actions import ActionContext
from task_shepherd.engine import guards
from task_shepherd.engine.due import Facts
from task_shepherd.engine.events import sparse
from task_shepherd.engine.records import Workspace
from task_shepherd.runner.places import repository
from task_shepherd.system import base, git, worktrees
from task_shepherd.system.checkouts import Checkout
from task_shepherd.system.ignores import is_disposable


def perform(context: ActionContext) -> Facts:
    plan, state = context.plan, context.state
    checkout = repository(plan, state)
    start = base.pin(checkout.root, context.args["base"])
    root, branch = worktrees.unused_site(checkout, plan.name)
    workdir = root / plan.workdir(state.plan.workdir).relative_to(checkout.root)
    site = Workspace(str(root), str(workdir), branch, start.commit, start.ref)
    remarks = [start.warning, *_left_behind(checkout, start)]
    return {"site": sparse(site), "remarks": list(filter(None, remarks))}


def _left_behind(checkout: Checkout, start: base.Base) -> list[str]:
    """What the user sees in the checkout and may expect in the worktree."""
    remarks = []
    uncommitted = git.uncommitted(checkout.root).items()
    if edits := [path for path, tracked in uncommitted if tracked or _is_code(path)]:
        remarks.append(f"The worktree lacks the checkout's uncommitted {guards.listed(edits)}.")
    ahead = git.try_git(checkout.root, "rev-list", "--count", f"{start.commit}..HEAD")
    if ahead not in (None, "0"):
        remarks.append(f"The checkout has {ahead} commit(s) that the base lacks.")
    return remarks


def _is_code(path: str) -> bool:
    """Unlike a plan, an editor's settings or a cache."""
    return not (path.startswith((".", "shepherds/")) or is_disposable(path))
