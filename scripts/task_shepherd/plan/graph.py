"""What is wrong with a plan as a graph, and which of its segments run side by side."""

from collections.abc import Iterator
from difflib import get_close_matches
from itertools import islice
from typing import NamedTuple

from task_shepherd.plan.model import REVIEWER, Plan, Segment
from task_shepherd.plan.order import cycles, unordered
from task_shepherd.plan.overlap import Overlap, overlaps

_REPORTS_OF_A_KIND = 20
# How many ids may be compared, in all, in search of a near spelling.
_SPELLING_BUDGET = 10_000


class GraphProblem(NamedTuple):
    segment: str
    key: str
    message: str
    warning: bool = False


def graph_problems(plan: Plan) -> list[GraphProblem]:
    """Errors, then warnings. Scopes are compared only once the order is sound."""
    errors = _bounded(_unknown_needs(plan)) + _bounded(_cycles(plan))
    warnings = _bounded(_unverifiable(plan)) + _bounded(_writing_reviewers(plan))
    return (errors or _bounded(map(_overlap, overlaps(plan)))) + warnings


def side_by_side(plan: Plan) -> list[str]:
    """The `work` segments that get a worktree each: none, unless two writers could run at once."""
    scoped = [
        segment
        for segment in plan.segments.values()
        if segment.kind == "work"
        and not (segment.imported_done or segment.foreach)
        and (segment.write or segment.read_only)
    ]
    beside = unordered(plan, [segment.id for segment in scoped])
    writers = sum(1 << index for index, segment in enumerate(scoped) if segment.write)
    pairs = list(zip(scoped, beside, strict=True))
    if not any(segment.write and others & writers for segment, others in pairs):
        return []
    return [segment.id for segment, others in pairs if others]


def _bounded(problems: Iterator[GraphProblem]) -> list[GraphProblem]:
    found = list(islice(problems, _REPORTS_OF_A_KIND + 1))
    if len(found) > _REPORTS_OF_A_KIND:
        found[-1] = found[-1]._replace(message=f"{found[-1].message} Any more are not listed.")
    return found


def _unknown_needs(plan: Plan) -> Iterator[GraphProblem]:
    budget = _SPELLING_BUDGET
    for segment in plan.segments.values():
        for name in segment.needs:
            if name in plan.segments:
                continue
            others = [other for other in plan.segments if other != segment.id and budget > 0]
            budget -= len(others)
            near = get_close_matches(name, others, n=1)
            advice = f"Did you mean '{near[0]}'?" if near else "Add that segment, or drop the need."
            message = f"Segment '{segment.id}' needs '{name}', an unknown segment. {advice}"
            yield GraphProblem(segment.id, "needs", message)


def _cycles(plan: Plan) -> Iterator[GraphProblem]:
    for cycle in cycles({name: segment.needs for name, segment in plan.segments.items()}):
        message = f"Segments need each other in a cycle: {' -> '.join(cycle)}. Drop one need."
        implied = [name for name in cycle if not plan.segments[name].names_needs]
        if implied:
            message += f" Without `needs`, '{implied[0]}' needs the segment before it."
        yield GraphProblem(cycle[0], "needs", message)


def _overlap(overlap: Overlap) -> GraphProblem:
    message = (
        f"Segments '{overlap.first}' and '{overlap.second}' could run at once, and their write "
        f"scopes overlap: '{overlap.first_glob}' and '{overlap.second_glob}' both match "
        f"{overlap.example}. Make one need the other, or narrow a scope."
    )
    for glob in (overlap.first_glob, overlap.second_glob):
        if "/" not in glob.rstrip("/") and "/" in overlap.example and glob.strip("*"):
            message += f" '{glob}' matches at any depth; '/{glob}' only at the top."
            break
    return GraphProblem(overlap.second, "write", message)


def _unverifiable(plan: Plan) -> Iterator[GraphProblem]:
    for segment in plan.segments.values():
        if segment.kind == "work" and not segment.imported_done and not _judged(plan, segment):
            message = (
                f"Segment '{segment.id}' has neither checks nor criteria, so only the agent's "
                "word says that it is done. Add one."
            )
            yield GraphProblem(segment.id, "id", message, warning=True)


def _writing_reviewers(plan: Plan) -> Iterator[GraphProblem]:
    for segment in plan.segments.values():
        if segment.kind == "work" and segment.role == REVIEWER and segment.write:
            message = f"Segment '{segment.id}' is a reviewer, so it is read-only. Drop its `write`."
            yield GraphProblem(segment.id, "write", message, warning=True)


def _judged(plan: Plan, segment: Segment) -> bool:
    return bool(
        segment.checks or segment.criteria or (plan.checks_for(segment) and not segment.read_only)
    )
