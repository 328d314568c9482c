"""Once the forge shows the pushed commit: reply in each thread, then resolve those fixed."""

from task_shepherd.actions import ActionContext
from task_shepherd.engine.due import Facts
from task_shepherd.engine.kinds.follow import Follow
from task_shepherd.engine.remote.batch import Batch
from task_shepherd.engine.remote.feedback import fingerprints, standing_of
from task_shepherd.forges import posted
from task_shepherd.forges.model import Forge, ForgeError, Progress
from task_shepherd.pulls.acting import checkout_of, remote_action
from task_shepherd.pulls.sites import forge_of
from task_shepherd.system.git import remotes
from task_shepherd.system.git.refs import is_ancestor


@remote_action(Follow)
def perform(context: ActionContext, follow: Follow) -> Facts:
    batch, forge = follow.batch, forge_of(follow.site)
    assert batch
    progress = forge.progress(follow.number)
    standing = {"standing": standing_of(progress)._asdict()}
    if progress.pull.state != "open":
        return standing
    if batch.pushed and progress.pull.head != batch.commit:
        checkout = checkout_of(context)
        remotes.fetch(checkout, follow.site.remote, forge.head_ref(progress.pull))
        if progress.pull.head == batch.head:
            raise ForgeError(f"The forge does not show {batch.commit[:12]} yet.")
        if not is_ancestor(checkout, batch.commit, progress.pull.head):
            return {"complaint": "Someone has replaced the branch since your fixes were pushed."}
    did = _post(forge, follow, batch, progress) + _resolve(forge, batch, progress)
    return {**standing, "did": did}


def _post(forge: Forge, follow: Follow, batch: Batch, progress: Progress) -> list[str]:
    there = {each.id for each in progress.conversations}
    done = posted.keys_on(progress)
    replies = [each for each in batch.replies() if each.item.id in there]
    for item, _, text in replies:
        if (key := follow.key(follow.rounds, item.id)) not in done:
            forge.reply(progress.pull, item.id, posted.signed(text, key))
    comment = batch.comment()
    if comment and (key := follow.key(follow.rounds)) not in done:
        forge.comment(progress.pull, posted.signed(comment, key))
    return [f"replied in {len(replies)} thread(s)"] * bool(replies) + ["commented"] * bool(comment)


def _resolve(forge: Forge, batch: Batch, progress: Progress) -> list[str]:
    """Not a thread in which more has been said since: that comes up again."""
    fixed = {each.item.id: each.item for each in batch.replies() if each.action == "fix"}
    threads = [
        each
        for each in progress.conversations
        if each.id in fixed and set(fingerprints(each)) <= set(fixed[each.id].fingerprints)
    ]
    try:
        for thread in (each for each in threads if not each.resolved):
            forge.resolve(progress.pull, thread.id)
    except ForgeError as error:
        if not error.refused:
            raise
        return [f"was not allowed to resolve the threads ({error})"]
    return [f"resolved {len(threads)} thread(s)"] * bool(threads)
