"""Whether `authorize push` covers what there is to ship."""

from task_shepherd.engine import stack
from task_shepherd.engine.state import State
from task_shepherd.forges.model import ForgeError, Pull
from task_shepherd.kinds.pulls import authority
from task_shepherd.kinds.pulls.actions.remote import checkout_of
from task_shepherd.kinds.pulls.model.ship import Offer, Ship
from task_shepherd.kinds.pulls.sites import forge_of
from task_shepherd.kinds.review.model.observed import observed
from task_shepherd.kinds.task.model.verify import verified_commit
from task_shepherd.runner.actions import ActionContext
from task_shepherd.runner.travelled import travelled
from task_shepherd.runner.workdirs import repository
from task_shepherd.system.git import refs, remotes


def is_given(context: ActionContext) -> bool:
    return authority.may_push(repository(context.plan, context.state), context.state)


def objections(context: ActionContext, ship: Ship, offer: Offer, pull: Pull | None) -> list[str]:
    """Why the user must see this push, although they have authorized pushes."""
    state = context.state
    if not state.worktree:
        return ["the plan works in place, so it has no branch of its own"]
    segments = state.progress.values()
    there = remotes.tip(checkout_of(context), ship.link.site.remote, offer["branch"])
    found = {
        "the work has cautions": bool(observed(state).cautions),
        "a check was waived": any(each.waived for each in segments),
        "a segment was skipped or failed": any(e.state in ("skipped", "failed") for e in segments),
        "this commit is not the one that was checked": offer["commit"] != _checked(state),
        "there are uncommitted changes": offer["uncommitted"],
        "it would publish commits that are not the plan's": _rests_on_unpublished(
            context, ship, offer
        ),
        "the remote's branch holds another's push": bool(there) and not _ours(context, ship, there),
        # It may be set to merge by itself.
        "its pull request is not a draft": pull is not None and not pull.draft,
        "you have asked for changes to the text": bool(ship.requested_edits),
        "the issue is confidential": _confidential(ship, offer),
    }
    return [reason for reason, holds in found.items() if holds]


def _checked(state: State) -> str:
    """A step that only reads, such as the draft, runs no check on the commit that it finds."""
    if verified := verified_commit(state):
        return verified
    passed = (e for e in reversed(state.attempts) if e.outcome == "done" and e.ticket.step.writes)
    return next((each.commit for each in passed), "")


def _rests_on_unpublished(context: ActionContext, ship: Ship, offer: Offer) -> bool:
    """A stacked plan's push waits for the plan under it instead."""
    state = context.state
    if not state.worktree or stack.is_stacked(state):
        return False
    known = filter(None, [ship.last_pushed, *travelled(context.plan).tips])
    remote = ship.destination(offer).remote
    return bool(refs.unpushed(checkout_of(context), state.worktree.base, *known, remote=remote))


def _ours(context: ActionContext, ship: Ship, commit: str) -> bool:
    """Whether the plan pushed that commit: to travel, to ship, or as a fix in `follow` since."""
    made = {each.commit for each in context.state.attempts if each.outcome == "done"}
    shipped = {ship.last_pushed, *made} if ship.last_pushed else set()
    return commit in {*travelled(context.plan).tips, *shipped}


def _confidential(ship: Ship, offer: Offer) -> bool:
    number: int | None = ship.options.get("issue")
    if not (number and offer["into"]):
        return False
    try:
        return forge_of(ship.destination(offer)).issue(int(number)).confidential
    except ForgeError as error:
        if not error.withheld:
            raise
        return False
