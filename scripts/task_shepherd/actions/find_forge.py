"""Find the remote and its forge. Asks no server."""

from task_shepherd.actions import ActionContext
from task_shepherd.engine.due import Facts
from task_shepherd.pulls.sites import locate


def perform(context: ActionContext) -> Facts:
    workdir = context.plan.workdir(context.state.plan.workdir)
    return locate(workdir, context.args["remote"], context.args["forge"])._asdict()
