"""Undo what a reviewer changed in the plan's worktree, after saving it under a ref."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from task_shepherd.actions import ActionContext
from task_shepherd.engine.due import Facts
from task_shepherd.runner import places
from task_shepherd.system import git
from task_shepherd.system.files import file_name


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
    _save(camera.root, ref, list(attempt.changed), attempt.ticket.id)
    git.git(camera.root, "symbolic-ref", "HEAD", f"refs/heads/{state.worktree.branch}")
    git.git(camera.root, "reset", "--quiet", "--mixed", start.head)
    committed = camera.committed(start.head)
    for path in (path for path in attempt.changed if path not in start.files):
        (camera.root / path).unlink(missing_ok=True)
    tracked = _names([path for path in attempt.changed if path in committed])
    git.git(camera.root, "checkout-index", "--force", "-z", "--stdin", stdin=tracked)
    return {"saved": ref}


def _save(root: Path, ref: str, paths: Sequence[str], ticket: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        env = {"GIT_INDEX_FILE": f"{scratch}/index", **git.identity(root)}
        git.git(root, "read-tree", "HEAD", env=env)
        update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        git.git(root, *update, stdin=_names(paths), env=env)
        tree = git.git(root, "write-tree", env=env)
        message = f"What {ticket} changed"
        commit = git.git(
            root, "commit-tree", "--no-gpg-sign", "-pHEAD", "-m", message, tree, env=env
        )
    git.git(root, "update-ref", ref, commit)


def _names(paths: Sequence[str]) -> str:
    return "".join(f"{path}\0" for path in paths)
