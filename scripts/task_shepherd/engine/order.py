"""Which segments may be worked on now, by their needs and their scopes."""

from collections.abc import Iterable

from task_shepherd.engine import items
from task_shepherd.engine.catalog import KINDS
from task_shepherd.engine.kind import Place
from task_shepherd.engine.state import START, State
from task_shepherd.plan.model import Plan


def descendants(plan: Plan, roots: Iterable[str]) -> set[str]:
    """Every segment that needs one of the roots, directly or not."""
    needed_by: dict[str, list[str]] = {}
    for segment in plan.segments.values():
        for need in segment.needs:
            needed_by.setdefault(need, []).append(segment.id)
    found: set[str] = set()
    frontier = list(roots)
    while frontier:
        for dependent in needed_by.pop(frontier.pop(), ()):
            found.add(dependent)
            frontier.append(dependent)
    return found


def unhindered(state: State) -> list[str]:
    """The unfinished segments with nothing unfinished before them, in file order."""
    if not state.finished(START.id) and _needs_start(state):
        return [START.id]
    return items.offered(state) if state.items else state.frontier


def workable(state: State) -> list[str]:
    """The segments under way, and then those that could start beside them."""
    candidates = unhindered(state)
    running = [each for each in candidates if is_running(state, each)]
    places = {state.kind(each).place() for each in running}
    return running + [
        each
        for each in candidates
        if not is_running(state, each) and _fits(state.kind(each).place(), places)
    ]


def together(state: State, segment_ids: Iterable[str]) -> list[str]:
    """The first of these segments, and the others that can run at the same time."""
    chosen: list[str] = []
    places: set[Place] = set()
    for segment_id in segment_ids:
        place = state.kind(segment_id).place()
        if is_running(state, segment_id) or _fits(place, places):
            chosen.append(segment_id)
            places.add(place)
    return chosen


def can_overlap(state: State, one: str, other: str) -> bool:
    return _fits(state.kind(one).place(), {state.kind(other).place()})


def is_running(state: State, segment_id: str) -> bool:
    return state.progress[segment_id].state == "active" and segment_id not in state.suspended


def _fits(place: Place, taken: set[Place]) -> bool:
    """Readers of the shared tree need it still, so they do not run beside those who merge."""
    return not taken or (place != "alone" and taken == {place})


def _needs_start(state: State) -> bool:
    """Whether the hidden first segment has work to do. A split comes before it."""
    plan, kinds = state.plan, [KINDS[kind] for kind in state.kinds_in_plan]
    if any(kind.plans for kind in kinds) and any(
        state.traits(each).plans and not state.finished(each) for each in plan.segments
    ):
        return False
    special = any(not (kind.plain or kind.plans) for kind in kinds)
    return bool(special or plan.worktree is not None or plan.preapprove or state.side_by_side)
