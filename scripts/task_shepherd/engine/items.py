"""The items of `foreach` segments: where they work, which are offered, and trying them again."""

from task_shepherd.engine.names import Setting
from task_shepherd.engine.state import State

# The driver has several jobs, so items with files of their own get a worktree each.
APART: Setting[bool] = Setting("items_apart", False)
# How many items wait their turn in view, so that a long list costs a step no more than a short one.
_OFFERED = 16


def offered(state: State) -> list[str]:
    """The frontier, with only the next few items of each list beside those under way."""
    if state.offered[0] != state.seq:
        state.offered = state.seq, _offered(state)
    return state.offered[1]


def _offered(state: State) -> list[str]:
    segments = state.plan.segments
    room = {
        each: _OFFERED if each in state.side_by_side or segments[each].read_only else 1
        for each in state.items
    }
    under_way = {each.id: each for each in state.under_way if each.id in segments}
    for progress in under_way.values():
        # What holds one up, such as a failing setup, is likely to hold up the next.
        if progress.hold and (owner := segments[progress.id].item_of):
            room[owner] -= 1
    found = []
    for each in state.frontier:
        owner = segments[each].item_of
        if not owner or each in under_way:
            found.append(each)
        elif room[owner] > 0:
            room[owner] -= 1
            found.append(each)
    return found


def separable(state: State) -> list[str]:
    """The `foreach` segments whose items could each have a worktree."""
    if not state.foreach:
        return []
    from task_shepherd.plan.foreach import has_separate_scopes

    return [each for each in state.foreach if has_separate_scopes(state.segment(each))]


def place(state: State) -> None:
    """Settle which items get a worktree. One that has begun stays where its work is."""
    apart = set(separable(state)) if APART.get(state) else set()
    fresh = {
        each: owner
        for owner, ids in state.items.items()
        for each in ids
        if not state.progress[each].begun
    }
    for each in fresh:
        state.forget_kind(each)
    chosen = apart | {each for each, owner in fresh.items() if owner in apart}
    state.side_by_side = state.side_by_side - {*state.foreach, *fresh} | chosen


def note_failure(state: State, segment_id: str) -> None:
    """Mark a batch to be split, unless work of its own stands, which must keep its segment."""
    segment = state.plan.segments.get(segment_id)
    if segment and len(segment.items) > 1:
        accepted = state.progress[segment_id].accepted_attempts
        if not accepted or state.kind(segment_id).merge_failure():
            state.failed_batches.append(segment_id)


def split_failed_batches(state: State) -> None:
    """Let the items of failed batches go on one by one, once what those left is set aside."""
    waiting = state.leftovers[0] if state.leftovers else ""
    for batch in [each for each in state.failed_batches if each != waiting]:
        state.failed_batches.remove(batch)
        progress = state.progress[batch]
        if batch in state.plan.segments and progress.state == "failed":
            for each in state.split_batch(state.segment(batch)):
                state.progress[each].batch = batch
                state.progress[each].replies = [r._replace(segment=each) for r in progress.replies]
            place(state)


def failed(state: State, segment_id: str) -> list[str]:
    ids = state.items.get(segment_id, ())
    return [each for each in ids if state.progress[each].state == "failed"]
