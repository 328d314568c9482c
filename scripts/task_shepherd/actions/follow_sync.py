"""Bring the worktree to the pull request's head, and fetch what the agent will need."""

from pathlib import Path

from task_shepherd.actions import ActionContext
from task_shepherd.engine.due import Facts
from task_shepherd.engine.kinds.follow import Follow
from task_shepherd.engine.remote.feedback import Item
from task_shepherd.errors import NotNow
from task_shepherd.forges.model import Forge, ForgeError
from task_shepherd.pulls import logs
from task_shepherd.pulls.acting import checkout_of, remote_action
from task_shepherd.pulls.sites import forge_of
from task_shepherd.runner.furnishing import furnish
from task_shepherd.system.git import diffs, refs, remotes
from task_shepherd.system.git.index import move_checkout
from task_shepherd.system.git.refs import is_ancestor

_MOST_LOGS = 10


@remote_action(Follow)
def perform(context: ActionContext, follow: Follow) -> Facts:
    batch, standing, bench = follow.batch, follow.watch.standing, follow.bench
    assert batch and standing and bench
    checkout, forge = checkout_of(context), forge_of(follow.site)
    head = remotes.fetch_branch(checkout, bench.remote, standing.branch)
    if not head:
        if forge.pull(standing.number).state != "open":
            return {"gone": True}
        raise ForgeError(f"{bench.remote} has no branch {standing.branch}.")
    workspace = bench.workspace(context.state)
    if bench.own:
        furnish(context.plan, context.state, workspace)
    local = _catch_up(Path(workspace.root), follow, head)
    failures = [item for item in batch.items if item.job][:_MOST_LOGS]
    base = remotes.fetch_branch(checkout, follow.site.remote, standing.base) if batch.drifts else ""
    return {
        "head": head,
        "local": local,
        "base": base,
        "incoming": _incoming(checkout, local, [head, base]) if follow.is_guarded else [],
        "logs": {item.id: _log(forge, item) for item in failures},
    }


def _catch_up(root: Path, follow: Follow, head: str) -> str:
    """Our own fixes that are still to be pushed stay. No other commit may ride along with them."""
    assert follow.bench
    local = refs.head(root)
    if local == follow.bench.shared or is_ancestor(root, local, head):
        move_checkout(root, head)
        return head
    if local != follow.bench.fixed:
        raise NotNow(
            f"{root} is at {local[:12]}, which nobody approved for pushing. "
            "Push it yourself, or move it to another branch."
        )
    return local


def _incoming(checkout: Path, local: str, others: list[str]) -> list[str]:
    """The files that merging these commits would bring."""
    lists = (diffs.incoming(checkout, local, other) for other in others if other)
    return sorted({path for paths in lists for path in paths})


def _log(forge: Forge, item: Item) -> str:
    try:
        return logs.excerpt(forge.job_log(item.job))
    except ForgeError as error:
        if not error.refused:
            raise
        return f"The log is not available: {error}"
