"""A worktree that has been deleted: telling the user, and making it again when they resume."""

from typing import TYPE_CHECKING

from task_shepherd.engine.agenda import AgendaItem
from task_shepherd.engine.due import PLAN_WORKSPACE, Act, Ask, Step, workspace_of
from task_shepherd.engine.events import event
from task_shepherd.engine.requests import Request
from task_shepherd.engine.state import State
from task_shepherd.errors import ShepherdError
from task_shepherd.plan.directory import PlanDir
from task_shepherd.runner.store import Store
from task_shepherd.runner.workdirs import repository
from task_shepherd.system.git import worktrees

if TYPE_CHECKING:
    from task_shepherd.runner.user import Speaker

REASON = "worktree-gone"


def request_for(plan: PlanDir, state: State, item: AgendaItem) -> Request | None:
    """Also mends the link of a worktree whose project has moved, before an agent is sent there."""
    for key in (each for each in _needed(item) if each in state.workspaces):
        try:
            worktrees.reach(repository(plan, state), state.workspaces[key])
        except ShepherdError as error:
            return Request(item.segment, Ask(REASON, str(error), ("resume",), {"workspace": key}))
    return None


def restore(store: Store, request: Request, user: "Speaker") -> str:
    """Recorded afterwards, since `setup` takes too long to hold the plan's lock."""
    from task_shepherd.runner.worktrees.setup import prepare_worktree

    state, ask = store.read(), request.ask
    workspace = state.workspaces[ask.facts["workspace"]]
    remarks = prepare_worktree(store.plan, state, workspace)
    asked = {"request": request.id, "reason": ask.reason, "asked": ask.text, "facts": ask.facts}
    said = {"verb": "resume", "note": user.note, "via": user.via}
    store.record(event("user_answered", segment=request.segment, **asked, **said))
    return "\n".join([f"Made {workspace.root} again from {workspace.branch}.", *remarks])


def _needed(item: AgendaItem) -> list[str]:
    if isinstance(item.due, Step) and not item.due.prepare:
        return [item.due.workspace]
    if isinstance(item.due, Act) and item.due.needs_worktree:
        return [workspace_of(item.segment), PLAN_WORKSPACE]
    return []
