"""What a skipped or failed segment left: set aside in a worktree, and named in place."""

from task_shepherd.engine import chores, guards
from task_shepherd.runner import workdirs
from task_shepherd.runner.actions import ActionContext


def set_aside(context: ActionContext, args: chores.Leftovers) -> chores.SetAside:
    workdir = workdirs.workdir_of(context.plan, context.state)
    if not workdir.is_dir():
        return {}
    checkpoints = workdirs.checkpoints_in(context.plan, context.state, workdir)
    left = checkpoints.changes(checkpoints.recall(args["start"]), checkpoints.take())
    return (
        {"text": f"Its unfinished changes are still there: {guards.listed(list(left))}."}
        if left
        else {}
    )
