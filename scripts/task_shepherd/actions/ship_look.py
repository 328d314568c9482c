"""Find what there is to ship, and whether its pull request exists."""

from pathlib import Path

from task_shepherd.actions import ActionContext
from task_shepherd.engine.due import Facts
from task_shepherd.engine.kinds.ship import Offer, Ship
from task_shepherd.errors import BadInput
from task_shepherd.forges.model import Forge
from task_shepherd.pulls.acting import checkout_of, remote_action
from task_shepherd.pulls.sites import forge_of, push_address
from task_shepherd.system.git import refs, remotes
from task_shepherd.system.git.files import uncommitted

_MOST_COMMITS_LISTED = 20


@remote_action(Ship)
def perform(context: ActionContext, ship: Ship) -> Facts:
    offer = _offer(context, ship)
    if not ship.site.forge:
        return {"offer": offer._asdict()}
    forge = forge_of(ship.site)
    for pull in forge.pulls_from(offer.branch):
        if pull.state == "open":
            return {"offer": offer._asdict(), "pull": {"number": pull.number, "url": pull.url}}
    into = _base_branch(context, ship, forge)
    worktree = context.state.worktree
    nothing_new = into == offer.branch or (worktree and worktree.base == offer.commit)
    return {"offer": offer._replace(into="" if nothing_new else into)._asdict()}


def _offer(context: ActionContext, ship: Ship) -> Offer:
    checkout, worktree, remote = checkout_of(context), context.state.worktree, ship.site.remote
    branch = worktree.branch if worktree else refs.current_branch(checkout)
    commit = refs.branch_tip(checkout, branch)
    if not commit:
        raise BadInput(f"{checkout} is on no branch with a commit, so there is nothing to push.")
    root = Path(worktree.root) if worktree else checkout
    left = set(uncommitted(root)) - context.state.byproducts if root.is_dir() else set()
    log = _unpushed(checkout, commit, remote)
    return Offer(branch, commit, push_address(checkout, remote), log, bool(left))


def _unpushed(checkout: Path, commit: str, remote: str) -> str:
    lines = refs.unpushed(checkout, commit, remote=remote)
    more = len(lines) - _MOST_COMMITS_LISTED
    return "\n".join([*lines[:_MOST_COMMITS_LISTED], *[f"and {more} more"] * (more > 0)])


def _base_branch(context: ActionContext, ship: Ship, forge: Forge) -> str:
    """The branch that the work started from, if the remote has it, or else the default one."""
    worktree, remote = context.state.worktree, ship.site.remote
    started_from = worktree.base_ref.removeprefix(f"{remote}/") if worktree else ""
    if started_from and remotes.tip(checkout_of(context), remote, started_from):
        return started_from
    return forge.default_branch()
