"""Which segments may be worked on now, by their needs and their scopes."""

from collections.abc import Iterable

from task_shepherd.engine.state import OPENING, State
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
    if not state.finished(OPENING.id) and _needs_opening(state):
        return [OPENING.id]
    finished = {run.id for run in state.runs.values() if run.finished}
    unfinished = [each for each in state.plan.segments if each not in finished]
    behind = descendants(state.plan, unfinished)
    return [each for each in unfinished if each not in behind]


def workable(state: State) -> list[str]:
    """The segments under way, and then those that could start beside them."""
    candidates = unhindered(state)
    running = [each for each in candidates if is_running(state, each)]
    places = {_place(state, each) for each in running}
    return running + [
        each
        for each in candidates
        if not is_running(state, each) and _fits(_place(state, each), places)
    ]


def together(state: State, segment_ids: Iterable[str]) -> list[str]:
    """The first of these segments, and the others that can run at the same time."""
    chosen: list[str] = []
    places: set[str] = set()
    for segment_id in segment_ids:
        place = _place(state, segment_id)
        if is_running(state, segment_id) or _fits(place, places):
            chosen.append(segment_id)
            places.add(place)
    return chosen


def can_overlap(state: State, one: str, other: str) -> bool:
    return _fits(_place(state, one), {_place(state, other)})


def is_running(state: State, segment_id: str) -> bool:
    run = state.runs.get(segment_id)
    return run is not None and run.state == "active" and segment_id not in state.suspended


def _place(state: State, segment_id: str) -> str:
    if state.kind_name(segment_id) == "parallel":
        return "own worktree"
    segment = state.segment(segment_id)
    if segment.kind == "follow" and "number" in segment.options:
        return "following"
    return "reading" if segment.kind == "work" and segment.read_only else "alone"


def _fits(place: str, taken: set[str]) -> bool:
    """Readers of the shared tree need it still, so they do not run beside those who merge."""
    return not taken or (place != "alone" and taken == {place})


def _needs_opening(state: State) -> bool:
    plan = state.plan
    unsplit = [each for each in plan.segments.values() if each.kind == "split"]
    if any(not state.finished(segment.id) for segment in unsplit):
        return False
    return bool(
        plan.worktree is not None
        or plan.preapprove
        or state.side_by_side
        or any(segment.kind not in ("work", "split") for segment in plan.segments.values())
    )
