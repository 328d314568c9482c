"""Setting up the worktrees of a plan that came from another machine. `pull` only checks out."""

from pathlib import Path

from task_shepherd.engine import arrival
from task_shepherd.engine.events import Files
from task_shepherd.engine.names import Nothing
from task_shepherd.runner import workdirs
from task_shepherd.runner.actions import ActionContext
from task_shepherd.runner.worktrees.setup import timed_setup
from task_shepherd.runner.worktrees.unsaved_work import made_by_setup
from task_shepherd.system.git.worktrees import is_gone


def set_up_here(context: ActionContext, _args: Nothing) -> arrival.SetUpHere:
    there = {key: each for key, each in context.state.workspaces.items() if not is_gone(each)}
    remarks = timed_setup(context.plan, context.state, list(there.values()))["remarks"]
    return {"remarks": remarks, "files": {key: _local_files(context, key) for key in there}}


def _local_files(context: ActionContext, key: str) -> Files:
    """What differs from the workspace's baselines by neither a commit nor an edit made here."""
    baselines = [each for each in arrival.baselines(context.state) if each.workspace == key]
    if not baselines:
        return {}
    workdir = Path(context.state.workspaces[key].workdir)
    checkpoints = workdirs.checkpoints_in(context.plan, context.state, workdir)
    now = checkpoints.take()
    differing: set[str] = set()
    loose = checkpoints.uncommitted(now)
    work = loose.keys() - made_by_setup(checkpoints.root, loose)
    for baseline in baselines:
        start = checkpoints.recall(baseline.tree)
        differing |= {*checkpoints.changes(start, now), *baseline.accepted}
        work |= checkpoints.changes(*map(checkpoints.of_commit, (start.head, now.head))).keys()
    # A committed change that a guard refused is still to be put back.
    committed = checkpoints.digests(checkpoints.of_commit(now.head), differing)
    found = checkpoints.digests(now, differing - work)
    return {path: digest for path, digest in found.items() if not committed[path]}
