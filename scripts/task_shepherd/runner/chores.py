"""Performing the actions that belong to no kind. `engine/chores.py` says when each is due."""

from task_shepherd.engine import arrival, chores
from task_shepherd.engine.due import Step
from task_shepherd.engine.names import Nothing
from task_shepherd.errors import ShepherdError
from task_shepherd.runner import workdirs
from task_shepherd.runner.actions import ActionContext, performs
from task_shepherd.runner.checkpoints.carry_over import carry_over
from task_shepherd.runner.checkpoints.leftovers import set_aside
from task_shepherd.runner.checks import Checker
from task_shepherd.runner.proof import blame
from task_shepherd.runner.proof.before import check_start, explained
from task_shepherd.runner.worktrees.arrival import set_up_here
from task_shepherd.runner.worktrees.setup import timed_setup
from task_shepherd.system.git.worktrees import is_gone


def recheck(context: ActionContext, _args: Nothing) -> chores.Rechecked:
    """Run a stale segment's checks again. A review or verification of other work never passes."""
    segment, state = context.segment, context.state
    traits, attempts = state.traits(segment.id), state.progress[segment.id].attempts
    if traits.reviews or traits.verifies:
        checkpoints = workdirs.checkpoints_in(context.plan, state, context.workdir())
        same = attempts and checkpoints.is_content(checkpoints.take(), attempts[-1].content)
        return {"passed": bool(same)}
    if not traits.authors:
        return {"passed": not traits.delivers}
    step = Step(segment.id, writes=not segment.read_only)
    checks = [each for each in state.kind(segment.id).checks(step) if not each.this_step_only]
    return {"passed": context.run_checks(checks, context.workdir()).passed}


def check_final(context: ActionContext, _args: Nothing) -> chores.FinalResults:
    """Run every finished segment's checks on the tree that the plan ends with."""
    plan, state = context.plan, context.state
    checkpoints = workdirs.checkpoints_in(plan, state, context.workdir())
    start = checkpoints.take()
    broken: dict[str, chores.Broken] = {}
    at_fault = []
    asked = state.progress[context.segment.id].failed_action == chores.CHECK_FINAL.name
    for check, owner in chores.lasting_checks(state).items():
        checked = Checker(plan, state, checkpoints, "final").run([check])
        context.store.record(*checked.event(context.segment.id))
        if checked.passed:
            continue
        failed, passed = checked.records[-1], blame.last_pass(state.progress[owner], check)
        why = explained(plan, failed, checkpoints.workdir)
        if not asked and (sign := blame.fault_of_check(checkpoints, start, check, failed, passed)):
            at_fault.append(f"A check of {owner} seems broken itself. It {sign}.\n{why}")
        past = "passed at its step" if passed else "was added after its step"
        text = f"A check of {owner} {past}, and fails on the final tree.\n{why}"
        broken.setdefault(owner, {"segment": owner, "text": text})
    if state.worktree:
        checkpoints.put_back(start, checkpoints.take())
    if at_fault:
        way_on = (
            "No attempt was spent. Mend the check in the plan, or what it needs, and resume. "
            "If it still fails then, an agent is given the segment to mend."
        )
        raise ShepherdError("\n".join([*at_fault, way_on]))
    return {"broken": list(broken.values())}


def set_up_again(context: ActionContext, _args: chores.Recipe) -> chores.SetUp:
    """Carry out an edited `copy` and `setup` in every worktree that the plan still has."""
    there = [each for each in context.state.workspaces.values() if not is_gone(each)]
    return timed_setup(context.plan, context.state, there)


def bring_back(context: ActionContext, _args: Nothing) -> chores.SetUp:
    """Make the plan's worktree again, if `cleanup` has removed it."""
    worktree = context.state.worktree
    if not (worktree and is_gone(worktree)):
        return {"remarks": []}
    return timed_setup(context.plan, context.state, [worktree])


ACTIONS = dict(
    [
        performs(chores.BRING_BACK, bring_back),
        performs(chores.RECHECK, recheck),
        performs(chores.CHECK_START, check_start),
        performs(chores.SET_UP_AGAIN, set_up_again),
        performs(arrival.SET_UP_HERE, set_up_here),
        performs(chores.SET_ASIDE, set_aside),
        performs(chores.CARRY_OVER, carry_over),
        performs(chores.CHECK_FINAL, check_final),
    ]
)
