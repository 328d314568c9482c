"""Following a pull request: polling it, retrying its jobs, merging it and winding up."""

import json
from collections.abc import Callable, Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path

from task_shepherd.config.settings import read_config
from task_shepherd.engine.due import Facts
from task_shepherd.engine.events import sparse
from task_shepherd.forges.model import Author, Forge, ForgeError
from task_shepherd.kinds.pulls import merge_authority
from task_shepherd.kinds.pulls.actions.remote import checkout_of, remote_action
from task_shepherd.kinds.pulls.model import feedback
from task_shepherd.kinds.pulls.model.feedback import Standing, failure, news, standing_of
from task_shepherd.kinds.pulls.model.follow import Follow
from task_shepherd.kinds.pulls.model.follow_worktree import FollowWorktree
from task_shepherd.kinds.pulls.sites import forge_of
from task_shepherd.runner.actions import ActionContext
from task_shepherd.runner.store import Store
from task_shepherd.runner.workdirs import repository
from task_shepherd.runner.worktrees import unsaved_work
from task_shepherd.system.git import refs, remotes, worktrees
from task_shepherd.system.git.errors import GitFailed


@remote_action(Follow)
def poll(context: ActionContext, follow: Follow) -> Facts:
    """Read a pull request. Where all is as it was, nothing is returned and nothing is journalled."""
    checkout, forge = repository(context.plan, context.state), forge_of(follow.site)
    config, handled = read_config(checkout.root), follow.triage.handled
    progress = forge.progress(follow.number)
    is_open = progress.pull.state == "open"
    items = feedback.news(progress, handled, trust(forge, config.bots)) if is_open else []
    found = {
        "standing": feedback.standing_of(progress)._asdict(),
        "items": [sparse(item, type(item)) for item in items],
        "passed": sorted({check.name for check in progress.checks if check.state == "passed"}),
        "busy": sorted({check.run for check in progress.checks if check.state == "pending"}),
        "pace": [config.poll_fixing, config.poll_pending, config.poll_idle],
        "standing_authority": merge_authority.holds(checkout),
    }
    digest = sha256(json.dumps(found).encode()).hexdigest()[:16]
    settled = feedback.settled(progress, handled)
    unchanged = digest == follow.watch.digest and not settled
    return {} if unchanged else {**found, "digest": digest, "settled": settled}


@remote_action(Follow)
def retry(context: ActionContext, follow: Follow) -> Facts:
    """Run the jobs again that are suspected of being flaky. A job that was retried has a new id."""
    forge = forge_of(follow.site)
    wanted = {item.id: item for item in follow.triage.to_retry if item.run not in follow.watch.busy}
    failed = (check for check in forge.progress(follow.number).checks if check.state == "failed")
    forge.retry([check for check in failed if failure(check).id in wanted])
    return {"did": [f"retried {item.place}" for item in wanted.values()]}


@remote_action(Follow)
def merge(context: ActionContext, follow: Follow) -> Facts:
    """Merge, if every condition still holds on a fresh reading, and read the state back."""
    forge, head = forge_of(follow.site), context.args["head"]
    progress = forge.progress(follow.number)
    standing = standing_of(progress)
    unhandled = news(progress, follow.triage.handled, lambda _author: True)
    if (
        standing.head != head
        or standing.obstacles
        or unhandled
        or not _still_allowed(context, head)
    ):
        queued = standing.mergeability == "queued"
        return {"standing": standing._asdict(), "sent": head if queued else ""}
    try:
        forge.merge(progress.pull, follow.merge_method)
    except ForgeError as error:
        if error.refused and forge.pull(follow.number).head != head:
            return {"standing": standing._asdict()}
        raise
    after = standing_of(forge.progress(follow.number))
    did = "merged" if after.state == "merged" else "queued the merge of"
    return {"standing": after._asdict(), "sent": head, "did": [f"{did} {head[:12]}"]}


def _still_allowed(context: ActionContext, head: str) -> bool:
    """Reading the forge took time, in which the user may have stopped or revoked."""
    follow = Store(context.plan).read().kind(context.segment.id)
    standing = merge_authority.holds(repository(context.plan, context.state))
    return isinstance(follow, Follow) and not follow.stopped and follow.may_merge(head, standing)


@remote_action(Follow)
def end(context: ActionContext, follow: Follow) -> Facts:
    """Delete the remote branch of a merge that we made, and remove the worktree if nothing is in it."""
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


def _retire(context: ActionContext, bench: FollowWorktree) -> Facts:
    state = context.state
    checkout, own = repository(context.plan, state), bench.workspace(state)
    if not worktrees.is_gone(own):
        unpushed = refs.head(Path(own.root)) != bench.shared
        if unpushed or unsaved_work.unsaved_files(checkout, state, own):
            return {"remarks": [f"Kept the worktree {own.root}, which holds unpushed work."]}
        worktrees.remove(checkout, own)
    refs.delete_branch(checkout.root, own.branch, bench.shared)
    return {"removed": True}


def trust(forge: Forge, bots: Sequence[str]) -> Callable[[Author], bool]:
    """`name` in `bots` covers the app `name[bot]` too; `name[bot]` covers no person."""
    named = {name.lower().removeprefix("@") for name in bots}

    @cache
    def trusted(author: Author) -> bool:
        login = author.login.lower()
        return bool({login, login.removesuffix("[bot]")} & named) or forge.is_member(author)

    return trusted
