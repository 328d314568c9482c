"""Make the plan's worktree where `pin_base` chose."""

from task_shepherd.actions import ActionContext
from task_shepherd.engine.due import Facts
from task_shepherd.engine.records import Workspace
from task_shepherd.runner.furnishing import furnish


def perform(context: ActionContext) -> Facts:
    return {"remarks": furnish(context.plan, context.state, Workspace(**context.args["site"]))}
