"""Following a pull request: polling it, retrying its jobs, merging it and winding up."""

import json
from collections.abc import Callable, Sequence
from hashlib import sha256
from pathlib import Path

from task_shepherd.config.settings import Config, read_config
from task_shepherd.engine.events import sparse
from task_shepherd.engine.names import Nothing
from task_shepherd.forges.model import Author, Comment, Forge, ForgeError, PullProgress
from task_shepherd.kinds.pulls import authority
from task_shepherd.kinds.pulls.actions.remote import checkout_of
from task_shepherd.kinds.pulls.model import feedback
from task_shepherd.kinds.pulls.model.batch import FollowWorktree
from task_shepherd.kinds.pulls.model.feedback import (
    PullItem,
    PullSummary,
    StoredItem,
    failure,
    obstacles,
    summary_of,
)
from task_shepherd.kinds.pulls.model.follow import Follow
from task_shepherd.kinds.pulls.model.follow_names import AtHead, Effects, Polled
from task_shepherd.kinds.pulls.sites import forge_of, read_progress
from task_shepherd.runner.actions import ActionContext
from task_shepherd.runner.store import Store
from task_shepherd.runner.workdirs import repository
from task_shepherd.runner.worktrees import unsaved_work
from task_shepherd.system.git import refs, remotes, worktrees
from task_shepherd.system.git.errors import GitFailed


def poll(context: ActionContext, follow: Follow, _args: Nothing) -> Polled:
    """Read a pull request. The result is empty where all is as it was."""
    checkout, forge = repository(context.plan, context.state), forge_of(follow.link.site)
    config, handled = read_config(checkout.root), follow.triage.handled
    progress = read_progress(forge, config, follow.number)
    items = _unhandled(forge, config, follow, progress) if progress.pull.state == "open" else []
    found: Polled = {
        "standing": summary_of(progress, follow.triage.declined_checks),
        "items": [sparse(item, StoredItem) for item in items],
        "passed": sorted({check.name for check in progress.checks if check.state == "passed"}),
        "busy": sorted({check.run for check in progress.checks if check.state == "pending"}),
        "pace": [config.poll_fixing, config.poll_pending, config.poll_idle],
        "standing_authority": authority.holds(checkout, "merge"),
    }
    digest = sha256(json.dumps(found).encode()).hexdigest()[:16]
    settled = feedback.settled(progress, handled)
    unchanged = digest == follow.watch.digest and not settled
    return {} if unchanged else {**found, "digest": digest, "settled": settled}


def _unhandled(
    forge: Forge, config: Config, follow: Follow, progress: PullProgress
) -> list[PullItem]:
    triage, trusted = follow.triage, trust(forge, config.bots)
    found = feedback.news(
        _with_bots(progress, config.bots), triage.handled, trusted, triage.declined_checks
    )
    return triage.unheard(found)


def _with_bots(progress: PullProgress, bots: Sequence[str]) -> PullProgress:
    """A listed login is a bot, also where the forge takes it for a person."""

    def marked(comment: Comment) -> Comment:
        bot = comment.author.bot or _listed(comment.author, bots)
        return comment._replace(author=comment.author._replace(bot=bot))

    talk = [e._replace(comments=list(map(marked, e.comments))) for e in progress.conversations]
    return progress._replace(conversations=talk)


def retry(context: ActionContext, follow: Follow, _args: Nothing) -> Effects:
    """Run the jobs again that are suspected of being flaky. A job that was retried has a new id."""
    forge = forge_of(follow.link.site)
    wanted = {item.id: item for item in follow.triage.to_retry if item.run not in follow.watch.busy}
    failed = (check for check in forge.progress(follow.number).checks if check.state == "failed")
    try:
        forge.retry([check for check in failed if failure(check).id in wanted])
    except ForgeError as error:
        if not error.withheld:
            raise
        # As from a fork. The jobs then go to the user, and the rest is still followed.
        return {"did": [f"was not allowed to retry the jobs ({error})"], "refused": True}
    return {"did": [f"retried {item.place}" for item in wanted.values()]}


def merge(context: ActionContext, follow: Follow, args: AtHead) -> Effects:
    """Merge, if every condition still holds on a fresh reading, and read the state back."""
    forge, head = forge_of(follow.link.site), args["head"]
    config, declined = read_config(checkout_of(context)), follow.triage.declined_checks
    progress = read_progress(forge, config, follow.number)
    pull = summary_of(progress, declined)
    unhandled = _unhandled(forge, config, follow, progress)
    if pull["head"] != head or obstacles(pull) or unhandled or not _still_allowed(context, pull):
        queued = pull["mergeability"] == "queued"
        return {"standing": pull, "sent": head if queued else ""}
    try:
        forge.merge(progress.pull, follow.merge_method(pull))
    except ForgeError as error:
        if not error.withheld:
            raise
        # A refusal that the next poll explains is no reason to stop.
        now = summary_of(read_progress(forge, config, follow.number), declined)
        if now["head"] == head and not obstacles(now):
            raise
        return {"standing": now}
    after = summary_of(forge.progress(follow.number), declined)
    did = "merged" if after["state"] == "merged" else "queued the merge of"
    return {"standing": after, "sent": head, "did": [f"{did} {head[:12]}"]}


def _still_allowed(context: ActionContext, pull: PullSummary) -> bool:
    """Whether the merge is still allowed. The user may have stopped or revoked it meanwhile."""
    follow = Store(context.plan).read().kind(context.segment.id)
    standing = authority.holds(repository(context.plan, context.state), "merge")
    return isinstance(follow, Follow) and not follow.stopped and follow.may_merge(pull, standing)


def wind_up(context: ActionContext, follow: Follow, _args: Nothing) -> Effects:
    """Delete the remote branch of a merge that we made, and remove a worktree with no work."""
    pull, worktree = follow.watch.pull, follow.worktree
    ours = pull and pull["state"] == "merged" and follow.tried_to_merge
    did = [_delete_branch(context, follow, pull)] if pull and ours else []
    removal: Effects = _remove_worktree(context, worktree) if worktree and worktree.own else {}
    return {"did": did, **removal}


def _delete_branch(context: ActionContext, follow: Follow, pull: PullSummary) -> str:
    forge, checkout = forge_of(follow.link.site), checkout_of(context)
    remote, branch = follow.link.site.remote, pull["branch"]
    if forge.pull(pull["number"]).from_fork or branch == forge.default_branch():
        return f"kept the branch {branch}, which is not ours to delete"
    # Deleting it would close them.
    if any(each.base == branch for each in forge.open_pulls()):
        return f"kept the branch {branch}, on which other pull requests are based"
    there = remotes.tip(checkout, remote, branch)
    if there not in ("", pull["head"]):
        return f"kept the branch {branch}, which has moved since the merge"
    try:
        if there:
            remotes.push(checkout, remote, branch, "", replacing=pull["head"])
    except GitFailed as failure:
        return f"could not delete the branch {branch} ({failure.output})"
    return f"deleted the remote branch {branch}"


def _remove_worktree(context: ActionContext, worktree: FollowWorktree) -> Effects:
    state = context.state
    checkout, own = repository(context.plan, state), worktree.workspace(state)
    if not worktrees.is_gone(own):
        unpushed = refs.head(Path(own.root)) != worktree.shared
        if unpushed or unsaved_work.unsaved_files(checkout, state, own):
            return {"remarks": [f"Kept the worktree {own.root}, which holds unpushed work."]}
        worktrees.remove(checkout, own)
    refs.delete_branch(checkout.root, own.branch, worktree.shared)
    return {"removed": True}


def trust(forge: Forge, bots: Sequence[str]) -> Callable[[Author], bool]:
    """A test for those who may write, and for listed bots."""
    return lambda author: _listed(author, bots) or forge.can_write(author)


def _listed(author: Author, bots: Sequence[str]) -> bool:
    """`name` covers `name[bot]`, but not the reverse."""
    login = author.login.lower()
    return any(
        name.lower().removeprefix("@") in (login, login.removesuffix("[bot]")) for name in bots
    )
