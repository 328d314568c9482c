"""Running a step's checks on the tree that it starts from."""

from task_shepherd.engine import chores
from task_shepherd.engine.due import Step
from task_shepherd.engine.events import StoredCheck, sparse
from task_shepherd.runner import workdirs
from task_shepherd.runner.actions import ActionContext
from task_shepherd.runner.checks import Checker


def check_start(context: ActionContext, args: chores.StepChecks) -> chores.StartResults:
    """Run each check, and put back whatever they leave."""
    plan, state, segment = context.plan, context.state, context.segment.id
    checkpoints = workdirs.checkpoints_in(plan, state, context.workdir(args["workspace"]))
    records = []
    for check in chores.checks_at_start(state, segment, Step(args["step"])):
        checked = Checker(plan, state, checkpoints, f"before {args['step']}").run([check])
        checkpoints.put_back(checked.before, checked.after)
        records += [each._replace(tree=checked.before.content) for each in checked.records]
    return {"checks": [sparse(each, StoredCheck) for each in records]}
