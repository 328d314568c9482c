"""Give a segment a worktree of its own, which starts with all the work merged so far."""

from contextlib import suppress
from pathlib import Path

from task_shepherd.actions import ActionContext
from task_shepherd.engine.due import Facts
from task_shepherd.engine.events import sparse
from task_shepherd.engine.kinds.parallel import workspace_of
from task_shepherd.engine.records import Workspace
from task_shepherd.runner.furnishing import furnish, opened
from task_shepherd.runner.places import repository
from task_shepherd.system.files import file_name
from task_shepherd.system.git import refs
from task_shepherd.system.git.errors import GitFailed


def perform(context: ActionContext) -> Facts:
    plan, state, segment = context.plan, context.state, context.segment.id
    assert state.worktree
    root = repository(plan, state).root
    tip = refs.resolve(root, refs.HEADS + state.worktree.branch)
    site = _site_beside(state.worktree, segment, tip)
    remarks = furnish(plan, state, site)
    if context.resumed or workspace_of(segment) in state.workspaces:
        # Work that an earlier try left there stays, and meets the rest at the merge.
        with suppress(GitFailed):
            opened(plan, state, site).fast_forward(tip)
    return {"site": sparse(site), "remarks": remarks}


def _site_beside(plan: Workspace, segment_id: str, start: str) -> Workspace:
    suffix = f"--{file_name(segment_id)}"
    workdir = Path(plan.root + suffix) / Path(plan.workdir).relative_to(plan.root)
    return Workspace(plan.root + suffix, str(workdir), plan.branch + suffix, start, plan.branch)
