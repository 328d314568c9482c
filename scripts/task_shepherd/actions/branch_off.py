"""Give a segment a worktree of its own, which starts with all the work merged so far."""

from contextlib import suppress

from task_shepherd.actions import ActionContext
from task_shepherd.engine.due import Facts
from task_shepherd.engine.events import sparse
from task_shepherd.engine.kinds.parallel import workspace_of
from task_shepherd.runner.furnishing import furnish, opened
from task_shepherd.runner.places import repository
from task_shepherd.system import worktrees
from task_shepherd.system.git import GitFailed, git


def perform(context: ActionContext) -> Facts:
    plan, state, segment = context.plan, context.state, context.segment.id
    assert state.worktree
    root = repository(plan, state).root
    tip = git(root, "rev-parse", "--verify", f"refs/heads/{state.worktree.branch}")
    site = worktrees.site_beside(state.worktree, segment, tip)
    remarks = furnish(plan, state, site)
    if context.resumed or workspace_of(segment) in state.workspaces:
        # Work that an earlier try left there stays, and meets the rest at the merge.
        with suppress(GitFailed):
            opened(plan, state, site).fast_forward(tip)
    return {"site": sparse(site), "remarks": remarks}
