"""Run a task's checks before any agent has touched it."""

from task_shepherd.actions import ActionContext
from task_shepherd.engine.due import Facts
from task_shepherd.engine.kinds.opening import base_checks
from task_shepherd.runner.furnishing import failure_of


def perform(context: ActionContext) -> Facts:
    plan, state = context.plan, context.state
    checked = context.run_checks(base_checks(state), context.workdir())
    return {"failed": [failure_of(plan, each) for each in checked.records if not each.passed]}
