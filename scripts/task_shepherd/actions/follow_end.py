"""Delete the remote branch of a merge that we made, and remove the worktree if nothing is in it."""

from pathlib import Path

from task_shepherd.actions import ActionContext
from task_shepherd.engine.due import Facts
from task_shepherd.engine.kinds.follow import Follow
from task_shepherd.engine.remote.bench import Bench
from task_shepherd.engine.remote.feedback import Standing
from task_shepherd.pulls.acting import checkout_of, remote_action
from task_shepherd.pulls.sites import forge_of
from task_shepherd.runner import stakes
from task_shepherd.runner.places import repository
from task_shepherd.system.git import refs, remotes, worktrees
from task_shepherd.system.git.errors import GitFailed


@remote_action(Follow)
def perform(context: ActionContext, follow: Follow) -> Facts:
    standing, bench = follow.watch.standing, follow.bench
    ours = standing and standing.state == "merged" and follow.tried_to_merge
    did = [_delete_branch(context, follow, standing)] if standing and ours else []
    return {"did": did, **(_retire(context, bench) if bench and bench.own else {})}


def _delete_branch(context: ActionContext, follow: Follow, standing: Standing) -> str:
    forge, checkout = forge_of(follow.site), checkout_of(context)
    remote, branch = follow.site.remote, standing.branch
    if forge.pull(standing.number).from_fork or branch == forge.default_branch():
        return f"kept the branch {branch}, which is not ours to delete"
    # Deleting it would close them.
    if any(pull.base == branch for pull in forge.open_pulls()):
        return f"kept the branch {branch}, on which other pull requests are based"
    there = remotes.tip(checkout, remote, branch)
    if there not in ("", standing.head):
        return f"kept the branch {branch}, which has moved since the merge"
    try:
        if there:
            remotes.push(checkout, remote, branch, "", replacing=standing.head)
    except GitFailed as failure:
        return f"could not delete the branch {branch} ({failure.output})"
    return f"deleted the remote branch {branch}"


def _retire(context: ActionContext, bench: Bench) -> Facts:
    state = context.state
    checkout, own = repository(context.plan, state), bench.workspace(state)
    if not worktrees.is_gone(own):
        unpushed = refs.head(Path(own.root)) != bench.shared
        if unpushed or stakes.files_at_stake(checkout, state, own):
            return {"remarks": [f"Kept the worktree {own.root}, which holds unpushed work."]}
        worktrees.remove(checkout, own)
    refs.delete_branch(checkout.root, own.branch, bench.shared)
    return {"removed": True}
