"""One round of fixes on a pull request: its worktree, the push and the replies."""

import re
from pathlib import Path

from task_shepherd.engine.events import StoredWorkspace, sparse
from task_shepherd.engine.names import Nothing
from task_shepherd.engine.records import Workspace
from task_shepherd.errors import BadInput, NotNow
from task_shepherd.forges import posted
from task_shepherd.forges.model import Forge, ForgeError, PullProgress
from task_shepherd.kinds.pulls.actions.remote import TryAgain, checkout_of, refuse_pending_review
from task_shepherd.kinds.pulls.model import follow_names as names
from task_shepherd.kinds.pulls.model.batch import Batch
from task_shepherd.kinds.pulls.model.feedback import PullItem, fingerprints, summary_of
from task_shepherd.kinds.pulls.model.follow import Follow
from task_shepherd.kinds.pulls.sites import forge_of, remote_for
from task_shepherd.runner.actions import ActionContext
from task_shepherd.runner.workdirs import repository
from task_shepherd.runner.worktrees.setup import prepare_worktree
from task_shepherd.system.git import diffs, refs, remotes, worktrees
from task_shepherd.system.git.errors import GitFailed
from task_shepherd.system.git.index import move_checkout
from task_shepherd.system.git.refs import is_ancestor
from task_shepherd.text import plain

_MOST_LOGS = 10
_LINES_BEFORE, _LINES_AFTER, _WIDEST = 60, 5, 300


def place(context: ActionContext, follow: Follow, _args: Nothing) -> names.ChosenWorktree:
    """Choose the worktree for the fixes, and the remote that holds the branch."""
    plan, state, forge = context.plan, context.state, forge_of(follow.link.site)
    checkout, pull, remote = (
        repository(plan, state),
        forge.pull(follow.number),
        follow.link.site.remote,
    )
    if pull.from_fork:
        fork = forge.source_path(pull)
        if not (remote := remote_for(checkout.root, fork)):
            raise BadInput(f"Its branch is in the fork {fork}. Add that with `git remote add`.")
    # Another's fork may have a branch of the same name.
    may_be_ours = not (pull.from_fork and follow.given_number)
    if may_be_ours and state.worktree and state.worktree.branch == pull.branch:
        return {"remote": remote}
    head = remotes.fetch(checkout.root, follow.link.site.remote, forge.head_ref(pull))
    root, branch = worktrees.unused_site(checkout, f"pr-{pull.number}")
    workdir = root / plan.workdir(state.plan.workdir).relative_to(checkout.root)
    own = Workspace(str(root), str(workdir), branch, head)
    return {"remote": remote, "own": sparse(own, StoredWorkspace)}


def sync(
    context: ActionContext, follow: Follow, _args: names.AtHead
) -> names.Synced | names.PullGone:
    """Bring the worktree to the pull request's head, and fetch what the agent will need."""
    batch, pull, worktree = follow.batch, follow.watch.pull, follow.worktree
    assert batch and pull and worktree
    checkout, forge = checkout_of(context), forge_of(follow.link.site)
    head = remotes.fetch_branch(checkout, worktree.remote, pull["branch"])
    if not head:
        if forge.pull(pull["number"]).state != "open":
            return {"gone": True}
        raise ForgeError(f"{worktree.remote} has no branch {pull['branch']}.")
    workspace = worktree.workspace(context.state)
    if worktree.own:
        prepare_worktree(context.plan, context.state, workspace)
    local = _catch_up(Path(workspace.root), follow, head)
    failures = [item for item in batch.items if item.job][:_MOST_LOGS]
    needs_base = any(item.needs_base for item in batch.items)
    base = (
        remotes.fetch_branch(checkout, follow.link.site.remote, pull["base"]) if needs_base else ""
    )
    return {
        "head": head,
        "local": local,
        "base": base,
        "incoming": _incoming(checkout, local, [head, base]) if follow.is_guarded else [],
        "logs": {item.id: _log(forge, item) for item in failures},
    }


def _catch_up(root: Path, follow: Follow, head: str) -> str:
    """Move the worktree to `head`, unless it holds our unpushed fixes. Refuse any other commit."""
    assert follow.worktree
    local = refs.head(root)
    if local == follow.worktree.shared or is_ancestor(root, local, head):
        move_checkout(root, head)
        return head
    if local != follow.worktree.fixed:
        raise NotNow(
            f"{root} is at {local[:12]}, which nobody approved for pushing. "
            "Push it yourself, or move it to another branch."
        )
    return local


def _incoming(checkout: Path, local: str, others: list[str]) -> list[str]:
    """The files that merging these commits would bring."""
    lists = (diffs.incoming(checkout, local, other) for other in others if other)
    return sorted({path for paths in lists for path in paths})


def _log(forge: Forge, item: PullItem) -> str:
    try:
        return excerpt(forge.job_log(item.job))
    except ForgeError as error:
        if not error.refused:
            raise
        return f"The log is not available: {error}"


def push(
    context: ActionContext, follow: Follow, _args: names.AtCommit
) -> names.Effects | names.PullGone | names.RedoRound:
    """Push a round's fixes, on top of the head that they were made for and of no other."""
    batch, pull, worktree = follow.batch, follow.watch.pull, follow.worktree
    assert batch and pull and worktree
    checkout, pushed = checkout_of(context), names.Effects(did=[f"pushed {batch.commit[:12]}"])
    there = remotes.fetch_branch(checkout, worktree.remote, pull["branch"])
    if there and is_ancestor(checkout, batch.commit, there):
        return pushed
    if not there or forge_of(follow.link.site).pull(pull["number"]).state != "open":
        return {"gone": True}
    if there != batch.head:
        return {"complaint": "Someone else has pushed since, so your commits were not pushed."}
    if not is_ancestor(checkout, batch.head, batch.commit):
        return {"complaint": "Commits that were already pushed were rewritten. That is refused."}
    folder = remotes.pushing_folder(
        checkout, Path(worktree.workspace(context.state).root), worktree.remote
    )
    try:
        remotes.push(folder, worktree.remote, pull["branch"], batch.commit, replacing=batch.head)
    except GitFailed as failure:
        if remotes.tip(checkout, worktree.remote, pull["branch"]) == batch.head:
            raise
        raise TryAgain(failure) from failure
    return pushed


def reply(
    context: ActionContext, follow: Follow, _args: names.InRound
) -> names.Effects | names.RedoRound:
    """Once the forge shows the pushed commit: reply in each thread, then resolve those fixed."""
    batch, forge = follow.batch, forge_of(follow.link.site)
    assert batch
    progress = forge.progress(follow.number)
    if progress.pull.state != "open":
        return {"standing": summary_of(progress)}
    if batch.pushed and progress.pull.head != batch.commit:
        checkout = checkout_of(context)
        remotes.fetch(checkout, follow.link.site.remote, forge.head_ref(progress.pull))
        if progress.pull.head == batch.head:
            raise ForgeError(f"The forge does not show {batch.commit[:12]} yet.")
        if not is_ancestor(checkout, batch.commit, progress.pull.head):
            return {"complaint": "Someone has replaced the branch since your fixes were pushed."}
    did = _post(forge, follow, batch, progress) + _resolve(forge, batch, progress)
    return {"standing": summary_of(progress), "did": did}


def _post(forge: Forge, follow: Follow, batch: Batch, progress: PullProgress) -> list[str]:
    there = {each.id for each in progress.conversations}
    done = posted.keys_on(progress)
    replies = [each for each in batch.replies() if each.item.id in there]
    for item, _, text in replies:
        if (key := follow.link.post_key(follow.rounds, item.id)) not in done:
            refuse_pending_review(progress)
            forge.reply(progress.pull, item.id, posted.unread(text, key))
    comments = {internal: text for internal in (False, True) if (text := batch.comment(internal))}
    for internal, text in comments.items():
        key = follow.link.post_key(follow.rounds, *(["internal"] if internal else []))
        if key not in done:
            forge.comment(progress.pull, posted.unread(text, key), internal)
    did = [f"replied in {len(replies)} thread(s)"] if replies else []
    return [*did, "commented"] if comments else did


def _resolve(forge: Forge, batch: Batch, progress: PullProgress) -> list[str]:
    """Resolve the fixed threads, except those in which more has been said since."""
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
    return [f"resolved {len(threads)} thread(s)"] if threads else []


_NOISE = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z |section_(?:start|end):\d+:\S*", re.M)
# How GitHub's and GitLab's runners end the step that failed. Only their clean-up follows.
_STEP_FAILED = re.compile(r"^##\[error\]|^ERROR: Job failed")


def excerpt(log: str) -> str:
    lines = [line for line in _NOISE.sub("", plain(log)).split("\n") if line.strip()]
    failures = [number for number, line in enumerate(lines) if _STEP_FAILED.match(line)]
    last = failures[-1] if failures else len(lines)
    start = max(0, last - _LINES_BEFORE)
    shown = [line[:_WIDEST] for line in lines[start : last + _LINES_AFTER]]
    return "\n".join([f"[{start} earlier lines left out]", *shown] if start else shown)
