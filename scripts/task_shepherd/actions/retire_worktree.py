"""Remove a segment's worktree and branch once its work is merged, unless more is in it."""

from task_shepherd.actions import ActionContext
from task_shepherd.engine import guards
from task_shepherd.engine.due import Facts
from task_shepherd.engine.kinds.parallel import workspace_of
from task_shepherd.runner import stakes
from task_shepherd.runner.places import repository
from task_shepherd.system.git import refs, worktrees


def perform(context: ActionContext) -> Facts:
    state = context.state
    checkout = repository(context.plan, state)
    own = state.workspaces[workspace_of(context.segment.id)]
    left = list(stakes.files_at_stake(checkout, state, own))
    if left:
        return {"removed": False, "remarks": [f"Kept {own.root} for: {guards.listed(left)}."]}
    worktrees.remove(checkout, own)
    refs.delete_branch(checkout.root, own.branch, own.head or own.base)
    return {"removed": True}
