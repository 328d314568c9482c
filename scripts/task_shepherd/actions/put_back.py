"""Undo what a reviewer changed in the plan's worktree, after saving it under a ref."""

from task_shepherd.actions import ActionContext
from task_shepherd.engine.due import Facts
from task_shepherd.runner import places
from task_shepherd.system.files import file_name
from task_shepherd.system.git import refs
from task_shepherd.system.git.index import commit_aside, reset_branch, restore_files


def perform(context: ActionContext) -> Facts:
    plan, state, run = context.plan, context.state, context.state.run(context.segment.id)
    attempt = next(each for each in run.attempts if each.ticket.id == context.args["ticket"])
    baseline = run.step(attempt.ticket.step.id).baseline
    camera = places.camera_in(plan, state, places.usable_workdir(plan, state))
    now = camera.take()
    ref = f"refs/task-shepherd/{file_name(plan.name)}/set-aside/{now.id}"
    # Whoever has worked in the tree since the refusal must not lose that work.
    as_refused = (now.head, now.content) == (attempt.commit, attempt.content)
    if baseline is None or state.worktree is None or not as_refused:
        return {}
    start = places.recall(state, camera, baseline.tree)
    saved = commit_aside(camera.root, list(attempt.changed), f"What {attempt.ticket.id} changed")
    refs.update_ref(camera.root, ref, saved)
    reset_branch(camera.root, state.worktree.branch, start.head)
    committed = camera.committed(start.head)
    for path in (path for path in attempt.changed if path not in start.files):
        (camera.root / path).unlink(missing_ok=True)
    restore_files(camera.root, [path for path in attempt.changed if path in committed])
    return {"saved": ref}
