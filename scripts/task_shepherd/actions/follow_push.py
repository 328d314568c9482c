"""Push a round's fixes, on top of the head that they were made for and of no other."""

from pathlib import Path

from task_shepherd.actions import ActionContext
from task_shepherd.engine.due import Facts
from task_shepherd.engine.kinds.follow import Follow
from task_shepherd.pulls.acting import checkout_of, remote_action
from task_shepherd.pulls.sites import forge_of
from task_shepherd.system.git import remotes
from task_shepherd.system.git.errors import GitFailed
from task_shepherd.system.git.refs import is_ancestor


@remote_action(Follow)
def perform(context: ActionContext, follow: Follow) -> Facts:
    batch, standing, bench = follow.batch, follow.watch.standing, follow.bench
    assert batch and standing and bench
    checkout, pushed = checkout_of(context), {"did": [f"pushed {batch.commit[:12]}"]}
    there = remotes.fetch_branch(checkout, bench.remote, standing.branch)
    if there and is_ancestor(checkout, batch.commit, there):
        return pushed
    if not there or forge_of(follow.site).pull(standing.number).state != "open":
        return {"gone": True}
    if there != batch.head:
        return {"complaint": "Someone else has pushed since, so your commits were not pushed."}
    if not is_ancestor(checkout, batch.head, batch.commit):
        return {"complaint": "Commits that were already pushed were rewritten. That is refused."}
    folder = remotes.pushing_folder(
        checkout, Path(bench.workspace(context.state).root), bench.remote
    )
    try:
        remotes.push(folder, bench.remote, standing.branch, batch.commit, replacing=batch.head)
    except GitFailed as failure:
        if remotes.tip(checkout, bench.remote, standing.branch) == batch.head:
            raise
        return {"setback": str(failure)}
    return pushed
