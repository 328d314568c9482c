"""The worktree in which one pull request is mended."""

from task_shepherd.engine.due import PLAN_WORKSPACE
from task_shepherd.engine.records import Workspace
from task_shepherd.engine.state import State


class FollowWorktree:
    def __init__(self, segment: str, remote: str, own: Workspace | None, shared: str) -> None:
        # The remote that holds the branch.
        self.remote = remote
        # None where the plan's own worktree is on that branch.
        self.own = own
        self.key = f"follow:{segment}" if own else PLAN_WORKSPACE
        # The last commit here that the remote had too, and the last that passed a step.
        self.shared = own.base if own else shared
        self.fixed = ""

    def workspace(self, state: State) -> Workspace:
        return state.workspaces.get(self.key) or self.own or state.workspaces[PLAN_WORKSPACE]

    def moved(self, state: State, local: str, remote_head: str) -> None:
        state.workspaces[self.key] = self.workspace(state)._replace(head=local)
        # What came with the head is no change that anyone here made between steps.
        state.last_snapshots.pop(self.key, None)
        if local == remote_head:
            self.shared = local
