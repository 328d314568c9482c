"""Letting the items of `foreach` segments use the driver's jobs."""

from task_shepherd.engine import items
from task_shepherd.engine.state import State
from task_shepherd.runner.steering import record_setting
from task_shepherd.runner.store import Store
from task_shepherd.runner.user import Speaker, how_heard


def share_out_items(store: Store, jobs: int) -> list[str]:
    """Record whether items get a worktree each. Returns why some cannot use the jobs."""
    state = store.read()
    separable = items.separable(state)
    obstacle = _obstacle(state) if separable else ""
    apart = jobs > 1 and bool(separable) and not obstacle
    if apart != items.APART.get(state):
        record_setting(store, items.APART, apart, Speaker(f"run --jobs {jobs}", how_heard()))
    shared = "not every glob in its `write` has `{item}`"
    return [
        f"The items of {each} run one at a time, since {why}."
        for each in state.foreach
        if jobs > 1 and not state.finished(each) and not state.segment(each).read_only
        if (why := obstacle if each in separable else shared)
    ]


def _obstacle(state: State) -> str:
    if state.worktree:
        return ""
    if not state.start_commit:
        return "worktrees need a git repository with a commit"
    if any(each.changed for each in state.attempts) or state.tickets:
        return "the plan has begun in your checkout, and a worktree would lack that work"
    return ""
