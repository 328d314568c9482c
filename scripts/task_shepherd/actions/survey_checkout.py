"""Note what a worktree would lack, while the user can still do something about it."""

from task_shepherd.actions import ActionContext
from task_shepherd.engine.due import Facts
from task_shepherd.runner.places import repository
from task_shepherd.system.git import base
from task_shepherd.system.left_behind import left_behind


def perform(context: ActionContext) -> Facts:
    root, setup = repository(context.plan, context.state).root, context.state.plan.worktree
    start = base.last_known(root, setup.base if setup else "HEAD")
    return {"remarks": left_behind(root, start) if start else []}
