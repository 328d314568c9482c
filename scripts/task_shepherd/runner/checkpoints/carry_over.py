"""Giving an item the work that its failed batch did for it, if that passes the item's checks."""

from task_shepherd.engine import chores, guards
from task_shepherd.engine.due import Step
from task_shepherd.plan.foreach import has_separate_scopes
from task_shepherd.runner import workdirs
from task_shepherd.runner.actions import ActionContext
from task_shepherd.runner.checkpoints import replacing
from task_shepherd.runner.checkpoints.model import Change, new_files, old_files
from task_shepherd.runner.checkpoints.store import Checkpoints
from task_shepherd.runner.proof.before import run_and_put_back


def carry_over(context: ActionContext, args: chores.StepChecks) -> chores.CarriedOver:
    """Only files that are as the batch found them are replaced, so no later edit is lost."""
    state, segment, workdir = context.state, context.segment, context.workdir(args["workspace"])
    checkpoints, step = workdirs.checkpoints_in(context.plan, state, workdir), Step(args["step"])
    checks = segment.checks or state.kind(segment.id).checks(step)
    share = _share(context, checkpoints, step)
    if not (checks and share) or replacing.unstored(checkpoints, share):
        return {}
    if context.resumed:
        there = checkpoints.digests(checkpoints.take(), share)
        checkpoints.put({path: old for path, (old, new) in share.items() if there[path] == new})
    start = checkpoints.take()
    untouched = checkpoints.digests(start, share) == old_files(share)
    if not untouched or replacing.obstructed(checkpoints, share):
        return {}
    context.store.record(*checkpoints.keep(start))
    passed = False
    try:
        checkpoints.put(new_files(share))
        checked = run_and_put_back(context, workdir, checks, f"before {step.id}", every=False)
        passed = all(each.passed for each in checked.records)
    finally:
        if not passed:
            checkpoints.put(old_files(share))
    return {"files": list(share), "start": start.id} if passed else {}


def _share(context: ActionContext, checkpoints: Checkpoints, step: Step) -> dict[str, Change]:
    """The batch's changes that the item may make. Without a scope of its own, just its file."""
    state, segment = context.state, context.segment
    attempts = state.progress[state.progress[segment.id].batch].attempts
    last = next((each for each in reversed(attempts) if each.outcome != "suspended"), None)
    if last is None:
        return {}
    scope, workdir = state.kind(segment.id).scope(step), checkpoints.from_root(checkpoints.workdir)
    separate = has_separate_scopes(state.segment(segment.item_of))
    named = checkpoints.from_root(checkpoints.workdir / segment.items[0])
    return {
        path: Change(last.before.get(path, ""), new)
        for path, new in last.changed.items()
        if separate or path == named
        if not guards.violations(last.before, {path: new}, scope, workdir)
    }
