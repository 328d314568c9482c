"""Getting ready: choosing the base, making the worktree, and running the checks on the base."""

from task_shepherd.engine.due import Facts
from task_shepherd.engine.events import StoredWorkspace, sparse
from task_shepherd.engine.records import Workspace
from task_shepherd.kinds.task.model.start import base_checks
from task_shepherd.runner.actions import ActionContext
from task_shepherd.runner.workdirs import repository
from task_shepherd.runner.worktrees.left_out import left_out
from task_shepherd.runner.worktrees.setup import failure_of, prepare_worktree
from task_shepherd.system.git import base, worktrees


def pin_base(context: ActionContext) -> Facts:
    """Choose the base commit, the branch and the folder of the plan's worktree."""
    plan, state = context.plan, context.state
    checkout = repository(plan, state)
    start = base.pin(checkout.root, context.args["base"])
    root, branch = worktrees.unused_site(checkout, plan.name)
    workdir = root / plan.workdir(state.plan.workdir).relative_to(checkout.root)
    site = Workspace(str(root), str(workdir), branch, start.commit, start.ref)
    remarks = [start.warning, *left_out(checkout.root, start)]
    return {"site": sparse(site, StoredWorkspace), "remarks": list(filter(None, remarks))}


def make_worktree(context: ActionContext) -> Facts:
    """Make the plan's worktree where `pin_base` chose."""
    return {
        "remarks": prepare_worktree(context.plan, context.state, Workspace(**context.args["site"]))
    }


def check_base(context: ActionContext) -> Facts:
    """Run a task's checks before any agent has touched it."""
    plan, state = context.plan, context.state
    checked = context.run_checks(base_checks(state), context.workdir())
    return {"failed": [failure_of(plan, each) for each in checked.records if not each.passed]}
