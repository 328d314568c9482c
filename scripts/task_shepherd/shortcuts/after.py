"""`new --after`: the plan to stack a new one on."""

from task_shepherd.engine.catalog import KINDS
from task_shepherd.errors import BadInput
from task_shepherd.kinds.task.model.start import wants_worktree
from task_shepherd.plan.find import find_plan, plans_in, project_root
from task_shepherd.plan.model import Plan
from task_shepherd.runner.store import Store
from task_shepherd.system.git.checkouts import checkout_around


def lower_plan(reference: str) -> tuple[str, str]:
    """Its name, and the base that it starts from."""
    plan, checkout = find_plan(reference, reading=True), checkout_around(project_root())
    if checkout is None or plan not in plans_in(checkout):
        raise BadInput(f"--after needs a plan of this git checkout, and {plan.path} is none.")
    state = Store(plan).read()
    if not wants_worktree(state):
        raise BadInput(
            f"{plan.name} works in place, so it has no branch to stack a task on. "
            "Give it `worktree: {}` before it begins, or commit its work and use --base HEAD."
        )
    return plan.name, state.plan.worktree.base if state.plan.worktree else ""


def how_it_follows(plan: Plan) -> list[str]:
    if not (plan.worktree and (name := plan.worktree.after)):
        return []
    begins = f"It begins once {name} has made its change"
    if any(KINDS[each.kind].verifies for each in plan.segments.values()):
        return [f"{begins}, and is rebased when that is revised or merged."]
    return [f"{begins}. With no `verify` segment, it is not rebased when that changes."]
