"""Merge, if every condition still holds on a fresh reading, and read the state back."""

from task_shepherd.actions import ActionContext
from task_shepherd.engine.due import Facts
from task_shepherd.engine.kinds.follow import Follow
from task_shepherd.engine.remote.feedback import news, standing_of
from task_shepherd.forges.model import ForgeError
from task_shepherd.pulls import standing_authority
from task_shepherd.pulls.acting import remote_action
from task_shepherd.pulls.sites import forge_of
from task_shepherd.runner.places import repository
from task_shepherd.runner.store import Store


@remote_action(Follow)
def perform(context: ActionContext, follow: Follow) -> Facts:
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
    standing = standing_authority.holds(repository(context.plan, context.state))
    return isinstance(follow, Follow) and not follow.stopped and follow.may_merge(head, standing)
