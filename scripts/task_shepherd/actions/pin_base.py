"""Choose the base commit, the branch and the folder of the plan's worktree."""

from task_shepherd.actions import ActionContext
from task_shepherd.engine.due import Facts
from task_shepherd.engine.events import sparse
from task_shepherd.engine.records import Workspace
from task_shepherd.runner.places import repository
from task_shepherd.system.git import base, worktrees
from task_shepherd.system.left_behind import left_behind


def perform(context: ActionContext) -> Facts:
    plan, state = context.plan, context.state
    checkout = repository(plan, state)
    start = base.pin(checkout.root, context.args["base"])
    root, branch = worktrees.unused_site(checkout, plan.name)
    workdir = root / plan.workdir(state.plan.workdir).relative_to(checkout.root)
    site = Workspace(str(root), str(workdir), branch, start.commit, start.ref)
    remarks = [start.warning, *left_behind(checkout.root, start)]
    return {"site": sparse(site), "remarks": list(filter(None, remarks))}
