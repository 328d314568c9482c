"""What the user can do about the cautions of a plan that is complete, and may be archived."""

from collections.abc import Callable

from task_shepherd.briefs.remarks import plan_cautions
from task_shepherd.runner.archive import can_go_back
from task_shepherd.runner.commands import short_command
from task_shepherd.runner.status import PlanStatus


def way_back(
    status: PlanStatus, spell: Callable[..., str] = short_command
) -> list[tuple[str, str]]:
    """Commands for the segment with the most serious caution, each after what it does."""
    plan, state = status.plan, status.state
    # Work on a branch of its own reaches the user's files only if they merge it.
    if status.name != "complete" or state.worktree or not can_go_back(plan, state):
        return []
    segment = next((each.segments[0] for each in plan_cautions(state)), None)
    if segment is None:
        return []
    again = (f"To have {segment} mended:", f'{spell("reopen", plan, segment)} --note "..."')
    out = (f"To take the work of {segment} out:", spell("undo", plan, segment))
    # Outside git no checkpoint holds what the files were.
    return [again, out] if plan.checkout else [again]
