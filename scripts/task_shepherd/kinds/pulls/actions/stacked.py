"""Shipping a plan that is stacked on another."""

from task_shepherd.engine import stack
from task_shepherd.engine.state import State
from task_shepherd.forges.model import Forge, Pull
from task_shepherd.runner.actions import ActionContext
from task_shepherd.runner.stack.follow import refreshed


def lower_branch(state: State) -> str:
    """The branch that its pull request goes into, though that may not be pushed yet."""
    lower = stack.lower_of(state)
    return lower["branch"] if lower and stack.is_stacked(state) else ""


def base_ref(state: State) -> str:
    """A plan with no `verify` is never rebased, so its worktree may still name the other's."""
    lower, own = stack.lower_of(state), state.worktree.base_ref if state.worktree else ""
    is_left = lower and not stack.is_stacked(state) and own == lower["branch"]
    return lower["ref"] if lower and is_left else own


def news(state: State) -> str:
    """For the question about the push."""
    lower = stack.lower_of(state)
    if not (lower and stack.is_stacked(state)):
        return ""
    said = f"Stacked on {lower['plan']}, whose changes are not counted here."
    return f"{said} Nothing is pushed before that is."


def has_changed(context: ActionContext) -> bool:
    """Whether the other plan has moved or been merged since the runner last looked."""
    before, now = stack.lower_of(context.state), refreshed(context.store)
    if not (before and now):
        return False
    return any(before[key] != now[key] for key in ("stage", "commit", "pushed"))


def retarget(state: State, forge: Forge, pull: Pull, into: str) -> list[str]:
    """Take an open pull request off the other plan's branch, unless the forge has done so."""
    lower = stack.lower_of(state)
    if not lower or pull.base != lower["branch"] or pull.base == into:
        return []
    forge.retarget(pull, into)
    return [f"The pull request now goes into {into}."]
