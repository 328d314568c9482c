"""Splitting a goal: the plan that asks for a graph, and the graph that comes back."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from task_shepherd.errors import BadInput
from task_shepherd.globs import glob_problems
from task_shepherd.plan.graph import graph_problems
from task_shepherd.plan.model import REVIEWER, Document, Plan, Segment, plan_from
from task_shepherd.plan.normalise import normalised

_SPLIT_ID = "split"


def split_plan(goal: str, checks: Sequence[str] = ()) -> Document:
    """The checks will hold for every task that may write."""
    if not goal.strip():
        raise BadInput("The goal is empty. Say what is to be done: --split GOAL.")
    segment = {"id": _SPLIT_ID, "kind": "split", "title": "Split the goal into tasks"}
    return {"goal": goal, **({"checks": list(checks)} if checks else {}), "segments": [segment]}


def entries_of(result: Mapping[str, Any], after: str) -> list[Document]:
    """A planning step's tasks as entries of a document, all behind the segment `after`."""
    entries: list[Document] = normalised({"segments": result["segments"]})["segments"]
    return [
        {**entry, "needs": [after]} if not entry.get("needs", index) else entry
        for index, entry in enumerate(entries)
    ]


def joined(plan: Plan, entries: Sequence[Document]) -> Plan:
    return plan._replace(segments={**plan.segments, **plan_from({"segments": entries}).segments})


def split_problems(plan: Plan, entries: Sequence[Document]) -> list[str]:
    """What keeps the entries from joining the plan, which must not hold them yet."""
    uses = Counter([*plan.segments, *(entry["id"] for entry in entries)])
    taken = [f"The id '{name}' is taken. Choose another." for name in uses if uses[name] > 1]
    whole = joined(plan, entries)
    tasks = [whole.segments[entry["id"]] for entry in entries]
    malformed = [fault for task in tasks for fault in _bad_globs(task)]
    tangles = malformed or [each.message for each in graph_problems(whole) if not each.warning]
    return taken + tangles + [fault for task in tasks for fault in _faults(task)]


def _faults(task: Segment) -> Iterator[str]:
    if not task.checks and not task.criteria:
        yield f"Task '{task.id}' has neither checks nor criteria. Say how to tell that it is done."
    if task.role == REVIEWER and task.write:
        yield f"Task '{task.id}' is a reviewer, so it is read-only. Drop its `write`."


def _bad_globs(task: Segment) -> Iterator[str]:
    for problem in glob_problems((*(task.write or ()), *task.protect)):
        yield f"Task '{task.id}': {problem}"
