"""A worktree that has been deleted, and what the user is asked about it."""

from task_shepherd.engine.agenda import AgendaItem
from task_shepherd.engine.chores import CARRY_OVER, CHECK_START
from task_shepherd.engine.due import PLAN_WORKSPACE, Act, Step, workspace_of
from task_shepherd.engine.requests import WORKTREE_GONE, Request
from task_shepherd.engine.state import State
from task_shepherd.errors import ShepherdError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.workdirs import repository
from task_shepherd.system.git import worktrees


def request_for(plan: PlanDir, state: State, item: AgendaItem) -> Request | None:
    """The request to make, if the item needs a worktree that is gone. A moved one is relinked."""
    for key in (each for each in _needed(item) if each in state.workspaces):
        try:
            worktrees.reach(repository(plan, state), state.workspaces[key])
        except ShepherdError as error:
            return Request(item.segment, WORKTREE_GONE(str(error), {"workspace": key}))
    return None


def _needed(item: AgendaItem) -> list[str]:
    # A kind's own preparation sees to the worktree; the checks before a step need it.
    if isinstance(item.due, Step) and (
        not item.due.prepare or item.due.prepare.name in (CHECK_START.name, CARRY_OVER.name)
    ):
        return [item.due.workspace]
    if isinstance(item.due, Act) and item.due.needs_worktree:
        return [workspace_of(item.segment), PLAN_WORKSPACE]
    return []
